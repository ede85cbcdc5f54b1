"""Delimited text in which one field says what fields a record has."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.blocks import Block
from rowmill.connectors.csv_parsing import Dialect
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

    def _classified(self, records: pa.Array) -> tuple[np.ndarray, dict[int, str]]:
        """The number of each record's layout, or -1; and why those that are not blank have none."""
        layouts, marks = np.full(len(records), -1), list(self.fields)
        for number, mark in enumerate(marks):
            layouts[batches.truths(self._plainly_marked(records, mark))] = number
        rest, unknown = np.flatnonzero(layouts < 0), {}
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
