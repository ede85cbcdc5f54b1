"""Functions that rowmill adds to DuckDB's. Each writes an expression once its types are known."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from rowmill.model import session, syntax
from rowmill.model.binding import bound_type
from rowmill.model.errors import CheckError
from rowmill.model.session import Types
from rowmill.model.syntax import Tree


@dataclass(frozen=True)
class Argument:
    """What a built-in function is called with. In an f-string it is its SQL."""

    tree: Tree
    types: Types

    def __str__(self) -> str:
        return syntax.render(self.tree)

    @property
    def type(self) -> str:
        return bound_type(str(self), self.types)

    @property
    def constant(self) -> object:
        """Its value, for an argument that must be the same in every row."""
        if (text := syntax.text_constant(self.tree)) is not None:
            return text
        if any(map(syntax.column_name, syntax.walk(self.tree))):
            raise CheckError(f"{self} should be a constant or a parameter")
        return session.scalar(str(self))


BUILT_IN: dict[str, Callable[..., str]] = {}
F = TypeVar("F", bound=Callable[..., str])


def built_in(function: F) -> F:
    """Let expressions call it. It takes Arguments, and gives an expression that may call others."""
    BUILT_IN[function.__name__] = function
    return function


def expansion(call: Tree, types: Types) -> str:
    name = str(syntax.function_name(call))
    given = [(each["name"], Argument(each["expression"], types)) for each in call["arguments"]]
    unnamed = [argument for label, argument in given if not label]
    named = {label.lower(): argument for label, argument in given if label}
    try:
        inspect.signature(BUILT_IN[name]).bind(*unnamed, **named)
    except TypeError as error:
        raise CheckError(f"{name}(): {error}") from None
    return BUILT_IN[name](*unnamed, **named)
