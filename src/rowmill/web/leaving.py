"""Stop slow work once the page has stopped waiting for it."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from fastapi import Request

from rowmill.model.errors import ParamError, RowmillError, RunError
from rowmill.model.functions import describe
from rowmill.model.params import MissingParam
from rowmill.model.stopping import Stop

T = TypeVar("T")


async def while_wanted(request: Request, work: Callable[[Stop], T]) -> T:
    """The request's body must have been read."""
    stop = Stop()

    def guarded() -> T:
        try:
            return work(stop)
        except (KeyboardInterrupt, SystemExit) as error:  # Either would end the server.
            raise RunError("stopped" if stop.is_set() else describe(error)) from None
        except MissingParam as error:
            raise ParamError(f"the parameter {error.name} needs a value") from None
        except RowmillError as error:
            error.where = None if error.step else error.where  # The canvas shows where.
            raise

    leaving = asyncio.ensure_future(request.receive())
    leaving.add_done_callback(lambda _: stop.set())
    try:
        return await asyncio.to_thread(guarded)
    finally:
        leaving.cancel()
