"""Java's Math, which gives NaN or infinity where DuckDB fails, and its parsing of numbers."""

import re
import unicodedata

from rowmill.dialects.java_arithmetic import wrapped
from rowmill.dialects.macros import macro
from rowmill.model.functions import pure

_NAN, _INFINITY = "'nan'::double", "'inf'::double"
_LOGARITHM = f"WHEN {{x}} = 0 THEN -{_INFINITY} WHEN {{x}} < 0 THEN {_NAN}"
_OF_ONE = {
    "sqrt": f"WHEN {{x}} < 0 THEN {_NAN} ELSE sqrt({{x}})",
    "log": f"{_LOGARITHM} ELSE ln({{x}})",
    "log10": f"{_LOGARITHM} ELSE log10({{x}})",
    **{
        name: f"WHEN isfinite({{x}}) THEN {name}({{x}}) ELSE {{x}} * {_NAN}"
        for name in ("sin", "cos", "tan")
    },
    **{name: f"WHEN abs({{x}}) > 1 THEN {_NAN} ELSE {name}({{x}})" for name in ("asin", "acos")},
    "signum": "WHEN {x} = 0 OR isnan({x}) THEN {x} ELSE sign({x})",
    "rint": "WHEN abs({x} % 1) = 0.5 THEN round({x} / 2) * 2 ELSE round({x})",
    "half_up": "WHEN {x} - floor({x}) >= 0.5 THEN floor({x}) + 1 ELSE floor({x})",
}


def _register(name: str, clauses: str) -> None:
    def write(x: str) -> str:
        return f"CASE {clauses.format(x=x)} END"

    write.__name__ = f"java_{name}"
    macro(write)


for _name, _clauses in _OF_ONE.items():
    _register(_name, _clauses)


@macro
def java_pow(a: str, b: str) -> str:
    return f"""CASE
        WHEN {a} = 0 AND {b} < 0 THEN if({b} % 2 = -1 AND signbit({a}), -{_INFINITY}, {_INFINITY})
        WHEN abs({a}) = 1 AND NOT isfinite({b}) THEN {_NAN}
        ELSE pow({a}, {b})
    END"""


@macro
def java_min(a: str, b: str) -> str:
    """Of floats. NaN wins, and -0.0 is less than 0.0."""
    return f"if(if(isnan({a}) <> isnan({b}), isnan({a}), {_order(a, b)} < 0), {a}, {b})"


@macro
def java_max(a: str, b: str) -> str:
    return f"if({_order(a, b)} > 0, {a}, {b})"


def _order(a: str, b: str) -> str:
    zeros = f"signbit({b})::int - signbit({a})::int"
    return f"CASE WHEN {a} < {b} THEN -1 WHEN {a} > {b} THEN 1 WHEN {a} = 0 THEN {zeros} ELSE 0 END"


@macro
def java_compare_floats(a: str, b: str) -> str:
    """As Double.compare, to which NaN is the largest."""
    return _order(a, b)


@macro
def java_floor_mod(a: str, b: str) -> str:
    return f"{a} % {b} + if(sign({a} % {b}) = -sign({b}), {b}, 0)"


@macro
def java_floor_div(a: str, b: str) -> str:
    return wrapped(f"({a}::hugeint // {b} - (sign({a} % {b}) = -sign({b}))::int)", 64)


@macro
def java_in_radix(number: str, radix: str) -> str:
    """With a minus sign. A radix that has no digits stands for 10."""
    base = f"if({radix} BETWEEN 2 AND 36, {radix}, 10)"
    return f"_in_radix({number}, {base})"


@pure("text")
def _in_radix(number: int, radix: int) -> str:
    digits, rest = "", abs(number)
    while rest:
        rest, digit = divmod(rest, radix)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return "-" * (number < 0) + (digits or "0")


@macro
def java_from_radix(text: str, radix: str, bits: str) -> str:
    return f"_from_radix(coalesce({text}, ''), {radix}, {bits})"


@pure("integer")
def _from_radix(text: str, radix: int, bits: int) -> int:
    found = re.fullmatch(r"[-+]?([\da-zA-Z]{1,400})", text)
    is_number = found and 2 <= radix <= 36 and all(int(each, 36) < radix for each in found[1])
    if is_number and -(2 ** (bits - 1)) <= int(text, radix) < 2 ** (bits - 1):
        return int(text, radix)
    raise ValueError(f'NumberFormatException: For input string: "{text}" under radix {radix}')


@macro
def java_numeric_value(character: str) -> str:
    """As Character.getNumericValue."""
    is_digit = f"{character} BETWEEN '0' AND '9'"
    return f"if({is_digit}, unicode({character}) - 48, _numeric_value({character}))"


@pure("integer")
def _numeric_value(character: str) -> int:
    if re.fullmatch("[a-zA-Zａ-ｚＡ-Ｚ]", character):  # noqa: RUF001
        return int(unicodedata.normalize("NFKC", character), 36)
    value = unicodedata.numeric(character, -1)
    return int(value) if value % 1 == 0 else -2
