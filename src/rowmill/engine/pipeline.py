"""Work on several batches at once, while whatever depends on order sees them in order.

Each worker takes one batch through every stage. The oldest batch never waits for another, so
nothing can deadlock, and the failure that is reported is that of the earliest batch to fail.
"""

import threading
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager
from typing import TypeVar

from rowmill.model.stopping import Stop

T = TypeVar("T")


class Cancelled(Exception):
    """This batch will not be needed."""


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._next: Counter[Hashable] = Counter()
        self._last_wanted: float = float("inf")
        self._inside = 0

    @contextmanager
    def at(self, gate: Hashable, batch: int) -> Iterator[None]:
        """Wait until every earlier batch has been through the gate. Each batch must come."""
        with self._changed:
            self._changed.wait_for(lambda: self._next[gate] == batch or batch > self._last_wanted)
            if batch > self._last_wanted:
                raise Cancelled
            self._inside += 1
        passed = False
        try:
            yield
            passed = True
        finally:
            with self._changed:
                self._next[gate] += passed
                self._inside -= 1
                self._changed.notify_all()

    def empty_gates(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._inside)

    def cancel_after(self, batch: int) -> None:
        with self._changed:
            self._last_wanted = min(self._last_wanted, batch)
            self._changed.notify_all()


def in_order(
    items: Iterable[T],
    work: Callable[[T, int, Turns], None],
    pool: Executor,
    window: int,
    stopping: Stop,
) -> None:
    """Do the work for each item, with at most `window` of them under way."""
    turns = Turns()
    under_way: deque[Future[None]] = deque()

    def guarded(item: T, number: int) -> None:
        try:
            work(item, number, turns)
        except BaseException:
            turns.cancel_after(number)
            raise

    def reading() -> Iterator[T]:
        try:
            yield from items
        except Exception:
            for earlier in under_way:
                _await(earlier)
            raise

    try:
        for number, item in enumerate(reading()):
            stopping.check()
            under_way.append(pool.submit(guarded, item, number))
            while under_way and (len(under_way) >= window or under_way[0].done()):
                _await(under_way[0])
                under_way.popleft()
        for future in under_way:
            _await(future)
        stopping.check()  # A Python function that was stopped leaves its batch unfinished.
    except BaseException:
        turns.cancel_after(-1)
        stopping.set()
        wait(under_way)
        turns.empty_gates()  # A signal within `submit` leaves a batch that no future stands for.
        raise


def _await(future: Future[None]) -> None:
    # Once Polars is imported, a signal no longer wakes a thread that waits with no timeout.
    while not wait([future], timeout=0.1).done:
        pass
    future.result()
