"""The context and the globalMap of a job, as variables.

What a node must set depends on what others read, and the type that it reads on what others set.
So a job is translated in passes, each with what the one before has learned, until that is stable.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from rowmill.files.entries import marker
from rowmill.importers.java.values import WHOLE, Kind, Type, Value, constant
from rowmill.importers.marks import parameter
from rowmill.importers.talend.items import Node
from rowmill.importers.translated import Untranslatable
from rowmill.jobs.task import FAILURE_VARIABLES
from rowmill.model.params import NAME

CONTEXT = "context."
"""Starts the key of a context variable. Any other key is one of the globalMap."""
ERROR_MESSAGE = "ERROR_MESSAGE"


class When(Enum):
    SURELY = "it is set once its node has ended"
    PERHAPS = "it may be"
    EACH_ROW = "it changes while its node's flow runs"
    EACH_TURN = "it is a variable of its node's loop"


@dataclass(frozen=True)
class Provision:
    key: str
    node: str
    type: Type
    when: When
    never_null: bool = False


@dataclass(frozen=True)
class PassedOn:
    """A note of a variable that the job lacks, and that a child with its whole context has."""

    name: str


@dataclass(frozen=True)
class Place:
    """Where in a job a node is translated."""

    loops: tuple[Node, ...] = ()
    """The nodes whose turns it runs in, from the outermost."""
    done: frozenset[str] = frozenset()
    """The nodes that are sure to have ended."""
    is_last: bool = False
    """Whether Talend would start no other root subjob, nor a handler, after a failure here."""


@dataclass
class Learned:
    provided: set[Provision] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    unset: set[str] = field(default_factory=set)
    """The keys that may be read before anything has set them."""
    outliving: set[str] = field(default_factory=set)
    """Those of loops that are read outside them."""
    carried: set[tuple[str, str]] = field(default_factory=set)
    """Columns that go along with the rows, each as far as a node."""
    gaps: set[str] = field(default_factory=set)
    notes: set[Any] = field(default_factory=set)
    """What else components tell one another."""

    def of(self, key: str) -> list[Provision]:
        return sorted((each for each in self.provided if each.key == key), key=str)


def global_key(key: str) -> str:
    return f"globalMap.{key}" if key.startswith((CONTEXT, "globalMap.")) else key


def reference(name: str, kind: Type, *, never_null: bool = False) -> Value:
    """A variable that is null has no type, so one that may be is cast."""
    is_typed = never_null and kind.held_as in ("text", "boolean") and kind.kind is not Kind.OBJECT
    sql = parameter(name) if is_typed else f"{parameter(name)}::{kind.held_as}"
    reads_alike = kind.kind in (Kind.STRING, Kind.BOOLEAN, *WHOLE)
    return Value(sql, kind, template=marker(name) if reads_alike else None, never_null=never_null)


class Variables:
    def __init__(self, contexts: Mapping[str, str], known: Learned | None) -> None:
        """`contexts` has the parameter for each context variable."""
        self.is_first_pass = known is None
        self.known, self.learning = known or Learned(), Learned()
        self.initial: dict[str, str] = {}
        """Expressions that the job sets variables to as it starts."""
        self._names = {CONTEXT + name: param for name, param in contexts.items()}

    def name(self, key: str) -> str:
        """The variable for a key. Java tells capitals from small letters, and SQL does not."""
        if key not in self._names:
            stem = re.sub(r"[^\w.-]+", "_", key)
            found = stem = stem if re.fullmatch(NAME, stem) else f"_{stem}"
            taken = {each.lower() for each in (*self._names.values(), *FAILURE_VARIABLES)}
            for number in range(2, len(taken) + 3):
                found = f"{stem}_{number}" if found.lower() in taken else found
            self._names[key] = found
        return self._names[key]

    def is_taken(self, name: str) -> bool:
        """Whether a key of the globalMap, or a context variable, has this variable."""
        keys = {*self.known.unset, *(each.key for each in self.known.provided)}
        return name in keys or name in self._names.values()

    def provide(self, provision: Provision) -> bool:
        """Whether anything reads it."""
        boxed = replace(provision.type, is_primitive=False)
        self.learning.provided.add(replace(provision, type=boxed))
        return provision.key in self.known.read

    def type_of(self, key: str, cast: Type | None) -> Type | None:
        """None if nothing sets it to a value."""
        kinds = {each.type.kind for each in self.known.of(key)} - {Kind.NULL}
        if len(kinds) > 1 and not (cast and cast.kind in kinds):
            raise Untranslatable(
                f"{key} holds values of several types", "a global has several types"
            )
        if cast and (len(kinds) > 1 or (kinds == {Kind.OBJECT})):
            return Type(cast.kind)
        return Type(kinds.pop()) if kinds else None

    def value(self, key: str, cast: Type | None, place: Place) -> Value:
        """Of a key of the globalMap, as a task starts."""
        self.learning.read.add(key)
        if not (kind := self.type_of(key, cast)):
            return constant(None, Type(cast.kind if cast else Kind.NULL))
        provisions, loops = self.known.of(key), {each.name for each in place.loops}
        turns = {each.node for each in provisions if each.when is When.EACH_TURN}
        is_set = bool(turns & loops) or any(
            each.when is When.SURELY and each.node in {*place.done, *loops} for each in provisions
        )
        if not is_set:
            self.learning.unset.add(key)
        totals = {each.node for each in provisions if each.when is When.SURELY}
        if turns - totals and not turns & loops:
            self.learning.outliving.add(key)
        never_null = is_set and all(each.never_null for each in provisions)
        return reference(self.name(key), kind, never_null=never_null)

    def at_start(self) -> dict[str, str]:
        return {self.name(key): "null" for key in sorted(self.learning.unset)} | self.initial
