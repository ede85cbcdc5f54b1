"""The masks of Java's SimpleDateFormat, and dates printed by them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple

from rowmill.dialects.java_calendar import DAYS, MONTHS, WEEKS, Weeks, zone_named
from rowmill.model.errors import CheckError

_PART = re.compile(r"''|'(?:[^']|'')*'|([A-Za-z])\1*|.", re.DOTALL)
_OTHER_DIGITS_OR_YEARS = re.compile(r"(ar|fa|hi|th|ja_JP_JP)(_|$)")


class Field(NamedTuple):
    letter: str
    width: int

    @property
    def is_name(self) -> bool:
        return self.letter in "GEa" or (self.letter == "M" and self.width > 2)

    @property
    def is_number(self) -> bool:
        return not self.is_name and self.letter not in "zZX"


@dataclass(frozen=True)
class DateMask:
    text: str
    parts: tuple[str | Field, ...]
    language: str
    weeks: Weeks
    zone: tzinfo

    @property
    def fields(self) -> list[Field]:
        return [part for part in self.parts if isinstance(part, Field)]

    def names(self, letter: str) -> list[str]:
        """In full, from the one that has the number 1."""
        if letter in "Ga":
            return ["AD"] if letter == "G" else ["AM", "PM"]
        return (MONTHS if letter == "M" else DAYS)[self.language].split()

    def number(self, letter: str, moment: datetime) -> int:
        day, hour = moment.date(), moment.hour
        if letter in "YwW":
            weeks = self.weeks
            return {"Y": weeks.year, "w": weeks.of_year, "W": weeks.of_month}[letter](day)
        if letter == "D":
            return day.timetuple().tm_yday
        return {
            "G": 1,
            "y": day.year,
            "M": day.month,
            "d": day.day,
            "F": (day.day + 6) // 7,
            "E": day.isoweekday(),
            "u": day.isoweekday(),
            "a": hour // 12 + 1,
            "H": hour,
            "k": hour or 24,
            "K": hour % 12,
            "h": hour % 12 or 12,
            "m": moment.minute,
            "s": moment.second,
            "S": moment.microsecond // 1000,
        }[letter]

    def printed(self, moment: datetime, nanoseconds: bool) -> str:
        local = moment.replace(tzinfo=UTC).astimezone(self.zone)
        return "".join(
            part if isinstance(part, str) else self._printed(part, local, nanoseconds)
            for part in self.parts
        )

    def _printed(self, field: Field, moment: datetime, nanoseconds: bool) -> str:
        letter, width = field
        if letter in "zZX":
            return printed_zone(field, moment)
        if letter == "S" and nanoseconds and width > 3:
            return f"{moment:%f}".ljust(width, "0")[:width]
        number = self.number(letter, moment)
        if field.is_name:
            return self.names(letter)[number - 1][: None if width > 3 else 3]
        return str(number % 100 if letter in "yY" and width == 2 else number).zfill(width)


def printed_zone(field: Field, moment: datetime) -> str:
    offset = f"{moment:%z}"[:5]
    if field.letter == "z":
        name = f"{moment:%Z}"
        if field.width > 3 or name[0] in "+-":
            raise ValueError(f"the name of the zone {moment.tzinfo} is not known")
        return name
    if field.letter == "Z":
        return offset
    forms = (offset[:3], offset, f"{offset[:3]}:{offset[3:]}")
    return forms[field.width - 1] if moment.utcoffset() else "Z"


@lru_cache(maxsize=256)
def date_mask(text: str, locale: str = "", zone: str = "") -> DateMask:
    language, _, country = (locale or "en_US").partition("_")
    parts = tuple(_part(found, text) for found in _PART.finditer(text))
    mask = DateMask(text, parts, language, WEEKS.get(country, WEEKS[""]), zone_named(zone))
    # Short names outside English differ from one release of Java to the next.
    lacks_names = language != "en" and any(
        field.is_name and (field.width < 4 or field.letter in "Ga" or language not in MONTHS)
        for field in mask.fields
    )
    lacks_weeks = country not in WEEKS and any(field.letter in "YwW" for field in mask.fields)
    if lacks_names or lacks_weeks or _OTHER_DIGITS_OR_YEARS.match(locale):
        raise CheckError(f"dates of the form {text} are not supported for the locale {locale}")
    return mask


def _part(found: re.Match[str], mask: str) -> str | Field:
    part = found[0]
    if found[1]:
        if found[1] not in "GyYMLwWDdFEuaHkKhmsSzZX" or part.startswith("XXXX"):
            raise CheckError(f"{part} means nothing in the date mask {mask}")
        return Field(found[1].replace("L", "M"), len(part))
    if part == "'":
        raise CheckError(f"a quote is not closed in the date mask {mask}")
    return (part[1:-1] if len(part) > 2 else part).replace("''", "'")
