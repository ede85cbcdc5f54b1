"""The components that run a statement, once or for each row."""

import re
from typing import Any

from rowmill.connectors.databases.scripts import Part, split
from rowmill.connectors.databases.statements import Statement
from rowmill.importers.java.values import INT, STRING
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components.database_rejects import COUNT, pass_on, publish_counts
from rowmill.importers.talend.databases import Database, family
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.sql_text import SqlText, bound_value, prepared
from rowmill.importers.talend.variables import ERROR_MESSAGE, When
from rowmill.importers.translated import Untranslatable

_SPLIT = ("postgresql", "mysql", "sqlite", "snowflake")
_APART = re.compile(
    r"(VACUUM|COMMIT|ROLLBACK|ABORT|(CREATE|DROP) DATABASE|START TRANSACTION)\b.*"
    r"|BEGIN( TRAN\w*| WORK)?|.* INDEX CONCURRENTLY .*"
)
"""What cannot be part of a transaction that goes on."""


@component(*family("Row"), carries=True)
def database_row(node: Draft) -> None:
    """`sql`, or with rows `execute_database`. Passing on a result set is a gap."""
    database, rows = Database(node), node.rows if node.has_input else None
    if not node.outputs("FLOW"):
        node.settings.ignore("PROPAGATE_RECORD_SET")
    query = SqlText(node, database.kind, rows)
    statements = _statements(query, database)
    counted = node.settings.text("USE_NB_LINE", "NONE").removeprefix("NB_LINE_")
    if not node.has_input and (name := node.provide("QUERY", STRING)):
        node.task("set", {name: query.whole.sql})
    if node.has_input or node.outputs() or node.settings.flag("USE_PREPAREDSTATEMENT"):
        if any(_APART.fullmatch(each) for each in statements):
            raise Untranslatable("it has a statement that cannot be part of the flow's transaction")
        _in_flow(node, database, query, counted)
    else:
        _as_task(node, database, query, statements, counted)
    database.end_work()


def _statements(query: SqlText, database: Database) -> list[str]:
    """The outermost words of each."""
    kind = database.kind
    texts = [text for _, text in split(query.text, kind)] if kind in _SPLIT else [query.text]
    is_allowed = (
        "allowmultiqueries=true" in (database.known("PROPERTIES") + database.known("URL")).lower()
    )
    if len(texts) > 1 and (kind == "sqlite" or (kind == "mysql" and not is_allowed)):
        raise Untranslatable("it has several statements, which its JDBC driver would not run")
    return [" ".join(Part(Statement(each, kind), "").words).rstrip("; ") for each in texts]


def _as_task(
    node: Draft, database: Database, query: SqlText, statements: list[str], counted: str
) -> None:
    options, dies = database.options(), node.settings.flag("DIE_ON_ERROR")
    name, last = options["transaction"], "".join(statements[-1:])
    ending = last.lower() if name and last in ("COMMIT", "ROLLBACK") else None
    others = statements[:-1] if ending else statements
    if any(_APART.fullmatch(each) for each in statements):
        if name and (any(map(_APART.fullmatch, others)) or (others and ending == "rollback")):
            raise Untranslatable("it has a statement that cannot be part of the job's transaction")
        options["transaction"] = name or False
    text = query.for_once()
    options |= {"statements": text if database.kind in _SPLIT else [text], "must_succeed": dies}
    for what in ("INSERTED", "UPDATED", "DELETED"):
        if what == counted:
            options["count_into"] = node.provide(f"NB_LINE_{what}", INT)
        else:
            node.provide(f"NB_LINE_{what}", INT, when=When.PERHAPS)
    if not dies:
        options["error_into"] = node.provide(ERROR_MESSAGE, STRING, never_null=False)
    if others:
        node.task("sql", {"connection": None, "statements": None, **options})
    if ending:
        node.task(ending, {"transaction": name, "close": False})


def _in_flow(node: Draft, database: Database, query: SqlText, counted: str) -> None:
    options: dict[str, Any] = {"connection": None}
    if node.has_input and node.wants("QUERY"):
        node.put(node.key("QUERY"), query.whole, each_row=True)
    if not node.has_input:
        node.add("generate", {"count": 1})
    if (values := prepared(node, query.rows)) is None:
        options |= query.for_each_row()
    else:
        options["statements"] = SqlText(node, database.kind).for_once()
        options["arguments"] = list(map(bound_value, values))
    is_wanted = node.wants(f"NB_LINE_{counted}")
    verb = {"INSERT": "inserted", "UPDATE": "updated", "DELETE": "deleted"}.get(query.words[0])
    if is_wanted and not verb:
        raise Untranslatable("counting the rows of such a statement is not supported")
    options |= {"split": database.kind in _SPLIT, "counts": {COUNT: verb} if is_wanted else None}
    done = node.add("execute_database", options | database.options())
    node.entries[-1].name = node.name
    publish_counts(node, done, {counted: f"sum({quoted(COUNT)})"})
    pass_on(node, done, is_counted=is_wanted or not node.has_input)
