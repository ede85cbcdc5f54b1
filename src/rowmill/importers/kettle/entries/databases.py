"""Entries that run SQL, or ask a database a question."""

import re
from typing import Any

from rowmill.connectors.databases.scripts import split
from rowmill.importers.database_options import option_of
from rowmill.importers.kettle.connections import Dialect, connection
from rowmill.importers.kettle.entries.draft import RESULT_ROWS, EntryDraft, FlowStep, translates
from rowmill.importers.kettle.entries.paths import path_of, script_in, take_properties
from rowmill.importers.kettle.file_names import encoding_of
from rowmill.importers.kettle.sql_text import sql_text
from rowmill.importers.kettle.variables import names_in
from rowmill.importers.marks import marked_names, parameter
from rowmill.importers.translated import Untranslatable

_COUNT, _FOUND = "counted_rows", "table_found"
_SIGNS = {"equal": "=", "different": "<>", "smaller": "<", "smaller_equal": "<=", "greater": ">"}
_COMPARISONS = {f"rows_count_{name}": sign for name, sign in _SIGNS.items()}
_COMPARISONS["rows_count_greater_equal"] = ">="
_UNITS = {"millisecond": "ms", "second": "s", "minute": "m", "hour": "h"}


def _is_on(entry: EntryDraft, tag: str) -> bool:
    """Kettle writes T for these, and Hop Y."""
    return entry.settings.flag(tag) or entry.settings.text(tag).upper() == "T"


def _dialect(entry: EntryDraft) -> Dialect:
    return Dialect.of(entry.file, entry.settings.text("connection"))


def _connection(entry: EntryDraft) -> dict[str, Any]:
    return {"connection": connection(entry.file, entry.settings.text("connection"))}


@translates("SQL")
def execute_sql(entry: EntryDraft) -> None:
    """`sql`, which commits each statement."""
    settings, kind = entry.settings, _dialect(entry).kind
    settings.ignore("sql", "sqlfilename", "sqlfilename_encoding", "connection")
    substitutes, is_one = (
        _is_on(entry, "useVariableSubstitution"),
        _is_on(entry, "sendOneStatement"),
    )
    if _is_on(entry, "sqlfromfile"):
        if is_one and kind in ("mssql", "oracle"):
            raise Untranslatable("it sends a file as one statement")
        options = _from_file(entry, substitutes=substitutes)
    elif any(split(text := settings.text("sql"), kind or "postgresql")):
        given = sql_text(entry.file, text, settings.text("connection"), substitutes=substitutes)
        options = {"statements": [given] if is_one else given}
    else:
        return
    entry.add("sql", {**_connection(entry), **options, "transaction": False})


def _from_file(entry: EntryDraft, *, substitutes: bool) -> dict[str, Any]:
    settings, variables = entry.settings, entry.file.variables
    path = path_of(entry, name := settings.text("sqlfilename"))
    text = script_in(entry, name) * substitutes
    if re.search(r"%%[^%\s]+%%", text):
        raise Untranslatable("its file has a variable between percent signs")
    if substitutes and not text:
        take_properties(entry)
    for each in names_in(text):
        variables.expose(each)
        if not each.startswith("Internal."):
            variables.use(each)
    encoding = encoding_of(entry.file, settings.text("sqlfilename_encoding"))
    return {"file": {"paste": path} if substitutes else path, "encoding": encoding}


def _table(entry: EntryDraft, name: str, schema: str) -> str:
    if not name.strip():
        raise Untranslatable("it names no table")
    dialect, option = _dialect(entry), entry.file.variables.option
    parts = [option(schema.strip() or dialect.schema), option(name.strip())]
    return ".".join(map(dialect.quoted, filter(None, parts)))


def _own_table(entry: EntryDraft) -> str:
    return _table(entry, entry.settings.text("tablename"), entry.settings.text("schemaname"))


@translates("TABLE_EXISTS")
def table_exists(entry: EntryDraft) -> None:
    """A flow with `exists_in_database`, and `if`."""
    table = entry.file.variables.sql(_own_table(entry))
    entry.flow(
        ("generate", {"count": 1}),
        ("exists_in_database", {**_connection(entry), "table": table, "into": _FOUND}),
        ("set_variables", {"columns": [_FOUND]}),
    )
    entry.holds(parameter(_FOUND))


@translates("EVAL_TABLE_CONTENT")
def count_rows(entry: EntryDraft) -> None:
    """`sql` for a table, or a flow for a query; and `if`."""
    settings = entry.settings
    settings.ignore("tablename", "schemaname", "custom_sql", "is_usevars")
    settings.ignore("add_rows_result", "clear_result_rows")
    if settings.flag("is_custom_sql"):
        _query(entry)
    else:
        counting = option_of(f"select count(*) as {_COUNT} from {_own_table(entry)}")
        entry.add("sql", {**_connection(entry), "statements": counting, "take": _COUNT})
    limit = entry.count("limit", 0)
    if isinstance(limit, str):
        limit = f"coalesce(try_cast({entry.file.variables.sql(limit)} AS bigint), 0)"
    sign = settings.choice("success_condition", _COMPARISONS, "rows_count_equal")
    entry.holds(f"{parameter(_COUNT)} {sign} {limit}")


def _query(entry: EntryDraft) -> None:
    settings = entry.settings
    text, name = settings.text("custom_sql"), settings.text("connection")
    if not text.strip():
        raise Untranslatable("it has no SQL")
    query = sql_text(entry.file, text, name, substitutes=settings.flag("is_usevars"))
    adds, clears = settings.flag("add_rows_result"), settings.flag("clear_result_rows")
    as_fields = f"kettle_field(value{', keep_empty := true' * entry.file.keeps_empty_text})"
    steps: list[FlowStep] = [
        ("read_database", {**_connection(entry), "sql": query}),
        ("derive_each", {"expression": as_fields}) if adds else ("limit", {"count": 0}),
    ]
    if adds or clears:
        steps.append(("write_memory", {"table": RESULT_ROWS, "append": not clears}))
    entry.flow(*steps, counts={_COUNT: "read_database"})
    entry.leaves_rows = adds or clears


@translates("TRUNCATE_TABLES")
def truncate_tables(entry: EntryDraft) -> None:
    """`sql`. Names from result rows are a gap."""
    verb = "delete from" if _dialect(entry).kind == "sqlite" else "truncate table"
    lines = entry.settings.each("fields/field")
    tables = [_table(entry, each.text("name"), each.text("schemaname")) for each in lines]
    statements = [option_of(f"{verb} {table}") for table in tables]
    options = {**_connection(entry), "statements": statements, "transaction": False}
    if statements:
        entry.add("sql", options)


@translates("CHECK_DB_CONNECTIONS")
def check_connections(entry: EntryDraft) -> None:
    """`sql` for each connection, and `wait`. A time from a variable is a gap."""
    for each in entry.settings.each("connections/connection"):
        name, unit = each.text("name"), each.choice("waittime", _UNITS, "millisecond")
        query = "select 1" + " from dual" * (Dialect.of(entry.file, name).kind == "oracle")
        entry.add("sql", {"connection": connection(entry.file, name), "statements": query})
        if marked_names(entry.file.variables.option(each.text("waitfor"))):
            raise Untranslatable("it waits for a time that a variable gives")
        if (time := each.number("waitfor")) > 0:
            entry.add("wait", {"duration": f"{time}{unit}"})
