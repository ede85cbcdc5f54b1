"""Java's comparisons, its operators on booleans, and its choice between two values."""

import math
import operator as python
import re
from collections.abc import Sequence
from dataclasses import replace

from rowmill.importers.java import precedence
from rowmill.importers.java.arithmetic import float_operands
from rowmill.importers.java.conversions import (
    NUMERIC,
    assigned,
    boxed,
    is_constant_of,
    promoted,
    to_string,
)
from rowmill.importers.java.precedence import Level, inside, is_name, level, operand, outline
from rowmill.importers.java.values import (
    BOOLEAN,
    FLOATING,
    OBJECT,
    WHOLE,
    Kind,
    Type,
    Value,
    constant,
)
from rowmill.importers.translated import Untranslatable

COMPARISONS = {
    "<": python.lt,
    "<=": python.le,
    "==": python.eq,
    "!=": python.ne,
    ">=": python.ge,
    ">": python.gt,
}
_IN_SQL = {"==": "=", "!=": "<>"}
_PAIRS = {
    " is null": " is not null",
    " is distinct from ": " is not distinct from ",
    " = ": " <> ",
}
_OPPOSITES = _PAIRS | {second: first for first, second in _PAIRS.items()}
_NULL_TEST = re.compile(r"(.+) is (not )?null", re.DOTALL)


def negated(value: Value) -> Value:
    value = assigned(value, BOOLEAN)
    if value.is_constant:
        return constant(not value.constant, BOOLEAN)
    if level(value.sql) is Level.NOT:
        return Value(inside(value.sql[4:]) or value.sql[4:], BOOLEAN)
    for own, opposite in _OPPOSITES.items():
        parts = precedence.split(value.sql, own)
        if len(parts) == 2 and all(level(each) > Level.COMPARISON for each in parts):
            return Value(opposite.join(parts), BOOLEAN)
    return Value(f"not {value}", BOOLEAN)


def joined(operator: str, left: Value, right: Value) -> Value:
    """&& or ||. rowmill fails no row by an operand that the one before it makes needless."""
    a, b = assigned(left, BOOLEAN), assigned(right, BOOLEAN)
    word, own = ("and", Level.AND) if operator == "&&" else ("or", Level.OR)
    if a.is_constant:
        return b if a.constant == (word == "and") else a
    if b.is_constant and b.constant == (word == "and"):
        return a
    sides = (x.sql if level(x.sql) is own else operand(x.sql, Level.NOT) for x in (a, b))
    return Value(f" {word} ".join(sides), BOOLEAN)


def of_both(operator: str, left: Value, right: Value) -> Value:
    """&, | or ^, for which Java computes both operands."""
    a, b = assigned(left, BOOLEAN), assigned(right, BOOLEAN)
    if operator == "^":
        return compared("!=", a, b)
    if precedence.can_fail(b.sql):
        return Value(f"{'least' if operator == '&' else 'greatest'}({a.sql}, {b.sql})", BOOLEAN)
    return joined(operator * 2, a, b)


def not_null_where(condition: str, holds: bool = True) -> frozenset[str]:
    """The expressions that cannot be null in the rows for which a condition holds, or does not."""
    condition = inside(condition) or condition
    own = level(condition)
    if own is Level.NOT:
        return not_null_where(condition[4:], not holds)
    if own is (Level.AND if holds else Level.OR) and " between " not in outline(condition).lower():
        parts = precedence.split(condition, " and " if holds else " or ")
        found = [not_null_where(each, holds) for each in parts if each != condition]
        return frozenset().union(*found)
    test = _NULL_TEST.fullmatch(condition)
    if test and bool(test[2]) == holds and level(test[1]) > Level.COMPARISON:
        return frozenset({inside(test[1]) or test[1]})
    return frozenset()


def is_null(value: Value) -> Value:
    if value.is_constant:
        return constant(value.constant is None, BOOLEAN)
    return Value(f"{value} is null", BOOLEAN)


def compared(operator: str, left: Value, right: Value) -> Value:
    kinds, is_equality = {left.kind, right.kind}, operator in _IN_SQL
    if is_equality and (
        Kind.NULL in kinds or not (left.type.is_primitive or right.type.is_primitive)
    ):
        same = _identical(left, right)
        return same if operator == "==" else negated(same)
    if is_equality and kinds == {Kind.BOOLEAN}:
        kind = BOOLEAN
    elif kinds == {Kind.CHAR}:
        kind = Type(Kind.CHAR, is_primitive=True)
    else:
        kind = promoted(left, right)
    a, b = assigned(left, kind), assigned(right, kind)
    if a.is_constant and b.is_constant:
        return constant(COMPARISONS[operator](a.constant, b.constant), BOOLEAN)
    sign = _IN_SQL.get(operator, operator)
    if kind.kind in FLOATING:
        return _compared_floats(sign, a, b)
    if kind == BOOLEAN and b.is_constant:
        return a if b.constant == (operator == "==") else negated(a)
    return _test(a.sql, sign, b.sql)


def is_among(value: Value, constants: Sequence[Value]) -> Value:
    if value.is_constant:
        return constant(value.constant in [each.constant for each in constants], BOOLEAN)
    if len(constants) == 1:
        return _test(value.sql, "=", constants[0].sql)
    return Value(f"{value} in ({', '.join(each.sql for each in constants)})", BOOLEAN)


def is_same(a: Value, b: Value) -> Value:
    """By their values, where null is the same as null."""
    return _test(a.sql, "is not distinct from" if a.may_be_null or b.may_be_null else "=", b.sql)


def or_else(value: Value, default: Value) -> Value:
    """The value or, if it is null, a default of its own type."""
    if value.constant is None or default.constant is None:
        return boxed(default if value.constant is None else value)
    if value.kind is not default.kind:
        if Kind.OBJECT not in (value.kind, default.kind):
            raise Untranslatable("a default of another type than the value is not supported")
        return replace(or_else(to_string(value), to_string(default)), type=OBJECT)
    never_null = not (value.may_be_null and default.may_be_null)
    return Value(f"coalesce({value.sql}, {default.sql})", Type(value.kind), never_null=never_null)


def _test(a: str, sign: str, b: str) -> Value:
    x, y = (operand(each, Level.CONCATENATION) for each in (a, b))
    return Value(f"{x} {sign} {y}", BOOLEAN)


def _compared_floats(sign: str, a: Value, b: Value) -> Value:
    """To DuckDB, NaN equals itself and is more than any other number."""
    x, y = float_operands(a, b)
    may_be_nan = [
        math.isnan(each.constant) if each.is_constant else not each.bounds for each in (a, b)
    ]
    if not (all(may_be_nan) if sign in ("=", "<>") else may_be_nan["<" in sign]):
        return _test(x, sign, y)
    larger = (b if "<" in sign else a).sql.removesuffix("::double")
    if sign == "<>" or not is_name(name := inside(larger, "java_not_null") or larger):
        return Value(f"java_holds({x}, '{sign}', {y})", BOOLEAN)
    return Value(f"{_test(x, sign, y).sql} and not isnan({name})", BOOLEAN)


def _identical(a: Value, b: Value) -> Value:
    """== between objects asks whether they are one, which their values seldom tell."""
    if a.constant is None or b.constant is None:
        return is_null(a if b.constant is None else b)
    kinds = {a.kind, b.kind}
    if kinds == {Kind.STRING} and a.is_constant and b.is_constant:
        return constant(a.constant == b.constant, BOOLEAN)
    # Java has one object for each Boolean and Byte, and Talend's readers give one empty string.
    is_empty = kinds <= {Kind.STRING, Kind.OBJECT} and "" in (a.constant, b.constant)
    if is_empty or kinds in ({Kind.BOOLEAN}, {Kind.BYTE}):
        return is_same(to_string(a), to_string(b)) if is_empty else is_same(a, b)
    if a.kind is b.kind and a.kind in WHOLE:
        return Value(f"java_same({a.sql}, {b.sql})", BOOLEAN)
    raise Untranslatable(
        f"== asks whether two of Java's {a.kind}s are one object, which is not known; use equals()",
        "== between objects",
    )


def chosen(condition: Value, then: Value, otherwise: Value) -> Value:
    """As `condition ? then : otherwise`."""
    kind = _type_of_choice(then, otherwise)
    if kind == OBJECT:
        a, b = (
            each if each.kind is kind.kind is then.kind is otherwise.kind else to_string(each)
            for each in (then, otherwise)
        )
    else:
        a, b = (
            each if each.kind is Kind.NULL else assigned(each, kind) for each in (then, otherwise)
        )
    return either(assigned(condition, BOOLEAN), a, b, kind)


def either(test: Value, a: Value, b: Value, kind: Type) -> Value:
    """One of two values that are already held as this type is."""
    if test.is_constant or (a.constant is None and b.constant is None):
        taken = a if test.constant else b
        if test.is_constant:
            return taken if taken.type == kind or kind == OBJECT else assigned(taken, kind)
        a = constant(None, kind)
    if kind == BOOLEAN and a.is_constant and b.is_constant and a.constant != b.constant:
        return test if a.constant else negated(test)
    if test.sql == f"{b} is null" and b.kind is kind.kind and a.constant is not None:
        sql = f"coalesce({b.sql}, {a.sql})"
    elif test.sql == f"{a} is not null" and a.kind is kind.kind and b.constant is not None:
        sql = f"coalesce({a.sql}, {b.sql})"
    else:
        rest = "end" if b.constant is None else f"else {b.sql} end"
        rest = b.sql.removeprefix("case ") if precedence.is_case(b.sql) else rest
        sql = f"case when {test.sql} then {a.sql} {rest}"
    ranges = [bound for each in (a, b) if each.kind in WHOLE for bound in each.range]
    bounds = (min(ranges), max(ranges)) if ranges and kind.kind in WHOLE else None
    return Value(sql, kind, never_null=not (a.may_be_null or b.may_be_null), bounds=bounds)


def _type_of_choice(a: Value, b: Value) -> Type:
    kinds = {a.kind, b.kind}
    if a.type == b.type:
        return a.type
    if Kind.NULL in kinds:
        return Type(b.kind if a.kind is Kind.NULL else a.kind)
    if len(kinds) == 1:
        return Type(a.kind, is_primitive=True)
    if not kinds <= {*NUMERIC}:
        return OBJECT
    if kinds == {Kind.BYTE, Kind.SHORT}:
        return Type(Kind.SHORT, is_primitive=True)
    for narrow, other in ((a, b), (b, a)):
        if other.kind is Kind.INT and is_constant_of(other, narrow.kind):
            return Type(narrow.kind, is_primitive=True)
    return promoted(a, b)
