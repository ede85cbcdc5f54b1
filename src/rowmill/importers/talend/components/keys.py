"""The keys by which components find rows in a HashMap."""

from typing import Any

from rowmill.importers.java.values import Kind, Value
from rowmill.importers.talend.draft import Draft, Stream
from rowmill.importers.talend.items import Column

Keys = list[tuple[Value, Column]]
"""Each value of the main row, with the column of the lookup that must equal it."""


def without_zeros(value: Value) -> Value:
    """A BigDecimal such that 1.50 and 1.5 are equal. Anything else stays as it is."""
    if value.kind is not Kind.DECIMAL:
        return value
    return Value(f"java_decimal_strip({value.sql})", value.type, never_null=value.never_null)


def ignores_zeros(node: Draft) -> bool:
    """Studio turns this off in a job from before it had the option."""
    return node.settings.flag("CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL")


def matching(node: Draft, table: Stream, keys: Keys) -> tuple[Stream, dict[str, Any]]:
    """The table to look in, and the options for that. In Talend a null finds a null."""
    pairs, stripped = dict[str, str](), {}
    for value, column in keys:
        text, name = value.sql, column.name
        if ignores_zeros(node) and column.type.kind is Kind.DECIMAL:
            text, name = without_zeros(value).sql, f"{name} without zeros"
            stripped[name] = without_zeros(column.value).sql
        while text in pairs:
            text = f"({text})"
        pairs[text] = name
    table = node.branch(table, "derive", {"columns": stripped}) if stripped else table
    has_nulls = any(value.may_be_null and column.value.may_be_null for value, column in keys)
    return table, ({"key": pairs} if pairs else {}) | ({"match_nulls": True} if has_nulls else {})
