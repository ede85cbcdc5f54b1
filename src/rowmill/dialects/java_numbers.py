"""Functions for numbers by Java's masks. SQL takes the usual values, and Python the others."""

import re
from decimal import ROUND_HALF_EVEN, Decimal

import pyarrow as pa

from rowmill.dialects import java_dates
from rowmill.dialects.java_number_masks import NumberMask, number_mask, rounding_of_size
from rowmill.model import schema, sql
from rowmill.model.built_ins import SHORTCUTS, Argument, built_in, constants, once
from rowmill.model.errors import CheckError, TypeMismatch
from rowmill.model.functions import pure
from rowmill.model.shortcuts import PlainNumbers

_SYMBOLS = ("decimal", "group", "currency")
_LARGEST = Decimal(2**63 - 1)
_SURE_DIGITS = 15
"""How many significant digits a float always keeps."""


@built_in
def java_number(text: Argument, mask: Argument | None = None, **options: Argument) -> str:
    given = constants(options, (*_SYMBOLS, "lenient", "type"))
    kind = schema.parse_type(given.get("type", "float"))
    if not schema.is_number(kind):
        raise CheckError(f"java_number() gives a number, and no {given['type']}")
    symbols = [given.get(name) or "" for name in _SYMBOLS]
    settings = ", ".join(map(sql.literal, (*symbols, bool(given.get("lenient")), kind)))
    is_known = mask is None or mask.is_constant
    known = number_mask(str(mask.constant) if mask else "", *symbols) if is_known else None

    def read(value: str) -> str:
        usual = _usual_text(value, known, schema.is_integer(kind)) if known else ""
        other = f"_read_number({value}, {mask or sql.literal('')}, {settings})"
        return f"CASE {usual} WHEN {value} <> '' THEN {other} END"

    return f"cast_to_type({once(f'CAST({text} AS VARCHAR)', read)}, CAST(NULL AS {kind}))"


def plain_numbers(
    column: str, mask: Argument | None = None, *, kind: str = schema.FLOAT, **options: Argument
) -> PlainNumbers | None:
    """The shortcut of `java_number`, and of the functions that only add trimming to it."""
    given = constants(options, options)
    kind = schema.parse_type(given["type"]) if "type" in given else kind
    if mask and not mask.is_constant:
        return None
    known = number_mask(
        str(mask.constant or "") if mask else "", *(given.get(n) or "" for n in _SYMBOLS)
    )
    if not _has_no_affixes(known):
        return None
    if kind == schema.INTEGER:
        return PlainNumbers(column, pa.int64(), 18)
    has_point = kind == schema.FLOAT and known.point == "." != known.group
    return PlainNumbers(column, pa.float64(), 40) if has_point else None


SHORTCUTS["java_number"] = plain_numbers


def _has_no_affixes(mask: NumberMask) -> bool:
    return (mask.positive, mask.negative) == (("", ""), ("-", ""))


def _usual_text(text: str, mask: NumberMask, is_whole: bool) -> str:
    """WHEN clauses that give the usual numbers in DuckDB's form."""
    if not _has_no_affixes(mask):
        return ""
    point, group, plain = re.escape(mask.point), re.escape(mask.group), text
    shapes = [rf"\d{{1,9}}{point}\d{{1,6}}" if is_whole else rf"\d+{point}\d+"]
    if mask.group_size and group != point:
        shapes.append(rf"\d{{1,3}}({group}\d{{3}}){{1,3}}({point}\d{{1,3}})?")
        plain = f"replace({plain}, {sql.literal(mask.group)}, '')"
    if is_whole:
        plain = f"split_part({plain}, {sql.literal(mask.point)}, 1)"
    elif mask.point != ".":
        plain = f"replace({plain}, {sql.literal(mask.point)}, '.')"
    simple = r"-?\d{1,18}" if is_whole or mask.point != "." else r"-?\d+(\.\d+)?"
    others = sql.literal(f"-?({'|'.join(shapes)})")
    return (
        f"WHEN regexp_full_match({text}, '{simple}') THEN {text} "
        f"WHEN regexp_full_match({text}, {others}) THEN {plain}"
    )


@pure("text")
def _read_number(
    text: str, mask: str, decimal: str, group: str, currency: str, lenient: bool, kind: str
) -> str | None:
    if not text.strip(" "):
        return None
    try:
        number = number_mask(mask, decimal, group, currency).read(text, lenient)
    except ValueError:
        is_plain = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?", text)
        if not is_plain or schema.scale_of(kind) is None:
            raise
        number = Decimal(text)
    if schema.is_integer(kind):
        return "0" if number.is_nan() else str(int(max(-_LARGEST - 1, min(number, _LARGEST))))
    return repr(float(number)) if schema.is_float(kind) else f"{number:f}"


@built_in
def java_format(value: Argument, mask: Argument, **options: Argument) -> str:
    kind = value.type
    if kind == schema.NOTHING:
        return "CAST(NULL AS VARCHAR)"
    if schema.family(kind) in ("instant", "local time"):
        return java_dates.printing(value, mask, options)
    if not schema.is_number(kind):
        raise TypeMismatch(f"a mask prints a number or a date; {value} is {schema.type_name(kind)}")
    given = constants(options, (*_SYMBOLS, "rounding"))
    symbols, rounding = [given.get(name) or "" for name in _SYMBOLS], given.get("rounding") or ""
    is_half_even = rounding_of_size(rounding, is_negative=False) == ROUND_HALF_EVEN
    settings = ", ".join(map(sql.literal, (*symbols, rounding, schema.is_float(kind))))
    known = number_mask(str(mask.constant), *symbols) if mask.is_constant else None

    def printed(number: str) -> str:
        other = f"_print_number(CAST({number} AS VARCHAR), {mask}, {settings})"
        if not (known and is_half_even and _is_usual(known)):
            return other
        usual = _with_sign(number, kind, known)
        return f"CASE WHEN {number} IS NOT NULL THEN coalesce({usual}, {other}) END"

    return once(f"CAST({value} AS DOUBLE)" if kind == "FLOAT" else value, printed)


def _is_usual(mask: NumberMask) -> bool:
    is_grouped_plainly = mask.group_size == 3 and mask.fewest_digits <= 1
    is_special = mask.exponent_digits or mask.multiplier != 1 or mask.shows_point
    return not is_special and (is_grouped_plainly or not mask.group_size)


def _with_sign(number: str, kind: str, mask: NumberMask) -> str:
    is_negative = f"signbit({number})" if schema.is_float(kind) else f"{number} < 0"

    def affix(side: int) -> list[str]:
        negative, positive = (sql.literal(each[side]) for each in (mask.negative, mask.positive))
        if negative == positive:
            return [positive] * bool(mask.positive[side])
        return [f"CASE WHEN {is_negative} THEN {negative} ELSE {positive} END"]

    digits = once(_rounded(number, kind, mask.most_places), lambda text: _laid_out(text, mask))
    before, after = affix(0), affix(1)
    return " || ".join([*before, digits, *after])


def _rounded(number: str, kind: str, places: int) -> str:
    """Its digits with no sign, or null where DuckDB might round otherwise than Java."""
    text = f"ltrim(CAST({number} AS VARCHAR), '-')"
    if schema.is_float(kind):
        printed = f"printf('%.{places}f', abs({number}))"
        return (
            f"CASE WHEN abs({number}) < 1e{_SURE_DIGITS - places} THEN {printed} "
            rf"WHEN regexp_full_match({text}, '\d{{1,15}}\.\d{{0,{places}}}') THEN {text} "
            rf"WHEN regexp_full_match({text}, '\d+\.\d{{{places + 1},}}') THEN {printed} END"
        )
    if (schema.scale_of(kind) or 0) <= places:
        return text
    is_tie = rf"regexp_matches({text}, '\.\d{{{places}}}50*$')"
    return f"CASE WHEN NOT {is_tie} THEN CAST(round(abs({number}), {places}) AS VARCHAR) END"


def _laid_out(digits: str, mask: NumberMask) -> str:
    whole = f"split_part({digits}, '.', 1)"
    fewest = mask.fewest_digits or int(not mask.fewest_places)
    if mask.group_size:
        whole = f"format('{{:,}}', cast_to_type('0' || {whole}, CAST(NULL AS HUGEINT)))"
    whole = _padded("lpad", f"ltrim({whole}, '0')", fewest)
    if mask.group_size and mask.group != ",":
        whole = f"replace({whole}, ',', {sql.literal(mask.group)})"
    if not mask.most_places:
        return whole
    places = _padded("rpad", f"rtrim(split_part({digits}, '.', 2), '0')", mask.fewest_places)
    point = sql.literal(mask.point)
    return f"{whole} || " + (
        f"{point} || {places}" if mask.fewest_places else f"rtrim({point} || {places}, {point})"
    )


def _padded(function: str, digits: str, width: int) -> str:
    padded = f"{function}({digits}, {width}, '0')"
    return (
        f"CASE WHEN strlen({digits}) < {width} THEN {padded} ELSE {digits} END" if width else digits
    )


@pure("text")
def _print_number(
    number: str, mask: str, decimal: str, group: str, currency: str, rounding: str, is_float: bool
) -> str:
    value = float(number) if is_float else Decimal(number)
    return number_mask(mask, decimal, group, currency).printed(value, rounding)
