"""Read the cells of workbooks by their places, each with its own type."""

import re
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.connectors.excel_cells import RANGE, Area, ErrorCell
from rowmill.connectors.excel_opening import Grid, Workbook
from rowmill.connectors.file_source import FileSource, InputFile
from rowmill.model import batches, schema, session
from rowmill.model.errors import CheckError, RunError
from rowmill.model.operations import Part, Reader
from rowmill.model.options import Count
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step

CELL = 'STRUCT("text" VARCHAR, number DOUBLE, moment TIMESTAMP, flag BOOLEAN, "error" VARCHAR)'
_DAY_ZERO = datetime(1899, 12, 31)

Numbered = list[tuple[int, list[Any]]]


@step
class ReadCells(FileSource):
    """Read the cells of a workbook by their places, for columns that mix kinds of value.

    A cell has `text`, `number`, `moment`, `flag` and `error`, of which at most one is not null.

    >>> _ = run(Rows(code=[7]) >> WriteExcel("book.xlsx"))
    >>> show(ReadCells("book.xlsx", ["a"]) >> Derive(text="a.text", a="a.number"))
    a     text
    null  code
    7     null
    """

    fields: Annotated[list[str], Field(min_length=1)]
    """The names of the columns, from left to right."""
    _: KW_ONLY
    sheets: dict[str, Annotated[str, Field(pattern=RANGE)]] = Field(default_factory=dict)
    """The first cell or the range of each sheet: by name, `*`, a place as `[1]`, or a `/regex/`.
    By default all are read."""
    required: bool = False
    """Whether a workbook that has none of those sheets fails the run."""
    footer: Count = 0
    """Rows to skip at the end of each sheet."""
    skip_blank: bool = True
    """Whether a row with no value in any cell is skipped."""
    stop_at_blank: bool = False
    """Whether such a row is the last of its sheet."""
    sheet_column: str | None = None
    """The name of a column to add, with the name of each row's sheet."""
    row_column: str | None = None
    """The name of a column to add, with each row's number in its sheet."""

    def validate(self) -> None:
        names = [*self.fields, *filter(None, [self.sheet_column, self.row_column])]
        schema.ensure_distinct(names)
        schema.ensure_allowed(names)
        for wanted in self.sheets:
            try:
                _matching(wanted, [""])
            except re.error as error:
                raise CheckError(f"{wanted} is no regular expression: {error}") from None

    def read_files(self, files: list[InputFile], context: StepContext) -> Query:
        return context.scan(_Cells(self, files, context))


@dataclass
class _Cells(Reader):
    source: ReadCells
    files: list[InputFile]
    context: StepContext

    def __post_init__(self) -> None:
        source = self.source
        added = [(source.sheet_column, schema.TEXT), (source.row_column, schema.INTEGER)]
        named = {name: kind for name, kind in added if name}
        self.types = {**dict.fromkeys(source.fields, CELL), **named, ORIGIN: schema.INTEGER}

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        count = self.context.run.batch_rows
        for file in self.files:
            book = Workbook(file)
            for sheet, area in self._sheets(book):
                rows = list(self._rows(book.grid(sheet), area))
                for start in range(0, len(rows), count):
                    load = partial(self._load, file, sheet, rows[start : start + count])
                    yield Part(load, file.progress(1))

    def _sheets(self, book: Workbook) -> Iterator[tuple[str, Area]]:
        sheets = self.source.sheets or {"*": "A1"}
        found = {wanted: _matching(wanted, book.names) for wanted in sheets}
        if self.source.required and not any(found.values()):
            others = ", ".join(book.names[:10])
            raise RunError(f"{book.file.path} has no sheet {' or '.join(sheets)}, but {others}")
        for wanted, cells in sheets.items():
            yield from ((name, Area.of(cells)) for name in found[wanted])
            if not found[wanted]:
                message = f"{book.file.path} has no sheet {wanted}, so that gives no rows"
                self.context.run.say(self.context.owner.name, message)

    def _rows(self, grid: Grid, area: Area) -> Iterator[tuple[int, list[Any]]]:
        kept = grid[: max(len(grid) - self.source.footer, 0)]
        for number, row in list(enumerate(kept, 1))[area.rows]:
            is_blank = all(cell == "" for cell in row)
            if not (is_blank and self.source.skip_blank):
                yield number, row[area.columns]
            if is_blank and self.source.stop_at_blank:
                return

    def _load(self, file: InputFile, sheet: str, rows: Numbered) -> pa.Table:
        source, kind = self.source, session.arrow_type(CELL)
        numbers = np.array([number for number, _ in rows])
        table = {
            name: pa.array([_cell(row[n]) if n < len(row) else None for _, row in rows], kind)
            for n, name in enumerate(source.fields)
        }
        if source.sheet_column:
            table[source.sheet_column] = batches.texts([sheet] * len(rows))
        if source.row_column:
            table[source.row_column] = batches.integers(numbers)
        origins = self.context.run.origins.of(str(file.path), numbers, f"sheet {sheet}, row")
        return pa.table({**table, ORIGIN: origins})


def _matching(wanted: str, names: list[str]) -> list[str]:
    """No sheet's name can hold a star, a bracket or a slash."""
    if place := re.fullmatch(r"\[([1-9]\d*)\]", wanted):
        return names[int(place[1]) - 1 : int(place[1])]
    if pattern := re.fullmatch(r"/(.*)/", wanted):
        return [name for name in names if re.fullmatch(pattern[1], name)]
    return names if wanted == "*" else list(filter(None, [schema.find(wanted, names)]))


def _cell(value: Any) -> dict[str, Any] | None:
    match value:
        case str():
            return {"error" if type(value) is ErrorCell else "text": str(value)} if value else None
        case bool():
            return {"flag": value}
        case datetime():
            return {"moment": value}
        case date():
            return {"moment": datetime.combine(value, time())}
        case time():
            return {"moment": datetime.combine(_DAY_ZERO, value)}
        case timedelta():
            return {"moment": _DAY_ZERO + value}
    return {"number": float(value)}
