"""Java's operators on numbers, and + on strings.

A whole result may have bounds outside its type, so that a chain of sums and products is wrapped
once, at its end. `settled` makes it a value of Java's.
"""

import math
import operator as python
import re
from collections.abc import Callable, Sequence
from typing import Any

from rowmill.importers.java.conversions import as_text, assigned, fits, promoted, unboxed, wrapped
from rowmill.importers.java.precedence import Level, level, operand
from rowmill.importers.java.values import (
    BITS,
    FLOATING,
    INT,
    STRING,
    WHOLE,
    Kind,
    Type,
    Value,
    constant,
)
from rowmill.importers.translated import Untranslatable

SHIFTS = ("<<", ">>", ">>>")
_CHAINED: dict[str, Callable[[Any, Any], Any]] = {"+": python.add, "-": python.sub, "*": python.mul}
_BITWISE = {"&": python.and_, "|": python.or_, "^": python.xor}
_MOST_JOINED = 8
"""With more parts, a concatenation is one call, since each || nests one deeper."""


def settled(value: Value) -> Value:
    return wrapped(value) if value.kind in WHOLE and not fits(value, value.kind) else value


def concatenated(parts: Sequence[Value]) -> Value:
    texts: list[Value] = []
    for text in map(as_text, parts):
        if texts and text.is_constant and texts[-1].is_constant:
            text = constant(texts.pop().constant + text.constant, STRING)
        texts.append(text)
    texts = [each for each in texts if each.constant != ""] or texts
    if len(texts) == 1:
        return texts[0]
    templates = [each.template for each in texts]
    template = None if None in templates else "".join(filter(None, templates))
    if len(texts) > _MOST_JOINED:
        sql = f"concat({', '.join(each.sql for each in texts)})"
    else:
        sql = " || ".join(_joinable(each.sql) for each in texts)
    return Value(sql, STRING, template=template, never_null=True)


def _joinable(text: str) -> str:
    return text if level(text) is Level.CONCATENATION else operand(text, Level.SIGN)


def unary(operator: str, value: Value) -> Value:
    kind = promoted(value)
    value = _as_operand(value, kind)
    if operator == "+":
        return value
    if operator == "~":
        return binary("^", value, constant(-1, INT))
    if kind.kind in FLOATING:
        return constant(-value.constant, kind) if value.is_constant else Value(f"-{value}", kind)
    if value.is_constant:
        return wrapped(constant(-value.constant, kind))
    value = settled(value)
    least, most = value.range
    return _exact(f"-{value}", kind, (-most, -least), f"-{value}::bigint")


def binary(operator: str, left: Value, right: Value) -> Value:
    if operator in SHIFTS:
        return _shifted(operator, settled(left), settled(right))
    kind = promoted(left, right)
    a, b = _as_operand(left, kind), _as_operand(right, kind)
    if kind.kind in FLOATING:
        return _of_floats(operator, a, b)
    if operator in _CHAINED:
        return _chained(operator, a, b)
    a, b = settled(a), settled(b)
    return _bitwise(operator, a, b) if operator in _BITWISE else _divided(operator, a, b)


def _as_operand(value: Value, kind: Type) -> Value:
    return unboxed(value) if value.kind is kind.kind else assigned(settled(value), kind)


def float_operands(a: Value, b: Value) -> tuple[str, str]:
    """Beside a float, a short constant needs no cast."""

    def written(own: Value, other: Value) -> str:
        digits = re.fullmatch(r"(-?[\d.]+?)(\.0)?::\w+", own.sql)
        is_plain = digits and own.is_constant and own.sql[:4] != "-0.0" and not other.is_constant
        return digits[1] if digits and is_plain else own.sql

    return written(a, b), written(b, a)


def _infix(a: str, operator: str, b: str) -> str:
    own = Level.SUM if operator in "+-" else Level.PRODUCT
    return f"{operand(a, own)} {operator} {operand(b, own + 1)}"


def _of_floats(operator: str, a: Value, b: Value) -> Value:
    if operator in _BITWISE:
        raise Untranslatable(f"Java has no {operator} for a {a.kind}")
    x, y = float_operands(a, b)
    if operator not in _CHAINED and not (b.is_constant and b.constant):
        return Value(
            f"java_{'divide' if operator == '/' else 'remainder'}({a.sql}, {b.sql})", a.type
        )
    if a.is_constant and b.is_constant and math.isfinite(a.constant):
        compute = {**_CHAINED, "/": python.truediv, "%": math.fmod}[operator]
        return constant(compute(a.constant, b.constant), a.type)
    return Value(_infix(x, operator, y), a.type)


def _chained(operator: str, a: Value, b: Value) -> Value:
    def bounds() -> tuple[int, int]:
        corners = [_CHAINED[operator](x, y) for x in a.range for y in b.range]
        return min(corners), max(corners)

    if a.is_constant and b.is_constant:
        return wrapped(constant(bounds()[0], a.type))
    # java_int() and java_long() compute with twice the bits of their results.
    if max(map(abs, bounds())) >= 2 ** (2 * BITS[a.kind] - 1):
        a, b = settled(a), settled(b)
    is_wide = not all(fits(each, Kind.INT) for each in (a, b))
    wide = _infix(a.sql if is_wide else f"{a}::bigint", operator, b.sql)
    result = _exact(_infix(a.sql, operator, b.sql), a.type, bounds(), wide)
    if fits(result, a.kind) and not (fits(a, a.kind) and fits(b, a.kind)):
        return _chained(operator, settled(a), settled(b))
    return result


def _exact(sql: str, kind: Type, bounds: tuple[int, int], wide: str) -> Value:
    """`wide` is for a long that is not wrapped, since DuckDB gives small numbers 32 bits."""
    result = Value(sql, kind, bounds=bounds)
    is_wide = fits(result, kind.kind) and not fits(result, Kind.INT)
    return Value(wide, kind, bounds=bounds) if is_wide else result


def _divided(operator: str, a: Value, b: Value) -> Value:
    if a.is_constant and b.is_constant and b.constant:
        quotient = abs(a.constant) // abs(b.constant) * (-1 if a.constant * b.constant < 0 else 1)
        exact = quotient if operator == "/" else a.constant - quotient * b.constant
        return wrapped(constant(exact, a.type))
    least, most = a.range
    if operator == "%":
        largest = max(1, *map(abs, b.range)) - 1
        bounds = -largest * (least < 0), largest * (most > 0)
        return Value(_infix(a.sql, "%", b.sql), a.type, bounds=bounds)
    divisor = max(b.range[0], 1)
    corners = [0, least // divisor, most // divisor, *([-least, -most] * (b.range[0] < 0))]
    sql = _infix(a.sql, "//", b.sql)
    return _exact(
        sql,
        a.type,
        (min(corners), max(corners)),
        _infix(f"{a}::bigint", "//", b.sql) if fits(a, Kind.INT) else sql,
    )


def _bitwise(operator: str, a: Value, b: Value) -> Value:
    if a.is_constant and b.is_constant:
        return constant(_BITWISE[operator](a.constant, b.constant), a.type)
    if operator == "^":
        return Value(f"xor({a.sql}, {b.sql})", a.type)
    masks = [each.range[1] for each in (a, b) if operator == "&" and each.range[0] >= 0]
    return Value(f"{a} {operator} {b}", a.type, bounds=(0, min(masks)) if masks else None)


def _shifted(operator: str, left: Value, right: Value) -> Value:
    a, count = assigned(left, promoted(left)), assigned(right, promoted(right))
    if a.kind in FLOATING or count.kind in FLOATING:
        raise Untranslatable(f"Java has no {operator} for a float")
    bits = BITS[a.kind]
    count = _bitwise("&", count, constant(bits - 1, count.type))
    roomy = "bigint" if a.kind is Kind.INT else "hugeint"
    if a.is_constant and count.is_constant:
        start = a.constant % 2**bits if operator == ">>>" else a.constant
        exact = start << count.constant if operator == "<<" else start >> count.constant
        return wrapped(constant(exact, a.type))
    if operator == ">>":
        return Value(
            f"{a}::bigint >> {count}" if a.kind is Kind.LONG else f"{a} >> {count}", a.type
        )
    if operator == "<<":
        factor = str(2**count.constant) if count.is_constant else f"(1::{roomy} << {count})"
        sql = _infix(a.sql, "*", factor)
    else:
        sql = f"({a} & {2**bits - 1}) >> {count}"
    return wrapped(Value(sql, a.type, bounds=(0, 2**bits)))
