"""The variables of a tMap, which keep their values from one row to the next."""

from graphlib import CycleError, TopologicalSorter

from rowmill.importers.java.values import Value
from rowmill.importers.talend.components.map_rows import ALWAYS, Mapped, field_of
from rowmill.importers.talend.components.map_tables import Table, fields_named
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable


def remembers(table: Table) -> bool:
    """Whether a variable is read before it is set, and so has what the row before has left."""
    return any(_remembered(table, each) for each in table.entries)


def set_variables(mapped: Mapped, table: Table) -> None:
    node, current, waiting = mapped.node, dict[str, Value](), dict[str, Value]()
    for column in _in_order(table):
        earlier = {each.name: each for each in _remembered(table, column)}
        if earlier or "sequence" in table.codes.get(column.name, ""):
            node.derive(waiting)
            waiting = {}
        mapped.rows[table.name] = current | _of_row_before(mapped, table, list(earlier.values()))
        value = mapped.value(table.codes.get(column.name, ""), column, ALWAYS)
        waiting[f"{table.name}.{column.name}"] = value
        held = field_of(table.name, column.name, value.type)
        current[column.name] = Value(held.sql, value.type, never_null=not value.may_be_null)
    mapped.rows[table.name] = current
    if mapped.is_one_step:
        mapped.options.setdefault("variables", {}).update({n: v.sql for n, v in waiting.items()})
    else:
        node.derive(waiting)


def _remembered(table: Table, column: Column) -> list[Column]:
    named = fields_named(table.name, table.codes.get(column.name, ""))
    return [each for each in table.entries[table.entries.index(column) :] if each.name in named]


def _in_order(table: Table) -> list[Column]:
    if not remembers(table):
        return table.entries
    columns = {each.name: each for each in table.entries}
    needs = {n: sorted(fields_named(table.name, table.codes.get(n, ""))) for n in columns}
    try:
        return [columns[n] for n in TopologicalSorter(needs).static_order() if n in columns]
    except CycleError as error:
        raise Untranslatable(
            f"{table.name}.{error.args[1][0]} depends on its own value for the row before",
            "a variable depends on its own value for the row before",
        ) from None


def _of_row_before(mapped: Mapped, table: Table, columns: list[Column]) -> dict[str, Value]:
    lags = {}
    for each in columns:
        first = f", 1, {each.type.default.sql}" if each.type.is_primitive else ""
        value = field_of(table.name, each.name, each.type)
        lags[f"{table.name}.{each.name} before"] = f"lag({value.sql}{first})"
    if lags:
        mapped.node.add("window", {"columns": lags})
    return {e.name: field_of(table.name, f"{e.name} before", e.type) for e in columns}
