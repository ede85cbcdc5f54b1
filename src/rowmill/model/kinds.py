"""The classes of steps, or of tasks, by their names in YAML."""

import importlib
from collections import UserDict
from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")


class Kinds(UserDict[str, T]):
    """Importing all of rowmill's own would slow every start, so each comes when it is asked for.

    They register themselves in `data`.
    """

    def __init__(self, public: str) -> None:
        super().__init__()
        self._public = public
        """The module that has rowmill's own by their names in Python."""

    def __contains__(self, kind: object) -> bool:
        if kind not in self.data:
            name = str(kind).title().replace("_", "")
            getattr(importlib.import_module(self._public), name, None)
        return kind in self.data or kind in self._all()

    def __missing__(self, kind: str) -> T:
        if kind not in self:
            raise KeyError(kind)
        return self.data[kind]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._all()))

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, T]:
        module = importlib.import_module(self._public)
        for name in module.__all__:
            getattr(module, name)
        return self.data
