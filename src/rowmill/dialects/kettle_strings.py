"""What Kettle's steps do to text."""

from rowmill.dialects.java_patterns import as_re2
from rowmill.dialects.java_regex_syntax import translated
from rowmill.dialects.kettle_values import Kind, kind_of, trimmed
from rowmill.model import sql
from rowmill.model.built_ins import Argument, built_in
from rowmill.model.functions import pure

_MOST_MATCHES = 4
"""java_group matches anew for each group. For more than these, one match in Python is quicker."""
_SECONDS = 5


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
def kettle_enclose(
    text: Argument, mark: Argument, *, separator: Argument | None = None, of: Argument | None = None
) -> str:
    """Text between two marks. With a `separator`, only if it holds that or the mark.

    `of` is the value that it was printed from, which must be text too.
    """
    if not mark.constant or (of and kind_of(of.type) not in (Kind.STRING, None)):
        return str(text)
    sought = [each for each in (mark, separator) if each and each.constant]
    is_needed = " OR ".join(f"contains({text}, {each})" for each in sought)
    is_due = is_needed if separator else f"{text} <> ''"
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


@pure("text[]")
def kettle_split(text: str, delimiter: str, enclosure: str, escape: str, unwrap: bool) -> list[str]:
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
def kettle_replace(text: Argument, pattern: Argument, replacement: Argument) -> str:
    """As java_replace, by a field. If that is null, only a whole match changes, and to null."""
    written, plain = str(pattern.constant), ""
    if (simple := as_re2(written)) and not translated(written).may_be_empty:
        replaced = f"regexp_replace({text}, {sql.literal(simple)}, {replacement}, 'g')"
        plain = rf"WHEN NOT regexp_matches({replacement}, '[$\\]') THEN {replaced}"
    return f"""CASE
        WHEN {replacement} IS NULL THEN if(java_matches({text}, {pattern}), NULL, {text})
        {plain}
        ELSE java_replace({text}, {pattern}, {replacement})
    END"""


@built_in
def java_groups(text: Argument, pattern: Argument, count: Argument) -> str:
    """A list of the first groups of a whole match, which are null if there is none."""
    numbers = range(1, int(str(count.constant)) + 1)
    if len(numbers) > _MOST_MATCHES:
        return f"_groups(CAST({text} AS VARCHAR), {pattern}, {count})"
    groups = [f"java_group({text}, {pattern}, {n})" for n in numbers]
    return f"CASE WHEN {text} IS NOT NULL THEN [{', '.join(groups)}] END"


@pure("text[]")
def _groups(text: str, pattern: str, count: int) -> list[str | None]:
    found = translated(pattern).compiled.fullmatch(text, timeout=_SECONDS)
    return [found[n + 1] if found else None for n in range(count)]
