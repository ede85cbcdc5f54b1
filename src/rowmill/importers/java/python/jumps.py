"""break and continue. Python has no labels, so a flag takes a jump out of several loops."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node

from rowmill.importers.java import syntax
from rowmill.importers.java.python.module import Names, suite


@dataclass(eq=False)
class Loop:
    """One of Python's, which may stand for a switch or a labelled block."""

    label: str | None = None
    takes: tuple[str, ...] = ("break", "continue")
    """The jumps with no label that end here."""
    next_turn: list[str] = field(default_factory=list)
    """What Java does between two turns, and Python's loop does not."""
    finally_depth: int = 0
    passing: dict[tuple["Loop", str], str] = field(default_factory=dict)
    """The flag of each jump that leaves it for a loop further out."""


@dataclass
class Jumps:
    names: Names
    skip: list[str] | None = None
    """What a `continue` does that is in no loop of the code's own."""
    finally_depth: int = 0
    _loops: list[Loop] = field(default_factory=list)
    _flags: dict[tuple[Loop, str], str] = field(default_factory=dict)

    @contextmanager
    def within(self, loop: Loop) -> Iterator[None]:
        loop.finally_depth = self.finally_depth
        self._loops.append(loop)
        yield
        self._loops.pop()

    def jump(self, node: Node) -> list[str]:
        word, label = node.type.removesuffix("_statement"), syntax.children(node)
        for loop in reversed(self._loops):
            if loop.label == syntax.text(label[0]) if label else word in loop.takes:
                if (
                    word == "continue"
                    and loop.next_turn
                    and loop.finally_depth < self.finally_depth
                ):
                    raise syntax.unsupported(node, "a continue that passes a finally")
                if loop is self._loops[-1]:
                    return self._towards(loop, word)
                if (loop, word) not in self._flags:
                    self._flags[loop, word] = self.names.fresh(f"{word}_{loop.label or 'loop'}")
                return [f"{self._flags[loop, word]} = True", *self._towards(loop, word)]
        if word == "continue" and not label and self.skip:
            return self.skip
        raise syntax.unsupported(node, "a jump out of the component's code")

    def _towards(self, target: Loop, word: str) -> list[str]:
        if target is self._loops[-1]:
            return [*target.next_turn, word] if word == "continue" else [word]
        self._loops[-1].passing[target, word] = self._flags[target, word]
        return ["break"]

    def around(self, loop: Loop, lines: list[str]) -> list[str]:
        """The lines of a loop that has ended, with what takes its jumps further."""
        before, after = [], []
        for (target, word), flag in loop.passing.items():
            before.append(f"{flag} = False")
            after += suite(f"if {flag}", self._towards(target, word))
        return [*before, *lines, *after]
