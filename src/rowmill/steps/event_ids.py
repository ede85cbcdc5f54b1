"""An id for each row that follows from its place in the input."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, schema, sql
from rowmill.model.digests import Digests, Segments
from rowmill.model.memory import Memory, Stateful
from rowmill.model.operations import Scope
from rowmill.model.origins import Origins
from rowmill.model.query import Query
from rowmill.model.schema import ORIGIN, TEXT


def with_event_ids(rows: Query, into: str, counter: str | None = None) -> Query:
    """The rows with 32 hexadecimal digits each. `counter` counts them, under the step's name."""
    schema.ensure_distinct([*rows.columns, into])
    context, place = rows.context, rows.context.hidden("place")
    name = context.owner.name
    placing = _Places(context.run.origins, place, counter and f"{name}.{counter}")
    scope = sql.literal(f"{context.run.name}\n{name}\n")
    return rows.apply(placing, [ORIGIN], {place: TEXT}).compute({into: f"md5({scope} || {place})"})


@dataclass
class _Places(Stateful):
    origins: Origins
    column: str
    counter: str | None
    scope = Scope.ROW

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        origins = batches.numbers(batch[ORIGIN]).view(np.uint64)
        segments = Segments(Digests(np.zeros_like(origins), origins))
        # One record may have become several rows.
        turns = (np.arange(len(batch)) - segments.starts[segments.of_row])[segments.places]
        numbers = self.origins.split(batch[ORIGIN])[1], batches.integers(turns)
        texts = (
            self.origins.identities(batch[ORIGIN]),
            *(each.cast(pa.string()) for each in numbers),
        )
        if self.counter:
            memory.counts[self.counter] += len(batch)
        places = pc.binary_join_element_wise(*texts, batches.text("\n"), null_handling="replace")
        return batch.append_column(self.column, places)
