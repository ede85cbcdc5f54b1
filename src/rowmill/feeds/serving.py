"""Run a feed: look for input, obey the operator, and keep house."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from rowmill.engine.execution import Summary
from rowmill.engine.failures import cause_of, failing_as
from rowmill.engine.runner import cores
from rowmill.feeds import starting
from rowmill.feeds.carrying import Carrier
from rowmill.feeds.group import Group, claim
from rowmill.feeds.intake import Batch, Reading
from rowmill.feeds.launching import Serving
from rowmill.feeds.planning import FeedPlanner
from rowmill.feeds.profiles import Profiles
from rowmill.feeds.resubmitting import Resubmitter
from rowmill.feeds.source import FeedSource
from rowmill.feeds.store import Description, StateFolder
from rowmill.feeds.watching import Watch
from rowmill.model.context import RunContext
from rowmill.model.errors import ParamError, RowmillError, RunError, unknown
from rowmill.model.functions import stop_when
from rowmill.model.operations import Owner
from rowmill.model.resolve import Placed

_MOST_WORKERS = 4
_HOUSEKEEPING_WHEN_IDLE, _HOUSEKEEPING_WHEN_BUSY = 1, 60
"""The seconds from one to the next."""


def serve(
    steps: Sequence[Placed], placed: Placed, run: RunContext, how: Serving, memory: int | None
) -> Summary:
    """`placed` is the feed's source."""
    started, source = time.perf_counter(), placed.step
    assert isinstance(source, FeedSource)
    served, state = _served(source, how), StateFolder(source.state_folder(run))
    starting.check(steps, run)
    with ExitStack() as ending:
        ending.callback(state.close)
        ending.enter_context(run.cancel.calling(run.stopping.set))
        with failing_as(RunError, Owner(placed.name, placed.where)):
            for name in served:
                claim(state.store(name), name, ending)
            state.describe(_description(source, run))
        ending.enter_context(_noting_failure(state, served, run))
        profiles = run.memo.get(Profiles, lambda: Profiles(state.profiles, run))
        feed, evaluator = starting.prepare(steps, run, memory, ending)
        server = Server(feed, state, served, placed.max_rejects, how.once, ending)
        at_once = _workers() + 1  # While one batch waits for the disk, every core has another.
        pool = _pool(run, at_once, ending)
        if how.metrics_port is not None:
            from rowmill.feeds import metrics

            ending.enter_context(metrics.published(state, served, how.metrics_port, run))
        try:
            server.loop(Carrier(feed, evaluator, server.groups, profiles, pool, at_once))
        except KeyboardInterrupt:
            if how.once:
                raise
    return server.summary(time.perf_counter() - started)


def _served(source: FeedSource, how: Serving) -> list[str]:
    names = source.grouping.names
    for name in how.groups:
        if name not in names:
            raise ParamError(unknown("group", name, names))
    return [name for name in names if name in (how.groups or names)]


def _description(source: FeedSource, run: RunContext) -> Description:
    shared = str(Path(source.profiles).absolute()) if source.profiles else None
    silence = None if source.silence is None else float(source.silence)
    described = Description(
        run.name,
        source.grouping,
        shared,
        silence=silence,
        file=run.state.name or None,
        listed_as=run.listed_as,
        environment=run.project.environment,
    )
    if not isinstance(source, Watch):
        return described
    return replace(
        described, inbox=str(source.folder.absolute() / source.pattern), marker=source.marker
    )


@contextmanager
def _noting_failure(state: StateFolder, served: Sequence[str], run: RunContext) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, RowmillError) else cause_of(error)
        for name in served:
            with suppress(RunError):
                state.store(name).note(error=run.masked(cause))
        raise


def _workers() -> int:
    return min(cores(), _MOST_WORKERS)


def _pool(run: RunContext, workers: int, ending: ExitStack) -> Executor:
    pool = ThreadPoolExecutor(workers, "rowmill", stop_when, (run.stopping,))
    ending.callback(pool.shutdown, cancel_futures=True)
    return pool


class Server:
    def __init__(
        self,
        feed: FeedPlanner,
        state: StateFolder,
        served: Sequence[str],
        max_rejects: int | str | None,
        once: bool,
        ending: ExitStack,
    ) -> None:
        self.feed, self.run, self.once = feed, feed.run, once
        self.source, self.owner = feed.inlet.source, feed.scan.owner
        self.reading = Reading(
            run=self.run,
            step=self.owner.name,
            decoder=feed.inlet.decoder,
            state=state,
            grouping=self.source.grouping,
            served=served,
            pool=_pool(self.run, _workers(), ending),
            max_rejects=max_rejects,
            once=once,
            outage=self._outage,
        )
        self.groups = [Group(name, state.store(name), feed, self._backlog) for name in served]
        self._kept_house = self._pruned = time.monotonic()
        self._open_intake()
        ending.callback(lambda: self.intake.close())

    def _open_intake(self) -> None:
        with failing_as(RunError, self.owner):
            self.intake = self.source.intake(self.reading)

    def _backlog(self, group: str) -> int:
        return self.intake.backlog().get(group, 0)

    def _outage(self, cause: str | None) -> None:
        for group in self.groups:
            group.outage(self.owner.name, cause)

    def loop(self, carrier: Carrier) -> None:
        what = self.run.paths.get(self.owner.name, self.owner.name)
        is_new = not any(group.store.fact("last_input") for group in self.groups)
        state = f"{'a new' if is_new else 'its'} state in {self.reading.state.path}"
        self.run.log("info", "", f"{self.run.name} is reading {what}, with {state}")
        heard = None
        while True:
            if (bells := self._bells()) != heard:
                heard = bells
                self._obey(carrier)
            was_busy = carrier.carry_all(self._until_interrupted(bells))
            if self.once and not self.intake.is_expecting and heard == self._bells():
                break
            if self._is_due(_HOUSEKEEPING_WHEN_BUSY if was_busy else _HOUSEKEEPING_WHEN_IDLE):
                self._keep_house(closing=False)
            self.run.stopping.sleep(0 if was_busy else float(self.source.every))
        self._keep_house(closing=True)

    def _bells(self) -> list[str]:
        return [group.store.fact("bell") for group in self.groups]

    def _until_interrupted(self, heard: list[str]) -> Iterator[Batch]:
        with failing_as(RunError, self.owner):
            for batch in self.intake.batches():
                yield batch
                is_mid_file = self.source.judges and not batch.stretches[-1].outcome
                is_time = self._is_due(_HOUSEKEEPING_WHEN_BUSY) and not is_mid_file
                if is_time or self._bells() != heard:
                    return

    def _obey(self, carrier: Carrier) -> None:
        """Do what a crash has left undone, and what an operator has asked for."""
        if resetting := [group for group in self.groups if group.store.orders("reset")]:
            self.intake.close()
            for group in resetting:
                group.load()
            self._open_intake()
        for group in self.groups:
            group.deliver()
        carrier.carry_all(Resubmitter(self.reading, self.feed, carrier.evaluator).batches())
        for group in self.groups:
            group.deliver()

    def _is_due(self, seconds: float) -> bool:
        return time.monotonic() - self._kept_house >= seconds

    def _keep_house(self, *, closing: bool) -> None:
        for group in self.groups:
            group.keep_house(closing=closing)
        self._kept_house = time.monotonic()
        if closing or self._kept_house - self._pruned >= _HOUSEKEEPING_WHEN_BUSY:
            self._pruned = self._kept_house
            for group in self.groups:
                group.prune(self.intake)

    def summary(self, seconds: float) -> Summary:
        totals: Counter[str] = sum((group.totals for group in self.groups), Counter())
        written = {name: totals[f"{name}.written"] for name in self.feed.outlets}
        rejected = {n: count for n in self.feed.taps if (count := totals[f"{n}.rejected"])}
        paths = {step: self.run.masked(path) for step, path in self.run.paths.items()}
        return Summary({self.owner.name: totals["read"]}, written, rejected, {}, paths, seconds)
