"""Rows that are already in Python: literal, generated, or in a table of some library."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Sized
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.connectors.file_source import column_names
from rowmill.connectors.text_format import TextFormat
from rowmill.connectors.text_reader import read_text
from rowmill.model import batches, conversion, schema, session, values
from rowmill.model.context import RunContext
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError
from rowmill.model.handover import Kept
from rowmill.model.operations import Part, Reach, Reader, Spread
from rowmill.model.options import Count, Expression
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN
from rowmill.model.step import Source, step


@step
class Rows(Source):
    """Rows written out in the flow: a list of them or, in Python, a list for each column.

    >>> show(Rows([{"item": "nuts", "count": 3}, {"item": "figs"}]))
    item  count
    nuts  3
    figs  null
    """

    data: list[dict[str, Any]] = Field(default_factory=list)
    """The rows. A column has the type of its values, and is text if they differ."""
    columns: dict[str, Declared] = Field(default_factory=dict)
    """Types by column name. A value that does not fit rejects its row."""

    def __init__(
        self,
        data: Sequence[Mapping[str, Any]] = (),
        columns: Mapping[str, Declared] | None = None,
        **lists: Sequence[Any],
    ) -> None:
        if lists and (data or not all(map(_is_list, lists.values()))):
            raise CheckError("Rows takes a list of rows, or else a list for each column")
        if len({len(each) for each in lists.values()}) > 1:
            raise CheckError("the columns of Rows differ in length")
        if lists:
            data = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
            columns = {**dict.fromkeys([] if data else lists, "nothing"), **(columns or {})}
        super().__init__(data=data, columns=columns or {})

    def read(self, context: StepContext) -> Query:
        return read_text(context, lambda: _Literal(self, context.run), self.columns)


def _is_list(given: object) -> bool:
    return isinstance(given, Sized) and not isinstance(given, str | bytes)


class _Literal(TextFormat):
    open_ended = True

    def __init__(self, source: Rows, run: RunContext) -> None:
        self.source, self.origins = source, run.origins
        names = dict.fromkeys(name for row in source.data for name in row)
        self.cells = {name: [row.get(name) for row in source.data] for name in names}
        self.types = {name: values.infer(cells) for name, cells in self.cells.items()}

    def names(self) -> list[str]:
        return list(self.cells)

    def known_types(self) -> Mapping[str, str]:
        return self.types

    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        count, total = max(size // 128, 1), len(self.source.data)
        for start in range(0, total, count):
            yield Part(partial(self._load, range(start, min(start + count, total))))

    def _load(self, rows: range) -> pa.Table:
        columns = {ORIGIN: self.origins.of(None, np.array(rows) + 1, "row")}
        for name, cells in self.cells.items():
            declared = schema.find(name, self.source.columns)
            own = schema.type_name(self.types[name])
            style = conversion.column(self.source.columns[declared] if declared else own)
            columns[name] = values.texts(cells[rows.start : rows.stop], style)
        return pa.table(columns)


@step
class Generate(Source):
    """Make rows by counting from 1.

    >>> show(Generate(3, {"square": "n * n"}))
    n  square
    1  1
    2  4
    3  9
    """

    count: Count
    """How many rows."""
    columns: dict[str, Expression] = Field(default_factory=dict)
    """More columns, as in `derive`."""
    _: KW_ONLY
    into: str = "n"
    """The name of the column that counts."""

    def read(self, context: StepContext) -> Query:
        rows = context.scan(_Counter(self, context.run)).rejectable()
        return rows.derive(self.columns)


_ROW_BYTES = 128


@dataclass
class _Counter(Reader):
    source: Generate
    run: RunContext
    share: range | None = None

    def __post_init__(self) -> None:
        self.types = {self.source.into: schema.INTEGER, ORIGIN: schema.INTEGER}

    @property
    def reach(self) -> Reach:
        return Reach.ANY

    def size(self) -> int:
        return self.source.count * _ROW_BYTES

    def shares(self, size: int, spread: Spread) -> Sequence[Any]:
        self.run.origins.of(None, np.empty(0), "row")
        every, rows = range(self.source.count), size // _ROW_BYTES
        return [every[start : start + rows] for start in every[::rows]]

    def narrowed(self, share: Any) -> "_Counter":
        return replace(self, share=share)

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        total = self.source.count
        own = self.share or range(total)
        for start in own[:: self.run.batch_rows]:
            end = min(start + self.run.batch_rows, own.stop)
            yield Part(partial(self._load, start, end), end / total)

    def _load(self, start: int, end: int) -> pa.Table:
        numbers = np.arange(start + 1, end + 1)
        origins = self.run.origins.of(None, numbers, "row")
        return pa.table({self.source.into: batches.integers(numbers), ORIGIN: origins})


@step
class Table(Source):
    """The rows of an Arrow, pandas or Polars table. For Python only: YAML cannot hold one.

    `to_arrow`, `to_pandas` and `to_polars` bring rows back.

    >>> import pyarrow
    >>> to_arrow(Table(pyarrow.table({"n": [1, 2]})) >> Filter("n > 1")).to_pylist()
    [{'n': 2}]
    """

    in_yaml: ClassVar[bool] = False

    data: Any
    """Any table with Arrow's stream interface. A named pandas index becomes columns."""

    def read(self, context: StepContext) -> Query:
        table = context.run.memo.get((context.owner, "table"), lambda: batches.from_any(self.data))
        kept = typed_table(table)
        return context.scan(TableReader(kept.rows, kept.types, context.run))


def typed_table(table: pa.Table) -> Kept:
    names = column_names(table.column_names)
    table = table.rename_columns(names)
    return Kept(table, dict(zip(names, session.types_of(table.schema), strict=True)))


class TableReader(Reader):
    def __init__(self, table: pa.Table, types: session.Types, run: RunContext) -> None:
        self.table, self.run = table, run
        self.types = {**types, ORIGIN: schema.INTEGER}

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        table = self.table.select([name for name in self.table.column_names if name in columns])
        total = len(self.table)
        for start in range(0, total, self.run.batch_rows):
            end = min(start + self.run.batch_rows, total)
            origins = self.run.origins.of(None, np.arange(start + 1, end + 1), "row")
            batch = table.slice(start, end - start)
            yield Part(partial(batches.put, batch, {ORIGIN: origins}), end / total)
