"""Java's regular expressions."""

from typing import TYPE_CHECKING

from rowmill.dialects.java_patterns import SECONDS, expanded
from rowmill.dialects.java_regex_syntax import translated
from rowmill.java.collections import Array
from rowmill.java.errors import IllegalStateException, as_in_java, not_null
from rowmill.java.queries import dialect
from rowmill.java.strings import StringBuilder, length

if TYPE_CHECKING:
    import regex

_FLAGS = {1: "d", 2: "i", 4: "x", 8: "m", 32: "s", 64: "u", 256: "U"}


def matches(value: str, pattern: str) -> bool:
    """Whether all of it matches."""
    return bool(dialect("_matches", not_null(value), pattern, True))


def split(value: str, pattern: str, limit: int = 0) -> Array:
    return Array(dialect("_split", not_null(value), pattern, limit))


def replace_all(value: str, pattern: str, replacement: str) -> str:
    return str(dialect("_replace", not_null(value), pattern, replacement, True))


def replace_first(value: str, pattern: str, replacement: str) -> str:
    return str(dialect("_replace", not_null(value), pattern, not_null(replacement), False))


def quote(value: str) -> str:
    return r"\Q" + value.replace(r"\E", r"\E\\E\Q") + r"\E"


class Pattern:
    def __init__(self, source: str, flags: int = 0) -> None:
        letters = "".join(letter for bit, letter in _FLAGS.items() if flags & bit)
        self.source = source
        self.with_flags = f"(?{letters})" * bool(letters) + source
        with as_in_java():
            self.compiled = translated(self.with_flags).compiled

    def __str__(self) -> str:
        return self.source

    def split(self, value: str) -> Array:
        return split(value, self.with_flags)

    def matcher(self, value: str) -> "Matcher":
        return Matcher(self, not_null(value))


class Matcher:
    def __init__(self, pattern: Pattern, value: str) -> None:
        self.pattern, self.value = pattern, value
        self._found: regex.Match[str] | None = None
        self._next = self._appended = 0

    def _keep(self, found: "regex.Match[str] | None") -> bool:
        self._found = found
        if found:
            self._next = found.end() + (not found[0])
        return bool(found)

    def matches(self) -> bool:
        return self._keep(self.pattern.compiled.fullmatch(self.value, timeout=SECONDS))

    def looking_at(self) -> bool:
        return self._keep(self.pattern.compiled.match(self.value, timeout=SECONDS))

    def find(self) -> bool:
        if self._next > len(self.value):
            return self._keep(None)
        search = self.pattern.compiled.search
        return self._keep(search(self.value, self._next, timeout=SECONDS))

    def _match(self) -> "regex.Match[str]":
        if self._found is None:
            raise IllegalStateException("No match found")
        return self._found

    def group(self, which: int | str = 0) -> str | None:
        return self._match().group(which)

    def start(self, which: int = 0) -> int:
        return self._in_units(self._match().start(which))

    def end(self, which: int = 0) -> int:
        return self._in_units(self._match().end(which))

    def _in_units(self, place: int) -> int:
        return place if place < 0 else length(self.value[:place])

    def replace_all(self, replacement: str) -> str:
        return replace_all(self.value, self.pattern.with_flags, replacement)

    def append_replacement(self, to: StringBuilder, replacement: str) -> None:
        found = self._match()
        to.append(self.value[self._appended : found.start()] + expanded(replacement, found))
        self._appended = found.end()

    def append_tail(self, to: StringBuilder) -> StringBuilder:
        return to.append(self.value[self._appended :])
