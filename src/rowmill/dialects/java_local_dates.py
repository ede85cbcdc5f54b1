"""Java's Date as the time on this machine's clock, which is what a program shows of it."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from rowmill.dialects.java_date_masks import DateMask, Field, date_mask
from rowmill.dialects.java_date_reading import Reading
from rowmill.dialects.java_dates import usual_printing, usual_reading
from rowmill.model import session, sql
from rowmill.model.built_ins import Argument, built_in, constants, once
from rowmill.model.errors import CheckError
from rowmill.model.functions import pure

_AS_TEXT = "EEE MMM dd HH:mm:ss zzz yyyy"
_BY_PLACES = {"yyyy-MM-dd": 3, "yyyy-MM-dd HH:mm:ss": 6}
"""The masks of which Talend reads only the places of the digits, and how many fields they have."""
_WITH_ZEROS = "yyyy-MM-dd'T'HH:mm:ss'000Z'"
"""Talend cuts off its end, which Java would take for more of the seconds."""
_PLACES = ((0, 4), (5, 7), (8, 10), (11, 13), (14, 16), (17, 19))


def local_zone() -> str:
    """Empty for UTC."""
    name = session.own_zone()
    return "" if name.removeprefix("Etc/") in ("UTC", "GMT", "UCT", "Unknown") else name


def _local(utc: str) -> str:
    return f"timezone({sql.literal(local_zone())}, timezone('UTC', {utc}))" if local_zone() else utc


@built_in
def java_now() -> str:
    return _local("date_trunc('millisecond', localtimestamp)")


@built_in
def java_millis(moment: Argument) -> str:
    """As Date.getTime."""
    instant = f"timezone({sql.literal(local_zone())}, {moment})" if local_zone() else moment
    return f"epoch_ms(date_trunc('millisecond', {instant}))"


@built_in
def java_date_at(millis: Argument) -> str:
    return _local(f"make_timestamp_ms({millis})")


@built_in
def java_later(moment: Argument, span: Argument) -> str:
    """After so much time has passed, whether or not the clocks have changed."""
    return (
        f"java_date_at(java_millis({moment}) + epoch_ms({span}))"
        if local_zone()
        else f"({moment}) + ({span})"
    )


def _known(mask: Argument, locale: str = "") -> DateMask | None:
    text = mask.constant if mask.is_constant else None
    return None if text is None else date_mask(str(text), locale)


def _mask(text: str, locale: str, zone: str) -> DateMask:
    """Of a row, which a bad one fails."""
    try:
        return date_mask(text, locale, zone)
    except CheckError as error:
        raise ValueError(f"IllegalArgumentException: {error.cause}") from None


def _has_zone(mask: DateMask) -> bool:
    return any(field.letter in "zZX" for field in mask.fields)


@built_in
def java_date_text(moment: Argument, mask: Argument | None = None, **options: Argument) -> str:
    """As SimpleDateFormat.format or, with no mask, as toString."""
    locale = constants(options, ("locale",)).get("locale") or ""
    known = _known(mask, locale) if mask else date_mask(_AS_TEXT)
    written, value = mask or sql.literal(_AS_TEXT), f"CAST({moment} AS TIMESTAMP_US)"
    if (
        known
        and not (local_zone() and _has_zone(known))
        and (usual := usual_printing(value, known))
    ):
        return usual
    return f"_print_local({value}, {written}, {sql.literal(locale)}, {sql.literal(local_zone())})"


@pure("text")
def _print_local(moment: datetime, text: str, locale: str, zone: str) -> str:
    mask = _mask(text, locale, zone)
    local = moment.replace(tzinfo=mask.zone)
    if f"{local:%Z}"[0] in "+-":
        offset = f"{local:%z}"
        named = (
            f"GMT{offset[:3]}:{offset[3:5]}" if isinstance(p, Field) and p.letter == "z" else p
            for p in mask.parts
        )
        mask = replace(mask, parts=tuple(named))
    return mask.printed(local.astimezone(UTC).replace(tzinfo=None), False)


@built_in
def java_parse_date(text: Argument, mask: Argument, **options: Argument) -> str:
    """As SimpleDateFormat.parse: unlike java_date it is lenient, and fails on empty text."""
    return _parsing(text, mask, constants(options, ("lenient", "locale")))


@built_in
def talend_parse_date(text: Argument, mask: Argument, **options: Argument) -> str:
    given = constants(options, ("lenient", "locale", "keeps_zone"))
    return _parsing(text, mask, given | {"by_places": True})


@built_in
def talend_date(text: Argument, mask: Argument, **options: Argument) -> str:
    """As Talend reads a field: it is trimmed, null if blank, and nothing may follow the date."""
    given = constants(options, ("lenient",)) | {"by_places": True, "whole": True}

    def read(value: str) -> str:
        other = _parsing(f"nullif(java_trim({value}), '')", mask, given)
        return f"CASE WHEN {value} <> '' THEN coalesce({_usual(value, mask, given)}, {other}) END"

    return once(f"CAST({text} AS VARCHAR)", read)


def _usual(text: str, mask: Argument, given: dict[str, object]) -> str:
    """SQL that reads the usual texts, and gives null for others."""
    known = _known(mask, str(given.get("locale") or ""))
    if known and given.get("by_places") and known.text in _BY_PLACES:
        shape = "^[1-9]" + re.sub(r"\w", r"\\d", known.text[1:])
        codes = "%Y-%m-%d %H:%M:%S"[: 3 * _BY_PLACES[known.text] - 1]
        return f"try_strptime(regexp_extract({text}, '{shape}'), '{codes}')"
    if not known:
        return "NULL"
    letters, whole = {field.letter for field in known.fields}, bool(given.get("whole"))
    if letters & {"h", "a"} != {"h"} or not given.get("lenient", True):
        return usual_reading(text, known, whole=whole) or "NULL"
    # People often write hh for HH. With no AM or PM, Java reads them alike but for 12, which is 0.
    parts = [
        p._replace(letter="H") if p[0] == "h" and isinstance(p, Field) else p for p in known.parts
    ]
    usual = usual_reading(text, replace(known, parts=tuple(parts)), whole=whole)
    return (
        once(usual, lambda x: f"{x} - to_hours(12 * (hour({x}) = 12)::int4)") if usual else "NULL"
    )


def _parsing(text: object, mask: Argument, given: dict[str, object]) -> str:
    locale, flags = str(given.get("locale") or ""), {"lenient": True} | given
    chosen = [bool(flags.get(name)) for name in ("lenient", "whole", "by_places", "keeps_zone")]
    settings = ", ".join(map(sql.literal, (locale, local_zone(), *chosen)))

    def read(value: str) -> str:
        usual, other = _usual(value, mask, given), f"_parse_local({value}, {mask}, {settings})"
        return f"CASE WHEN {value} IS NOT NULL THEN coalesce({usual}, {other}) END"

    return once(text, read)


@pure("timestamp")
def _parse_local(
    text: str,
    written: str,
    locale: str,
    zone: str,
    lenient: bool,
    whole: bool,
    by_places: bool,
    keeps_zone: bool,
) -> datetime:
    if whole and written == _WITH_ZEROS and text.endswith("000Z"):
        text, written = text.removesuffix("000Z"), written.removesuffix("'000Z'")
    mask, own = _mask(written, locale, ""), _mask("", "", zone).zone
    try:
        if by_places and written in _BY_PLACES:
            return _by_places(text, _BY_PLACES[written], lenient)
        reading = Reading(text, mask, lenient, False)
        moment = reading.moment()
        if whole and reading.at < len(text):
            raise ValueError
        if reading.offset is None:
            return moment
        local = moment.replace(tzinfo=UTC).astimezone(own)
    except (ValueError, OverflowError):
        raise ValueError(f'ParseException: Unparseable date: "{text}"') from None
    if (
        keeps_zone
        and any(f.letter in "zZ" for f in mask.fields)
        and local.utcoffset() != reading.offset
    ):
        raise ValueError(
            f"Talend would keep the zone of {text!r}, and a timestamp has none; "
            "leave out keeps_zone to read it as the time here"
        )
    return local.replace(tzinfo=None)


def _by_places(text: str, count: int, lenient: bool) -> datetime:
    parts = [text[start:end] for start, end in _PLACES[:count]]
    if len(text) < _PLACES[count - 1][1] or not all(re.fullmatch(r"[-+]?\d+", p) for p in parts):
        raise ValueError
    year, month, day, hour, minute, second = [*map(int, parts), 0, 0, 0][:6]
    if not lenient:
        return datetime(year, month, day, hour, minute, second)
    years, month = divmod(month - 1, 12)
    rest = timedelta(day - 1, second, minutes=minute, hours=hour)
    return datetime(year + years, month + 1, 1) + rest


@built_in
def talend_is_date(text: Argument, mask: Argument, **options: Argument) -> str:
    """Whether it prints as it was read or, if it is not `lenient`, at least to the same length."""
    lenient, known = constants(options, ("lenient",)).get("lenient", True), _known(mask)

    def test(value: str) -> str:
        usual = known and usual_reading(value, known, whole=True)
        printed = known and usual and usual_printing(usual, known)
        is_usual = f"{printed} = {value}" if printed else "false"
        other = (
            f"_is_date({value}, {mask}, {sql.literal(local_zone())}, {sql.literal(bool(lenient))})"
        )
        return f"CASE WHEN {value} IS NULL THEN false WHEN {is_usual} THEN true ELSE {other} END"

    return once(text, test)


@pure("boolean")
def _is_date(text: str, written: str, zone: str, lenient: bool) -> bool:
    _mask(written, "", zone)
    try:
        moment = _parse_local(text, written, "", zone, lenient, False, False, False)
    except ValueError:
        return False
    printed = str(_print_local(moment, written, "", zone))
    return printed.lower() == text.lower() or (not lenient and len(printed) == len(text))
