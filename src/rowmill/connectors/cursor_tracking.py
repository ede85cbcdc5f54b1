"""Tell new rows from those of earlier runs, and note the highest value and its rows."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rowmill.connectors.cursor_files import CursorFile, Position
from rowmill.model import batches, conversion, schema, session, sql
from rowmill.model.errors import RunError
from rowmill.model.operations import Processor, Scope
from rowmill.model.query import Query

_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?"
_ORDERED_OTHERWISE = [
    ("integer", r"\d+", "HUGEINT"),
    ("timestamptz", _TIME + r"(Z|[+-]\d\d(:?\d\d)?)", "TIMESTAMPTZ"),
]
"""Texts that stand for other values: the type to declare, their form, and how to compare them."""


class Tracker(Processor):
    scope = Scope.STREAM

    def __init__(
        self, rows: Query, column: str, key: Sequence[str], start: str | None, file: CursorFile
    ) -> None:
        """`start` is SQL for the lowest value to read if nothing is stored."""
        self.column, self.kind, self.start, self.file = column, rows.types[column], start, file
        self.writes = rows.context.writes
        self.identifying = sorted(key or rows.columns, key=str.lower)
        self.types = {name: rows.types[name] for name in (column, *self.identifying)}
        self.at_last: Counter[str] = Counter()
        self.highest: str | None = None
        """As text, if it is above the stored value."""
        self.at_highest: Counter[str] = Counter()

    @property
    def stored(self) -> Position | None:
        return self.file.position(locking=self.writes)

    def open(self) -> None:
        self.file.position(locking=self.writes)

    def lowest(self) -> Any:
        """The value below which no row is new, or None."""
        if self.stored and not self._comparable(self.stored):
            return None
        lowest = self.stored.value if self.stored else self.start
        found = session.cursor().sql(f"SELECT {lowest or 'NULL'}").to_arrow_table()
        try:
            return found[0][0].as_py()
        except (OverflowError, ValueError):  # Python has no such date.
            return None

    def process(self, batch: pa.Table) -> pa.Table:
        new = self._new(batch)
        if schema.family(self.kind) == schema.TEXT:
            self._check_order(batch)
        return new

    def _new(self, batch: pa.Table) -> pa.Table:
        stored, value = self.stored, sql.name(self.column)
        if stored is None:
            new = self._where(batch, f"{value} >= {self.start}" if self.start else "true")
            self._note(batch, new)
            return _picked(batch, new)
        if not self._comparable(stored):
            raise self.file.mismatch(f"a column of type {stored.type}, not {self._type_name}")
        new = self._where(batch, f"{value} > {stored.value}")
        self._note(batch, new)
        level = self._where(batch, f"{value} = {stored.value}")
        if level.any():
            digests = self._digests(_picked(batch, level), self._stored_columns(stored))
            for place, digest in zip(np.flatnonzero(level), digests, strict=True):
                self.at_last[digest] += 1
                new[place] = self.at_last[digest] > stored.seen.get(digest, 0)
        return _picked(batch, new)

    def _check_order(self, batch: pa.Table) -> None:
        """As text 10 is below 9, and a later time may be below one with another offset."""
        last = self.highest or (self.stored and self.stored.last)
        for kind, form, read_as in _ORDERED_OTHERWISE:
            if not (last and re.fullmatch(form, last)):
                continue
            value, top = sql.name(self.column), sql.literal(last)
            is_later = f"TRY_CAST({value} AS {read_as}) > TRY_CAST({top} AS {read_as})"
            is_alike = f"regexp_full_match({value}, {sql.literal(form)})"
            first = f"min({value}) FILTER ({value} < {top} AND {is_alike} AND {is_later})"
            if lower := self._select(batch, first)[0].as_py():
                raise RunError(
                    f"column {self.column} is text, in which {lower!r} comes before {last!r}, "
                    f"so the cursor would miss rows; declare or cast it as {kind}"
                )

    def reached(self) -> Position | None:
        """Where the cursor stands after all the rows, if it has moved."""
        stored = self.stored
        if self.highest is not None:
            columns, seen = [name.lower() for name in self.identifying], self.at_highest
            return Position.model_construct(
                last=self.highest, type=self._type_name, columns=columns, seen=seen
            )
        if stored and (seen := Counter(stored.seen) | self.at_last) != Counter(stored.seen):
            return stored.model_copy(update={"seen": seen})
        return stored if self.file.adopted else None

    @property
    def _type_name(self) -> str:
        return "text" if schema.family(self.kind) == schema.TEXT else schema.type_name(self.kind)

    def _comparable(self, stored: Position) -> bool:
        return stored.family == schema.family(self.kind)

    def _stored_columns(self, stored: Position) -> list[str]:
        """A column that has been added since has no say until the cursor moves."""
        for name in stored.columns:
            if not schema.find(name, self.types):
                raise self.file.mismatch(f"rows with a column {name!r}")
        return [schema.require(name, self.types) for name in stored.columns]

    def _note(self, batch: pa.Table, above: np.ndarray) -> None:
        if not above.any():
            return
        rows = _picked(batch.select(list(self.types)), above)
        earlier = f"CAST({sql.literal(self.highest)} AS {self._compared_as})"
        greatest = f"greatest(max({sql.name(self.column)}), {earlier})"
        highest = self._select(rows, f"CAST({greatest} AS VARCHAR)")[0].as_py()
        if highest != self.highest:
            self.highest, self.at_highest = highest, Counter()
        top = f"{sql.name(self.column)} = CAST({sql.literal(highest)} AS {self._compared_as})"
        level = _picked(rows, self._where(rows, top))
        self.at_highest.update(self._digests(level, self.identifying))

    @property
    def _compared_as(self) -> str:
        return schema.parse_type(self._type_name)

    def _select(self, rows: pa.Table, value: str) -> pa.Array:
        """SQL over the cursor's column. It differs from batch to batch, so it is not kept."""
        column = sql.name(self.column)
        typed = f"SELECT CAST({column} AS {self._compared_as}) AS {column} FROM batch"
        with session.holding(session.cursor(), rows.select([self.column])) as cursor:
            return batches.whole(cursor.sql(f"SELECT {value} FROM ({typed})").to_arrow_table()[0])

    def _where(self, rows: pa.Table, condition: str) -> np.ndarray:
        flags = self._select(rows, f"CAST({condition} AS UTINYINT)")
        return np.frombuffer(flags.buffers()[1], np.uint8, len(flags), flags.offset).astype(bool)

    def _digests(self, rows: pa.Table, columns: Sequence[str]) -> list[str]:
        types = {name: self.types[name] for name in columns}
        cells = ", ".join(_canonical(name, kind) for name, kind in types.items())
        query = f"SELECT left(sha256(concat({cells})), 32) FROM {session.restored(types)}"
        digests: list[str] = session.query(query, rows.select(list(types)))[0].to_pylist()
        return digests


def _picked(batch: pa.Table, wanted: np.ndarray) -> pa.Table:
    return batch if wanted.all() else batches.pick(batch, batches.integers(np.flatnonzero(wanted)))


def _canonical(column: str, kind: str) -> str:
    """SQL for a value's part of a digest. Stored cursors depend on it: it must never change.

    It is the same for 1.5 and 1.50, and for a day and its midnight, as a guessed type may differ
    from run to run.
    """
    text = conversion.to_text(sql.name(column), kind)
    if schema.scale_of(kind):
        text = f"rtrim(rtrim({text}, '0'), '.')"
    elif schema.family(kind) == "local time":
        text = f"replace({text} || ';', ' 00:00:00;', ';')[:-2]"
    return f"coalesce(strlen({text}) || ':' || {text}, '-')"
