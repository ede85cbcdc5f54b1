"""Functions for dates by Java's masks. SQL takes the usual values, and Python the others."""

import re
from datetime import UTC, datetime

from rowmill.dialects.java_date_masks import DateMask, Field, date_mask, printed_zone
from rowmill.dialects.java_date_reading import read_date
from rowmill.model import sql
from rowmill.model.built_ins import Argument, built_in, constants, once
from rowmill.model.functions import pure

_CODES = {
    "yyyy": "%Y",
    "yy": "%y",
    "M": "%-m",
    "MM": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%-d",
    "dd": "%d",
    "D": "%-j",
    "DDD": "%j",
    "u": "%u",
    "a": "%p",
    "aa": "%p",
    "E": "%a",
    "EE": "%a",
    "EEE": "%a",
    "EEEE": "%A",
    "H": "%-H",
    "HH": "%H",
    "h": "%-I",
    "hh": "%I",
    "m": "%-M",
    "mm": "%M",
    "s": "%-S",
    "ss": "%S",
    "SSS": "%g",
}
_SHAPES = {
    "%Y": r"[1-9]\d{3}",
    "%y": r"[0-37-9]\d",  # Java and strptime put these years in the same century.
    "%b": "[A-Z][a-z][a-z]",
    "%B": "[A-Z][a-z]+",
    "%p": "[AP]M",
    "%g": r"\d{3}",
}
_JDBC = r"(\d{4})-(\d\d?)-(\d\d?) (\d+):(\d+):(\d+)(?:\.(\d{1,9}))?"


@built_in
def java_date(text: Argument, mask: Argument, **options: Argument) -> str:
    return _reading(text, mask, options, is_jdbc=False)


@built_in
def java_timestamp(text: Argument, mask: Argument, **options: Argument) -> str:
    """Takes JDBC's form whatever the mask, and SSSS or longer as a fraction of a second."""
    return _reading(text, mask, options, is_jdbc=True)


def _reading(text: Argument, mask: Argument, options: dict[str, Argument], is_jdbc: bool) -> str:
    given = constants(options, ("lenient", "locale", "zone"))
    place = given.get("locale") or "", given.get("zone") or ""
    settings = ", ".join(map(sql.literal, (*place, bool(given.get("lenient")), is_jdbc)))
    known = date_mask(str(mask.constant), *place) if mask.is_constant else None

    def read(value: str) -> str:
        ways = [f"_read_date({value}, {mask}, {settings})"]
        if known and (usual := usual_reading(value, known)):
            ways.insert(0, usual)
        if is_jdbc:
            is_so = f"regexp_full_match({value}, '{_JDBC}')"
            ways = [
                f"CASE WHEN {is_so} THEN coalesce(try_cast({value} AS TIMESTAMP_US), {ways[-1]}) "
                f"ELSE coalesce({', '.join(ways)}) END"
            ]
        return f"CASE WHEN {value} <> '' THEN coalesce({', '.join(ways)}) END"

    return once(f"CAST({text} AS VARCHAR)", read)


def usual_reading(text: str, mask: DateMask, *, whole: bool = False) -> str | None:
    """SQL that reads the usual texts, and gives null for others. `whole` lets nothing follow."""
    if not (usual := _usual_form(mask)):
        return None
    shape, codes = usual
    pattern = f"^({shape})" + ("$" if whole else r"(?:\D|$)")
    start = f"regexp_extract({text}, {sql.literal(pattern)}, 1)"
    if "%y" not in codes.lower():
        start, codes = f"'1970|' || {start}", "%Y|" + codes
    return f"try_strptime({start}, {sql.literal(codes)})"


def _is_usual(mask: DateMask) -> bool:
    has_names = any(field.is_name for field in mask.fields)
    return mask.zone is UTC and (mask.language == "en" or not has_names)


def strptime_codes(mask: DateMask) -> str | None:
    """None if there are none that read the usual texts as Java does."""
    return usual[1] if (usual := _usual_form(mask)) else None


def _usual_form(mask: DateMask) -> tuple[str, str] | None:
    """A pattern for the texts that strptime reads as Java does, and strptime's codes."""
    letters = [field.letter for field in mask.fields]
    is_whole = letters and ("a" in letters) == ("h" in letters)
    is_distinct = len({letter.replace("h", "H") for letter in letters}) == len(letters)
    if not (_is_usual(mask) and is_whole and is_distinct and {*letters} <= {*"yMdHhmsSa"}):
        return None
    shape = codes = ""
    for part, following in zip(mask.parts, (*mask.parts[1:], ""), strict=True):
        if isinstance(part, str):
            if re.search(r"\d", part):
                return None
            shape, codes = shape + re.escape(part), codes + part.replace("%", "%%")
            continue
        code, is_abutted = _CODES.get(part.letter * part.width), isinstance(following, Field)
        if not code or (is_abutted and part.width == 1):
            return None
        shape, codes = shape + _SHAPES.get(code, r"\d\d" if is_abutted else r"\d\d?"), codes + code
    return shape, codes


@pure("timestamp")
def _read_date(
    text: str, mask: str, locale: str, zone: str, lenient: bool, is_jdbc: bool
) -> datetime | None:
    if not text.strip(" "):
        return None
    if is_jdbc and re.fullmatch(_JDBC, plain := text.strip()):
        form = "yyyy-MM-dd HH:mm:ss" + (".SSSSSSSSS" if "." in plain else "")
        if 1 <= int(plain.split("-")[1]) <= 12 and 1 <= int(re.split("[- ]", plain)[2]) <= 31:
            return read_date(plain, date_mask(form), True, True)
    return read_date(text, date_mask(mask, locale, zone), lenient, is_jdbc)


def printing(moment: Argument, mask: Argument, options: dict[str, Argument]) -> str:
    given = constants(options, ("locale", "zone", "nanoseconds"))
    place, nanoseconds = (
        (given.get("locale") or "", given.get("zone") or ""),
        given.get("nanoseconds"),
    )
    value = f"CAST({moment} AS TIMESTAMP_US)"
    known = date_mask(str(mask.constant), *place) if mask.is_constant else None
    return (known and usual_printing(value, known, bool(nanoseconds))) or (
        f"_print_date({value}, {mask}, {', '.join(map(sql.literal, (*place, bool(nanoseconds))))})"
    )


def usual_printing(moment: str, mask: DateMask, nanoseconds: bool = False) -> str | None:
    """SQL that prints as Java does, if the mask has only what strftime has."""
    codes = [_printing_code(part, nanoseconds) for part in mask.parts]
    if not (_is_usual(mask) and codes and all(codes)):
        return None
    return f"strftime({moment}, {sql.literal(''.join(codes))})"


def _printing_code(part: str | Field, nanoseconds: bool) -> str:
    if isinstance(part, str):
        return part.replace("%", "%%")
    if part.letter == "z" and part.width > 3:
        return "Coordinated Universal Time"
    if part.letter in "zZX":
        return printed_zone(part, datetime.min.replace(tzinfo=UTC))
    if part.letter == "S" and part.width > 3 and not nanoseconds:
        return "0" * (part.width - 3) + "%g"
    if part.letter == "S" and part.width >= 6:
        return "%f" + "0" * (part.width - 6)
    return _CODES.get(part.letter * part.width, "")


@pure("text")
def _print_date(moment: datetime, mask: str, locale: str, zone: str, nanoseconds: bool) -> str:
    try:
        return date_mask(mask, locale, zone).printed(moment, nanoseconds)
    except OverflowError:
        raise ValueError(f"{moment} is out of range") from None
