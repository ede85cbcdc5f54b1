"""Methods that are no more than a form of SQL to fill in."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from rowmill.importers.java.conversions import dereferenced
from rowmill.importers.java.effects import NeedsPython
from rowmill.importers.java.logic import or_else
from rowmill.importers.java.methods import method
from rowmill.importers.java.values import STRING, Type, Value, constant
from rowmill.importers.translated import Untranslatable

PLACES = (-1, 2**30)
"""The bounds of a length or an index, with which a sum of them needs no wrapping."""
_ARGUMENT = re.compile(r"(?:(?<=\()|(?<=, ))\{(\d)\}(?=[,)])|^\{(\d)\}$|\{(\d)\}")


def filled(form: str, values: Sequence[Value]) -> str:
    """`{0}` is the first value, in parentheses only where it needs them."""

    def written(found: re.Match[str]) -> str:
        return str(values[int(found[3])]) if found[3] else values[int(found[1] or found[2])].sql

    return _ARGUMENT.sub(written, form)


def forms(returns: Type, table: Mapping[str, str], bounds: tuple[int, int] | None = None) -> None:
    """By their signatures, methods that throw on a null argument and never give null."""

    def translate(form: str, *values: Value) -> Value:
        sql = filled(form, [*map(dereferenced, values)])
        return Value(sql, returns, never_null=True, bounds=bounds)

    for signature, form in table.items():
        method(signature)(partial(translate, form))


def forms_for_null(
    returns: Type,
    table: Mapping[str, str],
    *,
    instead: str | None = None,
    makes_null: bool = False,
    bounds: tuple[int, int] | None = None,
) -> None:
    """Methods that take null. Where the form then gives null, they may give something `instead`.

    `makes_null` says that the form may give null though no argument is.
    """

    def translate(form: str, *values: Value) -> Value:
        sql, may_be_null = filled(form, values), makes_null or any(v.may_be_null for v in values)
        if may_be_null and instead:
            sql, may_be_null = f"coalesce({sql}, {instead})", False
        return Value(sql, returns, never_null=not may_be_null, bounds=bounds)

    for signature, form in table.items():
        method(signature)(partial(translate, form))


def text_or(value: Value, default: str) -> Value:
    return or_else(value, constant(default, STRING)) if value.may_be_null else value


def left_out(*arguments: Value) -> None:
    """Java computes even those that a method does not use, and so does Python."""
    if any("(" in each.sql for each in arguments if not each.is_constant):
        raise NeedsPython("an argument that may fail, and that is not used, is not supported")


def fixed(value: Value, what: str, among: Collection[object] | None = None) -> Any:
    """The constant that an argument must be. `what` is as in "a unit of time"."""
    if not value.is_constant:
        raise Untranslatable(f"{what} that is only known in a run is not supported")
    if value.constant is None or (among is not None and value.constant not in among):
        shown = "null" if value.constant is None else repr(value.constant)
        raise Untranslatable(f"{shown} as {what} is not supported", f"{what} is not supported")
    return value.constant
