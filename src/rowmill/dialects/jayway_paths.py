"""The JSONPath of Jayway's library, which is older than RFC 9535 and differs from it."""

import operator
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_OVER_NUMBERS: dict[str, Callable[[list[float]], float]] = {
    "min": min,
    "max": max,
    "sum": sum,
    "avg": statistics.fmean,
    "stddev": statistics.pstdev,
}
_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_SEVERAL = re.compile(r"\*|\[\s*(?:[*?:]|-?\d+\s*[:,])")
_MISSING = object()


@dataclass(frozen=True)
class Search:
    root: Any
    null_leaves: bool
    """Whether an object that lacks the last name of a path gives null, and not nothing."""


Move = Callable[[Any, Search, bool], list[Any]]
"""From a value to the next ones, given whether this move is the path's last."""
Test = Callable[[Any, Search], Any]


@dataclass(frozen=True)
class Path:
    moves: tuple[Move, ...]
    definite: int = 0
    """How many of the first moves lead to one value at most."""

    @property
    def is_definite(self) -> bool:
        return self.definite == len(self.moves)

    def find(self, value: Any, search: Search) -> list[Any]:
        found = [value]
        for number, move in enumerate(self.moves, 1):
            is_last = number == len(self.moves)
            found = [each for value in found for each in move(value, search, is_last)]
        return found


@cache
def compiled(text: str) -> Path:
    """
    >>> compiled("a.[*].b").find({"a": [{"b": 1}, {}]}, Search(None, null_leaves=True))
    [1, None]
    """
    text = text.strip()
    parser = _Parser(text if text.startswith(("$", "@")) else f"$.{text}")
    parser.expect(r"[$@]")
    path = parser.path(r"[^.\[(]+")
    parser.expect(r"\Z")
    return path


@dataclass
class _Parser:
    text: str
    at: int = 0

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self.text, self.at):
            self.at = found.end()
        return found

    def expect(self, pattern: str) -> re.Match[str]:
        if not (found := self.take(pattern)):
            raise ValueError(f"the JSONPath {self.text} is not understood at place {self.at + 1}")
        return found

    def path(self, name: str) -> Path:
        moves: list[Move] = []
        scans, definite = False, 0
        while dots := self.take(r"\.\.?|(?=\[)"):
            if call := self.take(r"(\w+)\("):
                was_definite, moves = definite == len(moves), self._call(call[1], moves, scans)
                definite = len(moves) if was_definite or scans else definite
            elif dots[0] == "..":
                is_filter = bool(re.match(r"\[\s*\?", self.text[self.at :]))
                moves, scans = [*moves, partial(_scan, not is_filter), self._move(name)], True
            else:
                start, was_definite = self.at, definite == len(moves)
                moves.append(self._move(name))
                definite += was_definite and not _SEVERAL.match(self.text, start)
        return Path(tuple(moves), definite)

    def _move(self, name: str) -> Move:
        if self.take(r"\*|\[\s*\*\s*\]"):
            return lambda value, *_: _children(value)
        if found := self.take(rf"\[\s*((?:{_TEXT})(?:\s*,\s*(?:{_TEXT}))*)\s*\]"):
            return partial(_members, [_unquoted(each) for each in re.findall(_TEXT, found[1])])
        if found := self.take(r"\[\s*(-?\d+)?\s*:\s*(-?\d+)?\s*\]"):
            part = slice(*(int(end) if end else None for end in found.groups()))
            return lambda value, *_: value[part] if isinstance(value, list) else []
        if found := self.take(r"\[(\s*-?\d+\s*(?:,\s*-?\d+\s*)*)\]"):
            return partial(_items, [int(each) for each in found[1].split(",")])
        if self.take(r"\[\s*\?\s*\("):
            test = self._either()
            self.expect(r"\s*\)\s*\]")
            return partial(_filter, test)
        return partial(_members, [self.expect(name)[0]])

    def _call(self, function: str, moves: list[Move], scans: bool) -> list[Move]:
        """After `..`, or with a path for its argument, a function takes all the values at once."""
        number = self.take(r"-?\d+")
        if self.take(r"\$"):
            moves, scans = list(self.path(r"[^.\[()]+").moves), True
        self.expect(r"\)")
        place = {"first": 0, "last": -1, "index": number and int(number[0])}.get(function)
        if isinstance(place, int):
            last: Move = partial(_items, [place])
        elif function in ("length", "size", "keys", *_OVER_NUMBERS):
            last = partial(_function, function)
        else:
            raise ValueError(f"the JSONPath function {function}() is not supported")
        if not scans:
            return [*moves, last]
        inner = Path(tuple(moves))
        return [lambda value, search, _: [inner.find(value, Search(search.root, False))], last]

    def _either(self) -> Test:
        tests = [self._both()]
        while self.take(r"\s*\|\|"):
            tests.append(self._both())
        return lambda value, search: any(test(value, search) for test in tests)

    def _both(self) -> Test:
        tests = [self._comparison()]
        while self.take(r"\s*&&"):
            tests.append(self._comparison())
        return lambda value, search: all(test(value, search) for test in tests)

    def _comparison(self) -> Test:
        if self.take(r"\s*!"):
            opposite = self._comparison()
            return lambda value, search: not opposite(value, search)
        if self.take(r"\s*\("):
            inner = self._either()
            self.expect(r"\s*\)")
            return inner
        left = self._operand()
        if not (found := self.take(r"(?i)\s*([=!]=|=~|[<>]=?|n?in\b|contains|size|empty)")):
            return lambda value, search: left(value, Search(search.root, False)) is not _MISSING
        sign, right = found[1].lower(), self._operand()
        return lambda value, search: _holds(left(value, search), sign, right(value, search))

    def _operand(self) -> Test:
        if not (start := self.take(r"\s*([@$])")):
            constant = self._constant()
            return lambda *_: constant
        path = self.path(r"[^.\[()\s=!<>&|]+")
        return lambda value, search: next(
            iter(path.find(value if start[1] == "@" else search.root, search)), _MISSING
        )

    def _constant(self) -> Any:
        if self.take(r"\s*\["):
            items = []
            while not self.take(r"\s*\]"):
                items.append(self._constant())
                self.take(r"\s*,")
            return items
        if found := self.take(r"\s*/((?:[^/\\]|\\.)*)/(i?)"):
            return re.compile(found[1], re.IGNORECASE if found[2] else 0)
        if found := self.take(r"\s*(true|false|null)"):
            return {"true": True, "false": False}.get(found[1])
        found = self.expect(rf"\s*(?:({_TEXT})|({_NUMBER}))")
        return _unquoted(found[1]) if found[1] else float(found[2])


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1])


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def _scan(takes_arrays: bool, value: Any, *_: Any) -> list[Any]:
    def containers(inner: Any) -> Iterator[Any]:
        if isinstance(inner, dict) or (takes_arrays and isinstance(inner, list)):
            yield inner
        for child in _children(inner):
            yield from containers(child)

    return list(containers(value))


def _members(names: list[str], value: Any, search: Search, is_last: bool) -> list[Any]:
    if not isinstance(value, dict):
        return []
    found = {n: value.get(n) for n in names if n in value or (is_last and search.null_leaves)}
    return [found] if is_last and names[1:] else list(found.values())


def _items(places: list[int], value: Any, *_: Any) -> list[Any]:
    count = len(value) if isinstance(value, list) else 0
    return [value[place] for place in places if -count <= place < count]


def _filter(test: Test, value: Any, search: Search, _: bool) -> list[Any]:
    candidates = [value] if isinstance(value, dict) else _children(value)
    return [each for each in candidates if test(each, search)]


def _function(name: str, value: Any, *_: Any) -> list[Any]:
    if name == "keys":
        return [f"[{', '.join(value)}]"] if isinstance(value, dict) else []
    if name in ("length", "size"):
        return [len(value)] if isinstance(value, list | dict) else []
    numbers = [float(each) for each in _children(value) if _is_number(each)]
    return [_OVER_NUMBERS[name](numbers)] if numbers and isinstance(value, list) else []


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _equal(left: Any, right: Any) -> bool:
    """A number equals its text."""
    for number, text in ((left, right), (right, left)):
        if _is_number(number) and isinstance(text, str) and re.fullmatch(_NUMBER, text):
            return bool(number == float(text))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def _holds(left: Any, sign: str, right: Any) -> bool:
    if sign in ("==", "!="):
        return _equal(left, right) == (sign == "==")
    if sign in ("in", "nin"):
        return any(_equal(left, each) for each in _children(right)) == (sign == "in")
    if sign in _ORDERS:
        are_texts = isinstance(left, str) and isinstance(right, str)
        return (are_texts or (_is_number(left) and _is_number(right))) and _ORDERS[sign](
            left, right
        )
    if sign == "=~":
        is_text = isinstance(left, str | int) and isinstance(right, re.Pattern)
        return is_text and bool(right.fullmatch(str(left)))
    if not isinstance(left, str | list):
        return False
    if sign == "contains":
        return (isinstance(left, list) or isinstance(right, str)) and right in left
    return bool(len(left) == right if sign == "size" else (not left) == right)
