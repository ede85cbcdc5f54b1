"""Calls of methods, chosen as Java does by the types of their arguments."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from rowmill.importers.java.python import classes, library
from rowmill.importers.java.python.classes import ARRAY, INT, LONG, NULL, OBJECT, STRING, Of
from rowmill.importers.java.python.conversions import (
    IN_PYTHON,
    as_text,
    assigned,
    distance,
    not_null,
)
from rowmill.importers.java.python.terms import FEW_BITS, Term, filled, made
from rowmill.importers.translated import Untranslatable

NEW = "new"
_SIGNATURE = re.compile(r"(static )?(?:(.+?)(\?)? )?(\w+)\((.*?)(\.\.\.)?\)")
_TEXT, _ANY_ARRAY, _COUNT = Of("Text"), Of("Array"), Of("count")
_AS_TEXT = 30
_SEARCHING = ("contains", "containsValue", "remove", "indexOf", "frequency")


@dataclass(frozen=True)
class Method:
    parameters: tuple[Of, ...]
    result: Of
    template: str
    statement: str | None = None
    may_give_null: bool = False
    takes_more: bool = False

    def wanted(self, count: int) -> list[Of] | None:
        fixed = list(self.parameters[: -1 if self.takes_more else None])
        more = list(self.parameters[-1:]) * (count - len(fixed)) if self.takes_more else []
        return fixed + more if len(fixed + more) == count else None


@cache
def _methods() -> dict[tuple[str, str, bool], list[Method]]:
    """By class, name, and whether they are static."""
    found: dict[tuple[str, str, bool], list[Method]] = {}
    for owner, templates in library.CLASSES.items():
        for signature, given in templates.items():
            parts = _SIGNATURE.fullmatch(signature)
            assert parts, signature
            is_static, result, nullable, name, listed, more = parts.groups()
            kind = classes.named(result or owner)
            value, statement = (given, None) if isinstance(given, str) else given
            parameters = classes.named(f"Of<{listed}>").arguments
            is_item = len(kind.name) == 1
            method = Method(
                parameters, kind, value, statement, is_item or bool(nullable), bool(more)
            )
            found.setdefault((owner, name, bool(is_static) or name == NEW), []).append(method)
    return found


def static(owner: str, name: str, arguments: Sequence[Term]) -> Term | None:
    """None if it is not among the methods that are written in Python."""
    return called(_methods().get((owner, name, True), []), arguments)


def on(target: Term, name: str, arguments: Sequence[Term], *, is_statement: bool) -> Term | None:
    lineage = [*target.type.lineage(), "Object"]
    if target.type.name == ARRAY:
        return made("java.Array(a)", target.type, a=target) if name == "clone" else None
    _check(target, name, arguments)
    methods = [each for owner in lineage for each in _methods().get((owner, name, False), [])]
    if is_statement:
        methods = [replace(each, template=each.statement or each.template) for each in methods]
    return called(methods, arguments, target)


def _check(target: Term, name: str, arguments: Sequence[Term]) -> None:
    """Python's == takes for equal some values that Java tells apart."""
    kinds = [target.type.boxed, *(each.type.boxed for each in arguments)]
    if name == "toString":
        as_text(target)
    if name == "equals" and len({kind.name for kind in kinds} & {*IN_PYTHON, "BigInteger"}) > 1:
        raise Untranslatable(
            f"a {kinds[0]} never equals a {kinds[1]}", "it compares unlike objects"
        )
    is_hashed = bool({"Map", "Set"} & {*target.type.lineage()})
    if (name in _SEARCHING or is_hashed) and kinds[1:2] in ([Of("BigDecimal")], [Of("BigInteger")]):
        raise Untranslatable(f"a search for a {kinds[1]} in a collection is not supported")


def called(
    methods: Iterable[Method], arguments: Sequence[Term], target: Term | None = None
) -> Term | None:
    fitting = []
    for method in methods:
        if (declared := method.wanted(len(arguments))) is not None:
            variables = _variables(declared, arguments, target)
            wanted = [each.bound(variables) for each in declared]
            costs = list(map(_cost, arguments, wanted, declared))
            if None not in costs:
                cost = method.takes_more, sum(filter(None, costs))
                fitting.append(
                    (cost, method, variables, list(map(_passed, arguments, wanted, declared)))
                )
    if not fitting:
        return None
    _, best, variables, passed = min(fitting, key=lambda each: each[0])
    operands: dict[str, Term | list[Term]] = dict(zip("abcde", passed, strict=False))
    operands |= {name.upper(): not_null(each) for name, each in zip("a", passed, strict=False)}
    operands["rest"] = passed[len(best.parameters) - 1 :]
    if target:
        operands |= {"it": target, "It": not_null(target)}
    tree = filled(best.template, **operands)
    if best.result == _COUNT:
        return Term(tree, INT, within=FEW_BITS)
    return Term(tree, best.result.bound(variables), not best.may_give_null)


def _variables(declared: list[Of], arguments: Sequence[Term], target: Term | None) -> dict[str, Of]:
    given = target.type.arguments if target else ()
    found = dict(zip("KV" if len(given) == 2 else "E", given, strict=False))
    seen = set()
    for kind, argument in zip(declared, arguments, strict=True):
        if kind.name == "T" and argument.type != NULL:
            seen.add(argument.type.boxed)
        elif kind.item.name == "T":
            seen.add(argument.type.item.boxed)
    return found | {"T": seen.pop() if len(seen) == 1 else OBJECT}


def _cost(argument: Term, wanted: Of, declared: Of) -> int | None:
    if wanted == _TEXT:
        return _AS_TEXT
    if wanted == _ANY_ARRAY:
        return 0 if argument.type.name == ARRAY else None
    if argument.type == OBJECT and len(declared.name) == 1:
        return _AS_TEXT
    if wanted == STRING and "StringBuilder" in argument.type.lineage():
        return _AS_TEXT  # Where Java takes any CharSequence.
    return distance(argument.type, wanted)


def _passed(argument: Term, wanted: Of, declared: Of) -> Term:
    if wanted == _TEXT or (wanted == STRING and argument.type not in (STRING, NULL, OBJECT)):
        return as_text(argument)
    if declared.name in ("K", "E", "T") and argument.type.unboxed == LONG:
        return replace(argument, tree=filled("java.long(a)", a=argument))
    return (
        argument if wanted == _ANY_ARRAY or argument.type == OBJECT else assigned(argument, wanted)
    )
