"""Carry batches from a feed's source to its sinks. For each group that has a share of one:

1. Its rows go through the steps, which add runs to their tables.
2. One transaction records the position, the runs, the counters, the rejects and the outbox.
3. The outbox is delivered, in a way that is safe to repeat.
4. A file that every group has finished is moved.

A start repeats 3 and 4. There is no other recovery, so a clean stop and `kill -9` are the same.
Batches overlap as in a flow: one may be at a stateful step while the one before it commits.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

from rowmill.engine import pipeline
from rowmill.engine.failures import failing_as
from rowmill.feeds.accounting import Share
from rowmill.feeds.evaluation import Evaluator, Work
from rowmill.feeds.group import Group
from rowmill.feeds.intake import Batch, Stretch
from rowmill.feeds.ledger import Outcome
from rowmill.feeds.planning import FeedPlanner
from rowmill.feeds.profiles import Profiles, Version
from rowmill.model.errors import RunError, counted
from rowmill.model.memory import Memory, clock


@dataclass(frozen=True)
class _Arrived:
    batch: Batch
    time: int
    profiles: Mapping[str, Version]


@dataclass
class Carrier:
    feed: FeedPlanner
    evaluator: Evaluator
    groups: Sequence[Group]
    profiles: Profiles
    pool: Executor
    at_once: int
    """How many batches may be under way."""
    carried: int = 0

    def carry_all(self, batches: Iterable[Batch]) -> bool:
        """Says whether there were any."""
        run, before = self.feed.run, self.carried
        arriving = (_Arrived(batch, clock(), self.profiles.current()) for batch in batches)
        pipeline.in_order(arriving, self._carry, self.pool, self.at_once, run.stopping)
        run.origins.clear()
        return self.carried > before

    def _carry(self, arrived: _Arrived, number: int, turns: pipeline.Turns) -> None:
        batch, run, started = arrived.batch, self.feed.run, time.perf_counter()
        step = self.feed.taps[batch.step or self.feed.scan.owner.name]
        shares = self._shares(batch, self.evaluator.columns(step.start))
        works = {
            group: Work(group.remembered, share.rows, Memory(arrived.time, arrived.profiles))
            for group, share in shares.items()
        }
        blocked = [step.exits[port][0] for port in batch.exits if port in step.exits]
        self.evaluator.run(works.values(), step.start, blocked, number, turns)
        with turns.at("commit", number):
            run.stopping.check()  # A Python function that was stopped has left rows out.
            for group, work in works.items():
                group.commit(work, shares[group])
                group.deliver()
            for stretch in batch.stretches:
                self._ended(stretch)
            self.carried += 1
        rows, seconds = sum(map(len, batch.stretches)), time.perf_counter() - started
        run.log("debug", "", f"a batch of {counted(rows, 'row')} took {seconds:.3f} s")

    def _shares(self, batch: Batch, columns: list[str]) -> dict[Group, Share]:
        source, origins = self.feed.inlet.source, self.feed.run.origins
        shares = {each: Share(batch, each.name, source, origins, columns) for each in self.groups}
        return {group: share for group, share in shares.items() if share.stretches}

    def _ended(self, stretch: Stretch) -> None:
        if stretch.then:
            with failing_as(RunError, self.feed.scan.owner):
                stretch.then()
        if not stretch.outcome:
            return
        lines, log = list(stretch.lines.values()), self.feed.run.log
        if stretch.note:
            verdict = "a duplicate" if stretch.outcome == Outcome.DUPLICATE else "set aside"
            log("warning", lines[0].name, f"{verdict}: {stretch.note}")
            return
        names = ("read", "passed", "filtered", "rejected")
        counts = (f"{sum(getattr(line, name) for line in lines):,} {name}" for name in names)
        log("info", lines[0].name, ", ".join(counts))
