"""Decode files ahead of the feed, and judge each one before any of its records is let in."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import groupby

import numpy as np
import pyarrow as pa

from rowmill.feeds.decoding import LINE, Unreadable
from rowmill.feeds.intake import Reading, Stretch
from rowmill.feeds.ledger import UNREAD, Line, Outcome
from rowmill.feeds.listing import Found
from rowmill.model import batches
from rowmill.model.errors import counted
from rowmill.model.schema import REASON

_AHEAD = 4
"""How many pieces are decoded before they are needed."""
_MOST_HELD = 64 << 20
"""The bytes of records that may wait while their file is judged. A larger one is decoded twice."""


@dataclass(frozen=True, eq=False)
class Arrival:
    file: Found
    lines: Mapping[str, Line]
    """For each group that is to read it."""
    verdicts: Sequence[Stretch]
    """For those that are not."""
    then: Callable[[], None]

    @cached_property
    def after(self) -> dict[str, int]:
        return {group: line.position for group, line in self.lines.items()}

    @property
    def is_begun(self) -> bool:
        """If so, it has been judged."""
        return min(self.after.values(), default=UNREAD) > UNREAD


Decoded = tuple[int, pa.Table]
"""The last line of a piece, and its records."""
_Coming = tuple[Arrival, int, Future[pa.Table] | Unreadable | None]


class FileReader:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    def read(self, arrivals: Sequence[Arrival]) -> Iterator[Stretch]:
        for arrival, coming in groupby(self._ahead(arrivals), lambda each: each[0]):
            if not arrival.lines:
                yield from (*arrival.verdicts[1:], replace(arrival.verdicts[0], then=arrival.then))
                continue
            yield from arrival.verdicts
            yield from self._one(arrival, _awaited(coming))

    def _one(self, arrival: Arrival, pieces: Iterable[Decoded]) -> Iterator[Stretch]:
        start = Stretch(arrival.file.shown, arrival.lines, after=arrival.after)
        is_begun, end = arrival.is_begun, replace(start, outcome=Outcome.READ, then=arrival.then)
        try:
            pieces = pieces if is_begun else self._judged(arrival, pieces)
            if not (is_begun or arrival.file.is_as_it_was()):
                return
            for last_line, rows in pieces:
                is_begun = True
                yield replace(start, rows=rows, position=last_line)
            if not arrival.file.is_as_it_was() and arrival.file.path.exists():
                raise Unreadable("it changed while it was read")
        except Unreadable as error:
            if not (is_begun or arrival.file.is_as_it_was()):
                return  # It is gone, or was not complete after all.
            end = replace(end, outcome=Outcome.FAILED, note=str(error))
        yield end

    def _judged(self, arrival: Arrival, pieces: Iterable[Decoded]) -> Iterable[Decoded]:
        held, size, records, rejects, first = list[Decoded](), 0, 0, 0, ""
        for last_line, rows in pieces:
            lines, bad = batches.numbers(rows[LINE]), batches.truths(rows[REASON].is_valid())
            records += _distinct(lines)
            rejects += _distinct(lines[bad])
            if bad.any() and not first:
                first = f"line {lines[bad.argmax()]}: {rows[REASON][int(bad.argmax())]}"
            size += rows.get_total_buffer_size()
            held = [*held, (last_line, rows)] if size <= _MOST_HELD else []
        limit = self.reading.max_rejects
        allowed = Decimal(limit[:-1]) * records / 100 if isinstance(limit, str) else limit
        if allowed is not None and rejects > allowed:
            share = f"{rejects:,} of {counted(records, 'record')}"
            raise Unreadable(f"{share} cannot be read, which is over {limit}; the first: {first}")
        return held if size <= _MOST_HELD else _awaited(self._ahead([arrival]))

    def _ahead(self, arrivals: Sequence[Arrival]) -> Iterator[_Coming]:
        queue = deque[_Coming]()
        for arrival in arrivals:
            for coming in self._started(arrival):
                queue.append(coming)
                while sum(isinstance(each[2], Future) for each in queue) > _AHEAD:
                    yield queue.popleft()
        yield from queue

    def _started(self, arrival: Arrival) -> Iterator[_Coming]:
        yield arrival, UNREAD, None
        done = min(arrival.after.values(), default=None)
        try:
            for piece in [] if done is None else self.reading.decoder.pieces(arrival.file.input):
                self.reading.run.stopping.check()
                if done is not None and piece.last_line > done:
                    yield arrival, piece.last_line, self.reading.pool.submit(piece.decode)
        except Unreadable as error:
            yield arrival, UNREAD, error


def _awaited(coming: Iterable[_Coming]) -> Iterator[Decoded]:
    for _, last_line, piece in coming:
        if isinstance(piece, Unreadable):
            raise piece
        if piece:
            yield last_line, piece.result()


def _distinct(rising: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(rising))) + bool(len(rising))
