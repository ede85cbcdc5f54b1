"""What Kettle's steps do to text."""

import re
from collections.abc import Mapping
from html.entities import name2codepoint

from rowmill.dialects.kettle_values import Kind, as_its_kind, kind_of, trimmed
from rowmill.model import sql
from rowmill.model.built_ins import Argument, built_in
from rowmill.model.functions import in_python

_OF_XML = {"quot": 34, "amp": 38, "lt": 60, "gt": 62}
_ENTITIES = {"xml": _OF_XML | {"apos": 39}, "html": name2codepoint}
_NAMES = {kind: {code: name for name, code in each.items()} for kind, each in _ENTITIES.items()}


def cut(text: str, start: int, end: int) -> str:
    """An expression for a part of the text. Negative places count back from its end."""
    if start >= 0 and end >= 0 and (start or end):
        return f"substr({text}, {start + 1}, {max(end - start, 0)})"
    if start < 0 and end < 0:
        return f"right(left({text}, {start}), {max(start - end, 0)})"
    return f"right({text}, {-end})" if start == 0 and end < 0 else text


@built_in
def kettle_cut(text: Argument, start: Argument, end: Argument) -> str:
    return cut(str(text), int(str(start.constant)), int(str(end.constant)))


@built_in
def kettle_lpad(text: Argument, size: Argument, filler: Argument) -> str:
    """Unlike lpad, it cuts nothing off, and leaves empty text empty."""
    return f"right({_filling(text, size, filler)} || {text}, greatest(length({text}), {size}))"


@built_in
def kettle_rpad(text: Argument, size: Argument, filler: Argument) -> str:
    return f"left({text} || {_filling(text, size, filler)}, greatest(length({text}), {size}))"


def _filling(text: Argument, size: Argument, filler: Argument) -> str:
    return f"repeat({filler}, CASE WHEN {text} = '' THEN 0 ELSE {size} END)"


@built_in
def kettle_upper(text: Argument) -> str:
    return f"upper(replace({text}, 'ß', 'SS'))"


@built_in
def kettle_capitalize(text: Argument) -> str:
    """Each word with a capital, and the rest of it in small letters."""
    words = f"regexp_extract_all({text}, '[^ _,:;-]+|[ _,:;-]+')"
    capitalized = f"list_transform({words}, lambda word: upper(word[1]) || lower(word[2:]))"
    return f"array_to_string({capitalized}, '')"


@in_python("text")
def kettle_escape(text: str, language: str) -> str:
    """For `xml` or `html`. All that is not ASCII becomes an entity too."""
    names = _NAMES[language]

    def entity(found: re.Match[str]) -> str:
        code = ord(found[0])
        if code in names:
            return f"&{names[code]};"
        units = memoryview(found[0].encode("utf-16")).cast("H")[1:]
        return "".join(f"&#{unit};" for unit in units) if code > 127 else found[0]

    return re.sub(r"""["&'<>\x80-\U0010ffff]""", entity, text)


@in_python("text")
def kettle_unescape(text: str, language: str) -> str:
    codes = _ENTITIES[language]

    def character(found: re.Match[str]) -> str:
        decimal, hexadecimal, name = found.groups()
        if name:
            return chr(codes[name]) if name in codes else found[0]
        code = int(decimal) if decimal else int(hexadecimal, 16)
        return chr(code) if code <= 0xFFFF else found[0]

    units = re.sub(r"&(?:#([0-9]+)|#[xX]([0-9a-fA-F]+)|(\w+));", character, text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@built_in
def kettle_cell(value: Argument, **options: Argument) -> str:
    """Text as a field of a line: trimmed, of its length, and enclosed. Other types are unchanged.

    With a `separator`, only text that holds it or the enclosure is enclosed.
    """
    if kind_of(value.type) not in (Kind.STRING, None):
        return str(value)
    given = {name: option.constant for name, option in options.items()}
    text = trimmed(
        as_its_kind(value) if kind_of(value.type) else "NULL::text", str(given.get("trim"))
    )
    if "length" in given:
        text = f"rpad({text}, {given['length']}, ' ')"
    if "if_null" in given:
        text = f"coalesce({text}, {options['if_null']})"
    return _enclosed(text, given) if given.get("enclosure") else text


def _enclosed(text: str, given: Mapping[str, object]) -> str:
    mark = sql.literal(given["enclosure"])
    reasons = [sql.literal(each) for each in (given["enclosure"], given.get("separator")) if each]
    is_needed = " OR ".join(f"contains({text}, {each})" for each in reasons)
    is_due = is_needed if "separator" in given else f"{text} <> ''"
    enclosed = f"{mark} || replace({text}, {mark}, {mark} || {mark}) || {mark}"
    return f"CASE WHEN {is_due} THEN {enclosed} ELSE {text} END"


@built_in
def kettle_part(
    text: Argument, *, null_if: Argument | None = None, if_null: Argument | None = None
) -> str:
    """A part of split text. It is null if it is blank or else, given `null_if`, if it is that."""
    part = str(text)
    if if_null:
        marker = f"rpad({null_if or sql.literal('')}, length({text})::int4, ' ')"
        is_marker = f"lower({text}) = lower({marker})"
        part = f"CASE WHEN {text} IS NULL OR {is_marker} THEN {if_null} ELSE {text} END"
    if null_if:
        differs = f"lower(rtrim({part}, ' ')) <> lower(rtrim({null_if}, ' '))"
        return f"CASE WHEN {differs} THEN nullif({part}, '') END"
    return f"CASE WHEN {trimmed(part, 'both')} <> '' THEN {part} END"


@in_python("text[]")
def kettle_split(
    text: str, delimiter: str, enclosure: str, escape: str = "", unwrap: bool = False
) -> list[str]:
    """Split at each delimiter that is neither enclosed nor escaped. An unclosed part is lost."""
    parts, pending = [], ""
    for piece in text.split(delimiter):
        # With an enclosure, an escape counts only in a piece that holds one.
        is_escaped = bool(escape) and piece.endswith(escape) and enclosure in piece
        pending += piece.removesuffix(escape) if is_escaped else piece
        if is_escaped or (enclosure and pending.count(enclosure) % 2):
            pending += delimiter
        else:
            parts.append(_unwrapped(pending, enclosure) if unwrap and enclosure else pending)
            pending = ""
    return [*parts, pending] if pending and not enclosure else parts


def _unwrapped(part: str, enclosure: str) -> str:
    return "".join(part.replace(enclosure, "", 1).rsplit(enclosure, 1))


@built_in
def java_groups(text: Argument, pattern: Argument, count: Argument) -> str:
    """A list of the first groups of a whole match."""
    groups = [f"java_group({text}, {pattern}, {n + 1})" for n in range(int(str(count.constant)))]
    return f"CASE WHEN {text} IS NOT NULL THEN [{', '.join(groups)}] END"
