"""Settle how a column's numbers or dates are written, from evidence and never by a guess."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.evidence import DATE, OPEN, Evidence, layouts_of
from rowmill.model import batches, formats, session, sql

_OVERWHELMING = 10
"""So many times more proofs make the other side's mere typing errors."""


@dataclass(frozen=True)
class Doubt:
    """Why a column cannot be read, and the option that settles it."""

    words: str
    is_grave: bool = False
    """Whether its values would pass for plain ones, with another meaning."""


@dataclass(frozen=True)
class Numbers:
    decimal: str
    currency: str | None
    seen: Evidence

    def plain(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        if self.decimal == "." and pc.all(pc.match_substring_regex(texts, r"^-?[\d.]*$")).as_py():
            return texts
        marks = [m for m in (*",.", *formats.ALIKE) if m != self.decimal and _holds(texts, m)]
        readings = [
            formats.plain_number("trim(text)", self.decimal, mark, self.currency)
            for mark in marks or [None]
        ]
        query = f"SELECT coalesce({', '.join(readings)}, text) FROM batch"
        return session.query(query, pa.table({"text": texts})).column(0)

    def options(self) -> dict[str, str]:
        other = "," if self.decimal == "." else "."
        grouped = self.seen.count(f"either {other}", f"grouped {other}", "dotted")
        counts = {other: grouped, **{mark: self.seen.traits[mark] for mark in formats.ALIKE}}
        thousands = max(counts, key=counts.__getitem__) if any(counts.values()) else None
        options = {"thousands": thousands, "currency": self.currency}
        stated = {name: value for name, value in options.items() if value}
        is_plain = self.decimal == "." and not stated and not self.seen.traits["bracketed"]
        return {} if is_plain else {"decimal": self.decimal, **stated}


@dataclass(frozen=True)
class Dates:
    order: tuple[str, str] | None
    seen: Evidence

    def plain(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        coded = batches.whole(texts).dictionary_encode()
        values = pc.ascii_trim(coded.dictionary, " ")
        is_date = pc.match_substring_regex(values, DATE)
        layouts = layouts_of(pc.if_else(is_date, values, pa.nulls(len(values), pa.string())))
        cases = [
            f"WHEN {sql.literal(found)} THEN CAST({formats.parsed_time('trim(text)', layout)} "
            f"AS {'TIMESTAMP' if '%M' in layout else 'DATE'})::VARCHAR"
            for found in pc.unique(layouts.drop_null()).to_pylist()
            if (layout := self._settled(found))
        ]
        if not cases:
            return texts
        query = f"SELECT coalesce(CASE layout {' '.join(cases)} END, text) FROM batch"
        table = pa.table({"text": coded.dictionary, "layout": layouts})
        return session.query(query, table).column(0).take(coded.indices)

    def _settled(self, layout: str) -> str | None:
        """The layout with day and month in this order, if they are given in digits and first."""
        unsure = re.match(rf"(?:%[dm]|{re.escape(OPEN)})(.)(?:%[dm]|{re.escape(OPEN)})", layout)
        if not unsure:
            return layout
        return self.order and unsure[1].join(self.order) + layout[unsure.end() :]

    def options(self) -> dict[str, str]:
        layouts = {self._settled(each) or "" for each in self.seen.layouts}
        return {"format": layouts.pop()} if len(layouts) == 1 and not self.seen.iso_dates else {}


Notation = Numbers | Dates


def _holds(texts: pa.ChunkedArray, mark: str) -> bool:
    return batches.contains_any(texts, formats.ALIKE.get(mark, mark).encode())


def is_decisive(own: Evidence) -> bool:
    """Whether more values could not settle more."""
    if own.is_of_dates:
        return own.starting("%d", "%m") > 0 or (bool(own.layouts) and not own.starting(OPEN))
    proofs = own.count("point", "comma", "grouped ,", "grouped .", "either .")
    return proofs > 0 if own.is_of_numbers else own.values >= _OVERWHELMING**2


def dates(own: Evidence, others: Sequence[Evidence]) -> Dates | Doubt:
    rest = sum((each for each in others if each.is_of_dates), Evidence())
    proofs = own if own.starting("%d", "%m") else rest
    day_first, month_first = proofs.starting("%d"), proofs.starting("%m")
    if day_first > month_first * _OVERWHELMING:
        return Dates(("%d", "%m"), own)
    if month_first > day_first * _OVERWHELMING:
        return Dates(("%m", "%d"), own)
    unsure = [each for each in own.layouts if Dates(None, own)._settled(each) is None]
    if own.starting("%d", "%m", OPEN) * 2 <= own.values:
        return Dates(None, own)
    either = (Dates(order, own)._settled(unsure[0]) for order in (("%d", "%m"), ("%m", "%d")))
    cause = "some dates have the day first and some the month" if day_first else ""
    cause = cause or "nothing tells the day from the month"
    return Doubt(f"{cause}; set its `format` to {' or '.join(map(str, either))}")


def numbers(own: Evidence, others: Sequence[Evidence], *, has_types: bool) -> Numbers | Doubt:
    """With `has_types`, a number with a point may be a true one, which shows no one's habit."""
    if len(own.currencies) > 1 and own.currencies.total() * 2 > own.values:
        return Doubt(f"it has the signs {' and '.join(own.currencies)}, but `currency` takes one")
    currency = next((sign for sign, n in own.currencies.items() if n * 2 > own.values), None)
    rest = sum((each for each in others if each.is_of_numbers), Evidence())
    mark = _decimal_mark(own, rest, has_types)
    return mark if isinstance(mark, Doubt) else Numbers(mark, currency, own)


def _decimal_mark(own: Evidence, rest: Evidence, has_types: bool) -> str | Doubt:
    points = ("grouped ,",) if has_types else ("grouped ,", "point")
    commas = ("grouped .", "comma", "dotted")
    proofs = own if own.count(*points, *commas) else rest
    point, comma = proofs.count(*points), proofs.count(*commas)
    if proofs is rest and point and comma:
        point = comma = 0
    advice = "set its `decimal` and `thousands` marks"
    if comma <= point or (proofs is own and comma <= own.count("point")):
        if own.count("either ,") and not point > comma * _OVERWHELMING:
            return Doubt(f"nothing tells whether 1,234 is a fraction or a whole number; {advice}")
        return "."
    if not own.count("either ."):
        return ","
    if has_types and proofs is rest and not rest.count("grouped ."):
        return "."
    is_shown = proofs.count("grouped .", "dotted") or own.count("comma") >= own.count("either .")
    if is_shown and not has_types and not own.count("point"):
        return ","
    return Doubt(f"the file has decimal commas, so 1.234 may be a whole number; {advice}", True)


def may_be_labels(own: Evidence, others: Sequence[Evidence]) -> bool:
    """Such as 555 123 456, 192.168.100.200 and (1), where no fraction in the file has that mark."""
    if own.currencies or own.count("point", "comma", "grouped ,", "grouped ."):
        return False
    fractions = [each for each in others if each.count("point", "comma", "grouped .")]
    if own.count("dotted") and not any(each.count("grouped .") for each in fractions):
        return True
    if own.count("spaced") and not any(e.traits[" "] or e.traits["'"] for e in fractions):
        return True
    return own.traits["bracketed"] == own.numbers.total()
