"""The task that runs a program."""

import subprocess
import tempfile
from dataclasses import KW_ONLY
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import BeforeValidator, Field

from rowmill.connectors import processes
from rowmill.connectors.processes import Word
from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, task
from rowmill.jobs.threads import Background
from rowmill.model.errors import RunError
from rowmill.model.handover import check_variable_name
from rowmill.model.options import one_or_more

MAX_OUTPUT = 1_000_000
_LONGEST_LINE = 100_000


def _no_command_line(value: object) -> object:
    if isinstance(value, str):
        raise ValueError("it should be a list: the program, then each of its arguments")
    return value


@task
class Program(Task):
    """Run a program. No shell is involved, so each argument arrives as it is written.

    What it writes to standard error goes to the log. It fails with any exit code but 0.

    >>> import sys
    >>> run(tasks.Program([sys.executable, "-c", "print(6 * 7)"], into="answer")).variables
    {'answer': '42'}
    """

    command: Annotated[list[Word], Field(min_length=1), BeforeValidator(_no_command_line)]
    """The program, then its arguments."""
    _: KW_ONLY
    folder: Path | str | None = None
    """Its working folder."""
    environment: dict[str, Word] = Field(default_factory=dict)
    """Environment variables to add. Secrets are safer here than among the arguments."""
    accept: Annotated[list[int] | int, one_or_more(int)] = Field(default_factory=lambda: [0])
    """The exit codes that count as ending well."""
    into: str | None = None
    """A variable for its standard output, as UTF-8 text of up to 1 MB with no last line end."""
    exit_code_into: str | None = None
    """A variable for its exit code."""

    def validate(self) -> None:
        for name in self.sets():
            check_variable_name(name)

    def sets(self) -> list[str]:
        return [name for name in (self.into, self.exit_code_into) if name]

    def run(self, context: TaskContext) -> None:
        with tempfile.TemporaryFile() as output:
            streams = output if self.into else None, subprocess.PIPE
            process = processes.start(self.command, self.folder, self.environment, *streams)
            code, last_line = self._wait(process, context)
            if code not in (self.accept if isinstance(self.accept, list) else [self.accept]):
                raise RunError(processes.failure(self.command[0], code, last_line))
            if self.into:
                context.set(self.into, self._text(output))
        if self.exit_code_into:
            context.set(self.exit_code_into, code)

    def _wait(self, process: subprocess.Popen[bytes], context: TaskContext) -> tuple[int, str]:
        """Its exit code, and the last line that it wrote to standard error."""
        last = [""]
        relay = Background(partial(_relay, process.stderr, context, last))
        try:
            code = processes.wait(process, context.run.stopping)
        finally:
            relay.ends(1)  # A child that it left behind may hold the pipe open.
        return code, last[0]

    def _text(self, output: IO[bytes]) -> str:
        output.seek(0)
        if len(data := output.read(MAX_OUTPUT + 1)) > MAX_OUTPUT:
            raise RunError(f"{self.command[0]} wrote over 1 MB, which is too much for a variable")
        try:
            return data.decode().removesuffix("\n").removesuffix("\r")
        except UnicodeDecodeError:
            raise RunError(f"what {self.command[0]} wrote is not UTF-8") from None


def _relay(stream: Any, context: TaskContext, last: list[str]) -> None:
    with stream:
        for line in iter(partial(stream.readline, _LONGEST_LINE), b""):
            if text := context.run.masked(line.decode(errors="replace").rstrip()):
                context.say(text)
                last[0] = text[:300]
