"""The methods of Java's String. It counts an emoji as two, and Python takes the text with one."""

import re

from rowmill.dialects.macros import macro
from rowmill.model.built_ins import Argument, built_in
from rowmill.model.functions import pure

_PAIRED = r"'[\x{10000}-\x{10ffff}]'"
_SPACES = (
    r"[\t-\r\x1c- \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}]+"
)
_GROWS_IN_UPPER_CASE = r"'[ßŉǰΐΰև\x{1e96}-\x{1e9a}\x{1f50}-\x{1ffc}\x{fb00}-\x{fb17}]'"


def units(text: str) -> str:
    """The text with a character for each unit of UTF-16."""
    if text.isascii():
        return text
    data = text.encode("utf-16-be")
    return "".join(chr(data[at] << 8 | data[at + 1]) for at in range(0, len(data), 2))


def from_units(text: str) -> str:
    try:
        return text.encode("utf-16-be", "surrogatepass").decode("utf-16-be")
    except UnicodeDecodeError:
        raise ValueError("Java would cut a character in half, which text cannot hold") from None


def _has(text: str, pattern: str) -> str:
    """For a pattern that finds nothing in ASCII, which is much the quicker to rule out."""
    return f"(strlen({text}) > length({text}) AND regexp_matches({text}, {pattern}))"


@macro
def java_length(text: str) -> str:
    pairs = f"len(regexp_extract_all({text}, {_PAIRED}))"
    return f"length({text}) + CASE WHEN strlen({text}) - length({text}) > 2 THEN {pairs} ELSE 0 END"


@macro
def java_trim(text: str) -> str:
    trimmed = rf"regexp_extract({text}, '(?s)[^\x00- ](?:.*[^\x00- ])?')"
    return f"CASE WHEN least({text}, right({text}, 1)) < '!' THEN {trimmed} ELSE {text} END"


@built_in
def java_ltrim(text: Argument) -> str:
    return rf"regexp_replace({text}, '^[\x00- ]+', '')"


@built_in
def java_rtrim(text: Argument) -> str:
    return rf"regexp_replace({text}, '[\x00- ]+$', '')"


@built_in
def java_strip(text: Argument, side: Argument | None = None) -> str:
    """Unlike trim, it knows Unicode's spaces, though not those that forbid a break."""
    ends = {"leading": f"^{_SPACES}", "trailing": f"{_SPACES}$"}
    pattern = ends.get(str(side and side.constant), "|".join(ends.values()))
    return f"regexp_replace({text}, '{pattern}', '', 'g')"


@built_in
def java_reverse(text: Argument) -> str:
    """DuckDB's own would keep an accent after its letter."""
    return f"array_to_string(list_reverse(regexp_extract_all({text}, '(?s).')), '')"


@macro
def java_repeat(text: str, count: str) -> str:
    return f"CASE WHEN {count} < 0 THEN _end('', {count}, true) ELSE repeat({text}, {count}) END"


@macro
def java_starts_at(text: str, start: str, place: str) -> str:
    return f"java_index_of({text}, {start}, {place}) = {place} AND {place} >= 0"


@macro
def java_join(items: str, separator: str) -> str:
    """array_to_string takes only a constant separator, and skips nulls."""
    texts = f"list_transform({items}, lambda __rm_item: {separator} || coalesce(__rm_item, 'null'))"
    return f"substr(array_to_string({texts}, ''), length({separator}) + 1)"


@macro
def java_upper(text: str) -> str:
    grows = _has(text, _GROWS_IN_UPPER_CASE)
    return f"CASE WHEN {grows} THEN _upper({text}) ELSE upper({text}) END"


@macro
def java_lower(text: str) -> str:
    is_special = _has(text, "'[İΣ]'")
    return f"CASE WHEN {is_special} THEN _lower({text}) ELSE lower({text}) END"


@pure("text")
def _upper(text: str) -> str:
    return text.upper()


@pure("text")
def _lower(text: str) -> str:
    return text.lower()


@built_in
def java_folded(text: Argument) -> str:
    """What equalsIgnoreCase compares."""
    return f"lower(upper({text}))"


@macro
def java_substring(text: str, start: str, end: str | None = None) -> str:
    last = end or f"length({text})"
    return f"""CASE
        WHEN {start} < 0 OR {start} > {last} OR {last} > length({text}) OR {_has(text, _PAIRED)}
        THEN _substring({text}, {start}, {end or f"java_length({text})"})
        ELSE substr({text}, {start} + 1, {last} - {start})
    END"""


@macro
def java_char_at(text: str, place: str) -> str:
    return f"java_substring({text}, {place}, {place} + 1)"


@pure("text")
def _substring(text: str, start: int, end: int) -> str:
    if not 0 <= start <= end <= (length := len(counted := units(text))):
        raise ValueError(
            f"StringIndexOutOfBoundsException: begin {start}, end {end}, length {length}"
        )
    return from_units(counted[start:end])


@macro
def java_index_of(text: str, part: str, start: str | None = None) -> str:
    usual = f"strpos({text}, {part}) - 1"
    if start:
        skipped = f"least(greatest({start}, 0), length({text}))"
        found = f"strpos(substr({text}, {skipped} + 1), {part})"
        usual = f"CASE {found} WHEN 0 THEN -1 ELSE {skipped} + {found} - 1 END"
    other = f"_index_of({text}, {part}, {start or 0})"
    return f"CASE WHEN {_has(text, _PAIRED)} THEN {other} ELSE {usual} END"


@pure("integer")
def _index_of(text: str, part: str, start: int) -> int:
    counted = units(text)
    return counted.find(units(part), min(max(start, 0), len(counted)))


@macro
def java_last_index_of(text: str, part: str, start: str | None = None) -> str:
    # A longer part may overlap itself, and then splitting misses the last.
    is_unusual = f"length({part}) <> 1 OR {_has(text, _PAIRED)}"
    head = f"left({text}, greatest({start}::bigint + 1, 0))" if start else text
    return f"""CASE
        WHEN {is_unusual} THEN _last_index_of({text}, {part}, {start or f"strlen({text})"})
        ELSE length({head}) - length(string_split({head}, {part})[-1]) - 1
    END"""


@pure("integer")
def _last_index_of(text: str, part: str, start: int) -> int:
    return -1 if start < 0 else units(text).rfind(units(part), 0, start + len(units(part)))


@macro
def java_compare_text(a: str, b: str) -> str:
    """As String.compareTo: by how much the first characters that differ do, or else the lengths."""
    first = f"""list_filter(
        range(1, least(length({a}), length({b})) + 1), lambda __rm_at: {a}[__rm_at] <> {b}[__rm_at]
    )[1]"""
    difference = f"""list_transform(
        [{first}], lambda __rm_at: unicode({a}[__rm_at]) - unicode({b}[__rm_at])
    )[1]"""
    return f"""CASE
        WHEN regexp_matches({a} || {b}, {_PAIRED}) THEN _compare({a}, {b})
        ELSE coalesce({difference}, length({a}) - length({b}))
    END"""


@pure("integer")
def _compare(a: str, b: str) -> int:
    a, b = units(a), units(b)
    return next((ord(x) - ord(y) for x, y in zip(a, b, strict=False) if x != y), len(a) - len(b))


@macro
def java_replace_text(text: str, old: str, new: str) -> str:
    """As String.replace, which finds empty text around each character."""
    return f"""CASE
        WHEN {old} = '' THEN _between_characters({text}, {new}) ELSE replace({text}, {old}, {new})
    END"""


@pure("text")
def _between_characters(text: str, new: str) -> str:
    return from_units(units(text).replace("", new))


@macro
def java_lpad(text: str, size: str, filler: str) -> str:
    """Unlike lpad, it cuts nothing off."""
    return f"{_filling(text, size, filler)} || {text}"


@macro
def java_rpad(text: str, size: str, filler: str) -> str:
    return f"{text} || {_filling(text, size, filler)}"


def _filling(text: str, size: str, filler: str) -> str:
    if re.fullmatch(r"\('[ -~]'\)", filler):
        return f"repeat({filler}, {size} - java_length({text}))"
    return f"java_left(repeat({filler}, {size}), greatest({size} - java_length({text}), 0))"


@macro
def java_left(text: str, count: str) -> str:
    """All of it, if it is shorter. A negative count fails."""
    return f"""CASE
        WHEN {count} < 0 OR {_has(text, _PAIRED)} THEN _end({text}, {count}, true)
        ELSE left({text}, {count})
    END"""


@macro
def java_right(text: str, count: str) -> str:
    return f"""CASE
        WHEN {count} < 0 OR {_has(text, _PAIRED)} THEN _end({text}, {count}, false)
        ELSE right({text}, {count})
    END"""


@pure("text")
def _end(text: str, count: int, is_left: bool) -> str:
    length = len(units(text))
    kept = min(count, length)
    return str(_substring(text, 0, kept) if is_left else _substring(text, length - kept, length))


@pure("integer")
def java_hash(text: str) -> int:
    code = 0
    for unit in units(text):
        code = (code * 31 + ord(unit) + 2**31) % 2**32 - 2**31
    return code
