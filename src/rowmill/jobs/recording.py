"""Keep the record of one run of a job or a flow."""

import json
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rowmill.engine.execution import Summary
from rowmill.jobs.history import History
from rowmill.jobs.records import RunRecord, Status, TaskRecord, row_counts
from rowmill.model import params, state
from rowmill.model.connections import without_password
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError, RunError
from rowmill.model.flow import Flow
from rowmill.model.functions import describe
from rowmill.model.params import Secret
from rowmill.model.project import Connection

_SECONDS_TO_GATHER = 0.5


class Refused(RunError):
    """The job is running already."""


class Recording:
    """A history that cannot be written costs a warning, and never the run."""

    def __init__(
        self,
        name: str,
        values: Mapping[str, Any],
        run: RunContext,
        keep: bool,
        defaulted: Collection[str] = (),
    ) -> None:
        """A parameter that is `defaulted` does not tell this run from another."""
        self.run = run
        self._gathered: dict[str, TaskRecord] = {}
        self._gathering = threading.RLock()
        self._timer: threading.Timer | None = None
        self._history = History(run.state.folder) if keep and run.project.history_days else None
        plain = {key: each for key, each in values.items() if not isinstance(each, Secret)}
        own = _whole({key: each for key, each in plain.items() if key not in defaulted})
        self.record = RunRecord(
            name,
            run.state.name,
            run.project.environment,
            {key: None if v is None else run.masked(param_text(v)) for key, v in plain.items()},
            f"{_digest(run.state.name, name, run.project.environment)}/{_digest(own)}",
        )

    @contextmanager
    def whole_run(self, *, alone: bool = False) -> Iterator[RunRecord]:
        record, started = self.record, time.perf_counter()
        self._keep(lambda past: past.start(record, self.run.project.history_days, alone=alone))
        self.run.reporter.begin(record.name, record.id)
        try:
            yield record
            record.status = Status.OK
        except KeyboardInterrupt:
            record.status = Status.STOPPED
            raise
        except Exception as error:
            record.status = Status.REFUSED if isinstance(error, Refused) else Status.FAILED
            told = str(error) if isinstance(error, RowmillError) else describe(error)
            record.error = self.run.masked(told)
            raise
        finally:
            record.seconds = round(time.perf_counter() - started, 3)
            with self._gathering:
                tasks = self._taken()
                self._keep(lambda past: past.end(record, *tasks))

    def refusal(self) -> Refused:
        cause, other = f"{self.record.name} is running already, with the same parameters", None
        with suppress(RunError):
            other = self._history and self._history.running(self.record.key)
        since = f" (run {other.id}, since {other.started:%Y-%m-%d %H:%M:%S} UTC)" if other else ""
        return Refused(cause + since)

    def remember(self, task: TaskRecord, *, is_last: bool = False) -> None:
        """Each write waits for the disk, so a loop's turns are gathered for a moment.

        The last task is written with the end of the run.
        """
        with self._gathering:
            self._gathered[task.name] = task
            if is_last:
                return
            if not task.is_in_loop:
                self._note_gathered()
            elif self._timer is None:
                self._timer = threading.Timer(_SECONDS_TO_GATHER, self._note_gathered)
                self._timer.start()

    def _note_gathered(self) -> None:
        with self._gathering:
            if tasks := self._taken():
                self._keep(lambda past: past.note(self.record, *tasks))

    def _taken(self) -> Collection[TaskRecord]:
        if self._timer:
            self._timer.cancel()
        tasks, self._gathered, self._timer = self._gathered.values(), {}, None
        return tasks

    def _keep(self, change: Callable[[History], None]) -> None:
        try:
            if history := self._history:
                change(history)
        except RunError as error:
            self._history = None
            self.run.say("", f"warning: {error}")


def recorded_flow(
    flow: Flow, given: Mapping[str, Any], run: RunContext, execute: Callable[[], Summary]
) -> Summary:
    """Run a flow, which the history shows as a run of one task."""
    values = params.bind(flow.params, given, run.project.seen_from(flow.file), run.secrets)
    recording = Recording(flow.name, values, run, keep=True)
    with recording.whole_run() as record:
        summary = execute()
        seconds, counts = round(summary.seconds, 3), row_counts(summary)
        task = TaskRecord(flow.name, Status.OK, record.started, seconds, 1, counts=counts)
        recording.remember(task, is_last=True)
    return summary


def note_failed_start(error: RowmillError, run: RunContext) -> int | None:
    """A file that never came to run is a failed run too: cron's user looks for it there."""
    assert run.file
    recording = Recording(run.file.stem, {}, run, keep=True)
    with suppress(RowmillError), recording.whole_run():
        raise error
    return recording.record.id


def param_text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(param_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return without_password(value.url if isinstance(value, Connection) else str(value))


def _whole(values: Mapping[str, Any]) -> dict[str, Any]:
    """Values that are equal only if they mean the same, from whatever working folder."""

    def meaning(value: object) -> object:
        if isinstance(value, Connection):
            return [param_text(value), value.user]
        return (
            None
            if value is None
            else param_text(value.resolve() if isinstance(value, Path) else value)
        )

    return {name: meaning(value) for name, value in values.items() if value is not None}


def _digest(*parts: object) -> str:
    return state.digest(json.dumps(parts, sort_keys=True))[:16]
