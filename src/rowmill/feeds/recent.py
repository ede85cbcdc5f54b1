"""The last rows that a feed gave to each sink, and the last that it rejected."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa

from rowmill.feeds import held, querying
from rowmill.feeds.store import Store
from rowmill.model import batches, schema
from rowmill.model.ipc import packed, unpacked

MOST_ROWS = 50
_MOST_BYTES = 1 << 16
"""Of one batch's rows for one sink."""


@dataclass(frozen=True)
class Piece:
    """Rows that one batch of one group left."""

    time: int
    group: str
    rows: pa.Table


def keep(store: Store, sink: str, now: int, rows: pa.Table) -> None:
    """Within the batch's transaction."""
    rows = rows.select([name for name in rows.column_names if not schema.is_hidden(name)])
    rows = rows.slice(max(len(rows) - MOST_ROWS, 0))
    while rows and rows.nbytes > _MOST_BYTES:
        rows = rows.slice((len(rows) + 1) // 2)
    if not (rows and rows.column_names):
        return
    last = len(rows) + (store.value("SELECT max(last) FROM recent WHERE step = ?", sink) or 0)
    store.rows("DELETE FROM recent WHERE step = ? AND last <= ?", sink, last - MOST_ROWS)
    store.put("recent", {"step": sink, "last": last, "arrived": now, "rows": packed(rows)})


def forget_all_but(store: Store, sinks: Collection[str]) -> None:
    store.rows(f"DELETE FROM recent WHERE step NOT IN ({', '.join('?' * len(sinks))})", *sinks)


def written(stores: Mapping[str, Store]) -> dict[str, list[Piece]]:
    """By sink, newest first. Rows from before an edit changed its columns are left out."""
    found: dict[str, list[Piece]] = {}
    for group, store in stores.items():
        for sink, time, data in store.rows("SELECT step, arrived, rows FROM recent ORDER BY last"):
            found.setdefault(sink, []).append(Piece(time, group, unpacked(data)))
    return {sink: list(_newest(pieces)) for sink, pieces in sorted(found.items())}


def rejected(stores: Mapping[str, Store], step: str | None = None) -> list[Piece]:
    """Of those that are held, newest first, with the columns of the table `rejects`."""
    pieces: list[Piece] = []
    for group, store in stores.items():
        own: list[Piece] = []
        for lot in held.latest(store, step, MOST_ROWS):
            left = MOST_ROWS - sum(len(each.rows) for each in own)
            if left and (rows := lot.rows()):
                shown = querying.as_rejects(lot, rows.slice(max(len(rows) - left, 0)))
                own.append(Piece(lot.arrived, group, shown))
        pieces += reversed(own)
    return list(_newest(pieces))


def _newest(pieces: Iterable[Piece]) -> Iterator[Piece]:
    left, ordered = MOST_ROWS, sorted(pieces, key=lambda each: each.time)[::-1]
    for piece in ordered:
        if not left or piece.rows.schema != ordered[0].rows.schema:
            return
        count = min(left, len(piece.rows))
        backwards = batches.counting(count, len(piece.rows) - 1, -1)
        yield Piece(piece.time, piece.group, piece.rows.take(backwards))
        left -= count
