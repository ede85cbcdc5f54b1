"""`--log-format json`: all that a run tells, as one JSON object a line on standard error."""

import json
import sys
import threading
from dataclasses import asdict, dataclass

from rowmill.cli.reporting import PlainLines, cause_text
from rowmill.engine.execution import Summary
from rowmill.jobs.records import now, row_counts
from rowmill.model.context import Reporter
from rowmill.model.errors import RowmillError

_LEVELS = {"failed": "error", "retrying": "warning", "stopped": "warning"}


class JsonLines(PlainLines):
    def __init__(self, *, quiet: bool) -> None:
        super().__init__()
        self._quiet, self._run = quiet, dict[str, object]()
        self._writing = threading.Lock()

    def write(self, event: str, message: str, **facts: object) -> None:
        level = str(facts.pop("level", None) or _LEVELS.get(event, "info"))
        if self._quiet and level == "info" and event not in ("message", "feed"):
            return
        head = {"time": now().isoformat(timespec="milliseconds"), "level": level, "event": event}
        known = {name: value for name, value in facts.items() if value not in (None, "", [])}
        line = json.dumps({**head, **self._run, **known, "message": message}, default=asdict)
        with self._writing:
            print(line, file=sys.stderr, flush=True)

    def begin(self, name: str, run: int | None) -> None:
        super().begin(name, run)
        self._run = {"name": name} | ({"run": run} if run else {})
        self.write("started", "started")

    def say(self, step: str, message: str) -> None:
        self.write("message", message, step=step)

    def _logged(self, level: str, subject: str, message: str) -> None:
        self.write("feed", message, subject=subject, level=level)

    def _progressed(self, step: str, rows: int, share: float | None) -> None:
        self.write("progress", f"{rows} rows", step=step, rows=rows, share=share)

    def task(self, task: str, event: str, message: str, **facts: object) -> None:
        self.write(event, message, task=task, **facts)

    def within(self, task: str) -> Reporter:
        return _Within(self, task)

    def finished(self, name: str, summary: Summary) -> None:
        counts, seconds = row_counts(summary), round(summary.seconds, 3)
        self.write("ok", f"ran in {seconds:.2f} s", seconds=seconds, counts=counts)

    def failed(self, error: BaseException) -> None:
        if not isinstance(error, Exception):
            self.write("stopped", "stopped")
        elif isinstance(error, RowmillError):
            places = {"failed_task": error.task, "step": error.step, "where": error.where}
            self.write("failed", error.cause, error=str(error), **places)
        else:
            self.write("failed", cause_text(error), error=cause_text(error))


@dataclass
class _Within(Reporter):
    lines: JsonLines
    name: str

    def say(self, step: str, message: str) -> None:
        self.lines.write("message", message, task=self.name, step=step)

    def log(self, level: str, subject: str, message: str) -> None:
        self.lines.log(level, f"{self.name}/{subject}".removesuffix("/"), message)

    def progress(self, step: str, rows: int, share: float | None) -> None:
        if self.lines.is_due():
            facts = {"task": self.name, "step": step, "rows": rows, "share": share}
            self.lines.write("progress", f"{rows} rows", **facts)
