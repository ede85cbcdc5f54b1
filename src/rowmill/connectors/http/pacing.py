"""When a call may go out, and when it may go out again."""

import asyncio
import random
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from rowmill.connectors.http.endpoint import Limits
from rowmill.connectors.http.messages import Broken, Failure, Reply

_REFUSED = (429, 503)
"""The server has not acted on the call, so any method may be repeated."""
_PASSING = (408, 500, 502, 504)


class Pace:
    """Keeps calls apart by the rate limit, and holds them all back when a server asks."""

    def __init__(self, gap: float) -> None:
        self._gap, self._next = gap, 0.0
        self._queue = asyncio.Lock()

    async def turn(self) -> None:
        async with self._queue:
            while (left := self._next - time.monotonic()) > 0:
                await asyncio.sleep(left)
            self._next = time.monotonic() + self._gap

    def hold(self, seconds: float) -> None:
        self._next = max(self._next, time.monotonic() + seconds)


def may_pass(failure: Failure) -> bool:
    status = failure.reply and failure.reply.status
    return isinstance(failure, Broken) or status in (*_REFUSED, *_PASSING)


def was_refused(failure: Failure) -> bool:
    if isinstance(failure, Broken):
        return not failure.sent
    return failure.reply is not None and failure.reply.status in _REFUSED


def backoff(limits: Limits, attempt: int) -> float:
    """A little is added by chance, so that calls which failed together do not return together."""
    doubled: float = limits.retry_wait * 2 ** min(attempt - 1, 40)
    return min(doubled * random.uniform(1, 1.25), limits.max_wait)


def retry_after(reply: Reply | None) -> float | None:
    """The seconds that the server asks for. A date is measured by the server's own clock."""
    asked = reply.headers.get("retry-after", "").strip() if reply else ""
    if asked.replace(".", "", 1).isdecimal():
        return float(asked)
    if not reply or not (until := _moment(asked)):
        return None
    now = _moment(reply.headers.get("date", "")) or datetime.now(UTC)
    return max(0.0, (until - now).total_seconds())


def _moment(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
