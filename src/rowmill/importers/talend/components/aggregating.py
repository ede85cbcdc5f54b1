"""Components that make one row of each group."""

from collections.abc import Mapping

from rowmill.importers.java import cells
from rowmill.importers.java.conversions import as_text
from rowmill.importers.java.values import STRING, Kind, Value
from rowmill.importers.marks import quoted
from rowmill.importers.talend import fields
from rowmill.importers.talend.components.aggregates import Aggregate
from rowmill.importers.talend.components.shaping import column_of, shape
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import Column


@component("tAggregateRow")
def aggregate_row(node: Draft) -> None:
    """`group_by`. The groups come as they first appear, and not in the order of a HashMap."""
    settings, columns = node.settings, {each.name: each for each in node.node.columns}
    settings.ignore("USE_FINANCIAL_PRECISION", "CHECK_TYPE_OVERFLOW", "CHECK_ULP")
    keys, values, by = dict[str, Value](), dict[str, Value](), []
    for line in settings.table("GROUPBYS"):
        by.append(source := column_of(node.input, line.get("INPUT_COLUMN", "")))
        if target := columns.get(line.get("OUTPUT_COLUMN", "")):
            keys.setdefault(target.name, _key(node, source, target))
    for line in settings.table("OPERATIONS"):
        target = columns.get(line.get("OUTPUT_COLUMN", ""))
        if target and target.name not in {*keys, *values}:
            source = column_of(node.input, line.get("INPUT_COLUMN", ""))
            aggregate = Aggregate(node, source.value, target, line.get("IGNORE_NULL") == "true")
            if value := aggregate.of(line.get("FUNCTION", "")):
                values[target.name] = value
    _group(node, by, keys, values)


def _key(node: Draft, source: Column, target: Column) -> Value:
    if source.type.kind is target.type.kind:
        return source.value
    return cells.parsed(as_text(source.value), target.type, fields.pattern_of(node, target))


@component("tDenormalize")
def denormalize(node: Draft) -> None:
    """`group_by`, in which a null is joined as the word null."""
    values: dict[str, Value] = {}
    for line in node.settings.table("DENORMALIZE_COLUMNS"):
        column = column_of(node.input, line.get("INPUT_COLUMN", ""))
        pattern = fields.pattern_of(node, column)
        is_printed = column.type.kind is Kind.DATE and pattern
        text = as_text(cells.formatted(column.value, pattern) if is_printed else column.value)
        separator = as_text(node.java(line.get("DELIMITER") or '";"'))
        form = (
            "talend_merged(list({}), {})" if line.get("MERGE") == "true" else "string_agg({}, {})"
        )
        values.setdefault(column.name, Value(form.format(text.sql, separator.sql), STRING))
    by = [each for each in node.input.columns if each.name not in values]
    _group(node, by, {each.name: each.value for each in by}, values)


def _group(
    node: Draft, by: list[Column], keys: Mapping[str, Value], values: Mapping[str, Value]
) -> None:
    """With no key, no rows make no group."""
    names = list(dict.fromkeys(each.name for each in by))
    taken = {name.lower() for name in names}
    held = {name: f"{name} of group" if name.lower() in taken else name for name in values}
    columns = {held[name]: value.sql for name, value in values.items()}
    columns = columns if columns or names else {"row count": "count(*)"}
    node.add("group_by", {"by": names, "columns": columns, "adjacent": not names})
    node.entries[-1].name = node.name
    results = {name: Value(quoted(held[name]), value.type) for name, value in values.items()}
    shape(node, node.node.columns, {**keys, **results}, [*names, *columns])
    node.count()
