"""The LocalDate and LocalDateTime of java.time, as far as jobs use them to name a day."""

import re
from dataclasses import replace

from rowmill.importers.java.conversions import dereferenced
from rowmill.importers.java.forms import fixed, forms
from rowmill.importers.java.library.dates import DATE_PART
from rowmill.importers.java.library.masks import date_pattern
from rowmill.importers.java.methods import FIELDS, method
from rowmill.importers.java.values import BOOLEAN, INT, LONG, STRING, Kind, Type, Value, constant
from rowmill.importers.translated import Untranslatable

_DAY, _MOMENT = Type(Kind.LOCAL_DATE), Type(Kind.LOCAL_DATE_TIME)
_FORMATTER = Type(Kind.FORMATTER)
_OF_A_DAY = r"yyyy|yy|M{1,4}|dd?|E{1,4}"
_OF_A_MOMENT = rf"{_OF_A_DAY}|HH?|hh?|mm?|ss?|SSS|a"
"""The fields that DateTimeFormatter prints as SimpleDateFormat does."""
_PARTS = {"Year": "year", "MonthValue": "month", "DayOfMonth": "day", "DayOfYear": "dayofyear"}

for _name, _mask in {"ISO_LOCAL_DATE": "yyyy-MM-dd", "BASIC_ISO_DATE": "yyyyMMdd"}.items():
    FIELDS[f"DateTimeFormatter.{_name}"] = constant(_mask, _FORMATTER)
forms(
    _DAY,
    {
        "LocalDate.now()": "date_trunc('day', java_now())",
        "LocalDate.of(int, int, int)": "make_date({0}, {1}, {2})::timestamp",
        "LocalDate.parse(String)": (
            r"strptime(regexp_extract({0}, '^\d\d\d\d-\d\d-\d\d$'), '%Y-%m-%d')"
        ),
        "LocalDateTime#toLocalDate()": "date_trunc('day', {0})",
    },
)
forms(_MOMENT, {"LocalDateTime.now()": "java_now()", "LocalDate#atStartOfDay()": "{0}"})
forms(LONG, {"ChronoUnit.DAYS.between(LocalDate, LocalDate)": "date_diff('day', {0}, {1})"})
for _type in (_DAY, _MOMENT):
    forms(
        BOOLEAN,
        {
            f"{_type.kind}#is{name}({_type.kind})": f"{{0}} {sign} {{1}}"
            for name, sign in {"Before": "<", "After": ">", "Equal": "="}.items()
        },
    )
    forms(
        INT,
        {f"{_type.kind}#get{name}()": f"{part}({{0}})" for name, part in _PARTS.items()},
        DATE_PART,
    )
    forms(
        _type,
        {
            f"{_type.kind}#{verb}{unit}(long)": f"{{0}} {sign} to_{unit.lower()}({{1}})"
            for verb, sign in {"plus": "+", "minus": "-"}.items()
            for unit in ("Days", "Months", "Years")
        },
    )


@method("DateTimeFormatter.ofPattern(String)")
def formatter(mask: Value) -> Value:
    fixed(mask, "a date mask")
    return replace(date_pattern(mask), type=_FORMATTER, template=None)


@method("LocalDate#format(DateTimeFormatter)", "LocalDateTime#format(DateTimeFormatter)")
def printed(date: Value, mask: Value) -> Value:
    written, alike = fixed(mask, "a date mask"), _OF_A_DAY if date.type == _DAY else _OF_A_MOMENT
    fields = re.finditer(r"([][{}#A-Za-z])\1*", re.sub(r"'[^']*'", " ", written))
    if not all(re.fullmatch(alike, each[0]) for each in fields):
        kind = "a mask of DateTimeFormatter is not supported"
        raise Untranslatable(f"the mask {written} is not supported for a {date.kind}", kind)
    return Value(f"java_date_text({date.sql}, {mask.sql})", STRING, never_null=True)


@method("DateTimeFormatter#format(LocalDate)", "DateTimeFormatter#format(LocalDateTime)")
def printed_by(mask: Value, date: Value) -> Value:
    return printed(dereferenced(date), mask)
