"""Quoting: the one place where names and values become SQL."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa

_WORDS = re.compile(r"""'[^']*'|"((?:[^"]|"")*)"|((?:[\w$]|[^\0-\x7f])++)(?!\()""")
_SHOWN_LENGTH = 60


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def names(identifiers: Iterable[str]) -> str:
    return ", ".join(map(name, identifiers))


def aliased(values: Mapping[str, str]) -> str:
    """A select list, from the name of each column and its SQL."""
    return ", ".join(
        value if value == name(alias) else f"{value} AS {name(alias)}"
        for alias, value in values.items()
    )


def literal(value: object) -> str:
    """A value as a constant of the matching type.

    >>> literal("O'Neil"), literal(1.5), literal(date(2024, 2, 29))
    ("'O''Neil'", "CAST('1.5' AS DOUBLE)", "DATE '2024-02-29'")
    """
    match value:
        case None:
            return "NULL"
        case bool():
            return "true" if value else "false"
        case int():
            return f"({value})" if value < 0 else str(value)
        case Decimal() if value.is_finite():
            return f"({value:f})"
        case float() | Decimal():
            return f"CAST('{value}' AS DOUBLE)"
        case datetime():
            return f"{'TIMESTAMPTZ' if value.tzinfo else 'TIMESTAMP'} '{value.isoformat(' ')}'"
        case date():
            return f"DATE '{value}'"
        case time():
            return f"{'TIMETZ' if value.tzinfo else 'TIME'} '{value}'"
        case UUID():
            return f"UUID '{value}'"
        case pa.MonthDayNano():
            months, days, nanoseconds = value
            return f"INTERVAL '{months} months {days} days {nanoseconds // 1000} microseconds'"
        case dict():
            # Python holds a struct and a map alike, and `$value['key']` reads either.
            is_struct = value and all(isinstance(key, str) and key for key in value)
            pairs = ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items())
            return f"{'' if is_struct else 'MAP '}{{{pairs}}}"
        case timedelta():
            return f"to_microseconds({value // timedelta(microseconds=1)})"
        case bytes():
            return f"from_hex('{value.hex()}')"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
    parts = ["'" + part.replace("'", "''") + "'" for part in str(value).split("\0")]
    return parts[0] if len(parts) == 1 else f"({' || chr(0) || '.join(parts)})"


def shown(value: str) -> str:
    """SQL for a value as a message quotes it: cut short, and `null` where there is none."""
    text = f"CAST({value} AS VARCHAR)"
    return (
        f"CASE WHEN length({text}) <= {_SHOWN_LENGTH} THEN concat('''', {text}, '''') "
        f"ELSE coalesce('''' || left({text}, {_SHOWN_LENGTH}) || '...''', 'null') END"
    )


def described(columns: Mapping[str, str]) -> str:
    """SQL for text such as `id = '7', region = null`, from labels and their columns."""
    parts = (f"{literal(label + ' = ')}, {shown(name(c))}" for label, c in columns.items())
    return "concat(" + ", ', ', ".join(parts) + ")"


def mentioned(query: str, columns: Iterable[str]) -> frozenset[str]:
    """The columns that a query may read. A keyword spelt like a column counts too."""
    words = {(quoted.replace('""', '"') or bare).lower() for quoted, bare in _WORDS.findall(query)}
    # A name with a dot may be written without quotes, and so as several words.
    return frozenset(
        column
        for column in columns
        if column.lower() in words or ("." in column and words >= set(column.lower().split(".")))
    )
