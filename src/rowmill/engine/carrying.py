"""Take the batches of one pass through its stages."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from rowmill.engine import pipeline
from rowmill.engine.counting import Counts
from rowmill.engine.failures import failing_as
from rowmill.engine.fusion import Fused
from rowmill.engine.layout import Branch
from rowmill.model import batches, session
from rowmill.model.context import RunContext
from rowmill.model.errors import RunError
from rowmill.model.operations import Apply, Number, Operation, Part, Scan, Scope, Write


@dataclass
class Carrier:
    root: Branch
    run: RunContext
    counts: Counts
    keep: Callable[[Operation, pa.Table], None]
    """Gets, in order, the batches that are to be stored."""
    first: int = 0
    """The number of its first batch, if others of the pass are carried elsewhere."""

    def carry(self, parts: Generator[Part, None, None], pool: Executor, window: int) -> None:
        tree = list(self.root.walk())
        applies = [each.stage for each in tree[1:] if isinstance(each.stage, Apply)]
        with ExitStack() as closing:
            for stage in (each.stage for each in tree):
                if isinstance(stage, Write) and stage.writer.counted:
                    self.counts.written[stage.owner.name] += 0
            for apply in applies:
                with failing_as(RunError, apply.owner):
                    apply.processor.open()
                closing.callback(_close, apply)
            closing.callback(parts.close)
            if self._is_counted:
                self.counts.read[self.root.last.owner.name] += 0
            pipeline.in_order(parts, self._one, pool, window, self.run.stopping)
            for apply in applies:
                with failing_as(RunError, apply.owner):
                    apply.processor.finish()

    @property
    def _is_counted(self) -> bool:
        return isinstance(self.root.stage, Scan) and self.root.stage.counted

    def _one(self, part: Part, number: int, turns: pipeline.Turns) -> None:
        root, source = self.root, self.root.last
        with failing_as(RunError, source.owner):
            batch = _conformed(part.load(), source, root.columns)
        if self._is_counted:
            with turns.at(source, number):
                name = source.owner.name
                self.counts.read[name] += len(batch)
                self.run.reporter.progress(name, self.counts.read[name], part.progress)
        pending: list[tuple[Branch, pa.Table | None]] = [(root, batch)]
        while pending:
            branch, rows = pending.pop()
            with failing_as(RunError, branch.last.owner):
                if branch is not root:
                    rows = self._through(branch, rows, number, turns)
                if branch.stored is not None:
                    with turns.at(branch, number):
                        if rows:
                            self.keep(branch.last, rows.select(branch.stored))
            pending.extend((each, rows) for each in reversed(branch.branches))

    def _through(
        self, branch: Branch, rows: pa.Table | None, number: int, turns: pipeline.Turns
    ) -> pa.Table | None:
        """A stage's output for a batch. With no rows it is not called, but the turn is taken."""
        stage = branch.stage
        if isinstance(stage, Fused):
            return stage.process(rows, self.run.origins) if rows else None
        assert stage
        if rows:
            needs = stage.needs(frozenset(branch.columns))
            order = stage.types if isinstance(stage, Write) else stage.input.types
            rows = rows.select([name for name in order if name in needs])
        if isinstance(stage, Number):
            start = (self.first + number) << 32
            return rows and rows.append_column(stage.column, batches.counting(len(rows), start))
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


def parts_of(root: Branch, stored: Callable[[], Iterator[pa.Table]]) -> Generator[Part, None, None]:
    """Those of its reader, or else of the tables that a store gives."""
    with failing_as(RunError, root.last.owner):
        if isinstance(root.stage, Scan):
            yield from root.stage.reader.parts(root.columns)
        else:
            yield from (Part(partial(lambda loaded: loaded, table)) for table in stored())


def _close(apply: Apply) -> None:
    with failing_as(RunError, apply.owner):
        apply.processor.close()


def _conformed(batch: pa.Table, operation: Operation, columns: list[str]) -> pa.Table:
    return session.conformed(batch.select(columns), operation.types)
