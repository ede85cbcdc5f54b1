"""The formulas of spreadsheets, as trees. Kettle and Hop write a field as `[name]`."""

import re
from dataclasses import dataclass

from rowmill.model.errors import CheckError

_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"]|"")*")|(?P<field>\[(?:"(?:[^"]|"")*"|[^\]]*)\])
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>[A-Za-z_][\w.]*)
    |(?P<mark><>|<=|>=|\S)""",
    re.VERBOSE,
)
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
_LEVELS = (COMPARISONS, ("&",), ("+", "-"), ("*", "/"), ("^",))


@dataclass(frozen=True)
class Node:
    kind: str
    """One of text, number, field, operator and function."""
    value: str
    parts: tuple["Node", ...] = ()

    def each(self, kind: str) -> list[str]:
        inner = [value for part in self.parts for value in part.each(kind)]
        return [self.value, *inner] if self.kind == kind else inner


def parse(formula: str, is_excel: bool) -> Node:
    parser = _Parser(formula, is_excel)
    parser.takes("=")
    tree = parser.expression()
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, formula: str, is_excel: bool) -> None:
        self.formula, self.is_excel = formula, is_excel
        found = [(each.lastgroup, each[0]) for each in _TOKEN.finditer(formula)]
        self.tokens = [("end", ""), *reversed(found)]

    def takes(self, *marks: str) -> str | None:
        return self.tokens.pop()[1] if self.tokens[-1][1] in marks else None

    def expect(self, mark: str) -> None:
        if self.takes(mark) is None:
            raise self._surprise()

    def _surprise(self) -> CheckError:
        found = self.tokens[-1][1]
        problem = f"has {found} out of place" if found else "ends too soon"
        return CheckError(f"the formula {problem}: {self.formula}")

    def expression(self, level: int = 0) -> Node:
        if level == len(_LEVELS):
            return self._signed()
        tree = self.expression(level + 1)
        while operator := self.takes(*_LEVELS[level]):
            tree = Node("operator", operator, (tree, self.expression(level + 1)))
        return tree

    def _signed(self) -> Node:
        if sign := self.takes("+", "-"):
            # POI raises to a power before it negates, and libformula after.
            inner = self.expression(len(_LEVELS) - self.is_excel)
            return inner if sign == "+" else Node("operator", "-", (Node("number", "0"), inner))
        tree = self._atom()
        while self.takes("%"):
            tree = Node("operator", "/", (tree, Node("number", "100")))
        return tree

    def _atom(self) -> Node:
        kind, token = self.tokens[-1]
        if self.takes("("):
            tree = self.expression()
            self.expect(")")
            return tree
        if kind in ("mark", "end", None):
            raise self._surprise()
        self.tokens.pop()
        if kind == "name":
            return Node("function", token.upper(), self._arguments())
        token = token[1:-1] if kind == "field" else token
        return Node(str(kind), token[1:-1].replace('""', '"') if token[:1] == '"' else token)

    def _arguments(self) -> tuple[Node, ...]:
        if not self.takes("(") or self.takes(")"):
            return ()
        parts = [self._argument()]
        while self.takes(",", ";"):
            parts.append(self._argument())
        self.expect(")")
        return tuple(parts)

    def _argument(self) -> Node:
        is_missing = self.tokens[-1][1] in (",", ";", ")")
        return Node("function", "NULL") if is_missing else self.expression()
