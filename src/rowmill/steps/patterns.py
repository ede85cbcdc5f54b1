"""Regular expressions: RE2's, which take linear time, and a slower kind that can do more."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from rowmill.model.errors import CheckError, RunError

_SET_SIZE = 250
"""Patterns to an automaton. Larger ones outgrow RE2's memory budget."""
_PIECES = re.compile(r"\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*\]", re.DOTALL)
"""An escape, or a class of characters in brackets."""
_ASCII_ONLY = {r"\b", r"\d", r"\s", r"\w"}


def escape(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def _options(*, ignore_case: bool = False) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.case_sensitive, options.max_mem = False, not ignore_case, 64 << 20
    return options


def linear(pattern: str) -> Any:
    """The pattern as RE2, and so DuckDB, compiles it."""
    import re2

    try:
        return re2.compile(pattern, _options())
    except re2.error as error:
        cause = error.args[0].decode() if isinstance(error.args[0], bytes) else error.args[0]
        raise CheckError(f"{pattern} is not a regular expression of RE2: {cause}") from None


class BadPattern(Exception):
    def __init__(self, number: int, cause: str) -> None:
        self.number, self.cause = number, cause


class PatternSet:
    """Many patterns, each compiled once, that a text is tried against together."""

    def __init__(
        self, patterns: Sequence[str], *, whole: bool, ignore_case: bool, timeout: float
    ) -> None:
        import re2

        self._timeout = timeout
        self._again = partial(
            PatternSet, patterns, whole=whole, ignore_case=ignore_case, timeout=timeout
        )
        self._sets: list[tuple[Any, list[int]]] = []
        self._slow: dict[int, Any] = {}
        make = re2.Set.FullMatchSet if whole else re2.Set.SearchSet
        for start in range(0, len(patterns), _SET_SIZE):
            together, numbers = make(_options(ignore_case=ignore_case)), []
            for number in range(start, min(start + _SET_SIZE, len(patterns))):
                try:
                    together.Add(patterns[number])
                    numbers.append(number)
                except re2.error:
                    compiled = _backtracking(number, patterns[number], ignore_case)
                    self._slow[number] = compiled.fullmatch if whole else compiled.search
            try:
                together.Compile()
            except re2.error:
                raise RunError("the patterns are too large to compile") from None
            self._sets.append((together, numbers))

    def __reduce__(self) -> Any:
        return self._again, ()

    def matching(self, text: str, final: Sequence[bool]) -> list[int]:
        """The patterns that match, in order, as far as the first that is `final`."""
        data = text.encode()
        found = [numbers[i] for each, numbers in self._sets for i in each.Match(data) or ()]
        matches = []
        for number in sorted([*found, *self._slow]):
            if number not in self._slow or self._matches_slowly(number, text):
                matches.append(number)
                if final[number]:
                    break
        return matches

    def _matches_slowly(self, number: int, text: str) -> bool:
        try:
            return self._slow[number](text, timeout=self._timeout) is not None
        except TimeoutError:
            raise BadPattern(
                number, f"took more than {self._timeout:g} s on {text[:60]!r}"
            ) from None


def _backtracking(number: int, pattern: str, ignore_case: bool) -> Any:
    import regex

    try:
        flags = regex.IGNORECASE if ignore_case else 0
        regex.compile(pattern, flags)  # So that an error gives a position in the user's own text.
        return regex.compile(_PIECES.sub(_as_in_re2, pattern), flags)
    except (regex.error, ValueError) as error:
        raise BadPattern(number, f"is not a regular expression: {error}") from None


def _as_in_re2(piece: re.Match[str]) -> str:
    r"""In RE2 \b, \d, \s and \w are ASCII only, while case and \p know all Unicode."""
    escapes = {each.lower() for each in re.findall(r"\\.", piece[0])}
    return f"(?a:{piece[0]})" if escapes & _ASCII_ONLY and r"\p" not in escapes else piece[0]
