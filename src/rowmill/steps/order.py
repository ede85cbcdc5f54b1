"""Steps that depend on the order of rows, or change it."""

import threading
from collections.abc import Sequence as ListOf
from dataclasses import KW_ONLY, dataclass, field

import pyarrow as pa
from pydantic import Field

from rowmill.model import batches, schema, sql
from rowmill.model.errors import CheckError, RunError
from rowmill.model.operations import Processor, Reach, Scope, Test
from rowmill.model.options import ColumnNames, Count, Expressions, each
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORDINAL
from rowmill.model.step import MAIN, Ports, Transform, step
from rowmill.steps.groups import groups
from rowmill.steps.sort_keys import ordering

_OUTGROWN = "the numbers have outgrown an integer"


def turns(rows: Query, key: ListOf[str], *, backwards: bool = False) -> tuple[Query, str]:
    """The rows with a column that counts from 1 among those that have the same key."""
    turn = rows.context.hidden("turn")
    partition = f"PARTITION BY {sql.names(key)}" if key else ""
    window = f"{partition} ORDER BY {ORDINAL}{' DESC' if backwards else ''}"
    return rows.windowed({turn: f"row_number() OVER ({window})"}, key), turn


def counted(
    rows: Query, start: int = 0, step: int = 1, shared: str | None = None
) -> tuple[Query, str]:
    """The rows with a column that numbers them as they pass, with those of the same `shared`."""
    context, held = rows.context, rows.context.hidden("number")
    tally = _Tally()
    if shared is not None:  # Each plan starts again, and each use of a subflow has its own.
        key = "tally", id(context.operations), id(context.bindings), shared
        tally = context.run.memo.get(key, lambda: _Tally(context))
    return rows.apply(_Numbering(held, start, step, tally), adds={held: schema.INTEGER}), held


@step
class Sort(Transform):
    """Sort the rows. Equal ones keep their order, nulls come last, and text goes by code point.

    >>> show(Rows(n=[1, None, 3]) >> Sort("n desc"))
    n
    3
    1
    null
    """

    by: Expressions
    """Columns or expressions, each perhaps followed by `collate nocase`, `desc`, `nulls first`."""
    _: KW_ONLY
    within: ColumnNames = Field(default_factory=list)
    """Columns by which the rows are grouped already. Each run of rows is sorted where it stands."""

    def __init__(self, by: list[str] | str, *more: str, within: list[str] | str = "") -> None:
        super().__init__([*each(by), *more], **({"within": within} if within else {}))

    def query(self, rows: Query) -> Ports:
        runs = groups(rows, each(self.within), adjacent=bool(self.within))
        rows, clauses = ordering(runs.rows, each(self.by))
        return rows.gather("FROM input_1", ", ".join([*runs.keys, *clauses, ORDINAL]))


@step
class Limit(Transform):
    """Keep only the first rows. The rest are still read, so a bad one still counts.

    >>> show(Generate(9) >> Limit(2, skip=1))
    n
    2
    3
    """

    count: Count
    """How many rows to keep."""
    _: KW_ONLY
    skip: Count = 0
    """How many to pass over first."""
    last: bool = False
    """Whether both count from the end instead."""

    def query(self, rows: Query) -> Ports:
        if self.last:
            return rows.gather(
                f"FROM input_1 ORDER BY {ORDINAL} DESC LIMIT {self.count} OFFSET {self.skip}"
            )
        return rows.apply(_Slice(self.skip, self.skip + self.count))


@dataclass
class _Slice(Processor):
    start: int
    end: int
    seen: int = 0
    scope = Scope.STREAM
    reach = Reach.PLACED

    def skip(self, rows: int) -> None:
        self.seen = rows

    def process(self, batch: pa.Table) -> pa.Table:
        start, end = (min(max(at - self.seen, 0), len(batch)) for at in (self.start, self.end))
        self.seen += len(batch)
        return batch.slice(start, end - start)


@step
class Sequence(Transform):
    """Number the rows.

    >>> show(Rows(item=["nuts", "figs"]) >> Sequence("id", start=10, step=5))
    item  id
    nuts  10
    figs  15
    """

    into: str
    """The column for the numbers."""
    _: KW_ONLY
    start: int = 1
    """The first number."""
    step: int = 1
    """What is added for each row."""
    end: int | None = None
    """If it lies beyond `start`: the numbers start again rather than pass it."""
    by: ColumnNames = Field(default_factory=list)
    """Columns whose groups are each numbered from the start, named as in `group_by`."""
    adjacent: bool = False
    """Whether a group ends at the first row with another key, even if its key comes again."""
    counter: str | None = None
    """Steps of a flow that give the same name here count their rows together, as they come."""

    def validate(self) -> None:
        if self.by and self.counter is not None:
            raise CheckError("groups cannot share a `counter`")

    def query(self, rows: Query) -> Ports:
        span = 0 if self.end is None else self.end - self.start
        cycle = span // self.step + 1 if span * self.step > 0 else None
        if self.by:
            found = groups(rows, each(self.by), self.adjacent)
            rows, turn = turns(found.rows, found.keys)
        elif cycle:
            rows, turn = counted(rows, 1, shared=self.counter)
        else:
            rows, held = counted(rows, self.start, self.step, self.counter)
            return rows.compute({self.into: sql.name(held)})
        taken = f"CAST({turn} - 1 AS HUGEINT)" + (f" % {cycle}" if cycle else "")
        number = f"{sql.literal(self.start)} + {taken} * {sql.literal(self.step)}"
        number = f"TRY_CAST({number} AS BIGINT)"
        rows = rows.fail(f"CASE WHEN {number} IS NULL THEN {sql.literal(_OUTGROWN)} END")
        return rows.compute({self.into: number})


@dataclass
class _Tally:
    context: StepContext | None = None
    """If it is shared: held so that no later plan gets the ids by which the tally is found."""
    rows: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, rows: int) -> int:
        """Gives the count before them."""
        with self.lock:
            self.rows += rows
            return self.rows - rows


@dataclass
class _Numbering(Processor):
    column: str
    start: int
    step: int
    tally: _Tally
    scope = Scope.STREAM

    def __post_init__(self) -> None:
        self.reach = Reach.HOME if self.tally.context else Reach.PLACED

    def skip(self, rows: int) -> None:
        self.tally.rows = rows

    def process(self, batch: pa.Table) -> pa.Table:
        first = self.start + self.step * self.tally.add(len(batch))
        if max(abs(first), abs(first + self.step * (len(batch) - 1))) >= 2**63:
            raise RunError(_OUTGROWN)
        return batch.append_column(self.column, batches.counting(len(batch), first, self.step))


@step
class Unique(Transform):
    """Keep the first row of each key. The others go to `duplicates`. Nulls are equal.

    >>> once = Rows(id=[1, 2, 1], note=["a", "b", "c"]) >> Unique("id")
    >>> show(once.duplicates)
    id  note
    1   c
    """

    key: ColumnNames = Field(default_factory=list)
    """The columns to compare, named as in `group_by`. By default all."""
    _: KW_ONLY
    last: bool = False
    """Whether it is the last row of each key that is kept."""
    adjacent: bool = False
    """Whether a row repeats only the one above it, and not one further up."""

    @property
    def ports(self) -> tuple[str, ...]:
        return ("duplicates",)

    def query(self, rows: Query) -> Ports:
        found = groups(rows, each(self.key) or rows.columns, self.adjacent)
        rows, turn = turns(found.rows, found.keys, backwards=self.last)
        first = rows.context.hidden("first")
        rows = rows.compute({first: f"{turn} = 1"})
        return {MAIN: rows.keep(first), "duplicates": rows.keep(first, Test.NOT_TRUE)}
