"""Compute a costly expression once for each distinct value, while there are few of those."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, schema, session
from rowmill.model.session import Types

_MOST_VALUES = 1 << 14
"""Arrow hashes them anew for each batch."""
_MOST_A_ROW = 64
"""So for a small batch the query is the quicker."""
_MOST_BYTES = 1 << 21
_MOST_COLUMNS = 4
"""So many codes fit in one integer."""
_KEYS = {schema.TEXT, schema.INTEGER, schema.BOOLEAN, schema.DATE, schema.TIMESTAMP}
_COSTLY = re.compile(r"regexp_|str[pf]time|printf|\bpure_| AS (VARCHAR|text)\)", re.IGNORECASE)
_CHANGING = re.compile(r"random|uuid|kettle_file|current_\w+\(|\b(age|ago|nextval|sleep_ms)\(")


def recalling(text: str, kind: str, uses: Types) -> "Recall | None":
    """For SQL that is worth it, and whose value follows from its columns alone."""
    fits = 0 < len(uses) <= _MOST_COLUMNS and {*uses.values()} <= _KEYS
    if fits and kind in (*_KEYS, schema.FLOAT) and _COSTLY.search(text):
        query = f"SELECT CAST({text} AS {kind}) FROM batch"
        return None if _CHANGING.search(text) else Recall(query, uses)
    return None


class Recall:
    """Threads need no lock: what one of them has learnt may be lost, but is never wrong."""

    def __init__(self, query: str, uses: Types) -> None:
        self.query, self.columns = query, list(uses)
        self.known: _Known | None = None
        self.has_given_up = False

    def values(self, batch: pa.Table, *, are_read: bool) -> pa.ChunkedArray | None:
        rows, known = batch.select(self.columns), self.known
        if self.has_given_up or (known and len(known.rows) > _MOST_A_ROW * len(rows)):
            return None
        places = known.places(rows) if known else pa.nulls(len(rows))
        if places.null_count:
            known = self._learn(rows.filter(places.is_null()), known)
            places = known and known.places(rows)
        return known and pc.take(known.results, places, boundscheck=False)

    def _learn(self, rows: pa.Table, known: "_Known | None") -> "_Known | None":
        if any(len(pc.unique(each[: 2 * _MOST_VALUES])) > _MOST_VALUES for each in rows.columns):
            return self._give_up()  # Sooner than by all the rows.
        distinct = [pc.unique(column) for column in rows.columns]
        if max(map(len, distinct)) > _MOST_VALUES:
            return self._give_up()
        keys = _keys(rows, distinct)
        new = rows.take(pc.index_in(pc.unique(keys), keys))
        rows = pa.concat_tables([known.rows, new]).combine_chunks() if known else new
        if len(rows) > _MOST_VALUES or rows.nbytes > _MOST_BYTES:
            return self._give_up()
        try:
            chunks = session.query(self.query, new).column(0).chunks
        except duckdb.Error:
            return None
        results = pa.concat_arrays([*(known.results.chunks if known else ()), *chunks])
        distinct = [pc.unique(column) for column in rows.columns]
        keys = batches.whole(_keys(rows, distinct))
        self.known = known = _Known(rows, distinct, keys, pa.chunked_array([results]))
        self.has_given_up |= results.nbytes > _MOST_BYTES
        return known

    def _give_up(self) -> "_Known | None":
        self.has_given_up, self.known = True, None
        return self.known


@dataclass(frozen=True)
class _Known:
    rows: pa.Table
    distinct: Sequence[pa.Array]
    """The values of each of their columns."""
    keys: pa.Array
    results: pa.ChunkedArray

    def places(self, rows: pa.Table) -> pa.Array:
        """Where each row is among the known ones, or null."""
        return batches.index_in(_keys(rows, self.distinct), self.keys)


def _keys(rows: pa.Table, distinct: Sequence[pa.Array]) -> pa.ChunkedArray:
    """One value that stands for each row: of several columns, their codes side by side."""
    if len(distinct) == 1:
        return rows.column(0)
    keys = batches.index_in(rows.column(0), distinct[0])
    for column, values in zip(rows.columns[1:], distinct[1:], strict=True):
        keys = batches.paired(keys, batches.index_in(column, values), len(values))
    return keys
