"""The arithmetic of Java's Calendar and of TalendDate, on the time of this machine's clock."""

from rowmill.dialects.macros import each_once, macro
from rowmill.model.built_ins import Argument, built_in, once
from rowmill.model.errors import CheckError, unknown

PARTS = {
    "YEAR": "year({0})",
    "MONTH": "month({0}) - 1",
    "DAY_OF_MONTH": "day({0})",
    "DAY_OF_YEAR": "dayofyear({0})",
    "DAY_OF_WEEK": "dayofweek({0}) + 1",
    "DAY_OF_WEEK_IN_MONTH": "(day({0}) + 6) // 7",
    "WEEK_OF_MONTH": "(day({0}) - dayofweek({0}) + 12) // 7",
    "WEEK_OF_YEAR": "(dayofyear({0} + to_days(6 - dayofweek({0})::int4)) + 6) // 7",
    "HOUR": "hour({0}) % 12",
    "HOUR_OF_DAY": "hour({0})",
    "MINUTE": "minute({0})",
    "SECOND": "second({0})",
    "MILLISECOND": "millisecond({0}) % 1000",
}
"""By Calendar's names. A week starts on Sunday, as it does in the United States."""


@built_in
def java_date_part(moment: Argument, part: Argument) -> str:
    if (name := str(part.constant)) not in PARTS:
        raise CheckError(unknown("part", name, PARTS))
    return once(moment, PARTS[name].format)


@built_in
def java_date_with(moment: Argument, unit: Argument, number: Argument) -> str:
    """The date with another year, month, day, hour or minute. What overflows is carried."""
    name = str(unit.constant)
    units = ("year", "month", "day", "hour", "minute")
    if name not in units:
        raise CheckError(unknown("unit", name, units))

    def changed(date: str, wanted: str) -> str:
        # By way of the first of the month, since adding months would stop at its last day.
        days = f"to_days(day({date})::int4 - 1)"
        return f"{date} - {days} + to_{name}s(({wanted} - {name}({date}))::int4) + {days}"

    return each_once([moment, number], changed)


@macro
def java_month_start(moment: str) -> str:
    """At the same time of day."""
    return f"{moment} - to_days(day({moment})::int4 - 1)"


@macro
def java_month_end(moment: str) -> str:
    return f"{moment} + to_days((day(last_day({moment})) - day({moment}))::int4)"


@macro
def java_whole_months(later: str, earlier: str) -> str:
    def between(end: str, start: str) -> str:
        months = f"date_diff('month', {start}, {end})::int4"
        return f"({months} - ({start} + to_months({months}) > {end})::int4)"

    return f"""CASE
        WHEN {later} < {earlier} THEN -{between(earlier, later)} ELSE {between(later, earlier)}
    END"""


@macro
def talend_compare(a: str, b: str) -> str:
    """1, 0 or -1. Null is the least."""
    return f"""CASE
        WHEN {a} IS NOT DISTINCT FROM {b} THEN 0 WHEN {b} IS NULL OR {a} > {b} THEN 1 ELSE -1
    END"""
