"""Totals by key and bucket of time, which every row sees as they stand at that row."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.model import batches, schema, sql
from rowmill.model.digests import Digests, Segments
from rowmill.model.errors import CheckError
from rowmill.model.keyed_tables import STAMP, KeyedTable
from rowmill.model.memory import NEVER, Legend, Memory, Stateful, StateTable
from rowmill.model.operations import Test
from rowmill.model.options import ColumnNames, Expression, Positive
from rowmill.model.query import Query
from rowmill.model.schema import HIDDEN
from rowmill.model.step import MAIN, Ports, Transform, step
from rowmill.steps import buckets
from rowmill.steps.measures import Measure, Measuring, Part
from rowmill.steps.remembering import Key, Timed, keyed_by, stamps_of, watermarks

BEFORE = "_before"
OLDEST_OPEN = "oldest open"
"""The mark of the oldest bucket that a `window` has not closed."""
_BUCKET, _LATE = HIDDEN + "bucket", HIDDEN + "late"


@step
class Aggregate(Timed):
    """Add to each row the totals of its key and bucket of time, before and after that row.

    A column `total` comes with `total_before`. It is `count`, `sum`, `min`, `max`, `mean`,
    `variance` or `stddev` of one value, perhaps with `filter (where ...)`. Ending it with
    `over last 7` takes in the six buckets before the row's too. A sum of no values is 0.
    Rows that come too late for a window go to `late`, and change nothing.

    For one row of each group, use `group_by`.

    >>> calls = Rows(day=["2024-05-01", "2024-05-01", "2024-05-02"], seconds=[40, 30, 5])
    >>> totals = Aggregate(time="day::date", bucket="day", today="sum(seconds)")
    >>> show(calls >> totals)
    day         seconds  today_before  today
    2024-05-01  40       0             40
    2024-05-01  30       40            70
    2024-05-02  5        0             5
    """

    asides = ("late",)

    by: ColumnNames = Field(default_factory=list)
    """The columns of the key. With none, all the rows share one."""
    columns: dict[str, Expression] = Field(default_factory=dict)
    """The aggregate for each new column."""
    _: KW_ONLY
    bucket: buckets.Unit | None = None
    """The span of time that a total covers. A week starts on Monday. By default all time."""
    zone: str | None = None
    """Where days begin, such as `Europe/Paris`, if the time has a zone. By default UTC."""
    window: Positive | None = None
    """How many buckets are open, back from the newest of the group. Older ones are freed."""
    key_window: Positive | None = None
    """How many buckets are open, back from the newest of the row's own key."""

    def __init__(
        self, by: Sequence[str] = (), columns: Mapping[str, str] | None = None, **more: Any
    ) -> None:
        own = ("time", "ahead", "bucket", "zone", "window", "key_window")
        options = {name: more.pop(name) for name in own if name in more}
        Transform.__init__(self, by or [], {**(columns or {}), **more}, **options)

    def validate(self) -> None:
        if not self.columns:
            raise CheckError("it has no aggregates; give them in `columns`")
        if self.bucket is None and (self.time or self.zone or self.window or self.key_window):
            raise CheckError("`time`, `zone` and the windows need a `bucket`, such as day")

    @property
    def ports(self) -> tuple[str, ...]:
        return self.asides

    def query(self, rows: Query) -> Ports:
        measuring, given = Measuring(rows), list(rows.columns)
        measures = {name: measuring.measure(text) for name, text in self.columns.items()}
        adds = {n + end: each.kind for n, each in measures.items() for end in (BEFORE, "")}
        schema.ensure_allowed(adds)
        if self.bucket is None and any(each.last > 1 for each in measures.values()):
            raise CheckError("`over last` needs a `bucket`, such as day")
        facts = {"the bucket": f"{self.bucket} in {self.zone or 'UTC'}", **self.time_fact(rows)}
        rows, key = keyed_by(self._in_buckets(measuring.rows()), self.by)
        totals = _Totals(self, key, measures, facts, rows.context.owner.name)
        uses = [*key.uses, _BUCKET, *(part.column for part in totals.parts.values())]
        schema.ensure_distinct([*given, *adds])
        rows = rows.apply(totals, uses, {**adds, _LATE: schema.BOOLEAN})
        late, rows = rows.keep(_LATE).select(given), rows.keep(_LATE, Test.NOT_TRUE)
        for name, measure in measures.items():
            if (measure.function, measure.kind) == ("sum", schema.INTEGER):
                rows = rows.reject_unless(name, sql.literal(f"{name} has outgrown an integer"))
        return {MAIN: rows, "late": late}

    def _in_buckets(self, rows: Query) -> Query:
        if self.bucket is None:
            return rows.compute({_BUCKET: "CAST(0 AS BIGINT)"})
        if self.zone:
            buckets.check_zone(self.zone)
        rows, moment = self.moments(rows)
        rows, clock = self.clocked(rows, moment, guarded=bool(self.window or self.key_window))
        value = sql.name(moment) if moment else f"make_timestamptz({clock})"
        kind = rows.types[moment] if moment else schema.TIMESTAMPTZ
        return rows.compute({_BUCKET: buckets.number(value, kind, self.bucket, self.zone)})


class _Totals(Stateful):
    def __init__(
        self,
        step: Aggregate,
        key: Key,
        measures: Mapping[str, Measure],
        facts: Mapping[str, str],
        name: str,
    ) -> None:
        self.step, self.key, self.measures, self.name = step, key, measures, name
        self.parts = {part.name: part for each in measures.values() for part in each.parts}
        self.last = max(each.last for each in measures.values())
        self.facts = {**key.facts, **facts}
        for part in self.parts.values():
            kind = "a count" if part.function == "count" else schema.type_name(part.kind)
            self.facts[part.label] = kind
        # Buckets that no measure looks back to are freed, so none can come to look further.
        self.facts |= {f"a look back over {n} buckets": "kept" for n in range(2, self.last + 1)}
        start = buckets.start(STAMP, step.bucket, step.zone) if step.bucket else None
        values = {
            n if len(each.parts) == 1 else f"{n}_{part.function}": part.name
            for n, each in measures.items()
            for part in each.parts
            if part.function != "squares"
        }
        self.tables = {
            "keys": StateTable(
                key.stored_with({}), key.shown | ({"newest": start} if start else {})
            ),
            "buckets": StateTable(
                key.stored_with({name: part.type for name, part in self.parts.items()}),
                key.shown | ({"bucket": start} if start else {}) | values,
            ),
        }
        shown = {f"{step.bucket} starting": start} if start else {}
        shown |= {name: sql.name(name) for name in measures}
        saved = {name: each.saved() for name, each in measures.items()}
        self.legend = Legend(step.kind, key.columns, shown, saved)

    def horizon(self, table: str, memory: Memory) -> int | None:
        oldest = memory.marks.get(OLDEST_OPEN)
        return oldest if oldest is None or table == "keys" else oldest - (self.last - 1)

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        bucket, keys = batches.numbers(batch[_BUCKET]), self.key.digests(batch)
        late = self._late_for_group(bucket, memory)
        late |= self._late_for_key(batch, keys, bucket, memory.tables["keys"])
        memory.counts[f"{self.name}.late"] += int(np.count_nonzero(late))
        rows = np.flatnonzero(~late)
        segments = Segments(keys[rows].within(bucket[rows]))
        rows = rows[segments.order]
        values = self._add(batch, rows, keys, bucket, segments, memory.tables["buckets"])
        places = np.full(len(batch), -1)
        places[rows] = np.arange(len(rows))
        back, columns = batches.places(places), {_LATE: batches.flags(late)}
        for name, measure in self.measures.items():
            sides = zip(*(values[part.name, measure.last] for part in measure.parts), strict=True)
            columns[name + BEFORE], columns[name] = (measure.result(s).take(back) for s in sides)
        return batches.put(batch, columns)

    def _late_for_group(self, bucket: np.ndarray, memory: Memory) -> np.ndarray:
        # Buckets that were closed may have been freed, so a wider window opens none again.
        oldest: Any = memory.marks.get(OLDEST_OPEN, NEVER)
        newest = watermarks(bucket, memory)
        if self.step.window:
            oldest = np.maximum(newest - (self.step.window - 1), oldest)
            memory.marks[OLDEST_OPEN] = int(oldest[-1])
        late: np.ndarray = bucket < oldest
        return late

    def _late_for_key(
        self, batch: pa.Table, keys: Digests, bucket: np.ndarray, table: KeyedTable
    ) -> np.ndarray:
        segments = Segments(keys)
        held, own = stamps_of(table.get(segments.keys)), bucket[segments.order]
        newest = segments.running_max(own, held)
        moved = np.flatnonzero(newest[segments.lasts] > held)
        lasts = segments.lasts[moved]
        columns = self.key.values(batch, segments.order[lasts])
        new = int(np.count_nonzero(held == NEVER))
        table.put(segments.keys[moved], newest[lasts], columns, new=new)
        late: np.ndarray = (newest - own >= (self.step.key_window or -NEVER))[segments.places]
        return late

    def _add(
        self,
        batch: pa.Table,
        rows: np.ndarray,
        keys: Digests,
        bucket: np.ndarray,
        segments: Segments,
        table: KeyedTable,
    ) -> dict[tuple[str, int], tuple[Any, Any]]:
        """Each part's value before and after the sorted rows, over each number of buckets."""
        held, taking = table.get(segments.keys, *self.parts), batches.integers(rows)
        own = {
            name: part.running(
                batches.whole(batch[part.column].take(taking)), batches.whole(held[name]), segments
            )
            for name, part in self.parts.items()
        }
        firsts = rows[segments.starts]
        values = {(name, 1): sides for name, sides in own.items()}
        for back in range(1, self.last):
            parts = self._parts_over(back + 1)
            earlier = keys[firsts].within(bucket[firsts] - back)
            places, then = _as_of(segments, earlier), table.get(earlier, *parts)
            for name, part in parts.items():
                more = part.pick(own[name][1], batches.whole(then[name]), places)
                before, after = values[name, back]
                values[name, back + 1] = part.combine(before, more), part.combine(after, more)
                if all(each.last != back for each in self.measures.values()):
                    del values[name, back]
        columns = {n: part.stored(own[n][1], segments.lasts) for n, part in self.parts.items()}
        columns = self.key.values(batch, firsts) | columns
        table.put(segments.keys, bucket[firsts], columns, new=held[STAMP].null_count)
        return values

    def _parts_over(self, last: int) -> dict[str, Part]:
        return {
            p.name: p for each in self.measures.values() if each.last >= last for p in each.parts
        }


def _as_of(segments: Segments, others: Digests) -> np.ndarray:
    """For each sorted row, the last row before it in the bucket that `others` has for its own.

    Where the batch has none, the place is that of the row's segment, past the end of the rows.
    """
    count, other = len(segments.order), segments.keys.find(others)[segments.of_row]
    turns = segments.of_row * count + segments.order
    last = turns.searchsorted(other * count + segments.order) - 1
    is_in_batch = (other >= 0) & (last >= segments.starts[other])
    places: np.ndarray = np.where(is_in_batch, last, count + segments.of_row)
    return places
