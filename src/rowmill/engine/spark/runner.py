"""Carry out planned operations on Spark."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from rowmill.engine.counting import Counts, Rejects
from rowmill.engine.failures import failing_as
from rowmill.engine.layout import Branch
from rowmill.engine.runner import Runner
from rowmill.engine.spark import shipping
from rowmill.engine.spark.cluster import Cluster
from rowmill.engine.spark.gathering import Gathering
from rowmill.engine.spark.pieces import Piece, divided, numbered, rows_in
from rowmill.engine.spark.placing import Placer, operations_of
from rowmill.engine.spark.segments import Segment
from rowmill.engine.spark.shelf import Shelf
from rowmill.engine.spark.supplies import Reading, Replaying, Supply
from rowmill.engine.spark.tasks import Outcome, Work
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.functions import Function
from rowmill.model.operations import Apply, Gather, Operation, Reach, Retyped, Scan, Write


class _Again(Exception):
    """What the tasks have done is dropped, and the stages are placed anew."""


class SparkRunner(Runner):
    def __init__(
        self, run: RunContext, counts: Counts, memory: int | None, functions: Collection[Function]
    ) -> None:
        super().__init__(run, counts, memory, functions)
        assert isinstance(run.cluster, Cluster)
        self._cluster, self._placer = run.cluster, Placer(functions)
        self._shelf = Shelf()
        self._store = self._shelf  # type: ignore[assignment]
        self._is_fetching = False
        self._said: set[tuple[str, str]] = set()
        self._settled: set[Scan] = set()

    def fetch(self, *args: Any, **kwargs: Any) -> pa.Table | None:
        """What is small is worked on at home, where it is wanted. Stages then carry it along."""
        self._is_fetching = True
        try:
            return super().fetch(*args, **kwargs)
        finally:
            self._is_fetching = False

    def _pass(self, root: Branch) -> None:
        self._shelf.tidy()
        if root.stage is None:
            pending = self._following(root, self._shelf.streams[root.last][1], root.branches)
        else:
            pending = [partial(self._supplied, root)]
        while pending:
            try:
                segment, stored = self._round(*pending[0]())
            except _Again:
                continue
            later = []
            for number, pieces in stored.items():
                branch = segment.originals[number]
                if branch.stored is not None:
                    self._shelf.put(branch.last, branch.stored, pieces)
                later += self._following(branch, pieces, segment.later.get(number, []))
            pending[:1] = later
        for stage in (each.stage for each in root.walk()):
            if isinstance(stage, Apply) and isinstance(stage.processor, Rejects):
                with failing_as(RunError, stage.owner):
                    stage.processor.finish()

    def _supplied(self, root: Branch) -> tuple[Branch, Supply]:
        stage = root.stage
        assert isinstance(stage, Scan | Gather)
        reach = self._placer.of(stage).reach
        with failing_as(RunError, stage.owner):
            if isinstance(stage, Scan):
                return root, self._read(stage, reach)
            collect = partial(self._collect, stage)
            sizes = self._run.batch_rows, self._tasks_for
            gathering = Gathering(root, self._shelf.streams, *sizes, self._stored, collect)
            is_small = self._tasks_for(gathering.pieces) == 1
            if reach is Reach.HOME or (is_small and self._is_fetching):
                return root, replace(gathering.in_one_place(), at_home=True, is_narrow=not is_small)
            return (root, gathering.in_one_place()) if is_small else gathering.shared()

    def _read(self, scan: Scan, reach: Reach) -> Supply:
        if reach is Reach.HOME:
            return Supply([Reading()], at_home=True, is_narrow=True)
        size, batch = scan.reader.size(), self._run.batch_bytes
        if self._is_fetching and size <= batch:
            return Supply([Reading()], at_home=True)
        spread = partial(self._cluster.spread, self._run.stopping)
        shares = scan.reader.shares(self._cluster.share_of(size, batch), spread)
        return Supply(list(map(Reading, shares or [None])))

    def _following(
        self, branch: Branch, pieces: list[Piece], waiting: list[Branch]
    ) -> list[Callable[[], tuple[Branch, Supply]]]:
        def supplied(child: Branch) -> tuple[Branch, Supply]:
            assert child.stage
            root = Branch(None, branch.last, branch.columns, None, [child])
            reach, tasks = self._placer.of(child.stage).reach, self._tasks_for(pieces)
            is_home = tasks == 1 and self._is_fetching
            if reach is Reach.HOME or is_home:
                return root, Supply([Replaying(pieces)], at_home=True, is_narrow=not is_home)
            if reach is Reach.ONE:
                return root, Supply([Replaying(pieces)], is_narrow=tasks > 1)
            unit = child.stage.writer.unit if isinstance(child.stage, Write) else 1
            return root, Supply(list(map(Replaying, divided(pieces, tasks, unit))))

        return [partial(supplied, child) for child in waiting]

    def _tasks_for(self, pieces: Sequence[Piece]) -> int:
        batches = -(-rows_in(pieces) // self._run.batch_rows)
        return self._cluster.tasks_for(sum(each.size for each in pieces), batches)

    def _stored(self, root: Branch, supply: Supply) -> list[Piece]:
        return self._round(root, supply)[1][0]

    def _round(self, root: Branch, supply: Supply) -> tuple[Segment, dict[int, list[Piece]]]:
        with failing_as(RunError, root.last.owner):
            folder = self._shelf.new_folder()
        segment = Segment(root, supply, self._placer, folder)
        work = Work(segment.root, supply.inlets, self._run, self.counts, [], self._memory, folder)
        if supply.at_home:
            work.functions = list(self._placer.given)
            outcomes = [Outcome(work.carry(0, iter(()), self._workers))]
        else:
            outcomes = self._sent(work, supply)
            self._absorb(segment, outcomes)
        stored = [n for n, each in enumerate(segment.root.walk()) if each.stored is not None]
        return segment, {n: numbered([p for e in outcomes for p in e.pieces[n]]) for n in stored}

    def _sent(self, work: Work, supply: Supply) -> list[Outcome]:
        tree = list(work.root.walk())
        own = operations_of(each.stage for each in tree)
        shipped = shipping.dumps(work, own)
        if called := self._placer.called_in(shipped):
            shipped = shipping.dumps(replace(work, functions=called), own)
        dealing = (shipping.dumps(deal), len(deal.hands)) if (deal := supply.dealing) else None
        label = ", ".join(dict.fromkeys(each.last.owner.name for each in tree))
        with failing_as(RunError, work.root.last.owner):
            return self._cluster.run(
                label, self._run.stopping, shipped, len(supply.inlets), dealing
            )

    def _absorb(self, segment: Segment, outcomes: list[Outcome]) -> None:
        stages = [each.stage for each in segment.originals]
        if stateful := {key for outcome in outcomes for key in outcome.stateful}:
            self._placer.stateful |= {stages[k] if isinstance(k, int) else k for k in stateful}
            raise _Again
        first = next((each.failure for each in outcomes if each.failure), None)
        if isinstance(first, Retyped) and isinstance(scan := stages[0], Scan):
            self._settle(scan)
        for outcome in outcomes:
            for name, counter in vars(outcome.counts).items():
                getattr(self.counts, name).update(counter)
            for said in outcome.said:
                if said not in self._said:
                    self._said.add(said)
                    self._run.say(*said)
            for number, stage in enumerate(stages):
                with failing_as(RunError, segment.originals[number].last.owner):
                    if isinstance(stage, Apply) and isinstance(stage.processor, Rejects):
                        stage.processor.note(outcome.first_rejects[number])
                    elif isinstance(stage, Write) and not outcome.failure:
                        stage.writer.adopt(outcome.files[number])
            if outcome.failure:
                raise outcome.failure
        if isinstance(scan := stages[0], Scan) and scan.counted:
            self._run.reporter.progress(scan.owner.name, self.counts.read[scan.owner.name], 1)

    def _settle(self, scan: Scan) -> None:
        """A task has met a value that puts a guess in doubt, which only all the rows can settle."""
        with failing_as(RunError, scan.owner):
            if scan.reader.settle():
                raise Retyped
        self._placer.stateful |= {scan} & self._settled
        self._settled.add(scan)
        raise _Again

    def _collect(self, operation: Operation, work: object, tasks: int) -> list[Any]:
        return self._cluster.run(
            operation.owner.name, self._run.stopping, shipping.dumps(work), tasks
        )
