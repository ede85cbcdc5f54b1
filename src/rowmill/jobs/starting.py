"""Start a job: one run of it at a time, afresh or from where the last one failed."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rowmill.connectors.cursor_files import furthest
from rowmill.connectors.staging import stage
from rowmill.engine.execution import Summary
from rowmill.jobs import journal
from rowmill.jobs.job import Job
from rowmill.jobs.journal import Journal
from rowmill.jobs.recording import Recording
from rowmill.jobs.runner import JobRun
from rowmill.jobs.scope import Shared
from rowmill.jobs.threads import Background
from rowmill.model import state
from rowmill.model.context import RunContext
from rowmill.model.errors import ParamError, RunError, listed
from rowmill.model.handover import Handover
from rowmill.model.project import HISTORY_DAYS

_SECONDS_TO_INSIST = 2


@dataclass
class Start:
    job: Job
    run: RunContext
    load: Callable[[Path], Any]
    resume: bool | int = False
    """True to carry on the last run with the same parameters, or the number of another."""
    history: bool = True
    memory: int | None = None
    trace: bool = False

    def __call__(self, given: Mapping[str, Any]) -> Summary:
        run, started = self.run, time.perf_counter()
        values = self.job.values(given, run)
        recording = Recording(
            self.job.name, values, run, self.history, _defaulted(self.job, values)
        )
        # Tasks that are run with no job around them have nothing to be known by.
        home = run.state.folder / "jobs" if self.job.file else run.scratch()
        folder = home / recording.record.key
        with self._alone(folder, recording):
            _prune(home, run.project.history_days or HISTORY_DAYS, sparing=folder)
            recording.record.resumes = self._prepare(folder)
            with recording.whole_run(alone=bool(self.job.file)) as record:
                progress = Journal(folder, run.secrets)
                progress.take_over(record.id)
                values = self._with_earlier_defaults(values, given, progress)
                shared = Shared(
                    run, progress, self.load, recording.remember, self.memory, self.trace
                )
                left = self._supervise(partial(self._work, shared, values), shared)
        return _summary(shared, left, time.perf_counter() - started)

    @contextmanager
    def _alone(self, folder: Path, recording: Recording) -> Iterator[None]:
        lock = _lock(folder)
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            refusal = recording.refusal()
            with recording.whole_run():
                raise refusal from None
        except OSError as error:
            cause = f"cannot write {self.run.state.folder}: {error.strerror}"
            raise RunError(f"{cause}; set {state.VARIABLE} to another folder") from None
        try:
            yield
        finally:
            lock.release()

    def _prepare(self, folder: Path) -> int | None:
        """Leave in the folder the journal to go on with, if any, and give its run's number."""
        if self.resume is False:
            journal.discard(folder)
            return None
        unfinished = {
            each.parent: Journal(each.parent, {}).run
            for each in folder.parent.glob(f"*/{journal.FILE_NAME}")
            if each.parent == folder or _is_idle(each.parent)
        }
        if self.resume is not True:
            _adopt(self.resume, unfinished, folder)
            return self.resume
        if unfinished and folder not in unfinished:
            last = max(number or 0 for number in unfinished.values())
            advice = f"--resume-run {last} carries that on with these" if last else "give those"
            advice += ", and without --resume the job starts afresh"
            raise ParamError(f"the unfinished run had other parameters; {advice}")
        if not unfinished:
            self.run.say("", "there is no unfinished run to resume, so the job starts afresh")
        return unfinished.get(folder)

    def _supervise(self, work: Callable[[], Handover], shared: Shared) -> Handover:
        """A signal reaches only this thread. After a first, the last tasks still run."""
        working = Background(work)
        try:
            working.ends()
        except KeyboardInterrupt:
            try:
                self.run.cancel.set()
                working.ends()
            except KeyboardInterrupt:
                shared.insisted.set()
                working.ends(_SECONDS_TO_INSIST)
            raise
        return working.future.result()

    def _work(self, shared: Shared, values: Mapping[str, Any]) -> Handover:
        if barring := shared.journal.recall("", journal.BARRED):
            raise RunError(f"{barring['task']} began a transaction, so run the job afresh")
        held = self.run.held = {}
        shared.deliveries.review(self.run)
        running = JobRun(shared, self.job, values, self.run.cancel)
        try:
            left = running.run()
        except BaseException:
            with suppress(RunError):
                shared.journal.flush()
            raise
        finally:
            for each in held.values():
                each.close(self.run)
            self._advance_cursors(running, any(each.has_lost for each in held.values()))
        shared.journal.remove()
        return left

    def _advance_cursors(self, ended: JobRun, has_lost: bool) -> None:
        if ended.left.postponed and (has_lost or ended.may_yet_read_tables()):
            self.run.say("", "a task is left undone, so the rows that were held in memory stay new")
            return
        for path, content in ended.left.postponed.items():
            _replace(path, furthest(path, content), self.run)

    def _with_earlier_defaults(
        self, values: Mapping[str, Any], given: Mapping[str, Any], progress: Journal
    ) -> dict[str, Any]:
        """A default such as `date.today()` must not change halfway through the work."""
        defaults = {name: values[name] for name in _defaulted(self.job, values)}
        for name, value in progress.recall("", "defaults").items():
            if name in defaults and name not in given and value != defaults[name]:
                self.run.say("", f"{name} stays {value}, as in the unfinished run")
                defaults[name] = value
        progress.keep("", "defaults", defaults)
        return {**values, **defaults}


def _defaulted(job: Job, values: Mapping[str, Any]) -> list[str]:
    """The parameters that have their Python defaults, where those may be read off the clock."""
    return [
        name
        for name, param in job.params.items()
        if not param.templated
        and param.type_name in ("date", "timestamp", "text", "path", "integer")
        and values[name] == param.default
    ]


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"))


def _is_idle(folder: Path) -> bool:
    with suppress(Timeout), _lock(folder).acquire(blocking=False):
        return True
    return False


def _adopt(number: int, unfinished: Mapping[Path, int | None], folder: Path) -> None:
    found = next((each for each, run in unfinished.items() if run == number), None)
    if found is None:
        raise ParamError(f"run {number} is no unfinished run of this job, or has been overtaken")
    if found != folder:
        journal.discard(folder)
        found.rename(folder)


def _prune(home: Path, days: int, sparing: Path) -> None:
    """Drop what runs that were never resumed have left."""
    for folder in {each.with_suffix("") for each in home.glob("*/*")} - {sparing}:
        with suppress(OSError):  # A job that is running holds its lock, which is an OSError too.
            lock = folder.with_suffix(".lock")
            changed = max(each.stat().st_mtime for each in (folder, lock) if os.path.lexists(each))
            if changed < time.time() - days * 86400:
                with _lock(folder).acquire(blocking=False):
                    journal.discard(folder)
                    lock.unlink()


def _replace(path: Path, content: bytes, run: RunContext) -> None:
    staged = stage(path, run)
    try:
        staged.write(content)
        staged.prepare()
        staged.commit()
    finally:
        staged.close()


def _summary(shared: Shared, left: Handover, seconds: float) -> Summary:
    """The turns of a loop are counted together."""
    rows, paths = defaultdict[str, Counter[str]](Counter), defaultdict[str, set[str]](set)
    for task in shared.records.values():
        for count in task.counts:
            step = "/".join([*task.path, count.step])
            rows[count.verb][step] += count.rows
            paths[step].update([count.path] if count.path else [])
    return Summary(
        read=dict(rows["read"]),
        written=dict(rows["written"]),
        rejected=dict(rows["rejected"]),
        trace=dict(rows["passed"]),
        paths={step: listed(sorted(found), 1) for step, found in paths.items() if found},
        seconds=seconds,
        variables=left.variables,
        tables={name: kept.rows for name, kept in left.tables.items()},
        tasks={name: str(task.status) for name, task in shared.records.items()},
    )
