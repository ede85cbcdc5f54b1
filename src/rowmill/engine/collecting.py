"""Cut a flow down to what leads to some streams, and keep their rows instead of writing any."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from rowmill.engine.execution import Enough
from rowmill.model import batches, session
from rowmill.model.expression import Bindings
from rowmill.model.handover import Kept
from rowmill.model.operations import Writer
from rowmill.model.query import Query
from rowmill.model.resolve import Output, Placed
from rowmill.model.step import Sink, write_with


class Collected(Writer):
    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self.types: dict[str, str] = {}
        self._batches: list[pa.Table] = []

    @classmethod
    def of(cls, kept: Kept) -> "Collected":
        rows = cls(None)
        rows.start(dict(kept.types))
        rows.write(kept.rows)
        return rows

    def start(self, types: dict[str, str]) -> None:
        self.types, self._batches = types, []

    def write(self, rendered: pa.Table) -> None:
        self._batches.append(rendered)
        if self.limit is not None and sum(map(len, self._batches)) >= self.limit:
            raise Enough

    @property
    def table(self) -> pa.Table:
        if not self.types:
            length = sum(map(len, self._batches))
            return batches.blank(length if self.limit is None else min(length, self.limit))
        whole = pa.concat_tables(self._batches or [batches.empty(session.arrow_schema(self.types))])
        return whole.slice(0, self.limit)


class _Collect(Sink):
    def __init__(self, into: Collected) -> None:
        self.__dict__["_into"] = into

    def write(self, rows: Query) -> None:
        self.__dict__["_into"].start(rows.columns)
        write_with(self.__dict__["_into"], rows, list(rows.columns))


def collecting(
    steps: Sequence[Placed], wanted: Sequence[Output], limit: int | None
) -> tuple[list[Placed], list[Output], list[Collected]]:
    """The steps to run; the outputs that the whole flow reads; and where the rows will be."""
    needed = {stream.step for stream in wanted}
    for placed in reversed(steps):
        needed.update(each.step for each in placed.reads() if placed.name in needed)
    kept = [replace(placed, writes=False) for placed in steps if placed.name in needed]
    read: list[Any] = [each for placed in steps for each in placed.reads() if each.step in needed]
    collected = [Collected(limit) for _ in wanted]
    ends = [
        Placed(f"rows of {stream} ({number})", _Collect(into), stream, Bindings())
        for number, (stream, into) in enumerate(zip(wanted, collected, strict=True), 1)
    ]
    return [*kept, *ends], read, collected
