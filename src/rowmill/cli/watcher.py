"""Tell the web server how a run is going."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

from rowmill.cli.printed import Printed
from rowmill.cli.reporting import Quiet, cause_text
from rowmill.engine.execution import Summary
from rowmill.jobs.recording import Refused
from rowmill.jobs.records import RowCount, Status, row_counts, without_turns
from rowmill.model.context import Reporter

_SECONDS_BETWEEN_COUNTS = 0.2
_LEVELS = {Status.FAILED: "error", "retrying": "warning", Status.STOPPED: "warning"}
ByVerb = Mapping[str, Counter[str]]


class Tally:
    """The rows of a whole run, by verb and `task/step`. The turns of a loop count together."""

    def __init__(self) -> None:
        self._running: dict[str, ByVerb] = {}
        self._ended = defaultdict[str, Counter[str]](Counter)
        self._using = threading.Lock()

    def follow(self, task: str, counts: ByVerb) -> None:
        with self._using:
            self._running[task] = counts

    def end(self, task: str, final: Iterable[RowCount]) -> None:
        """A flow that failed has no `final` counts, and has undone its writing."""
        with self._using:
            counts = _copied(self._running.pop(task, {}))
            counts.pop("written", None)
            for each in final:
                counts[each.verb][each.step] = each.rows
            _add(self._ended, task, counts)

    def now(self) -> ByVerb:
        with self._using:
            total = _copied(self._ended)
            for task, counts in self._running.items():
                _add(total, task, counts)
            return total


def _copied(counts: ByVerb) -> defaultdict[str, Counter[str]]:
    return defaultdict(Counter, {verb: Counter(dict(steps)) for verb, steps in counts.items()})


def _add(total: defaultdict[str, Counter[str]], task: str, counts: ByVerb) -> None:
    for verb, steps in counts.items():
        for step, rows in dict(steps).items():  # A copy, as the flow may be adding to it.
            total[verb][_joined(without_turns(task), step)] += rows


def _joined(task: str, step: str) -> str:
    return "/".join(filter(None, (task, step)))


class Watcher(Quiet):
    watches = True

    def __init__(self, events: BinaryIO) -> None:
        self.tally, self.shares = Tally(), dict[str, float]()
        self._events, self._sending = events, threading.Lock()
        self._printed = Printed(lambda text: self.line("output", "", text))
        self._running: set[str] = set()
        self._ended = threading.Event()
        self._ticking = threading.Thread(target=self._tick, daemon=True)
        self._ticking.start()

    def send(self, event: str, **facts: object) -> None:
        line = json.dumps({"event": event, **facts}).encode() + b"\n"
        with self._sending, suppress(OSError):  # With the server gone, it must still tidy up.
            self._events.write(line)
            self._events.flush()

    def line(self, level: str, source: str, text: str) -> None:
        self.send("line", level=level, source=source, text=text)

    def _tick(self) -> None:
        told = None
        while not self._ended.wait(_SECONDS_BETWEEN_COUNTS):
            if (state := (self.tally.now(), dict(self.shares))) != told:
                told = state
                self.send("counts", rows=state[0], shares=state[1])

    def conceal(self, secrets: Mapping[str, str]) -> None:
        self._printed.secrets = secrets

    def begin(self, name: str, run: int | None) -> None:
        super().begin(name, run)
        self.send("began", number=run)

    def say(self, step: str, message: str) -> None:
        self.line("warning" if message.startswith("warning: ") else "info", step, message)

    def _logged(self, level: str, subject: str, message: str) -> None:
        self.line(level, subject, message)

    def progress(self, step: str, rows: int, share: float | None) -> None:
        if share is not None:
            self.shares[step] = share

    def counting(self, counts: ByVerb) -> None:
        self.tally.follow("", counts)

    def within(self, task: str) -> Reporter:
        return _Within(self, task)

    def task(self, task: str, event: str, message: str, **facts: Any) -> None:
        error = facts.get("error")
        self.line(_LEVELS.get(event, "info"), task, f"{message}: {error}" if error else message)
        if event == "retrying":
            return
        if event == "started":
            self._running.add(task)
        else:
            self._running.discard(task)
            self.tally.end(task, facts.get("counts") or [])
        is_turn = task.endswith("]") and any(task.startswith(f"{t}[") for t in self._running.copy())
        if not is_turn:
            status = Status.RUNNING if event == "started" else event
            self.send("task", name=without_turns(task), status=status)

    def finished(self, name: str, summary: Summary) -> None:
        final = [] if summary.tasks else row_counts(summary)
        self._end(Status.OK, "info", f"{name} ran in {summary.seconds:.2f} s", final)

    def failed(self, error: BaseException) -> None:
        if not isinstance(error, Exception):
            self._end(Status.STOPPED, "warning", "stopped")
        else:
            status = Status.REFUSED if isinstance(error, Refused) else Status.FAILED
            self._end(status, "error", cause_text(error))

    def _end(self, status: Status, level: str, text: str, final: Iterable[RowCount] = ()) -> None:
        self._printed.close()
        self._ended.set()
        self._ticking.join()
        self.tally.end("", final)
        self.send("counts", rows=self.tally.now(), shares={})
        self.line(level, "", text)
        error = text if level == "error" else None
        self.send("ended", status=status, number=self.number, error=error)


@dataclass
class _Within(Reporter):
    watcher: Watcher
    name: str
    watches = True

    def say(self, step: str, message: str) -> None:
        self.watcher.say(_joined(self.name, step), message)

    def log(self, level: str, subject: str, message: str) -> None:
        self.watcher.log(level, _joined(self.name, subject), message)

    def counting(self, counts: ByVerb) -> None:
        self.watcher.tally.follow(self.name, counts)
