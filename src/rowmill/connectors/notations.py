"""Settle how a column's numbers or dates are written, from evidence and never by a guess."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.evidence import DATE, OPEN, Evidence, layouts_of
from rowmill.model import batches, formats, session, sql

_OVERWHELMING = 10
"""So many times more proofs make the other side's mere typing errors."""
_ORDERS = ("%d", "%m"), ("%m", "%d")
_COMMAS = ("grouped .", "comma")

Others = Callable[[], list[Evidence]]
"""Gives the evidence of the file's other columns."""


@dataclass(frozen=True)
class Doubt:
    """Why a column cannot be read, and the option that settles it."""

    words: str
    is_grave: bool = False
    """Whether its values would pass for plain ones, with another meaning."""


_EITHER = "may be a fraction or a whole number here; set its `decimal` and `thousands` marks"
POINTS = Doubt(f"a value such as 1.234 {_EITHER}", is_grave=True)
_COMMAS_UNSETTLED = Doubt(f"a value such as 1,234 {_EITHER}")


@dataclass(frozen=True)
class Numbers:
    decimal: str
    currency: str | None
    seen: Evidence

    def plain(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        marks = [m for m in (*",.", *formats.ALIKE) if m != self.decimal and _holds(texts, m)]
        if (simple := unmarked(texts, self.decimal, next(iter(marks), None))) is not None:
            return simple
        readings = [
            formats.plain_number("trim(text)", self.decimal, mark, self.currency)
            for mark in marks or [None]
        ]
        query = f"SELECT coalesce({', '.join(readings)}, text) FROM batch"
        return session.query(query, pa.table({"text": texts})).column(0)

    def options(self) -> dict[str, str]:
        other = "," if self.decimal == "." else "."
        grouped = self.seen.count(f"either {other}", f"grouped {other}", "dotted", "commas")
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
            if (layout := _ordered(found, self.order))
        ]
        if not cases:
            return texts
        query = f"SELECT coalesce(CASE layout {' '.join(cases)} END, text) FROM batch"
        table = pa.table({"text": coded.dictionary, "layout": layouts})
        return session.query(query, table).column(0).take(coded.indices)

    def options(self) -> dict[str, str]:
        layouts = {_ordered(each, self.order) or "" for each in self.seen.layouts}
        return {"format": layouts.pop()} if len(layouts) == 1 and not self.seen.iso_dates else {}


Notation = Numbers | Dates


def unmarked(texts: pa.ChunkedArray, decimal: str, thousands: str | None) -> pa.ChunkedArray | None:
    """As `formats.plain_number`, and far quicker, if no value has more to it than these marks."""
    grouped = rf"|[1-9]\d{{0,2}}({re.escape(thousands)}\d{{3}})+" if thousands else ""
    simple = rf"^-?(\d+{grouped})({re.escape(decimal)}\d+)?$"
    if not pc.all(pc.match_substring_regex(texts, simple)).as_py():
        return None
    texts = pc.replace_substring(texts, thousands, "") if thousands else texts
    return pc.replace_substring(texts, decimal, ".")


def _ordered(layout: str, order: tuple[str, str] | None) -> str | None:
    """The layout with day and month in this order, if they are given in digits and first."""
    either = rf"(?:%[dm]|{re.escape(OPEN)})"
    if not (unsure := re.match(f"{either}(.){either}", layout)):
        return layout
    return order and unsure[1].join(order) + layout[unsure.end() :]


def _holds(texts: pa.ChunkedArray, mark: str) -> bool:
    return batches.contains_any(texts, formats.ALIKE.get(mark, mark).encode())


def dates(own: Evidence, others: Others) -> Dates | Doubt:
    proofs = own
    if own.starting(OPEN) and not own.starting("%d", "%m"):
        proofs = sum((each for each in others() if each.is_of_dates), Evidence())
    day_first, month_first = proofs.starting("%d"), proofs.starting("%m")
    if day_first > month_first * _OVERWHELMING:
        return Dates(_ORDERS[0], own)
    if month_first > day_first * _OVERWHELMING:
        return Dates(_ORDERS[1], own)
    if own.starting("%d", "%m", OPEN) * 2 <= own.values:
        return Dates(None, own)
    unsure = next(each for each in own.layouts if _ordered(each, None) is None)
    either = " or ".join(str(_ordered(unsure, order)) for order in _ORDERS)
    cause = "some dates have the day first and some the month" if day_first else ""
    return Doubt(f"{cause or 'nothing tells the day from the month'}; set its `format` to {either}")


def numbers(own: Evidence, others: Others, *, has_types: bool) -> Numbers | Doubt:
    """With `has_types`, a number with a point may be a true one, which shows no one's habit."""
    currency = next((sign for sign, n in own.currencies.items() if n * 2 > own.values), None)
    if not currency and own.currencies.total() * 2 > own.values:
        return Doubt(f"it has the signs {' and '.join(own.currencies)}, but `currency` takes one")
    mark = _decimal_mark(own, others, has_types)
    return mark if isinstance(mark, Doubt) else Numbers(mark, currency, own)


def _decimal_mark(own: Evidence, others: Others, has_types: bool) -> str | Doubt:
    point, comma = own.count("grouped ,", "commas", "point"), own.count(*_COMMAS, "dotted")
    if not own.count("either .", "either ,"):
        return "," if comma > point else "."
    rest = sum((each for each in others() if each.is_of_numbers), Evidence())
    is_own = bool(point or comma)
    if not is_own:
        point, comma = rest.count("grouped ,", "point"), rest.count(*_COMMAS)
    if own.count("either ,"):
        habit = point - (own if is_own else rest).count("point") * has_types
        if not (habit > comma * _OVERWHELMING or comma > point * _OVERWHELMING):
            return _COMMAS_UNSETTLED
    if comma <= point or (point and not is_own and not own.count("either ,")):
        has_dotted_dates = any("." in layout[:3] for each in others() for layout in each.layouts)
        is_suspect = own.currencies or (has_dotted_dates and own.count("whole"))
        return POINTS if is_suspect and own.count("either .") and not point else "."
    if not own.count("either ."):
        return ","
    is_grouped = own.count("grouped .", "dotted") or rest.count("grouped .")
    is_usual = comma * _OVERWHELMING >= own.count("either .") if is_own else own.count("whole")
    return "," if is_grouped and is_usual and not point and not has_types else POINTS


def may_be_labels(own: Evidence, others: Others) -> bool:
    """Such as 555 123 456, 192.168.100.200, 500,300,200, (1), and 1,2 in a file of 3.50."""
    if own.currencies or own.count("point", "grouped ,", "grouped ."):
        return False
    if own.numbers.total() in (
        own.traits["bracketed"],
        own.count("commas") and own.traits["triples"],
    ):
        return True
    if not own.count("comma", "dotted", "spaced"):
        return False
    rest = [each for each in others() if each.is_of_numbers]
    if own.count("comma"):
        return any(e.count("point") for e in rest) and not any(e.count(*_COMMAS) for e in rest)
    fractions = [each for each in rest if each.count("point", *_COMMAS)]
    shown = (
        each.count("grouped .") if own.count("dotted") else each.traits[" "] + each.traits["'"]
        for each in fractions
    )
    return not (own.count("whole", "either .") and any(shown))
