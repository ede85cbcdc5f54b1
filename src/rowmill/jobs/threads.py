"""Work on a thread of its own, so that whoever waits for it can give up."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

T = TypeVar("T")
NAME = "rowmill-task"


def any_left() -> bool:
    """Whether some work is still going on, a moment after nobody waits for it."""
    threads = [each for each in threading.enumerate() if each.name == NAME]
    for each in threads:
        each.join(0.2)
    return any(each.is_alive() for each in threads)


class Background(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self.future: Future[T] = Future()
        self.thread = threading.Thread(target=self._do, args=[work], name=NAME, daemon=True)
        self.thread.start()

    def _do(self, work: Callable[[], T]) -> None:
        try:
            self.future.set_result(work())
        except BaseException as error:
            self.future.set_exception(error)

    def ends(self, within: float = math.inf, unless: threading.Event | None = None) -> bool:
        """Wait for the work, and say whether it has ended."""
        deadline = time.monotonic() + within
        # In short waits, because a signal does not always wake a thread from a long one.
        while not wait([self.future], max(0, min(deadline - time.monotonic(), 0.05))).done:
            if time.monotonic() >= deadline or (unless and unless.is_set()):
                return False
        self.thread.join()
        return True
