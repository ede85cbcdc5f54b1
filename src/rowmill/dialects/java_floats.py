"""Floats as Java prints them. Before version 19 that is not always with the fewest digits."""

import math
from decimal import Decimal
from fractions import Fraction

from rowmill.model.functions import pure


def float_text(number: str, *, is_single: bool = False) -> str:
    text, plain_below = f"({number})::text", "16777216" if is_single else "1e15"
    mantissa = rf"regexp_replace(replace({text}, '.', ''), '(\d)(\d+?)0*$', '\1.\2')"
    large = f"{mantissa} || 'E' || strpos(ltrim({text}, '-'), '.') - 2"
    other = f"_float_text({number}, {is_single})"
    # Where DuckDB is not sure of the last digit of a float, it prints the double.
    unsure = f"WHEN strlen({text}) > 9 AND {text} = ({number})::double::text THEN {other}"
    return f"""CASE {unsure * is_single}
        WHEN {number} = 0 OR (abs({number}) >= 1e-3 AND abs({number}) < 1e7) THEN {text}
        WHEN abs({number}) >= 1e7 AND abs({number}) < {plain_below} THEN {large}
        ELSE {other}
    END"""


@pure("text")
def _float_text(number: float, is_single: bool) -> str:
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    rounded = _rounded(abs(number), *((24, -149) if is_single else (53, -1074)))
    if 1e-3 <= abs(number) < 1e7:
        return repr(math.copysign(rounded, number))
    digits = "".join(map(str, rounded.as_tuple().digits)).rstrip("0")
    return f"{'-' * (number < 0)}{digits[0]}.{digits[1:] or 0}E{rounded.adjusted()}"


def _rounded(number: float, bits: int, least_power: int) -> Decimal:
    fraction, power = math.frexp(number)
    spacing = max(power - bits, least_power)
    if number.is_integer() and power < 64:
        # Only digits that are far below the spacing of such numbers are dropped.
        unit = 10 ** (len(str(2 ** max(spacing - 2, 0))) - 1)
        return Decimal((int(number) + unit // 2) // unit * unit)
    exact, leeway = Fraction(number), Fraction(2) ** (spacing - (2 if fraction == 0.5 else 1))
    place = Decimal(number).adjusted()
    while True:
        place -= 1
        step = Fraction(10) ** place
        below, rest = divmod(exact, step)
        may_lower, may_raise = rest < leeway, step - rest < leeway
        if may_lower or may_raise:
            nearest = round(exact / step) if may_lower and may_raise else below + may_raise
            return Decimal(f"{nearest}e{place}")


def digits_of(size: float) -> Decimal:
    """Those that Java has for a double that is not negative."""
    is_extreme = 1e15 <= size < math.inf or 0 < size < 1e-307
    return _rounded(size, 53, -1074) if is_extreme else Decimal(repr(size))


def printed_double(value: float) -> str:
    """As `float_text`, in Python, for a finite double."""
    if not value or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, _, power = f"{Decimal(repr(value)).normalize():E}".partition("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(power)}"
