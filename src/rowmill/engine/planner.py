"""Ask each step for its operations, and wire their outputs and rejects together."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from rowmill.engine import counting
from rowmill.engine.failures import failing_as
from rowmill.model import batches, schema, session
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.functions import Function
from rowmill.model.operations import Operation, Owner
from rowmill.model.query import NOT_IN_A_FEED, NeedsData, Query, StepContext, combine, last_fork
from rowmill.model.resolve import Output, Placed
from rowmill.model.schema import ORIGIN, REASON
from rowmill.model.step import MAIN, REJECTS, Source, Transform

Fetcher = Callable[[list[Operation], Operation, Collection[Operation], int | None], pa.Table | None]
"""Given all operations so far: computes one, keeps those still open, and returns its rows."""


@dataclass
class Plan:
    operations: list[Operation] = field(default_factory=list)
    streams: dict[Output, Query] = field(default_factory=dict)
    fetched: list[Operation] = field(default_factory=list)
    """Rows that steps asked for and, this being the check, were planned without."""
    unchecked: list[str] = field(default_factory=list)
    """Steps that cannot be checked until rows are read."""
    counts: counting.Counts = field(default_factory=counting.Counts)
    functions: set[Function] = field(default_factory=set)
    """Those of the user's that its expressions may call."""

    @property
    def provisional(self) -> bool:
        return bool(self.fetched or self.unchecked)


class Planner:
    """With no `fetcher` this is the check: it binds every step, and reads no rows."""

    def __init__(
        self,
        steps: Sequence[Placed],
        run: RunContext,
        *,
        read: Collection[Output] = (),
        trace: bool = False,
        fetcher: Fetcher | None = None,
    ) -> None:
        self.steps, self.run, self.trace, self.fetcher = steps, run, trace, fetcher
        self.readers = Counter([*read, *(each for step in steps for each in step.reads())])
        self.plan = Plan(functions={f for each in steps for f in each.bindings.functions.values()})

    def build(self) -> Plan:
        for placed in self.steps:
            try:
                if not all(each in self.plan.streams for each in placed.reads()):
                    raise NeedsData
                with failing_as(CheckError, Owner(placed.name, placed.where)):
                    self._add(placed)
            except NeedsData:
                self.plan.unchecked.append(placed.name)
        return self.plan

    def _add(self, placed: Placed) -> None:
        ports = self.ports_read(placed)
        context = self.context_of(placed, ports)
        if isinstance(placed.step, Source):
            outputs: Mapping[str, Query] = {MAIN: placed.step.read(context)}
        else:
            assert isinstance(placed.step, Transform)
            rows = self._prepare(context.input(placed.source), placed, ports)
            result = placed.step.query(rows)
            outputs = {MAIN: result} if isinstance(result, Query) else result

        outputs = {port: rows for port, rows in outputs.items() if port in ports or port == MAIN}
        if REJECTS in ports:
            outputs[REJECTS] = self.rejects_of(context, placed, outputs[MAIN])
        for port, rows in outputs.items():
            output = Output.of(placed.name, port)
            self.plan.streams[output] = self.leave(rows, output)

    def ports_read(self, placed: Placed) -> set[str]:
        return {each.port for each in self.readers if each.step == placed.name}

    def context_of(self, placed: Placed, ports: Collection[str]) -> "PlanningContext":
        owner = Owner(placed.name, placed.where)
        context = PlanningContext(
            self.run, owner, placed.bindings, ports, self.plan.operations, placed.writes
        )
        context.planner, context.max_rejects = self, placed.max_rejects
        context.entries = [(each, self._enter(each, context)) for each in placed.reads()]
        self.readers.subtract(placed.reads())
        return context

    def _enter(self, stream: Output, context: StepContext) -> Query:
        """An operation of the step's own, so that each use of a stream is told apart."""
        rows = self.plan.streams[stream].within(context)
        return rows.select(rows.columns.keys())

    def _prepare(self, rows: Query, placed: Placed, ports: Collection[str]) -> Query:
        context = rows.context
        for name in (each for each in placed.new if schema.find(each, rows.columns)):
            raise CheckError(f"its input has a column {name} already; rename one of the two")
        rows = (rows.numbered() if len(ports) > 1 else rows).rejectable()
        if REJECTS in ports and isinstance(placed.max_rejects, str):
            rows = rows.apply(counting.Count(self.plan.counts.received, placed.name))
        assert isinstance(context, PlanningContext)
        context.prepared = rows
        return rows

    def rejects_of(self, context: "PlanningContext", placed: Placed, main: Query) -> Query:
        points = context.rejected
        if not points:
            start = context.prepared or main
            context.originals = context.originals or {name: name for name in start.columns}
            points = [
                context.gather([], f"FROM {session.empty({**start.types, REASON: schema.TEXT})}")
            ]
        rows = points[0] if len(points) == 1 else _merged(points)
        if ORIGIN not in rows.types:
            rows = rows.compute({ORIGIN: "CAST(NULL AS BIGINT)"})
        file, line = context.hidden("file"), context.hidden("line")
        tally = counting.Rejects(self.plan.counts, placed, self.run.origins, file, line)
        rows = rows.apply(tally, tally.uses, {file: schema.TEXT, line: schema.INTEGER})
        columns = dict(context.originals)
        for name, source in (("reason", REASON), ("file", file), ("line", line)):
            name = placed.reject_prefix + name
            while schema.find(name, columns):
                name = f"reject_{name}"
            columns[name] = source
        return rows.select(columns)

    def leave(self, rows: Query, output: Output) -> Query:
        lasting = [c for c in rows.types if c == ORIGIN or c.startswith(schema.POSITION)]
        rows = rows.only({column: column for column in (*rows.columns, *lasting)})
        rows = self.counted(rows, str(output))
        return rows.numbered() if self.readers[output] > 1 else rows

    def counted(self, rows: Query, name: str) -> Query:
        return rows.apply(counting.Count(self.plan.counts.traced, name)) if self.trace else rows


class WatchingPlanner(Planner):
    def counted(self, rows: Query, name: str) -> Query:
        return rows.apply(counting.Watch(self.plan.counts.watched, name))


def _merged(points: list[Query]) -> Query:
    hidden = [each.select([]) for each in points]
    has_origin = all(ORIGIN in each.types for each in points)
    return combine(hidden, last_fork(points) or (ORIGIN if has_origin else None))


class PlanningContext(StepContext):
    planner: Planner
    entries: list[tuple[Output, Query]]
    prepared: Query | None = None
    _taken: tuple[Query, ...] = ()
    _too_large: tuple[Query, ...] = ()
    """Rows that were computed but not handed over, so that the step will read them as a stream."""

    def input(self, reference: object) -> Query:
        rows = next(r for ref, r in self.entries if ref == reference and r not in self._taken)
        self._taken += (rows,)
        return rows

    def fetch_small(
        self, rows: Query, at_most: int | None, keeping: Query | None = None
    ) -> pa.Table | None:
        planner = self.planner
        if rows.is_endless:
            raise CheckError(NOT_IN_A_FEED)
        if planner.fetcher is None:
            planner.plan.fetched.append(rows.operation)
            return batches.empty(session.arrow_schema(rows.types))
        behind = ancestors([rows.operation])
        still_open = [
            *(stream for ref, stream in planner.plan.streams.items() if planner.readers[ref] > 0),
            *(entry for _, entry in self.entries if entry.operation not in behind),
            *self.rejected,
            *self._too_large,
            *([keeping] if keeping else []),
            *([self.prepared] if self.prepared and self.prepared.operation not in behind else []),
        ]
        kept = [each.operation for each in still_open]
        table = planner.fetcher(self.operations, rows.operation, kept, at_most)
        self._too_large += (rows,) if table is None else ()
        return table

    def require_data(self) -> None:
        if any(rows.is_endless for _, rows in self.entries):
            raise CheckError(NOT_IN_A_FEED)
        if self.planner.fetcher is None:
            raise NeedsData


def ancestors(
    operations: Collection[Operation], done: Collection[Operation] = ()
) -> set[Operation]:
    """These operations and all that they read, as far back as any that are done."""
    found: set[Operation] = set()
    pending = list(operations)
    while pending:
        operation = pending.pop()
        if operation not in found and operation not in done:
            found.add(operation)
            pending.extend(operation.inputs)
    return found
