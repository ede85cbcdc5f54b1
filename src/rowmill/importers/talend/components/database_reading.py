"""The components that read the result of a query."""

import re
from typing import Any

from rowmill.connectors.databases.fetching import single_query
from rowmill.importers.database_options import may_write, option_of
from rowmill.importers.java.values import STRING, Kind, Value
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components.map_tables import is_reloaded
from rowmill.importers.talend.databases import Database, family
from rowmill.importers.talend.draft import Draft, Starved, component
from rowmill.importers.talend.items import Column
from rowmill.importers.talend.sql_text import SqlText, prepared
from rowmill.importers.talend.table_design import Table
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.errors import CheckError

_TEXTS = (Kind.STRING, Kind.CHAR, Kind.DECIMAL, Kind.OBJECT, Kind.DOCUMENT)


@component(*family("Input"))
def database_input(node: Draft) -> None:
    """`read_database`, or as a lookup that is loaded again for each row `query_database`."""
    links = [each for each in node.job.process.links if node.node in (each.source, each.target)]
    if len(links) == 1 and is_reloaded(links[0]):
        raise Starved  # Its tMap starts it.
    database = Database(node)
    is_own = node.settings.flag("MANUAL_QUERY", default=True)
    options = _query(node, database) if is_own else _whole_table(node, database)
    _read(node, database, "read_database", options)
    if options.get("writes"):
        database.end_work()


def query_for_each_row(node: Draft, changing: list[str]) -> str | None:
    """Gives the SQL, unless a variable is pasted into it, which may name any table.

    `changing` are the columns of its stream that its Java may read.
    """
    database = Database(node)
    query = SqlText(node, database.kind, {})
    if may_write(query.text, database.kind):
        raise Untranslatable("a lookup whose query writes is not supported")
    taken = [each.name for each in node.node.columns]
    options = query.asked_for_each_row(changing) | {"take": taken, "missing": "drop"}
    _read(node, database, "query_database", options)
    return options["sql"] if isinstance(options["sql"], str) else None


def _read(node: Draft, database: Database, kind: str, options: dict[str, Any]) -> None:
    node.settings.ignore("DIE_ON_ERROR")
    if not (columns := node.node.columns):
        raise Untranslatable("its schema has no columns")
    verbatim = [each.name for each in columns if _is_taken_as_text(each, database)]
    naming = {"fields": [each.name for each in columns], "verbatim": verbatim}
    node.add(kind, {"connection": None, **options, **naming, **database.options()})
    trims_all = node.settings.flag("TRIM_ALL_COLUMN")
    chosen = node.settings.table("TRIM_COLUMN")
    trimmed = {each.get("SCHEMA_COLUMN") for each in chosen if each.get("TRIM") == "true"}
    node.derive({e.name: _value(e, trims=trims_all or e.name in trimmed) for e in columns})


def _query(node: Draft, database: Database) -> dict[str, Any]:
    node.settings.ignore("CONVERT_COLUMN_TABLE_TO_UPPERCASE")
    query = SqlText(node, database.kind)
    if name := node.provide("QUERY", STRING):
        node.task("set", {name: query.whole.sql})
    writes = may_write(query.text, database.kind)
    try:
        single_query(query.text, database.kind)
    except CheckError:
        writes |= not query.text.startswith("\2")
    if values := prepared(node, None):
        node.add("generate", {"count": 1})
        node.project({f"value {n}": each for n, each in enumerate(values, 1)})
    arguments = node.stream.ref if values else None
    return {"sql": query.for_once(), "arguments": arguments, "writes": writes}


def _whole_table(node: Draft, database: Database) -> dict[str, Any]:
    table, condition = Table(database), node.option("CONDITION").strip()
    names = ", ".join(table.quoted(table.column(each)) for each in node.node.columns)
    where = f" where {condition}" * bool(condition)
    return {"sql": option_of(f"select {names} from {table.sql}{where}")}


def _is_taken_as_text(column: Column, database: Database) -> bool:
    if column.type.kind is Kind.OBJECT:
        return not re.search(r"(?i)blob|bytea|binary", column.attributes.get("sourceType", ""))
    return column.type.kind in _TEXTS or (column.type.kind, database.kind) == (Kind.DATE, "sqlite")


def _value(column: Column, *, trims: bool) -> Value:
    kind, own = column.type, quoted(column.name)
    if kind.kind not in _TEXTS:
        required = ", required := true" * kind.is_primitive
        return Value(f"talend_result({own}, {sql.literal(str(kind.kind))}{required})", kind)
    if kind.kind is Kind.DECIMAL:
        return Value(f"java_decimal({own})", kind)
    text = f"java_trim({own})" if trims and kind.kind in (Kind.STRING, Kind.CHAR) else own
    if kind.kind is Kind.CHAR:
        text = f"java_left(nullif({text}, ''), 1)"
    return Value(f"java_not_null({text})" if kind.is_primitive else text, kind)
