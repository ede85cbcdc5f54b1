"""How Kettle takes values from files, and puts them there."""

import re
from dataclasses import replace
from functools import cache

from rowmill.dialects.kettle_values import (
    Kind,
    Style,
    _call,
    cast,
    converted,
    kind_of,
    trimmed,
)
from rowmill.model import sql
from rowmill.model.built_ins import BUILT_IN, Argument, built_in, constants
from rowmill.model.errors import CheckError
from rowmill.model.functions import pure

_SYMBOLS = ("decimal", "group", "currency")
_OF_CELLS = (*_SYMBOLS, "trim", "words", "precision")
_MEMBERS = {"text": Kind.STRING, "number": Kind.NUMBER, "moment": Kind.DATE, "flag": Kind.BOOLEAN}
_STRICTLY_UNFIT = {
    Kind.STRING: (),
    Kind.INTEGER: ("text", "moment", "flag"),
    Kind.NUMBER: ("text", "moment", "flag"),
    Kind.BIG_NUMBER: ("moment", "flag"),
    Kind.DATE: ("text", "number", "flag"),
    Kind.BOOLEAN: ("text", "number", "moment"),
}


def unfit_cell(cell: str, kind: Kind | None) -> list[str]:
    """Conditions of which one holds if strict types refuse a cell for a field of this kind."""
    members = _STRICTLY_UNFIT.get(kind or Kind.STRING, ("number", "moment", "flag"))
    return [f"{cell}.{member} is not null" for member in members]


def from_cell(cell: str, style: Style) -> str:
    """An expression for a cell of `read_cells` as a field of this style."""
    options = _OF_CELLS if style.kind is Kind.BIG_NUMBER else _OF_CELLS[:-1]
    return _call("kettle_cell", f"{cell}, '{style.kind}'", style.mask, style, options)


@built_in
def kettle_cell(
    cell: Argument, kind: Argument, mask: Argument | None = None, **options: Argument
) -> str:
    given = constants(options, _OF_CELLS)
    style = Style(Kind(str(kind.constant)), mask=str(mask.constant) if mask else "", **given)
    values = [_from_member(f'({cell})."{name}"', own, style) for name, own in _MEMBERS.items()]
    return f"coalesce({', '.join(cast(value, style.type) for value in values)})"


def _from_member(value: str, own: Kind, style: Style) -> str:
    assert style.kind
    value = f"nullif({trimmed(value, style.trim)}, '')" if own is Kind.STRING else value
    try:
        return converted(value, replace(style, kind=own, trim="none"), style.kind)
    except CheckError:  # This fails only for the rows that have such a cell.
        return f"({sql.literal(f'the {own} ')} || {value}::text)::double::text"


def as_written(value: str, style: Style) -> str:
    """An expression for a field in a text file: text has its length, and the rest its mask."""
    if style.kind is None and (style.length >= 0 or style.trim != "none"):
        options = ("length", "precision", *_SYMBOLS, "trim", "rounding", "words")
        return _call("kettle_written", value, style.mask, style, options)
    if style.kind is not Kind.STRING:
        return converted(value, style, Kind.STRING)
    text = trimmed(value, style.trim)
    if style.length < 0:
        return text if style.trim == "none" else f"nullif({text}, '')"
    return f"rpad({text}, {style.length}, ' ')" if style.length else "null::text"


@built_in
def kettle_written(value: Argument, mask: Argument | None = None, **options: Argument) -> str:
    trim = options.pop("trim", None)
    if kind_of(value.type) is not Kind.STRING:
        return BUILT_IN["kettle_text"](value, mask, **options)
    length = constants(options, options).get("length", -1)
    style = Style(Kind.STRING, length, trim=str(trim.constant) if trim else "none")
    return as_written(f"nullif({cast(str(value), 'text')}, '')", style)


@pure("text[]")
def kettle_line_fields(line: str, delimiter: str, quote: str, escape: str) -> list[str]:
    """The fields of a line, in which an escape may precede a delimiter, a quote or itself.

    >>> kettle_line_fields(r'a\\;b;"c\\"d";', ";", '"', "\\\\")
    ['a;b', 'c"d', '']
    """
    field, in_quotes, in_plain = _patterns(delimiter, quote, "" if escape == quote else escape)
    fields, start = [], 0
    while start <= len(line):
        if not (found := field.match(line, start)):
            raise ValueError(f"a field opens with {quote} but does not end with it on this line")
        is_plain = found["quoted"] is None
        escapes, text = (in_plain, found["plain"]) if is_plain else (in_quotes, found["quoted"])
        fields.append(escapes.sub(r"\1", text))
        start = found.end() + len(delimiter)
    return fields


@cache
def _patterns(delimiter: str, quote: str, escape: str) -> tuple[re.Pattern[str], ...]:
    """For a field, and for what is escaped within quotes and outside them."""
    mark, quote, escape = (re.escape(each) or "(?!)" for each in (delimiter, quote, escape))
    quoted = (
        rf"{quote}(?P<quoted>(?:{escape}(?:{escape}|{quote})|{quote}{quote}|(?!{quote}).)*+){quote}"
    )
    plain = rf"(?!{quote})(?P<plain>(?:{escape}(?:{escape}|{mark})|(?!{mark}).)*+)"
    in_quotes = rf"{quote}({quote})" if escape == "(?!)" else rf"{escape}({escape}|{quote})"
    forms = rf"(?s)(?:{quoted}|{plain})(?={mark}|\Z)", in_quotes, rf"{escape}({escape}|{mark})"
    return tuple(map(re.compile, forms))
