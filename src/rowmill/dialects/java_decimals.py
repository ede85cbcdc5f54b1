"""Java's BigDecimal, as plain digits in text. SQL takes what has 38 digits, and Python the rest."""

import decimal
import re
from collections.abc import Callable
from decimal import Context, Decimal

from rowmill.dialects.java_arithmetic import MODES
from rowmill.dialects.macros import each_once, macro
from rowmill.model.built_ins import Argument, built_in, once
from rowmill.model.functions import pure

EXACT = "unnecessary"
ROUNDINGS = (*MODES[:-1], EXACT)
"""By Java's numbers for them."""
_MOST_DIGITS = 2000
_ALL_DIGITS = Context(prec=_MOST_DIGITS, traps=[decimal.Inexact, decimal.InvalidOperation])
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,9})?")
_SHORT = 18
"""Text of this length fits either side of the point of a decimal(38, 18)."""
_MORE_PLACES = 12


def _scale(x: str) -> str:
    return f"greatest(strlen({x}) - strpos({x} || '.', '.'), 0)"


def _unscaled(x: str, zeros: str | None = None) -> str:
    digits = f"replace({x}, '.', '')" + (f" || repeat('0', {zeros})" if zeros else "")
    return f"cast_to_type({digits}, NULL::hugeint)"


def _scaled(unscaled: str, scale: str) -> str:
    def text(digits: str, places: str) -> str:
        minus = f"starts_with({digits}, '-')::int4"
        return f"""CASE
            WHEN {places} = 0 THEN {digits}
            WHEN strlen({digits}) - {minus} > {places}
            THEN left({digits}, -{places}) || '.' || right({digits}, {places})
            ELSE left({digits}, {minus}) || '0.'
                || lpad(replace({digits}, '-', ''), {places}::int4, '0')
        END"""

    return each_once([f"({unscaled})::text", scale], text)


def _fixed(x: str) -> str:
    return f"cast_to_type({x}, NULL::decimal(38, {_SHORT}))"


def _either_is_long(a: str, b: str) -> str:
    return f"greatest(strlen({a}), strlen({b})) > {_SHORT}"


def _plain(number: Decimal) -> str:
    if abs(number.adjusted()) > _MOST_DIGITS:
        raise ValueError(f"{number} has more than {_MOST_DIGITS} digits")
    return f"{number if number else number.copy_abs():f}"


@macro
def java_decimal(text: str) -> str:
    """As `new BigDecimal(text)`."""
    is_plain = rf"regexp_full_match({text}, '(-?[1-9]\d*|0)(\.\d+)?|-0\.\d*[1-9]\d*')"
    return f"CASE WHEN NOT {is_plain} THEN _decimal({text}) ELSE {text} END"


@pure("text")
def _decimal(text: str) -> str:
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"NumberFormatException: {text!r} is no number")
    return _plain(Decimal(text))


@pure("text")
def java_exact_decimal(number: float) -> str:
    """As `new BigDecimal(0.1)`, which has 55 places."""
    return str(_decimal(str(Decimal(number))))


@macro
def java_decimal_text(x: str) -> str:
    """As toString, which gives a small number an exponent."""
    return f"CASE WHEN contains({x}, '0.000000') THEN _with_exponent({x}) ELSE {x} END"


@macro
def java_without_exponent(text: str) -> str:
    """A float's text, with 1.0E7 as 10000000."""
    return f"CASE WHEN contains({text}, 'E') THEN _decimal({text}) ELSE {text} END"


@pure("text")
def _with_exponent(x: str) -> str:
    return str(Decimal(x))


def _sum(a: str, operator: str, b: str) -> str:
    places = f"greatest({_scale(a)}, {_scale(b)})"
    total = f"({_fixed(a)} {operator} {_fixed(b)})::text"
    return f"""CASE
        WHEN {_either_is_long(a, b)} THEN _calculate({a}, '{operator}', {b})
        ELSE left({total}, coalesce(nullif({places}, 0), -1) - {_SHORT})
    END"""


@macro
def java_decimal_add(a: str, b: str) -> str:
    return _sum(a, "+", b)


@macro
def java_decimal_subtract(a: str, b: str) -> str:
    return _sum(a, "-", b)


@macro
def java_decimal_multiply(a: str, b: str) -> str:
    return f"""CASE
        WHEN strlen({a}) + strlen({b}) > 38 THEN _calculate({a}, '*', {b})
        ELSE {_scaled(f"{_unscaled(a)} * {_unscaled(b)}", f"{_scale(a)} + {_scale(b)}")}
    END"""


@macro
def java_decimal_compare(a: str, b: str) -> str:
    return f"""CASE
        WHEN {_either_is_long(a, b)} THEN cast_to_type(_calculate({a}, '<', {b}), NULL::bigint)
        ELSE sign({_fixed(a)} - {_fixed(b)})
    END"""


@macro
def java_decimal_least(a: str, b: str) -> str:
    return f"CASE WHEN java_decimal_compare({a}, {b}) <= 0 THEN {a} ELSE {b} END"


@macro
def java_decimal_greatest(a: str, b: str) -> str:
    return f"CASE WHEN java_decimal_compare({a}, {b}) >= 0 THEN {a} ELSE {b} END"


@macro
def java_decimal_negate(x: str) -> str:
    return f"CASE WHEN regexp_matches({x}, '^[^-]*[1-9]') THEN '-' || {x} ELSE ltrim({x}, '-') END"


@built_in
def java_decimal_divide(
    a: Argument, b: Argument, places: Argument | None = None, rounding: Argument | None = None
) -> str:
    """With no `rounding`, a quotient that does not end fails. `places` are by default a's."""
    if rounding is None:
        return each_once([a, b], _exact_quotient)
    mode = rounding.constant if rounding.is_constant else None
    mode = dict(enumerate(ROUNDINGS)).get(mode) if isinstance(mode, int) else mode

    def divided(x: str, y: str, scale: str) -> str:
        other = f"_rounded_quotient({x}, {y}, {scale}, {rounding})"
        if mode not in ROUNDINGS[:-1]:
            return other
        terms = [_unscaled(x, f"{scale} + {_scale(y)}"), _unscaled(y, _scale(x))]
        quotient = each_once(terms, lambda n, d: _rounded(n, d, str(mode)))
        is_long = f"strlen({x}) + strlen({y}) + {scale} > 37"
        return f"""CASE
            WHEN {is_long} OR {scale} < 0 OR {_unscaled(y)} = 0 THEN {other}
            ELSE {_scaled(quotient, scale)}
        END"""

    if places is None:
        return each_once([a, b], lambda x, y: divided(x, y, _scale(x)))
    return each_once([a, b, places], divided)


@built_in
def java_decimal_round(x: Argument, places: Argument, rounding: Argument) -> str:
    """As setScale."""
    return f"java_decimal_divide({x}, '1', {places}, {rounding})"


def _rounded(n: str, d: str, mode: str) -> str:
    """The quotient of two whole numbers."""
    sign, rest = f"sign({n}) * sign({d})", f"abs({n} % {d})"
    goes_up = {
        "up": f"{rest} > 0",
        "down": "false",
        "ceiling": f"{rest} * {sign} > 0",
        "floor": f"{rest} * {sign} < 0",
        "half_up": f"2 * {rest} >= abs({d})",
        "half_down": f"2 * {rest} > abs({d})",
        "half_even": f"2 * {rest} + abs({n} // {d} % 2) > abs({d})",
    }[mode]
    return f"{n} // {d} + CASE WHEN {goes_up} THEN {sign} ELSE 0 END"


def _exact_quotient(a: str, b: str) -> str:
    n, d = _unscaled(a, str(_MORE_PLACES)), _unscaled(b)
    digits = _scaled(f"{n} // {d}", f"{_scale(a)} + {_MORE_PLACES} - {_scale(b)}")
    is_long = f"strlen({a}) > {38 - _MORE_PLACES} OR strlen({b}) > {_MORE_PLACES}"
    return f"""CASE
        WHEN {is_long} OR {d} = 0 OR {n} % {d} <> 0 THEN _calculate({a}, '/', {b})
        ELSE regexp_replace({digits}, '\\.?0{{0,{_MORE_PLACES}}}$', '')
    END"""


@pure("text")
def _rounded_quotient(a: str, b: str, places: int, rounding: str | int) -> str:
    mode = dict(enumerate(ROUNDINGS)).get(rounding) if isinstance(rounding, int) else rounding
    if mode not in ROUNDINGS:
        raise ValueError("IllegalArgumentException: Invalid rounding mode")
    if abs(places) > _MOST_DIGITS:
        raise ValueError(f"{places} places are too many")
    x, y, unit = Decimal(a), Decimal(b), Decimal(f"1e{-places}")
    if not y:
        raise ValueError("ArithmeticException: / by zero")
    # Digits to spare, which end in 0 or 5 only if they are all, round as all of them would.
    spare = Context(max(x.adjusted() - y.adjusted() + places, 0) + 3, decimal.ROUND_05UP)
    near = spare.divide(x, y)
    rounded = near.quantize(unit, _python_name(str(mode)), spare)
    if mode == EXACT and rounded != near:
        raise ValueError("ArithmeticException: Rounding necessary")
    return _plain(rounded)


def _python_name(mode: str) -> str:
    return f"ROUND_{'UP' if mode == EXACT else mode.upper()}"


@pure("text")
def _calculate(a: str, operator: str, b: str) -> str:
    return _calculated(a, operator, b, _ALL_DIGITS)


@pure("text")
def java_decimal_within(a: str, operator: str, b: str, written: str) -> str:
    """With a MathContext, such as `7 half_even`. Its digits are on both sides; 0 is all."""
    count, _, rounding = written.partition(" ")
    digits = int(count)
    if digits < 0:
        raise ValueError("IllegalArgumentException: Digits < 0")
    traps = [decimal.Inexact] * (rounding == EXACT)
    context = Context(digits, _python_name(rounding), traps=[*traps]) if digits else _ALL_DIGITS
    return _calculated(a, operator, b, context)


def _calculated(a: str, operator: str, b: str, context: Context) -> str:
    operations: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
        "+": context.add,
        "-": context.subtract,
        "*": context.multiply,
        "/": context.divide,
        "%": _remainder,
        "round": lambda x, _: context.plus(x),
        "<": context.compare,
    }
    if operator in "/%" and not Decimal(b):
        raise ValueError("ArithmeticException: Division by zero")
    try:
        return _plain(operations[operator](Decimal(a), Decimal(b)))
    except ArithmeticError:
        raise ValueError(f"ArithmeticException: {a} {operator} {b} has no exact value") from None


def _remainder(a: Decimal, b: Decimal) -> Decimal:
    """Java's whole quotient has the scale of a less that of b, as far as it ends in zeros."""
    whole = _ALL_DIGITS.divide_int(a, b)
    preferred = int(a.as_tuple().exponent) - int(b.as_tuple().exponent)
    zeros = int(whole.normalize(_ALL_DIGITS).as_tuple().exponent) if whole else preferred
    whole = _ALL_DIGITS.quantize(whole, Decimal(f"1e{min(preferred, zeros)}"))
    return _ALL_DIGITS.subtract(a, _ALL_DIGITS.multiply(whole, b))


@macro
def java_decimal_strip(x: str) -> str:
    return f"CASE WHEN contains({x}, '.') THEN rtrim(rtrim({x}, '0'), '.') ELSE {x} END"


@pure("text")
def java_decimal_shift(x: str, places: int) -> str:
    """As movePointRight."""
    return str(_decimal(f"{x}e{places}"))


@built_in
def java_decimal_whole(x: Argument, bits: Argument) -> str:
    """As intValue or longValue, which keep only the lowest bits."""

    def whole(digits: str) -> str:
        is_long = f"strlen({digits}) >= {len(str(2 ** (int(str(bits.constant)) - 1)))}"
        return f"""CASE
            WHEN {is_long} THEN _lowest({digits}, {bits}) ELSE cast_to_type({digits}, NULL::bigint)
        END"""

    return once(f"split_part({x}, '.', 1)", whole)


@pure("integer")
def _lowest(digits: str, bits: int) -> int:
    half = 1 << bits - 1
    return (int(digits) + half) % (2 * half) - half


@pure("text")
def java_decimal_power(x: str, exponent: int) -> str:
    if exponent < 0:
        raise ValueError("ArithmeticException: Invalid operation")
    if len(x) * exponent > _MOST_DIGITS:
        raise ValueError(f"{x} to the power of {exponent} has too many digits")
    unscaled, scale = int(x.replace(".", "")), len(x.partition(".")[2])
    return _plain(Decimal(f"{unscaled**exponent}e{-scale * exponent}"))
