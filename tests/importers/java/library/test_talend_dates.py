"""The values are worked out from the source of Talend's routine."""

from datetime import UTC, datetime, timedelta

import pytest
from java_expressions import THROWS, answer, answers, translated

from rowmill.importers.translated import Untranslatable

at = datetime.fromisoformat
LEAP = at("2024-02-29 15:04:05.006")
OF_A_DATE = {
    'formatDate("dd/MM/yy hh:mm a", row1.d)': ["29/02/24 03:04 PM", THROWS],
    'formatDateInTimeZone("HH:mm Z", row1.d, "Asia/Kolkata")': ["20:34 +0530", THROWS],
    'formatDateLocale("EEEE d MMMM", row1.d, "FR")': ["jeudi 29 février", THROWS],
    "formatDatetimeoffset(row1.d)": ["2024-02-29 15:04:05.006+00:00", THROWS],
    'getPartOfDate("MONTH", row1.d)': [1, 0],
    'getPartOfDate("HOUR", row1.d)': [3, 0],
    'getPartOfDate("DAY_OF_WEEK", row1.d)': [5, 0],
    'getPartOfDate("WEEK_OF_YEAR", row1.d)': [9, 0],
    'getPartOfDate("WEEK_OF_MONTH", row1.d)': [5, 0],
    'getPartOfDate("HOUR_OF_DAY", row1.d)': [0, 0],
    'addDate(row1.d, 1, "YYYY")': [LEAP.replace(2025, 2, 28), None],
    'addDate(row1.d, -1, "MM")': [LEAP.replace(month=1), None],
    'addDate(row1.d, -1, "mm")': [LEAP.replace(minute=3), None],
    'addDate(row1.d, 4, "SSS")': [LEAP.replace(microsecond=10_000), None],
    'setDate(row1.d, 2023, "yyyy")': [LEAP.replace(2023, 3, 1), None],
    'setDate(row1.d, 0, "dd")': [LEAP.replace(2024, 1, 31), None],
    'setDate(row1.d, 13, "MM")': [LEAP.replace(2025, 1), None],
    "getFirstDayOfMonth(row1.d)": [LEAP.replace(day=1), None],
    'getLastDayOfMonth(TalendDate.addDate(row1.d, 1, "dd"))': [LEAP.replace(2024, 3, 31), None],
    'TO_CHAR(row1.d, "YYYY-MON-DD HH24:MI:SS")': ["2024-Feb-29 15:04:05", None],
    'TO_CHAR(row1.d, "J")': ["1709219045006", None],
    'ADD_TO_DATE(row1.d, "DD", 2)': [LEAP.replace(2024, 3, 2), None],
}
OF_A_TEXT = {
    'parseDate("yyyy-MM-dd", row1.s)': {
        "2024/02/30 and more": at("2024-03-01"),
        "2024-2-3": THROWS,
        "": THROWS,
        None: THROWS,
    },
    'parseDate("d/M/yyyy", row1.s)': {"3/2/2024x": at("2024-02-03"), "0/1/2024": at("2023-12-31")},
    'parseDate("dd/MM/yyyy", row1.s, false)': {
        "29/02/2024": at("2024-02-29"),
        "30/02/2024": THROWS,
    },
    'parseDate("HH:mmXXX", row1.s)': {"10:00+02:00": at("1970-01-01 08:00")},
    'parseDateLocale("d MMMM yyyy", row1.s, "de")': {"3 März 2024": at("2024-03-03")},
    'isDate(row1.s, "yyyy-MM-dd")': {
        "2024-02-29": True,
        "2023-02-29": False,
        "2024-2-29": False,
        "2024-02-29 10": False,
        "": False,
        None: False,
    },
    'isDate(row1.s, "dd-MMM-yyyy")': {"01-JAN-2024": True, "01-January-2024": False},
    "isDate(row1.s, null, true)": {"2024-2-029 10:00:00": True, "2023-02-29 10:00:00": False},
    'isDateStrict(row1.s, "yyyyMMdd")': {"20240229": True, "20230229": False},
    'addDate(row1.s, "dd.MM.yyyy", 1, "MM")': {"31.01.2024": "29.02.2024", "x": THROWS, None: None},
    'TO_DATE(row1.s, "DD/MM/YYYY")': {"03/02/2024": at("2024-02-03"), "": None},
}
PAIRS = {
    "Date a": [at("2024-02-29 09:00"), at("2023-01-31 10:00"), at("2024-02-29 08:00"), None, None],
    "Date b": [
        at("2023-01-31 10:00"),
        at("2024-03-01"),
        at("2024-02-29 10:00"),
        at("1970-01-03"),
        None,
    ],
}
OF_TWO_DATES = {
    "compareDate(row1.a, row1.b)": [1, -1, -1, -1, 0],
    'compareDate(row1.a, row1.b, "dd/MM")': [-1, 1, 0, -1, 0],
    "diffDate(row1.a, row1.b)": [393, -394, 0, -2, 0],
    'diffDate(row1.a, row1.b, "HH")': [9455, -9470, -2, -48, 0],
    'diffDate(row1.a, row1.b, "MM")': [13, -14, 0, 0, 0],
    'diffDate(row1.a, row1.b, "yyyy")': [1, -1, 0, 0, 0],
    'diffDateFloor(row1.a, row1.b, "MM")': [12, -13, 0, 0, 0],
    'diffDateFloor(row1.a, row1.b, "yyyy")': [1, -1, 0, 0, 0],
}


@pytest.mark.parametrize("call", OF_A_DATE)
def test_a_date_and_a_null_give_what_they_do_in_talend(call):
    assert answers(f"TalendDate.{call}", {"Date d": [LEAP, None]}) == OF_A_DATE[call]


@pytest.mark.parametrize("call", OF_A_TEXT)
def test_text_is_read_as_talend_reads_it(call):
    expected = OF_A_TEXT[call]
    assert answers(f"TalendDate.{call}", {"String s": [*expected]}) == [*expected.values()]


@pytest.mark.parametrize("call", OF_TWO_DATES)
def test_dates_are_compared_and_subtracted_as_in_talend(call):
    assert answers(f"TalendDate.{call}", PAIRS) == OF_TWO_DATES[call]


def test_a_mask_may_differ_from_row_to_row():
    columns = {"String m": ["yyyyMMdd", "d.M.y", "q"], "String s": ["20240203", "03.02.2024", "1"]}
    code = "TalendDate.formatDate(row1.m, TalendDate.parseDate(row1.m, row1.s))"
    assert answers(code, columns) == ["20240203", "3.2.2024", THROWS]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("TalendDate.diffDate(row1.b, row1.a)", 1),
        ("TalendDate.diffDateIgnoreDST(row1.b, row1.a)", 2),
        ('TalendDate.addDate(row1.a, 48, "HH")', at("2024-04-01 01:00")),
        ('TalendDate.addDate(row1.a, 2, "dd")', at("2024-04-01")),
        ('TalendDate.formatDateInUTC("dd HH", row1.b)', "31 22"),
        ('TalendDate.parseDateInUTC("yyyyMMdd", "20240401")', at("2024-04-01 02:00")),
        ('TalendDate.parseDate("yyyyMMdd Z", "20240401 +0200")', at("2024-04-01")),
        ('TalendDate.parseDate("yyyyMMdd Z", "20240401 +0500")', THROWS),
        ('"" + row1.b', "Mon Apr 01 00:00:00 CEST 2024"),
        ("new Date(row1.b.getTime() - 1000)", at("2024-03-31 23:59:59")),
    ],
)
def test_a_date_is_the_time_in_the_zone_of_the_machine(zone, code, expected):
    zone("Europe/Paris")
    assert answer(code, {"Date a": at("2024-03-30"), "Date b": at("2024-04-01")}) == expected


def test_the_present_is_that_of_the_machine(zone):
    zone("Asia/Tokyo")
    before = datetime.now(UTC).replace(tzinfo=None, microsecond=0) + timedelta(hours=9)
    printed, held = answer('TalendDate.getDate("CCYY-MM-DD hh:mm:ss")'), answer("new Date()")
    assert (
        before <= at(printed) <= held <= datetime.now(UTC).replace(tzinfo=None) + timedelta(hours=9)
    )


def test_each_row_has_its_own_random_date():
    drawn = answers('TalendDate.getRandomDate("2020-01-01", "2020-03-01")', {"int i": [0] * 50})
    assert len({*drawn}) > 40
    assert at("2020-01-01") <= min(drawn) < max(drawn) < at("2020-03-02")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ('addDate(row1.d, 1, "hh")', "'hh' as a unit of time"),
        ("addDate(row1.d, 1, row1.s)", "only known in a run"),
        ('formatDate("yyyy-q", row1.d)', "q means nothing"),
        ('formatDateLocale("MMM", row1.d, "fr")', "for the locale fr"),
        ('formatDateInTimeZone("HH", row1.d, "Mars")', "'Mars' is not known"),
    ],
)
def test_what_cannot_be_exact_is_a_gap(call, cause):
    with pytest.raises(Untranslatable, match=cause):
        translated(f"TalendDate.{call}", "Date d", "String s")
