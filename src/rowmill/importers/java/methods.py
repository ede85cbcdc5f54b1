"""The methods that expressions may call, chosen as Java does by the types of their arguments."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from rowmill.importers.java import library
from rowmill.importers.java.conversions import BOXING, assigned, dereferenced, distance
from rowmill.importers.java.effects import NeedsPython
from rowmill.importers.java.values import Type, Value, type_named

F = TypeVar("F", bound=Callable[..., Value])
NEW = "new"
_MORE = "..."


@dataclass(frozen=True)
class Method:
    parameters: tuple[Type, ...]
    takes_more: bool
    translate: Callable[..., Value]

    def wanted(self, count: int) -> list[Type] | None:
        fixed = list(self.parameters[: -1 if self.takes_more else None])
        more = [self.parameters[-1]] * (count - len(fixed)) if self.takes_more else []
        return fixed + more if len(fixed + more) == count else None


_METHODS: dict[str, list[Method]] = {}
FIELDS: dict[str, Value] = {}
"""Such as `Integer.MAX_VALUE`."""


def method(*signatures: str) -> Callable[[F], F]:
    """Register a function of Values, which arrive converted to the types of the parameters.

    `Math.abs(int)` is static, `BigDecimal.new(String)` makes an object, and `String#trim()` gets
    its object first, as a value that fails if it is null. `Object...` takes any number more.
    """

    def register(function: F) -> F:
        for signature in signatures:
            name, _, listed = signature.removesuffix(")").partition("(")
            names = [each.strip().removesuffix(_MORE) for each in listed.split(",") if each]
            types = tuple(filter(None, map(type_named, names)))
            assert len(types) == len(names), signature
            _METHODS.setdefault(name, []).append(Method(types, _MORE in listed, function))
        return function

    return register


@cache
def known() -> dict[str, list[Method]]:
    for module in pkgutil.iter_modules(library.__path__):
        importlib.import_module(f"{library.__name__}.{module.name}")
    return _METHODS


def by_class() -> dict[str, list[str]]:
    """The names of the methods, in order. `new` stands for the constructors."""
    found: dict[str, set[str]] = {}
    for each in known():
        owner, _, name = each.removeprefix(f"{NEW} ").replace("#", ".").rpartition(".")
        found.setdefault(owner, set()).add(name)
    return {owner: sorted(sorted(found[owner]), key=str.lower) for owner in sorted(found)}


def class_name(written: str) -> str:
    """Without its package, if that is Java's or Talend's. JDBC's Date is not the usual one."""
    return re.sub(r"^(java(?!\.sql)|routines)(\.[a-z]\w*)*\.", "", written)


def is_class(name: str) -> bool:
    return any(each.startswith((f"{name}.", f"{name}#")) for each in (*known(), *FIELDS))


def call_static(owner: str, name: str, arguments: Sequence[Value]) -> Value:
    chosen, converted = _chosen([f"{owner}.{name}"], arguments)
    return chosen.translate(*converted)


def call(target: Value, name: str, arguments: Sequence[Value]) -> Value:
    names = [f"{target.kind}#{name}", f"Object#{name}"]
    if f"{target.kind}.{name}" in known() and not any(each in known() for each in names):
        return call_static(target.kind, name, arguments)
    chosen, converted = _chosen(names, arguments)
    return chosen.translate(dereferenced(target), *converted)


def _chosen(names: list[str], arguments: Sequence[Value]) -> tuple[Method, list[Value]]:
    fitting = []
    for each in (each for name in names for each in known().get(name, [])):
        if (wanted := each.wanted(len(arguments))) is not None:
            costs = [distance(a.type, kind) for a, kind in zip(arguments, wanted, strict=True)]
            if None not in costs:
                boxes = any(cost and cost >= BOXING for cost in costs)
                fitting.append(((each.takes_more, boxes, sum(filter(None, costs))), each, wanted))
    if not fitting:
        shown = f"{names[0].replace('#', '.')}({', '.join(each.kind for each in arguments)})"
        raise NeedsPython(f"the method {shown} is not supported")
    _, best, wanted = min(fitting, key=lambda each: each[0])
    return best, [assigned(*pair) for pair in zip(arguments, wanted, strict=True)]
