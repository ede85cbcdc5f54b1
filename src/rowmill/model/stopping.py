"""Asking work on another thread to stop."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")


class Stopped(KeyboardInterrupt):
    """The work was asked to stop. No `except Exception` takes this for a fault of the data."""


class Stop(threading.Event):
    """Slow work calls `check` now and then, or says with `calling` how it can be interrupted."""

    def __init__(self) -> None:
        super().__init__()
        self._interrupts: list[Callable[[], object]] = []
        self._changing = threading.RLock()

    def set(self) -> None:
        with self._changing:
            super().set()
            for interrupt in self._interrupts:
                with suppress(Exception):  # What it would interrupt may just have ended.
                    interrupt()

    def check(self) -> None:
        if self.is_set():
            raise Stopped

    def sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        # Once Polars is imported, a signal no longer wakes a thread from a long wait.
        while (left := end - time.monotonic()) > 0 and not self.wait(min(left, 0.1)):
            pass
        self.check()

    @contextmanager
    def calling(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Within this, a stop calls `interrupt`, and any failure after a stop counts as Stopped."""
        with self._changing:
            self.check()
            self._interrupts.append(interrupt)
        try:
            yield
        except Exception:
            self.check()
            raise
        finally:
            with self._changing:
                self._interrupts.remove(interrupt)


def heeding_signals(work: Callable[[], T], interrupt: Callable[[], object]) -> T:
    """Do work within DuckDB. Signals reach only the main thread, and not while it is in there."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    with ThreadPoolExecutor(1, "rowmill-duckdb") as pool:
        future = pool.submit(work)
        try:
            while not wait([future], 0.1).done:
                pass
        finally:
            while not future.done():
                interrupt()
                wait([future], 0.1)
        return future.result()
