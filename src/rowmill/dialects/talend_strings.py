"""Talend's routines for text that are more than one of Java's methods."""

import re
from decimal import Decimal

from rowmill.dialects.java_strings import from_units, units
from rowmill.dialects.macros import macro
from rowmill.model import sql
from rowmill.model.built_ins import Argument, built_in
from rowmill.model.functions import pure

_LATIN = "".join(map(chr, range(0xC0, 0x100)))
_PLAIN = "AAAAAAÆCEEEEIIIIDNOOOOO*0UUUUY_Baaaaaaæceeeeiiiidnooooo/0uuuuy_y"
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", "'": "apos", '"': "quot"}


@built_in
def talend_unaccented(text: Argument) -> str:
    """Only the letters of Latin-1 change, and not all as one would think: Ø becomes a zero."""
    return f"replace(replace(translate({text}, '{_LATIN}', '{_PLAIN}'), 'Æ', 'AE'), 'æ', 'ae')"


@built_in
def talend_xml_text(text: Argument) -> str:
    escaped = str(text)
    for character, name in _ENTITIES.items():
        escaped = f"replace({escaped}, {sql.literal(character)}, '&{name};')"
    return escaped


@macro
def talend_xml_or_cdata(text: str) -> str:
    is_cdata = f"starts_with({text}, '<![CDATA[') AND ends_with({text}, ']]>')"
    return f"CASE WHEN {is_cdata} THEN {text} ELSE talend_xml_text({text}) END"


@pure("text")
def talend_escaped(text: str, escape: str) -> str:
    """With `escape` before all but letters, digits, underscores and spaces."""

    def is_plain(unit: str) -> bool:
        is_space = unit.isspace() and unit not in "\x85\xa0\u2007\u202f"
        return unit.isalpha() or unit.isdecimal() or unit == "_" or is_space

    return from_units("".join(unit if is_plain(unit) else escape + unit for unit in units(text)))


@macro
def talend_change(text: str, pattern: str, replacement: str) -> str:
    return f"""CASE
        WHEN {pattern} IS NULL OR {replacement} IS NULL THEN {text}
        ELSE java_replace({text}, {pattern}, {replacement})
    END"""


@macro
def talend_count(text: str, part: str) -> str:
    """Those that overlap count too."""
    return f"""coalesce(CASE
        WHEN contains(substr({part}, 2), left({part}, 1)) THEN _count({text}, {part})
        ELSE (strlen({text}) - strlen(replace({text}, {part}, ''))) // strlen({part})
    END, 0)"""


@pure("integer")
def _count(text: str, part: str) -> int:
    if not part:
        raise ValueError("Talend would count empty text for ever")
    return len(re.findall(f"(?={re.escape(part)})", text))


@pure("boolean")
def talend_is_sorted(text: str) -> bool:
    return sorted(counted := units(text)) == list(counted)


@macro
def talend_substr(text: str, start: str, count: str) -> str:
    """It starts at 1, or from the end. Empty text gives null, and a null `count` the rest."""
    length = f"java_length({text})"
    skipped = f"CASE WHEN {start} < 0 THEN {length} + {start} ELSE {start} - 1 END"
    rest = f"java_right(nullif({text}, ''), greatest({length} - greatest({skipped}, 0), 0))"
    return f"java_left({rest}, greatest(coalesce({count}, strlen({text})), 0))"


def _padded(text: str, size: str, filler: str, function: str) -> str:
    """With no filler, both put spaces on the right."""
    return f"""CASE
        WHEN {text} = '' OR {size} < 1 THEN NULL
        WHEN {filler} <> '' THEN {function}({text}, {size}, {filler})
        ELSE java_rpad({text}, {size}, ' ')
    END"""


@macro
def talend_lpad(text: str, size: str, filler: str) -> str:
    return _padded(text, size, filler, "java_lpad")


@macro
def talend_rpad(text: str, size: str, filler: str) -> str:
    return _padded(text, size, filler, "java_rpad")


@macro
def talend_ltrim(text: str, characters: str | None = None) -> str:
    """Empty text gives null."""
    return _trimmed("ltrim", f"nullif({text}, '')", characters)


@macro
def talend_rtrim(text: str, characters: str | None = None) -> str:
    return _trimmed("rtrim", f"nullif({text}, '')", characters)


def _trimmed(function: str, text: str, characters: str | None) -> str:
    blanks = f"java_{function}({text})"
    if characters is None:
        return blanks
    return f"CASE WHEN {characters} <> '' THEN {function}({text}, {characters}) ELSE {blanks} END"


@pure("integer")
def talend_instr(text: str, part: str, start: int, occurrence: int) -> int | None:
    """From 1, and counted from `start` if that is positive. Text under two long gives null."""
    text, part = units(text), units(part)
    if len(text) < 2 or not part:
        return None
    if occurrence < 1:
        raise ValueError("IllegalArgumentException: the occurrence must be positive")
    if abs(start) > len(text) + 1:
        raise ValueError(f"StringIndexOutOfBoundsException: {start} is outside the text")
    if start < 0:
        pieces = text[: len(text) + start + 1].rsplit(part, occurrence)
        return len(pieces[0]) + 1 if len(pieces) > occurrence else 0
    places = [
        found.start() for found in re.finditer(f"(?={re.escape(part)})", text[max(start, 1) - 1 :])
    ]
    return places[occurrence - 1] + 1 if len(places) >= occurrence else 0


@pure("text")
def talend_number_text(text: str) -> str:
    """With no exponent, unless it is very large or very small."""
    try:
        number = Decimal(text)
        return f"{number:f}" if Decimal("1e-16") < abs(number) < Decimal("1e16") else text
    except ArithmeticError:
        raise ValueError(f"NumberFormatException: {text!r} is no number") from None
