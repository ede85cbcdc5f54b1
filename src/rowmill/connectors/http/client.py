"""A call from start to end: logging in, retries and redirects."""

import asyncio
from dataclasses import replace
from urllib.parse import urljoin

from rowmill.connectors.http import pacing
from rowmill.connectors.http.auth import Login, login_for
from rowmill.connectors.http.background import Background
from rowmill.connectors.http.endpoint import Endpoint
from rowmill.connectors.http.messages import Call, Failure, Origin, Reply, is_within, origin_of
from rowmill.connectors.http.settings import READING
from rowmill.connectors.http.wire import Wire
from rowmill.model.errors import counted

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_NOBODY = Login(None)
_LONGEST_PAUSE = 15
_WORTH_SAYING = 5
"""The seconds from which a wait is announced."""


class Client:
    """`send` runs on `background`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._limits = endpoint, endpoint.limits
        self._wire = Wire(endpoint.limits, endpoint.ca_file)
        self._pace = pacing.Pace(endpoint.gap)
        self._login = login_for(endpoint, self._ask_for_token)
        self.background = Background(endpoint.run.stopping)

    def close(self) -> None:
        self.background.close(self._wire.close)

    async def send(self, call: Call, home: Origin | None) -> Reply:
        """The reply, or a Failure. Headers, login and body go only to the origin `home`."""
        for _ in range(_MOST_REDIRECTS + 1):
            if is_within(call.url, home):
                repeatable = self._endpoint.idempotent or call.method in READING
                reply = await self._persist(call, self._login, repeatable)
            else:
                reply = await self._send_abroad(call)
            if self._is_accepted(reply):
                return reply
            call = _redirected(call, reply)
        raise Failure(call, f"it redirects more than {_MOST_REDIRECTS} times")

    async def _send_abroad(self, call: Call) -> Reply:
        """Any header may be a credential, and so may a part of the body."""
        if call.method not in READING or call.body:
            cause = "a redirect or a link leads to this other origin, which may get only a bare GET"
            raise Failure(call, cause)
        harmless = {name: value for name, value in call.headers.items() if name.lower() == "accept"}
        try:
            return await self._persist(replace(call, headers=harmless), _NOBODY, repeatable=True)
        except Failure as failure:
            failure.note += " (a redirect or a link led to this other origin, with no credentials)"
            raise

    async def _ask_for_token(self, call: Call) -> Reply:
        reply = await self._persist(call, _NOBODY, repeatable=True)
        if reply.status >= 300:
            raise _refusal(reply)
        return reply

    def _is_accepted(self, reply: Reply) -> bool:
        return 200 <= reply.status < 300 or reply.status in self._endpoint.accept

    async def _persist(self, call: Call, login: Login, repeatable: bool) -> Reply:
        attempts = 0
        while True:
            try:
                reply = await self._attempt(call, login)
            except Failure as failure:
                attempts += 1
                await self._wait_after(failure, attempts, repeatable)
                continue
            if attempts and (outage := self._endpoint.run.outage):
                outage(None)
            return reply

    async def _attempt(self, call: Call, login: Login) -> Reply:
        for is_first in (True, False):
            await self._pace.turn()
            header = await login.header()
            signed = call.with_headers([("Authorization", header)]) if header else call
            reply = await self._wire.exchange(signed)
            if not (reply.status == 401 and is_first and login.refused(header)):
                break
        if self._is_accepted(reply) or reply.status in _REDIRECTS:
            return reply
        raise _refusal(reply)

    async def _wait_after(self, failure: Failure, attempt: int, repeatable: bool) -> None:
        """Raises the failure if there is to be no further attempt."""
        limits, asked = self._limits, pacing.retry_after(failure.reply)
        if (outage := self._endpoint.run.outage) and pacing.may_pass(failure):
            outage(self._endpoint.explain(failure))
            seconds = min(pacing.backoff(limits, attempt), _LONGEST_PAUSE)
            await asyncio.sleep(min(asked or seconds, limits.max_wait))
            return
        if not pacing.may_pass(failure) or attempt > limits.retries:
            failure.note = f", after {counted(attempt, 'attempt')}" if attempt > 1 else ""
            raise failure
        if not (repeatable or pacing.was_refused(failure)):
            failure.note = "; it may have had effect, so it is not repeated unless `idempotent`"
            raise failure
        if asked is not None and asked > limits.max_wait:
            failure.note = f"; the server asks for {asked:,.0f} s, which is over `max_wait`"
            raise failure
        seconds = pacing.backoff(limits, attempt) if asked is None else asked
        if seconds >= _WORTH_SAYING:
            notice = f"{failure.cause}; trying again in {seconds:.0f} s"
            self._endpoint.run.say(self._endpoint.name, notice)
        self._pace.hold(asked or 0)
        await asyncio.sleep(seconds)


def _refusal(reply: Reply) -> Failure:
    return Failure(reply.call, f"{reply.status} {reply.phrase}".strip(), reply)


def _redirected(call: Call, reply: Reply) -> Call:
    try:
        url = urljoin(call.url, reply.headers["location"])
    except (KeyError, ValueError):
        url = ""
    if not origin_of(url):
        raise Failure(call, f"{reply.status} {reply.phrase}, to no HTTP address", reply)
    if reply.status == 303 and call.method != "HEAD":
        kept = {name: each for name, each in call.headers.items() if name.lower() != "content-type"}
        return Call("GET", url, kept)
    if reply.status in (301, 302) and call.method not in READING:
        # A browser would go on with a GET, which would look like success and deliver nothing.
        cause = f"{reply.status} {reply.phrase}, to {url.partition('?')[0]}; call that address"
        raise Failure(call, cause, reply)
    return replace(call, url=url)
