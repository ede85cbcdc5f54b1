"""A user's SQL for another database: where its `$names` stand, and where a statement ends."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

_SINGLE, _DOUBLE, _BACKTICK = r"'[^']*'", r'"[^"]*"', r"`[^`]*`"
_ESCAPING = r"'(?:[^'\\]|\\.)*+'"
_DOLLARS = r"\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$"
_QUOTED = {
    "postgresql": [f"[eE]{_ESCAPING}", _SINGLE, _DOUBLE, _DOLLARS],
    "duckdb": [f"[eE]{_ESCAPING}", _SINGLE, _DOUBLE, _DOLLARS],
    "mysql": [_ESCAPING, r'"(?:[^"\\]|\\.)*+"', _BACKTICK],
    "sqlite": [_SINGLE, _DOUBLE, _BACKTICK, r"\[[^\]]*\]"],
    "mssql": [_SINGLE, _DOUBLE, r"\[(?:[^\]]|\]\])*+\]"],
    "oracle": [r"[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<q>.).*?(?P=q))'", _SINGLE, _DOUBLE],
}
_NESTING_COMMENTS = ("postgresql", "duckdb", "mssql")
_MARKS = {
    "pyformat": "%({})s",
    "format": "%s",
    "named": ":{}",
    "qmark": "?",
    "dollar": "${}",
}


@cache
def _pattern(kind: str) -> re.Pattern[str]:
    line = r"(?:--(?=\s|$)|#)[^\n]*" if kind == "mysql" else r"--[^\n]*"
    quoted = "|".join(_QUOTED.get(kind, [_SINGLE, _DOUBLE]))
    return re.compile(
        rf"(?P<space>\s+|{line})|(?P<comment>/\*)|(?P<quoted>{quoted})"
        r'|(?P<name>\$[^\W\d]\w*|\$"[^"]+")|(?P<word>\w[\w$]*)|(?P<sign>.)',
        re.DOTALL,
    )


def tokens(text: str, kind: str) -> Iterator[tuple[str, str]]:
    """All of the text in pieces, each a `space` or comment, `quoted`, `name`, `word` or `sign`."""
    position = 0
    while found := _pattern(kind).match(text, position):
        role, end = found.lastgroup or "", found.end()
        if role == "comment":
            role, end = "space", _comment_end(text, end, nests=kind in _NESTING_COMMENTS)
        yield role, text[position:end]
        position = end


def _named(piece: str) -> str:
    return piece[1:].strip('"')


def _comment_end(text: str, start: int, *, nests: bool) -> int:
    depth = 1
    for mark in re.compile(r"\*/|/\*" if nests else r"\*/").finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(text)


@dataclass(frozen=True)
class Statement:
    """SQL in which `$name` stands for a value.

    >>> statement = Statement("select '$a', 5 % $b -- $c", "postgresql")
    >>> statement.names
    ['b']
    >>> statement.bound({"b": 2}, "pyformat")
    ("select '$a', 5 %% %(v0)s -- $c", {'v0': 2})
    """

    text: str
    kind: str

    @property
    def uses(self) -> list[str]:
        """The name at each place where a value stands."""
        return [_named(piece) for role, piece in tokens(self.text, self.kind) if role == "name"]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.uses))

    def replacing(self, change: Callable[[str], str]) -> "Statement":
        """The statement with other SQL in place of each name."""
        pieces = tokens(self.text, self.kind)
        text = "".join(change(_named(piece)) if role == "name" else piece for role, piece in pieces)
        return Statement(text, self.kind)

    def numbered(self) -> tuple["Statement", list[str]]:
        """The statement with a name in place of each `?`, and those names. `??` is a plain `?`."""
        text, names = "", list[str]()
        for is_mark, group in groupby(tokens(self.text, self.kind), ("sign", "?").__eq__):
            run = "".join(piece for _, piece in group)
            if is_mark and run == "?":
                names.append(f"rowmill_argument_{len(names) + 1}")
                run = f" ${names[-1]} "
            text += run.replace("??", "?") if is_mark else run
        return Statement(text, self.kind), names

    def outermost(self) -> Iterator[tuple[str, int]]:
        """Each word or sign outside all brackets, in capitals, and where it starts."""
        depth = start = 0
        for role, piece in tokens(self.text, self.kind):
            depth += {"(": 1, ")": -1}.get(piece, 0)
            if not depth and role in ("word", "sign"):
                yield piece.upper(), start
            start += len(piece)

    def bound(self, values: Mapping[str, Any], style: str) -> tuple[str, Any]:
        """The text and the parameters for a driver of this DB-API `paramstyle`."""
        text, names = _prepared(self, style)
        if not names:
            return self.text, None
        if style in ("format", "qmark"):
            return text, [values[name] for name in names]
        return text, {f"v{n}": values[name] for n, name in enumerate(dict.fromkeys(names))}


@lru_cache(maxsize=64)
def _prepared(statement: Statement, style: str) -> tuple[str, list[str]]:
    marks = {name: _MARKS[style].format(f"v{n}") for n, name in enumerate(statement.names)}
    text = statement.text.replace("%", "%%") if style.endswith("format") else statement.text
    return Statement(text, statement.kind).replacing(marks.__getitem__).text, statement.uses
