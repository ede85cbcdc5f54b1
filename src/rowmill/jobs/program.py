"""The task that runs a program."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import KW_ONLY
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import BeforeValidator, Field

from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, task
from rowmill.jobs.threads import Background
from rowmill.model.errors import RunError
from rowmill.model.handover import check_variable_name
from rowmill.model.options import one_or_more

MAX_OUTPUT = 1_000_000
_SECONDS_TO_END = 5
_LONGEST_LINE = 100_000


def _word(value: object) -> object:
    if value is None or isinstance(value, list | dict):
        return value
    return str(value).lower() if isinstance(value, bool) else str(value)


def _no_command_line(value: object) -> object:
    if isinstance(value, str):
        raise ValueError("it should be a list: the program, then each of its arguments")
    return value


Word = Annotated[str, BeforeValidator(_word, json_schema_input_type=str | float | bool)]


@task
class Program(Task):
    """Run a program. No shell is involved, so each argument arrives as it is written.

    What it writes to standard error goes to the log. It fails with any exit code but 0.

    >>> import sys
    >>> run(tasks.Program([sys.executable, "-c", "print(6 * 7)"], output="answer")).variables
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
    output: str | None = None
    """A variable for its standard output, as UTF-8 text of up to 1 MB with no last line end."""
    exit_code: str | None = None
    """A variable for its exit code."""

    def validate(self) -> None:
        for name in self.sets():
            check_variable_name(name)

    def sets(self) -> list[str]:
        return [name for name in (self.output, self.exit_code) if name]

    def run(self, context: TaskContext) -> None:
        with tempfile.TemporaryFile() as output:
            code, last_line = self._wait(self._start(output if self.output else None), context)
            if code not in (self.accept if isinstance(self.accept, list) else [self.accept]):
                ending = f"was ended by signal {-code}" if code < 0 else f"exited with {code}"
                raise RunError(f"{self.command[0]} {ending}{last_line and ': '}{last_line}")
            if self.output:
                context.set(self.output, self._text(output))
        if self.exit_code:
            context.set(self.exit_code, code)

    def _start(self, output: IO[bytes] | None) -> subprocess.Popen[bytes]:
        sys.stdout.flush()
        try:
            return subprocess.Popen(
                self.command,
                cwd=self.folder,
                env={**os.environ, **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                start_new_session=True,  # So that its own children can be stopped with it.
            )
        except OSError as error:
            raise RunError(f"cannot run {self.command[0]}: {self._trouble(error)}") from None
        except ValueError as error:
            raise RunError(f"cannot run {self.command[0]}: {error}") from None

    def _trouble(self, error: OSError) -> str:
        if self.folder and not Path(self.folder).is_dir():
            return f"there is no folder {self.folder}"
        advice = "; give each argument as an item of its own" if " " in self.command[0] else ""
        return f"{error.strerror}{advice}"

    def _wait(self, process: subprocess.Popen[bytes], context: TaskContext) -> tuple[int, str]:
        """Its exit code, and the last line that it wrote to standard error."""
        last = [""]
        relay = Background(partial(_relay, process.stderr, context, last))
        waiting = Background(process.wait)
        if not waiting.ends(unless=context.run.stopping):
            _signal_group(process, signal.SIGTERM)
            waiting.ends(_SECONDS_TO_END)
            _signal_group(process, getattr(signal, "SIGKILL", signal.SIGTERM))
            waiting.ends()
        relay.ends(1)  # A child that it left behind may hold the pipe open.
        if process.returncode != 0:
            context.run.stopping.check()
        return process.returncode, last[0]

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


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, number)
        else:
            process.terminate()
