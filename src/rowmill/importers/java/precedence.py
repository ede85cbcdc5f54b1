"""How an expression of rowmill's holds together, so that it gets no needless parentheses."""

import re
from enum import IntEnum
from functools import lru_cache

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[()\[\]{}]|(?<![\w$.])(?:case|end)\b""", re.IGNORECASE)
_OPENERS, _CLOSERS = ("(", "[", "{", "case"), (")", "]", "}", "end")
_PART = r"-?[\w$.:#]+"


class Level(IntEnum):
    """From the loosest."""

    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    CONCATENATION = 5
    SUM = 6
    PRODUCT = 7
    SIGN = 8
    ATOM = 9


_SHAPES = {
    Level.ATOM: r"[\w$.:#]*",
    Level.SIGN: rf"{_PART}|%+",
    Level.PRODUCT: rf"(?:{_PART}|%+)(?: (?:\*|//?|%) (?:{_PART}|%+))+",
    Level.SUM: rf"(?:{_PART}|%+)(?: (?:[-+*%]|//?) (?:{_PART}|%+))+",
    Level.CONCATENATION: rf"(?:{_PART}|%+)(?: \|\| (?:{_PART}|%+))+",
    Level.OR: r".*\bor\b.*",
    Level.AND: r".*\band\b.*",
    Level.NOT: r"not\b.*",
}


@lru_cache(maxsize=256)
def outline(text: str) -> str:
    """The text with # over what is quoted or bracketed, and % over each CASE."""
    pieces, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        if not depth:
            pieces.append(text[start : token.start()])
            start = token.start()
        word = token[0].lower()
        depth += (word in _OPENERS) - (word in _CLOSERS)
        if not depth:
            pieces.append(("%" if word == "end" else "#") * (token.end() - start))
            start = token.end()
    return "".join(pieces) + text[start:]


def level(text: str) -> Level:
    bare = outline(text)
    fitting = (each for each, shape in _SHAPES.items() if re.fullmatch(shape, bare, re.I | re.S))
    return next(fitting, Level.COMPARISON)


def operand(text: str, least: int = Level.ATOM) -> str:
    return text if level(text) >= least else f"({text})"


def split(text: str, separator: str) -> list[str]:
    """At each separator that is in no brackets."""
    parts, start = [], 0
    for piece in outline(text).split(separator):
        parts.append(text[start : start + len(piece)])
        start += len(piece) + len(separator)
    return parts


def inside(text: str, function: str = "") -> str | None:
    """What is in the parentheses, if the text is one call of this function."""
    rest = text.removeprefix(function)
    is_call = (
        text.startswith(f"{function}(") and rest.endswith(")") and not outline(rest).strip("#")
    )
    return rest[1:-1] if is_call else None


def is_case(text: str) -> bool:
    return text.startswith("case when ") and not outline(text).strip("%")


def is_name(text: str) -> bool:
    """Whether it is a column, a parameter or a literal: cheap to repeat, and never failing."""
    return bool(re.fullmatch(r"""(?:[\w$.]|"[^"]*"|'[^']*')+""", text))


def can_fail(text: str) -> bool:
    """Whether it may, for all that its text tells."""
    return bool(re.search(r"\w\((?<!coalesce\()|//|%", re.sub(r"'[^']*'", "", text)))


def depth(text: str) -> int:
    deepest = now = 0
    for token in _TOKEN.findall(text):
        now += (token.lower() in _OPENERS) - (token.lower() in _CLOSERS)
        deepest = max(deepest, now)
    return deepest
