"""What Talend keeps for a whole job, in its variables, and the functions of other files."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from rowmill.java.collections import LinkedHashMap
from rowmill.java.numbers import digits, int32
from rowmill.model import code
from rowmill.model.configured import place
from rowmill.model.gaps import Gap
from rowmill.model.variables import Variables


class GlobalMap:
    """For keys that code computes. `names` has the variables for those that the job writes out."""

    def __init__(self, variables: Variables, own: str, names: Mapping[str, str] = {}) -> None:
        self._variables, self._own, self._names = variables, own, names

    def get(self, key: str) -> Any:
        if key in self._names:
            return self._variables.get(self._names[key])
        return (self._variables.get(self._own) or {}).get(key)

    def __setitem__(self, key: str, value: object) -> None:
        if key in self._names:
            self._variables[self._names[key]] = digits(value)
            return
        if self._variables.get(self._own) is None:
            self._variables[self._own] = LinkedHashMap()
        self._variables[self._own][key] = value


def sequence(last: GlobalMap | Variables, name: str, start: int, step: int) -> int:
    """As Numeric.sequence."""
    last[name] = found = start if (earlier := last.get(name)) is None else int32(earlier + step)
    return found


def load(beside: str, reference: str) -> Any:
    """A function as `file.py:name`, relative to another file."""
    with code.beside(Path(beside)):
        return code.find(reference)


def missing(function: Callable[..., Any]) -> code.Unwritten:
    """Marks a function that is yet to be written. No job that names it starts."""
    outline = getattr(function, "body", function).__code__
    refusal = Gap(f"the function {outline.co_name} is yet to be written").refusal()
    return code.Unwritten(refusal.cause, place(outline.co_filename, outline.co_firstlineno))
