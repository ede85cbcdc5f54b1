"""The lookups of a tMap."""

from typing import Any

from rowmill.importers.java import conversions, logic
from rowmill.importers.java.precedence import is_name
from rowmill.importers.java.values import Kind, Type, Value
from rowmill.importers.talend.components.keys import Keys, matching
from rowmill.importers.talend.components.map_reloading import reloaded
from rowmill.importers.talend.components.map_rows import (
    ALWAYS,
    Mapped,
    both,
    field_of,
    flag,
    only_where,
)
from rowmill.importers.talend.components.map_tables import Table, fields_named
from rowmill.importers.talend.draft import Stream
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable

_MATCHES = {
    **dict.fromkeys(("UNIQUE_MATCH", "LAST_MATCH"), "last"),
    "FIRST_MATCH": "first",
    "ALL_MATCHES": "all",
}


def fields_of(table: Table, *, may_miss: bool) -> dict[str, Value]:
    """For a miss Talend has a row of nulls, in which a primitive is zero."""
    fields = {each.name: field_of(table.name, each.name, each.type) for each in table.columns}
    return {
        name: Value(f"coalesce({value.sql}, {value.type.default.sql})", value.type)
        if may_miss and value.type.is_primitive
        else value
        for name, value in fields.items()
    }


def is_sorted_on_disk(table: Table) -> bool:
    return table.is_set("persistent") and bool(_key_codes(table)) and not table.reloads


def look_up(mapped: Mapped, table: Table) -> None:
    assert table.link
    source, loads = (
        reloaded(mapped, table) if table.reloads else (mapped.node.incoming[table.link], {})
    )
    codes = _key_codes(table)
    keys = [(_key(mapped, codes[e.name], e), e) for e in table.columns if e.name in codes]
    source, options = matching(mapped.node, source, keys)
    options = {"table": source.ref, **options, "match": _match(table) if keys else "all"}
    if mapped.is_one_step:
        missing = {"missing": "reject" if mapped.keeps_misses else "drop"} if table.is_inner else {}
        mapped.options.setdefault("lookups", {})[table.name] = options | missing
        mapped.rows[table.name] = fields_of(table, may_miss=not table.is_inner)
        return
    if is_sorted_on_disk(table):
        _sort(mapped, keys)
    options |= {"key": loads | options.get("key", {})} | ({"match_nulls": True} if loads else {})
    _as_steps(mapped, table, source, options)


def _key_codes(table: Table) -> dict[str, str]:
    return {} if table.attributes.get("matchingMode") == "ALL_ROWS" else table.codes


def _match(table: Table) -> str:
    if (mode := table.attributes.get("matchingMode") or "UNIQUE_MATCH") not in _MATCHES:
        raise Untranslatable(f"the match model {mode} is not supported")
    return _MATCHES[mode]


def _key(mapped: Mapped, code: str, column: Column) -> Value:
    """For a primitive column Talend boxes the key, and so neither widens it nor fails on null."""
    value, boxed = mapped.unassigned(code, column, mapped.joined), Type(column.type.kind)
    convert = conversions.cast if column.type.is_primitive else conversions.assigned
    value = convert(value, boxed)
    return value if is_name(value.sql) else only_where(mapped.joined, value)


def _sort(mapped: Mapped, keys: Keys) -> None:
    """Talend merges such a lookup with the main rows, which it leaves in the order of the key."""
    if any(value.kind is Kind.DECIMAL for value, _ in keys):
        raise Untranslatable("a lookup on disk by a BigDecimal is not supported")
    values = [(only_where(mapped.joined, value), column) for value, column in keys]
    order = [
        f"coalesce({value.sql}, {column.type.default.sql})"
        if column.type.is_primitive and value.may_be_null
        else value.sql + " nulls first" * value.may_be_null
        for value, column in values
        if not value.is_constant
    ]
    if order:
        mapped.node.add("sort", {"by": order})


def _as_steps(mapped: Mapped, table: Table, source: Stream, options: dict[str, Any]) -> None:
    node, found, has_keys = mapped.node, f"{table.name} found", bool(_key_codes(table))
    take = {each.name: f"{table.name}.{each.name}" for each in mapped.tables.read_of(table)}
    drops = table.is_inner and not mapped.keeps_misses
    if not drops and (table.is_inner or table.filter or _must_pass_by(mapped, table, options)):
        marked = node.branch(source, "derive", {"columns": {found: "true"}})
        options |= {"table": marked.ref, "defaults": {found: "false"}}
        options["key"] |= {} if mapped.joined == ALWAYS else {mapped.joined.sql: found}
        take[found] = found
    node.add("lookup", options | {"take": take, "missing": "drop" if drops else "keep"})
    mapped.rows[table.name] = fields_of(table, may_miss=not drops)
    if table.filter and drops:
        node.add("filter", {"condition": mapped.passing(table, ALWAYS).sql})
    elif table.filter and not (has_keys or table.is_inner):
        failed = both(flag(found), logic.negated(_holds(mapped, table, flag(found))))
        node.add("filter", {"condition": logic.negated(failed).sql})
    elif table.filter:
        _filter_match(mapped, table, flag(found), tests_misses=options["match"] != "all")
    if table.is_inner and not drops:
        mapped.joined = flag(found)


def _must_pass_by(mapped: Mapped, table: Table, options: dict[str, Any]) -> bool:
    """Whether it could show if a row that an inner join has turned away were looked up."""
    readers = [each for each in mapped.tables if each.takes_misses] + mapped.tables.variables
    is_read = any(fields_named(table.name, each.java) for each in readers)
    return mapped.joined != ALWAYS and (is_read or table.reloads or options["match"] == "all")


def _holds(mapped: Mapped, table: Table, where: Value) -> Value:
    return mapped.node.java(table.filter, where.type, mapped.rows, where)


def _filter_match(mapped: Mapped, table: Table, found: Value, *, tests_misses: bool) -> None:
    """A match that fails the filter becomes a miss, and no other is tried in its place."""
    if tests_misses and not table.is_inner:
        passes = both(mapped.passing(table, mapped.joined), found)
    else:
        passes = mapped.passing(table, found)
    plain = fields_of(table, may_miss=False)
    emptied = {
        f"{table.name}.{each.name}": only_where(found, plain[each.name])
        for each in mapped.tables.read_of(table)
    }
    mapped.node.derive({f"{table.name} found": passes, **emptied})
