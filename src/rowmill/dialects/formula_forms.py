"""The functions of a formula that depend on the types of their arguments."""

import calendar
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial, reduce

from rowmill.dialects.formula_functions import SUBSTITUTE_ALL, SUBSTITUTE_ONE
from rowmill.dialects.formula_logic import is_null, is_of
from rowmill.dialects.formula_operators import operation, power
from rowmill.dialects.formula_terms import (
    NUMERIC,
    Engine,
    Null,
    Term,
    Type,
    choice,
    each_case,
    filled,
    made,
    printable,
    whole,
)
from rowmill.model import sql
from rowmill.model.errors import CheckError
from rowmill.model.functions import pure

_EXCEL_DATE = {"mmmm": "MMMM", "mmm": "MMM", "dddd": "EEEE", "ddd": "EEE", "am/pm": "a"}


def _numbers(engine: Engine, terms: tuple[Term, ...]) -> list[Term]:
    """Excel skips a field that holds no number."""
    skipped = (Type.TEXT, Type.LOGICAL) if engine.is_excel else ()
    return [term for term in terms if not (term.is_field and term.type in skipped)]


def _folded(operator: str, engine: Engine, *terms: Term) -> Term:
    neutral = whole(int(operator == "*"))
    numbers = [filled(t, neutral.sql) if t.type in NUMERIC else t for t in _numbers(engine, terms)]
    return reduce(partial(operation, engine, operator), numbers, neutral)


def _count(engine: Engine, *terms: Term, types: tuple[Type, ...] = NUMERIC) -> Term:
    counts = [f"{is_of(types, engine, term)}::int" for term in terms]
    return Term(f"({' + '.join(counts)})::bigint", Type.WHOLE)


def _average(engine: Engine, *terms: Term) -> Term:
    numbers = _numbers(engine, terms)
    count = _count(engine, *numbers, types=tuple(Type))
    return operation(engine, "/", _folded("+", engine, *numbers), count)


def _extreme(function: str, engine: Engine, *terms: Term) -> Term:
    numbers = _numbers(engine, terms)
    is_whole = all(term.type is Type.WHOLE for term in numbers)
    convert = engine.whole if is_whole else engine.real
    values = [convert(replace(term, null=Null.NA)).sql for term in numbers] or ["0"]
    found = Term(
        f"coalesce({function}({', '.join(values)}), 0)", Type.WHOLE if is_whole else Type.REAL
    )
    missing = [f"NOT {is_null(term, Null.NA)}" for term in numbers if term.null is Null.NA]
    return choice([(" AND ".join(missing), found)]) if missing else found


def _abs(engine: Engine, term: Term) -> Term:
    number = engine.number(term)
    return made(
        "ltrim({0}, '-')" if number.type is Type.DIGITS else "abs({0})", number.type, number
    )


def _mod(engine: Engine, a: Term, b: Term) -> Term:
    a, b = engine.number(a), engine.number(b)
    if a.type is b.type is Type.WHOLE:
        return made("({0} % {1} + {1}) % {1}", Type.WHOLE, a, b)
    if engine.is_excel:
        return made("{0} - {1} * floor({0} / {1})", Type.REAL, engine.real(a), engine.real(b))
    times = made("floor({0})::bigint", Type.WHOLE, engine.real(operation(engine, "/", a, b)))
    return operation(engine, "-", a, operation(engine, "*", b, times))


def _concatenate(engine: Engine, first: Term, *others: Term) -> Term:
    return reduce(partial(operation, engine, "&"), map(engine.text, (first, *others)))


def _text(engine: Engine, value: Term, form: Term | None = None) -> Term:
    if form is None or value.type is Type.TEXT:
        return engine.text(value)
    if not engine.is_excel:
        shown = engine.moment(value) if value.type is Type.MOMENT else engine.number(value)
        shown = replace(shown, sql=printable(shown))
        return made("java_format({0}, {1})", Type.TEXT, shown, engine.text(form))
    mask = form.constant or ""
    if number := re.fullmatch(r"[$ ]*[#0,]*[#0](?:\.([#0]+))?(%?) *", mask):
        places = len(number[1] or "") + 2 * len(number[2])
        template = f"java_format(java_round({{0}}, {places}, 'half_up'), '{mask}')"
        return made(template, Type.TEXT, engine.real(value))
    if not re.fullmatch(r"(?i)(am/pm|[ymdhs]|[-/:., _])+", mask):
        raise CheckError(f"TEXT with the format {form.sql} is not supported")
    return made(
        f"java_format({{0}}, {sql.literal(_as_java(mask))})", Type.TEXT, engine.moment(value)
    )


def _as_java(mask: str) -> str:
    """An m is a minute beside hours or seconds, and otherwise a month."""
    lower = mask.lower()

    def part(found: re.Match[str]) -> str:
        before, after = lower[: found.start()], lower[found.end() :]
        is_minute = re.search(r"h[^a-z]*$", before) or re.match(r"[^a-z]*s", after)
        is_upper = {"m": not is_minute, "h": "am/pm" not in lower}.get(found[0][0])
        return _EXCEL_DATE.get(found[0]) or (found[0].upper() if is_upper else found[0])

    return re.sub(r"am/pm|([a-z])\1*", part, lower)


def _substitute(engine: Engine, text: Term, old: Term, new: Term, nth: Term | None = None) -> Term:
    if nth is None:
        return SUBSTITUTE_ALL(engine, text, old, new)
    return SUBSTITUTE_ONE(engine, text, old, new, nth)


def _only(types: tuple[Type, ...], zero: Term, engine: Engine, term: Term) -> Term:
    convert = engine.text if Type.TEXT in types else engine.number
    return each_case(term, lambda each: convert(filled(each)) if each.type in types else zero)


FORMS: dict[str, Callable[..., Term]] = {
    "SUM": partial(_folded, "+"),
    "PRODUCT": partial(_folded, "*"),
    "AVERAGE": _average,
    "COUNT": _count,
    "COUNTA": partial(_count, types=tuple(Type)),
    "MIN": partial(_extreme, "least"),
    "MAX": partial(_extreme, "greatest"),
    "ABS": _abs,
    "MOD": _mod,
    "POWER": power,
    "VALUE": lambda engine, term: engine.number(term),
    "N": partial(_only, (*NUMERIC, Type.LOGICAL, Type.MOMENT), whole(0)),
    "T": partial(_only, (Type.TEXT,), Term("''", Type.TEXT)),
    "TEXT": _text,
    **dict.fromkeys(["CONCATENATE", "CONCAT"], _concatenate),
    "SUBSTITUTE": _substitute,
}


@pure("integer")
def _formula_date_difference(a: datetime, b: datetime, unit: str) -> int:
    early, late = sorted((a.date(), b.date()))
    count = (late.year - early.year) * 12 + late.month - early.month
    # libformula adds a month at a time, so a day stays as short as the shortest month has made it.
    passed = (divmod(early.year * 12 + early.month + n, 12) for n in range(min(count, 48)))
    day = min([early.day, *(calendar.monthrange(year, month + 1)[1] for year, month in passed)])
    months = count - (day > late.day)
    anniversary = (early.month, min(early.day, 28) if early.month == 2 else early.day)
    into_year = late.timetuple().tm_yday - early.timetuple().tm_yday
    counts = {
        "d": (late - early).days,
        "m": months,
        "y": max(late.year - early.year - (anniversary > (late.month, late.day)), 0),
        "ym": months % 12,
        "md": late.day
        - early.day
        + calendar.monthrange(late.year, late.month)[1] * (early.day > late.day),
        "yd": into_year + (365 + calendar.isleap(early.year)) * (into_year < 0),
    }
    if unit not in counts:
        raise ValueError(f"DATEDIF has no unit {unit!r}")
    return counts[unit] if a < b else -counts[unit]
