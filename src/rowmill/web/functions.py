"""The functions that an expression may call, for an editor to complete."""

import inspect
from collections.abc import Iterator
from typing import TypedDict

from rowmill.model import session
from rowmill.model.built_ins import BUILT_IN, load_all


class Function(TypedDict):
    name: str
    signature: str
    description: str


_DUCKDB = """
    SELECT function_name, parameters, varargs IS NOT NULL, coalesce(description, '')
    FROM duckdb_functions()
    WHERE function_type IN ('scalar', 'aggregate', 'window', 'macro') AND internal
        AND regexp_full_match(function_name, '[a-z]\\w*')
        AND NOT regexp_matches(function_name, '^(pg|icu|collate|duckdb|has)_')
    QUALIFY 1 = row_number() OVER (
        PARTITION BY function_name ORDER BY description IS NULL, len(parameters) DESC, parameters
    )
"""

_SYNTAX = [
    ("cast", "value as type", "Converts a value, or else rejects the row."),
    ("try_cast", "value as type", "Converts a value, or else gives null."),
    ("coalesce", "value, ...", "The first of the values that is not null."),
    ("ifnull", "value, other", "The value or, if that is null, the other."),
    ("if", "condition, then, otherwise", "One of two values, by a condition."),
]
"""These look like functions, but DuckDB's parser knows them and its catalogue does not."""


def functions() -> list[Function]:
    return [
        Function(name=name, signature=f"{name}({arguments})", description=description)
        for name, arguments, description in sorted(
            {each[0]: each for each in (*_of_duckdb(), *_SYNTAX, *_built_in())}.values()
        )
    ]


def _of_duckdb() -> Iterator[tuple[str, str, str]]:
    with session.connect() as connection:
        for name, parameters, has_more, description in connection.sql(_DUCKDB).fetchall():
            yield name, ", ".join([*parameters, *["..."] * has_more]), description


def _built_in() -> Iterator[tuple[str, str, str]]:
    load_all()
    for name, function in BUILT_IN.items():
        arguments = [
            "..." if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) else each.name
            for each in inspect.signature(function).parameters.values()
        ]
        summary = (inspect.getdoc(function) or "").split("\n\n")[0]
        yield name, ", ".join(dict.fromkeys(arguments)), " ".join(summary.split())
