"""The masks of Java's DecimalFormat, and numbers read and printed by them."""

import math
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Context, Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from rowmill.dialects.java_floats import digits_of
from rowmill.model.errors import CheckError, unknown

_PART = re.compile(r"''|'(?:[^']|'')*'?|([#0,.]+(?:E0*)?)|¤¤|.", re.DOTALL)
_EXACT = Context(prec=800, rounding=ROUND_HALF_EVEN)
_ROUNDINGS = ("half_even", "half_up", "half_down", "up", "down", "ceiling", "floor")
_MULTIPLIERS = {"%": 100, "‰": 1000}


class Affixes(NamedTuple):
    before: str
    after: str


@dataclass(frozen=True)
class NumberMask:
    text: str
    positive: Affixes
    negative: Affixes
    multiplier: int
    point: str
    group: str
    group_size: int
    fewest_digits: int
    most_digits: int
    """Before the point. It counts only with an exponent."""
    fewest_places: int
    most_places: int
    shows_point: bool
    exponent_digits: int

    def printed(self, number: float | Decimal, rounding: str = "") -> str:
        if math.isnan(number):
            return "NaN"
        before, after = self.negative if math.copysign(1, number) < 0 else self.positive
        if isinstance(number, Decimal):
            size = exact = _EXACT.multiply(number.copy_abs(), self.multiplier)
        else:
            scaled = abs(number) * self.multiplier
            size, exact = digits_of(scaled), Decimal(scaled)
        if size.is_infinite():
            return f"{before}∞{after}"
        digits = self._scientific if self.exponent_digits else self._fixed
        return before + digits(size, exact, rounding_of_size(rounding, number < 0)) + after

    def _fixed(self, size: Decimal, exact: Decimal, rounding: str) -> str:
        whole, _, places = f"{_rounded(size, exact, self.most_places, rounding):f}".partition(".")
        whole = whole.lstrip("0").zfill(self.fewest_digits)
        if self.group_size:
            whole = re.sub(rf"(?<=\d)(?=(\d{{{self.group_size}}})+$)", lambda _: self.group, whole)
        places = places.rstrip("0").ljust(self.fewest_places, "0")
        return self._joined(whole if whole or places else "0", places)

    def _joined(self, whole: str, places: str) -> str:
        return whole + self.point * bool(places or self.shows_point) + places

    def _scientific(self, size: Decimal, exact: Decimal, rounding: str) -> str:
        places = self.most_digits + self.most_places - size.adjusted() - 1
        size = _rounded(size, exact, places, rounding)
        digits = "".join(map(str, size.as_tuple().digits)).rstrip("0")
        if self.most_digits > max(1, self.fewest_digits):
            exponent = size.adjusted() // self.most_digits * self.most_digits
            before = size.adjusted() + 1 - exponent if size else 1
        else:
            before = self.fewest_digits
            exponent = size.adjusted() + 1 - before
        digits = digits.ljust(max(before, self.fewest_digits + self.fewest_places), "0")
        power = "-" * bool(size and exponent < 0) + str(abs(exponent) if size else 0).zfill(
            self.exponent_digits
        )
        return f"{self._joined(digits[:before], digits[before:])}E{power}"

    @cached_property
    def _digits(self) -> re.Pattern[str]:
        point, group = re.escape(self.point), re.escape(self.group)
        whole = (
            rf"(?:{group}*\d|{group}+(?={point}\d))*"
            if self.group_size and group != point
            else r"\d*"
        )
        return re.compile(rf"(?P<whole>{whole})(?:{point}(?P<places>\d*))?(?:E(?P<power>-?\d+))?")

    def read(self, text: str, lenient: bool) -> Decimal:
        """With `lenient`, other text may follow the number."""
        if text == "NaN" or (lenient and text.startswith("NaN")):
            return Decimal("NaN")
        signs = {"": self.positive, "-": self.negative}
        start = max((len(a.before) for a in signs.values() if text.startswith(a.before)), default=0)
        size, end = self._size(text, start)
        ends = {
            sign: end + len(after)
            for sign, (before, after) in signs.items()
            if before == text[:start] and text.startswith(after, end)
        }
        if not (size and ends and (lenient or max(ends.values()) == len(text))):
            raise ValueError(f"{text!r} is no number{self.text and f' of the form {self.text}'}")
        number = Decimal(max(ends, key=ends.__getitem__) + size)
        return number if self.multiplier == 1 else Decimal(repr(float(number) / self.multiplier))

    def _size(self, text: str, start: int) -> tuple[str, int]:
        """The digits as Python writes them, if there are any, and where they end."""
        if text.startswith("∞", start):
            return "Infinity", start + 1
        found = self._digits.match(text, start)
        assert found
        whole, places = re.sub(r"\D", "", found["whole"]), found["places"] or ""
        power = max(-9999, min(int(found["power"] or 0), 9999))
        return (whole + places) and f"{whole}.{places}E{power}", found.end()


def rounding_of_size(rounding: str, is_negative: bool) -> str:
    """Python's name for how the digits round, without their sign."""
    if rounding and rounding not in _ROUNDINGS:
        raise CheckError(unknown("rounding", rounding, _ROUNDINGS))
    mirrored = {"ceiling": "floor", "floor": "ceiling"} if is_negative else {}
    return f"ROUND_{mirrored.get(rounding, rounding or 'half_even').upper()}"


def _rounded(size: Decimal, exact: Decimal, places: int, rounding: str) -> Decimal:
    """A float prints its shortest digits, but where those are too many its exact value rounds."""
    unit = Decimal(1).scaleb(-places)
    return size if _EXACT.quantize(size, unit) == size else exact.quantize(unit, rounding, _EXACT)


@lru_cache(maxsize=256)
def number_mask(text: str, decimal: str = "", group: str = "", currency: str = "") -> NumberMask:
    parts = list(_PART.finditer(text or "#,##0.###"))
    split = next((n for n, part in enumerate(parts) if part[0] == ";"), len(parts))
    own, marks = parts[:split], [part[0] for part in parts]
    positive, negative = (_affixes(each, currency or "$") for each in (own, parts[split + 1 :]))
    if negative == positive or not parts[split + 1 :]:
        negative = Affixes("-" + positive.before, positive.after)
    mantissa, has_exponent, exponent = "".join(part[1] or "" for part in own).partition("E")
    whole, point, places = mantissa.replace(",", "").partition(".")
    if point and "0" not in mantissa and "#" in mantissa:
        whole, places = (whole[:-1] + "0", places) if whole else ("", "0" + places[1:])
    grouped = mantissa.partition(".")[0].rpartition(",")
    multipliers = [_MULTIPLIERS[mark] for mark in marks[:split] if mark in _MULTIPLIERS]
    if (
        not re.fullmatch(r"#*0*(\.0*#*)?", whole + point + places)
        or (grouped[1] and not grouped[2])
        or (has_exponent and not exponent)
        or len(multipliers) > 1
    ):
        raise CheckError(f"{text} is no number mask")
    return NumberMask(
        text,
        positive,
        negative,
        multiplier=max(multipliers, default=1),
        point="." if {"¤", "¤¤"} & {*marks} else decimal[:1] or ".",
        group=group[:1] or ",",
        group_size=len(grouped[2]) if grouped[1] else 0,
        fewest_digits=len(whole.lstrip("#")),
        most_digits=len(whole),
        fewest_places=places.count("0"),
        most_places=len(places),
        shows_point=bool(point) and not (whole and places),
        exponent_digits=len(exponent),
    )


def _affixes(parts: list[re.Match[str]], currency: str) -> Affixes:
    def shown(part: str) -> str:
        if part.startswith("'") and part != "''":
            return part[1:].removesuffix("'").replace("''", "'")
        return {"''": "'", "¤": currency, "¤¤": "USD"}.get(part, part)

    first = next((n for n, part in enumerate(parts) if part[1]), len(parts))
    sides = (parts[:first], parts[first:])
    return Affixes(*("".join(shown(part[0]) for part in side if not part[1]) for side in sides))
