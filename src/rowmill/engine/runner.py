"""Carry out planned operations on this machine."""

import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pyarrow as pa

from rowmill.engine.carrying import Carrier, parts_of
from rowmill.engine.counting import Counts
from rowmill.engine.failures import failing_as
from rowmill.engine.layout import Branch, Layout
from rowmill.engine.planner import ancestors
from rowmill.engine.store import Store
from rowmill.model import batches, session
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.functions import Function, stop_when
from rowmill.model.operations import Gather, Operation, Write

_MB = 1_000_000
_BASE_MEMORY = 200 * _MB
"""Python and the libraries."""
_WORKER_MEMORY = 60 * _MB
"""A batch, in all the forms it takes on its way."""
MIN_MEMORY = 400 * _MB
_DEFAULT_MEMORY = 2000 * _MB


def cores() -> int:
    known = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return known or 1


class Runner:
    """Use it in a `with` block: unless `commit` has succeeded by the end, all is undone."""

    def __init__(
        self, run: RunContext, counts: Counts, memory: int | None, functions: Collection[Function]
    ) -> None:
        spare = (memory or _DEFAULT_MEMORY) - _BASE_MEMORY
        self._workers = max(1, min(cores(), spare // 2 // _WORKER_MEMORY))
        stored = spare - self._workers * _WORKER_MEMORY
        # DuckDB's limit leaves out some of what it holds, such as the rows on their way out.
        self._memory = stored * 3 // 4
        self._store = Store(run, self._memory, self._workers, functions)
        self._pool = ThreadPoolExecutor(self._workers, "rowmill", stop_when, (run.stopping,))
        self._run = run
        self._done: set[Operation] = set()
        self._writes: list[Write] = []
        self._committed = False
        self.counts = counts

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        with ExitStack() as ending:
            ending.callback(self._store.close)
            for write in self._writes:
                ending.callback(write.writer.close)
            for write in [] if self._committed else self._writes:
                ending.callback(write.writer.abort)

    def fetch(
        self,
        operations: list[Operation],
        target: Operation,
        still_open: Collection[Operation],
        at_most: int | None,
    ) -> pa.Table | None:
        """Compute one operation ahead of the rest, storing whatever the rest will read."""
        running = ancestors([target], self._done)
        essential = [each for each in operations if each.essential]
        later = ancestors([*essential, *still_open], self._done) - running
        keep = {target, *still_open, *(source for each in later for source in each.inputs)}
        self._execute([each for each in operations if each in running], keep)
        if at_most is not None and self._store.sizes[target] > at_most:
            return None
        with failing_as(RunError, target.owner):
            stored = self._store.read(target, list(target.types))
            parts = [session.conformed(part, target.types) for part in stored]
        return pa.concat_tables(parts or [batches.empty(session.arrow_schema(target.types))])

    def finish(self, operations: list[Operation]) -> None:
        """Compute everything that is left."""
        running = ancestors([each for each in operations if each.essential], self._done)
        self._execute([each for each in operations if each in running], ())

    def commit(self) -> None:
        self._writes.sort(key=lambda write: write.writer.turn)
        for write in self._writes:
            with failing_as(RunError, write.owner):
                write.writer.prepare()
        self._run.stopping.check()
        for write in self._writes:
            with failing_as(RunError, write.owner):
                write.writer.commit()
        self._committed = True

    def _execute(self, running: list[Operation], keep: Collection[Operation]) -> None:
        passes = Layout(running, [each for each in running if each in keep]).passes
        self._writes += [each for each in running if isinstance(each, Write)]
        for number, root in enumerate(passes, 1):
            self._pass(root)
            ahead = [each.last for each in passes[number:]]
            needed = {*keep, *ahead, *(source for each in ahead for source in each.inputs)}
            for operation in set(self._store.sizes) - needed:
                self._store.drop(operation)
        self._done.update(running)

    def _pass(self, root: Branch) -> None:
        for branch in root.walk():
            if branch.stored is not None:
                self._store.create(branch.last, branch.stored)
        if isinstance(root.stage, Gather):
            stored = partial(self._store.gather, root.stage, root.columns)
        else:
            stored = partial(self._store.read, root.last, root.columns)
        carrier = Carrier(root, self._run, self.counts, self._store.append)
        carrier.carry(parts_of(root, stored), self._pool, self._workers + 1)
