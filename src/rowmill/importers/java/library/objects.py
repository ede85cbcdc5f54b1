"""What every object can do, and java.util.Objects."""

from rowmill.importers.java import logic
from rowmill.importers.java.conversions import as_text, boxed, dereferenced, to_string
from rowmill.importers.java.forms import left_out
from rowmill.importers.java.methods import method
from rowmill.importers.java.values import FLOATING, PRIMITIVES, Kind, Value
from rowmill.importers.translated import Untranslatable

_BY_VALUE = {*PRIMITIVES.values(), Kind.STRING, Kind.DECIMAL, Kind.DATE, Kind.UUID}

method("String.valueOf(Object)", "Objects.toString(Object)")(as_text)
method("Objects.isNull(Object)")(logic.is_null)


@method("Object#toString()")
def printed(value: Value) -> Value:
    return to_string(value)


@method("Objects.toString(Object, String)")
def printed_or(value: Value, otherwise: Value) -> Value:
    return logic.or_else(to_string(value), otherwise)


@method("Objects.nonNull(Object)")
def is_not_null(value: Value) -> Value:
    return logic.negated(logic.is_null(value))


@method("Objects.requireNonNull(Object)", "Objects.requireNonNull(Object, String)")
def required(value: Value, *message: Value) -> Value:
    left_out(*message)
    return boxed(dereferenced(value))


@method("Objects.requireNonNullElse(Object, Object)")
def required_or(value: Value, otherwise: Value) -> Value:
    return dereferenced(logic.or_else(value, otherwise))


@method("Object#equals(Object)", "Objects.equals(Object, Object)")
def equals(a: Value, b: Value) -> Value:
    if a.constant is None or b.constant is None:
        return logic.is_null(a if b.constant is None else b)
    if {a.kind, b.kind} == {Kind.OBJECT, Kind.STRING}:
        return logic.is_same(to_string(a), to_string(b))
    if not {a.kind, b.kind} <= _BY_VALUE:
        raise Untranslatable(f"equals() between a {a.kind} and a {b.kind} is not supported")
    if a.kind is not b.kind:
        return logic.of_both("&", logic.is_null(a), logic.is_null(b))
    if a.kind in FLOATING:  # By their bits: NaN equals NaN, and 0.0 differs from -0.0.
        a, b = to_string(a), to_string(b)
    return logic.is_same(a, b)
