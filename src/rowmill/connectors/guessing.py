"""Guess the type of a column of text. A guess never changes a value: in doubt, it is text."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import schema, session

_DAY = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_MOMENT = _DAY + r"[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_LARGEST = str(2**63 - 1)
_NINETEEN_DIGITS = "|".join(
    rf"{_LARGEST[:place]}[{int(not place)}-{int(digit) - 1}]\d{{{18 - place}}}"
    for place, digit in enumerate(_LARGEST)
    if digit != "0"
)
TEXT_SHAPES = {
    "blank": "",
    "integer": rf"-?(0|[1-9]\d{{0,17}}|{_NINETEEN_DIGITS}|{_LARGEST})|{-(2**63)}",
    "decimal": r"-?(0|[1-9]\d*)?\.\d+",
    "exponent": r"-?\d(\.\d+[eE][-+]?|[eE][-+])\d+",
    # R writes 1000 as 1e3. Among whole numbers alone that is more likely a code, like 12A.
    "bare exponent": r"-?[1-9]e\d\d?",
    "boolean": "(?i)true|false",
    "date": _DAY,
    "timestamp": _MOMENT,
    "timestamptz": _MOMENT + r"(Z|\+00(:?00)?)",
    "finer time": _DAY + r"[ T]\d\d:\d\d.*",
    # Such as 007, +4420, 12A, A/5 211 and 90210-1234: the numbers beside them are labels too.
    "code": r"[-+]?\d+(\.\d+)?|\pL.*\d.*|\d+\pL.*|\d+(-\d+)+|\d+([.,]\d+){2,}",
}
JSON_SHAPES = {
    **{name: TEXT_SHAPES[name] for name in ("integer", "decimal", "boolean")},
    "exponent": r"-?\d[\d.]*[eE].*",
    "nested": r"(?s)[\[{].*",
    "string": "(?s).*",
}
_MONEY_SCALE = 4
_FLOAT_DIGITS = 15
_BEYOND_FLOATS = r"[eE][-+]?0*(30[89]|3[1-9]\d|[4-9]\d\d|[1-9]\d{3,})$"
ENOUGH_TEXT = 100


@dataclass(frozen=True)
class Profile:
    """How many values of a column have each shape. Profiles add up, in any order."""

    shapes: Counter[str] = field(default_factory=Counter)
    whole_digits: int = 0
    scales: frozenset[int] = frozenset()
    floats_exact: bool = True
    """Whether every number would keep its digits as a float."""

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(
            self.shapes + other.shapes,
            max(self.whole_digits, other.whole_digits),
            self.scales | other.scales,
            self.floats_exact and other.floats_exact,
        )

    @property
    def type(self) -> str:
        if self.shapes["nested"]:
            return schema.JSON
        if not self._values:
            return schema.TEXT if self.shapes["blank"] else schema.NOTHING
        if self.strays * 2 >= self._values or self.shapes["string"]:
            return schema.TEXT
        if self._count("boolean") == self._values:
            return schema.BOOLEAN
        if self._numbers > self.strays and not self._count("code", "date", "timestamp"):
            return schema.TEXT if self.shapes["boolean"] else self._number_type
        if self._numbers or self._count("boolean", "finer time"):
            return schema.TEXT
        if self.shapes["timestamptz"]:
            return schema.TEXT if self._count("date", "timestamp") else schema.TIMESTAMPTZ
        return schema.TIMESTAMP if self.shapes["timestamp"] else schema.DATE

    @property
    def is_surely_text(self) -> bool:
        """A few words may prove to be strays among numbers that come later. Many are trusted."""
        return self.type == schema.TEXT and self._values >= ENOUGH_TEXT

    @property
    def strays(self) -> int:
        """The values that are unlike most."""
        times = self._count("date", "timestamp", "timestamptz")
        return self._values - max(self._numbers, times, self._count("boolean"))

    def _count(self, *shapes: str) -> int:
        return sum(self.shapes[shape] for shape in shapes)

    @property
    def _values(self) -> int:
        return self.shapes.total() - self.shapes["blank"]

    @property
    def _numbers(self) -> int:
        return self._count("integer", "decimal", "exponent", "bare exponent")

    @property
    def _number_type(self) -> str:
        if self.shapes["bare exponent"] and not self._count("decimal", "exponent"):
            return schema.TEXT
        if self._count("exponent", "bare exponent"):
            return schema.FLOAT if self.floats_exact else schema.TEXT
        scale = max(self.scales)
        if not scale:
            return schema.INTEGER
        if scale > _MONEY_SCALE and len(self.scales) > 1 and self.floats_exact:
            return schema.FLOAT
        digits = self.whole_digits + scale
        return f"DECIMAL({18 if digits <= 18 else 38},{scale})" if digits <= 38 else schema.TEXT


def profile(column: pa.ChunkedArray, shapes: dict[str, str]) -> Profile:
    tally = pc.value_counts(column.drop_null())
    values, counts = pc.ascii_trim(tally.field("values"), " "), tally.field("counts")
    found, result = Counter[str](), Profile()
    for shape, pattern in shapes.items():
        if not len(values):
            break
        matches = pc.match_substring_regex(values, f"^(?:{pattern})$")
        if matches.true_count:
            found[shape] = pc.sum(counts.filter(matches)).as_py()
            if shape in ("integer", "decimal", "exponent"):
                result += _measure(values.filter(matches), shape)
            values, counts = values.filter(pc.invert(matches)), counts.filter(pc.invert(matches))
    found["other"] = pc.sum(counts, min_count=0).as_py()
    return result + Profile(found)


def _measure(numbers: pa.Array, shape: str) -> Profile:
    digits = pc.ascii_ltrim(numbers, "-")
    lengths = pc.binary_length(digits)
    longest = pc.max(lengths).as_py()
    exact = longest <= _FLOAT_DIGITS or _are_floats(digits)
    if shape == "exponent" and pc.match_substring_regex(digits, _BEYOND_FLOATS).true_count:
        exact = False
    if shape != "decimal":
        whole = longest if shape == "integer" else 0
        return Profile(whole_digits=whole, scales=frozenset([0]), floats_exact=exact)
    points = pc.find_substring(digits, ".")
    scales = frozenset(n - 1 for n in pc.unique(pc.subtract(lengths, points)).to_pylist())
    return Profile(whole_digits=pc.max(points).as_py(), scales=scales, floats_exact=exact)


def _are_floats(numbers: pa.Array) -> bool:
    """Whether each is short enough for a float, or is just how a float prints."""
    query = f"""
        SELECT bool_and(length(digits) <= {_FLOAT_DIGITS} OR digits = printed)
        FROM (SELECT {_significant("number")} AS digits,
                     {_significant("CAST(TRY_CAST(number AS DOUBLE) AS VARCHAR)")} AS printed
              FROM batch)
    """
    return bool(session.query(query, pa.table({"number": numbers})).column(0)[0].as_py())


def _significant(number: str) -> str:
    return f"trim(replace(split_part(lower({number}), 'e', 1), '.', ''), '0')"
