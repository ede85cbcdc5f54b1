"""The text of a step's scripts: their syntax, the names in them, and their lines in messages."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from rowmill.model.errors import CheckError
from rowmill.model.extras import library
from rowmill.model.session import Types

_OWN_LINES = 1000
"""The engine has one file name for all code, so each script gets lines of its own, after these."""
_FRAME = re.compile(r"^    at .*?(?:<input>:(\d+):\d+|native)?\)?$", re.MULTILINE)
_COMMENT_LINE = re.compile(r"^\s*//(?!.*(?:\$\{|`|\*/)).*", re.MULTILINE)
_ANY_VARIABLE = re.compile(r"\b(?:globalThis|eval|Function)\b|\bthis\s*\[")
_BY_NAME = r"""\s*(?:\??\.\s*[\w$]|\[\s*(?:"[^"\\]*"|'[^'\\]*')\s*\])"""


class Scripts:
    def __init__(self, start: str, row: str, end: str, *others: str) -> None:
        self.texts = {"start": start, "row": row, "end": end}
        self.code = _COMMENT_LINE.sub("", "\n".join([start, row, end, *others]))
        self.offsets, offset = {}, _OWN_LINES
        for role, text in self.texts.items():
            self.offsets[role] = offset
            offset += len(text.splitlines()) + 2

    def placed(self, role: str, before: str = "", after: str = "") -> str:
        """A script on its own lines, with code around it."""
        return before + "\n" * self.offsets[role] + self.texts[role] + "\n" + after

    def check_syntax(self) -> None:
        quickjs = library("quickjs", "js")
        for role, text in self.texts.items():
            if "\0" in text:
                raise CheckError(f"the {role} script has a NUL character; write it as \\0")
            # All of a script is parsed before its first statement ends it.
            whole, block = ("throw 0;", ""), ("throw 0; {", "}")
            for opening, closing in [whole] if role == "start" else [whole, block]:
                try:
                    quickjs.Context().eval(self.placed(role, opening, closing))
                except quickjs.JSException as error:
                    if str(error).split("\n")[0] != "0":
                        raise CheckError(self.described(str(error))) from None

    def names(self, name: str) -> bool:
        """Whether the name stands in the scripts, if only in a string."""
        return re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", self.code) is not None

    def reachable(self, holder: str, names: Iterable[str]) -> list[str]:
        """Those members of `row` or `params` that the scripts may use."""
        computed = re.search(rf"(?<![\w$]){holder}(?![\w$]|{_BY_NAME})", self.code)
        emits_any = holder == "row" and re.search(
            r"\bemit\s*\((?!\s*(?:\)|\{(?:(?!\.\.\.)[^{}\[\\])*\}))", self.code
        )
        if computed or emits_any or _ANY_VARIABLE.search(self.code):
            return list(names)
        return [name for name in names if self.names(name)]

    def described(self, error: str) -> str:
        """An error of the engine on one line, with the place in a script for its stack."""
        message = " ".join(_FRAME.sub("", error).rstrip().removesuffix("\nundefined").split())[:300]
        return f"{message} ({place})" if (place := self.place(error)) else message

    def place(self, error: str) -> str | None:
        for line in (int(each) for each in _FRAME.findall(error) if each):
            for role, offset in reversed(self.offsets.items()):
                if line > offset:
                    last = len(self.texts[role].splitlines())
                    return f"{role} script, line {min(line - offset, last)}"
        return None


@dataclass(frozen=True)
class Binding:
    """How a step's scripts meet the columns of its input."""

    scripts: Scripts
    inputs: Types
    """The columns that go into the engine."""
    made: Types
    """Those that always come out of it, whether or not a script has changed them."""
    details: Mapping[str, Mapping[str, object]]
    """What the scope in the engine must know of each column."""
    plan: Mapping[str, object]
    """What else it must know."""
