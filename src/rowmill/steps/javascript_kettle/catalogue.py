"""What the library has, as the library itself tells. No script of a user's runs here."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec

from rowmill.model.extras import library
from rowmill.steps.javascript_process import kettle_library


@dataclass(frozen=True)
class Catalogue:
    names: frozenset[str]
    """The global ones."""
    members: dict[str, frozenset[str]]
    """Of each Java class by its full name, and of each global object of Kettle's."""
    methods: frozenset[str]
    """Of any object at all."""


@cache
def catalogue(scope: str = "step") -> Catalogue:
    return msgspec.json.decode(_call("catalogue", scope), type=Catalogue)


def is_pattern(pattern: str) -> bool:
    """Whether the library can match by this regular expression of Java's."""
    return bool(_call("isPattern", pattern))


def _call(name: str, argument: str) -> Any:
    context = library("quickjs", "js").Context()
    call = context.eval("(library, name, argument) => library[name](argument)")
    return call(kettle_library(context, None), name, argument)
