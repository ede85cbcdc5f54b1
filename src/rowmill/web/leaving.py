"""Stop slow work once the page has stopped waiting for it."""

import asyncio
import threading
from collections.abc import Callable
from typing import TypeVar

from fastapi import Request

from rowmill.model.errors import ParamError, RowmillError, RunError
from rowmill.model.functions import describe
from rowmill.model.params import MissingParam
from rowmill.model.stopping import Stop

T = TypeVar("T")
_turns = threading.Semaphore(2)
"""So that what a quick user has asked for and left is dropped before it starts."""
_LONGEST_WAIT = 2.0
"""For a turn, since a server that does not answer may hold one."""


async def while_wanted(request: Request, work: Callable[[Stop], T]) -> T:
    """The request's body must have been read."""
    stop = Stop()

    def guarded() -> T:
        has_turn = _turns.acquire(timeout=_LONGEST_WAIT)
        try:
            stop.check()
            return work(stop)
        except (KeyboardInterrupt, SystemExit) as error:  # Either would end the server.
            raise RunError("stopped" if stop.is_set() else describe(error)) from None
        except MissingParam as error:
            raise ParamError(f"the parameter {error.name} needs a value") from None
        except RowmillError as error:
            error.where = None if error.step else error.where  # The canvas shows where.
            raise
        finally:
            if has_turn:
                _turns.release()

    leaving = asyncio.ensure_future(request.receive())
    leaving.add_done_callback(lambda _: stop.set())
    try:
        return await asyncio.to_thread(guarded)
    finally:
        leaving.cancel()
