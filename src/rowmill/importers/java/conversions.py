"""How Java turns a value of one type into another."""

import math
from dataclasses import replace

from rowmill.importers.java.values import (
    FLOATING,
    INT,
    NUMBERS,
    PRIMITIVES,
    RANGES,
    STRING,
    WHOLE,
    Kind,
    Type,
    Value,
    constant,
    shortest,
)
from rowmill.importers.translated import Untranslatable

NUMERIC = (*NUMBERS, Kind.CHAR)
BOXING, _AS_OBJECT = 100, 10
_KEYWORDS = {kind: keyword for keyword, kind in PRIMITIVES.items()}
_EXACT_IN_A_DOUBLE = 2**53


def distance(own: Type, wanted: Type) -> int | None:
    """How far a call must go to pass the one as the other. None if it cannot."""
    boxing = BOXING * (own.is_primitive != wanted.is_primitive)
    if own.kind is wanted.kind:
        return boxing
    if wanted.kind is Kind.OBJECT:
        return boxing + _AS_OBJECT
    if own.kind is Kind.NULL:
        return None if wanted.is_primitive else 0
    if wanted.is_primitive and own.kind in NUMERIC and wanted.kind in NUMBERS:
        start = Kind.SHORT if own.kind is Kind.CHAR else own.kind
        steps = NUMBERS.index(wanted.kind) - NUMBERS.index(start)
        return boxing + steps if steps > 0 else None
    return None


def assigned(value: Value, wanted: Type) -> Value:
    """As `wanted x = value;`. An Object keeps the type that it is known to have."""
    if distance(value.type, wanted) is None and not is_constant_of(value, wanted.kind):
        raise Untranslatable(f"Java cannot assign a {value.kind} to a {wanted.kind}")
    if wanted.kind is Kind.OBJECT:
        return value
    if value.kind is Kind.NULL:
        return constant(None, wanted)
    value = dereferenced(value) if wanted.is_primitive else value
    if value.kind is not wanted.kind:
        value = _as_number(value, wanted.kind)
    return replace(value, type=wanted, never_null=not value.may_be_null)


def is_constant_of(value: Value, kind: Kind) -> bool:
    """Whether it is a constant that Java narrows to a byte, a short or a char with no cast."""
    is_small = value.kind in (Kind.INT, Kind.SHORT, Kind.CHAR) and value.type.is_primitive
    if not (is_small and value.is_constant and kind in (Kind.BYTE, Kind.SHORT, Kind.CHAR)):
        return False
    return fits(_as_number(value, Kind.INT), kind)


def cast(value: Value, wanted: Type) -> Value:
    """As `(wanted) value`."""
    if value.type.is_primitive and wanted.is_primitive and {value.kind, wanted.kind} <= {*NUMERIC}:
        return _as_number(value, wanted.kind)
    if value.kind is Kind.OBJECT and wanted.kind is not Kind.OBJECT:
        known = Type(wanted.kind)
        if value.constant is None:
            return assigned(constant(None, known), wanted)
        value = Value(f"cast({value.sql} as {wanted.held_as})", known, template=value.template)
    if distance(value.type, wanted) is None:
        raise Untranslatable(f"Java cannot cast a {value.kind} to a {wanted.kind}")
    return boxed(value) if wanted.kind is Kind.OBJECT else assigned(value, wanted)


def boxed(value: Value) -> Value:
    return replace(value, type=Type(value.kind), never_null=not value.may_be_null)


def unboxed(value: Value) -> Value:
    return replace(dereferenced(value), type=Type(value.kind, is_primitive=True))


def dereferenced(value: Value) -> Value:
    """The value, which fails its row if it is null."""
    if not value.may_be_null:
        return value
    sql = f"java_not_null({value.sql})"
    return Value(sql, value.type, template=value.template, never_null=True, bounds=value.bounds)


def promoted(*values: Value) -> Type:
    """The type in which Java does arithmetic on these."""
    if others := [each.kind for each in values if each.kind not in NUMERIC]:
        raise Untranslatable(f"Java does no arithmetic on a {others[0]}")
    kinds = [Kind.INT, *(each.kind for each in values if each.kind in NUMBERS)]
    return Type(max(kinds, key=NUMBERS.index), is_primitive=True)


def fits(value: Value, kind: Kind) -> bool:
    return RANGES[kind][0] <= value.range[0] and value.range[1] <= RANGES[kind][1]


def in_range(number: int, kind: Kind) -> int:
    least, most = RANGES[kind]
    return (number - least) % (most - least + 1) + least


def wrapped(value: Value, kind: Kind | None = None) -> Value:
    """A whole number whose bounds may lie outside a type, by default its own, as one of it."""
    wanted = Type(kind or value.kind, is_primitive=True)
    if value.is_constant:
        return constant(in_range(value.constant, wanted.kind), wanted)
    if fits(value, wanted.kind):
        return replace(value, type=wanted, bounds=value.range)
    return Value(f"java_{_KEYWORDS[wanted.kind]}({value.sql})", wanted)


def _as_number(value: Value, kind: Kind) -> Value:
    """A number or a character that is not null, as another."""
    wanted = Type(kind, is_primitive=True)
    if value.kind is kind:
        return value
    if value.kind is Kind.CHAR:
        code = Value(f"unicode({value.sql})", INT, bounds=RANGES[Kind.CHAR])
        return _as_number(constant(ord(value.constant), INT) if value.is_constant else code, kind)
    if kind in FLOATING:
        return _as_float(value, wanted)
    if value.kind in FLOATING:
        value = _cut(value, Kind.LONG if kind is Kind.LONG else Kind.INT)
    if kind is not Kind.CHAR:
        return wrapped(value, kind)
    if value.is_constant and not 0xD800 <= (unit := in_range(value.constant, kind)) <= 0xDFFF:
        return constant(chr(unit), wanted)
    return Value(f"chr({value.sql if fits(value, kind) else f'{value} & 65535'})", wanted)


def _as_float(value: Value, wanted: Type) -> Value:
    is_whole = value.kind in WHOLE
    if value.is_constant and not (is_whole and abs(value.constant) > _EXACT_IN_A_DOUBLE):
        return constant(float(value.constant), wanted)
    if value.kind is Kind.DOUBLE:
        return Value(f"java_float({value.sql})", wanted)
    return Value(f"{value}::{wanted.held_as}", wanted, bounds=value.range if is_whole else None)


def _cut(value: Value, kind: Kind) -> Value:
    wanted, (least, most) = Type(kind, is_primitive=True), RANGES[kind]
    if not value.is_constant:
        return Value(f"java_{_KEYWORDS[kind]}({value.sql})", wanted)
    number = 0 if math.isnan(value.constant) else max(least, min(value.constant, most))
    return constant(int(number), wanted)


def as_text(value: Value) -> Value:
    """As `"" + value`."""
    text = to_string(value)
    if text.constant is None:
        return constant("null", STRING)
    if not text.may_be_null:
        return text
    return Value(f"coalesce({text.sql}, 'null')", STRING, template=text.template, never_null=True)


def to_string(value: Value) -> Value:
    """As `value.toString()`, but null for null."""
    if value.constant is None:
        return constant(None, STRING)
    if value.is_constant and (known := _printed(value)) is not None:
        return constant(known, STRING)
    if value.kind in (Kind.STRING, Kind.CHAR, Kind.DOCUMENT, Kind.UUID, Kind.BUILDER):
        sql = value.sql
    elif value.kind in (Kind.BOOLEAN, *WHOLE):
        sql = f"{value}::text"
    elif value.kind in (*FLOATING, Kind.DATE, Kind.OBJECT):
        sql = f"java_string({value.sql})"
    elif value.kind is Kind.LOCAL_DATE:
        sql = f"strftime({value.sql}, '%Y-%m-%d')"
    elif value.kind is Kind.DECIMAL:
        sql = f"java_decimal_text({value.sql})"
    else:
        raise Untranslatable(f"a {value.kind} as text is not supported")
    template = None if value.kind in (*FLOATING, Kind.DATE) else value.template
    return Value(sql, STRING, template=template, never_null=not value.may_be_null)


def _printed(value: Value) -> str | None:
    known = value.constant
    if value.kind in FLOATING:
        digits = shortest(known) if value.kind is Kind.FLOAT else repr(known)
        return digits if known == 0 or 1e-3 <= abs(known) < 1e7 else None
    if value.kind in (Kind.STRING, Kind.CHAR):
        return str(known)
    return str(known).lower() if value.kind in (Kind.BOOLEAN, *WHOLE) else None
