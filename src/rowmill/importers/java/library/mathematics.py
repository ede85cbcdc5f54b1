"""Java's Math."""

import math
from functools import partial

from rowmill.importers.java import arithmetic
from rowmill.importers.java.conversions import wrapped
from rowmill.importers.java.forms import forms
from rowmill.importers.java.methods import FIELDS, method
from rowmill.importers.java.values import DOUBLE, FLOAT, INT, LONG, Value, constant

FIELDS.update({"Math.PI": constant(math.pi, DOUBLE), "Math.E": constant(math.e, DOUBLE)})
_AS_IN_DUCKDB = ("ceil", "floor", "exp", "cbrt", "atan", "sinh", "cosh", "tanh")
_OF_JAVA = ("sqrt", "log", "log10", "sin", "cos", "tan", "asin", "acos", "rint")

forms(
    DOUBLE,
    {
        **{f"Math.{name}(double)": f"{name}({{0}})" for name in _AS_IN_DUCKDB},
        **{f"Math.{name}(double)": f"java_{name}({{0}})" for name in _OF_JAVA},
        "Math.atan2(double, double)": "atan2({0}, {1})",
        "Math.toRadians(double)": "radians({0})",
        "Math.toDegrees(double)": "degrees({0})",
    },
)
forms(DOUBLE, {"Math.random()": "random()"}, bounds=(0, 1))
forms(LONG, {"Math.round(double)": "java_long(java_half_up({0}))"})
forms(
    INT,
    {
        "Math.round(float)": "java_int(java_half_up({0}))",
        "Math.floorDiv(int, int)": "java_int(java_floor_div({0}, {1}))",
        "Math.floorMod(int, int)": "java_floor_mod({0}, {1})",
        "Math.floorMod(long, int)": "java_floor_mod({0}, {1})",
        "Math.toIntExact(long)": "cast({0} as int4)::bigint",
        "Integer.signum(int)": "sign({0})::bigint",
        "Long.signum(long)": "sign({0})::bigint",
    },
)
forms(
    LONG,
    {
        "Math.floorDiv(long, long)": "java_floor_div({0}, {1})",
        "Math.floorMod(long, long)": "java_floor_mod({0}, {1})",
    },
)

for _kind, _name in ((FLOAT, "float"), (DOUBLE, "double")):
    forms(
        _kind,
        {
            f"Math.abs({_name})": "abs({0})",
            f"Math.signum({_name})": "java_signum({0})",
            **{
                f"{owner}.{end}({_name}, {_name})": f"java_{end}({{0}}, {{1}})"
                for owner in ("Math", _kind.kind)
                for end in ("min", "max")
            },
        },
    )

for _word, _sign in {"add": "+", "subtract": "-", "multiply": "*"}.items():
    _exact = f"{{0}}::hugeint {_sign} {{1}}"
    forms(INT, {f"Math.{_word}Exact(int, int)": f"cast({_exact} as int4)::bigint"})
    forms(LONG, {f"Math.{_word}Exact(long, long)": f"cast({_exact} as bigint)"})


@method("Math.pow(double, double)")
def power(base: Value, exponent: Value) -> Value:
    is_usual = (base.is_constant and base.constant > 1) or (
        exponent.is_constant and 0 < exponent.constant < math.inf
    )
    operands = ", ".join(arithmetic.float_operands(base, exponent))
    return Value(f"{'pow' if is_usual else 'java_pow'}({operands})", DOUBLE)


@method("Math.abs(int)", "Math.abs(long)")
def size(number: Value) -> Value:
    if number.is_constant:
        return wrapped(constant(abs(number.constant), number.type))
    bounds = 0, max(map(abs, number.range))
    return wrapped(Value(f"abs({number.sql})", number.type, bounds=bounds))


def _extreme(end: str, a: Value, b: Value) -> Value:
    function, pick = ("least", min) if end == "min" else ("greatest", max)
    least, most = map(pick, a.range, b.range)
    return Value(f"{function}({a.sql}, {b.sql})", a.type, bounds=(least, most))


for _end in ("min", "max"):
    for _owner, _name in (("Math", "int"), ("Math", "long"), ("Integer", "int"), ("Long", "long")):
        method(f"{_owner}.{_end}({_name}, {_name})")(partial(_extreme, _end))
