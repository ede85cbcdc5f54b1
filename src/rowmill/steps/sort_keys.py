"""What rows are sorted by, as in `name collate nocase desc nulls first`."""

import re
from dataclasses import dataclass

from rowmill.model import schema, sql
from rowmill.model.query import Query
from rowmill.steps.operands import column_or_value

_SORT_KEY = re.compile(
    r"(?is)(.*?)(\s+collate\s+[\w.]+\s*?)?((?:\s(?:asc|desc))?(?:\s+nulls\s+(?:first|last))?)\s*"
)


@dataclass(frozen=True)
class SortKey:
    value: str
    """A column or an expression."""
    collation: str = ""
    direction: str = ""

    @classmethod
    def of(cls, rows: Query, key: str) -> "SortKey":
        found = _SORT_KEY.fullmatch(key)
        assert found
        return cls(key) if schema.find(key, rows.columns) else cls(*found.groups(""))

    def clause(self, column: str, kind: str) -> str:
        """SQL that orders by the column that holds the value. Only text has a collation."""
        return sql.name(column) + self.collation * (kind == schema.TEXT) + self.direction


def ordering(rows: Query, keys: list[str]) -> tuple[Query, list[str]]:
    """The rows with the value of each sort key, and the SQL that orders by them."""
    clauses = []
    for key in [SortKey.of(rows, text) for text in keys]:
        rows, column = column_or_value(rows, key.value)
        clauses.append(key.clause(column, rows.types[column]))
    return rows, clauses
