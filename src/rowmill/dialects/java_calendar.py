"""What Java's calendar knows of languages, weeks and zones."""

import re
from dataclasses import dataclass
from datetime import UTC, date, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from rowmill.model.errors import CheckError

MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre "
    "diciembre",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
    "dicembre",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
}
DAYS = {
    "en": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "de": "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
    "es": "lunes martes miércoles jueves viernes sábado domingo",
    "fr": "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "it": "lunedì martedì mercoledì giovedì venerdì sabato domenica",
    "nl": "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
}
_OFFSETS = {
    0: "UTC GMT WET",
    1: "CET MET BST WEST",
    2: "CEST MEST EET SAST",
    3: "EEST MSK",
    5.5: "IST",
    8: "HKT SGT AWST",
    9: "JST KST",
    10: "AEST",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
    -2: "BRST",
    -3: "BRT ADT",
    -4: "EDT AST",
    -5: "EST CDT",
    -6: "CST MDT",
    -7: "MST PDT",
    -8: "PST AKDT",
    -9: "AKST",
    -10: "HST",
}
ZONE_NAMES = {
    name: timedelta(hours=hours) for hours, names in _OFFSETS.items() for name in names.split()
}
_SHORT_IDS = {
    "CST": "America/Chicago",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "PST": "America/Los_Angeles",
}


def zone_named(name: str) -> tzinfo:
    if name in ("", "UTC", "Etc/UTC"):
        return UTC
    if fixed := re.fullmatch(r"GMT([-+])([01]?\d):?([0-5]\d)?", name):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        label = f"GMT{fixed[1]}{fixed[2]:0>2}:{fixed[3] or '00'}"
        return timezone(-offset if fixed[1] == "-" else offset, label)
    try:
        return ZoneInfo(_SHORT_IDS.get(name, name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise CheckError(f"the time zone {name!r} is not known") from None


@dataclass(frozen=True)
class Weeks:
    """How a country counts them. Monday is day 1."""

    first_day: int
    fewest_days: int

    def start(self, day: date) -> date:
        return day - timedelta((day.isoweekday() - self.first_day) % 7)

    def first(self, year: int, month: int = 1) -> date:
        """The start of week 1 of a year or a month."""
        return self.start(date(year, month, self.fewest_days))

    def year(self, day: date) -> int:
        return (self.start(day) + timedelta(7 - self.fewest_days)).year

    def of_year(self, day: date) -> int:
        return (day - self.first(self.year(day))).days // 7 + 1

    def of_month(self, day: date) -> int:
        return (day - self.first(day.year, day.month)).days // 7 + 1


WEEKS = {
    **dict.fromkeys(["", "US", "CA", "BR", "JP", "IN"], Weeks(7, 1)),
    **dict.fromkeys(
        ["AT", "BE", "CH", "DE", "DK", "ES", "FI", "FR", "GB", "IT", "NL", "NO", "PL", "SE"],
        Weeks(1, 4),
    ),
}
