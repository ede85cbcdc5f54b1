"""The methods that are written once, for expressions."""

from typing import Any

import pyarrow as pa

import rowmill.dialects  # noqa: F401
from rowmill.java.errors import as_in_java, named_in
from rowmill.model import batches, evaluation, session
from rowmill.model.expression import Bindings, Term, compile_expression
from rowmill.model.functions import IN_PYTHON


def dialect(name: str, *arguments: object) -> Any:
    """Call a function that the dialects have in Python, by its name in SQL."""
    with as_in_java():
        return IN_PYTHON[name].body(*arguments)


class Query:
    """An expression as a function of its columns. Each call takes about a millisecond."""

    def __init__(self, expression: str, /, **columns: str) -> None:
        self._expression = expression
        self._types = {
            name: session.bind(f"SELECT NULL::{kind}")[0][1] for name, kind in columns.items()
        }
        self._term: Term | None = None

    def __call__(self, *arguments: object) -> Any:
        term = (
            compile_expression(self._expression, self._types, Bindings(), "a method")
            if self._term is None
            else self._term
        )
        self._term = term if "java_now" not in self._expression else None
        row = batches.blank(1)
        for (name, kind), value in zip(self._types.items(), arguments, strict=True):
            row = row.append_column(name, pa.array([value], session.arrow_type(kind)))
        found = evaluation.evaluate({"value": term}, row, self._types, explain=True).to_pylist()[0]
        if reason := found[evaluation.FAILURE]:
            raise named_in(reason)
        return found["value"]
