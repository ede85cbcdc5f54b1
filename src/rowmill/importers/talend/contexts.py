"""The contexts of a job, as its parameters and their values."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from typing import Any

from rowmill.files.entries import marker
from rowmill.files.yaml_writing import Block
from rowmill.importers.java import cells
from rowmill.importers.java.values import FLOATING, STRING, WHOLE, Kind, Type, Value, constant
from rowmill.importers.marks import SECRET, environment_name, without_passwords, written
from rowmill.importers.talend.items import java_type
from rowmill.importers.talend.settings import children
from rowmill.importers.translated import Untranslatable
from rowmill.jobs.task import FAILURE_VARIABLES
from rowmill.model import templates
from rowmill.model.errors import RowmillError
from rowmill.model.expression import Bindings
from rowmill.model.structure import value_of

CONTEXT_NAME = "contextStr"
"""What Java calls the name of the chosen context."""
DATE_PATTERN = "yyyy-MM-dd HH:mm:ss"
_PARAMETER_TYPES = {
    **dict.fromkeys(WHOLE, "integer"),
    **dict.fromkeys(FLOATING, "float"),
    Kind.BOOLEAN: "boolean",
    Kind.DATE: "timestamp",
}
NO_PASSWORD = ("", "0RMsyjmybrE=")
"""The second is what Studio 5.6 to 7.2 encrypts the first to."""
EMPTY_LITERAL = re.compile(r'""|enc:system\.encryption\.key\.v\d+:[\w+/]{40}')
"""Later ones add 28 bytes to a text, so 30 in a node's setting hold just the two quotes."""
_WITH_PASSWORD = re.compile(r"(?i)^enc:|(password|pwd)=[^;&]")
_CONTROLS = dict(zip("nbfrt", "\n\b\f\r\t", strict=True))


@dataclass(frozen=True)
class Variable:
    name: str
    type_name: str
    text: str
    comment: str = ""
    is_shared: bool = False
    """Whether it comes from a context group of the repository."""

    @property
    def type(self) -> Type:
        return java_type(self.type_name)

    @property
    def kind(self) -> Kind:
        """One that rowmill lacks is text, and a gap only where it is used."""
        try:
            return self.type.kind
        except Untranslatable:
            return Kind.STRING

    @property
    def is_secret(self) -> bool:
        holds_one = _WITH_PASSWORD.search(self.text) or without_passwords(self.text) != self.text
        is_text = self.type_name == "id_String"
        return self.type_name == "id_Password" or bool(
            holds_one or (is_text and SECRET.search(self.name))
        )

    @property
    def pattern(self) -> str:
        """A date may have its mask before it, as in `dd/MM/yyyy;31/12/2024`."""
        return self.text.partition(";")[0] if ";" in self.text else DATE_PATTERN

    @property
    def value(self) -> Any:
        """For a parameter. A secret is a marked variable of the environment."""
        if not self.is_secret:
            return self.read()
        name = templates.ENVIRONMENT + environment_name(self.name)
        return "" if self.text in NO_PASSWORD else marker(name)

    def read(self) -> Any:
        """What Talend makes of the text. A number or a date that it cannot read is null."""
        if self.kind not in (*_PARAMETER_TYPES, Kind.DECIMAL, Kind.CHAR):
            return self.text
        text = self.text.split(";", 1)[-1] if self.kind is Kind.DATE else self.text
        return _read(text, self.kind, self.pattern) if text else None

    def parsed(self, text: Value) -> Value:
        return cells.parsed(text, self.type, self.pattern)


@cache
def _read(text: str, kind: Kind, pattern: str) -> Any:
    try:
        wanted = Type(Kind.DOUBLE if kind is Kind.FLOAT else kind)
        value = value_of(cells.parsed(constant(text, STRING), wanted, pattern).sql, Bindings({}))
    except RowmillError:
        return None
    is_short = isinstance(value, float) and math.isfinite(value) and "e" not in repr(value)
    return Decimal(repr(value)) if is_short else value


class Contexts:
    def __init__(self, root: Any) -> None:
        self.all = {each.get("name"): variables_of(each) for each in children(root, "context")}
        self.chosen: str = root.get("defaultContext", "Default")
        if self.chosen not in self.all:
            self.chosen = next(iter(self.all), self.chosen)
        self.variables = self.all.setdefault(self.chosen, {})
        self.used: set[str] = set()
        self.names: dict[str, str] = {}
        """The parameter for each variable."""
        for name in self.variables:
            found, own = name.replace("$", "_"), (CONTEXT_NAME, *FAILURE_VARIABLES)
            while found.lower() in map(str.lower, (*self.names.values(), *own)):
                found += "_"
            self.names[name] = found

    def wanted(self, context: str | None = None) -> dict[str, Variable | None]:
        """By parameter. A secret that nothing uses need not be set, so it is left out.

        In a context that the job lacks, Talend gives no variable a value.
        """
        name = self.chosen if context is None else context
        own = self.all.get(name, {})
        found = {
            self.names[each.name]: _as_declared(own.get(each.name), each)
            for each in self.variables.values()
            if each.name in self.used or not each.is_secret
        }
        named = {CONTEXT_NAME: Variable(CONTEXT_NAME, "id_String", name)}
        return found | named if CONTEXT_NAME in self.used else found

    def values(self, context: str | None = None) -> dict[str, Any]:
        return {name: each and each.value for name, each in self.wanted(context).items()}

    @property
    def is_whole(self) -> bool:
        """Whether each context has every variable."""
        return all(self.variables.keys() <= each.keys() for each in self.all.values())

    def params(self) -> Block:
        return Block({name: _param(each) for name, each in self.wanted().items() if each})


def _as_declared(own: Variable | None, declared: Variable) -> Variable | None:
    """The types are those of the default context."""
    return own and replace(declared, text=own.text)


def variables_of(context: Any) -> dict[str, Variable]:
    return {
        each.get("name"): Variable(
            each.get("name"),
            each.get("type") or "id_String",
            unquoted(each.get("value", "")),
            each.get("comment", ""),
            bool(each.get("repositoryContextId")),
        )
        for each in children(context, "contextParameter")
        if each.get("name")
    }


def unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return unescaped(text[1:-1], '"') if is_quoted else text


def unescaped(text: str, quote: str) -> str:
    meanings: Mapping[str, str] = _CONTROLS | {quote: quote, "\\": "\\"}
    return re.sub(r"\\(.)", lambda found: meanings.get(found[1], found[0]), text)


def _param(variable: Variable) -> dict[str, Any]:
    kind = _PARAMETER_TYPES.get(variable.kind, "text")
    described = {"description": variable.comment} if variable.comment else {}
    return {"type": kind, "default": written(variable.value), **described}
