"""Columns and their types."""

import re
from collections.abc import Iterable
from functools import cache

import duckdb

from rowmill.model import session
from rowmill.model.errors import CheckError, TypeMismatch, unknown
from rowmill.model.session import Types

TEXT = "VARCHAR"
INTEGER = "BIGINT"
FLOAT = "DOUBLE"
BOOLEAN = "BOOLEAN"
DATE = "DATE"
TIME = "TIME"
TIMESTAMP = "TIMESTAMP"
TIMESTAMPTZ = "TIMESTAMP WITH TIME ZONE"
JSON = "JSON"
NOTHING = '"NULL"'
"""The type of a column that holds only nulls. It fits wherever another type is wanted."""

_NAMED = {
    "text": TEXT,
    "integer": INTEGER,
    "float": FLOAT,
    "boolean": BOOLEAN,
    "date": DATE,
    "time": TIME,
    "timestamp": TIMESTAMP,
    "timestamptz": TIMESTAMPTZ,
    "json": JSON,
    "binary": "BLOB",
    "nothing": NOTHING,
}
TYPE_NAMES = [*_NAMED, "decimal(18,2)"]
"""The types to suggest."""

HIDDEN = "__rm_"
"""The prefix of working columns, which follow their row but which users never see."""
ORIGIN = HIDDEN + "origin"
"""The file and line that a row came from, as one integer: see `Origins`."""
REASON = HIDDEN + "reason"
"""Why a row is bad, or null."""
ORDINAL = HIDDEN + "ordinal"
"""A row's place in a stream that has been gathered."""
INDEX = HIDDEN + "index"
"""A row's place in its batch."""
POSITION = HIDDEN + "position_"
"""With a number after it: a row's place at one fork, by which its branches merge again."""
RECORD = POSITION + "0"
"""In a feed, the place of a row's record in its batch. Only rows from the feed's source have it."""


def is_hidden(column: str) -> bool:
    return column.startswith(HIDDEN)


def visible(types: Types) -> dict[str, str]:
    return {column: kind for column, kind in types.items() if not is_hidden(column)}


def find(name: str, columns: Iterable[str]) -> str | None:
    """The column of this name. As in SQL, case does not count."""
    wanted = name.lower()
    return next((column for column in columns if column.lower() == wanted), None)


def require(name: str, columns: Iterable[str]) -> str:
    known = list(columns)
    found = find(name, known)
    if found is None:
        raise CheckError(unknown("column", name, (c for c in known if not is_hidden(c))))
    return found


def ensure_distinct(columns: Iterable[str]) -> None:
    seen: set[str] = set()
    for column in columns:
        if not column:
            raise CheckError("a column needs a name")
        if column.lower() in seen:
            raise CheckError(f"two columns would be named {column!r}; rename one of them")
        seen.add(column.lower())


def ensure_allowed(columns: Iterable[str]) -> None:
    for column in filter(is_hidden, columns):
        raise CheckError(f"names that start with {HIDDEN} are reserved: {column}")


@cache
def parse_type(name: str) -> str:
    """The DuckDB type that a user's name for it means.

    >>> parse_type("integer"), parse_type("decimal(9, 2)"), parse_type("text[]")
    ('BIGINT', 'DECIMAL(9,2)', 'VARCHAR[]')
    """
    if name.endswith("[]"):
        return parse_type(name[:-2]) + "[]"
    if name.lower() in _NAMED:
        return _NAMED[name.lower()]
    try:
        return str(session.cursor().sqltype(name))
    except duckdb.Error:
        raise CheckError(unknown("type", name, TYPE_NAMES)) from None


def type_name(kind: str) -> str:
    """What users call a DuckDB type."""
    if kind.endswith("[]"):
        return type_name(kind[:-2]) + "[]"
    names = {duck: name for name, duck in _NAMED.items()} | {"INTEGER": "int32", "FLOAT": "float4"}
    return names.get(kind, kind if "STRUCT" in kind or "ENUM" in kind else kind.lower())


def is_integer(kind: str) -> bool:
    return re.fullmatch(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)", kind) is not None


def is_float(kind: str) -> bool:
    return kind in (FLOAT, "FLOAT")


def scale_of(kind: str) -> int | None:
    """The digits after the point of a decimal type, or None for any other type."""
    decimal = re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", kind)
    return int(decimal[1]) if decimal else None


def is_number(kind: str) -> bool:
    return is_integer(kind) or is_float(kind) or scale_of(kind) is not None


def is_nested(kind: str) -> bool:
    return kind.endswith("]") or kind.startswith(("STRUCT", "MAP", "UNION", "TUPLE"))


def family(kind: str) -> str:
    """Values of one family compare and combine with no change of meaning."""
    if is_number(kind):
        return "number"
    if kind in (TIMESTAMPTZ, "TIMESTAMPTZ_NS"):
        return "instant"
    if kind == DATE or kind.startswith(TIMESTAMP):
        return "local time"
    if kind.endswith("[]"):
        return family(kind[:-2]) + "[]"
    return TEXT if kind.startswith("ENUM") else kind


def common_type(columns: Iterable[tuple[str, str]]) -> str:
    """The type that holds the values of all these columns, each given with a label."""
    typed = [(label, kind) for label, kind in columns if kind != NOTHING]
    kinds = list(dict.fromkeys(kind for _, kind in typed))
    if len(kinds) <= 1:
        return kinds[0] if kinds else NOTHING
    first_label, first = typed[0]
    for label, kind in typed:
        if family(kind) != family(first):
            raise TypeMismatch(
                f"{first_label} is {type_name(first)} but {label} is {type_name(kind)}; "
                "declare or cast one of them"
            )
    nulls = ", ".join(f"CAST(NULL AS {kind})" for kind in kinds)
    return session.bind(f"SELECT coalesce({nulls})")[0][1]
