"""Text read as a date, as Java's SimpleDateFormat reads it."""

import re
from datetime import UTC, date, datetime, time, timedelta

from rowmill.dialects.java_calendar import ZONE_NAMES
from rowmill.dialects.java_date_masks import DateMask, Field

_BLANKS, _DIGITS, _NUMBER = re.compile(r"[ \t]*"), re.compile(r"\d+"), re.compile(r"-?\d+")
_GENERAL_ZONE = re.compile(r"([-+])([01]\d|2[0-3])([0-5]\d)|GMT([-+])([01]?\d|2[0-3]):([0-5]\d)")
_ISO_ZONES = [
    re.compile(rf"Z|([-+])([01]\d|2[0-3]){minutes}")
    for minutes in ("", r"([0-5]\d)", r":([0-5]\d)")
]
_ZONE_NAME = re.compile(f"(?i)(?!GMT[-+])({'|'.join(ZONE_NAMES)})")
_SAME_FIELD = {"k": ("H", 24), "h": ("K", 12), "u": ("E", None)}
_YEARS_BACK = 80


def read_date(text: str, mask: DateMask, lenient: bool, nanoseconds: bool = False) -> datetime:
    """The moment in UTC. Text after the last field does not count."""
    try:
        return Reading(text, mask, lenient, nanoseconds).moment()
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is no date of the form {mask.text}") from None


class Reading:
    def __init__(self, text: str, mask: DateMask, lenient: bool, nanoseconds: bool) -> None:
        self.text, self.mask, self.lenient, self.at = text, mask, lenient, 0
        self.values: dict[str, int] = {}
        """By letter, in the order of reading. Of two that conflict, the later counts."""
        self.offset: timedelta | None = None
        self.fraction = timedelta()
        self.has_short_year = False
        for part, following in zip(mask.parts, (*mask.parts[1:], ""), strict=False):
            if isinstance(part, str):
                self._take(re.compile(re.escape(part)))
            elif nanoseconds and part.letter == "S" and part.width > 3:
                digits = self._take(_DIGITS, self.at + part.width)[0]
                self.fraction = timedelta(microseconds=int(digits.ljust(6, "0")[:6]))
            else:
                self._field(part, isinstance(following, Field) and following.is_number)

    def _take(self, pattern: re.Pattern[str], end: int | None = None) -> re.Match[str]:
        if not (found := pattern.match(self.text, self.at, end or len(self.text))):
            raise ValueError
        self.at = found.end()
        return found

    def _field(self, field: Field, is_abutted: bool) -> None:
        end = self.at + field.width if is_abutted else None
        if not field.is_name:
            self._take(_BLANKS)
        if field.letter in "zZX":
            self.offset = self._zone(field)
            return
        value = self._name(field.letter) if field.is_name else self._number(field, end)
        letter, top = _SAME_FIELD.get(field.letter, (field.letter, None))
        if top and not (self.lenient or 1 <= value <= top):
            raise ValueError
        self.values.pop(letter, None)
        self.values[letter] = 0 if value == top else value

    def _name(self, letter: str) -> int:
        names = [name.lower() for name in self.mask.names(letter)]
        short = [name[:3] for name in names] if self.mask.language == "en" else []
        found = self._take(re.compile("|".join(names + short), re.IGNORECASE))
        return (names + short).index(found[0].lower()) % len(names) + 1

    def _number(self, field: Field, end: int | None) -> int:
        digits = self._take(_NUMBER, end)[0]
        if field.letter not in "yY" or field.width > 2 or not re.fullmatch(r"\d\d", digits):
            return int(digits)
        self.has_short_year = True
        earliest = datetime.now(UTC).year - _YEARS_BACK
        return earliest + (int(digits) - earliest) % 100

    def _zone(self, field: Field) -> timedelta:
        if field.letter != "X" and _ZONE_NAME.match(self.text, self.at):
            return ZONE_NAMES[self._take(_ZONE_NAME)[0].upper()]
        found = self._take(_ISO_ZONES[field.width - 1] if field.letter == "X" else _GENERAL_ZONE)
        sign, hours, minutes, *_ = [*filter(None, found.groups()), "0", "0", "0"]
        return (-1 if sign == "-" else 1) * timedelta(hours=int(hours), minutes=int(minutes))

    def moment(self) -> datetime:
        local = self._local()
        now = datetime.now(UTC).timetuple()
        if self.has_short_year and local.timetuple()[:6] < (now[0] - _YEARS_BACK, *now[1:6]):
            self.values |= {y: self.values[y] + 100 for y in "yY" if y in self.values}
            local = self._local()
        if self.offset is not None:
            moment, shown = local - self.offset, local
        else:
            # A time that the clocks skip or repeat is taken as standard time.
            zone = self.mask.zone
            moment = local - min(
                zone.utcoffset(local.replace(fold=f)) or timedelta() for f in (0, 1)
            )
            shown = moment.replace(tzinfo=UTC).astimezone(zone)
        if not self.lenient and any(
            self.mask.number(f, shown) != v for f, v in self.values.items()
        ):
            raise ValueError
        return moment + self.fraction

    def _local(self) -> datetime:
        value = self.values.get
        is_by_half = "H" not in self.values or self._when("Ka") > self._when("H")
        hours = value("K", 0) + 12 * (value("a", 1) - 1) if is_by_half else value("H", 0)
        clock = timedelta(0, value("s", 0), 0, value("S", 0), value("m", 0), hours)
        return datetime.combine(self._day(), time()) + clock

    def _when(self, letters: str) -> int:
        """When the last of these was read, or 0 if one of them was not."""
        order = "".join(self.values)
        places = [order.find(letter) + 1 for letter in letters]
        return max(places) if all(places) else 0

    def _day(self) -> date:
        value, weeks = self.values.get, self.mask.weeks
        weekday = value("E", weeks.first_day)
        into_week = timedelta((weekday - weeks.first_day) % 7)
        if self._when("Y") > self._when("y"):
            week = value("w", 1) + (weekday - 1) // 7
            day = weeks.first(value("Y", 0)) + timedelta(weeks=week - 1) + into_week
            self.values = {f: v for f, v in self.values.items() if f not in "yMd"}
            return day
        self.values.pop("Y", None)
        year, month = divmod(value("y", 1970) * 12 + value("M", 1) - 1, 12)
        first = date(year, month + 1, 1)
        by = max(("d", "D", "WE", "FE", "wE"), key=self._when)
        if not self._when(by):
            by = max(("d", "W", "F", "w"), key=self._when)
            by = "F" if by == "d" and "E" in self.values else by
        count = value(by[0], 1) - 1
        if by in "dD":
            return (first if by == "d" else date(value("y", 1970), 1, 1)) + timedelta(count)
        if by[0] == "F":
            return first + timedelta((weekday - first.isoweekday()) % 7, weeks=count)
        start = weeks.first(year, month + 1 if by[0] == "W" else 1)
        return start + timedelta(weeks=count) + into_week
