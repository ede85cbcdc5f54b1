"""Java's String and StringBuilder, whose places count units of UTF-16."""

import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

from rowmill.dialects.java_strings import units
from rowmill.java.collections import Array, ArrayList, Iterator
from rowmill.java.numbers import BLANKS, EXACT
from rowmill.java.objects import text, whole


def length(value: str) -> int:
    return len(units(value))


def trim(value: str) -> str:
    return value.strip(BLANKS)


def char_at(value: str, place: int) -> str:
    counted = units(value)
    if not 0 <= place < len(counted):
        raise IndexError(f"String index out of range: {place}")
    return counted[place]


def chars(value: str) -> Array:
    return Array(units(value))


def substring(value: str, start: int, end: int | None = None) -> str:
    counted = units(value)
    end = len(counted) if end is None else end
    if not 0 <= start <= end <= len(counted):
        raise IndexError(f"begin {start}, end {end}, length {len(counted)}")
    return whole(counted[start:end])


def index_of(value: str, part: str, start: int = 0) -> int:
    counted = units(value)
    return counted.find(units(part), min(max(start, 0), len(counted)))


def last_index_of(value: str, part: str) -> int:
    return units(value).rfind(units(part))


def equals_ignoring_case(a: str, b: str | None) -> bool:
    return _folded(a) == (b and _folded(b))


def _folded(value: str) -> str:
    if value.isascii():
        return value.lower()
    return "".join(lower_char(upper_char(each)) for each in value)


def upper_char(char: str) -> str:
    return next(each for each in (char.upper(), char.title(), char) if len(each) == 1)


def lower_char(char: str) -> str:
    return char.lower()[0]


def is_whitespace(char: str) -> bool:
    return char.isspace() and char not in "\x85\xa0\u2007\u202f"


def is_letter_or_digit(char: str) -> bool:
    return char.isalpha() or char.isdecimal()


def join(separator: str, parts: Iterable[object]) -> str:
    return whole(separator.join(map(text, parts)))


def padded(value: str, width: int) -> str:
    """As `%9s`, or with a negative width as `%-9s`."""
    filling = " " * (abs(width) - length(value))
    return filling + value if width > 0 else value + filling


def zero_padded(number: int | None, width: int) -> str:
    return padded("null", width) if number is None else f"{number:0{width}}"


def fixed(number: float | Decimal | None, places: int) -> str:
    """As `%.2f`, which rounds the shortest digits, so that 1.005 goes up."""
    if number is None:
        return "null"[:places]
    exact = Decimal(str(float(number) if isinstance(number, float) else number))
    if not exact.is_finite():
        return text(number)
    return f"{exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, EXACT):f}"


def tokens(value: str, separators: str = " \t\n\r\f") -> Iterator:
    """As a StringTokenizer."""
    pattern = f"[^{re.escape(separators)}]+" if separators else "(?s).+"
    return Iterator(ArrayList(re.findall(pattern, value)))


class StringBuilder:
    def __init__(self, start: str = "") -> None:
        self._units = list(units(start))

    def __str__(self) -> str:
        return whole("".join(self._units))

    def __len__(self) -> int:
        return len(self._units)

    def append(self, value: object) -> "StringBuilder":
        self._units += units(text(value))
        return self

    def replace(self, start: int, end: int, new: str = "") -> "StringBuilder":
        if not 0 <= start <= min(end, len(self)):
            raise IndexError(f"start {start}, end {end}, length {len(self)}")
        self._units[start:end] = units(new)
        return self

    def insert(self, place: int, value: object) -> "StringBuilder":
        return self.replace(place, place, text(value))

    def replace_char(self, place: int, new: str = "") -> "StringBuilder":
        if place == len(self):
            raise IndexError(f"index {place},length {len(self)}")
        return self.replace(place, place + 1, new)

    def set_length(self, size: int) -> None:
        self._units += "\0" * (size - len(self))
        self.replace(size, len(self))

    def reverse(self) -> "StringBuilder":
        self._units = list(units(str(self)[::-1]))
        return self
