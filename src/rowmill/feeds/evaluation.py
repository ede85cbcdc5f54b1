"""Take one batch through a feed's operations, for each group that has rows in it."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.engine.failures import failing_as
from rowmill.engine.fusion import Fused
from rowmill.engine.layout import Branch, Layout
from rowmill.engine.pipeline import Turns
from rowmill.engine.planner import ancestors
from rowmill.feeds.outlets import Tap
from rowmill.feeds.remembered import Remembered, Snapshot
from rowmill.model import batches, session, sql
from rowmill.model.errors import RunError
from rowmill.model.memory import Memory, Stateful
from rowmill.model.operations import Apply, Gather, Number, Operation, Scope
from rowmill.model.origins import Origins
from rowmill.model.schema import ORDINAL

_LEAST_EFFORT = 200_000
"""How many rows of state any batch may rewrite. Larger merges wait for a large batch, or a lull."""


@dataclass(eq=False)
class Work:
    """One group's share of a batch, and what comes of it."""

    remembered: Remembered
    rows: pa.Table | None
    memory: Memory
    """Has the batch's time, profiles and counts."""
    tapped: dict[Tap, Any] = field(default_factory=dict)
    snapshots: dict[str, Snapshot] = field(default_factory=dict)
    stored: dict[Operation, pa.Table] = field(default_factory=dict)

    @property
    def counts(self) -> Counter[str]:
        return self.memory.counts


Shares = Mapping[Work, pa.Table]
"""The rows of each group that has any."""


class Evaluator:
    def __init__(self, operations: list[Operation], origins: Origins) -> None:
        running = ancestors([each for each in operations if each.essential])
        self.operations = [each for each in operations if each in running]
        self.layout, self.origins = Layout(self.operations), origins
        self.fixed: dict[Operation, pa.Table] = {}
        """The rows of what the operations read from outside the feed's own stream."""

    def columns(self, operation: Operation) -> list[str]:
        """Those of its columns that anything reads."""
        return [name for name in operation.types if name in self.layout.wanted[operation]]

    def run(
        self,
        works: Collection[Work],
        start: Operation,
        blocked: Collection[Operation],
        number: int,
        turns: Turns,
    ) -> None:
        """The rows enter as the output of `start`. Every stage is visited, to take its turn."""
        for root in self.layout.passes:
            pending: list[tuple[Branch, Shares]] = [(root, {})]
            while pending:
                branch, shares = pending.pop()
                with failing_as(RunError, branch.last.owner):
                    if branch is not root:
                        shares = self._through(branch, shares, number, turns)
                    elif isinstance(root.stage, Gather):
                        shares = {work: self._gathered(root, work) for work in works}
                if branch.last is start:
                    shares = {work: work.rows.select(branch.columns) for work in works if work.rows}
                is_open = branch.last not in blocked
                shares = {work: rows for work, rows in shares.items() if rows and is_open}
                for work, rows in shares.items() if branch.stored is not None else ():
                    work.stored[branch.last] = rows
                pending.extend((each, shares) for each in reversed(branch.branches))

    def _through(self, branch: Branch, shares: Shares, number: int, turns: Turns) -> Shares:
        stage = branch.stage
        if isinstance(stage, Fused):
            return {work: stage.process(rows, self.origins) for work, rows in shares.items()}
        if isinstance(stage, Number):
            return {
                work: rows.append_column(stage.column, batches.counting(len(rows)))
                for work, rows in shares.items()
            }
        assert isinstance(stage, Apply)
        if isinstance(stage.processor, Tap):
            for work, rows in shares.items():
                work.tapped[stage.processor] = stage.processor.take(rows)
            return {}
        with nullcontext() if stage.scope is Scope.ROW else turns.at(stage, number):
            return {work: self._applied(stage, branch, work, rows) for work, rows in shares.items()}

    def _applied(self, stage: Apply, branch: Branch, work: Work, rows: pa.Table) -> pa.Table:
        processor, name = stage.processor, stage.owner.name
        needs = stage.needs(frozenset(branch.columns))
        rows = rows.select([column for column in stage.input.types if column in needs])
        if not isinstance(processor, Stateful):
            result = processor.process(rows)
        elif not processor.tables:
            result = processor.advance(rows, work.memory)
        else:
            own = work.remembered.memories[name]
            memory = replace(work.memory, tables=own.tables, marks=own.marks)
            result = processor.advance(rows, memory)
            processor.tidy(memory, max(_LEAST_EFFORT, 20 * len(rows)))
            work.snapshots[name] = Snapshot.of(memory)
        return result and session.conformed(result.select(branch.columns), stage.types)

    def _gathered(self, root: Branch, work: Work) -> pa.Table | None:
        gather = root.last
        assert isinstance(gather, Gather)
        inputs = [work.stored.get(each, self.fixed.get(each)) for each in gather.inputs]
        if not gather.merges_by:
            return _queried(gather, inputs, root.columns) if inputs and inputs[0] else None
        types = {name: gather.types[name] for name in (*root.columns, gather.merges_by)}
        tables = [batches.empty(session.arrow_schema(types))]
        tables += [t.select([n for n in types if n in t.column_names]) for t in inputs if t]
        rows = pa.concat_tables(tables, promote_options="default")
        rows = rows.take(pc.sort_indices(rows[gather.merges_by])) if len(tables) > 2 else rows
        return rows.select(root.columns)


def _queried(gather: Gather, inputs: list[Any], columns: list[str]) -> pa.Table:
    with closing(session.cursor().cursor()) as cursor:
        views = []
        for number, (source, rows) in enumerate(zip(gather.inputs, inputs, strict=True), 1):
            ordinals = batches.counting(len(rows))
            cursor.register(f"rows_{number}", rows.append_column(ORDINAL, ordinals))
            types = {name: source.types[name] for name in rows.column_names} | {ORDINAL: "BIGINT"}
            views.append(f"input_{number} AS {session.restored(types, f'rows_{number}')}")
        result = f"(WITH {', '.join(views)} FROM ({gather.query}))"
        query = f"SELECT {sql.names(columns)} FROM {result} ORDER BY {gather.order}"
        return cursor.sql(query).to_arrow_table()
