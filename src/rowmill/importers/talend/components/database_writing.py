"""The components that write rows to a table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rowmill.importers.database_options import column_mapping, option_of
from rowmill.importers.java.values import Kind
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components.database_rejects import COUNT, pass_on, publish_counts
from rowmill.importers.talend.databases import Database, family
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.fields import given
from rowmill.importers.talend.items import Column
from rowmill.importers.talend.sql_text import bound_value
from rowmill.importers.talend.table_design import Table
from rowmill.importers.translated import Untranslatable

_MODES = {
    **dict.fromkeys(("INSERT", "SINGLE_INSERT"), "insert"),
    **dict.fromkeys(("INSERT_OR_UPDATE", "UPDATE_OR_INSERT", "UPSERT"), "upsert"),
    **dict.fromkeys(("INSERTORUPDATE", "UPDATEORINSERT", "INSERT_IF_NOT_EXIST"), "upsert"),
    "UPDATE": "update",
    "DELETE": "delete",
    "REPLACE": "replace",
    "INSERT_IGNORE": "insert ignore",
    "INSERT_ON_DUPLICATE_KEY_UPDATE": "insert or update",
}
_CHANGED = f"sum({quoted(COUNT)})"
_TOTALS = {
    "insert": {"INSERTED": "count(*)"},
    "upsert": {"INSERTED": f"count_if({quoted(COUNT)} = 0)", "UPDATED": _CHANGED},
    "update": {"UPDATED": _CHANGED},
    "delete": {"DELETED": _CHANGED},
}


@dataclass(frozen=True)
class _Field:
    name: str
    """That of the table's column."""
    value: str | None
    is_key: bool
    inserts: bool
    updates: bool
    may_be_null: bool = False
    sql: str = "?"


@component(*family("Output"), carries=True)
def database_output(node: Draft) -> None:
    """`write_database`, after `sql` for its table action. MySQL's own actions and additional
    columns become `execute_database`."""
    settings, database = node.settings, Database(node)
    table, mode = Table(database), settings.choice("DATA_ACTION", _MODES, "INSERT")
    fields = list(_fields(node, table, mode))
    if not fields:
        raise Untranslatable("its schema has no columns")
    if mode in ("upsert", "update", "delete") and not any(each.is_key for each in fields):
        raise Untranslatable("its schema has no key")
    finds_null = settings.flag("SUPPORT_NULL_WHERE")
    repeats = settings.flag("ON_DUPLICATE_KEY_UPDATE") and mode == "insert"
    is_plain = mode in _TOTALS and not (table.added or repeats)
    options: dict[str, object] = {"connection": None}
    options |= {"table": table.name} if is_plain else {}
    options |= _prepare(
        node, database, table, may_truncate=is_plain and mode in ("insert", "upsert")
    )
    totals = _TOTALS.get(mode, {})
    is_counted = mode != "insert" and any(node.wants(f"NB_LINE_{each}") for each in totals)
    if is_plain:
        options |= _written(table, mode, fields, finds_null=finds_null)
        options |= {"count_into": COUNT if is_counted else None, "strict": False}
    else:
        options |= _statement(table, mode, fields, finds_null=finds_null, repeats=repeats)
        options["counts"] = {COUNT: f"{mode}d"} if is_counted else None
    done = node.add(
        "write_database" if is_plain else "execute_database", options | database.options()
    )
    node.entries[-1].name = node.name
    if totals and not repeats:
        publish_counts(node, done, totals)
    pass_on(node, done, is_counted=is_counted)
    database.end_work()


def _prepare(
    node: Draft, database: Database, table: Table, *, may_truncate: bool
) -> dict[str, Any]:
    """Where Talend empties a table in the transaction that fills it, so does the flow."""
    actions = table.actions()
    statements = [table.statement(each) for each in actions]
    is_undone = actions == ("delete",) or (actions == ("truncate",) and table.kind == "postgresql")
    if is_undone and may_truncate and not (database.transaction or "cascade" in statements[0]):
        return {"truncate": True}
    if statements:
        is_split = table.kind not in ("oracle", "mssql")
        texts = option_of(";\n".join(statements)) if is_split else [*map(option_of, statements)]
        node.task("sql", {"connection": None, "statements": texts, **database.options()})
    return {}


def _fields(node: Draft, table: Table, mode: str) -> Iterable[_Field]:
    settings = node.settings
    chosen = {each.get("SCHEMA_COLUMN"): each for each in settings.table("FIELD_OPTIONS")}
    has_options, own_key = (
        settings.flag("USE_FIELD_OPTIONS"),
        settings.text("UPSERT_KEY").strip('"'),
    )
    own_key *= not settings.flag("USE_SCHEMA_KEYS") and mode == "upsert"
    updates_any = settings.text("DATA_ACTION") != "INSERT_IF_NOT_EXIST"
    for column in node.node.columns:
        is_key = column.name == own_key if own_key else column.is_key
        inserts, updates = True, not is_key
        if has_options and column.name in chosen:
            is_on = {name for name, value in chosen[column.name].items() if value == "true"}
            is_key = ("DELETE_KEY" if mode == "delete" else "UPDATE_KEY") in is_on
            inserts, updates = "INSERTABLE" in is_on, "UPDATABLE" in is_on
        roles, value = (is_key, inserts, updates and updates_any), _value(node, column)
        added = [each for each in table.added if each.beside == column.name]
        if not any(each.place == "REPLACE" for each in added):
            yield _Field(table.column(column), value, *roles, column.is_nullable)
        for each in added:
            own = roles if each.place == "REPLACE" else (False, True, True)
            yield _Field(each.name, value, *own, sql=each.sql)


def _value(node: Draft, column: Column) -> str:
    value, declared = given(node, column), column.attributes.get("sourceType", "")
    if value.kind is Kind.BOOLEAN and re.search(r"(?i)char|text", declared):
        return f"{value}::integer"
    if value.kind is Kind.DECIMAL and re.fullmatch(r"(?i)\w*int(eger|\d)?", declared):
        return f"java_decimal_round({value.sql}, 0, 'half_up')"
    if node.settings.flag("EMPTY_AS_NULL") and value.kind is Kind.STRING:
        return f"nullif({value.sql}, '')"
    return bound_value(value)


def _mapping(fields: Iterable[_Field]) -> Any:
    return column_mapping((each.value or "null", each.name) for each in fields) or None


def _condition(table: Table, keys: list[_Field], *, finds_null: bool) -> tuple[str, list[str]]:
    tests = []
    for each in keys:
        name = table.quoted(each.name)
        test = f"{name} = {each.sql}"
        is_wide = finds_null and each.may_be_null
        tests.append((f"({test} or {name} is null and ? is null)" if is_wide else test, each))
    values = [each.value or "null" for test, each in tests for _ in range(test.count("?"))]
    return " and ".join(test for test, _ in tests), values


def _written(table: Table, mode: str, fields: list[_Field], *, finds_null: bool) -> dict[str, Any]:
    """The options of `write_database`."""
    if mode == "insert":
        return {"columns": _mapping(each for each in fields if each.inserts)}
    keys = [each for each in fields if each.is_key]
    options: dict[str, Any] = {"mode": mode, "key": _mapping(keys)}
    others = [each for each in fields if not each.is_key]
    if finds_null and any(each.may_be_null for each in keys):
        where, arguments = _condition(table, keys, finds_null=True)
        options, others = {"mode": mode, "where": where, "arguments": arguments}, fields
    if mode == "update":
        if not (updated := _mapping(each for each in others if each.updates)):
            raise Untranslatable("it has no column to update")
        return options | {"columns": updated, "missing": "keep"}
    if mode == "upsert":
        written = [each for each in others if each.inserts or each.updates]
        options |= {
            "columns": _mapping(written or keys),
            "insert_only": [each.name for each in written if not each.updates],
            "update_only": [e.name for e in fields if not e.inserts and (e.is_key or e.updates)],
        }
    return options


def _statement(
    table: Table, mode: str, fields: list[_Field], *, finds_null: bool, repeats: bool
) -> dict[str, Any]:
    """The options of `execute_database`."""

    def values(chosen: list[_Field]) -> list[str]:
        return [each.value or "null" for each in chosen for _ in range(each.sql.count("?"))]

    if mode == "upsert":
        raise Untranslatable("additional columns in an insert or update are not supported")
    inserted, updated = [e for e in fields if e.inserts], [e for e in fields if e.updates]
    changes = ", ".join(f"{table.quoted(each.name)} = {each.sql}" for each in updated)
    where, keys = _condition(table, [e for e in fields if e.is_key], finds_null=finds_null)
    if mode == "delete":
        text, arguments = f"delete from {table.sql} where {where}", keys
    elif mode == "update":
        text, arguments = f"update {table.sql} set {changes}\nwhere {where}", values(updated) + keys
    else:
        names = ", ".join(table.quoted(each.name) for each in inserted)
        verb, arguments = mode.removesuffix(" or update"), values(inserted)
        text = f"{verb} into {table.sql} ({names})\nvalues ({', '.join(e.sql for e in inserted)})"
        if verb != mode:
            text += f"\non duplicate key update {changes}"
            arguments += values(updated)
        elif repeats:
            text += f"\non duplicate key update {_own_changes(table)}"
    return {"statements": option_of(text), "arguments": arguments}


def _own_changes(table: Table) -> str:
    node = table.node
    pairs = [
        [node.as_option(node.java(row.get(f"DUPLICATED_{n}", "")), n) for n in ("KEY", "VALUE")]
        for row in node.settings.table("DUPLICATED_KEYS")
    ]
    return ", ".join(f"{table.quoted(name)} = {value}" for name, value in pairs)
