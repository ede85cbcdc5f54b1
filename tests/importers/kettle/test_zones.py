"""A field's time is that of the machine's clock. Berlin's went from 2:00 to 3:00 on 2024-03-31."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from kettle_files import fields, grid, step, through

from rowmill.model import session

NOON, MILLISECONDS = "2024/03/30 12:00:00.000", 1_711_796_400_000


@pytest.fixture(autouse=True)
def _in_berlin(monkeypatch):
    monkeypatch.setattr(session, "own_zone", lambda: "Europe/Berlin")


def test_a_date_is_an_instant_where_it_meets_a_number_or_a_zone():
    kinds = dict.fromkeys("abc", "Date") | {"d": "Integer", "e": "String"}
    changes = [
        {"name": "a", "type": "Integer"},
        {"name": "b", "type": "String", "conversion_mask": "HH:mmXXX"},
        {"name": "c", "type": "String", "conversion_mask": "HH", "date_format_timezone": "UTC"},
        {"name": "d", "type": "Date"},
        {"name": "e", "type": "Date", "conversion_mask": "yyyy-MM-dd'T'HHX"},
    ]
    rows = grid(kinds, [NOON, NOON, NOON, MILLISECONDS, "2024-03-30T11Z"])
    [row] = through(rows, step("SelectValues", fields={"meta": changes}))
    noon = datetime(2024, 3, 30, 12)
    assert row == {"a": MILLISECONDS, "b": "12:00+01:00", "c": "11", "d": noon, "e": noon}


def test_added_hours_pass_over_a_change_of_the_clock():
    sums = {"field_name": "c", "calc_type": "ADD_HOURS", "field_a": "a", "field_b": "b"}
    rows = grid({"a": "Date", "b": "Integer"}, [NOON, 24])
    assert through(rows, step("Calculator", calculation=sums))[0]["c"] == datetime(2024, 3, 31, 13)


def test_a_script_has_the_machine_s_zone():
    cases = {
        "a.getTime()": str(MILLISECONDS),
        "a.getHours()": "12",
        "a": "Sat Mar 30 12:00:00 CET 2024",
        "new Date(a.getTime())": "Sat Mar 30 2024 12:00:00 GMT+0100 (CET)",
        "date2str(dateAdd(a, 'd', 1), 'dd HH Z')": "31 12 +0200",
        "date2str(dateAdd(a, 'hh', 24), 'dd HH')": "31 13",
        "date2str(a, 'HH', 'en', 'UTC')": "11",
        "dateDiff(a, dateAdd(a, 'd', 2), 'd')": "2",
        "getDayNumber(str2date('2024-04-01', 'yyyy-MM-dd'), 'y')": "92",
        "date2str(str2date('1800-01-01', 'yyyy-MM-dd'), 'yyyy HH:mm:ss')": "1800 00:00:00",
    }
    texts = ", ".join(f"String({each})" for each in cases)
    script = f"var texts = [{texts}].join('|'), day = truncDate(a, 3), now = new Date()"
    made = [("texts", "String"), ("day", "Date"), ("now", "Date")]
    listed = fields(*({"name": name, "type": kind} for name, kind in made))
    scripting = step("ScriptValueMod", script=script, compatible=False, fields=listed)
    [row] = through(grid({"a": "Date"}, [NOON]), scripting)
    assert dict(zip(cases, row["texts"].split("|"), strict=True)) == cases
    assert (row["a"], row["day"]) == (datetime(2024, 3, 30, 12), datetime(2024, 3, 30))
    clock = datetime.now(ZoneInfo("Europe/Berlin")).replace(tzinfo=None)
    assert abs(clock - row["now"]) < timedelta(minutes=30)
