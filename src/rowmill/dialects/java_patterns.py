"""Functions for Java's regular expressions. RE2 takes what it reads alike, and Python the rest."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice

import regex

from rowmill.dialects.java_regex_syntax import Pattern, translated
from rowmill.dialects.macros import macro
from rowmill.model import sql
from rowmill.model.built_ins import Argument, built_in, once
from rowmill.model.errors import CheckError
from rowmill.model.functions import pure

SECONDS = 5
"""How long one value may take. A pattern that backtracks can need years."""


def as_re2(pattern: str, *, whole: bool = False) -> str | None:
    """A pattern that RE2 matches on any text as Java matches this one, if there is one.

    `whole` says that it is to match whole values.
    """
    known = translated(pattern)
    return None if _doubts(known, whole) else known.re2


def _doubts(pattern: Pattern, whole: bool) -> str:
    """A pattern that finds the texts on which RE2 may differ."""
    ends_last = whole and not re.search(r"(?<!\\)\$.", pattern.re2 or "")
    breaks = [r"[\n\r\x85\x{2028}\x{2029}]$"] * (pattern.has_end and not ends_last)
    return "|".join(breaks + [r"[^\x00-\x7f]"] * pattern.has_boundary)


def _known(pattern: Argument) -> Pattern | None:
    given = pattern.constant if pattern.is_constant else None
    return None if given is None else translated(str(given))


def _call(
    function: str,
    text: Argument,
    pattern: Argument,
    *more: object,
    usual: Callable[[str, str], str] | None,
    whole: bool = False,
) -> str:
    """`usual` writes the same in SQL, from a text and RE2's pattern."""

    def in_python(value: str) -> str:
        return f"{function}({', '.join(map(str, (value, f'CAST({pattern} AS VARCHAR)', *more)))})"

    known, given = _known(pattern), f"CAST({text} AS VARCHAR)"
    if not (usual and known and known.re2 is not None):
        return in_python(given)
    if not (doubts := _doubts(known, whole)):
        return usual(given, known.re2)
    simple = known.re2
    return once(
        given,
        lambda value: (
            f"CASE WHEN regexp_matches({value}, '{doubts}') THEN {in_python(value)} "
            f"ELSE {usual(value, simple)} END"
        ),
    )


@built_in
def java_matches(text: Argument, pattern: Argument) -> str:
    def usual(value: str, simple: str) -> str:
        return f"regexp_full_match({value}, {sql.literal(simple)})"

    return _call("_matches", text, pattern, "true", usual=usual, whole=True)


@built_in
def java_find(text: Argument, pattern: Argument) -> str:
    def usual(value: str, simple: str) -> str:
        return f"regexp_matches({value}, {sql.literal(simple)})"

    return _call("_matches", text, pattern, "false", usual=usual)


@built_in
def java_group(text: Argument, pattern: Argument, n: Argument) -> str:
    def usual(value: str, simple: str) -> str:
        # Unlike regexp_extract, this gives null for a group that takes no part.
        return f"regexp_extract_all({value}, {sql.literal(f'^(?:{simple})$')}, {n})[1]"

    known = _known(pattern)
    if known and n.is_constant and n.constant not in range(known.compiled.groups + 1):
        raise CheckError(f"{pattern} has no group {n}")
    is_usual = known and n.is_constant and not known.may_be_empty
    return _call("_group", text, pattern, n, usual=usual if is_usual else None, whole=True)


@built_in
def java_find_all(text: Argument, pattern: Argument) -> str:
    """For each match, the list of its groups. One that takes no part is null."""

    def usual(value: str, simple: str) -> str:
        def zipped(held: str) -> str:
            found = (f"regexp_extract_all({held}, {sql.literal(simple)}, {n})" for n in groups)
            listed = ", ".join(f"__rm_match[{n}]" for n in groups)
            return f"list_transform(list_zip({', '.join(found)}), lambda __rm_match: [{listed}])"

        return once(value, zipped)

    known = _known(pattern)
    groups = range(1, known.compiled.groups + 1) if known and not known.may_be_empty else ()
    return _call("_find_all", text, pattern, usual=usual if groups else None)


@pure("text")
def java_pattern_for_re2(pattern: str) -> str:
    """For a pattern from data. One that RE2 cannot match, or that may be empty, fails."""
    with _matching(pattern):
        known = translated(pattern)
    if known.re2 is None or known.may_be_empty:
        raise ValueError(f"the pattern {pattern!r} is not supported here")
    return known.re2


@pure("text")
def java_replacement_for_re2(replacement: str, pattern: str) -> str:
    with _matching(pattern):
        template = _for_re2(replacement, translated(pattern))
    if template is None:
        raise ValueError(f"the replacement {replacement!r} does not go with {pattern!r}")
    return template


@built_in
def java_replace(text: Argument, pattern: Argument, replacement: Argument) -> str:
    return _replacing(text, pattern, replacement, is_all=True)


@built_in
def java_replace_first(text: Argument, pattern: Argument, replacement: Argument) -> str:
    return _replacing(text, pattern, replacement, is_all=False)


def _replacing(text: Argument, pattern: Argument, replacement: Argument, is_all: bool) -> str:
    def usual(value: str, simple: str) -> str:
        given = ", ".join(map(sql.literal, (simple, template, "g" * is_all)))
        return f"regexp_replace({value}, {given})"

    known, template = _known(pattern), None
    # After a match, RE2 skips an empty one that Java takes.
    if known and replacement.is_constant and not (known.may_be_empty and replacement.constant):
        template = _for_re2(replacement.constant, known)
    more = replacement, sql.literal(is_all)
    return _call("_replace", text, pattern, *more, usual=None if template is None else usual)


def _for_re2(replacement: object, pattern: Pattern) -> str | None:
    if not isinstance(replacement, str):
        return None
    try:
        parts = _parts(replacement, pattern.compiled)
    except ValueError:
        return None  # Java refuses it only where there is a match.
    if any(isinstance(part, int) and part > 9 for part in parts):
        return None
    return "".join(f"\\{p}" if isinstance(p, int) else p.replace("\\", "\\\\") for p in parts)


@built_in
def java_split(text: Argument, pattern: Argument, limit: Argument | None = None) -> str:
    """As String.split: with no limit, empty items at the end are left out."""

    def usual(value: str, simple: str) -> str:
        items = f"regexp_split_to_array({value}, {sql.literal(simple)})"
        return items if most else f"java_without_empty_end({items})"

    known, most = _known(pattern), (limit.constant if limit.is_constant else limit) if limit else 0
    is_anchored = known and re.search(r"(?<!\[)\^|\\[AbB]", known.re2 or "")
    is_usual = known and not known.may_be_empty and not is_anchored and most in (0, -1)
    return _call("_split", text, pattern, most, usual=usual if is_usual else None)


@macro
def java_without_empty_end(items: str) -> str:
    filled = f"list_transform({items}, lambda __rm_item, __rm_n: if(__rm_item = '', 0, __rm_n))"
    return f"CASE WHEN len({items}) = 1 THEN {items} ELSE {items}[:list_max({filled})] END"


@contextmanager
def _matching(pattern: str) -> Iterator["regex.Pattern[str]"]:
    try:
        yield translated(pattern).compiled
    except CheckError as error:
        raise ValueError(error.cause) from None
    except TimeoutError:
        raise ValueError(f"{pattern} takes more than {SECONDS} seconds") from None


def _each(compiled: "regex.Pattern[str]", text: str) -> Iterator["regex.Match[str]"]:
    """After an empty match Java moves on, where Python would try a longer one."""
    at = 0
    while at <= len(text) and (found := compiled.search(text, at, timeout=SECONDS)):
        yield found
        at = found.end() + (not found[0])


@pure("boolean")
def _matches(text: str, pattern: str, whole: bool) -> bool:
    with _matching(pattern) as compiled:
        return bool((compiled.fullmatch if whole else compiled.search)(text, timeout=SECONDS))


@pure("text")
def _group(text: str, pattern: str, n: int) -> str | None:
    with _matching(pattern) as compiled:
        if not 0 <= n <= compiled.groups:
            raise ValueError(f"{pattern} has no group {n}")
        found = compiled.fullmatch(text, timeout=SECONDS)
    return found[n] if found else None


@pure("text[][]")
def _find_all(text: str, pattern: str) -> list[list[str | None]]:
    with _matching(pattern) as compiled:
        return [list(found.groups()) for found in _each(compiled, text)]


@pure("text")
def _replace(text: str, pattern: str, replacement: str, is_all: bool) -> str:
    pieces, at = [], 0
    with _matching(pattern) as compiled:
        for found in islice(_each(compiled, text), None if is_all else 1):
            pieces += [text[at : found.start()], expanded(replacement, found)]
            at = found.end()
    return "".join(pieces) + text[at:]


def expanded(replacement: str, found: "regex.Match[str]") -> str:
    """With the groups of a match in it."""
    parts = _parts(replacement, found.re)
    return "".join(found[part] or "" if isinstance(part, int) else part for part in parts)


@lru_cache(maxsize=256)
def _parts(replacement: str, compiled: "regex.Pattern[str]") -> list[str | int]:
    """A replacement's text, and the numbers of the groups in it."""
    numbers = "|".join(map(str, range(compiled.groups, -1, -1)))
    parts: list[str | int] = []
    for found in re.finditer(rf"(?s)\\(.)|([^\\$]+)|\$({numbers})|\$\{{(\w+)\}}|.", replacement):
        group = int(found[3]) if found[3] else compiled.groupindex.get(found[4])
        if group is None and not (found[1] or found[2]):
            raise ValueError(f"the replacement {replacement!r} has a stray {found[0]}")
        parts.append(found[1] or found[2] if group is None else group)
    return parts


@pure("text[]")
def _split(text: str, pattern: str, limit: int) -> list[str]:
    items: list[str] = []
    at = 0
    with _matching(pattern) as compiled:
        for found in _each(compiled, text):
            if found.end() and len(items) != limit - 1:
                items.append(text[at : found.start()])
                at = found.end()
    if not at:
        return [text]
    items.append(text[at:])
    while limit == 0 and items and not items[-1]:
        items.pop()
    return items
