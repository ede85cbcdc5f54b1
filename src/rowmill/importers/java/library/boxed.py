"""The classes of Java's primitives: Integer, Double, Boolean, Character and the others."""

import math
import sys
from functools import partial

from rowmill.importers.java import arithmetic, logic
from rowmill.importers.java.conversions import boxed, cast, to_string, unboxed
from rowmill.importers.java.forms import forms
from rowmill.importers.java.methods import FIELDS, method
from rowmill.importers.java.values import (
    BITS,
    BOOLEAN,
    CHAR,
    DOUBLE,
    FLOAT,
    FLOATING,
    INT,
    NUMBERS,
    PRIMITIVES,
    RANGES,
    STRING,
    Kind,
    Type,
    Value,
    constant,
)

_READERS = {
    Kind.BYTE: "talend_byte({}, required := true, decode := false)",
    Kind.SHORT: "talend_short({}, required := true)",
    Kind.INT: "talend_integer({}, required := true)",
    Kind.LONG: "talend_long({}, required := true)",
    Kind.FLOAT: "talend_float({}, required := true)",
    Kind.DOUBLE: "talend_double({}, required := true)",
    Kind.BOOLEAN: "coalesce(lower({}) = 'true', false)",
}
_FLOAT_LIMITS = {FLOAT: (1.4e-45, 3.4028235e38), DOUBLE: (5e-324, sys.float_info.max)}
_SPACES = (
    r"\t-\r\x1c-\x20\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}"
)
_CLASSES = {
    "isDigit": r"\p{Nd}",
    "isLetter": r"\pL",
    "isLetterOrDigit": r"[\pL\p{Nd}]",
    "isUpperCase": r"[\p{Lu}Ⅰ-ⅯⒶ-Ⓩ]",  # noqa: RUF001
    "isLowerCase": r"[\p{Ll}ªºⅰ-ⅿⓐ-ⓩ]",
    "isWhitespace": f"[{_SPACES}]",
    "isSpaceChar": r"\pZ",
}


def _parsed(kind: Type, text: Value, radix: Value | None = None) -> Value:
    if radix and radix.constant != 10:
        return Value(
            f"java_from_radix({text.sql}, {radix.sql}, {BITS[kind.kind]})", kind, never_null=True
        )
    return Value(_READERS[kind.kind].format(text.sql), kind, never_null=True)


def _converted(kind: Type, value: Value) -> Value:
    return cast(unboxed(value), kind)


def _order(a: Value, b: Value) -> Value:
    """As compareTo, which for the small types gives the difference."""
    a, b = unboxed(a), unboxed(b)
    if a.kind in (Kind.BYTE, Kind.SHORT, Kind.CHAR):
        return arithmetic.binary("-", a, b)
    if a.kind in FLOATING:
        return Value(f"java_compare_floats({a.sql}, {b.sql})", INT, bounds=(-1, 1))
    return Value(f"sign({a}::hugeint - {b}::hugeint)::bigint", INT, bounds=(-1, 1))


def _sum(a: Value, b: Value) -> Value:
    return arithmetic.settled(arithmetic.binary("+", a, b))


def _register(word: str, kind: Kind) -> None:
    own, primitive = Type(kind), Type(kind, is_primitive=True)
    method(f"{kind}.valueOf({word})", f"{kind}.new({word})")(boxed)
    method(f"{kind}.toString({word})")(to_string)
    method(f"{kind}.compare({word}, {word})", f"{kind}#compareTo({kind})")(_order)
    for other, wanted in PRIMITIVES.items():
        if wanted is kind or {wanted, kind} <= {*NUMBERS}:
            method(f"{kind}#{other}Value()")(partial(_converted, Type(wanted, is_primitive=True)))
    if kind in _READERS:
        method(f"{kind}.new(String)")(partial(_parsed, own))
        for given in ("String", "String, int") if kind in BITS else ("String",):
            method(f"{kind}.valueOf({given})")(partial(_parsed, own))
            method(f"{kind}.parse{word.title()}({given})")(partial(_parsed, primitive))
    if kind in NUMBERS[2:]:
        method(f"{kind}.sum({word}, {word})")(_sum)
    if kind in BITS:
        FIELDS[f"{kind}.MIN_VALUE"] = constant(RANGES[kind][0], primitive)
        FIELDS[f"{kind}.MAX_VALUE"] = constant(RANGES[kind][1], primitive)


for _word, _kind in PRIMITIVES.items():
    _register(_word, _kind)

for _type, (_least, _most) in _FLOAT_LIMITS.items():
    _values = {
        "MIN_VALUE": _least,
        "MAX_VALUE": _most,
        "NaN": math.nan,
        "POSITIVE_INFINITY": math.inf,
        "NEGATIVE_INFINITY": -math.inf,
    }
    FIELDS.update({f"{_type.kind}.{name}": constant(x, _type) for name, x in _values.items()})
    for _name, _function in {
        "isNaN": "isnan",
        "isInfinite": "isinf",
        "isFinite": "isfinite",
    }.items():
        forms(BOOLEAN, {f"{_type.kind}.{_name}({_type.kind.lower()})": f"{_function}({{0}})"})
    forms(
        BOOLEAN, {f"{_type.kind}#isNaN()": "isnan({0})", f"{_type.kind}#isInfinite()": "isinf({0})"}
    )

FIELDS.update(
    {
        "Boolean.TRUE": constant(True, Type(Kind.BOOLEAN)),
        "Boolean.FALSE": constant(False, Type(Kind.BOOLEAN)),
        "Character.MIN_VALUE": constant("\0", CHAR),
        "Character.MAX_VALUE": constant("\uffff", CHAR),
    }
)
method("Float.new(double)")(lambda number: boxed(cast(number, FLOAT)))
method("Integer#hashCode()")(unboxed)
for _name, _operator in {"And": "&", "Or": "|", "Xor": "^"}.items():
    method(f"Boolean.logical{_name}(boolean, boolean)")(partial(logic.of_both, _operator))

forms(
    STRING,
    {
        "Integer.toString(int, int)": "java_in_radix({0}, {1})",
        "Long.toString(long, int)": "java_in_radix({0}, {1})",
        **{
            f"{owner}.to{name}String({word})": f"format('{{:{code}}}', {{0}} & {mask})"
            for owner, word, mask in (("Integer", "int", 2**32 - 1), ("Long", "long", 2**64 - 1))
            for name, code in {"Hex": "x", "Octal": "o", "Binary": "b"}.items()
        },
    },
)
forms(
    BOOLEAN,
    {
        f"Character.{name}(char)": f"regexp_full_match({{0}}, '{pattern}')"
        for name, pattern in _CLASSES.items()
    },
)
forms(
    CHAR,
    {
        "Character.toUpperCase(char)": "replace(upper({0}), 'ẞ', 'ß')",
        "Character.toLowerCase(char)": "lower({0})",
    },
)
forms(INT, {"Character.getNumericValue(char)": "java_numeric_value({0})"})
