"""What the command line tells of a run: progress, the closing summary, and errors."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rowmill.display import aligned, one_line
from rowmill.engine.execution import Summary
from rowmill.jobs.records import RowCount, Status, row_counts
from rowmill.model.context import LEVELS, Reporter
from rowmill.model.errors import ParamError, RowmillError, counted

if TYPE_CHECKING:
    from rich.progress import TaskID

FAILED, WRONG_USAGE = 1, 2
_SECONDS_BETWEEN_LINES = 30


class Failures(ExceptionGroup[RowmillError]):
    """What is wrong with each of several files."""


class Told(Exception):
    """A failure that the user has been told of."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class Quiet(Reporter):
    """Only what steps and tasks say themselves, and errors."""

    began = False
    number: int | None = None
    """That of the run in the history."""
    level = "warning"

    def log(self, level: str, subject: str, message: str) -> None:
        if LEVELS.index(level) >= LEVELS.index(self.level):
            self._logged(level, subject, message)

    def _logged(self, level: str, subject: str, message: str) -> None:
        text = f"{subject}: {message}".removeprefix(": ")
        self.say("", f"{time.strftime('%Y-%m-%d %H:%M:%S')} {level:7} {text}")

    def begin(self, name: str, run: int | None) -> None:
        self.began, self.number = True, run

    def say(self, step: str, message: str) -> None:
        text = "\n  ".join(map(one_line, f"{step}: {message}".removeprefix(": ").split("\n")))
        sys.stderr.write(text + "\n")  # In one piece, as tasks run side by side.

    def task(self, task: str, event: str, message: str, **facts: object) -> None:
        if facts.get("error"):
            self.say(task, f"{message}: {facts['error']}")

    def finished(self, name: str, summary: Summary) -> None:
        pass

    def failed(self, error: BaseException) -> None:
        self.close()
        if isinstance(error, Exception):
            report(error)
        else:
            print("stopped", file=sys.stderr)

    def close(self) -> None:
        pass


class PlainLines(Quiet):
    """For a log: a line now and then."""

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._resumable = False

    def is_due(self) -> bool:
        if due := time.monotonic() - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
        return due

    def progress(self, step: str, rows: int, share: float | None) -> None:
        if self.is_due():
            self._progressed(step, rows, share)

    def _progressed(self, step: str, rows: int, share: float | None) -> None:
        self.say(step, counted(rows, "row") + ("" if share is None else f", {share:.0%}"))

    def task(self, task: str, event: str, message: str, **facts: object) -> None:
        super().task(task, event, message, **facts)
        if not facts.get("error") and event != "started":
            self.say(task, message)
        self._resumable |= event in (Status.OK, Status.EARLIER)

    def failed(self, error: BaseException) -> None:
        super().failed(error)
        if self._resumable:
            print("--resume carries on without repeating what is done", file=sys.stderr)

    def finished(self, name: str, summary: Summary) -> None:
        self.close()
        print(summarize(name, summary), file=sys.stderr)


class _Watched:
    """Standard output, which calls back before any use."""

    def __init__(self, stream: Any, before: Callable[[], None]) -> None:
        self._stream, self._before = stream, before

    def __getattr__(self, name: str) -> Any:
        self._before()
        return getattr(self._stream, name)


class Bars(PlainLines):
    """For a terminal: a bar for each source, gone when the run ends."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        self._tasks: dict[str, TaskID] = {}
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[rows]:,} rows"),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._bars.start()
        self._stdout = sys.stdout
        if sys.stdout.isatty():
            # Redrawing the bars would rub out the last lines that the flow printed.
            sys.stdout = _Watched(sys.stdout, self._bars.stop)

    def progress(self, step: str, rows: int, share: float | None) -> None:
        if step not in self._tasks:
            total = None if share is None else 1
            self._tasks[step] = self._bars.add_task(one_line(step), total=total, rows=rows)
        self._bars.update(self._tasks[step], completed=share, rows=rows)

    def task(self, task: str, event: str, message: str, **facts: object) -> None:
        for step in [each for each in list(self._tasks) if each.startswith(f"{task}/")]:
            self._bars.remove_task(self._tasks.pop(step))
        super().task(task, event, message, **facts)

    def close(self) -> None:
        sys.stdout = self._stdout
        self._bars.stop()


def reporter() -> PlainLines:
    return Bars() if sys.stderr.isatty() else PlainLines()


def summarize(name: str, summary: Summary) -> str:
    table = count_lines([("", each) for each in row_counts(summary)])
    return f"{name} ran in {summary.seconds:.2f} s\n{table}".rstrip()


def count_lines(counts: list[tuple[str, RowCount]]) -> str:
    """A table of counts, each with the name of its task, if any."""
    width = max((len(f"{each.rows:,}") for _, each in counts), default=0)
    rows = [
        [each.verb, f"{each.rows:{width},}", f"{task}/{each.step}".lstrip("/"), each.path or ""]
        for task, each in counts
    ]
    return aligned([["", *map(one_line, row)] for row in rows])


def cause_text(error: Exception) -> str:
    if isinstance(error, RowmillError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {error}\n--debug shows where"


def report(error: Exception) -> None:
    print("error: " + "\n  ".join(map(one_line, cause_text(error).split("\n"))), file=sys.stderr)


def exit_code(error: BaseException) -> int:
    if isinstance(error, RowmillError) and error.exit_code is not None:
        return error.exit_code
    return WRONG_USAGE if isinstance(error, ParamError) else FAILED
