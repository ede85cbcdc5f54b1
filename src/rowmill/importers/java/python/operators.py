"""Java's operators. A whole number is wrapped only where it can overflow."""

import ast
from dataclasses import replace

from rowmill.importers.java.python.classes import (
    BOOLEAN,
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    NULL,
    OBJECT,
    STRING,
    WIDTHS,
    Of,
    promoted,
)
from rowmill.importers.java.python.conversions import (
    IN_PYTHON,
    assigned,
    cast,
    concatenated,
    distance,
    not_null,
)
from rowmill.importers.java.python.terms import Term, filled, literal, made
from rowmill.importers.translated import Untranslatable

_ORDERS = ("<", "<=", ">", ">=")
_SHIFTS = ("<<", ">>", ">>>")
_OPPOSITES: dict[type, ast.cmpop] = {
    ast.Eq: ast.NotEq(),
    ast.NotEq: ast.Eq(),
    ast.In: ast.NotIn(),
    ast.Is: ast.IsNot(),
    ast.IsNot: ast.Is(),
}


def binary(operator: str, a: Term, b: Term) -> Term:
    if operator == "+" and STRING in (a.type, b.type):
        return concatenated(a, b)
    if operator in ("==", "!="):
        return _equal(a, b) if operator == "==" else negated(_equal(a, b))
    if operator in ("&&", "||"):
        return _logical(ast.And() if operator == "&&" else ast.Or(), a, b)
    if a.type.unboxed == b.type.unboxed == BOOLEAN and operator in "&|^":
        return made(f"a {operator} b", BOOLEAN, a=a, b=b)
    if not (a.type.is_numeric and b.type.is_numeric):
        raise Untranslatable(f"Java has no {operator} for a {a.type} and a {b.type}")
    if operator in _ORDERS:
        return _compared(operator, a, b)
    if operator in _SHIFTS:
        return _shifted(operator, a, b)
    kind = promoted(a.type, b.type)
    a, b = _operand(a, kind), _operand(b, kind)
    if kind.name in WIDTHS:
        return _whole(operator, a, b, kind)
    is_safe = operator == "/" and b.constant
    special = {"/": "a / b" if is_safe else "java.divide(a, b)", "%": "java.fmod(a, b)"}
    result = made(special.get(operator, f"a {operator} b"), DOUBLE, a=a, b=b)
    return cast(result, kind)


def _operand(term: Term, kind: Of) -> Term:
    """Python makes a float of an int itself, and fails on None."""
    own = term.type.unboxed
    if (
        own == CHAR
        or (kind == FLOAT and own != FLOAT)
        or (kind == DOUBLE and term.bits > 53 and own.name in WIDTHS)
    ):
        return cast(term, kind)
    return term if own == kind else replace(term, unwrapped=None)


def _whole(operator: str, a: Term, b: Term, kind: Of) -> Term:
    if operator in "&|^":
        return replace(made(f"a {operator} b", kind, a=a, b=b), within=_bitwise_bits(a, b, kind))
    if operator == "%":
        return replace(made("java.remainder(a, b)", kind, a=a, b=b), within=min(a.bits, b.bits))
    if operator == "/":
        tree = filled("java.quotient(a, b)", a=a, b=b)
        if b.constant not in (None, -1):
            return Term(tree, kind, within=a.bits)
        return _wrapped(tree, a.bits, kind)
    bits = a.bits + b.bits if operator == "*" else max(a.bits, b.bits) + 1
    tree = filled(f"a {operator} b", a=a.unwrapped or a, b=b.unwrapped or b)
    if a.constant is not None and b.constant is not None:
        results = {"+": a.constant + b.constant, "-": a.constant - b.constant}
        bits = abs(results.get(operator, a.constant * b.constant)).bit_length()
    return _wrapped(tree, bits, kind)


def _bitwise_bits(a: Term, b: Term, kind: Of) -> int:
    return min(max(a.bits, b.bits) + 1, WIDTHS[kind.name])


def _wrapped(tree: ast.expr, bits: int, kind: Of) -> Term:
    if bits < (width := WIDTHS[kind.name]):
        return Term(tree, kind, within=bits)
    return Term(filled(f"java.int{width}(a)", a=tree), kind, unwrapped=tree)


def _shifted(operator: str, a: Term, b: Term) -> Term:
    kind = promoted(a.type)
    a, b, width = _operand(a, kind), _operand(b, promoted(b.type)), WIDTHS[kind.name]
    count = (
        made(f"b % {width}", INT, b=b) if b.constant is None else literal(b.constant % width, INT)
    )
    if operator == ">>":
        return made("a >> b", kind, a=a, b=count)
    template = "a << b" if operator == "<<" else f"a % 2**{width} >> b"
    return _wrapped(filled(template, a=a, b=count), width, kind)


def _compared(operator: str, a: Term, b: Term) -> Term:
    if not a.type.unboxed == b.type.unboxed == CHAR:
        kind = promoted(a.type, b.type)
        a, b = _operand(a, kind), _operand(b, kind)
    return made(f"a {operator} b", BOOLEAN, a=a, b=b)


def _equal(a: Term, b: Term) -> Term:
    if NULL in (a.type, b.type):
        other = b if a.type == NULL else a
        if other.constant is not None or other.type == NULL:
            return literal(other.type == NULL, BOOLEAN)
        return made("a is None", BOOLEAN, a=other)
    if a.type.is_primitive or b.type.is_primitive:
        if a.type.is_numeric and b.type.is_numeric:
            return _compared("==", not_null(a), not_null(b))
        if a.type.unboxed == b.type.unboxed:
            return made("a == b", BOOLEAN, a=not_null(a), b=not_null(b))
    elif a.type == b.type == Of("Boolean") or "" in (a.constant, b.constant):
        # Java has one object for each Boolean, and Talend's readers give one empty string.
        return made("a == b", BOOLEAN, a=a, b=b)
    elif a.type == b.type and a.type.unboxed.name in WIDTHS.keys() - {"char"}:
        return made("java.identical(a, b)", BOOLEAN, a=a, b=b)
    elif not {a.type.name, b.type.name} & {
        *IN_PYTHON,
        "Object",
        "Number",
        "BigInteger",
        "TimeZone",
    }:
        return made("a is b", BOOLEAN, a=a, b=b)
    raise Untranslatable(
        f"== asks whether a {a.type} and a {b.type} are one object; use equals",
        "== between objects",
    )


def _logical(operator: ast.boolop, a: Term, b: Term) -> Term:
    first, second = (assigned(each, BOOLEAN).tree for each in (a, b))
    is_chain = isinstance(first, ast.BoolOp) and type(first.op) is type(operator)
    earlier = first.values if isinstance(first, ast.BoolOp) and is_chain else [first]
    return Term(ast.BoolOp(operator, [*earlier, second]), BOOLEAN)


def negated(term: Term) -> Term:
    tree = assigned(term, BOOLEAN).tree
    if isinstance(tree, ast.Compare) and (opposite := _OPPOSITES.get(type(tree.ops[0]))):
        return Term(ast.Compare(tree.left, [opposite], tree.comparators), BOOLEAN)
    return made("not a", BOOLEAN, a=tree)


def unary(operator: str, a: Term) -> Term:
    if operator == "!":
        return negated(a)
    if not a.type.is_numeric:
        raise Untranslatable(f"Java has no {operator} for a {a.type}")
    a = cast(a, kind := promoted(a.type))
    if operator == "+":
        return a
    if operator == "~":
        return made("~a", kind, a=a)
    if a.constant is not None:
        is_least = a.bits == WIDTHS.get(kind.name)
        return a if is_least else literal(-a.constant, kind)
    if kind.name in WIDTHS:
        return _wrapped(filled("-a", a=a), a.bits, kind)
    return cast(made("-a", DOUBLE, a=a), kind)


def chosen(condition: Term, a: Term, b: Term) -> Term:
    """As `condition ? a : b`."""
    kind = _common(a, b)
    a, b = assigned(a, kind), assigned(b, kind)
    tree = filled("a if test else b", test=assigned(condition, BOOLEAN), a=a, b=b)
    return Term(tree, kind, not (a.may_be_null or b.may_be_null), within=max(a.bits, b.bits))


def _common(a: Term, b: Term) -> Of:
    if a.type == b.type:
        return a.type
    if a.type.unboxed == b.type.unboxed:
        return a.type.unboxed
    for one, other in (a, b), (b, a):
        if other.type == NULL:
            return one.type.boxed
        small = one.type.unboxed
        if (
            small.name in ("byte", "short", "char")
            and other.type == INT
            and other.constant is not None
        ):
            half = 2 ** (WIDTHS[small.name] - 1)
            if other.constant in (range(2 * half) if small == CHAR else range(-half, half)):
                return small
    if a.type.is_numeric and b.type.is_numeric:
        return promoted(a.type, b.type)
    wider = (
        x.type.boxed for x, y in ((a, b), (b, a)) if distance(y.type, x.type.boxed) is not None
    )
    return next(wider, OBJECT)
