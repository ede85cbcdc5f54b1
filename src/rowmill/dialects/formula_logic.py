"""The functions of a formula that choose, and that tell what a value is."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from rowmill.dialects.formula_operators import operation
from rowmill.dialects.formula_terms import (
    FAILURE,
    NA,
    NUMERIC,
    Engine,
    Null,
    Term,
    Type,
    choice,
    each_case,
    filled,
    made,
)

FALSE = Term("false", Type.LOGICAL)


def _if(engine: Engine, test: Term, then: Term, otherwise: Term = FALSE) -> Term:
    test = engine.logical(test)
    if not engine.is_excel and otherwise.type is not Type.MOMENT:
        otherwise = filled(otherwise, "'false'" if otherwise.type is Type.TEXT else None)
    return choice([(test.sql, then), (f"NOT {test}" if test.null is Null.NA else "", otherwise)])


def _choose(engine: Engine, index: Term, *values: Term) -> Term:
    within = f"CASE WHEN {{0}} NOT BETWEEN 1 AND {len(values)} THEN {FAILURE} ELSE {{0}} END"
    checked = made(within, Type.REAL, engine.whole(index))
    return choice([(f"{checked} = {n}", value) for n, value in enumerate(values, 1)])


def _ifs(engine: Engine, *terms: Term) -> Term:
    return _if(engine, terms[0], terms[1], _ifs(engine, *terms[2:])) if terms[1:] else NA


def _switch(engine: Engine, value: Term, *terms: Term) -> Term:
    if len(terms) < 2:
        return terms[0] if terms else NA
    test = operation(engine, "=", value, terms[0])
    return _if(engine, test, terms[1], _switch(engine, value, *terms[2:]))


def _connected(settling: bool, engine: Engine, first: Term, *others: Term) -> Term:
    """libformula stops at the first operand that settles it. Excel takes all, and skips blanks."""
    if engine.is_excel:
        terms = [
            engine.logical(filled(t, str(not settling)) if t.type is Type.LOGICAL else t)
            for t in (first, *others)
        ]
        count = " + ".join(f"{{{n}}}::int" for n in range(len(terms)))
        return made(f"{count} {'> 0' if settling else f'= {len(terms)}'}", Type.LOGICAL, *terms)
    test = engine.logical(first)
    if not others:
        return test
    rest = _connected(settling, engine, *others)
    template = f"CASE {{0}} WHEN {settling} THEN {settling} WHEN {not settling} THEN {{1}} END"
    return made(template, Type.LOGICAL, test, rest)


def _xor(engine: Engine, first: Term, *others: Term) -> Term:
    return reduce(partial(made, "{0} <> {1}", Type.LOGICAL), map(engine.logical, (first, *others)))


def is_null(term: Term, *meanings: Null) -> Term:
    def test(each: Term) -> Term:
        return Term(f"{each} IS NULL", Type.LOGICAL) if each.null in meanings else FALSE

    found = each_case(term, test)
    return (
        Term(f"coalesce({found.sql}, {Null.NA in meanings})", Type.LOGICAL)
        if found.null is Null.NA
        else found
    )


def _is_blank(engine: Engine, term: Term) -> Term:
    if engine.is_excel:
        return is_null(term, Null.BLANK)
    return is_null(term, Null.NA, *[Null.BLANK] * term.is_field)


def _is_na(engine: Engine, term: Term) -> Term:
    return is_null(term, Null.NA, *[Null.BLANK] * (not engine.is_excel))


def _is_error(with_na: bool, engine: Engine, term: Term) -> Term:
    computed = each_case(term, lambda each: Term(f"{each}::text", Type.TEXT))
    tried = f"TRY({{'value': {is_null(term, Null.NA).sql}, 'all': {computed.sql}}})"
    return Term(
        f"coalesce(({tried}).value AND {with_na}, true)" if with_na else f"{tried} IS NULL",
        Type.LOGICAL,
    )


def _instead(test: Callable[[Engine, Term], Term], engine: Engine, term: Term, other: Term) -> Term:
    def known(each: Term) -> Term:
        return replace(each, null=Null.NEVER) if each.null is Null.NA else each

    return choice([(test(engine, term).sql, other), ("", each_case(term, known))])


def is_of(types: tuple[Type, ...], engine: Engine, term: Term) -> Term:
    def test(each: Term) -> Term:
        is_date = each.type is Type.MOMENT and Type.REAL in types and engine.is_excel
        fits = each.type in types or is_date
        return Term(f"TRY({each.sql}) IS NOT NULL", Type.LOGICAL) if fits else FALSE

    return each_case(term, test)


LOGIC: dict[str, Callable[..., Term]] = {
    "IF": _if,
    "IFS": _ifs,
    "SWITCH": _switch,
    "CHOOSE": _choose,
    "AND": partial(_connected, False),
    "OR": partial(_connected, True),
    "XOR": _xor,
    "NA": lambda engine: NA,
    "NULL": lambda engine: Term("NULL::bigint", Type.WHOLE, Null.BLANK) if engine.is_excel else NA,
    "ISBLANK": _is_blank,
    "ISNA": _is_na,
    "ISERR": partial(_is_error, False),
    "ISERROR": partial(_is_error, True),
    "IFNA": partial(_instead, _is_na),
    "IFERROR": partial(_instead, partial(_is_error, True)),
    "ISNUMBER": partial(is_of, NUMERIC),
    "ISTEXT": partial(is_of, (Type.TEXT,)),
    "ISLOGICAL": partial(is_of, (Type.LOGICAL,)),
    "ISNONTEXT": lambda e, term: made("NOT {0}", Type.LOGICAL, is_of((Type.TEXT,), e, term)),
}
