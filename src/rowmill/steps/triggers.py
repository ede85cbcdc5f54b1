"""Steps that turn rows into events, and limit how many a key gets."""

from bisect import bisect_right, insort
from collections.abc import Mapping
from dataclasses import KW_ONLY

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.model import batches, schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.memory import NEVER, Legend, Memory, Stateful, StateTable, microseconds
from rowmill.model.operations import Test
from rowmill.model.options import ColumnName, ColumnNames, Duration, Expression, Positive
from rowmill.model.query import Query
from rowmill.model.schema import BOOLEAN, ORIGIN
from rowmill.model.step import MAIN, Ports, Transform, step
from rowmill.steps.event_ids import with_event_ids
from rowmill.steps.remembering import (
    STAMP_AS_TIME,
    Key,
    Timed,
    arrival_and_expiry,
    keyed_by,
    meaning,
    stamps_of,
    watermarks,
)
from rowmill.steps.running import BEFORE

_GRACE = microseconds(30 * 86_400)
"""How long contacts are remembered beyond their period, for rows that come late."""


@step
class Trigger(Transform):
    """Keep the rows at which something happens, each with an id. The others go to `otherwise`.

    Of several conditions, all must hold. The id follows from the names of the flow and the step,
    and the row's place in its input, so it is the same whenever that input is read.

    >>> spent = Rows(amount=[60, 50, 20]) >> Aggregate(total="sum(amount)")
    >>> show(spent >> Trigger(reaches={"total": 100}) >> Drop("event_id"))
    amount  total_before  total
    50      60            110
    """

    condition: Expression | None = None
    """Any condition."""
    _: KW_ONLY
    reaches: dict[ColumnName, Expression] = Field(default_factory=dict)
    """A column of an `aggregate`, and a level that it was below before this row, and is not now."""
    falls_below: dict[ColumnName, Expression] = Field(default_factory=dict)
    """Likewise, for a level that it is below now, and was not before."""
    becomes: Expression | None = None
    """A condition that is true for this row, and was not for the last one of its key."""
    by: ColumnNames = Field(default_factory=list)
    """The columns of that key."""
    keep_for: Duration | None = None
    """How long after a key's last row arrived its condition is remembered. By default for good."""
    into: str = "event_id"
    """The column for the id."""

    def validate(self) -> None:
        if not (self.condition or self.reaches or self.falls_below or self.becomes):
            raise CheckError("give `condition`, `reaches`, `falls_below` or `becomes`")
        if not self.becomes and (self.by or self.keep_for):
            raise CheckError("`by` and `keep_for` are for `becomes`")

    @property
    def ports(self) -> tuple[str, ...]:
        return ("otherwise",)

    def query(self, rows: Query) -> Ports:
        if ORIGIN not in rows.types:
            raise CheckError("its rows no longer know their place in the input, which ids need")
        conditions = [
            *([self.condition] if self.condition else []),
            *(_crossing(rows, name, to, "<", ">=") for name, to in self.reaches.items()),
            *(_crossing(rows, name, to, ">=", "<") for name, to in self.falls_below.items()),
        ]
        tests = []
        for condition in conditions:
            rows, holds = rows.test(condition)
            tests.append(holds)
        if self.becomes:
            rows, holds = self._turning(rows, self.becomes)
            tests.append(holds)
        fires = rows.context.hidden("fires")
        rows = rows.compute({fires: " AND ".join(map(sql.name, tests))})
        events = with_event_ids(rows.keep(fires), self.into, counter="events")
        return {MAIN: events, "otherwise": rows.keep(fires, Test.NOT_TRUE)}

    def _turning(self, rows: Query, condition: str) -> tuple[Query, str]:
        facts = {"the condition": meaning(rows, condition)}
        rows, holds = rows.test(condition)
        rows, key = keyed_by(rows, self.by)
        keep = None if self.keep_for is None else microseconds(self.keep_for)
        turning = _Turning(key, holds, rows.context.hidden("turned"), keep, facts)
        return rows.apply(turning, [*key.uses, holds], {turning.turned: BOOLEAN}), turning.turned


def _crossing(rows: Query, name: str, level: str, was: str, is_: str) -> str:
    after = rows.quoted(name)
    if not (before := schema.find(name + BEFORE, rows.columns)):
        raise CheckError(f"there is no column {name + BEFORE}; an `aggregate` step makes both")
    return f"coalesce({sql.name(before)} {was} ({level}), true) AND {after} {is_} ({level})"


class _Turning(Stateful):
    def __init__(
        self, key: Key, holds: str, turned: str, keep: int | None, facts: Mapping[str, str]
    ) -> None:
        self.key, self.holds, self.turned, self.keep = key, holds, turned, keep
        shown = key.shown | {"holds": "holds", "arrived": STAMP_AS_TIME}
        self.tables = {"keys": StateTable(key.stored_with({"holds": pa.bool_()}), shown)}
        self.legend = Legend(
            Trigger.kind, key.columns, {"holds": "holds", **arrival_and_expiry(keep)}
        )
        self.facts = {**key.facts, **facts}

    def horizon(self, table: str, memory: Memory) -> int:
        return NEVER + 1 if self.keep is None else memory.now - self.keep

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        table, segments = memory.tables["keys"], self.key.segments(batch)
        held = table.get(segments.keys, "holds")
        stamps, holds = stamps_of(held), batches.truths(batch[self.holds])[segments.order]
        was = batches.truths(held["holds"]) & (stamps >= self.horizon("keys", memory))
        turned = holds & ~segments.previous(holds, was)
        columns = self.key.values(batch, segments.order[segments.lasts])
        columns["holds"] = batches.flags(holds[segments.lasts])
        new = int(np.count_nonzero(stamps == NEVER))
        table.put(segments.keys, np.maximum(stamps, memory.now), columns, new=new)
        return batch.append_column(self.turned, batches.flags(turned[segments.places]))


@step
class ContactPolicy(Timed):
    """Let through at most so many rows of a key in any period. The others go to `suppressed`.

    A row passes if fewer than `at_most` rows of its key have passed whose times are less than `per`
    before its own, or after it.

    >>> offers = Rows(day=["2024-05-01", "2024-05-03", "2024-05-08"], customer=[7, 7, 7])
    >>> show(offers >> ContactPolicy("customer", at_most=1, per="7d", time="day::date"))
    day         customer
    2024-05-01  7
    2024-05-08  7
    """

    asides = ("suppressed",)

    by: ColumnNames
    """The columns of the key."""
    _: KW_ONLY
    at_most: Positive = 1
    """How many rows may pass."""
    per: Duration
    """The period, such as `7d`."""

    @property
    def ports(self) -> tuple[str, ...]:
        return self.asides

    def query(self, rows: Query) -> Ports:
        facts = {**self.time_fact(rows), "the period": f"{float(self.per):.0f} s"}
        rows, clock = self.clocked(*self.moments(rows), guarded=True)
        rows, key = keyed_by(rows, self.by)
        passes = rows.context.hidden("passes")
        contacts = _Contacts(self, key, clock, passes, facts, rows.context.owner.name)
        rows = rows.apply(contacts, [*key.uses, clock], {passes: BOOLEAN})
        return {MAIN: rows.keep(passes), "suppressed": rows.keep(passes, Test.NOT_TRUE)}


class _Contacts(Stateful):
    def __init__(
        self,
        step: ContactPolicy,
        key: Key,
        clock: str,
        passes: str,
        facts: Mapping[str, str],
        name: str,
    ) -> None:
        self.key, self.clock, self.passes, self.name = key, clock, passes, name
        self.at_most, self.period = step.at_most, microseconds(step.per)
        shown = key.shown | {"contacts": "[make_timestamp(each) for each in times]"}
        self.tables = {"keys": StateTable(key.stored_with({"times": pa.list_(pa.int64())}), shown)}
        each_contact = {"contact": "make_timestamp(unnest(list_reverse(times)))"}
        self.legend = Legend(step.kind, key.columns, each_contact)
        self.facts = {**key.facts, **facts}

    def horizon(self, table: str, memory: Memory) -> int:
        return memory.marks.get("newest", NEVER) - self.period - _GRACE

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        table, segments = memory.tables["keys"], self.key.segments(batch)
        held, times = table.get(segments.keys, "times"), batches.numbers(batch[self.clock])
        contacts, stamps = held["times"].to_pylist(), stamps_of(held).tolist()
        keys, passes = segments.of_row[segments.places], np.zeros(len(batch), bool)
        newest = watermarks(times, memory).tolist()
        for row, (key, time) in enumerate(zip(keys.tolist(), times.tolist(), strict=True)):
            if stamps[key] < newest[row] - self.period - _GRACE:
                contacts[key] = []
            if self._admits(contacts[key], time):
                passes[row], stamps[key] = True, newest[row]

        changed = np.unique(keys[passes])
        columns = self.key.values(batch, segments.order[segments.starts[changed]])
        lists = [contacts[key] for key in changed]
        ends = batches.integers(np.cumsum([0, *map(len, lists)])).cast(pa.int32())
        flat = batches.integers(np.array([time for each in lists for time in each]))
        columns["times"] = pa.ListArray.from_arrays(ends, flat)
        new = int(np.count_nonzero(stamps_of(held)[changed] == NEVER))
        table.put(segments.keys[changed], np.array(stamps)[changed], columns, new=new)
        memory.counts[f"{self.name}.suppressed"] += len(batch) - int(np.count_nonzero(passes))
        return batch.append_column(self.passes, batches.flags(passes))

    def _admits(self, contacts: list[int], time: int) -> bool:
        if len(contacts) - bisect_right(contacts, time - self.period) >= self.at_most:
            return False
        insort(contacts, time)
        while len(contacts) > self.at_most and contacts[0] <= contacts[-1] - self.period:
            del contacts[0]
        return True
