"""Map: lookups, variables and several filtered outputs in one step, like Talend's tMap."""

import re
from dataclasses import KW_ONLY
from typing import Literal

from pydantic import Field

from rowmill.model import schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.operations import Test
from rowmill.model.options import Expression, Options
from rowmill.model.query import Query, combine, last_fork
from rowmill.model.step import MAIN, Input, Ports, Transform, check_port_names, step
from rowmill.steps.keys import Key, pairs_of
from rowmill.steps.lookup import Match, Missing, handle_misses, look_up


class MapLookup(Options):
    """A table that a map looks rows up in."""

    table: Input
    """The stream to look in."""
    key: Key = Field(default_factory=list)
    """As in `lookup`; an expression may use earlier lookups. With no key, every row matches."""
    match: Match = "unique"
    """If the table has a key twice: fail, take the first or the last, or make a row of each."""
    missing: Missing = "keep"
    """What becomes of a row with no match. A rejected one goes to any output that takes `misses`."""
    match_nulls: bool = False
    """Whether a null key matches a null key."""


class MapOutput(Options):
    """One of the streams that a map gives."""

    columns: dict[str, Expression] | list[str] | None = None
    """An expression for each column, or a list of names. By default the input's and the variables."""
    where: Expression | None = None
    """The condition for a row to be in it. A row may be in several outputs."""
    takes: Literal["matches", "rest", "misses"] = "matches"
    """Rows that passed the lookups; those of them that no such output took; or those rejected."""


@step
class Map(Transform):
    """Look rows up in several tables, compute variables, and fill several outputs.

    Expressions call a lookup's columns `lookup.column`. The first output is also the main one.

    >>> orders = Rows(item=["nuts", "figs", "tea"], count=[30, 1, 2])
    >>> prices = Rows(item=["nuts", "figs"], each=[4, 2])
    >>> mapped = orders >> Map(
    ...     lookups={"price": {"table": prices, "key": "item", "missing": "reject"}},
    ...     variables={"total": "count * price.each"},
    ...     outputs={
    ...         "large": {"where": "total > 100", "columns": ["item", "total"]},
    ...         "small": {"takes": "rest"},
    ...         "unpriced": {"takes": "misses", "columns": ["item"]},
    ...     },
    ... )
    >>> show(mapped.small >> Union(mapped.unpriced))
    item  count  total
    figs  1      2
    tea   null   null
    """

    _: KW_ONLY
    lookups: dict[str, MapLookup] = Field(default_factory=dict)
    """The tables by name, in the order they are looked in."""
    variables: dict[str, Expression] = Field(default_factory=dict)
    """Values computed in turn after the lookups, as in `derive`. Misses have none."""
    outputs: dict[str, MapOutput] = Field(min_length=1)
    """The outputs by name."""

    def validate(self) -> None:
        check_port_names(self.outputs)
        if MAIN in list(self.outputs)[1:]:
            raise CheckError(f"only the first output can be named {MAIN}")
        rejecting = any(lookup.missing == "reject" for lookup in self.lookups.values())
        if not rejecting and any(output.takes == "misses" for output in self.outputs.values()):
            raise CheckError("an output takes misses, but no lookup has missing: reject")

    @property
    def ports(self) -> tuple[str, ...]:
        return tuple(self.outputs)

    def query(self, rows: Query) -> Ports:
        own = list(rows.columns)
        rows, misses = self._looked_up(rows.numbered())
        rows = rows.derive_in_turn(self.variables)
        defaults = [n for n in rows.columns if schema.find(n, [*own, *self.variables])]
        taken = {}
        for name, output in self.outputs.items():
            if output.takes == "matches":
                rows, taken[name] = rows.test(output.where or "true")
        untaken = " AND ".join(["true", *(f"{sql.name(c)} IS NOT TRUE" for c in taken.values())])
        ports = {}
        for name, output in self.outputs.items():
            if output.takes == "matches":
                ports[name] = _shaped(rows.keep(taken[name]), output, defaults)
            elif output.takes == "rest":
                ports[name] = _shaped(_filtered(rows.where(untaken), output), output, defaults)
            elif misses:
                ports[name] = _shaped(_filtered(misses, output), output, own)
        return {**ports, MAIN: next(iter(ports.values()))}

    def _looked_up(self, rows: Query) -> tuple[Query, Query | None]:
        """The rows that passed the lookups and, if an output that is read takes them, the misses."""
        wanted = [name for name, output in self.outputs.items() if output.takes == "misses"]
        read = {*rows.context.ports_read}
        read |= {next(iter(self.outputs))} if MAIN in read else set()
        misses = []
        for name, lookup in self.lookups.items():
            table = rows.context.input(lookup.table)
            taken = {f"{name}.{column}": column for column in self._used(name, table)}
            rows, found, complaint = look_up(
                rows, table, lookup.key, taken, lookup.match, lookup.match_nulls
            )
            if lookup.missing == "reject" and wanted:
                misses.append(rows.keep(found, Test.NOT_TRUE))
            caught = lookup.missing == "reject" and read.intersection(wanted)
            rows = handle_misses(rows, found, "drop" if caught else lookup.missing, complaint)
        if not misses:
            return rows, None
        absent = {name: f"CAST(NULL AS {kind})" for name, kind in rows.columns.items()}
        misses = [m.compute({n: v for n, v in absent.items() if n not in m.types}) for m in misses]
        return rows, misses[0] if len(misses) == 1 else combine(misses, last_fork(misses))

    def _used(self, name: str, table: Query) -> list[str]:
        """The table's columns that an expression may name; all, if one is misspelt."""
        texts = [
            *(text for lookup in self.lookups.values() for text in pairs_of(lookup.key)),
            *self.variables.values(),
            *(output.where or "" for output in self.outputs.values()),
            *(
                text
                for output in self.outputs.values()
                for text in _expressions(output, []).values()
            ),
        ]
        named = re.findall(rf'(?i){re.escape(name)}"?\.("(?:[^"]|"")+"|\w+)', "\n".join(texts))
        used = sql.mentioned(" ".join(named), table.columns)
        known = all(sql.mentioned(each, table.columns) for each in named)
        return [column for column in table.columns if column in used or not known]


def _expressions(output: MapOutput, defaults: list[str]) -> dict[str, str]:
    if isinstance(output.columns, dict):
        return output.columns
    if output.columns is None:
        return {name: name for name in defaults}
    names = [name.rpartition(".")[2] for name in output.columns]
    schema.ensure_distinct(names)
    return dict(zip(names, output.columns, strict=True))


def _filtered(rows: Query, output: MapOutput) -> Query:
    if output.where is None:
        return rows
    rows, holds = rows.test(output.where)
    return rows.keep(holds)


def _shaped(rows: Query, output: MapOutput, defaults: list[str]) -> Query:
    expressions = _expressions(output, defaults)
    values = {n: rows.expression(text, label=f"{n} = {text}") for n, text in expressions.items()}
    return rows.derive(values).select(list(values))
