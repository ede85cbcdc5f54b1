"""Tables of state, found by digest.

A table is a few runs: rows sorted by digest, which never change. Each batch adds a run, a newer row
hides an older one of its key, and runs of like size are merged. So the cost of a batch hardly grows
with the table, and a version of the table is just a list of runs.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from rowmill.model import batches
from rowmill.model.digests import Digests, Segments
from rowmill.model.schema import HIDDEN

HIGH, LOW = HIDDEN + "high", HIDDEN + "low"
STAMP = HIDDEN + "stamp"
"""A number that never falls for a key, and by which rows expire."""

_PAGE_ROWS = 1 << 18
"""About how many rows are merged at once."""
_MOST_RUNS = 12
_SAMPLE = 256
_TOLERATED = 0.25
"""The share of expired rows above which a table is written anew."""


def digests_of(page: pa.RecordBatch | pa.Table) -> Digests:
    return Digests(*(batches.numbers(page[half]).view(np.uint64) for half in (HIGH, LOW)))


def with_digests(keys: Digests, columns: Mapping[str, pa.Array]) -> pa.RecordBatch:
    halves = {HIGH: batches.integers(keys.high), LOW: batches.integers(keys.low)}
    return pa.record_batch({**halves, **{n: batches.whole(c) for n, c in columns.items()}})


@dataclass(frozen=True, eq=False)
class Run:
    pages: Sequence[pa.RecordBatch]
    """None is empty, and digests with the same high half are in the same one."""
    name: str | None = None
    """Set once it is on a shelf."""

    def __len__(self) -> int:
        return sum(map(len, self.pages))

    def find(self, keys: Digests) -> Iterator[tuple[np.ndarray, pa.RecordBatch, np.ndarray]]:
        """For sorted keys: the places of some, a page that has them, and their rows in it."""
        for page in self.pages:
            own = digests_of(page)
            start, end = keys.high.searchsorted(own.high[0]), _after(keys.high, own.high[-1])
            rows = own.find(keys[start:end])
            if len(hits := np.flatnonzero(rows >= 0)):
                yield start + hits, page, rows[hits]

    def between(self, least: int, most: int) -> Iterator[pa.RecordBatch]:
        for page in self.pages:
            high = digests_of(page).high
            start = int(high.searchsorted(np.uint64(least)))
            if length := _after(high, np.uint64(most)) - start:
                yield page.slice(start, length)

    def expired(self, horizon: int) -> float:
        """About how many rows have a stamp below the horizon."""
        stamps = batches.numbers(self.pages[0][STAMP])[:_SAMPLE]
        return len(self) * float(np.mean(stamps < horizon))


def _after(high: np.ndarray, value: np.uint64) -> int:
    return int(high.searchsorted(value, "right"))


def look_up(runs: Sequence[Run], keys: Digests, columns: pa.Schema) -> pa.Table:
    """The newest row of each key, with nulls where there is none."""
    left, places = keys.order(), np.full(len(keys), -1)
    pieces, count = [], 0
    for run in reversed(runs):
        for hits, page, rows in run.find(keys[left]):
            places[left[hits]] = np.arange(count, count := count + len(hits))
            pieces.append(page.select(columns.names).take(batches.integers(rows)))
        left = left[places[left] < 0]
    return pa.Table.from_batches(pieces, columns).combine_chunks().take(batches.places(places))


Shelf = Callable[[Iterable[pa.RecordBatch]], Run]
"""Keeps pages as a run."""


def in_memory(pages: Iterable[pa.RecordBatch]) -> Run:
    return Run(list(pages), "")


class KeyedTable:
    def __init__(
        self, columns: pa.Schema, shelf: Shelf = in_memory, runs: Iterable[Run] = (), held: int = 0
    ) -> None:
        self.columns, self.shelf = columns.append(pa.field(STAMP, pa.int64())), shelf
        self.runs = tuple(runs)
        self.held = held
        """How many keys it has."""

    def get(self, keys: Digests, *names: str) -> pa.Table:
        """These columns of each key's row, and STAMP, which is null if the key has none."""
        return look_up(self.runs, keys, pa.schema(map(self.columns.field, (*names, STAMP))))

    def put(
        self, keys: Digests, stamps: np.ndarray, columns: Mapping[str, pa.Array], *, new: int
    ) -> None:
        """Add or replace the rows of sorted keys, of which `new` are not held yet."""
        if len(keys):
            page = with_digests(keys, {**columns, STAMP: batches.integers(stamps)})
            self.runs += (Run([page]),)
            self.held += new

    def tidy(self, horizon: int | None, effort: float = float("inf")) -> None:
        """Shelve what was put. Merge, leaving out rows whose stamps are below the horizon.

        No more rows than `effort` are written anew, unless the runs have become too many.
        """
        older = self.runs[: self._first_to_merge(horizon, effort)]
        if merging := self.runs[len(older) :]:
            merged = self.shelf(filter(len, self._merged(merging, older, horizon)))
            self.runs = (*older, merged) if len(merged) else older

    def _first_to_merge(self, horizon: int | None, effort: float) -> int:
        sizes = list(map(len, self.runs))
        effort = float("inf") if len(sizes) > _MOST_RUNS else effort
        expired = 0 if horizon is None else sum(run.expired(horizon) for run in self.runs)
        if _TOLERATED * sum(sizes) < expired and sum(sizes) <= effort:
            return 0
        first = len(sizes) - 1
        while first > 0 and sizes[first - 1] <= 1.5 * sum(sizes[first:]) <= effort:
            first -= 1
        is_tidy = first == len(sizes) - 1 and (not sizes or self.runs[-1].name is not None)
        return len(sizes) if is_tidy else first

    def _merged(
        self, runs: Sequence[Run], older: Sequence[Run], horizon: int | None
    ) -> Iterator[pa.RecordBatch]:
        for page in newest(runs, [HIGH, LOW, *self.columns.names]):
            alive = batches.numbers(page[STAMP]) >= (-(2**63) if horizon is None else horizon)
            if not alive.all():
                stamps = look_up(older, digests_of(page)[~alive], pa.schema({STAMP: pa.int64()}))
                self.held -= stamps[STAMP].null_count
                page = page.filter(batches.flags(alive))
            yield page


def newest(runs: Sequence[Run], names: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """The newest row of every key, in order of digest, a page at a time."""
    count = sum(map(len, runs)) // _PAGE_ROWS + 1
    for least, beyond in pairwise((number << 64) // count for number in range(count + 1)):
        pieces = [page.select(names) for run in runs for page in run.between(least, beyond - 1)]
        if len(pieces) > 1:
            together = pa.concat_batches(pieces)
            segments = Segments(digests_of(together))
            pieces = [together.take(batches.integers(segments.order[segments.lasts]))]
        yield from pieces
