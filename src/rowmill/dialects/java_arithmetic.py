"""Arithmetic in which Java and DuckDB differ."""

import decimal
from decimal import Context, Decimal

from rowmill.model import schema
from rowmill.model.built_ins import Argument, built_in, once
from rowmill.model.functions import pure

_WIDE = Context(prec=400, rounding=decimal.ROUND_HALF_UP)
_QUOTIENT = Decimal("1e-40")
MODES = ("up", "down", "ceiling", "floor", "half_up", "half_down", "half_even", "half_ceiling")
"""By Java's numbers for them. Kettle adds the last, as -1."""


@built_in
def java_divide(a: Argument, b: Argument) -> str:
    """Floats, of which a division by zero gives infinity or NaN."""
    return once(
        a,
        lambda x: once(b, lambda y: f"CASE {y} WHEN 0 THEN {x} * 'inf'::double ELSE {x} / {y} END"),
    )


@built_in
def java_round(value: Argument, places: Argument, mode: Argument) -> str:
    """A number rounded by its decimal digits, so that 1.005 is a tie."""
    kind = value.type

    def rounded(x: str, n: str) -> str:
        exact = f"cast_to_type(_round_digits({x}::text, {n}, {mode}), NULL::{kind})"
        if schema.is_integer(kind):
            return f"CASE WHEN {n} >= 0 THEN {x} ELSE {exact} END"
        if not (schema.is_float(kind) and mode.is_constant and "half" in str(mode.constant)):
            return exact
        scaled = f"{x} * 10 ^ {n}"
        is_plain = f"{n} BETWEEN 0 AND 15 AND abs({scaled}) < 1e12"
        is_no_tie = f"abs(abs({scaled} % 1) - 0.5) > 1e-3"
        return (
            f"CASE WHEN NOT ({is_plain}) THEN {exact} "
            f"WHEN {is_no_tie} THEN round({scaled}) / 10 ^ {n} + 0 ELSE {exact} END"
        )

    return once(value, lambda x: once(places, lambda n: rounded(x, n)))


@pure("text")
def _round_digits(digits: str, places: int, mode: str | int) -> str:
    number = Decimal(digits)
    if mode not in (*MODES, *range(-1, len(MODES) - 1)):
        raise ValueError(f"{mode} is no way to round")
    name = MODES[mode] if isinstance(mode, int) else mode
    if name == "half_ceiling":
        name = "half_down" if number.is_signed() else "half_up"
    if not number.is_finite() or places > 60:
        return digits
    unit = Decimal(1).scaleb(-max(places, -310))
    return f"{_WIDE.plus(number.quantize(unit, f'ROUND_{name.upper()}', _WIDE)):f}"


@pure("text")
def _big_decimal(a: str, operator: str, b: str, digits: int) -> str:
    """With no limit on `digits`, a quotient has 40 places."""
    context = Context(prec=digits) if digits else _WIDE
    operations = {"+": context.add, "-": context.subtract, "*": context.multiply}
    try:
        result = operations.get(operator, context.divide)(Decimal(a), Decimal(b))
        if operator == "/" and not digits:
            result = _WIDE.quantize(result, _QUOTIENT).normalize(_WIDE)
    except ArithmeticError:
        raise ValueError(f"{a} {operator} {b} has no value") from None
    return f"{_WIDE.plus(result):f}"
