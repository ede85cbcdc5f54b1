"""The components that open a connection, and those that end its transaction."""

from rowmill.importers.talend.databases import Database, family
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import Style
from rowmill.importers.translated import Untranslatable


@component(*family("Connection"), is_task=True)
def connection(node: Draft) -> None:
    """A named connection, and `begin` if the subjobs that use it share a transaction."""
    database = Database(node)
    node.settings.ignore("AUTO_COMMIT")
    place, name = database.connection(), database.transaction
    is_watched = node.job.process.out_of(node.node, Style.SUBJOB_ERROR, Style.COMPONENT_ERROR)
    if name:
        node.task("begin", {"connection": place, "transaction": name, "join": database.is_shared})
    elif is_watched or not database.users:
        query = "select 1 from dual" if database.kind == "oracle" else "select 1"
        node.task("sql", {"connection": place, "statements": query})


def _end(node: Draft, kind: str, *, closes: bool) -> None:
    if name := Database(node).transaction:
        node.task(kind, {"transaction": name, "close": closes})


@component(*family("Commit"), is_task=True)
def commit(node: Draft) -> None:
    """`commit`"""
    _end(node, "commit", closes=node.settings.flag("CLOSE", default=True))


@component(*family("Rollback"), is_task=True)
def rollback(node: Draft) -> None:
    """`rollback`. One that rows reach is a gap."""
    if node.has_input:
        raise Untranslatable("a rollback in the middle of a flow is not supported")
    _end(node, "rollback", closes=node.settings.flag("CLOSE", default=True))


@component(*family("Close"), is_task=True)
def close(node: Draft) -> None:
    """`rollback` of what is not committed, but for Oracle, whose driver commits that."""
    _end(node, "commit" if Database(node).kind == "oracle" else "rollback", closes=True)
