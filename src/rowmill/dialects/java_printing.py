"""The specifiers of Java's String.format."""

import re
from collections.abc import Callable
from typing import NamedTuple

from rowmill.model import schema, sql
from rowmill.model.built_ins import Argument, built_in, once
from rowmill.model.errors import CheckError

SPECIFIER = re.compile(r"%(?:(\d+)\$)?([-#+ 0,(<]*)(\d*)(?:\.(\d+))?([tT]?.?)", re.DOTALL)
_FLAGS = {"s": "-", "d": "-+ 0,(", "f": "-+ 0,(", "x": "-0"}
_MOST_WIDTH = 10_000


class Specifier(NamedTuple):
    flags: str
    width: int
    precision: int | None
    letter: str


def specifier(text: str) -> Specifier:
    """One that takes text (s), a whole number (d and x), or a float or a BigDecimal (f)."""
    found = SPECIFIER.fullmatch(text)
    _, flags, width, precision, letter = found.groups("") if found else [""] * 5
    given = {*flags}
    is_refused = (
        letter not in (*_FLAGS, "S", "X")
        or not given <= {*_FLAGS[letter.lower()]}
        or len(given) < len(flags)
        or given >= {"-", "0"}
        or given >= {"+", " "}
        or (given & {"-", "0"} and not width)
        or (precision and letter in "dxX")
        or max(int(width or 0), int(precision or 0)) > _MOST_WIDTH
    )
    if is_refused:
        raise CheckError(f"the format {text} is not supported")
    return Specifier(flags, int(width or 0), int(precision) if precision else None, letter)


@built_in
def java_printf(written: Argument, value: Argument) -> str:
    """One value by one specifier."""
    form = specifier(str(written.constant))
    if form.letter == "d" and not {*form.flags} & {",", "("}:
        null = sql.literal("null".ljust(form.width * ("-" in form.flags)).rjust(form.width))
        return f"coalesce(printf('%{form.flags}{form.width or ''}d', {value}), {null})"
    ways: dict[str, Callable[[str], str]] = {
        "s": lambda x: _cut(x, form),
        "d": lambda x: _signed(f"replace({x}::text, '-', '')", f"{x} < 0", form),
        "x": lambda x: (
            f"java_lpad(lower(hex({x}::bigint)), {form.width * ('0' in form.flags)}, '0')"
        ),
        "f": lambda x: (_float if schema.is_float(value.type) else _decimal)(x, form),
    }
    null = sql.literal("null"[: form.precision])
    text = f"coalesce({once(value, ways[form.letter.lower()])}, {null})"
    text = f"java_upper({text})" if form.letter.isupper() else text
    return (
        f"java_{'r' if '-' in form.flags else 'l'}pad({text}, {form.width}, ' ')"
        if form.width
        else text
    )


def _cut(text: str, form: Specifier) -> str:
    return text if form.precision is None else f"java_left({text}, {form.precision})"


def _rounded(digits: str, form: Specifier) -> str:
    places = 6 if form.precision is None else form.precision
    return f"java_decimal_round({digits}, {places}, 'half_up')"


def _decimal(digits: str, form: Specifier) -> str:
    return _signed(
        _rounded(f"replace({digits}, '-', '')", form), f"starts_with({digits}, '-')", form
    )


def _float(number: str, form: Specifier) -> str:
    """Java rounds the shortest digits and not the exact value, so 1.005 goes up."""
    digits = _rounded(f"java_decimal(abs({number})::double::text)", form)
    bare = form._replace(flags=re.sub("[0,]", "", form.flags))
    return f"""CASE
        WHEN isnan({number}) THEN 'NaN'
        WHEN isinf({number}) THEN {_signed("'Infinity'", f"{number} < 0", bare)}
        ELSE {_signed(digits, f"signbit({number})", form)}
    END"""


def _signed(digits: str, is_negative: str, form: Specifier) -> str:
    if "," in form.flags:
        digits = f"talend_grouped({digits}, ',', '.')"
    plus, is_bracketed = "".join({*form.flags} & {"+", " "}), "(" in form.flags
    if "0" in form.flags:
        marks = f"CASE WHEN {is_negative} THEN {1 + is_bracketed} ELSE {len(plus)} END"
        digits = f"java_lpad({digits}, {form.width} - {marks}, '0')"
    before = f"CASE WHEN {is_negative} THEN '{'(' if is_bracketed else '-'}' ELSE '{plus}' END"
    after = f" || CASE WHEN {is_negative} THEN ')' ELSE '' END" * is_bracketed
    return f"{before} || {digits}{after}"


@built_in
def java_decimal_format(digits: Argument, mask: Argument) -> str:
    """As DecimalFormat, for a BigDecimal."""

    def printed(x: str) -> str:
        other = f"_print_number({x}, {mask}, '', '', '', '', false)"
        usual = f"java_format(cast_to_type({x}, NULL::decimal(38, 18)), {mask})"
        return f"CASE WHEN strlen({x}) > 18 THEN {other} ELSE {usual} END"

    return once(digits, printed)
