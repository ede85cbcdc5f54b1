"""Kettle's types, and how it converts between them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from rowmill.dialects.java_date_masks import date_mask
from rowmill.dialects.java_number_masks import number_mask
from rowmill.dialects.java_numbers import plain_numbers
from rowmill.model import schema, sql
from rowmill.model.built_ins import BUILT_IN, SHORTCUTS, Argument, constants
from rowmill.model.errors import TypeMismatch


class Kind(StrEnum):
    STRING = "String"
    INTEGER = "Integer"
    NUMBER = "Number"
    BIG_NUMBER = "BigNumber"
    DATE = "Date"
    TIMESTAMP = "Timestamp"
    BOOLEAN = "Boolean"
    BINARY = "Binary"


@dataclass(frozen=True)
class Style:
    """A field's type, with all that decides how it is read from text and printed."""

    kind: Kind | None = None
    """None if only a run can tell, as for the columns of a query."""
    length: int = -1
    precision: int = -1
    mask: str = ""
    decimal: str = ""
    group: str = ""
    currency: str = ""
    trim: str = "none"
    lenient: bool = False
    """Whether a date such as 31 February is taken, and a number that other text follows."""
    locale: str = ""
    zone: str = ""
    rounding: str = ""
    """How a printed number loses digits, as for `java_format`."""
    words: str = ""
    """The texts for true and for false, as in `on/off`."""

    @property
    def type(self) -> str:
        """rowmill's name for it."""
        assert self.kind
        if self.kind is Kind.BIG_NUMBER:
            return f"decimal(38,{min(max(self.precision, 12), 24)})"
        return _TYPES[self.kind]


_TYPES = {
    Kind.STRING: "text",
    Kind.INTEGER: "integer",
    Kind.NUMBER: "float",
    Kind.DATE: "timestamp",
    Kind.TIMESTAMP: "timestamp",
    Kind.BOOLEAN: "boolean",
    Kind.BINARY: "binary",
}
NUMBERS = (Kind.INTEGER, Kind.NUMBER, Kind.BIG_NUMBER)
MOMENTS = (Kind.DATE, Kind.TIMESTAMP)
_FUNCTIONS = {
    Kind.STRING: "kettle_text",
    Kind.INTEGER: "kettle_integer",
    Kind.NUMBER: "kettle_number",
    Kind.BIG_NUMBER: "kettle_big_number",
    Kind.DATE: "kettle_date",
    Kind.TIMESTAMP: "kettle_timestamp",
    Kind.BOOLEAN: "kettle_boolean",
    Kind.BINARY: "kettle_binary",
}
_MASKS = {
    Kind.INTEGER: "0",
    Kind.NUMBER: "0.0#########",
    Kind.BIG_NUMBER: "0.0###################",
    Kind.DATE: "yyyy/MM/dd HH:mm:ss.SSS",
    Kind.TIMESTAMP: "yyyy/MM/dd HH:mm:ss.SSSSSSSSS",
}
_USUAL = {"decimal": ".", "group": ",", "locale": "en_US", "rounding": "half_even"}
_SYMBOLS, _PLACE = ("decimal", "group", "currency"), ("locale", "zone")


def kind_of(column_type: str) -> Kind | None:
    """What Kettle calls a database's column of this type. None is for a column of nulls."""
    if column_type == schema.NOTHING:
        return None
    if decimal := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", column_type):
        narrow, most = (Kind.INTEGER, 18) if decimal[2] == "0" else (Kind.NUMBER, 15)
        return narrow if int(decimal[1]) <= most else Kind.BIG_NUMBER
    if schema.is_number(column_type):
        return Kind.NUMBER if schema.is_float(column_type) else Kind.INTEGER
    if column_type.startswith(schema.TIMESTAMP):
        return Kind.TIMESTAMP
    if column_type == schema.DATE or column_type.startswith(schema.TIME):
        return Kind.DATE
    return {schema.BOOLEAN: Kind.BOOLEAN, "BLOB": Kind.BINARY}.get(column_type, Kind.STRING)


def as_its_kind(value: Argument) -> str:
    """An argument in the one type that its kind has here. A BigNumber keeps its digits."""
    given, kind = value.type, kind_of(value.type)
    if kind in (None, Kind.BIG_NUMBER) or given == schema.parse_type(Style(kind).type):
        return str(value)
    if kind in MOMENTS and schema.family(given) not in ("instant", "local time"):
        return f"(DATE '1970-01-01' + {cast(str(value), 'time')})"
    return cast(cast(str(value), "text") if given == "FLOAT" else str(value), Style(kind).type)


def cast(value: str, name: str) -> str:
    """An expression for a value as one of rowmill's types."""
    wide = {"integer": "bigint", "float": "double", "binary": "blob"}
    return f"{operand(value)}::{wide.get(name, name)}"


def rounded_to(text: str, name: str) -> str:
    """As `cast`, for digits of which the type may hold too few."""
    return f"cast_to_type({text}, {cast('NULL', name)})"


def operand(value: str) -> str:
    """An expression, in brackets unless it is a name, a constant or one call."""
    bare, count = re.sub(r"""('[^']*')+|("[^"]*")+""", "x", value), 1
    while count:
        bare, count = re.subn(r"\([^()]*\)", "", bare)
    return value if re.fullmatch(r"\$?[\w.]*(::\w+)*", bare) else f"({value})"


def converted(value: str, source: Style, target: Kind) -> str:
    """An expression for a value as another kind. `source` has the mask, whichever way it goes."""
    if source.kind is target:
        return value
    if source.kind in (Kind.STRING, None) or target is Kind.STRING:
        _check_mask(source, source.kind if target is Kind.STRING else target)
    is_long = source.kind is Kind.STRING and target in (Kind.INTEGER, Kind.BIG_NUMBER, Kind.BOOLEAN)
    is_long |= source.kind is Kind.NUMBER and target is Kind.BIG_NUMBER
    if source.kind and not is_long:
        return _conversion(value, source, target)
    options = _options_for(target)
    mask = source.mask if "mask" in options else ""
    return _call(_FUNCTIONS[target], value, mask, source, [n for n in options if n != "mask"])


def _check_mask(style: Style, kind: Kind | None) -> None:
    """What cannot be honoured is refused at once, unless a parameter decides it."""
    if "\0" in style.mask + style.locale + style.zone:
        return
    if kind in MOMENTS:
        date_mask(style.mask, style.locale, style.zone)
    elif kind in NUMBERS:
        number_mask(style.mask)


def _options_for(target: Kind) -> tuple[str, ...]:
    if target is Kind.STRING:
        return ("mask", "length", "precision", *_SYMBOLS, *_PLACE, "rounding", "words")
    if target in MOMENTS:
        return ("mask", "trim", "lenient", *_PLACE)
    if target in NUMBERS:
        places = ("precision",) if target is Kind.BIG_NUMBER else ()
        return ("mask", *places, *_SYMBOLS, "trim", "lenient")
    return ("trim", "words") if target is Kind.BOOLEAN else ()


def _call(
    function: str, value: str, mask: str, style: Style, options: Iterable[str], *more: str
) -> str:
    given = {name: getattr(style, name) for name in options}
    named = [
        f"{sql.name(name) if name in ('group', 'precision') else name} := {_constant(setting)}"
        for name, setting in given.items()
        if setting not in (getattr(Style, name), _USUAL.get(name))
    ]
    return f"{function}({', '.join([value, *([_constant(mask)] if mask else []), *named, *more])})"


def _constant(setting: object) -> str:
    """In text, a parameter's name stands between two NULs, as an importer marks it."""
    if not isinstance(setting, str) or "\0" not in setting:
        return sql.literal(setting)
    parts = enumerate(setting.split("\0"))
    return " || ".join(f"${sql.name(p)}" if n % 2 else sql.literal(p) for n, p in parts if p)


def _conversion(value: str, source: Style, target: Kind) -> str:
    kind, wanted = source.kind, replace(source, kind=target).type
    if kind is target or (kind in MOMENTS and target is Kind.TIMESTAMP):
        return value
    if kind is Kind.STRING:
        return _read(value, source, target)
    if target is Kind.STRING:
        return _printed(value, source)
    if kind in MOMENTS and target is Kind.DATE:
        return f"date_trunc('millisecond', {value})"
    if kind in MOMENTS and target in NUMBERS:
        return cast(f"epoch_ms(host_to_utc({_conversion(value, source, Kind.DATE)}))", wanted)
    if kind in NUMBERS and target in MOMENTS:
        whole = value if kind is Kind.INTEGER else cast(f"trunc({value})", "integer")
        utc = f"epoch_ms({whole})" if target is Kind.DATE else f"make_timestamp({whole} // 1000)"
        return f"host_from_utc({utc})"
    if kind in NUMBERS and target is Kind.BOOLEAN:
        return f"({f'trunc({value})' if kind is Kind.NUMBER else operand(value)} <> 0)"
    if {kind, target} == {Kind.NUMBER, Kind.BIG_NUMBER}:
        text = cast(value, "text")  # A direct cast would change the last digits.
        return cast(text, wanted) if target is Kind.NUMBER else rounded_to(text, wanted)
    if kind in (*NUMBERS, Kind.BOOLEAN) and target in NUMBERS:
        if target is Kind.INTEGER and kind is not Kind.BOOLEAN:
            value = f"floor({operand(value)} + 0.5)" if kind is Kind.NUMBER else f"trunc({value})"
        return cast(value, wanted)
    raise TypeMismatch(f"Kettle converts no {kind} to {target}")


def trimmed(text: str, sides: str) -> str:
    """An expression for text without what Kettle takes for spaces, on `left`, `right` or `both`."""
    function = {"left": "ltrim", "right": "rtrim", "both": "trim"}.get(sides)
    return f"{function}({text}, E' \\t\\r\\n')" if function else text


def _read(text: str, style: Style, target: Kind) -> str:
    if target is Kind.BINARY:
        return f"encode({text})"
    text = trimmed(text, style.trim)
    if target is Kind.BOOLEAN:
        return _truth(text, style.words)
    if target in MOMENTS:
        function = "java_date" if target is Kind.DATE else "java_timestamp"
        mask, zone = style.mask or _MASKS[target], _zone(style)
        moment = _call(function, text, mask, style, ("lenient", "locale"), *zone)
        return f"host_from_utc({moment})" if zone else moment
    if target is Kind.BIG_NUMBER:
        text = _within_places(text, style)
    wanted = [] if target is Kind.NUMBER else [f"type := '{replace(style, kind=target).type}'"]
    return _call("java_number", text, style.mask, style, (*_SYMBOLS, "lenient"), *wanted)


def _within_places(text: str, style: Style) -> str:
    """Kettle's BigNumber keeps every digit, so one that would be lost here is an error."""
    places = schema.scale_of(schema.parse_type(replace(style, kind=Kind.BIG_NUMBER).type))
    too_long = sql.literal(rf"{re.escape(style.decimal or '.')}\d{{{places}}}0*[1-9]")
    why = f"'a BigNumber has more than {places} places; give its field a precision, up to 24'"
    return f"if(regexp_matches({text}, {too_long}), error({why}), {text})"


def words_in(mask: str) -> str:
    """For `Style.words`: the mask, if it is two different texts with a slash between them."""
    words = [each.strip() for each in mask.split("/")]
    is_pair = len(words) == 2 and all(words) and words[0].lower() != words[1].lower()
    return "/".join(words) * is_pair


def _truth(text: str, words: str) -> str:
    usual = f"(upper(nullif({text}, '')) IN ('Y', 'YES', 'TRUE', '1'))"
    if not words:
        return usual
    yes, no = map(sql.literal, words.lower().split("/"))
    return f"CASE lower(trim({text})) WHEN {yes} THEN true WHEN {no} THEN false ELSE {usual} END"


def _printed(value: str, style: Style) -> str:
    if style.kind is Kind.BINARY:
        return f"decode({value})"
    if style.kind is Kind.BOOLEAN:
        yes, no = map(sql.literal, (style.words or "Y/N").split("/"))
        words = f"CASE {value} WHEN true THEN {yes} WHEN false THEN {no} END"
        return cast(value, "text") if style.length >= 3 and not style.words else words
    mask = print_mask(style)
    if style.kind is Kind.INTEGER and re.fullmatch(r"#*[#0](;-#*[#0])?", mask):
        return cast(value, "text")
    if style.kind not in MOMENTS:
        return _call("java_format", value, mask, style, (*_SYMBOLS, "rounding"))
    zone, is_fine = _zone(style), style.kind is Kind.TIMESTAMP and ("SSSS" in mask or "\0" in mask)
    value, fine = f"host_to_utc({value})" if zone else value, ["nanoseconds := true"] * is_fine
    return _call("java_format", value, mask, style, ["locale"], *zone, *fine)


def _zone(style: Style) -> list[str]:
    """The option for a mask that a zone bears on. A field's own time is that of this machine."""
    if style.zone:
        return [f"zone := {_constant(style.zone)}"]
    return ["zone := host_zone()"] * bool(re.search("[zZX\0]", re.sub("'[^']*'", "", style.mask)))


def print_mask(style: Style) -> str:
    """The mask by which a number or a date is printed."""
    assert style.kind
    if style.mask or style.kind in MOMENTS or style.length < 1:
        return style.mask or _MASKS[style.kind]
    digits = "0" * style.length
    if style.kind is not Kind.INTEGER:
        point = style.length - style.precision
        if style.precision < 0:
            digits += ".00"
        else:
            digits = f"{digits[:point]}.{digits[point:]}" if point >= 0 else digits + "0"
    return f" {digits};-{digits}"


def _register(target: Kind) -> None:
    def convert(value: Argument, mask: Argument | None = None, **options: Argument) -> str:
        given = constants(options, _options_for(target))
        style = Style(kind_of(value.type), mask=str((mask and mask.constant) or ""), **given)
        if style.kind is None:
            return cast("NULL", replace(style, kind=target).type)
        return _conversion(as_its_kind(value), style, target)

    BUILT_IN[_FUNCTIONS[target]] = convert


for _kind in Kind:
    _register(_kind)
SHORTCUTS["kettle_integer"] = partial(plain_numbers, kind=schema.INTEGER)
SHORTCUTS["kettle_number"] = plain_numbers
