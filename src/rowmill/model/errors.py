"""The errors that users see, and the wording they share."""

import difflib
from collections.abc import Iterable


class RowmillError(Exception):
    """A failure with a cause that the user can act on, and the step that met it."""

    task: str | None = None
    """In a job, the task that failed."""
    exit_code: int | None = None
    """That of the command, if the flow or the job chose one."""

    def __init__(self, cause: str, *, step: str | None = None, where: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.step = step
        self.where = where

    def __str__(self) -> str:
        named = {"task": self.task, "step": self.step}
        place = ", ".join(f"{noun} {name!r}" for noun, name in named.items() if name)
        place = f"{place} ({self.where})" if place and self.where else place or self.where or ""
        return f"{place}: {self.cause}" if place else self.cause

    def as_seen_by(self, task: str) -> str:
        """The text to show beside the name of a task, which need not be said again."""
        if task != self.task:
            return str(self)
        return str(RowmillError(self.cause, step=self.step, where=self.step and self.where))


class CheckError(RowmillError):
    """The flow is wrong as written."""


class RunError(RowmillError):
    """The flow is sound, but its data or the machine failed it."""

    from_values = False
    """Whether a step failed on the values of a row, as it might not have with other types."""


class ParamError(RowmillError):
    """A parameter is missing, unknown or not of its type."""


class TypeMismatch(CheckError):
    """A check that might pass if a column had another type."""


class Absent(CheckError):
    """A file or a table that is not there. In a job, an earlier task may yet make it."""


class Unknown(CheckError):
    """A parameter, a variable or a table in memory that is named but not there."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that a name does not exist, and give the nearest ones or else all of them.

    >>> unknown("column", "amont", ["id", "amount"])
    "no column 'amont'; did you mean 'amount'?"
    """
    names = {each.lower(): each for each in known}
    if close := difflib.get_close_matches(name.lower(), names, n=3):
        return f"no {what} {name!r}; did you mean {' or '.join(repr(names[n]) for n in close)}?"
    if not names:
        return f"no {what} {name!r}; there are none"
    return f"no {what} {name!r}; choose from {listed(names.values())}"


def listed(names: Iterable[str], most: int = 20) -> str:
    every = list(names)
    rest = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
