"""How Java turns a value of one type into another."""

from dataclasses import replace

from rowmill.importers.java.values import NUMBERS, STRING, WHOLE, Kind, Type, Value, constant
from rowmill.importers.translated import Untranslatable

_BOXING, _AS_OBJECT = 10, 20


def distance(own: Type, wanted: Type) -> int | None:
    """How far a call must go to pass the one as the other. None if it cannot."""
    if own.kind is Kind.NULL:
        return None if wanted.is_primitive else 0
    if wanted.kind is Kind.OBJECT:
        return 0 if own == wanted else _AS_OBJECT
    boxing = _BOXING * (own.is_primitive != wanted.is_primitive)
    if own.kind is wanted.kind:
        return boxing
    if wanted.is_primitive and own.kind in NUMBERS and wanted.kind in NUMBERS:
        steps = NUMBERS.index(wanted.kind) - NUMBERS.index(own.kind)
        return boxing + steps if steps > 0 else None
    return None


def assigned(value: Value, wanted: Type) -> Value:
    """As `wanted x = value;`. An Object keeps the type that it is known to have."""
    if distance(value.type, wanted) is None:
        raise Untranslatable(f"Java cannot assign a {value.kind} to a {wanted.kind}")
    if wanted.kind is Kind.OBJECT:
        return value
    if value.kind is Kind.NULL:
        return constant(None, wanted)
    value = dereferenced(value) if wanted.is_primitive else value
    if value.type.held_as != wanted.held_as:
        return Value(f"{value}::{wanted.held_as}", wanted)
    return replace(value, type=wanted, never_null=not value.may_be_null)


def cast(value: Value, wanted: Type) -> Value:
    """As `(wanted) value`."""
    return assigned(value, wanted)


def dereferenced(value: Value) -> Value:
    """The value, which fails its row if it is null."""
    if not value.may_be_null:
        return value
    return Value(f"java_not_null({value.sql})", value.type, never_null=True)


def as_text(value: Value) -> Value:
    """As `"" + value`."""
    if value.kind not in (Kind.STRING, Kind.CHAR, Kind.BOOLEAN, *WHOLE):
        raise Untranslatable(f"a {value.kind} as text is not supported")
    text = value.sql if value.type.held_as == "text" else f"{value}::text"
    sql = f"coalesce({text}, 'null')" if value.may_be_null else text
    return Value(sql, STRING, template=value.template, never_null=True)
