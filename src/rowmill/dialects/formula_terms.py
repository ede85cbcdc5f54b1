"""The values of a formula as SQL, and how each engine turns one type into another.

A null is either a blank, as a null field is, or the error #N/A, which spreads to the result. After
a conversion it is always the latter. Any other error fails the row.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from rowmill.dialects.kettle_values import cast, operand, rounded_to
from rowmill.model import sql
from rowmill.model.built_ins import once
from rowmill.model.errors import CheckError


class Type(Enum):
    TEXT = auto()
    WHOLE = auto()
    REAL = auto()
    DIGITS = auto()
    """A number of any precision, held as text."""
    LOGICAL = auto()
    MOMENT = auto()
    NOTHING = auto()
    MIXED = auto()


class Null(Enum):
    NEVER = auto()
    BLANK = auto()
    NA = auto()


NUMERIC = (Type.WHOLE, Type.REAL, Type.DIGITS)
FAILURE = "'#VALUE!'::double"
"""A cast that must fail, since TRY does not allow error()."""
DAY_ZERO = "TIMESTAMP '1899-12-30'"
ZEROS = {Type.TEXT: "''", Type.DIGITS: "'0'", Type.LOGICAL: "false", Type.MOMENT: DAY_ZERO}
_MOMENTS = [
    *("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%m/%d/%y", "%m/%d/%Y", "%Y/%m/%d", "%b %d, %Y"),
    *("%B %d, %Y", "%H:%M:%S", "%H:%M", "%I:%M %p", "%I:%M:%S %p"),
]


@dataclass(frozen=True)
class Term:
    sql: str
    type: Type
    null: Null = Null.NEVER
    cases: tuple[tuple[str, "Term"], ...] = ()
    """For MIXED: the conditions and the values of a choice."""
    is_field: bool = False

    def __str__(self) -> str:
        return operand(self.sql)

    @property
    def constant(self) -> str | None:
        is_text = re.fullmatch(r"('[^']*')+", self.sql)
        return self.sql[1:-1].replace("''", "'") if is_text else None


NA = Term("NULL", Type.NOTHING, Null.NA)


def whole(number: int) -> Term:
    return Term(str(number), Type.WHOLE)


def made(template: str, result: Type, *terms: Term) -> Term:
    """A template over `{0}`, `{1}`... which is null only where one of them is."""

    def fill(done: tuple[str, ...]) -> str:
        if (n := len(done)) == len(terms):
            return template.format(*done)
        if template.count(f"{{{n}}}") < 2:
            is_argument = re.search(rf"(\(|, )\{{{n}\}}[,)]", template)
            return fill((*done, terms[n].sql if is_argument else str(terms[n])))
        return once(
            terms[n].sql, lambda name: fill((*done, str(terms[n]) if name[0] == "(" else name))
        )

    may_be_null = any(term.null is not Null.NEVER for term in terms)
    return Term(fill(()), result, Null.NA if may_be_null else Null.NEVER)


def filled(term: Term, zero: str | None = None) -> Term:
    """With a value for a blank: by default the zero of its type."""
    if term.null is not Null.BLANK:
        return term
    return Term(f"coalesce({term.sql}, {zero or ZEROS.get(term.type, '0')})", term.type)


def choice(cases: Sequence[tuple[str, Term]]) -> Term:
    """The value of the first condition that holds, where "" always does. Otherwise #N/A."""
    types = {term.type for _, term in cases} - {Type.NOTHING}
    nulls = {term.null for _, term in cases} | {Null.NA if cases[-1][0] else Null.NEVER}
    null = max(nulls, key=lambda each: each.value)
    if types == {Type.WHOLE, Type.REAL}:
        types = {Type.REAL}
    if len(types) > 1 or Type.MIXED in types or {Null.BLANK, Null.NA} <= nulls:
        return Term("", Type.MIXED, null, tuple(cases))
    whens = [f"WHEN {test} THEN {t.sql}" if test else f"ELSE {t.sql}" for test, t in cases]
    return Term(f"CASE {' '.join(whens)} END", next(iter(types), Type.NOTHING), null)


def each_case(term: Term, convert: Callable[[Term], Term]) -> Term:
    if term.type is not Type.MIXED:
        return convert(term)
    return choice([(test, each_case(value, convert)) for test, value in term.cases])


@dataclass(frozen=True)
class Engine:
    """Hop's Apache POI, which follows Excel, or else Kettle's libformula."""

    is_excel: bool

    def text(self, term: Term) -> Term:
        return each_case(term, lambda each: filled(self._text(each)))

    def _text(self, term: Term) -> Term:
        if term.type is Type.MOMENT and self.is_excel:
            return self._text(replace(serial(term), null=term.null))
        if term.type is Type.MOMENT and not term.is_field:
            raise CheckError("a formula makes text of a date by the locale, and not by TEXT")
        is_shouted = self.is_excel or not term.is_field
        printed = {
            Type.REAL: f"java_format({tidy(term)}, '0.{'#' * 20}')" if self.is_excel else None,
            Type.LOGICAL: f"upper({term}::text)" if is_shouted else None,
            Type.MOMENT: f"java_format({term.sql}, 'EEE MMM dd HH:mm:ss z yyyy')",
            Type.DIGITS: f"_formula_digits({term.sql})",
            Type.TEXT: term.sql,
        }
        return Term(printed.get(term.type) or cast(term.sql, "text"), Type.TEXT, term.null)

    def number(self, term: Term, otherwise: str = FAILURE) -> Term:
        """`otherwise` is for text that is no number."""
        if term.type is Type.MIXED:
            found = each_case(term, lambda each: self.number(each, otherwise))
            return each_case(found, digits) if found.type is Type.MIXED else found
        if term.type is Type.MOMENT:
            found = serial(term) if self.is_excel else _exact_serial(term)
        elif term.type is Type.TEXT:
            instead = f"CASE WHEN {{0}} IS NOT NULL THEN ({otherwise})::text END"
            template = f"coalesce(_formula_number({{0}}), {instead})"
            found = made(template, Type.DIGITS, term)
            found = self.real(found) if self.is_excel else found
        else:
            is_number = term.type in NUMERIC
            found = term if is_number else Term(cast(term.sql, "integer"), Type.WHOLE)
        found = replace(found, null=term.null)
        return filled(found) if self.is_excel else spreading(found)

    def real(self, term: Term) -> Term:
        found = self.number(term)
        return found if found.type is Type.REAL else made("{0}::double", Type.REAL, found)

    def whole(self, term: Term) -> Term:
        if (found := self.number(term)).type is Type.WHOLE:
            return found
        return made("trunc({0})::bigint", Type.WHOLE, self.real(found))

    def logical(self, term: Term) -> Term:
        if term.type is Type.MIXED:
            return each_case(term, self.logical)
        if term.type is Type.TEXT:
            words = "CASE lower({0}) WHEN 'true' THEN true WHEN 'false' THEN false"
            template = f"{words} ELSE CASE WHEN {{0}} IS NOT NULL THEN {FAILURE} = 0 END END"
            return filled(replace(made(template, Type.LOGICAL, term), null=term.null))
        if term.type is Type.LOGICAL:
            return filled(term)
        return made("{0} <> 0", Type.LOGICAL, self.real(filled(term)))

    def moment(self, term: Term) -> Term:
        if term.type is Type.MIXED:
            return each_case(term, self.moment)
        if term.type is Type.TEXT:
            return spreading(made(f"strptime({{0}}, {sql.literal(_MOMENTS)})", Type.MOMENT, term))
        if term.type is Type.MOMENT:
            return filled(term, "TIMESTAMP '1900-01-01'") if self.is_excel else spreading(term)
        return made(
            f"{DAY_ZERO} + to_milliseconds(round({{0}} * 864e5))", Type.MOMENT, self.real(term)
        )


def spreading(term: Term) -> Term:
    """With a blank taken for #N/A."""
    return replace(term, null=Null.NA) if term.null is Null.BLANK else term


def serial(moment: Term) -> Term:
    return made(f"date_diff('ms', {DAY_ZERO}, {{0}}) / 864e5", Type.REAL, moment)


def _exact_serial(moment: Term) -> Term:
    milliseconds = f"date_diff('ms', {DAY_ZERO}, {{0}})::text"
    return made(f"_big_decimal({milliseconds}, '/', '86400000', 0)", Type.DIGITS, moment)


def digits(number: Term) -> Term:
    return number if number.type is Type.DIGITS else made("{0}::text", Type.DIGITS, number)


def printable(number: Term) -> str:
    """For java_format, which rounds a float otherwise than its digits."""
    return rounded_to(number.sql, "decimal(38,20)") if number.type is Type.DIGITS else number.sql


def tidy(number: Term) -> str:
    """A float to the 15 digits that Excel keeps."""
    return f"printf('%.15g', {cast(number.sql, 'float')})::double"
