"""The first rows of a stream, and the SQL that makes them. Nothing is written or sent."""

import time
from collections.abc import Mapping
from typing import Any

from rowmill import api
from rowmill.engine import execution
from rowmill.engine.explain import explain
from rowmill.jobs.job import Job
from rowmill.jobs.nested import flow_of_task
from rowmill.model.context import Notes, RunContext
from rowmill.model.errors import CheckError
from rowmill.model.flow import Flow
from rowmill.model.resolve import resolve, split
from rowmill.model.stopping import Stop
from rowmill.web import samples
from rowmill.web.designer.mending import Mended
from rowmill.web.designer.pruning import Pruner
from rowmill.web.designer.subjects import Subject

_MOST_SAID = 3


class _Glance(Notes):
    """Ends the run so long after its first batch, with the rows that have come by then."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._seconds = seconds
        self._first: float | None = None
        self.is_cut_short = False

    def progress(self, step: str, rows: int, share: float | None) -> None:
        if self._first is None:
            self._first = time.monotonic()
        elif time.monotonic() - self._first > self._seconds and share != 1:
            self.is_cut_short = True
            raise execution.Enough


def preview(subject: Subject, stream: str, stop: Stop, seconds: float) -> dict[str, Any]:
    """It reads for at most about so long, and says whether that cut it short."""
    reporter = _Glance(seconds)
    loaded = subject.loaded()
    if loaded.work is None:
        raise CheckError(next((each.message for each in loaded.problems.values()), "it is empty"))
    with subject.running(loaded.work, stop) as run:
        run.reporter = reporter
        flow, given = _leading_to(stream, subject, loaded, run)
        resolved = resolve(flow, given, run, api.load, wanted=[stream])
        steps, read, [rows] = api.previewing(resolved, [stream], samples.PROFILED_ROWS)
        plan = execution.check(steps, run, read=read)
        execution.execute(steps, run, read=read, hasty=True)
        return {
            **samples.sample(rows),
            "is_whole": len(rows.table) < samples.PROFILED_ROWS and not reporter.is_cut_short,
            "is_cut_short": reporter.is_cut_short,
            "said": list(dict.fromkeys(map(run.masked, reporter.said)))[:_MOST_SAID],
            "sql": run.masked(explain(plan)).replace(f"-- {steps[-1].name}: write", "").rstrip(),
        }


def _leading_to(
    stream: str, subject: Subject, loaded: Mended, run: RunContext
) -> tuple[Flow, Mapping[str, Any]]:
    """What is wrong elsewhere in the flow does not stand in the way."""
    work = loaded.work
    assert work
    given = subject.given(work)
    if isinstance(work, Job):
        work, given = flow_of_task(work, subject.within or [""], given, run, api.load)
    pruner = Pruner(work, given, run, subject.links())
    kept = pruner.upstream(split(stream, pruner.nodes)[0])
    for (*within, name), problem in loaded.problems.items():
        if within == subject.within and name in kept:
            raise CheckError(problem.message, step=name)
    return pruner.only(kept), pruner.values
