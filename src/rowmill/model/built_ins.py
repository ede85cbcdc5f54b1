"""Functions that rowmill adds to DuckDB's. Each writes an expression once its types are known."""

import importlib
import inspect
import itertools
import pkgutil
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from rowmill.model import rewriting, schema, session, syntax
from rowmill.model.binding import bound_type
from rowmill.model.errors import CheckError, unknown
from rowmill.model.functions import IN_PYTHON
from rowmill.model.session import Types
from rowmill.model.shortcuts import Shortcut
from rowmill.model.syntax import Tree

_SHORT = 80
_serial = itertools.count()


@dataclass(frozen=True)
class Argument:
    """What a built-in function is called with. In an f-string it is its SQL."""

    tree: Tree
    types: Types

    def __str__(self) -> str:
        return syntax.render(self.tree)

    @property
    def type(self) -> str:
        return bound_type(syntax.render(rewriting.repaired(self.tree, self.types)), self.types)

    @property
    def is_constant(self) -> bool:
        return not any(map(syntax.column_name, syntax.walk(self.tree)))

    @property
    def constant(self) -> object:
        """Its value, for an argument that must be the same in every row."""
        if (text := syntax.text_constant(self.tree)) is not None:
            return text
        if not self.is_constant:
            raise CheckError(f"{self} should be a constant or a parameter")
        return session.scalar(str(self))


def is_random(text: str) -> bool:
    """Whether SQL may give another value each time that it is named."""
    return bool(re.search(r"random|uuid|talend_sample", text))


def once(value: object, use: Callable[[str], str]) -> str:
    """What `use` writes about a value that it names several times. Only a short one is repeated."""
    text = str(value)
    if len(text) <= _SHORT and not is_random(text):
        return use(f"({text})")
    # A name of its own, since the value may use that of a lambda around it.
    name = f"{schema.HIDDEN}once_{next(_serial)}"
    return f"list_transform([{text}], lambda {name}: {use(name)})[1]"


def named_for_calls(tree: Tree) -> Iterator[tuple[str, Tree]]:
    """The values that `once` has named for use in a built-in's call, from the outermost."""
    for node in syntax.walk(tree):
        if syntax.function_name(node) == "list_transform" and len(node["arguments"]) == 2:
            values, use = syntax.arguments(node)
            name = syntax.column_name(use.get("lhs", use)) or ""
            calls = list(map(syntax.function_name, syntax.walk(use)))
            for call in calls:
                load_for(call)
            if name.startswith(f"{schema.HIDDEN}once_") and not BUILT_IN.keys().isdisjoint(calls):
                yield name, syntax.arguments(values)[0]


def constants(options: Mapping[str, Argument], allowed: Collection[str]) -> dict[str, Any]:
    """The values of a call's named arguments."""
    for name in options.keys() - allowed:
        raise CheckError(unknown("option", name, allowed))
    return {name: option.constant for name, option in options.items()}


BUILT_IN: dict[str, Callable[..., str]] = {}
SHORTCUTS: dict[str, Callable[..., Shortcut | None]] = {}
"""For some of them: takes the name of a column of text, and the call's other Arguments."""
PREFIXES = (
    "java_",
    "kettle_",
    "hop_",
    "talend_",
    "jayway_",
    "host_",
    "process_id",
    "clock_timestamp",
)
"""How the names start by which expressions call the functions of `rowmill.dialects`."""
_USUAL = ("kettle_values", "talend_cells", "java_local_dates", "java_objects", "java_arithmetic")
F = TypeVar("F", bound=Callable[..., str])


@cache
def load_for(name: str | None) -> None:
    """Importing all the dialects takes a tenth of start-up, so the usual ones are tried first."""
    if not (name and name.startswith((*PREFIXES, "_"))):  # Their own helpers start with "_".
        return
    for module in _USUAL:
        if not _defined(name):
            importlib.import_module(f"rowmill.dialects.{module}")
    if function := _defined(name):
        importlib.import_module(function.__module__)  # Waits, if another thread is importing it.
    else:
        load_all()


def _defined(name: str) -> Callable[..., Any] | None:
    return IN_PYTHON[name].body if name in IN_PYTHON else BUILT_IN.get(name)


@cache
def load_all() -> None:
    for module in pkgutil.iter_modules(importlib.import_module("rowmill.dialects").__path__):
        importlib.import_module(f"rowmill.dialects.{module.name}")


def built_in(function: F) -> F:
    """Let expressions call it. It takes Arguments, and gives an expression that may call others."""
    assert function.__name__ not in BUILT_IN
    BUILT_IN[function.__name__] = function
    return function


def passed(arguments: list[Tree], types: Types) -> tuple[list[Argument], dict[str, Argument]]:
    """Those with no name, and the others."""
    given = [(each["name"], Argument(each["expression"], types)) for each in arguments]
    unnamed = [argument for label, argument in given if not label]
    return unnamed, {label.lower(): argument for label, argument in given if label}


def expansion(call: Tree, types: Types) -> str:
    name = str(syntax.function_name(call))
    unnamed, named = passed(call["arguments"], types)
    try:
        inspect.signature(BUILT_IN[name]).bind(*unnamed, **named)
    except TypeError as error:
        raise CheckError(f"{name}(): {error}") from None
    return BUILT_IN[name](*unnamed, **named)
