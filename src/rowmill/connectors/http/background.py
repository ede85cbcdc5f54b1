"""An event loop on a thread of its own. Unlike a blocked socket, its work can be cancelled."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from rowmill.model.stopping import Stop

T = TypeVar("T")

_THREAD = "rowmill-http"

# httpx logs each URL whole, with any key that is in its query.
logging.getLogger("httpx").addFilter(lambda record: record.threadName != _THREAD)


class Background:
    def __init__(self, stopping: Stop) -> None:
        self._stopping = stopping
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name=_THREAD, daemon=True)
        self._thread.start()

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def result(self, future: Future[T]) -> T:
        try:
            while True:
                self._stopping.check()
                if future.done() or wait([future], timeout=0.05).done:
                    return future.result()
        finally:
            future.cancel()

    def close(self, last: Callable[[], Awaitable[None]]) -> None:
        """Cancel what is under way, and end with `last`."""
        try:
            self.start(self._wind_up(last)).result()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _wind_up(self, last: Callable[[], Awaitable[None]]) -> None:
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=0.1)
        await last()
        await self._loop.shutdown_asyncgens()
