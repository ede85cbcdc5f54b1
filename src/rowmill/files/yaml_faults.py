"""What is wrong with the text of a YAML file, in words that say the fix."""

import re
from collections.abc import Mapping
from pathlib import Path

from ruamel.yaml.error import YAMLError

from rowmill.model.configured import place
from rowmill.model.errors import CheckError

_UNSEEN = "[\u00a0\u2007\u202f\u200b\ufeff]"
_CURLY = "\u2018\u2019\u201c\u201d\u201e"
_ODD_SPACE = "this line has a non-breaking or invisible space; type a plain one"
_LOOKALIKES = {
    f"(^-?|:){_UNSEEN}|{_UNSEEN}$": f"{_ODD_SPACE}, or put quotes around the value",
    f"^[{_CURLY}]([^{_CURLY}]*|.*[{_CURLY}])$": (
        "curly quotes do not quote; type straight ones in their place, or around them"
    ),
}
"""What a word processor or a web page makes of YAML's marks, and would become part of a value."""

_QUOTE_IT = "put quotes around a value that starts with a sign such as * % @ , - or {"
_PLAINER = {
    r"'\\t'": "YAML takes spaces, not tabs",
    "escape": "within double quotes \\ starts an escape; use single quotes, or / in a path",
    "another document": "a file holds one document, but --- starts another",
    "but found '<scalar>'|expected a comment": (
        "a value that starts with a quote, > or | must be quoted as a whole, as must {a}.csv"
    ),
    "expected <block end>": "this line is not indented like those before it",
}
_ADVICE = {
    "but got '{'|mapping values are not": 'put quotes around a value that holds "${...}" or ": "',
    "undefined alias|cannot start any|node content|entries are not|alphabetic": _QUOTE_IT,
}


def syntax_error(error: YAMLError, path: Path, text: str) -> CheckError:
    problem = str(getattr(error, "problem", None) or error).splitlines()[0]
    mark = getattr(error, "problem_mark", None)
    if "<stream end>" in problem or "end of stream" in problem:
        problem, mark = "a quote or a bracket is never closed", getattr(error, "context_mark", mark)
    line = mark.line + 1 if mark else 1
    # The parser may stumble only on the line after.
    for number, near in list(enumerate(text.split("\n"), 1))[max(line - 2, 0) : line]:
        if re.search(f"(^[ -]*|:){_UNSEEN}", near):
            return CheckError(_ODD_SPACE, where=place(path, number))
    advised = "; ".join(filter(None, [problem, _matching(_ADVICE, problem)]))
    return CheckError(_matching(_PLAINER, problem) or advised, where=place(path, line))


def lookalike_in(text: str) -> str | None:
    """Why this text cannot stand without quotes, if it seems to hold YAML's own marks."""
    return None if text.isascii() else _matching(_LOOKALIKES, text)


def _matching(causes: Mapping[str, str], text: str) -> str | None:
    return next((cause for pattern, cause in causes.items() if re.search(pattern, text)), None)
