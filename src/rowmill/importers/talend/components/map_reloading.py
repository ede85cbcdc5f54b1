"""A lookup of a tMap that is loaded again for each row: a query for each distinct set of keys."""

from dataclasses import replace

from rowmill.importers.java.values import STRING, Value
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components import database_reading
from rowmill.importers.talend.components.map_rows import Mapped, only_where
from rowmill.importers.talend.components.map_tables import Table
from rowmill.importers.talend.databases import family
from rowmill.importers.talend.draft import Draft, Stream
from rowmill.importers.talend.variables import global_key
from rowmill.importers.translated import Untranslatable
from rowmill.model.built_ins import is_random

_WHAT = "a lookup that is loaded again for each row"


def reloaded(mapped: Mapped, table: Table) -> tuple[Stream, dict[str, str]]:
    """The rows of all its loads, and the column that tells them apart for each expression."""
    assert table.link
    node, source = mapped.node, table.link.source
    if table.link in node.incoming:
        raise Untranslatable(f"{_WHAT} is supported only straight from a query")
    put = _put(mapped, table)
    names = {key: f"{table.name} {key}" for key in put}
    own = {key: replace(put[key], sql=quoted(name)) for key, name in names.items()}
    query = Draft(source, node.job, node.place, entries=node.entries, lets=node.lets, own=own)
    query.tasks, query.stream = node.tasks, replace(node.stream, carried=())
    query.project({names[key]: value for key, value in put.items()} or {"load": STRING.default})
    query.add("unique", {})
    sql = database_reading.query_for_each_row(query, [each.sql for each in own.values()])
    _refuse_if_written(node, sql)
    source.settings.refuse_unread()
    return query.stream, {f"({put[key].sql})": name for key, name in names.items()}


def _put(mapped: Mapped, table: Table) -> dict[str, Value]:
    """What the tMap puts in the globalMap before each load."""
    node, values = mapped.node, {}
    for code, expression in table.globals.items():
        if not (name := node.java(code, STRING)).is_constant:
            raise Untranslatable(f"{_WHAT} has a key whose name only a run can tell")
        if (key := global_key(str(name.constant))) in node.job.variables.known.read:
            raise Untranslatable(f"the key {key} of {_WHAT} is read elsewhere too", _WHAT)
        value = node.java(expression, rows=mapped.rows, where=mapped.joined)
        if is_random(value.sql):
            raise Untranslatable(f"{_WHAT} has a key that is drawn at random")
        value = only_where(mapped.joined, value)
        values[key] = Value(value.sql, replace(value.type, is_primitive=False))
    return values


def _refuse_if_written(node: Draft, sql: str | None) -> None:
    """Talend's later loads would see what earlier rows have written."""
    for each in node.job.wiring.subjobs[node.node]:
        table = each.settings.text("TABLE").strip().lower()
        is_constant = table.startswith('"') and "+" not in table
        is_other = sql and is_constant and table.strip('"') not in sql.lower()
        if each.type in (*family("Row"), "tRunJob") or (
            each.type in family("Output") and not is_other
        ):
            raise Untranslatable(f"{_WHAT} may read what {each.name} writes", _WHAT)
