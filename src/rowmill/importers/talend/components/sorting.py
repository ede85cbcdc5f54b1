"""tSortRow."""

from rowmill.importers.java import cells
from rowmill.importers.java.conversions import as_text
from rowmill.importers.java.values import NUMBERS, Kind, Value
from rowmill.importers.talend import fields
from rowmill.importers.talend.components.shaping import column_of
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable

_SORTABLE = {"num": (*NUMBERS, Kind.DECIMAL, Kind.DATE, Kind.BOOLEAN, Kind.CHAR)}


@component("tSortRow")
def sort_row(node: Draft) -> None:
    """`sort`, with nulls as the least."""
    node.settings.ignore("EXTERNAL", "CREATEDIR")
    keys: dict[str, str] = {}
    for line in node.settings.table("CRITERIA"):
        column = column_of(node.input, line.get("COLNAME", ""))
        value = _sorted_by(node, column, line.get("SORT", "num"))
        rising = " nulls first" * value.may_be_null
        keys.setdefault(
            column.name, value.sql + (rising if line.get("ORDER") == "asc" else " desc")
        )
    node.count()
    if keys:
        node.add("sort", {"by": list(keys.values())})
    node.conform()


def in_order(value: Value) -> Value:
    """What DuckDB must sort by, for the order of Java's compareTo."""
    if value.kind is not Kind.DECIMAL:
        return value
    return Value(f"java_decimal_order({value.sql})", value.type, never_null=value.never_null)


def _sorted_by(node: Draft, column: Column, way: str) -> Value:
    value = column.value
    if way != "alpha":
        if value.kind not in _SORTABLE.get(way, (Kind.DATE,)):
            raise Untranslatable(f"Talend cannot sort a {value.kind} as {way}")
        return in_order(value)
    if value.kind is Kind.STRING:
        return value
    if value.kind in (Kind.DATE, Kind.BYTES):
        value = cells.formatted(value, fields.pattern_of(node, column))
    return as_text(value)
