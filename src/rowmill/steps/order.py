"""Steps that depend on the order of rows, or change it."""

import re
from collections.abc import Sequence as ListOf
from dataclasses import KW_ONLY, dataclass

import pyarrow as pa
from pydantic import Field

from rowmill.model import batches, schema, sql
from rowmill.model.errors import RunError
from rowmill.model.operations import Processor, Scope, Test
from rowmill.model.options import Count, Expressions, Names, each
from rowmill.model.query import Query
from rowmill.model.schema import ORDINAL
from rowmill.model.step import MAIN, Ports, Transform, step
from rowmill.steps.operands import column_or_value

_SORT_KEY = re.compile(
    r"(?is)(.*?)(\s+collate\s+[\w.]+\s*?)?(\s(?:asc|desc))?(\s+nulls\s+(?:first|last))?\s*"
)
_OUTGROWN = "the numbers have outgrown an integer"


def ordering(rows: Query, keys: list[str]) -> tuple[Query, list[str]]:
    """The rows with the value of each sort key, and the SQL that orders by them."""
    clauses = []
    for key in keys:
        found = _SORT_KEY.fullmatch(key)
        assert found
        text, *manner = [key] if schema.find(key, rows.columns) else found.groups("")
        rows, column = column_or_value(rows, text)
        clauses.append(sql.name(column) + "".join(manner))
    return rows, clauses


def turns(rows: Query, key: ListOf[str], *, backwards: bool = False) -> tuple[Query, str]:
    """The rows with a column that counts from 1 among those that have the same key."""
    turn = rows.context.hidden("turn")
    partition = f"PARTITION BY {sql.names(key)}" if key else ""
    window = f"{partition} ORDER BY {ORDINAL}{' DESC' if backwards else ''}"
    return rows.windowed({turn: f"row_number() OVER ({window})"}, key), turn


def counted(rows: Query, start: int = 0, step: int = 1) -> tuple[Query, str]:
    """The rows with a column that numbers them as they pass."""
    held = rows.context.hidden("number")
    return rows.apply(_Numbering(held, start, step), adds={held: schema.INTEGER}), held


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

    def __init__(self, by: list[str] | str, *more: str) -> None:
        super().__init__([*each(by), *more])

    def query(self, rows: Query) -> Ports:
        rows, clauses = ordering(rows, each(self.by))
        return rows.gather("FROM input_1", ", ".join([*clauses, ORDINAL]))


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

    def query(self, rows: Query) -> Ports:
        return rows.apply(_Slice(self.skip, self.skip + self.count))


@dataclass
class _Slice(Processor):
    start: int
    end: int
    seen: int = 0
    scope = Scope.STREAM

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
    by: Names = Field(default_factory=list)
    """Columns whose groups are each numbered from the start."""

    def query(self, rows: Query) -> Ports:
        if self.by:
            rows, turn = turns(rows, [rows.column(name) for name in each(self.by)])
            steps = f"CAST({turn} - 1 AS HUGEINT) * {sql.literal(self.step)}"
            number = f"TRY_CAST({sql.literal(self.start)} + {steps} AS BIGINT)"
            rows = rows.fail(f"CASE WHEN {number} IS NULL THEN {sql.literal(_OUTGROWN)} END")
            return rows.compute({self.into: number})
        rows, held = counted(rows, self.start, self.step)
        return rows.compute({self.into: sql.name(held)})


@dataclass
class _Numbering(Processor):
    column: str
    next: int
    step: int
    scope = Scope.STREAM

    def process(self, batch: pa.Table) -> pa.Table:
        start, self.next = self.next, self.next + self.step * len(batch)
        if max(abs(start), abs(self.next - self.step)) >= 2**63:
            raise RunError(_OUTGROWN)
        return batch.append_column(self.column, batches.counting(len(batch), start, self.step))


@step
class Unique(Transform):
    """Keep the first row of each key. The others go to `duplicates`. Nulls are equal.

    >>> once = Rows(id=[1, 2, 1], note=["a", "b", "c"]) >> Unique("id")
    >>> show(once.duplicates)
    id  note
    1   c
    """

    key: Names = Field(default_factory=list)
    """The columns to compare. By default all."""
    _: KW_ONLY
    last: bool = False
    """Whether it is the last row of each key that is kept."""

    @property
    def ports(self) -> tuple[str, ...]:
        return ("duplicates",)

    def query(self, rows: Query) -> Ports:
        key = [rows.column(name) for name in each(self.key) or rows.columns]
        rows, turn = turns(rows, key, backwards=self.last)
        first = rows.context.hidden("first")
        rows = rows.compute({first: f"{turn} = 1"})
        return {MAIN: rows.keep(first), "duplicates": rows.keep(first, Test.NOT_TRUE)}
