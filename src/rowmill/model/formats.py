"""SQL that reads and writes numbers and dates in the ways that a column's options describe."""

import re
from collections.abc import Sequence

from rowmill.model import schema, sql
from rowmill.model.errors import CheckError

SERIAL = "serial"
ALIKE = {" ": " \u00a0\u202f", "'": "'\u2019"}
"""Marks between groups of digits, each with the characters that people do not tell from it."""
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WIDE = "".join(map(chr, range(0xFF0C, 0xFF1A)))
_SERIAL_ZERO = "TIMESTAMP '1899-12-30'"
_SERIALS = (61, 2_958_466)
"""From March 1900, before which spreadsheets disagree, to the end of 9999."""
_DAY_MS = 86_400_000


def narrow(text: str) -> str:
    """The text with ASCII for its minus signs, digits and spaces."""
    given, wanted = f"\u2212\u00a0\u202f\u2019{_WIDE}", "-  ',-./0123456789"
    return f"translate({text}, {sql.literal(given)}, {sql.literal(wanted)})"


def plain_number(text: str, decimal: str, thousands: str | None, currency: str | None) -> str:
    """The number with a point, a minus in front and no other marks; null if they are misplaced."""
    if decimal == thousands:
        raise CheckError(f"`decimal` and `thousands` cannot both be {decimal!r}; set them both")
    given, text = text, narrow(text)
    if currency and (sign := re.escape(currency.strip())):
        before, behind = rf"^([-+(]?){sign} ?", rf" ?{sign}([-)]?)$"
        text = f"regexp_replace({text}, {sql.literal(f'{before}|{behind}')}, '\\1\\2')"
    text = rf"regexp_replace({text}, '^\(([^-+].*)\)$|^([^-+].*)-$', '-\1\2')"
    whole = r"\d*"
    if thousands:
        thousands = next((own for own, alike in ALIKE.items() if thousands in alike), thousands)
        mark = re.escape(thousands)
        whole = rf"(\d*|[1-9]\d{{0,2}}({mark}\d{{2,3}})*{mark}\d{{3}})"
    pattern = rf"(?i)[-+]?({whole}({re.escape(decimal)}\d*)?(e[-+]?\d+)?|inf|infinity|nan)"

    def reading(value: str) -> str:
        digits = f"replace({value}, {sql.literal(thousands)}, '')" if thousands else value
        fits = f"regexp_full_match({value}, {sql.literal(pattern)})"
        return f"WHEN {fits} THEN replace({digits}, {sql.literal(decimal)}, '.')"

    # Most values need no tidying, which is slow.
    return f"CASE {reading(given)} {reading(text)} END"


def marked_number(text: str, decimal: str, thousands: str | None, currency: str | None) -> str:
    whole = f"split_part({text}, '.', 1)"
    if thousands:
        grouped = f"regexp_replace(reverse({whole}), '(\\d{{3}})\\B', '\\1,', 'g')"
        whole = f"replace(reverse({grouped}), ',', {sql.literal(thousands)})"
    fraction = f"{sql.literal(decimal)} || nullif(split_part({text}, '.', 2), '')"
    number = f"({whole} || coalesce({fraction}, ''))"
    if not currency:
        return number
    if currency.startswith(" "):
        return f"({number} || {sql.literal(currency)})"
    minus = f"if(starts_with({text}, '-'), '-', '')"
    return f"({minus} || {sql.literal(currency)} || ltrim({number}, '-'))"


def parsed_time(text: str, layout: str, months: Sequence[str] | None = None) -> str:
    """A timestamp, or null. `%b` and `%B` each take short and long names."""
    if layout == SERIAL:
        return _from_serial(text)
    if months:
        text = _renamed(text, months, MONTHS)
    short = re.sub("%.", lambda code: code[0].replace("B", "b"), layout)
    long = re.sub("%.", lambda code: code[0].replace("b", "B"), layout)
    layouts = ", ".join(map(sql.literal, dict.fromkeys([short, long])))
    # strptime takes the word 'epoch' whatever the format, and 24 for the year 0024.
    needed = r"\d{4}" if "%Y" in layout else r"\d"
    return (
        f"CASE WHEN regexp_matches({text}, '{needed}') THEN try_strptime({text}, [{layouts}]) END"
    )


def written_time(moment: str, layout: str, months: Sequence[str] | None = None) -> str:
    if layout == SERIAL:
        days = f"(epoch_ms(CAST({moment} AS TIMESTAMP)) - epoch_ms({_SERIAL_ZERO})) / {_DAY_MS}"
        return rf"regexp_replace(CAST({days} AS VARCHAR), '\.0$', '')"
    if not months:
        return f"strftime({moment}, {sql.literal(layout)})"
    name = f"[{', '.join(map(sql.literal, months))}][month({moment})]"
    pieces = re.split("%[bB]", layout)
    texts = [f"strftime({moment}, {sql.literal(each)})" if each else "''" for each in pieces]
    return f"({f' || {name} || '.join(texts)})"


def _from_serial(text: str) -> str:
    """To the millisecond, which is as fine as a spreadsheet is."""
    days = f"TRY_CAST(replace({text}, ',', '.') AS DOUBLE)"
    fits = rf"regexp_full_match({text}, '\d+([.,]\d+)?')"
    fits += f" AND {days} >= {_SERIALS[0]} AND {days} < {_SERIALS[1]}"
    since = f"to_milliseconds(CAST({days} * {_DAY_MS} AS BIGINT))"
    return f"CASE WHEN {fits} THEN {_SERIAL_ZERO} + {since} END"


def _renamed(text: str, names: Sequence[str], others: Sequence[str]) -> str:
    pattern = sql.literal("(?i)" + "|".join(map(re.escape, sorted(names, key=len, reverse=True))))
    cases = " ".join(
        f"WHEN lower({sql.literal(name)}) THEN regexp_replace({text}, {pattern}, '{other}')"
        for name, other in zip(names, others, strict=True)
    )
    return f"CASE lower(regexp_extract({text}, {pattern})) {cases} END"


_NUMBER_ADVICE = {
    r"\D*(\p{Sc} ?-?\d.*|\d[\d.,' ]*\p{Sc}\W?)": "set the column's `currency`",
    r"\W?\d+([.,' ]\d+)*([,' ]\d+|\.\d{3}\.\d{3})(\.\d+)?\W?": (
        "set the column's `decimal` and `thousands` marks"
    ),
    r"\([\d.]+\)|[\d.]+-": "to read it as negative, set the column's `decimal`",
    r"-?\d[\d.]*[eE][-+]?\d+": "an exponent may have cost it digits, so only a float takes it",
}
_ISO = r"\d{4}-\d\d-\d\d"
_FORMAT_ADVICE = {
    r"\d{5}([.,]\d+)?": f"for a spreadsheet's count of days, set the column's `format` to {SERIAL}",
    r"\d\d?[-./]\d\d?[-./]\d\d.*": "set the column's `format`, such as %d/%m/%Y or %m/%d/%Y",
    r"\d{8}|\d{4}[./]\d.*|.*\pL{3}.*\d.*": "set the column's `format`",
    r".*:\d\d\.\d{6}\d*[1-9].*": "it is finer than a microsecond",
}
_ZONE_ADVICE = {
    schema.TIMESTAMP: {rf"{_ISO}[ T][\d:.]+(Z|[-+][\d:]+)": "it has a zone, as a timestamptz does"},
    schema.TIMESTAMPTZ: {rf"{_ISO}[ T][\d:.]+": "it has no zone"},
}


def advice(text: str, kind: str) -> str:
    """SQL for what to add to the complaint about text that is not of this type, if anything."""
    known = (
        _NUMBER_ADVICE if schema.is_number(kind) else _FORMAT_ADVICE | _ZONE_ADVICE.get(kind, {})
    )
    cases = " ".join(
        f"WHEN regexp_full_match({narrow(f'trim({text})')}, {sql.literal(pattern)}) "
        f"THEN {sql.literal(f'; {words}')}"
        for pattern, words in known.items()
    )
    return f"CASE {cases} ELSE '' END"
