"""tMap."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from rowmill.importers.java import logic
from rowmill.importers.java.precedence import is_name
from rowmill.importers.java.values import Value
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components import map_lookups, map_variables, shaping
from rowmill.importers.talend.components.map_rows import (
    ALWAYS,
    NEVER,
    Mapped,
    both,
    field_of,
    flag,
    only_where,
)
from rowmill.importers.talend.components.map_tables import (
    ERROR_COLUMNS,
    Table,
    Tables,
    fields_named,
    read_tables,
)
from rowmill.importers.talend.draft import Draft, Stream, component
from rowmill.importers.translated import Untranslatable
from rowmill.model.step import MAIN, REJECTS

_COUNTS = re.compile(r"\bsequence\s*\(")


@component("tMap", carries=True)
def mapping(node: Draft) -> None:
    """`map`. Lookups with filters, and variables that count or remember, are steps before it.

    A lookup that is loaded again for each row must come straight from a query.
    """
    node.settings.ignore("LKUP_PARALLELIZE", "CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL")
    tables, dies = read_tables(node), node.settings.flag("DIE_ON_ERROR", default=True)
    start, mapped = len(node.entries), _planned(node, tables, dies=dies)
    mapped.rows[tables.main.name] = dict(node.rows["input_row"])
    if tables.main.filter:
        node.add("filter", {"condition": mapped.passing(tables.main, ALWAYS).sql})
    for table in tables.lookups:
        map_lookups.look_up(mapped, table)
    for table in tables.variables:
        map_variables.set_variables(mapped, table)
    outputs = [each for each in tables.outputs if dies or not each.takes_errors]
    if outputs:
        _fill(mapped, outputs, is_all_or_none=not dies and len(outputs) > 1)
    if not dies:
        _catch(mapped, start)


def _planned(node: Draft, tables: Tables, *, dies: bool) -> Mapped:
    names = [f"{t.name}.{c.name}" for t in (*tables.lookups, *tables.variables) for c in t.columns]
    if alike := [name for name, count in Counter(map(str.lower, names)).items() if count > 1]:
        raise Untranslatable(f"it has {alike[0]} twice", "two columns differ only in case")
    remembers = any(map(map_variables.remembers, tables.variables))
    if remembers and not dies:
        raise Untranslatable("variables that remember a row are not supported after an error")
    sees_all = remembers or any(not dies or _COUNTS.search(t.java) for t in tables.variables)
    misses = [each for each in tables.outputs if each.takes_misses]
    has_inner = any(each.is_inner for each in tables.lookups)
    needs_steps = (
        remembers
        or not dies
        or any(_COUNTS.search(each.java) for each in tables)
        or any(e.filter or e.reloads or map_lookups.is_sorted_on_disk(e) for e in tables.lookups)
        or any(each.attributes.get("isJoinTableOf") for each in tables.outputs)
        or any(fields_named(table.name, each.java) for table in tables.variables for each in misses)
        or any(each.takes_rest for each in misses)
    )
    converts = node.settings.flag("ENABLE_AUTO_CONVERT_TYPE")
    return Mapped(node, tables, not needs_steps, has_inner and bool(misses or sees_all), converts)


def _fill(mapped: Mapped, outputs: list[Table], *, is_all_or_none: bool) -> None:
    node, shapes, taken = mapped.node, {}, list[Value]()
    for table in outputs:
        if mapped.is_one_step:
            shape, reached = _taking(mapped, table)
        else:
            shape, reached = {}, _reaching(mapped, table, taken)
        where = mapped.passing(table, reached)
        is_read_again = is_all_or_none or (not mapped.is_one_step and outputs[-1].takes_rest)
        if is_read_again and not (where.is_constant or is_name(where.sql)):
            node.derive({f"{table.name} takes": where})
            where = flag(f"{table.name} takes")
        taken += [where] * table.is_normal
        seen = _of_misses(mapped) if shape.get("takes") == "misses" else mapped
        codes = table.codes
        values = {e.name: seen.value(codes.get(e.name, ""), e, where) for e in table.columns}
        values = _computed(node, table, values, where) if is_all_or_none else values
        shape |= {} if where == ALWAYS else {"condition": where.sql}
        shapes[_port(table)] = shape | _columns(node.stream, values)
    stream = node.add("map", mapped.options | {"outputs": shapes})
    node.entries[-1].name = node.name
    for link in dict.fromkeys(each.link for each in outputs if each.link):
        first, *others = (stream.port(_port(each)) for each in outputs if each.link is link)
        joining = {"others": [each.ref for each in others], "order": "source"}
        first = node.branch(first, "union", joining) if others else first
        node.routes[link] = stream if len(outputs) == 1 else first


def _taking(mapped: Mapped, table: Table) -> tuple[dict[str, Any], Value]:
    """The option by which the `map` step picks the rows for an output, and what it must add."""
    if table.takes_misses:
        return ({"takes": "misses"}, ALWAYS) if mapped.keeps_misses else ({}, NEVER)
    if table.takes_rest:
        return ({"takes": "rest"}, ALWAYS) if mapped.tables.leaves_a_rest else ({}, NEVER)
    return {}, ALWAYS


def _reaching(mapped: Mapped, table: Table, taken: list[Value]) -> Value:
    """True for the rows that get to the filter of an output."""
    if not (table.takes_rest or table.takes_misses):
        return mapped.joined
    rest = NEVER
    if table.takes_rest and mapped.tables.leaves_a_rest:
        rest = mapped.joined
        for each in taken:
            rest = both(rest, logic.negated(each))
    return logic.joined("||", logic.negated(mapped.joined), rest) if table.takes_misses else rest


def _of_misses(mapped: Mapped) -> Mapped:
    empty = {t.name: map_lookups.fields_of(t, may_miss=True) for t in mapped.tables.lookups}
    return replace(mapped, rows=mapped.rows | empty)


def _computed(
    node: Draft, table: Table, values: dict[str, Value], where: Value
) -> dict[str, Value]:
    """All that can fail comes before the outputs, since a row that fails one is in none."""
    failing = {n: v for n, v in values.items() if not (v.is_constant or is_name(v.sql))}
    node.derive({f"{table.name}.{n}": only_where(where, v) for n, v in failing.items()})
    return values | {n: field_of(table.name, n, v.type) for n, v in failing.items()}


def _columns(stream: Stream, values: dict[str, Value]) -> dict[str, Any]:
    columns = {n: v.sql for n, v in values.items()} | {n: quoted(n) for n in stream.carried}
    is_copy = all(text == quoted(name) for name, text in columns.items())
    return {"columns": list(columns) if is_copy else columns} if columns else {}


def _port(table: Table) -> str:
    is_allowed = table.name not in (MAIN, REJECTS) and not table.name.startswith("_")
    return table.name if is_allowed else f"to {table.name}"


def _catch(mapped: Mapped, start: int) -> None:
    """Talend sends a row on which it throws to the output ErrorReject, or else drops it."""
    node, main = mapped.node, mapped.tables.main
    ours, failing = {node.incoming[node.input].ref}, []
    for entry in node.entries[start:]:
        if entry.source in ours:
            ours.add(entry.ref)
            failing += [Stream(entry.ref).rejects] * (entry.kind not in ("window", "sequence"))
    if not failing:
        failing = [node.branch(node.incoming[node.input], "pass_through", {}).rejects]
    node.stream = replace(failing[0], carried=node.arriving)
    if failing[1:]:
        node.add("union", {"others": [each.ref for each in failing[1:]], "order": "source"})
    table = next((each for each in mapped.tables.outputs if each.takes_errors), None)
    if not (table and table.link):
        node.add("log", {"message": "skipped"})
        return
    seen = replace(mapped, rows={main.name: mapped.rows[main.name]})
    reason, codes = shaping.reason(each.name for each in main.columns), table.codes
    values = {e.name: seen.value(codes.get(e.name, ""), e, ALWAYS) for e in table.columns}
    node.project(values | dict.fromkeys(ERROR_COLUMNS, reason))
    node.routes[table.link] = node.stream
