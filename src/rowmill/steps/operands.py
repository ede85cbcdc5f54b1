"""Turn the options of a step into the columns and constants that its SQL is made of."""

from collections.abc import Collection, Iterable
from typing import Annotated, Any

from pydantic import Field

from rowmill.model import conversion, schema, sql, values
from rowmill.model.errors import CheckError, unknown
from rowmill.model.query import Query

NonEmpty = Annotated[str, Field(min_length=1)]


def column_or_value(rows: Query, text: str) -> tuple[Query, str]:
    """As `Query.hold`, but a column's name is that column even if it reads as `2024` or `null`."""
    column = schema.find(text, rows.columns)
    return (rows, column) if column else rows.hold(text)


def column_of(table: Query | Collection[str], name: str, called: str = "the table") -> str:
    """A column of a stream that is not the main input, which an error must make plain."""
    columns = table.columns if isinstance(table, Query) else table
    if column := schema.find(name, columns):
        return column
    raise CheckError(f"{called} has {unknown('column', name, columns)}")


def constants(option: str, given: Iterable[Any], kind: str) -> list[str]:
    """SQL for an option's values, each in this type."""
    if kind == schema.NOTHING:
        return [sql.literal(values.text_of(each)) for each in given]
    column, reasons = values.typed(option, list(given), conversion.column(schema.type_name(kind)))
    if reason := next(filter(None, reasons.to_pylist()), None):
        raise CheckError(reason.removeprefix("column "))
    return [f"CAST({sql.literal(each)} AS {kind})" for each in column.to_pylist()]
