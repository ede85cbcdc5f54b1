"""SQL into which `${name}` may be pasted, for what no bound value can be."""

from typing import Annotated

from pydantic import BeforeValidator

from rowmill.model.options import Expression, Means, Options


class Pasted(Options):
    """Text in which a value becomes part of the SQL, so it must be one that can be trusted."""

    paste: Annotated[str, Means("multiline")]
    """In it, `${name}` is replaced as it is."""


def _pasted(given: object) -> object:
    return str(given["paste"]) if isinstance(given, dict) and list(given) == ["paste"] else given


SqlText = Annotated[
    Expression, BeforeValidator(_pasted, json_schema_input_type=str | Pasted), Means("sql")
]
"""A database's own SQL. It takes `${name}` only when it is given as `{paste: text}`."""
