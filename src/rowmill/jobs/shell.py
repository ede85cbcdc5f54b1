"""The task that runs a script."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from rowmill.connectors.finding import given_path
from rowmill.connectors.processes import Word
from rowmill.connectors.stores import failing
from rowmill.jobs.context import TaskContext
from rowmill.jobs.program import Program
from rowmill.jobs.task import FAILURE_VARIABLES, Task, task
from rowmill.model.errors import CheckError, Unknown, unknown
from rowmill.model.options import Means

_IS_WINDOWS = os.name == "nt"


@task
class Shell(Task):
    """Run a script with what its `#!` line names, or else with `sh`, or on Windows `cmd`.

    A value that is put into the script becomes code; an argument or an environment variable does
    not. Any exit code but 0 fails the task.

    >>> _ = run(tasks.Set(n="2") >> Shell('echo "$1 $n" > out.txt', ["rows:"], variables=True))
    >>> Path("out.txt").read_text()
    'rows: 2\\n'
    """

    reads_tables: ClassVar[bool] = True
    script: Annotated[str | None, Means("code")] = None
    """Its text. In YAML, write the shell's own `${name}` as `$${name}`."""
    arguments: list[Word] = Field(default_factory=list)
    """Each arrives as it is written."""
    _: KW_ONLY
    file: Path | str | None = None
    """A file with the script, which need not be marked as executable; or a program."""
    arguments_from: str | None = None
    """A table in memory whose values are further arguments, row by row. A null is an empty one."""
    folder: Path | str | None = None
    """Its working folder."""
    variables: bool = False
    """Whether the job's variables are in its environment, but for those with no value."""

    def validate(self) -> None:
        if (self.script is None) == (self.file is None):
            raise CheckError("give either a `script` or a `file`")

    def run(self, context: TaskContext) -> None:
        with self._saved() as path:
            options = {
                "command": [*_command(path), *self.arguments, *self._from_table(context)],
                "folder": given_path(self.folder) if self.folder else None,
                "environment": _environment(context) if self.variables else {},
            }
            Program.from_options(options).run(context)

    @contextmanager
    def _saved(self) -> Iterator[Path]:
        if self.file is not None:
            yield given_path(self.file).absolute()
            return
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "script.bat" if _IS_WINDOWS else "script")
            path.write_text(self.script or "", encoding="utf-8")
            yield path

    def _from_table(self, context: TaskContext) -> list[object]:
        if self.arguments_from is None:
            return []
        if self.arguments_from not in (tables := context.run.handover.earlier or {}):
            raise Unknown(f"the earlier tasks left {unknown('table', self.arguments_from, tables)}")
        rows = tables[self.arguments_from].rows.to_pylist()
        return ["" if value is None else value for row in rows for value in row.values()]


def _command(path: Path) -> list[str]:
    if _IS_WINDOWS:
        return [str(path)]
    with failing("read", path), path.open("rb") as file:
        first = file.readline(4096)
    if first.startswith(b"#!"):
        return [*os.fsdecode(first[2:]).strip().split(maxsplit=1), str(path)]
    return [str(path)] if b"\0" in first else ["/bin/sh", str(path)]


def _environment(context: TaskContext) -> dict[str, object]:
    """A variable that is still its own `${name}` has no value, and must not hide `HOME`."""
    return {
        name: value
        for name, value in context.variables.items()
        if name not in FAILURE_VARIABLES
        and value not in (None, f"${{{name}}}")
        and not isinstance(value, list | dict)
    }
