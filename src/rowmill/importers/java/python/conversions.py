"""How Java turns a value of one type into another."""

from dataclasses import replace

from rowmill import java
from rowmill.importers.java.python.classes import (
    ARRAY,
    BOOLEAN,
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    NULL,
    NUMERIC,
    OBJECT,
    STRING,
    UNKNOWN,
    WIDTHS,
    Of,
)
from rowmill.importers.java.python.terms import Term, filled, joined, literal, made
from rowmill.importers.translated import Untranslatable

_BOXING, _FAR = 10, 20
IN_PYTHON = {
    **dict.fromkeys(["String", "Character"], "str"),
    **dict.fromkeys(["Byte", "Short", "Integer", "Long"], "int"),
    **dict.fromkeys(["Float", "Double"], "float"),
    "Boolean": "bool",
    "Date": "datetime",
    "BigDecimal": "Decimal",
}
_AS_HELD = {
    "Float": "java.float32(a)",
    "BigDecimal": "java.big_decimal(a)",
    **dict.fromkeys(["String[]", "byte[]"], "java.array(a)"),
}
_TO_HOLD = {"BigDecimal": "java.digits(a)", "byte[]": "java.binary(a)"}
_PRINTED = {
    *("Object", "null", "unknown", "Number", "UUID", "Throwable", "StringBuilder"),
    *("Collection", "Map", "Entry", "File", "BigInteger"),
}
"""Beside IN_PYTHON. Most others print an address in memory."""
_BY_NAME = ("DatePart", "DateField", "TimeZone")
"""Python holds only their names, which as Objects would pass for Strings."""


def distance(own: Of, wanted: Of) -> int | None:
    """How far a call must go to pass the one as the other. None if it cannot."""
    if own == UNKNOWN:
        return _FAR
    if own == NULL:
        return None if wanted.is_primitive else 0
    boxing = _BOXING * (own.is_primitive != wanted.is_primitive)
    if wanted.is_primitive and own.unboxed != wanted:
        if not (own.is_numeric and wanted.is_numeric) or wanted == CHAR:
            return None
        steps = NUMERIC.index(wanted.name) - NUMERIC.index(own.unboxed.name)
        return boxing + steps if steps > 0 else None
    if own.name == wanted.name == ARRAY:
        is_alike = own.item == wanted.item or not (
            own.item.is_primitive or wanted.item.is_primitive
        )
        return distance(own.item, wanted.item) if is_alike else None
    lineage = list(own.lineage())
    if wanted.boxed.name in lineage:
        return boxing + lineage.index(wanted.boxed.name)
    return _FAR if wanted == OBJECT and own.name not in _BY_NAME else None


def not_null(term: Term) -> Term:
    if not term.may_be_null:
        return term
    return Term(filled("java.not_null(a)", a=term), term.type, True, within=term.within)


def assigned(term: Term, wanted: Of) -> Term:
    """As `wanted x = term;`."""
    if term.type == UNKNOWN:
        term = from_held(replace(term, type=wanted.boxed))
    if term.type == NULL and not wanted.is_primitive:
        return replace(term, type=wanted)
    if wanted.is_numeric and term.type.is_numeric and term.constant is not None:
        narrowed = cast(term, wanted.unboxed)
        if distance(term.type, wanted) is not None or _is_same(narrowed.constant, term.constant):
            return replace(narrowed, type=wanted)
    if distance(term.type, wanted) is None:
        raise Untranslatable(f"Java cannot assign a {term.type} to a {wanted}")
    if wanted.is_primitive:
        return cast(term, wanted)
    return replace(term, type=wanted, never_null=not term.may_be_null, unwrapped=None)


def _is_same(a: object, b: object) -> bool:
    first, second = (ord(each) if isinstance(each, str) else each for each in (a, b))
    return isinstance(second, int) and first == second


def cast(term: Term, wanted: Of) -> Term:
    """As `(wanted) term`."""
    own = term.type.unboxed
    if wanted.is_primitive and own.is_primitive and (own == wanted or BOOLEAN not in (own, wanted)):
        return replace(not_null(term), type=wanted) if own == wanted else _number(term, wanted)
    if distance(term.type, wanted) is not None:
        return assigned(term, wanted)
    if distance(wanted, term.type) is None:
        raise Untranslatable(f"Java cannot cast a {term.type} to a {wanted}")
    box, found = wanted.boxed, replace(term, type=wanted.boxed)
    if box.name in IN_PYTHON.keys() - {"BigDecimal"}:
        found = Term(filled(f"java.cast(a, {IN_PYTHON[box.name]})", a=term), box)
    return assigned(from_held(found), wanted)


def from_held(term: Term) -> Term:
    """The value that a column or a variable stands for."""
    template = _AS_HELD.get(str(term.type.boxed))
    return replace(term, tree=filled(template, a=term)) if template else term


def to_held(term: Term) -> Term:
    template = _TO_HOLD.get(str(term.type))
    return Term(filled(template, a=term), term.type) if template else term


def _number(term: Term, wanted: Of) -> Term:
    if term.type.unboxed == CHAR:
        code = term.constant and literal(ord(term.constant), INT)
        term = code or replace(made("ord(a)", INT, a=term), within=16)
    is_whole, width = term.type.unboxed.name in WIDTHS, WIDTHS.get(wanted.name, 0)
    if wanted == DOUBLE:
        known = term.constant is not None and literal(float(term.constant), DOUBLE)
        return known or made("float(a)", DOUBLE, a=term)
    if wanted == FLOAT:
        known = term.constant is not None and literal(
            float(java.float32(term.constant) or 0), FLOAT
        )
        return known or made("java.float32(a)", FLOAT, a=not_null(term))
    if not is_whole:
        term = made(
            f"java.truncated(a, {max(width, 32)})", Of("long" if width > 32 else "int"), a=term
        )
    if wanted == CHAR:
        known = term.constant is not None and literal(chr(term.constant % 2**16), CHAR)
        return known or made("chr(a % 65536)", CHAR, a=term)
    if term.bits < width or WIDTHS[term.type.unboxed.name] <= width:
        return replace(not_null(term), type=wanted, within=term.bits, unwrapped=None)
    if term.constant is not None:
        return literal(java.wrapped(term.constant, width), wanted)
    return made("java.int32(a)" if width == 32 else f"java.wrapped(a, {width})", wanted, a=term)


def as_text(term: Term) -> Term:
    """As `"" + term`."""
    kind = term.type.unboxed
    if not {*kind.lineage()} & {*IN_PYTHON, *_PRINTED}:
        raise Untranslatable(f"a {kind} as text is not supported")
    if term.constant is not None:
        return literal(java.text(_as_run(term)), STRING)
    if term.may_be_null or IN_PYTHON.get(kind.boxed.name) not in ("str", "int"):
        return made("java.text(a)", STRING, a=term)
    return replace(term, type=STRING) if kind in (STRING, CHAR) else made("str(a)", STRING, a=term)


def _as_run(term: Term) -> object:
    return java.float32(term.constant) if term.type.unboxed == FLOAT else term.constant


def concatenated(*terms: Term) -> Term:
    texts = list(map(as_text, terms))
    if all(each.constant is not None for each in texts):
        return literal("".join(each.constant for each in texts), STRING)
    parts = tuple(part for each in texts for part in each.parts or [each.tree])
    return Term(joined(parts), STRING, never_null=True, parts=parts)


def default(kind: Of) -> Term:
    """What a field, or an item of an array, starts with."""
    if not kind.is_primitive:
        return literal(None, kind)
    return literal(False, kind) if kind == BOOLEAN else cast(literal(0, INT), kind)
