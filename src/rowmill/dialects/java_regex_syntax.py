"""A regular expression of Java's, rewritten for RE2 and for the `regex` library."""

import re
from dataclasses import dataclass
from functools import lru_cache

import re2
import regex

from rowmill.model.errors import CheckError

_ESCAPE = (
    r"\\(?:Q.*?(?:\\E|\Z)|[pP]\{[^}]*\}|[pPc].|u[dD][89abAB]\w\w\\u\w{4}|u\w{4}|x\{\w+\}|x\w\w"
    r"|0[0-3]?[0-7][0-7]?|k<\w+>|N\{[^}]*\}|.)"
)
_OUTSIDE = re.compile(
    rf"{_ESCAPE}|\(\?[idmsuxU-]*[:)]|\(\?<\w+>|\(\?(?:<?[=!]|>)|\[\^?"
    r"|(?:[*+?]|\{\d+(?:,\d*)?\})[+?]?|.",
    re.DOTALL,
)
_INSIDE = re.compile(rf"{_ESCAPE}|&&|\[\^?|.", re.DOTALL)
_COMMENTS = re.compile(r"(\s|#.*)*")
_BREAKS = "\\n\\r\\x85\u2028\u2029"
_SETS = {
    "d": "0-9",
    "w": "0-9A-Za-z_",
    "s": r" \t-\r",
    "h": r"\t\p{Zs}" + "\u180e",
    "v": r"\x0b\f" + _BREAKS,
}
_UNICODE_SETS = {"d": r"\p{Nd}", "w": r"\p{Word}", "s": r"\p{White_Space}"}
_POSIX = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "ASCII": r"\x00-\x7f",
    "Alpha": "A-Za-z",
    "Digit": "0-9",
    "Alnum": "0-9A-Za-z",
    "Punct": r"!-/:-@\[-`\{-\~",
    "Graph": r"!-\~",
    "Print": r" -\~",
    "Blank": r" \t",
    "Cntrl": r"\x00-\x1f\x7f",
    "XDigit": "0-9A-Fa-f",
    "Space": _SETS["s"],
    "javaLowerCase": r"\p{Lowercase}",
    "javaUpperCase": r"\p{Uppercase}",
    "javaLetter": r"\p{L}",
    "javaDigit": r"\p{Nd}",
    "javaLetterOrDigit": r"\p{L}\p{Nd}",
}
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "a": "\a", "e": "\x1b"}
_SPELT = {"\t": r"\t", "\n": r"\n", "\r": r"\r"}
_QUIET = re2.Options()
_QUIET.log_errors = False


@dataclass(frozen=True)
class Pattern:
    compiled: "regex.Pattern[str]"
    re2: str | None
    """The same for RE2, if that has all that it needs."""
    has_end: bool
    """Whether the two differ on text with a line break, before which Java's `$` also matches."""
    has_boundary: bool
    """Whether they differ on text with letters that are not ASCII, as `\\b` does."""
    may_be_empty: bool


@lru_cache(maxsize=1024)
def translated(pattern: str) -> Pattern:
    try:
        rewriting = _Rewriting(pattern)
        compiled = regex.compile("(?-f)" + "".join(rewriting.full), regex.V1)
    except (regex.error, ValueError) as error:
        cause = getattr(error, "msg", error)
        raise CheckError(f"{pattern} is no regular expression: {cause}") from None
    parts, shape = rewriting.simple, "".join(rewriting.shape)
    simple = None if None in parts else "".join(filter(None, parts))
    try:
        may_be_empty = simple is None or bool(
            re2.compile(simple, _QUIET) and regex.match(shape, "")
        )
    except re2.error:
        simple, may_be_empty = None, True
    return Pattern(compiled, simple, "$" in parts, bool({r"\b", r"\B"} & {*parts}), may_be_empty)


class _Rewriting:
    def __init__(self, pattern: str) -> None:
        self.pattern, self.at = pattern, 0
        self.flags: list[set[str]] = [set()]
        self.full: list[str] = []
        self.simple: list[str | None] = []
        self.shape: list[str] = []
        """The pattern with `x` for whatever takes a character, and with no assertions."""
        while self.at < len(pattern):
            self._outside(self._next(_OUTSIDE))

    def _next(self, tokens: re.Pattern[str]) -> str:
        if "x" in self.flags[-1]:
            self.at = next(_COMMENTS.finditer(self.pattern, self.at)).end()
        found = tokens.match(self.pattern, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def _add(self, full: str, simple: str | None, shape: str) -> None:
        self.full.append(full)
        self.simple.append(simple)
        self.shape.append(shape)

    def _add_character(self, written: str) -> None:
        self._add(written, written, "x")

    def _outside(self, token: str) -> None:
        if token.startswith("(") or token == ")":
            self._group(token)
        elif token in ("^", "$", r"\A", r"\z", r"\Z", r"\b", r"\B", r"\G"):
            self._add(*self._anchor(token), "(?:)")
        elif token in ("", "|") or (token[0] in "*+?{" and token != "{"):
            self._add(token, None if token[1:].endswith("+") else token, token)
        elif token.startswith("["):
            members, is_simple = self._set(token)
            self._add(members, members if is_simple else None, "x")
        elif re.fullmatch(r"\\([1-9RX]|k<\w+>)", token):
            self._add(token.replace(r"\k", r"\g"), None, "")
        elif token == ".":
            others = r"\n" if "d" in self.flags[-1] else _BREAKS
            self._add_character("(?s:.)" if "s" in self.flags[-1] else f"[^{others}]")
        elif members := self._named_set(token):
            self._add_character(members)
        elif token == "{":
            raise ValueError("{ starts no repetition")
        else:
            for character in _characters(token):
                is_exact = self._folds_only_ascii and not character.isascii()
                self._add_character(f"(?-i:{character})" if is_exact else _escaped(character))

    @property
    def _folds_only_ascii(self) -> bool:
        return self.flags[-1] & {*"iuU"} == {"i"}

    def _group(self, token: str) -> None:
        flags = self.flags[-1]
        if token == ")":
            if len(self.flags) == 1:
                raise ValueError("a ) closes nothing")
            self.flags.pop()
            self._add(")", ")", ")")
        elif found := re.fullmatch(r"\(\?(\w*)-?(\w*)([:)])", token):
            changed = (flags | {*found[1]}) - {*found[2]}
            self.flags[-1:] = [flags, changed] if found[3] == ":" else [changed]
            case = "" if ("i" in flags) == ("i" in changed) else "i" if "i" in changed else "-i"
            written = f"(?{case}{found[3]}" if case or found[3] == ":" else ""
            self._add(written, written, "(?:" if found[3] == ":" else "")
        else:
            self.flags.append(flags)
            written = re.sub(r"\?<(?=\w)", "?P<", token)
            self._add(written, written if token == "(" or written != token else None, "(?:")

    def _anchor(self, token: str) -> tuple[str, str | None]:
        flags = self.flags[-1]
        end = r"\n" if "d" in flags else rf"(?:\r\n|(?<!\r)\n|[{_BREAKS[2:]}])"
        if token == "^" and "m" in flags:
            return (
                r"(?<![^\n])" if "d" in flags else rf"(?<![^{_BREAKS}])(?!(?<=\r)\n)"
            ) + r"(?!\Z)", None
        if token == "$" and "m" in flags:
            return rf"(?={end}|\Z)", None
        if token in ("$", r"\Z"):
            return rf"(?={end}?\Z)", "$"
        return token.replace("z", "Z"), None if token == r"\G" else token

    def _named_set(self, token: str) -> str:
        """A class such as `\\d` or `\\P{Alpha}` in square brackets, or else nothing."""
        letter, is_unicode = token[1:2].lower(), "U" in self.flags[-1]
        if letter in _SETS:
            members = (_SETS | _UNICODE_SETS if is_unicode else _SETS)[letter]
        elif letter == "p":
            name = token[2:].strip("{}")
            own = rf"\p{{{name.removeprefix('Is')}}}"
            members = own if is_unicode else _POSIX.get(name, own)
        else:
            return ""
        return f"[{'^' * token[1].isupper()}{members}]"

    def _set(self, opening: str) -> tuple[str, bool]:
        """A class of characters, and whether RE2 reads it too."""
        items: list[str] = []
        is_simple, can_range = True, False
        while (token := self._next(_INSIDE)) != "]" or not items:
            if not token:
                raise ValueError("a [ is not closed")
            if token == "-" and can_range and self.pattern[self.at : self.at + 1] not in "[]":
                items[-1] += "-" + _escaped(_characters(self._next(_INSIDE)))
                can_range = False
            elif token == "&&" or token.startswith("["):
                items.append(token if token == "&&" else self._set(token)[0])
                is_simple = can_range = False
            elif members := self._named_set(token):
                items.append(members if members[1] == "^" else members[1:-1])
                is_simple &= members[1] != "^"
                can_range = False
            else:
                items += map(_escaped, _characters(token))
                can_range = True
        members = "".join(items)
        if self._folds_only_ascii and not members.isascii():
            others = re.findall(r"(?<![\\\w])[a-zA-Z](?:-[a-zA-Z])?", " ".join(items))
            return f"(?-i:{opening}{members}{''.join(others).swapcase()}])", is_simple
        return f"{opening}{members}]", is_simple


def _characters(token: str) -> str:
    """What a token stands for, if that is plain text."""
    if token == "\\":
        raise ValueError("it ends in a backslash")
    letter, rest = token[1:2], token[2:]
    if not letter.isascii() or not letter.isalnum():
        return token[-1:]
    if letter == "Q":
        return rest.removesuffix(r"\E")
    if letter == "u" and rest:
        return bytes.fromhex(rest.replace(r"\u", "")).decode("utf-16-be")
    if letter in "x0c" and rest:
        return chr(
            ord(rest) ^ 64 if letter == "c" else int(rest.strip("{}"), 16 if letter == "x" else 8)
        )
    if letter not in _CONTROLS:
        raise ValueError(f"{token} is not known")
    return _CONTROLS[letter]


def _escaped(character: str) -> str:
    if character < " ":
        return _SPELT.get(character, rf"\x{ord(character):02x}")
    return "\\" + character if character in r"\.^$*+?()[]{}|-&~" else character
