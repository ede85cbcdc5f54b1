"""What the command line tells of a run: progress, the closing summary, and errors."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rowmill.display import aligned, one_line
from rowmill.engine.execution import Summary
from rowmill.model.context import Reporter
from rowmill.model.errors import ParamError, RowmillError, counted

if TYPE_CHECKING:
    from rich.progress import TaskID

FAILED, WRONG_USAGE = 1, 2
_SECONDS_BETWEEN_LINES = 30


class PlainLines(Reporter):
    """For a log: a line now and then."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def progress(self, step: str, rows: int, share: float | None) -> None:
        if time.monotonic() - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            self.say(step, counted(rows, "row") + ("" if share is None else f", {share:.0%}"))

    def close(self) -> None:
        pass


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

    def close(self) -> None:
        sys.stdout = self._stdout
        self._bars.stop()


def reporter() -> PlainLines:
    return Bars() if sys.stderr.isatty() else PlainLines()


def summarize(name: str, summary: Summary) -> str:
    sections = {
        "read": summary.read,
        "rejected": summary.rejected,
        "written": summary.written,
        "passed": summary.trace,
    }
    rows = [
        [verb, f"{count:,}", step, summary.paths.get(step, "") * (verb in ("read", "written"))]
        for verb, counts in sections.items()
        for step, count in counts.items()
    ]
    width = max((len(row[1]) for row in rows), default=0)
    table = aligned([["", verb, count.rjust(width), *rest] for verb, count, *rest in rows])
    return f"{name} ran in {summary.seconds:.2f} s\n{table}".rstrip()


def report(error: Exception) -> int:
    """Print an error, and give the exit code that it calls for."""
    if isinstance(error, RowmillError):
        text = str(error)
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    else:
        text = f"unexpected {type(error).__name__}: {error}\n--debug shows where"
    print("error: " + "\n  ".join(map(one_line, text.split("\n"))), file=sys.stderr)
    return WRONG_USAGE if isinstance(error, ParamError) else FAILED
