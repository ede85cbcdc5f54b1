"""Java's Date, and the Calendar of the present."""

from rowmill.dialects.java_date_parts import PARTS
from rowmill.importers.java.forms import fixed, forms
from rowmill.importers.java.methods import FIELDS, method
from rowmill.importers.java.values import BOOLEAN, DATE, INT, LONG, Kind, Type, Value, constant

DATE_PART = (-1900, 300_000)
_CALENDAR = Kind.CALENDAR
_NUMBERS = {
    "YEAR": 1,
    "MONTH": 2,
    "WEEK_OF_YEAR": 3,
    "WEEK_OF_MONTH": 4,
    "DAY_OF_MONTH": 5,
    "DAY_OF_YEAR": 6,
    "DAY_OF_WEEK": 7,
    "DAY_OF_WEEK_IN_MONTH": 8,
    "HOUR": 10,
    "HOUR_OF_DAY": 11,
    "MINUTE": 12,
    "SECOND": 13,
    "MILLISECOND": 14,
}
_NAMES = {number: name for name, number in _NUMBERS.items()}
_DAYS = "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY"
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"

for _number, _name in (
    *_NAMES.items(),
    (_NUMBERS["DAY_OF_MONTH"], "DATE"),
    *enumerate(_DAYS.split(), 1),
    *enumerate(_MONTHS.split()),
):
    FIELDS[f"Calendar.{_name}"] = constant(_number, INT)

forms(
    DATE,
    {
        "Date.new()": "java_now()",
        "Date.new(long)": "java_date_at({0})",
        f"{_CALENDAR}#getTime()": "{0}",
    },
)
forms(
    Type(_CALENDAR),
    {"Calendar.getInstance()": "java_now()", "GregorianCalendar.new()": "java_now()"},
)
forms(
    LONG,
    {
        "Date#getTime()": "java_millis({0})",
        f"{_CALENDAR}#getTimeInMillis()": "java_millis({0})",
        "System.currentTimeMillis()": "epoch_ms(now())",
    },
    (-(2**54), 2**54),
)
forms(BOOLEAN, {"Date#before(Date)": "{0} < {1}", "Date#after(Date)": "{0} > {1}"})
forms(
    INT,
    {
        "Date#compareTo(Date)": "talend_compare({0}, {1})",
        "Date#getYear()": "year({0}) - 1900",
        "Date#getMonth()": "month({0}) - 1",
        "Date#getDate()": "day({0})",
        "Date#getDay()": "dayofweek({0})",
        "Date#getHours()": "hour({0})",
        "Date#getMinutes()": "minute({0})",
        "Date#getSeconds()": "second({0})",
    },
    DATE_PART,
)


def part_of(date: Value, name: str) -> str:
    """Null for null."""
    form = PARTS[name]
    return (
        form.format(date.sql) if form.count("{0}") == 1 else f"java_date_part({date.sql}, '{name}')"
    )


@method(f"{_CALENDAR}#get(int)")
def calendar_part(date: Value, field: Value) -> Value:
    name = _NAMES[fixed(field, "a field of a Calendar", _NAMES)]
    return Value(part_of(date, name), INT, bounds=DATE_PART)
