"""Java's BigDecimal."""

from decimal import Decimal

from rowmill.dialects.java_decimals import ROUNDINGS
from rowmill.importers.java.conversions import dereferenced, to_string
from rowmill.importers.java.forms import PLACES, forms
from rowmill.importers.java.methods import FIELDS, method
from rowmill.importers.java.values import (
    DECIMAL,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    STRING,
    Kind,
    Type,
    Value,
    constant,
)

_ROUNDING, _CONTEXT = Type(Kind.ROUNDING), Type(Kind.MATH_CONTEXT)
_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_CONTEXTS = {"DECIMAL32": "7 half_even", "DECIMAL64": "16 half_even", "DECIMAL128": "34 half_even"}

for _number, _name in enumerate(ROUNDINGS):
    FIELDS[f"RoundingMode.{_name.upper()}"] = constant(_name, _ROUNDING)
    FIELDS[f"BigDecimal.ROUND_{_name.upper()}"] = constant(_number, INT)
for _name, _digits in {"ZERO": "0", "ONE": "1", "TEN": "10"}.items():
    FIELDS[f"BigDecimal.{_name}"] = constant(_digits, DECIMAL)
for _name, _digits in (_CONTEXTS | {"UNLIMITED": "0 half_up"}).items():
    FIELDS[f"MathContext.{_name}"] = constant(_digits, _CONTEXT)

forms(
    _CONTEXT,
    {
        "MathContext.new(int)": "{0} || ' half_up'",
        "MathContext.new(int, RoundingMode)": "{0} || ' ' || {1}",
    },
)
forms(
    DECIMAL,
    {
        "BigDecimal.new(double)": "java_exact_decimal({0})",
        "BigDecimal.valueOf(long, int)": "java_decimal_shift({0}::text, -{1})",
        "BigDecimal#add(BigDecimal)": "java_decimal_add({0}, {1})",
        "BigDecimal#subtract(BigDecimal)": "java_decimal_subtract({0}, {1})",
        "BigDecimal#multiply(BigDecimal)": "java_decimal_multiply({0}, {1})",
        "BigDecimal#divide(BigDecimal)": "java_decimal_divide({0}, {1})",
        "BigDecimal#remainder(BigDecimal)": "java_decimal_within({0}, '%', {1}, '0')",
        "BigDecimal#pow(int)": "java_decimal_power({0}, {1})",
        "BigDecimal#negate()": "java_decimal_negate({0})",
        "BigDecimal#plus()": "{0}",
        "BigDecimal#abs()": "ltrim({0}, '-')",
        "BigDecimal#min(BigDecimal)": "java_decimal_least({0}, {1})",
        "BigDecimal#max(BigDecimal)": "java_decimal_greatest({0}, {1})",
        "BigDecimal#setScale(int)": "java_decimal_round({0}, {1}, 'unnecessary')",
        "BigDecimal#round(MathContext)": "java_decimal_within({0}, 'round', '0', {1})",
        "BigDecimal#stripTrailingZeros()": "java_decimal_strip({0})",
        "BigDecimal#movePointLeft(int)": "java_decimal_shift({0}, -{1})",
        "BigDecimal#movePointRight(int)": "java_decimal_shift({0}, {1})",
        **{
            f"BigDecimal#{name}(BigDecimal, MathContext)": (
                f"java_decimal_within({{0}}, '{sign}', {{1}}, {{2}})"
            )
            for name, sign in _OPERATORS.items()
        },
    },
)
for _mode in ("int", "RoundingMode"):
    forms(
        DECIMAL,
        {
            f"BigDecimal#setScale(int, {_mode})": "java_decimal_round({0}, {1}, {2})",
            f"BigDecimal#divide(BigDecimal, {_mode})": (
                "java_decimal_divide({0}, {1}, rounding := {2})"
            ),
            f"BigDecimal#divide(BigDecimal, int, {_mode})": (
                "java_decimal_divide({0}, {1}, {2}, {3})"
            ),
        },
    )
forms(
    INT,
    {
        "BigDecimal#compareTo(BigDecimal)": "java_decimal_compare({0}, {1})",
        "BigDecimal#signum()": "java_decimal_compare({0}, '0')",
        "BigDecimal#scale()": "length(split_part({0}, '.', 2))",
        "BigDecimal#precision()": "greatest(length(replace(ltrim({0}, '-0.'), '.', '')), 1)",
    },
    PLACES,
)
forms(INT, {"BigDecimal#intValue()": "java_decimal_whole({0}, 32)"})
forms(LONG, {"BigDecimal#longValue()": "java_decimal_whole({0}, 64)"})
forms(DOUBLE, {"BigDecimal#doubleValue()": "{0}::double"})
forms(FLOAT, {"BigDecimal#floatValue()": "{0}::float4"})
forms(STRING, {"BigDecimal#toPlainString()": "{0}"})


@method("BigDecimal.new(String)")
def from_text(text: Value) -> Value:
    digits = text.constant
    is_plain = isinstance(digits, str) and digits.isascii() and digits.replace(".", "", 1).isdigit()
    if is_plain:
        return constant(f"{Decimal(digits):f}", DECIMAL)
    return Value(f"java_decimal({dereferenced(text).sql})", DECIMAL, never_null=True)


@method("BigDecimal.new(long)", "BigDecimal.valueOf(long)")
def from_whole(number: Value) -> Value:
    if number.is_constant:
        return constant(str(number.constant), DECIMAL)
    return Value(f"{number}::text", DECIMAL, never_null=True)


@method("BigDecimal.valueOf(double)")
def from_double(number: Value) -> Value:
    return from_text(to_string(number))
