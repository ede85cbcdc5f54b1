"""Rows that a job writes out."""

from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable


@component("tFixedFlowInput")
def fixed_flow_input(node: Draft) -> None:
    """`rows`, or `generate` with an expression for each column."""
    settings, columns = node.settings, node.node.columns
    if settings.flag("USE_INLINECONTENT"):
        raise Untranslatable("inline content is not supported")
    if settings.flag("USE_INTABLE"):
        _table(node, columns)
        return
    settings.ignore("USE_SINGLEMODE")
    codes = {each["SCHEMA_COLUMN"]: each["VALUE"] for each in settings.table("VALUES")}
    node.add("generate", {"count": node.number("NB_ROWS", 1), "counter": "row number"})
    node.project({e.name: node.java(codes.get(e.name, ""), e.type, {}) for e in columns})


def _table(node: Draft, columns: list[Column]) -> None:
    rows = [
        {each.name: node.java(row.get(each.name, ""), each.type) for each in columns}
        for row in node.settings.table("INTABLE")
    ]
    if node.number("NB_ROWS", 1) != 1 or not all(v.is_constant for r in rows for v in r.values()):
        raise Untranslatable("a table of expressions is not supported")
    data = [{name: value.constant for name, value in row.items()} for row in rows]
    node.add("rows", {"data": data, "columns": {e.name: e.type.held_as for e in columns}})
