"""Java's dates, as times on this machine's clock with no zone."""

import calendar
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from rowmill.dialects.java_calendar import zone_named
from rowmill.dialects.java_date_masks import date_mask
from rowmill.dialects.java_local_dates import local_zone
from rowmill.java.errors import as_in_java, not_null
from rowmill.java.queries import dialect

_START, _MILLISECOND = datetime.fromtimestamp(0, UTC), timedelta(milliseconds=1)
_LETTERS = {"YEAR": "y", "WEEK_OF_YEAR": "w", "WEEK_OF_MONTH": "W", "DAY_OF_YEAR": "D", "HOUR": "K"}
_PARTS = ("YEAR", "MONTH", "DAY_OF_MONTH", "HOUR_OF_DAY", "MINUTE", "SECOND", "MILLISECOND")
_DAYS = {
    "DAY_OF_MONTH": 1,
    "DAY_OF_YEAR": 1,
    "DAY_OF_WEEK": 1,
    "WEEK_OF_YEAR": 7,
    "WEEK_OF_MONTH": 7,
}
_MILLIS = {"HOUR_OF_DAY": 3_600_000, "HOUR": 3_600_000, "MINUTE": 60_000, "SECOND": 1000}


def _zone() -> tzinfo:
    return zone_named(local_zone())


def now() -> datetime:
    return date_at((datetime.now(UTC) - _START) // _MILLISECOND)


def millis(moment: datetime) -> int:
    return (moment.replace(tzinfo=_zone()) - _START) // _MILLISECOND


def date_at(milliseconds: int) -> datetime:
    return (_START + milliseconds * _MILLISECOND).astimezone(_zone()).replace(tzinfo=None)


def sleep(milliseconds: int) -> None:
    """In short naps, since a task can be stopped only between them."""
    end = time.monotonic() + milliseconds / 1000
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, 0.1))


@dataclass
class DateFormat:
    """As SimpleDateFormat."""

    mask: str
    lenient: bool = True
    zone: str | None = None
    """That of its texts, if it is not this machine's."""

    def __post_init__(self) -> None:
        with as_in_java():
            date_mask(self.mask)

    def format(self, moment: datetime) -> str:
        if self.zone is not None:
            there = moment.replace(tzinfo=_zone()).astimezone(zone_named(self.zone))
            moment = there.replace(tzinfo=None)
        return str(dialect("_print_local", moment, self.mask, "", self.zone or local_zone()))

    def parse(self, text: str, *, as_talend: bool = False) -> datetime:
        keeps_zone = as_talend and any(each.letter in "zZ" for each in date_mask(self.mask).fields)
        how = (self.mask, "", local_zone(), self.lenient, False, as_talend, keeps_zone)
        moment: datetime = dialect("_parse_local", not_null(text), *how)
        if self.zone is None or any(each.letter in "zZX" for each in date_mask(self.mask).fields):
            return moment
        # Where the clocks change, Java takes standard time, which is the later instant.
        both = (moment.replace(tzinfo=zone_named(self.zone), fold=fold) for fold in (0, 1))
        return date_at(max((each - _START) // _MILLISECOND for each in both))


def _days_in(month: datetime) -> int:
    return calendar.monthrange(month.year, month.month)[1]


class Calendar:
    """Its fields go by Java's names, and months start at 0. One that overflows carries over."""

    def __init__(self, *parts: int) -> None:
        self.time = now()
        if parts:
            self._parts = [*parts, 0, 0, 0, 0][:7]

    @property
    def time(self) -> datetime:
        """Java carries over only when it is read, so 31 may be set as the day before the month."""
        year, month, day, hour, minute, second, milli = self._parts
        first = datetime(year + month // 12, month % 12 + 1, 1)
        self.time = moment = first + timedelta(day - 1, second, 0, milli, minute, hour)
        return moment

    @time.setter
    def time(self, at: datetime) -> None:
        clock = [at.hour, at.minute, at.second, at.microsecond // 1000]
        self._parts = [at.year, at.month - 1, at.day, *clock]

    def get(self, field: str) -> int:
        moment = self.time
        if field in _PARTS:
            return self._parts[_PARTS.index(field)]
        if field == "DAY_OF_WEEK":
            return moment.isoweekday() % 7 + 1
        return date_mask("").number(_LETTERS[field], moment)

    def set(self, field: str, value: int) -> None:
        self._parts[_PARTS.index(field)] = value

    def set_all(self, *parts: int) -> None:
        self._parts[: len(parts)] = parts

    def most(self, field: str) -> int:
        """As getActualMaximum."""
        return [292_278_994, 11, _days_in(self.time), 23, 59, 59, 999][_PARTS.index(field)]

    def add(self, field: str, amount: int) -> None:
        if not amount:
            return
        moment = self.time
        if field in ("YEAR", "MONTH"):
            self._parts[_PARTS.index(field)] += amount
            self._parts[2] = 1
            self.time = self.time.replace(day=min(moment.day, _days_in(self.time)))
        elif field in _DAYS:
            self.time = moment + timedelta(amount * _DAYS[field])
        else:
            self.time = date_at(millis(moment) + amount * _MILLIS.get(field, 1))
