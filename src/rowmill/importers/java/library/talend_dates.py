"""The routine TalendDate."""

import re
from collections.abc import Mapping

from rowmill.dialects.java_calendar import zone_named
from rowmill.dialects.java_date_masks import date_mask
from rowmill.dialects.java_date_parts import PARTS
from rowmill.importers.java.cells import checked_mask
from rowmill.importers.java.conversions import dereferenced
from rowmill.importers.java.forms import fixed, forms, forms_for_null, text_or
from rowmill.importers.java.library.dates import DATE_PART, part_of
from rowmill.importers.java.library.masks import date_pattern, is_only_numbers
from rowmill.importers.java.methods import call_static, method
from rowmill.importers.java.values import BOOLEAN, DATE, INT, LONG, STRING, Value, constant
from rowmill.importers.translated import Untranslatable
from rowmill.model.errors import CheckError

_USUAL = "yyyy-MM-dd HH:mm:ss"
_LONG_UNITS = {"(?i)yyyy": "year", "MM": "month"}
_SET = _LONG_UNITS | {"(?i)dd": "day", "(?i)HH": "hour", "mm": "minute"}
_COUNTED = _SET | {"(?i)ss": "second", "(?i)SSS": "millisecond"}
_ADDED = {shape.replace("(?i)HH", "HH"): unit for shape, unit in _COUNTED.items()}
_MILLIS = {"day": 86_400_000, "hour": 3_600_000, "minute": 60_000, "second": 1000}
_NOT_TALENDS = ("HOUR_OF_DAY", "MILLISECOND")
_LANGUAGES = ("fr", "de", "it", "nl", "es")

forms(DATE, {"TalendDate.getCurrentDate()": "java_now()"})
forms(
    STRING,
    {
        "TalendDate.formatDatetimeoffset(Date)": (
            "regexp_replace(java_date_text({0}, 'yyyy-MM-dd HH:mm:ss.SSSZ'), '(..)$', ':\\1')"
        )
    },
)
forms_for_null(
    DATE,
    {
        "TalendDate.getFirstDayOfMonth(Date)": "java_month_start({0})",
        "TalendDate.getLastDayOfMonth(Date)": "java_month_end({0})",
    },
)


def _like(date: Value, sql: str) -> Value:
    return Value(sql, DATE, never_null=not date.may_be_null)


def printed(mask: Value, date: Value, options: str = "") -> Value:
    """Null for null."""
    sql = f"java_date_text({date.sql}, {date_pattern(mask).sql}{options})"
    return Value(sql, STRING, never_null=not date.may_be_null)


@method("TalendDate.formatDate(String, Date)")
def format_date(mask: Value, date: Value) -> Value:
    return printed(mask, dereferenced(date))


@method("TalendDate.formatDateInUTC(String, Date)")
@method("TalendDate.formatDateInTimeZone(String, Date, String)")
def format_in_zone(mask: Value, date: Value, zone: Value | None = None) -> Value:
    zone = zone or constant("UTC", STRING)
    try:
        zone_named(fixed(zone, "a time zone"))
    except CheckError as error:
        raise Untranslatable(error.cause, "a time zone is not known") from None
    utc = f"make_timestamp_ms(java_millis({dereferenced(date).sql}))"
    sql = f"java_format({utc}, {date_pattern(mask).sql}, zone := {zone.sql})"
    return Value(sql, STRING, never_null=True)


def _locale(mask: Value, code: Value) -> str:
    """The option for a language or a country, for which Talend takes any of its locales."""
    name = fixed(code, "a locale").lower()
    if name == "en" or (name in (*_LANGUAGES, "us", "gb") and is_only_numbers(mask)):
        return ""
    if name != "us":
        checked_mask(mask.constant, fixed(constant(name, STRING), "a locale", _LANGUAGES))
    if _has(mask, "YwW"):
        raise Untranslatable("the weeks of another locale are not supported")
    return "" if name == "us" else f", locale := '{name}'"


@method("TalendDate.formatDateLocale(String, Date, String)")
def format_in_locale(mask: Value, date: Value, code: Value) -> Value:
    return printed(mask, dereferenced(date), _locale(mask, code))


@method("TalendDate.getDate(String)")
def present(mask: Value) -> Value:
    mask = text_or(mask, _USUAL)
    for old, new in {"CC": "yy", "YY": "yy", "DD": "dd", "hh": "HH"}.items():
        mask = (
            constant(mask.constant.replace(old, new), STRING)
            if mask.is_constant
            else Value(f"replace({mask.sql}, '{old}', '{new}')", STRING, never_null=True)
        )
    return printed(mask, call_static("TalendDate", "getCurrentDate", []))


def _parsed(mask: Value, text: Value, options: str) -> Value:
    sql = f"talend_parse_date({dereferenced(text).sql}, {date_pattern(mask).sql}{options})"
    return Value(sql, DATE, never_null=True)


def _has(mask: Value, letters: str) -> bool:
    return any(each.letter in letters for each in date_mask(checked_mask(mask.constant)).fields)


@method("TalendDate.parseDate(String, String)", "TalendDate.parseDate(String, String, boolean)")
def parse_date(mask: Value, text: Value, lenient: Value | None = None) -> Value:
    options = ", lenient := false" if lenient and not fixed(lenient, "a leniency") else ""
    may_have_zone = not isinstance(mask.constant, str) or _has(mask, "zZ")
    return _parsed(mask, text, options + ", keeps_zone := true" * may_have_zone)


@method("TalendDate.parseDateInUTC(String, String)")
@method("TalendDate.parseDateInUTC(String, String, boolean)")
def parse_in_utc(mask: Value, text: Value, lenient: Value | None = None) -> Value:
    fixed(mask, "a date mask")
    date = parse_date(mask, text, lenient)
    return date if _has(mask, "zZX") else _like(date, f"java_date_at(epoch_ms({date.sql}))")


@method("TalendDate.parseDateLocale(String, String, String)")
def parse_in_locale(mask: Value, text: Value, code: Value) -> Value:
    return _parsed(mask, text, _locale(mask, code))


@method("TalendDate.isDate(String, String)", "TalendDate.isDate(String, String, boolean)")
def is_date(text: Value, mask: Value, ignores_zone: Value | None = None) -> Value:
    options = ", lenient := false" if ignores_zone else ""
    given = f"{text.sql}, {date_pattern(text_or(mask, _USUAL)).sql}{options}"
    return Value(f"talend_is_date({given})", BOOLEAN)


@method("TalendDate.isDateStrict(String, String)")
def is_strictly_date(text: Value, mask: Value) -> Value:
    """For these masks, DateTimeFormatter takes what SimpleDateFormat prints back the same."""
    written = fixed(mask, "a date mask")
    fields = {each.letter * each.width for each in date_mask(checked_mask(written)).fields}
    if fields - {"HH", "mm", "ss", "SSS"} != {"yyyy", "MM", "dd"} or re.search(r"[][{}#]", written):
        raise Untranslatable(f"isDateStrict for {written} is not supported", "isDateStrict's mask")
    return is_date(text, mask)


@method("TalendDate.compareDate(Date, Date)", "TalendDate.compareDate(Date, Date, String)")
def compared(a: Value, b: Value, mask: Value | None = None) -> Value:
    if mask and mask.constant is not None:
        a, b = printed(mask, a), printed(mask, b)
    return Value(f"talend_compare({a.sql}, {b.sql})", INT, bounds=(-1, 1))


@method("TalendDate.getPartOfDate(String, Date)")
def part(name: Value, date: Value) -> Value:
    """Talend gives 0 for a name that it does not know."""
    if (written := fixed(name, "a part of a date")) == "TIMEZONE":
        raise Untranslatable("TIMEZONE as a part of a date is not supported")
    if written not in PARTS or written in _NOT_TALENDS:
        return constant(0, INT)
    sql = part_of(date, written)
    return Value(f"coalesce({sql}, 0)" if date.may_be_null else sql, INT, bounds=DATE_PART)


def unit_named(name: Value, units: Mapping[str, str]) -> str:
    written = fixed(name, "a unit of time")
    unit = next((unit for shape, unit in units.items() if re.fullmatch(shape, written)), None)
    return unit or str(fixed(name, "a unit of time", ()))


def later(date: Value, count: Value, unit: str) -> Value:
    span = f"to_{unit}s({count.sql})"
    is_by_calendar = unit in ("year", "month", "day")
    return _like(date, f"{date} + {span}" if is_by_calendar else f"java_later({date.sql}, {span})")


@method("TalendDate.addDate(Date, int, String)")
def added(date: Value, count: Value, name: Value) -> Value:
    return later(date, count, unit_named(name, _ADDED))


@method("TalendDate.addDate(String, String, int, String)")
def added_to_text(text: Value, mask: Value, count: Value, name: Value) -> Value:
    sql = f"java_parse_date({text.sql}, {date_pattern(mask).sql})"
    return printed(mask, added(_like(text, sql), count, name))


@method("TalendDate.setDate(Date, int, String)")
def changed(date: Value, number: Value, name: Value) -> Value:
    return _like(date, f"java_date_with({date.sql}, '{unit_named(name, _SET)}', {number.sql})")


def _or_epoch(date: Value) -> str:
    return f"coalesce({date.sql}, java_date_at(0))" if date.may_be_null else date.sql


@method("TalendDate.diffDate(Date, Date)", "TalendDate.diffDate(Date, Date, String)")
@method("TalendDate.diffDate(Date, Date, String, boolean)")
def difference(
    a: Value, b: Value, name: Value | None = None, by_clock: Value | None = None
) -> Value:
    unit = unit_named(text_or(name, "SSS"), _COUNTED) if name else "day"
    end, start = _or_epoch(a), _or_epoch(b)
    if unit in ("year", "month"):
        return Value(f"date_diff('{unit}', {start}, {end})", LONG, bounds=(-(2**24), 2**24))
    millis = "epoch_ms" if by_clock and fixed(by_clock, "ignoreDST") else "java_millis"
    sql = f"{millis}({end}) - {millis}({start})"
    size = _MILLIS.get(unit, 1)
    most = 2**55 // size
    return Value(f"({sql}) // {size}" if size > 1 else sql, LONG, bounds=(-most, most))


@method("TalendDate.diffDateIgnoreDST(Date, Date)")
@method("TalendDate.diffDateIgnoreDST(Date, Date, String)")
def difference_by_clock(a: Value, b: Value, name: Value | None = None) -> Value:
    return difference(a, b, name, constant(True, BOOLEAN))


@method("TalendDate.diffDateFloor(Date, Date, String)")
def whole_difference(a: Value, b: Value, name: Value) -> Value:
    unit = unit_named(text_or(name, "yyyy"), _LONG_UNITS)
    sql = f"java_whole_months({_or_epoch(a)}, {_or_epoch(b)})" + " // 12" * (unit == "year")
    return Value(sql, INT, bounds=(-(2**24), 2**24))


@method("TalendDate.getRandomDate(String, String)")
def random_date(first: Value, last: Value) -> Value:
    given = f"{text_or(first, '1970-01-01').sql}, {text_or(last, '2099-12-31').sql}"
    return Value(f"talend_random_date({given})", DATE, never_null=True)
