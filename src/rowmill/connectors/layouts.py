"""Delimited text in which one field says what fields a record has."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors import unquoted
from rowmill.connectors.blocks import Block
from rowmill.connectors.csv_parsing import Dialect
from rowmill.connectors.text_reader import nullify
from rowmill.model import batches
from rowmill.model.errors import listed
from rowmill.model.schema import REASON


@dataclass(frozen=True)
class Layouts:
    dialect: Dialect
    fields: Mapping[str, Sequence[str]]
    """The names of the fields, by the value that marks the layout."""
    place: int
    """Which field has that value, from 0."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.fields.values() for name in names))

    def parse(self, block: Block, wanted: Collection[str]) -> tuple[pa.Table, np.ndarray]:
        """As `Dialect.parse`. A column that a record's layout lacks is null."""
        dialect = self.dialect
        is_plain = dialect.separator == dialect.delimiter and dialect.filler is None
        if is_plain and not dialect.has_quotes(block):
            return self._in_place(block.with_line_feeds(), wanted)
        return self._apart(block, wanted)

    def _in_place(self, block: Block, wanted: Collection[str]) -> tuple[pa.Table, np.ndarray]:
        """With no quotes every separator ends a field, so one pass finds those of all layouts."""
        records, lines = self.dialect.records(block)
        layouts, reasons = self._classified(records)
        is_kept = layouts >= 0
        is_kept[list(reasons)] = True
        every = [*map(list, self.fields.values()), []]
        places = {
            name: np.array([own.index(name) if name in own else -1 for own in every])[layouts]
            for name in self.names
            if name in wanted
        }
        widths = np.array(list(map(len, every)))[layouts]
        separator, keeps_empty = self.dialect.separator.encode(), self.dialect.keeps_empty
        texts, counts = unquoted.uneven_columns(block, separator, widths, places, keeps_empty)
        for row in np.flatnonzero((counts != widths) & (layouts >= 0)).tolist():
            reasons[row] = self.dialect.misfit(int(counts[row]), int(widths[row]))
        told = np.full(len(lines), -1)
        told[list(reasons)] = np.arange(len(reasons))
        columns = {name: nullify(each, self.dialect.nulls) for name, each in texts.items()}
        columns[REASON] = batches.texts(list(reasons.values())).take(batches.places(told))
        table = pa.table(columns)
        return table if is_kept.all() else table.filter(batches.flags(is_kept)), lines[is_kept]

    def _apart(self, block: Block, wanted: Collection[str]) -> tuple[pa.Table, np.ndarray]:
        records, lines = self.dialect.records(block)
        layouts, unknown = self._classified(records)
        tables, rows = [], []
        for number, names in enumerate(self.fields.values()):
            if len(own := np.flatnonzero(layouts == number)):
                mine = records.filter(batches.flags(layouts == number))
                heights = np.diff(lines, append=block.line + block.lines)[own]
                part = replace(block, data=bytes(batches.text_bytes(mine)), lines=heights.sum())
                table, starts = self.dialect.parse_checked(part, list(names), wanted)
                tables.append(table)
                rows.append(own[(block.line + np.cumsum(heights)).searchsorted(starts, "right")])
        tables.append(pa.table({REASON: batches.texts(list(unknown.values()))}))
        rows.append(np.array(list(unknown), np.int64))
        tables.append(batches.empty(pa.schema({n: pa.string() for n in self.names if n in wanted})))
        order = np.argsort(places := np.concatenate(rows), kind="stable")
        table = pa.concat_tables(tables, promote_options="default")
        return table.take(batches.integers(order)), lines[places[order]]

    def _classified(self, records: pa.Array) -> tuple[np.ndarray, dict[int, str | None]]:
        """The number of each record's layout, or -1; and why those that are not blank have none."""
        layouts, marks = np.full(len(records), -1), list(self.fields)
        for number, mark in enumerate(marks):
            layouts[batches.truths(self._plainly_marked(records, mark))] = number
        rest, unknown = np.flatnonzero(layouts < 0), dict[int, str | None]()
        for row, record in zip(rest, records.take(batches.integers(rest)).to_pylist(), strict=True):
            fields = self.dialect.values(record)
            mark = fields[self.place].strip() if self.place < len(fields) else ""
            if mark in self.fields:
                layouts[row] = marks.index(mark)
            elif "".join(fields).strip():
                unknown[int(row)] = f"no layout is marked {mark[:60]!r}; there are {listed(marks)}"
        return layouts, unknown

    def _plainly_marked(self, records: pa.Array, mark: str) -> pa.Array:
        if not self.place:
            return pc.starts_with(records, mark + self.dialect.separator)
        return pc.match_substring_regex(records, self.dialect.with_field(self.place, mark))
