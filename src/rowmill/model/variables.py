"""A job's variables, as a user's Python function reads and sets them."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

from rowmill.model.errors import CheckError
from rowmill.model.handover import Handover, check_variable_name

_SCALARS = (str, int, float, Decimal, date, time, timedelta, bytes, UUID, Path, type(None))


@dataclass(frozen=True, repr=False)
class Held:
    """An object that is no data. It lasts as long as the run, and only Python can read it."""

    value: Any

    def __repr__(self) -> str:
        return f"<{type(self.value).__name__}>"

    def __str__(self) -> str:
        raise CheckError(f"only Python can read a {type(self.value).__name__} from a variable")


def unheld(value: Any) -> Any:
    return value.value if isinstance(value, Held) else value


class Variables(Mapping[str, Any]):
    """What a Python function of a task, a step or an expression gets for a parameter of this type.

    It has the job's variables, or the flow's parameters. Later tasks see what is set in it, if this
    task ends well. A value may be any object, but a run that holds one cannot be resumed.

    >>> def count(row, variables: Variables):
    ...     variables["total"] = variables.get("total", 0) + row["n"]
    >>> run(tasks.Run(Generate(3) >> PythonRows(count, adds={}))).variables
    {'total': 6}
    """

    def __init__(self, known: Mapping[str, Any], handover: Handover) -> None:
        self._known, self._set = known, handover.variables

    def __getitem__(self, name: str) -> Any:
        return unheld(self._set[name] if name in self._set else self._known[name])

    def __setitem__(self, name: str, value: object) -> None:
        check_variable_name(name)
        self._set[name] = value if _is_data(value) else Held(value)

    def __iter__(self) -> Iterator[str]:
        return iter({**self._known, **self._set})

    def __len__(self) -> int:
        return len({*self._known, *self._set})

    def expect(self, names: Iterable[str]) -> None:
        """Hand these on even if nothing sets them: as they are, or else as null."""
        for name in names:
            self[name] = self.get(name)


def _is_data(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_is_data, value.items()))
    return (
        all(map(_is_data, value)) if type(value) in (list, tuple) else isinstance(value, _SCALARS)
    )


def takers(function: Callable[..., Any]) -> list[str]:
    """The parameters that are annotated as Variables."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []  # Some built-in functions do not say what they take.
    return [each.name for each in parameters if _is_variables(each.annotation)]


def _is_variables(annotation: object) -> bool:
    if isinstance(annotation, str):
        return annotation.rpartition(".")[2] == Variables.__name__
    return annotation is Variables
