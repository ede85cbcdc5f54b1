"""Kettle's conditions, as expressions that are never null."""

import re
from collections.abc import Callable

from rowmill.dialects.kettle_values import MOMENTS, NUMBERS, Kind, Style
from rowmill.importers.kettle.fields import TEXT, Fields, Value, constant, style_of
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.sort_order import ignores_case
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_OPERATORS = {
    "AND": "{} and {}",
    "OR": "{} or {}",
    "AND NOT": "{} and not ({})",
    "OR NOT": "{} or not ({})",
    "XOR": "({}) <> ({})",
}


def condition(settings: Settings, fields: Fields, file: SourceFile) -> str:
    """`settings` is a `condition` tag. Its parts count from left to right, with no precedence."""
    settings.ignore("operator")
    if parts := settings.each("conditions/condition"):
        settings.ignore("leftvalue", "rightvalue", "function", "value")
        text = _joined(parts, fields, file)
    else:
        text = _comparison(settings, fields, file)
    return f"not ({text})" if settings.flag("negated") else text


def _joined(parts: list[Settings], fields: Fields, file: SourceFile) -> str:
    def operand(part: Settings) -> str:
        text = condition(part, fields, file)
        return f"({text})" if part.has("conditions/condition") else text

    text, last = operand(parts[0]), None
    for part in parts[1:]:
        form = part.choice("operator", _OPERATORS)
        is_and = " and " in form
        text = form.format(f"({text})" if is_and and last is False else text, operand(part))
        last = is_and
    return text


def _comparison(settings: Settings, fields: Fields, file: SourceFile) -> str:
    function, name = settings.text("function", "=").upper(), settings.text("leftvalue")
    if function in ("TRUE", "IS NULL", "IS NOT NULL") or not name:
        settings.ignore("rightvalue", "value")
        if function == "TRUE" or not name:
            return str(function == "TRUE").lower()
        return f"{fields[name]} {function.lower()}"
    left, (right, known) = fields[name], _right(settings, fields, file)
    if function in ("=", "<>", "<", "<=", ">", ">="):
        return _ordered(left, function, right, known)
    if function not in _OF_TEXT:
        raise Untranslatable(f"the comparison {function} is not supported")
    if function == "IN LIST" and known:
        items = [each.replace("\\", "") for each in re.split(r"(?<!\\);", known.removesuffix(";"))]
        return f"({_text(left)} in ({', '.join(map(sql.literal, items))})) is true"
    return f"({_OF_TEXT[function](_text(left), _text(right))}) is true"


def _right(settings: Settings, fields: Fields, file: SourceFile) -> tuple[Value, str | None]:
    """With its text if it is a constant that is not null."""
    given = next(iter(settings.each("value")), None)
    if name := settings.text("rightvalue"):
        settings.ignore("value")
        return fields[name], None
    if given is None:
        return Value("null", TEXT), None
    given.ignore("name")
    text, style = given.text("text"), style_of(given)
    if given.flag("isnull") or not text:
        return Value("null", style), None
    if has_variables(text) and style.kind is Kind.STRING and file.is_hop:
        return Value(f"nullif({file.variables.sql(text)}, '')", style), None
    # Whatever its mask, Kettle stores a constant in one form. Hop stores a date by its mask.
    is_masked = file.is_hop and style.kind in MOMENTS
    plain = Style(style.kind, precision=style.precision, mask=style.mask * is_masked)
    value = constant(text if style.kind is Kind.STRING else text.strip(), plain)
    return Value(value.sql.removesuffix("::bigint"), style), text


def _ordered(left: Value, function: str, right: Value, known: str | None) -> str:
    """Null equals null and is below all else, yet `<` and `<=` are false for it."""
    if right.sql == "null":
        tests = {"=": "is null", "<>": "is not null", ">": "is not null"}
        constants = {"<": "false", "<=": "false", ">=": "true"}
        return constants.get(function) or f"{left} {tests[function]}"
    other = _comparable(left, right)
    if ignores_case(left.style):  # A sort that ignores case marks the field for good.
        left, other = Value(_folded(left.sql, left.kind)), _folded(other, left.kind)
    if function in ("=", "<>"):
        return f"{left} is {'not ' * (function == '=')}distinct from {other}"
    if known is not None or function.startswith("<"):
        return f"({left} {function} {other}) is true"
    below = f"{other} is null" + f" and {left} is not null" * (function == ">")
    return f"coalesce({left} {function} {other}, {below})"


def _folded(value: str, kind: Kind | None) -> str:
    return f"lower({value})" if kind else f"kettle_folded({value})"


def _comparable(left: Value, right: Value) -> str:
    """The right side takes the type of the left, but that no fraction is lost to an Integer."""
    if left.kind is None:
        return f"kettle_like({right}, {left})"
    if right.kind in NUMBERS and left.kind in NUMBERS:
        return right.sql
    return right.to(left.kind).sql


def _text(value: Value) -> str:
    """Here a number or a date is printed without its mask."""
    return value.sql if value.kind is Kind.STRING else f"kettle_plain_text({value})"


_OF_TEXT: dict[str, Callable[[str, str], str]] = {
    "REGEXP": "java_matches({}, {})".format,
    "CONTAINS": "contains({}, {})".format,
    "STARTS WITH": "starts_with({}, {})".format,
    "ENDS WITH": "ends_with({}, {})".format,
    "LIKE": "java_matches({}, replace(replace({}, '%', '.*'), '?', '.'))".format,
    "IN LIST": "list_contains(string_split({1}, ';'), {0})".format,
}
