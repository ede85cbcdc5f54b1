"""What the values of a column show of how its numbers and dates are written."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, formats, session

_SIGN = r"[$€£¥₹₩₽₺₪]|R\$|US\$"
_FIRST = r"[1-9]\d{0,2}"
_BODIES = {
    "whole": r"\d+",
    "either .": rf"{_FIRST}\.\d{{3}}",
    "either ,": rf"{_FIRST},\d{{3}}",
    "grouped ,": rf"{_FIRST}(,\d{{2,3}})*,\d{{3}}\.\d+",
    "commas": rf"{_FIRST}(,\d{{2,3}})*,\d{{3}}",
    "grouped .": rf"{_FIRST}(\.\d{{3}})+,\d+",
    "point": rf"(\d*|{_FIRST}([ ']\d{{3}})+)\.\d+",
    "comma": rf"(\d+|{_FIRST}([ ']\d{{3}})+),\d+",
    "dotted": rf"{_FIRST}(\.\d{{3}})+",
    "spaced": rf"{_FIRST}([ ']\d{{3}})+",
}
"""The digits and marks of a number. The first that fits counts."""
_NUMBER = rf"^[-+(]?(({_SIGN}) ?-?)?({{}})( ?({_SIGN}))?[-)]?$"
_TRAITS = {
    " ": r"\d \d",
    "'": r"\d'\d",
    "triples": r"^\d{3}(,\d{3})+$",
    "bracketed": r"^\(|-$",
}
_ONES = bytes.maketrans(b"23456789", b"1" * 8)

OPEN = "%?"
"""In a layout: the day or the month."""
_HIGH, _SEPARATOR = r"(?:1[3-9]|2\d|3[01])", "([-./])"
_MONTH = f"(?i:{'|'.join(formats.MONTHS)})[a-zA-Z]*"
_LAYOUTS = {
    r"^\d{4}([./])\d\d?([./])\d\d?": r"%Y\1%m\2%d",
    rf"^{_HIGH}{_SEPARATOR}\d\d?{_SEPARATOR}\d{{4}}": r"%d\1%m\2%Y",
    rf"^\d\d?{_SEPARATOR}{_HIGH}{_SEPARATOR}\d{{4}}": r"%m\1%d\2%Y",
    rf"^\d\d?{_SEPARATOR}\d\d?{_SEPARATOR}\d{{4}}": rf"{OPEN}\1{OPEN}\2%Y",
    rf"^\d\d?([- ]){_MONTH}([- ])\d{{4}}": r"%d\1%b\2%Y",
    rf"^{_MONTH} \d\d?(,?) \d{{4}}": r"%b %d\1 %Y",
}
_CLOCKS = {
    r"\d\d?:\d\d:\d\d( ?)[AaPp][Mm]$": r"%I:%M:%S\1%p",
    r"\d\d?:\d\d( ?)[AaPp][Mm]$": r"%I:%M\1%p",
    r"\d\d?:\d\d:\d\d\.\d{1,6}$": "%H:%M:%S.%f",
    r"\d\d?:\d\d:\d\d$": "%H:%M:%S",
    r"\d\d?:\d\d$": "%H:%M",
}
DATE = rf"({'|'.join(_LAYOUTS)})(,? ({'|'.join(_CLOCKS)})|$)"
_ISO = r"^\d{4}-\d\d-\d\d"
_PLAIN = r"^ *[-+]?(\d*(\.(\d{0,2}|\d{4,}))?|(0\d*|\d{4,})?\.\d{3}) *$"
_UNUSUAL = r"[\x{2212}\x{a0}\x{202f}\x{2019}\x{ff10}-\x{ff19}]"
_WORDLESS = r"^(R|US)?[^a-zA-Z]*$|\d{4}(,? \d.*)? *$"


@dataclass(frozen=True)
class Evidence:
    """Counts of values. Evidence adds up, in any order."""

    values: int = 0
    iso_dates: int = 0
    numbers: Counter[str] = field(default_factory=Counter)
    traits: Counter[str] = field(default_factory=Counter)
    currencies: Counter[str] = field(default_factory=Counter)
    layouts: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def is_of_numbers(self) -> bool:
        return self.numbers.total() * 2 > self.values

    @property
    def is_of_dates(self) -> bool:
        return (self.layouts.total() + self.iso_dates) * 2 > self.values

    def count(self, *bodies: str) -> int:
        return sum(self.numbers[body] for body in bodies)

    def starting(self, *starts: str) -> int:
        """How many dates in digits alone start with one of these codes."""
        return sum(
            n for each, n in self.layouts.items() if each.startswith(starts) and "%b" not in each
        )


def any_notated(texts: pa.ChunkedArray) -> bool:
    """Whether any is a number or a date that is not plain, or that only may be."""
    texts = texts.filter(pc.invert(pc.match_substring_regex(texts, _PLAIN)))
    if len(texts):
        texts = texts.filter(pc.match_substring_regex(texts, _WORDLESS))
    if not len(texts):
        return False
    known = f"{_number('|'.join(_BODIES.values()))}|{DATE}|{_UNUSUAL}"
    return bool(pc.any(pc.match_substring_regex(pc.ascii_trim(texts, " "), known)).as_py())


def evidence_of(column: pa.ChunkedArray) -> Evidence:
    table = _tallied(_outlines(column))
    rest = numbers = _matching(table, _number("|".join(_BODIES.values())))
    bodies = Counter[str]()
    for body, pattern in _BODIES.items():
        if rest:
            fits = pc.match_substring_regex(rest["text"], _number(pattern))
            bodies[body], rest = _total(rest.filter(fits)), rest.filter(pc.invert(fits))
    traits = Counter({trait: _total(_matching(numbers, each)) for trait, each in _TRAITS.items()})
    signed, dates = _matching(numbers, _SIGN), _matching(table, DATE)
    dates = _matching(_tallied(column), DATE) if dates else dates
    signs = pc.struct_field(pc.extract_regex(signed["text"], f"(?P<sign>{_SIGN})"), 0)
    return Evidence(
        _total(table),
        _total(_matching(table, _ISO)),
        bodies,
        traits,
        _counted(signs, signed),
        _counted(layouts_of(dates["text"]), dates),
    )


def _outlines(column: pa.ChunkedArray) -> pa.Array:
    """The values with 1 for every digit but 0. Few differ, and they tell as much of numbers."""
    valid, offsets, data = (texts := batches.whole(column)).buffers()
    buffers = [valid, offsets, pa.py_buffer(bytes(data or b"").translate(_ONES))]
    return pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset)


def _tallied(texts: pa.Array | pa.ChunkedArray) -> pa.Table:
    """Each text that is not blank, tidied, with its count."""
    tally = pc.value_counts(texts.drop_null())
    values = pc.ascii_trim(tally.field("values"), " ")
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        query = f"SELECT {formats.narrow('text')} FROM batch"
        values = session.query(query, pa.table({"text": values})).column(0)
    return _matching(pa.table({"text": values, "count": tally.field("counts")}), ".")


def layouts_of(dates: pa.ChunkedArray) -> pa.ChunkedArray:
    """The strptime layout of each text that matches DATE."""
    for pattern, layout in (_LAYOUTS | _CLOCKS).items() if len(dates) else ():
        dates = pc.replace_substring_regex(dates, pattern, layout)
    return dates


def _number(body: str) -> str:
    return _NUMBER.replace("{}", body)


def _matching(table: pa.Table, pattern: str) -> pa.Table:
    return table.filter(pc.match_substring_regex(table["text"], pattern)) if table else table


def _total(table: pa.Table) -> int:
    return int(pc.sum(table["count"], min_count=0).as_py())


def _counted(keys: pa.ChunkedArray, table: pa.Table) -> Counter[str]:
    found = Counter[str]()
    for key, count in zip(keys.to_pylist(), table["count"].to_pylist(), strict=True):
        found[key] += count
    return found
