"""What the stateful steps share: their keys, and the time of each row."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, schema, session, sql, syntax
from rowmill.model.digests import Digests, Segments
from rowmill.model.errors import TypeMismatch
from rowmill.model.expression import Term
from rowmill.model.key_texts import digested
from rowmill.model.keyed_tables import STAMP
from rowmill.model.memory import NEVER, Memory, Stateful, microseconds
from rowmill.model.operations import Scope
from rowmill.model.options import Duration, Expression, Names, each
from rowmill.model.query import Query
from rowmill.model.schema import REASON, TEXT
from rowmill.model.shortcuts import AllWithin
from rowmill.model.step import Transform, step
from rowmill.steps.operands import column_or_value

STAMP_AS_TIME = f"make_timestamp({STAMP})"
_USUAL_YEARS = range(7000 * 365 * 86_400 * 10**6)
"""In microseconds from 1970."""


def arrival_and_expiry(keep: int | None) -> dict[str, str]:
    """For the legend of a table whose stamps are times of arrival."""
    until = {} if keep is None else {"kept_until": f"{STAMP} + {keep}"}
    return {
        name: f"date_trunc('second', make_timestamptz({value}))"
        for name, value in ({"arrived": STAMP} | until).items()
    }


@dataclass(frozen=True)
class Key:
    columns: Mapping[str, str]
    """Their types, by name."""
    digest: str

    @property
    def uses(self) -> list[str]:
        return [self.digest, *self.columns]

    @property
    def facts(self) -> dict[str, str]:
        named = (f"{name.lower()} {schema.type_name(kind)}" for name, kind in self.columns.items())
        return {"the key": ", ".join(named) or "nothing"}

    @property
    def shown(self) -> dict[str, str]:
        return {name: f"key_{number}" for number, name in enumerate(self.columns)}

    def stored_with(self, more: Mapping[str, pa.DataType]) -> pa.Schema:
        kinds = map(session.arrow_type, self.columns.values())
        return pa.schema({**dict(zip(self.shown.values(), kinds, strict=True)), **more})

    def digests(self, batch: pa.Table) -> Digests:
        return Digests.of(batch[self.digest])

    def segments(self, batch: pa.Table) -> Segments:
        return Segments(self.digests(batch))

    def values(self, batch: pa.Table, rows: np.ndarray) -> dict[str, pa.Array]:
        """The key's columns as the state has them, for these rows."""
        places = batches.integers(rows)
        return {stored: batch[name].take(places) for name, stored in self.shown.items()}


def keyed_by(rows: Query, names: Names) -> tuple[Query, Key]:
    columns = {column: rows.types[column] for column in map(rows.column, each(names))}
    rows, digest = digested(rows, columns)
    return rows, Key(columns, digest)


def meaning(rows: Query, text: str) -> str:
    """An expression as a fact: with its parameters' values, and however it was laid out."""
    value = schema.find(text, rows.columns) or rows.expression(text)
    return syntax.render(syntax.parse(value.sql)) if isinstance(value, Term) else value.lower()


@step
class Timed(Transform):
    """A step that goes by the time of each row."""

    _: KW_ONLY
    time: Expression | None = None
    """The row's date or timestamp. By default the time at which it arrived."""
    ahead: Duration | None = 172_800
    """A row that is more than this in the future is rejected, as it would expire the state."""

    def moments(self, rows: Query) -> tuple[Query, str | None]:
        """The rows that have a time, and its column."""
        if self.time is None:
            return rows, None
        rows, column = column_or_value(rows, self.time)
        if schema.family(rows.types[column]) not in ("local time", "instant"):
            kind = schema.type_name(rows.types[column])
            raise TypeMismatch(f"`time` must be a date or a timestamp, but it is {kind}")
        value, label = sql.name(column), sql.literal(f"the time, {self.time}, is ")
        fault = f"(year({value}) BETWEEN 1 AND 9999) IS NOT TRUE"
        reason = f"CASE WHEN {fault} THEN {label} || {sql.shown(value)} END"
        is_usual = rows.types[column] in (schema.TIMESTAMP, schema.TIMESTAMPTZ)
        shortcut = AllWithin([column], _USUAL_YEARS, takes_null=False) if is_usual else None
        return rows.compute_quickly(REASON, reason, shortcut).reject(), column

    def clocked(self, rows: Query, moment: str | None, *, guarded: bool) -> tuple[Query, str]:
        """The rows with a column of microseconds. One with no zone counts as if it were in UTC."""
        if moment is None:
            return with_arrival(rows)
        column = rows.context.hidden("time")
        rows = rows.compute({column: f"epoch_us({sql.name(moment)})"})
        if not guarded or self.ahead is None:
            return rows, column
        guard = _Guard(column, microseconds(self.ahead))
        return rows.apply(guard, [column], {REASON: TEXT}).reject(), column

    def time_fact(self, rows: Query) -> dict[str, str]:
        return {"the time": meaning(rows, self.time) if self.time else "that of arrival"}


def with_arrival(rows: Query) -> tuple[Query, str]:
    column = rows.context.hidden("arrival")
    return rows.apply(_Arrival(column), adds={column: schema.INTEGER}), column


@dataclass
class _Arrival(Stateful):
    column: str
    scope = Scope.ROW
    essential = False

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        return batch.append_column(self.column, batches.counting(len(batch), memory.now, 0))


@dataclass
class _Guard(Stateful):
    column: str
    ahead: int
    scope = Scope.ROW
    essential = False

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        early = batches.flags(batches.numbers(batch[self.column]) > memory.now + self.ahead)
        reasons = batches.texts(["its time is further in the future than `ahead` allows", None])
        return batches.put(batch, {REASON: pc.if_else(early, *reasons)})


def watermarks(times: np.ndarray, memory: Memory) -> np.ndarray:
    """For each row, the newest time of the group so far, its own included."""
    newest = np.maximum.accumulate(np.maximum(times, memory.marks.get("newest", NEVER)))
    memory.marks["newest"] = int(newest[-1])
    return newest


def stamps_of(held: pa.Table) -> np.ndarray:
    return batches.numbers(held[STAMP], NEVER)
