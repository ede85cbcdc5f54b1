"""The methods of TalendDate that take the words of SQL for parts of a date, such as HH24."""

import re

from rowmill.importers.java.forms import fixed
from rowmill.importers.java.library.masks import date_pattern
from rowmill.importers.java.library.talend_dates import later, printed, unit_named
from rowmill.importers.java.methods import method
from rowmill.importers.java.values import DATE, LONG, STRING, Value, constant

_MILLIS = "J"
_WORDS = {
    "Y": "y",
    "RR": "yy",
    "MONTH": "MMMM",
    "MON": "MMM",
    "WW": "w",
    "W": "F",
    "AM|A.M.|PM|P.M.": "a",
    "DDD": "D",
    "DD": "d",
    "HH(?!24)": "hh",
    "HH24": "HH",
    "MS": "sss",
    "MI": "mm",
    "SS": "ss",
}
"""Talend replaces them in this order, and so HH12 prints a 12."""
_UNITS = {
    "Y{1,4}": "year",
    "MONTH|MM|MON": "month",
    "D{1,3}|DA?Y": "day",
    "HH(12|24)?": "hour",
    "MI": "minute",
    "SS": "second",
    "MS": "millisecond",
}


def _words(form: Value | None) -> str:
    return "" if form is None or form.constant is None else str(fixed(form, "a date mask"))


def _mask(words: str) -> Value:
    for word, letters in _WORDS.items():
        words = re.sub(word, letters, words)
    return constant(words, STRING)


@method("TalendDate.TO_CHAR(Date, String)")
def to_char(date: Value, form: Value) -> Value:
    if (words := _words(form)) == _MILLIS:
        return Value(f"java_millis({date.sql})::text", STRING, never_null=not date.may_be_null)
    return printed(_mask(words or "MM/DD/YYYY HH24:MI:SS"), date)


@method("TalendDate.TO_DATE(String)", "TalendDate.TO_DATE(String, String)")
def to_date(text: Value, form: Value | None = None) -> Value:
    if (words := _words(form)) == _MILLIS:
        return Value(f"java_date_at(talend_long({text.sql}))", DATE)
    mask = date_pattern(_mask(words) if words else constant("MM/dd/yyyy HH:mm:ss.SSS", STRING))
    return Value(f"java_parse_date(nullif({text.sql}, ''), {mask.sql})", DATE)


@method("TalendDate.ADD_TO_DATE(Date, String, int)")
def added(date: Value, word: Value, count: Value) -> Value:
    """Unlike in addDate, a day is 24 hours."""
    if (unit := unit_named(word, _UNITS)) == "day":
        return later(date, Value(f"{count}::bigint * 24", LONG), "hour")
    return later(date, count, unit)
