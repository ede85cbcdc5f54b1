"""Run a feed. For each batch, and each group that has a share of it:

1. Its rows go through the steps, which add runs to their tables.
2. One transaction records the position, the runs, the counters, the rejects and the outbox.
3. The outbox is delivered, in a way that is safe to repeat.
4. A file that every group has finished is moved.

A start repeats 3 and 4. There is no other recovery, so a clean stop and `kill -9` are the same.
Batches overlap as in a flow: one may be at a stateful step while the one before it commits.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from rowmill.engine import pipeline
from rowmill.engine.execution import Summary
from rowmill.engine.failures import failing_as
from rowmill.engine.runner import cores
from rowmill.feeds import starting
from rowmill.feeds.accounting import Share
from rowmill.feeds.evaluation import Work
from rowmill.feeds.group import Group, claim
from rowmill.feeds.held import Stage
from rowmill.feeds.intake import Batch, Reading, Stretch
from rowmill.feeds.launching import Serving
from rowmill.feeds.ledger import Line, Outcome
from rowmill.feeds.profiles import Profiles, Version
from rowmill.feeds.resubmitting import Resubmitter
from rowmill.feeds.source import FeedSource
from rowmill.feeds.store import Description, StateFolder
from rowmill.model.context import RunContext
from rowmill.model.errors import ParamError, RowmillError, RunError, counted, unknown
from rowmill.model.functions import stop_when
from rowmill.model.memory import Memory, clock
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
    names, state = source.grouping.names, StateFolder(source.state_folder(run))
    for name in how.groups:
        if name not in names:
            raise ParamError(unknown("group", name, names))
    served = [name for name in names if name in (how.groups or names)]
    starting.check(steps, run)
    with ExitStack() as ending:
        ending.callback(state.close)
        ending.enter_context(run.cancel.calling(run.stopping.set))
        with failing_as(RunError, starting.owner_of(placed)):
            for name in served:
                claim(state.store(name), name, ending)
            state.describe(_description(source, run))
        try:
            server = Server(steps, placed, run, state, served, how, memory, ending)
            with suppress(*([] if how.once else [KeyboardInterrupt])):
                server.loop()
        except RowmillError as error:
            for name in served:
                with suppress(RunError):
                    state.store(name).note(error=run.masked(str(error)))
            raise
    return server.summary(time.perf_counter() - started)


def _description(source: FeedSource, run: RunContext) -> Description:
    shared = str(Path(source.profiles).absolute()) if source.profiles else None
    inbox = getattr(source, "folder", None)
    silence = None if source.silence is None else float(source.silence)
    return Description(run.name, source.grouping, shared, inbox and str(inbox.absolute()), silence)


class Server:
    def __init__(
        self,
        steps: Sequence[Placed],
        placed: Placed,
        run: RunContext,
        state: StateFolder,
        served: Sequence[str],
        how: Serving,
        memory: int | None,
        ending: ExitStack,
    ) -> None:
        self.run, self.how, self.owner = run, how, starting.owner_of(placed)
        self.profiles = run.memo.get(Profiles, lambda: Profiles(state.profiles, run))
        self.feed, self.evaluator = starting.prepare(steps, run, memory, ending)
        self.source, self.workers = self.feed.inlet.source, min(cores(), _MOST_WORKERS)
        pools = [
            ThreadPoolExecutor(self.workers, "rowmill", stop_when, (run.stopping,)) for _ in "ab"
        ]
        for pool in pools:
            ending.callback(pool.shutdown, cancel_futures=True)
        self.pool, decoder, grouping = pools[0], self.feed.inlet.decoder, self.source.grouping
        self.reading = Reading(
            *(run, placed.name, decoder, state, grouping, served, pools[1]),
            *(placed.max_rejects, how.once, self._outage),
        )
        self.groups = [Group(name, state.store(name), self.feed, self._backlog) for name in served]
        self._kept_house = self._pruned = time.monotonic()
        self._open_intake()
        ending.callback(lambda: self.intake.close())
        if how.metrics_port is not None:
            from rowmill.feeds import metrics

            ending.enter_context(metrics.published(state, served, how.metrics_port, run))

    def _open_intake(self) -> None:
        with failing_as(RunError, self.owner):
            self.intake = self.source.intake(self.reading)

    def _backlog(self, group: str) -> int:
        return self.intake.backlog().get(group, 0)

    def _outage(self, cause: str | None) -> None:
        for group in self.groups:
            group.outage(self.owner.name, cause)

    def loop(self) -> None:
        self.run.log(
            "info",
            "",
            f"{self.run.name} is reading {self.run.paths.get(self.owner.name, '')}".strip(),
        )
        heard = None
        while True:
            if (bells := self._bells()) != heard:
                heard = bells
                self._obey()
            was_busy = self._pump(self._until_interrupted(heard))
            if self.how.once and not self.intake.is_expecting and heard == self._bells():
                break
            if self._is_due(_HOUSEKEEPING_WHEN_BUSY if was_busy else _HOUSEKEEPING_WHEN_IDLE):
                self._keep_house(closing=False)
            self.run.stopping.sleep(0 if was_busy else float(self.source.every))
        self._keep_house(closing=True)

    def _is_due(self, seconds: float) -> bool:
        return time.monotonic() - self._kept_house >= seconds

    def _keep_house(self, *, closing: bool) -> None:
        prunes = closing or time.monotonic() - self._pruned >= _HOUSEKEEPING_WHEN_BUSY
        for group in self.groups:
            group.keep_house(closing=closing)
            if prunes:
                group.prune(self.intake.is_present)
        self._kept_house = time.monotonic()
        self._pruned = self._kept_house if prunes else self._pruned

    def _bells(self) -> list[str]:
        return [group.store.fact("bell") for group in self.groups]

    def _until_interrupted(self, heard: list[str] | None) -> Iterator[Batch]:
        with failing_as(RunError, self.owner):
            for batch in self.intake.batches():
                yield batch
                is_mid_file = self.source.judges and not batch.stretches[-1].outcome
                is_time = self._is_due(_HOUSEKEEPING_WHEN_BUSY) and not is_mid_file
                if is_time or self._bells() != heard:
                    return

    def _obey(self) -> None:
        """Do what a crash has left undone, and what an operator has asked for."""
        if resetting := [group for group in self.groups if group.store.orders("reset")]:
            self.intake.close()
            for group in resetting:
                group.load()
            self._open_intake()
        for group in self.groups:
            group.deliver()
        self._pump(Resubmitter(self.reading, self._entries()).batches())
        for group in self.groups:
            group.deliver()

    def _entries(self) -> dict[tuple[str, str], Mapping[str, str]]:
        entries: dict[tuple[str, str], Mapping[str, str]] = {
            (name, Stage.DELIVERY): outlet.types for name, outlet in self.feed.outlets.items()
        }
        for name, start in self.feed.starts.items():
            entries[name, Stage.STEP] = {c: start.types[c] for c in self.evaluator.columns(start)}
        return entries | {(self.owner.name, Stage.SOURCE): self.source.extra_columns}

    def _pump(self, batches: Iterable[Batch]) -> bool:
        """Commit the batches, and say whether there were any."""
        count = 0

        def stamped() -> Iterator[tuple[Batch, int, Mapping[str, Version]]]:
            nonlocal count
            for count, batch in enumerate(batches, 1):  # noqa: B007
                yield batch, clock(), self.profiles.current()

        pipeline.in_order(stamped(), self._carry, self.pool, self.workers + 1, self.run.stopping)
        self.run.origins.clear()
        return count > 0

    def _carry(
        self, item: tuple[Batch, int, Mapping[str, Version]], number: int, turns: pipeline.Turns
    ) -> None:
        batch, now, profiles = item
        feed, names, started = self.feed, self.source.grouping.names, time.perf_counter()
        start = feed.starts[batch.step] if batch.step else feed.scan
        exits = feed.rejecting[batch.step].exits if batch.step in feed.rejecting else {}
        sharing = partial(Share, origins=self.run.origins, wording=self.source.wording)
        shares = {
            group: sharing(
                batch, group.name, names.index(group.name), columns=self.evaluator.columns(start)
            )
            for group in self.groups
            if any(group.name in each.lines for each in batch.stretches)
        }
        works = {
            group: Work(group.remembered, share.rows, Memory(now=now, profiles=profiles))
            for group, share in shares.items()
        }
        blocked = [exits[port][0] for port in batch.exits if port in exits]
        self.evaluator.run(works.values(), start, blocked, number, turns)
        with turns.at("commit", number):
            self.run.stopping.check()  # A stopped Python function leaves a batch unfinished.
            for group, work in works.items():
                group.commit(work, shares[group])
                group.deliver()
            for stretch in batch.stretches:
                self._ended(stretch)
        rows, seconds = sum(map(len, batch.stretches)), time.perf_counter() - started
        self.run.log("debug", "", f"a batch of {counted(rows, 'row')} took {seconds:.3f} s")

    def _ended(self, stretch: Stretch) -> None:
        if stretch.then:
            with failing_as(RunError, self.owner):
                stretch.then()
        if stretch.outcome:
            level = "warning" if stretch.note else "info"
            name = next(iter(stretch.lines.values())).name
            self.run.log(level, name, _told(stretch, list(stretch.lines.values())))

    def summary(self, seconds: float) -> Summary:
        totals: Counter[str] = sum((group.totals for group in self.groups), Counter())
        written = {name: totals[f"{name}.written"] for name in self.feed.outlets}
        rejected = {n: count for n in self.feed.rejecting if (count := totals[f"{n}.rejected"])}
        paths = {step: self.run.masked(path) for step, path in self.run.paths.items()}
        return Summary({self.owner.name: totals["read"]}, written, rejected, {}, paths, seconds)


def _told(stretch: Stretch, lines: Sequence[Line]) -> str:
    if stretch.note:
        verdict = "a duplicate" if stretch.outcome == Outcome.DUPLICATE else "set aside"
        return f"{verdict}: {stretch.note}"
    names = ("read", "passed", "filtered", "rejected")
    return ", ".join(f"{sum(getattr(line, name) for line in lines):,} {name}" for name in names)
