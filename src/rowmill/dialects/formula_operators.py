"""The operators of a formula."""

import re
from decimal import Context, Decimal

from rowmill.dialects.formula_syntax import COMPARISONS
from rowmill.dialects.formula_terms import (
    FAILURE,
    NA,
    NUMERIC,
    ZEROS,
    Engine,
    Null,
    Term,
    Type,
    choice,
    digits,
    each_case,
    filled,
    made,
    spreading,
    tidy,
)
from rowmill.model.functions import pure

_EXCEL_ORDER = {Type.TEXT: 1, Type.LOGICAL: 2}
"""Every number comes before any text."""


def operation(engine: Engine, operator: str, a: Term, b: Term) -> Term:
    if operator in COMPARISONS:
        compare = _as_excel if engine.is_excel else _as_libformula
        return each_case(a, lambda x: each_case(b, lambda y: compare(engine, operator, x, y)))
    if operator == "&":
        a, b = (t if engine.is_excel else each_case(t, spreading) for t in (a, b))
        return made("{0} || {1}", Type.TEXT, engine.text(a), engine.text(b))
    a, b = (engine.number(each, FAILURE if engine.is_excel else "0") for each in (a, b))
    if operator == "^":
        return power(engine, a, b)
    if a.type is b.type is Type.WHOLE and (operator != "/" or engine.is_excel):
        wide = "::bigint" * (operator == "*" and a.sql.isdigit() and b.sql.isdigit())
        return made(f"{{0}}{wide} {operator} {{1}}", Type.REAL if operator == "/" else a.type, a, b)
    if engine.is_excel and operator in "+-":
        return made(f"{{0}} {operator} {{1}}", Type.REAL, engine.real(a), engine.real(b))
    if engine.is_excel:  # POI multiplies and divides the digits that Excel would show.
        a, b = (Term(tidy(each), Type.REAL, each.null) for each in (a, b))
    template = f"_big_decimal({{0}}, '{operator}', {{1}}, {34 * engine.is_excel})"
    if operator == "/":  # ISERROR can catch a failure only in SQL.
        template = f"CASE WHEN {{0}}::double / {{1}}::double IS NOT NULL THEN {template} END"
    result = made(template, Type.DIGITS, digits(a), digits(b))
    return engine.real(result) if engine.is_excel else result


def power(engine: Engine, a: Term, b: Term) -> Term:
    template = f"CASE WHEN NOT isfinite({{0}}) THEN {FAILURE} ELSE {{0}} END"
    return made(template, Type.REAL, made("pow({0}, {1})", Type.REAL, *map(engine.real, (a, b))))


def _compared(operator: str, a: Term, b: Term) -> Term:
    return made(f"{{0}} {operator} {{1}}", Type.LOGICAL, a, b)


def _as_excel(engine: Engine, operator: str, a: Term, b: Term) -> Term:
    """A blank is the zero of the other's type, and text ignores case."""
    ranks = [_EXCEL_ORDER.get(each.type, 0) for each in (a, b)]
    if ranks[0] != ranks[1]:
        zeros = [Term(ZEROS.get(each.type, "0"), each.type) for each in (a, b)]
        cases = [
            (
                f"{term} IS NULL",
                _as_excel(engine, operator, *pair) if term.null is Null.BLANK else NA,
            )
            for term, pair in ((a, (zeros[1], b)), (b, (a, zeros[0])))
            if term.null is not Null.NEVER
        ]
        ranked = Term(f"{ranks[0]} {operator} {ranks[1]}", Type.LOGICAL)
        return choice([*cases, ("", ranked)]) if cases else ranked

    def comparable(term: Term) -> Term:
        if term.type is Type.TEXT:
            return made("lower({0})", Type.TEXT, filled(term))
        if a.type is b.type and term.type not in NUMERIC:
            return filled(term)
        number = engine.number(term)
        return number if number.type is Type.WHOLE else Term(tidy(number), Type.REAL, number.null)

    return _compared(operator, comparable(a), comparable(b))


def _as_libformula(engine: Engine, operator: str, a: Term, b: Term) -> Term:
    """A blank gives #N/A, but for `<>`."""
    result = _by_value(engine, operator, spreading(a), spreading(b))
    blanks = [each for each in (a, b) if each.null is Null.BLANK]
    if operator != "<>" or not blanks:
        return result
    if a.type is b.type is Type.TEXT:
        return _compared("<>", filled(a), filled(b))
    a_is_blank, b_is_blank = (f"{each} IS NULL" for each in (a, b))
    if len(blanks) == 2:
        return Term(f"coalesce({result.sql}, ({a_is_blank}) <> ({b_is_blank}))", Type.LOGICAL)
    other = b if a in blanks else a
    differs = made("{0} <> ''" if other.type is Type.TEXT else "{0} = {0}", Type.LOGICAL, other)
    return Term(f"coalesce({result.sql}, {differs.sql})", Type.LOGICAL, differs.null)


def _by_value(engine: Engine, operator: str, a: Term, b: Term) -> Term:
    types = {a.type, b.type}
    if len(types) == 1 and Type.DIGITS not in types:
        return _compared(operator, a, b)
    if types == {Type.TEXT, Type.MOMENT}:
        return _compared(operator, engine.moment(a), engine.moment(b))
    if Type.TEXT not in types:
        return _compared(operator, engine.real(a), engine.real(b))
    as_text = _compared(operator, engine.text(a), engine.text(b))
    if Type.LOGICAL in types:
        return as_text
    as_numbers = _compared(operator, *(engine.real(engine.number(t, "NULL")) for t in (a, b)))
    return Term(f"coalesce({as_numbers.sql}, {as_text.sql})", Type.LOGICAL, as_text.null)


@pure("text")
def _formula_number(text: str) -> str | None:
    shape = r" *([-+]?)\$?((?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)(%?) *"
    if not (found := re.fullmatch(shape, text)):
        return None
    number = Decimal(found[1] + found[2].replace(",", ""))
    return f"{number / 100 if found[3] else number:f}"


@pure("text")
def _formula_digits(number: str) -> str:
    """Without the error that a division leaves in the last of its 40 places."""
    if len(number.partition(".")[2]) <= 34:
        return number
    wide = Context(prec=400)
    return f"{wide.quantize(Decimal(number), Decimal('1e-34')).normalize(wide):f}"
