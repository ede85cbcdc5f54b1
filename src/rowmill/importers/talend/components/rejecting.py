"""The rows on which a component's Java throws."""

from collections.abc import Iterable

from rowmill.importers.java.values import STRING, Value
from rowmill.importers.marks import quoted


def reason(columns: Iterable[str]) -> Value:
    """In the rejects of a step that got these columns."""
    taken, name = {each.lower() for each in columns}, "reason"
    while name in taken:
        name = f"reject_{name}"
    return Value(quoted(name), STRING, never_null=True)
