"""Plan a feed: as a flow is planned, but with taps where the feed must see the rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rowmill.engine.planner import Planner, PlanningContext
from rowmill.feeds.decoding import BYTES_AS_READ, HEAD, TEXT_AS_READ
from rowmill.feeds.outlets import Outlet, Tap
from rowmill.feeds.sinks import outlet_of
from rowmill.feeds.source import FeedSource, Inlet
from rowmill.model import schema
from rowmill.model.errors import CheckError
from rowmill.model.memory import Stateful
from rowmill.model.operations import Apply, Gather, Operation, Scan, Scope
from rowmill.model.query import NOT_IN_A_FEED, Query, last_fork
from rowmill.model.resolve import Output, Placed
from rowmill.model.schema import ORIGIN, REASON
from rowmill.model.step import MAIN, REJECTS, Sink, Transform

_INSTEAD = {
    "unique": "deduplicate",
    **dict.fromkeys(["group_by", "window", "sequence"], "aggregate"),
    **dict.fromkeys(["lookup_database", "query_database", "call_http"], "lookup_profile"),
    **dict.fromkeys(["python_batches", "javascript"], "python_rows or python_keyed"),
    "python_rows": "python_rows with `adds` or `columns`",
}


@dataclass
class Taps:
    """Where to find the rows that a step rejects, and where to put them in again."""

    start: Operation
    """What the step reads; or the source itself."""
    points: list[Tap]
    is_read: bool
    """Whether another step reads those rejects too."""
    entry: Tap | None = None
    """On `start`, unless that is the source."""
    position: str = ""
    """The column with each row's place at the entry."""
    exits: dict[str, tuple[Operation, Tap]] = field(default_factory=dict)
    """The outputs that a rejected row may reach all the same."""


class FeedPlanner(Planner):
    inlet: Inlet
    scan: Operation

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.taps: dict[str, Taps] = {}
        """For every step, as one that rejects nothing now may have done before an edit."""
        self.limits: dict[str, int] = {}
        self.outlets: dict[str, Outlet] = {}
        self.stateful: dict[str, Stateful] = {}
        """The processors that keep tables, by step."""
        self.passing: dict[str, Tap] = {}
        """The sinks that rows reach without having been turned away."""
        self.live: set[Operation] = set()
        self._on_the_way: set[Output] = set()

    def _add(self, placed: Placed) -> None:
        inputs = [self.plan.streams[each] for each in placed.reads()]
        if not isinstance(placed.step, FeedSource) and not any(each.is_endless for each in inputs):
            super()._add(placed)
            return
        is_judged = isinstance(placed.step, FeedSource) and placed.step.judges
        if placed.max_rejects is not None and not is_judged:
            if isinstance(placed.max_rejects, str):
                raise CheckError("here `max_rejects` is a count of the rejects that may be held")
            self.limits[placed.name] = placed.max_rejects
        first, read = len(self.plan.operations), self.ports_read(placed)
        context = self.context_of(placed, {*read, REJECTS})
        try:
            add = self._add_source if isinstance(placed.step, FeedSource) else self._add_step
            self.taps[placed.name] = add(placed, context, read)
            self._check(self.plan.operations[first:], placed)
        except CheckError as error:
            if error.cause == NOT_IN_A_FEED and placed.step.kind in _INSTEAD:
                error.cause += f"; use {_INSTEAD[placed.step.kind]}"
            raise

    def _add_source(self, placed: Placed, context: PlanningContext, read: Collection[str]) -> Taps:
        assert isinstance(placed.step, FeedSource)
        rows = placed.step.read(context)
        scan = next(each for each in reversed(self.plan.operations) if isinstance(each, Scan))
        assert isinstance(scan.reader, Inlet)
        self.scan, self.inlet = scan, scan.reader
        self._on_the_way.add(Output.of(placed.name))
        self._publish(placed, context, {MAIN: rows}, read)
        kept = [ORIGIN, REASON, TEXT_AS_READ, BYTES_AS_READ, HEAD, *placed.step.extra_columns]
        return Taps(scan, [Tap.on(each, kept) for each in context.rejected], REJECTS in read)

    def _add_step(self, placed: Placed, context: PlanningContext, read: Collection[str]) -> Taps:
        start, is_read = context.input(placed.source), REJECTS in read
        if not start.is_endless:
            raise CheckError("the feed's rows must be its main input")
        context.prepared = start.rejectable() if is_read else start.numbered()
        outputs = self._outputs(placed, context.prepared, read)
        exits = self._publish(placed, context, outputs, read)
        if self._on_the_way.intersection(placed.reads()):
            ways = set(exits) - set(placed.step.asides)
            self._on_the_way |= {Output.of(placed.name, port) for port in ways}
        position = last_fork([context.prepared]) or ""
        points = [Tap.on(each, [ORIGIN, REASON, position]) for each in context.rejected]
        taps = Taps(start.operation, points, is_read, Tap.on(start, [ORIGIN]), position)
        if points or isinstance(placed.step, Sink):
            taps.exits = {port: (e.operation, Tap.on(e, [position])) for port, e in exits.items()}
        return taps

    def _outputs(self, placed: Placed, rows: Query, read: Collection[str]) -> Mapping[str, Query]:
        if not isinstance(placed.step, Sink):
            assert isinstance(placed.step, Transform)
            result = placed.step.query(rows)
            return {MAIN: result} if isinstance(result, Query) else result
        self.outlets[placed.name] = outlet_of(placed, rows, self.inlet.source, read)
        if placed.source in self._on_the_way:
            self.passing[placed.name] = Tap.on(rows, [ORIGIN])
        return {MAIN: rows}

    def _publish(
        self,
        placed: Placed,
        context: PlanningContext,
        outputs: Mapping[str, Query],
        read: Collection[str],
    ) -> dict[str, Query]:
        """Offer the step's streams to later steps. Gives those that are read, but its rejects."""
        outputs = {port: rows for port, rows in outputs.items() if port in read or port == MAIN}
        if not all(rows.is_endless for rows in outputs.values()):
            raise CheckError(NOT_IN_A_FEED)
        if REJECTS in read:
            unlimited = replace(placed, max_rejects=None)
            outputs[REJECTS] = self.rejects_of(context, unlimited, outputs[MAIN])
        for port, rows in outputs.items():
            output = Output.of(placed.name, port)
            outputs[port] = self.plan.streams[output] = self.leave(rows, output)
        return {port: outputs[port] for port in outputs if port in read and port != REJECTS}

    def _check(self, operations: Sequence[Operation], placed: Placed) -> None:
        """Refuse what would give other results in other batches."""
        for operation in operations:
            if self.live.isdisjoint(operation.inputs) and schema.RECORD not in operation.types:
                continue
            if operation is not self.scan and not self._suits(operation):
                raise CheckError(NOT_IN_A_FEED)
            self.live.add(operation)
            processor = operation.processor if isinstance(operation, Apply) else None
            if isinstance(processor, Stateful) and processor.tables:
                self.stateful[placed.name] = processor

    def _suits(self, operation: Operation) -> bool:
        if isinstance(operation, Gather):
            sides = operation.inputs[1:]
            is_by_piece = operation.piecewise and self.live.isdisjoint(sides)
            return bool(operation.merges_by or not operation.inputs or is_by_piece)
        if isinstance(operation, Apply) and operation.processor.endless is not None:
            return operation.processor.endless
        return operation.scope is Scope.ROW and not isinstance(operation, Scan)
