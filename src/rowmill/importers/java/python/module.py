"""A Python file that is being written: its names, its imports and its functions."""

import ast
import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from rowmill.model import python_trees

_IMPORTS = (
    {
        "random": "import random",
        "time": "import time",
        "datetime": "from datetime import datetime",
        "Decimal": "from decimal import Decimal",
        "SimpleNamespace": "from types import SimpleNamespace",
    },
    {"rm": "import rowmill as rm", "java": "from rowmill import java"},
)
_IN_USE = "abs bool chr dict float format int isinstance len list max min object ord range set str"
_RESERVED = {
    *keyword.kwlist,
    *_IN_USE.split(),
    *(name for name in vars(builtins) if name.endswith(("Error", "Exception", "__"))),
    *(name for group in _IMPORTS for name in group),
}


@dataclass
class Names:
    """Python's names for Java's, which differ only if they must."""

    taken: set[str] = field(default_factory=set)
    _given: dict[str, str] = field(default_factory=dict)

    def of(self, name: str) -> str:
        if name not in self._given:
            self._given[name] = self.fresh(name)
        return self._given[name]

    def fresh(self, wanted: str) -> str:
        letters = unicodedata.normalize("NFKC", wanted)
        name = "".join(each if f"_{each}".isidentifier() else "_" for each in letters)
        name = name if name.isidentifier() else f"_{name}"
        stem, number = name, 1
        while name in self.taken or name in _RESERVED:
            name, number = f"{stem}_{number if number > 1 else ''}", number + 1
        self.taken.add(name)
        return name


@dataclass
class Module:
    title: str
    names: Names = field(default_factory=Names)
    constants: dict[str, str] = field(default_factory=dict)
    """The name of each by its code."""
    functions: list[list[str]] = field(default_factory=list)
    _defined: dict[tuple[str, ...], str] = field(default_factory=dict)

    def local_names(self, *taken: str) -> Names:
        return Names({*self.names.taken, *taken})

    def fresh(self, wanted: str, local: Names | None = None) -> str:
        """A name at the top of the file, which a function with `local` names can see."""
        self.names.taken |= (hidden := (local.taken if local else set()) - self.names.taken)
        name = self.names.fresh(wanted)
        self.names.taken -= hidden
        if local:
            local.taken.add(name)
        return name

    def constant(self, wanted: str, code: str, local: Names) -> str:
        if code not in self.constants:
            self.constants[code] = self.fresh(wanted, local)
        return self.constants[code]

    def define(self, wanted: str, parameters: str, lines: Sequence[str], result: str = "") -> str:
        """Gives the function's name. One that is defined again is there once."""
        if (key := (wanted, parameters, result, *lines)) not in self._defined:
            self._defined[key] = name = self.fresh(wanted)
            head = f"def {name}({parameters})" + (result and f" -> {result}")
            self.functions.append(suite(head, lines))
        return self._defined[key]

    def text(self) -> str:
        constants = [f"{name} = {code}" for code, name in self.constants.items()]
        code = "\n\n\n".join("\n".join(each) for each in [constants, *self.functions] if each)
        used = {
            node.id for node in ast.walk(python_trees.parsed(code)) if isinstance(node, ast.Name)
        }
        imports = [[line for name, line in group.items() if name in used] for group in _IMPORTS]
        head = "\n\n".join("\n".join(each) for each in [comment(self.title), *imports] if each)
        gap = "\n\n" if constants else "\n\n\n"
        return f"{head}{gap}{code}\n"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else line for line in lines]


def suite(head: str, body: Sequence[str]) -> list[str]:
    is_empty = all(not line or line.startswith("#") for line in body)
    return [f"{head}:", *indented([*body, *["pass"] * is_empty])]


def comment(text: str) -> list[str]:
    """Nothing in it can end a line, or declare the file's encoding."""
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    return [f"# {re.sub(r'coding(?=[:=])', 'coding ', line)}".rstrip() for line in lines]
