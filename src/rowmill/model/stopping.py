"""Asking work on another thread to stop."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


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
