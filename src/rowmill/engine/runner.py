"""Carry out planned operations on this machine."""

import os
from collections.abc import Collection, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from functools import partial

import pyarrow as pa

from rowmill.engine import pipeline
from rowmill.engine.counting import Counts
from rowmill.engine.failures import failing_as
from rowmill.engine.fusion import Fused
from rowmill.engine.layout import Branch, Layout
from rowmill.engine.planner import ancestors
from rowmill.engine.store import Store
from rowmill.model import batches, session
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.functions import Function, stop_when
from rowmill.model.operations import Apply, Gather, Number, Operation, Part, Scan, Scope, Write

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
        self._store = Store(run, stored * 3 // 4, self._workers, functions)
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
            parts = list(self._store.read(target, list(target.types)))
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
        tree = list(_walk(root))
        applies = [each.stage for each in tree[1:] if isinstance(each.stage, Apply)]
        with ExitStack() as closing:
            for branch in tree:
                with failing_as(RunError, branch.last.owner):
                    if branch.stored is not None:
                        self._store.create(branch.last, branch.stored)
                    if isinstance(branch.stage, Write) and branch.stage.writer.counted:
                        self.counts.written[branch.last.owner.name] += 0
            for apply in applies:
                with failing_as(RunError, apply.owner):
                    apply.processor.open()
                closing.callback(_close, apply)
            parts = self._parts(root)
            closing.callback(parts.close)
            work = partial(self._carry, root)
            pipeline.in_order(parts, work, self._pool, self._workers + 1, self._run.stopping)
            for apply in applies:
                with failing_as(RunError, apply.owner):
                    apply.processor.finish()
        for branch in tree:
            with failing_as(RunError, branch.last.owner):
                self._store.flush(branch.last)

    def _parts(self, root: Branch) -> Generator[Part, None, None]:
        operation = root.last
        with failing_as(RunError, operation.owner):
            if operation in self._done:
                tables = self._store.read(operation, root.columns)
            elif isinstance(operation, Gather):
                tables = self._store.gather(operation, root.columns)
            else:
                assert isinstance(operation, Scan)
                if operation.counted:
                    self.counts.read[operation.owner.name] += 0
                yield from operation.reader.parts(root.columns)
                return
            for table in tables:
                yield Part(partial(lambda loaded: loaded, table))

    def _carry(self, root: Branch, part: Part, number: int, turns: pipeline.Turns) -> None:
        """Take one batch through every stage of a pass."""
        source = root.last
        with failing_as(RunError, source.owner):
            batch = _conformed(part.load(), source, root.columns)
        if isinstance(source, Scan) and source.counted and source not in self._done:
            with turns.at(source, number):
                name = source.owner.name
                self.counts.read[name] += len(batch)
                self._run.reporter.progress(name, self.counts.read[name], part.progress)
        pending: list[tuple[Branch, pa.Table | None]] = [(root, batch)]
        while pending:
            branch, rows = pending.pop()
            with failing_as(RunError, branch.last.owner):
                if branch is not root:
                    rows = self._through(branch, rows, number, turns)
                if branch.stored is not None:
                    with turns.at(branch, number):
                        if rows:
                            self._store.append(branch.last, rows.select(branch.stored))
            pending.extend((each, rows) for each in reversed(branch.branches))

    def _through(
        self, branch: Branch, rows: pa.Table | None, number: int, turns: pipeline.Turns
    ) -> pa.Table | None:
        """A stage's output for a batch. With no rows it is not called, but the turn is taken."""
        stage = branch.stage
        if isinstance(stage, Fused):
            return stage.process(rows, self._run.origins) if rows else None
        if rows:
            needs = stage.needs(frozenset(branch.columns))
            order = stage.types if isinstance(stage, Write) else stage.input.types
            rows = rows.select([name for name in order if name in needs])
        if isinstance(stage, Number):
            return rows and rows.append_column(
                stage.column, batches.counting(len(rows), number << 32)
            )
        if isinstance(stage, Write):
            rendered = stage.writer.render(rows) if rows else None
            with turns.at(stage, number):
                if rows:
                    stage.writer.write(rendered)
                if rows and stage.writer.counted:
                    self.counts.written[stage.owner.name] += len(rows)
            return None
        assert isinstance(stage, Apply)
        with nullcontext() if stage.scope is Scope.ROW else turns.at(stage, number):
            rows = stage.processor.process(rows) if rows else None
        return rows and _conformed(rows, stage, branch.columns)


def _close(apply: Apply) -> None:
    with failing_as(RunError, apply.owner):
        apply.processor.close()


def _walk(root: Branch) -> Iterator[Branch]:
    pending = [root]
    while pending:
        yield (branch := pending.pop())
        pending.extend(reversed(branch.branches))


def _conformed(batch: pa.Table, operation: Operation, columns: list[str]) -> pa.Table:
    return session.conformed(batch.select(columns), operation.types)
