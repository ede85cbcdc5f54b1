"""Arithmetic in which Java and DuckDB differ."""

import decimal
from decimal import Context, Decimal

from rowmill.dialects.macros import each_once, macro
from rowmill.model import schema, syntax
from rowmill.model.built_ins import Argument, built_in, once
from rowmill.model.errors import CheckError, unknown
from rowmill.model.functions import pure
from rowmill.model.syntax import Tree

_WIDE = Context(prec=400, rounding=decimal.ROUND_HALF_UP)
_QUOTIENT = Decimal("1e-40")
_COMPARISONS = ("<", "<=", "=", "<>", ">=", ">")
MODES = ("up", "down", "ceiling", "floor", "half_up", "half_down", "half_even", "half_ceiling")
"""By Java's numbers for them. Kettle adds the last, as -1."""


@macro
def java_divide(a: str, b: str) -> str:
    """Floats, of which a division by zero gives infinity or NaN."""
    infinity = f"(CASE WHEN signbit({b}::double) THEN '-inf' ELSE 'inf' END)::float4"
    return f"CASE {b} WHEN 0 THEN {a} / 1 * {infinity} ELSE {a} / {b} END"


@macro
def java_remainder(a: str, b: str) -> str:
    """Floats, of which a division by zero leaves NaN."""
    return f"CASE {b} WHEN 0 THEN {a} * 'nan'::float4 ELSE {a} % {b} END"


@built_in
def java_holds(a: Argument, operator: Argument, b: Argument) -> str:
    """A comparison of floats, of which NaN is neither less nor more than any, and equal to none."""
    if (sign := operator.constant) not in _COMPARISONS:
        raise CheckError(unknown("comparison", str(sign), _COMPARISONS))
    return each_once(
        (a, b), lambda x, y: f"if(isnan({x}) OR isnan({y}), {sign == '<>'}, {x} {sign} {y})"
    )


@built_in
def java_byte(value: Argument) -> str:
    return wrapped(f"java_int({value})", 8)


@built_in
def java_short(value: Argument) -> str:
    return wrapped(f"java_int({value})", 16)


@built_in
def java_int(value: Argument) -> str:
    """A whole number wraps at 32 bits. A float is cut, and stops at the least and the most."""
    return _whole(value, 32, "BIGINT")


@built_in
def java_long(value: Argument) -> str:
    return _whole(value, 64, "HUGEINT")


def _whole(value: Argument, bits: int, roomy: str) -> str:
    if schema.is_integer(value.type):
        return wrapped(_widened(value.tree, roomy), bits)
    half = 2 ** (bits - 1)
    return once(
        f"CAST({value} AS DOUBLE)",
        lambda x: (
            f"CASE WHEN isnan({x}) THEN 0 WHEN {x} >= {half}e0 THEN {half - 1} "
            f"WHEN {x} <= -{half}e0 THEN -{half} ELSE CAST(trunc({x}) AS BIGINT) END"
        ),
    )


def _widened(tree: Tree, kind: str) -> str:
    """The arithmetic, done in a type in which it does not overflow."""
    if (operator := syntax.function_name(tree)) not in ("+", "-", "*", "//", "abs"):
        return f"CAST({syntax.render(tree)} AS {kind})"
    *left, right = (_widened(each, kind) for each in syntax.arguments(tree))
    return f"({''.join(left)} {operator} ({right}))"


def wrapped(number: str, bits: int) -> str:
    half = 2 ** (bits - 1)
    return f"CAST(xor({number} & {2 * half - 1}, {half}) - {half} AS BIGINT)"


@macro
def java_float(value: str) -> str:
    """A float of 32 bits, which is infinity if the value is too large."""
    return f"coalesce(try_cast({value} AS FLOAT4), sign({value}) * 'inf'::float4)"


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
