"""Ask DuckDB for the type of an expression, and put its refusals in the user's terms."""

import re
from collections.abc import Collection

import duckdb

from rowmill.model import schema, session, sql
from rowmill.model.errors import CheckError, TypeMismatch, unknown
from rowmill.model.session import Types

_NOT_ROW_BY_ROW = {
    "aggregates": "an aggregate belongs in a group_by or window step",
    "window functions": "a window function belongs in a window step",
    "UNNEST": "to make a row of each item, use a normalize step",
}


def bound_type(
    text: str, types: Types, shown: str | None = None, params: Collection[str] = ()
) -> str:
    uses = {column: types[column] for column in sorted(sql.mentioned(text, types))}
    try:
        # WHERE refuses whatever is not one value a row.
        query = f"SELECT {text} FROM {session.empty(uses)} WHERE ({text}) IS NULL"
        return session.bind(query)[0][1]
    except duckdb.Error as error:
        raise explain(error, types, shown, params) from None


def _instead_of_column(name: str, shown: str, params: Collection[str]) -> str:
    if param := schema.find(name, params):
        return f"\nfor the parameter, write ${param if param.isidentifier() else sql.name(param)}"
    return "\ntext goes in single quotes" if re.search(f'[=<>] *"{re.escape(name)}"', shown) else ""


def explain(
    error: duckdb.Error, types: Types, shown: str | None, params: Collection[str] = ()
) -> CheckError:
    """DuckDB's refusal to bind something, in the user's terms."""
    message = session.reason(error)
    suffix = f" in: {shown}" if shown else ""
    if missing := re.search(r'Referenced (?:column|table) "(.+?)" (?:was )?not found', message):
        cause = unknown("column", missing[1], schema.visible(types))
        return CheckError(cause + _instead_of_column(missing[1], shown or "", params))
    for sign, advice in _NOT_ROW_BY_ROW.items():
        if sign in message and ("WHERE clause" in message or sign == "UNNEST"):
            return CheckError(f"{advice}: {shown}")
    if not isinstance(error, duckdb.BinderException):
        return CheckError(message + suffix)
    message = re.sub(r"(\. You might need to add| - an) explicit (type casts|cast).*", "", message)
    uses = sorted(sql.mentioned(shown or "", schema.visible(types)))
    typed = ", ".join(f"{column} is {schema.type_name(types[column])}" for column in uses)
    return TypeMismatch(message + suffix + (f" ({typed})" if typed else ""))
