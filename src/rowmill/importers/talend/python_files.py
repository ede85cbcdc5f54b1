"""The Python files that go with imported jobs."""

import atexit
import itertools
import tempfile
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from rowmill.importers.java.python.module import Module
from rowmill.model import code


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Lasts as long as the process, since a job loads its code as late as it can."""
    folder = tempfile.TemporaryDirectory(prefix="rowmill-java-")
    atexit.register(folder.cleanup)
    return folder


@dataclass
class PythonFiles:
    out: Path | None = None
    """None if the jobs are run as they are. Then the files go to a temporary folder."""
    modules: dict[Path, Module] = field(default_factory=dict)
    _paths: dict[Hashable, Path] = field(default_factory=dict)

    @cached_property
    def folder(self) -> Path:
        return self.out or Path(tempfile.mkdtemp(dir=_scratch().name))

    def path(self, owner: Hashable, wanted: Path) -> Path:
        """The same each time for one owner, and never another's."""
        if owner not in self._paths:
            taken = {str(each).lower() for each in self._paths.values()}
            others = (wanted.with_stem(f"{wanted.stem}_{n}") for n in itertools.count(2))
            free = (e for e in itertools.chain([wanted], others) if str(e).lower() not in taken)
            self._paths[owner] = next(free)
        return self._paths[owner]

    def reference(self, file: Path, name: str, beside: Path) -> str:
        """How a file that is written to `beside` names a function."""
        return f"{code.relative(file, beside.parent) if self.out else file}:{name}"

    def texts(self) -> dict[Path, str]:
        return {path: module.text() for path, module in self.modules.items() if module.functions}

    def keep(self, path: Callable[[], Path], module: Module) -> None:
        """That of a job. If it is run as it is, it needs the file now, and its routines'."""
        if module.functions:
            self.modules[path()] = module
        for file, text in () if self.out else self.texts().items():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(text.encode())
