"""Map: lookups, variables and several filtered outputs in one step, like Talend's tMap."""

from collections.abc import Iterator
from dataclasses import KW_ONLY
from typing import Literal

from pydantic import Field

from rowmill.model import schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.operations import Test
from rowmill.model.options import ColumnName, Expression, Options
from rowmill.model.query import Query, combine, last_fork
from rowmill.model.step import MAIN, Input, Ports, Transform, check_port_names, step
from rowmill.steps.keys import Key, pairs_of
from rowmill.steps.lookup import Match, Missing, handle_misses, look_up, taken_columns


class MapLookup(Options):
    """A table that a map looks rows up in."""

    table: Input
    """The stream to look in."""
    key: Key = Field(default_factory=list)
    """As in `lookup`; an expression may use earlier lookups. With no key, every row matches."""
    match: Match = "unique"
    """If the table has a key twice: fail, take the first or the last, or make a row of each."""
    missing: Missing = "keep"
    """What becomes of a row with no match. An output that takes `misses` gets those rejected."""
    match_nulls: bool = False
    """Whether a null key matches a null key."""


class MapOutput(Options):
    """One of the streams that a map gives."""

    columns: dict[str, Expression] | list[ColumnName] | None = None
    """An expression for each column, or a list of names. By default the input and variables."""
    condition: Expression | None = None
    """The condition for a row to be in it. A row may be in several outputs."""
    takes: Literal["matches", "rest", "misses"] = "matches"
    """Rows that passed the lookups; those of them that no such output took; or those rejected."""


@step
class Map(Transform):
    """Look rows up in several tables, compute variables, and fill several outputs.

    Expressions call a lookup's columns `lookup.column`. The first output is also the main one.
    A row on which several outputs fail is rejected once for each.

    >>> orders = Rows(item=["nuts", "figs", "tea"], count=[30, 1, 2])
    >>> prices = Rows(item=["nuts", "figs"], each=[4, 2])
    >>> mapped = orders >> Map(
    ...     lookups={"price": {"table": prices, "key": "item", "missing": "reject"}},
    ...     variables={"total": "count * price.each"},
    ...     outputs={
    ...         "large": {"condition": "total > 100", "columns": ["item", "total"]},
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
        rows = rows.derive(self.variables)
        defaults = [n for n in rows.columns if schema.find(n, [*own, *self.variables])]
        taken = {}
        for name, output in self.outputs.items():
            if output.takes == "matches":
                rows, taken[name] = rows.test(output.condition or "true")
        untaken = " AND ".join(["true", *(f"{sql.name(c)} IS NOT TRUE" for c in taken.values())])
        ports = {}
        for name, output in self.outputs.items():
            if output.takes == "matches":
                ports[name] = self._shaped(rows.keep(taken[name]), output, defaults)
            elif output.takes == "rest":
                ports[name] = self._shaped(_filtered(rows.where(untaken), output), output, defaults)
            elif misses:
                ports[name] = self._shaped(_filtered(misses, output), output, own)
        return {**ports, MAIN: next(iter(ports.values()))}

    def _looked_up(self, rows: Query) -> tuple[Query, Query | None]:
        """The rows that passed the lookups and, if an output takes them, those rejected."""
        takers = {name for name, output in self.outputs.items() if output.takes == "misses"}
        first = next(iter(self.outputs))
        read = {first if port == MAIN else port for port in rows.context.ports_read}
        misses = []
        for name, lookup in self.lookups.items():
            rows, found, complaint = self._look_up(rows, name, lookup)
            if lookup.missing == "reject" and takers:
                misses.append(rows.keep(found, Test.NOT_TRUE))
            caught = lookup.missing == "reject" and takers & read
            rows = handle_misses(rows, found, "drop" if caught else lookup.missing, complaint)
        if not misses:
            return rows, None
        misses = [_padded(each, rows.columns) for each in misses]
        return rows, misses[0] if len(misses) == 1 else combine(misses, last_fork(misses))

    def _look_up(self, rows: Query, name: str, lookup: MapLookup) -> tuple[Query, str, str]:
        """Only columns whose names occur are fetched. The others are there to be suggested."""
        table, written = rows.context.input(lookup.table), _squeezed(" ".join(self._texts()))
        every = taken_columns(rows, table.columns, {c: f"{name}.{c}" for c in table.columns}, [])
        taken = {new: old for new, old in every.items() if _squeezed(old) in written}
        rows, found, complaint = look_up(
            rows, table, lookup.key, taken, lookup.match, lookup.match_nulls
        )
        return _padded(rows, {n: table.types[old] for n, old in every.items()}), found, complaint

    def _texts(self) -> Iterator[str]:
        """All that may name a column of a lookup."""
        for lookup in self.lookups.values():
            yield from pairs_of(lookup.key)
        yield from self.variables.values()
        for output in self.outputs.values():
            columns = output.columns or []
            yield from columns.values() if isinstance(columns, dict) else columns
            yield output.condition or ""

    def _shaped(self, rows: Query, output: MapOutput, defaults: list[str]) -> Query:
        if output.columns is None:
            return rows.select(defaults)
        if isinstance(output.columns, list):
            names = [self._unqualified(name) for name in output.columns]
            schema.ensure_distinct(names)
            return rows.select(dict(zip(names, map(rows.column, output.columns), strict=True)))
        values = {n: rows.expression(text, f"{n} = {text}") for n, text in output.columns.items()}
        return rows.derive_at_once(values).select(list(values))

    def _unqualified(self, column: str) -> str:
        prefixes = (name for name in self.lookups if column.lower().startswith(f"{name.lower()}."))
        return next((column[len(name) + 1 :] for name in prefixes), column)


def _squeezed(text: str) -> str:
    return text.replace('"', "").lower()


def _padded(rows: Query, columns: dict[str, str]) -> Query:
    """The rows with nulls for any of these columns that they lack."""
    return rows.compute(
        {name: f"CAST(NULL AS {kind})" for name, kind in columns.items() if name not in rows.types}
    )


def _filtered(rows: Query, output: MapOutput) -> Query:
    if output.condition is None:
        return rows
    rows, holds = rows.test(output.condition)
    return rows.keep(holds)
