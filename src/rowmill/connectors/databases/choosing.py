"""Options that say which values of a row go where in the database."""

from collections.abc import Mapping, Sequence

from rowmill.model import schema, sql
from rowmill.model.errors import CheckError, counted
from rowmill.model.options import ColumnNames, Expression, Expressions, each
from rowmill.model.query import Query

Mapped = dict[Expression, str] | ColumnNames
"""Columns that the rows and the table both have, or a mapping from expressions to the table's."""


def mapped(rows: Query, option: Mapped | None) -> tuple[Query, dict[str, str]]:
    """The rows, and by the name of each of the table's columns, theirs that is for it."""
    if not isinstance(option, dict):
        return rows, {name: name for name in map(rows.column, each(option or []))}
    schema.ensure_distinct(option.values())
    columns = {}
    for text, name in option.items():
        rows, column = _held(rows, text)
        columns[name] = rows.context.hidden("value")
        rows = rows.compute({columns[name]: sql.name(column)})
    return rows, columns


def without(columns: Mapping[str, str], others: Mapping[str, str]) -> dict[str, str]:
    return {name: column for name, column in columns.items() if not schema.find(name, others)}


def argument_columns(rows: Query, option: Expressions) -> tuple[Query, list[str]]:
    """The rows, and their column for each argument. `*` stands for all their columns."""
    columns: list[str] = []
    for text in each(option):
        if text == "*":
            columns += rows.columns
        else:
            rows, column = _held(rows, text)
            columns.append(column)
    return rows, columns


def paired(marks: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    if len(marks) != len(columns):
        given = counted(len(columns), "argument")
        raise CheckError(f"the SQL has {counted(len(marks), 'question mark')}, but {given}")
    return dict(zip(marks, columns, strict=True))


def _held(rows: Query, text: str) -> tuple[Query, str]:
    column = schema.find(text, rows.columns)
    return (rows, column) if column else rows.hold(text)
