"""The methods that are written once, for expressions."""

from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa

from rowmill.java.errors import as_in_java, named_in
from rowmill.model import batches, evaluation, session
from rowmill.model.built_ins import is_random, load_for
from rowmill.model.expression import Bindings, Term, compile_expression
from rowmill.model.functions import IN_PYTHON


def dialect(name: str, *arguments: object) -> Any:
    """Call a function that the dialects have in Python, by its name in SQL."""
    load_for(name)
    with as_in_java():
        return IN_PYTHON[name].body(*arguments)


class Query:
    """An expression as a function of its columns. New arguments take some milliseconds."""

    def __init__(self, expression: str, /, **columns: str) -> None:
        self._expression, self._columns = expression, columns
        self._remembered = lru_cache(0 if is_random(expression) else 10_000)(self._value)

    def __call__(self, *arguments: object) -> Any:
        """As keys, 0.0 and -0.0 are the same."""
        given = (tuple(each) if isinstance(each, list) else each for each in arguments)
        return self._remembered(repr(arguments), *given)

    @cached_property
    def _types(self) -> dict[str, str]:
        listed = "".join(f", NULL::{kind} AS {name}" for name, kind in self._columns.items())
        return dict(session.bind(f"SELECT 0{listed}")[1:])

    @cached_property
    def _term(self) -> Term:
        return compile_expression(self._expression, self._types, Bindings(), "a method")

    def _value(self, _: str, *arguments: object) -> Any:
        row = batches.blank(1)
        for (name, kind), value in zip(self._types.items(), arguments, strict=True):
            row = row.append_column(name, pa.array([value], session.arrow_type(kind)))
        [found] = evaluation.evaluate({"x": self._term}, row, self._types, explain=True).to_pylist()
        if reason := found[evaluation.FAILURE]:
            raise named_in(reason)
        return found["x"]
