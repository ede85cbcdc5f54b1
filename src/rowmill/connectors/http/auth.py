"""The Authorization header: basic, bearer, or a token from OAuth2 client credentials."""

import asyncio
import base64
import math
import re
import time
from collections.abc import Awaitable, Callable
from urllib.parse import quote

from rowmill.connectors.http.endpoint import Endpoint, hide
from rowmill.connectors.http.messages import CONTENT_TYPES, Call, Failure, Reply, encoded
from rowmill.model.errors import RunError

_EARLY_SECONDS = 30
"""A token is renewed this long before its end, or half way through a life that is shorter."""


class Login:
    """A header that never changes, or none."""

    def __init__(self, header: str | None) -> None:
        self._header = header

    async def header(self) -> str | None:
        return self._header

    def refused(self, header: str | None) -> bool:
        """Hear that the server answered 401. True if another attempt may fare better."""
        return False


class ClientCredentials(Login):
    def __init__(self, endpoint: Endpoint, send: Callable[[Call], Awaitable[Reply]]) -> None:
        super().__init__(None)
        self._endpoint, self._send = endpoint, send
        self._expires = -math.inf
        self._renewing = asyncio.Lock()
        self._failed: str | None = None

    async def header(self) -> str | None:
        async with self._renewing:
            if time.monotonic() >= self._expires and not self._failed:
                try:
                    await self._renew()
                except Failure as failure:
                    self._failed = f"no OAuth2 token: {self._endpoint.explain(failure)}"
            if self._failed:
                raise RunError(self._failed)  # No row is at fault, so none is rejected.
            return self._header

    def refused(self, header: str | None) -> bool:
        if header == self._header:  # Or else a call beside this one has renewed it already.
            self._expires = -math.inf
        return True

    async def _renew(self) -> None:
        asked = time.monotonic()
        reply = await self._send(self._request())
        try:
            grant = reply.document()
            token, life = grant["access_token"], float(grant.get("expires_in") or math.inf)
        except (Failure, KeyError, TypeError, ValueError):
            token = None
        if not isinstance(token, str) or not re.fullmatch(r"[ -~]+", token):
            # The body is not shown, as it may hold a token in another form.
            raise Failure(reply.call, "the response is not JSON with an `access_token`")
        hide(self._endpoint.run, token)
        self._header = f"Bearer {token}"
        self._expires = asked + life - min(_EARLY_SECONDS, life / 2)

    def _request(self) -> Call:
        auth = self._endpoint.auth
        client, secret = auth.user or "", auth.password or ""
        form = {"grant_type": "client_credentials", **auth.form}
        headers = {"Content-Type": CONTENT_TYPES["form"], "Accept": CONTENT_TYPES["json"]}
        if auth.in_body:
            form |= {"client_id": client, "client_secret": secret}
        else:
            # RFC 6749, section 2.3.1, has both encoded first.
            pair = quote(client, safe=""), quote(secret, safe="")
            headers["Authorization"] = _basic(self._endpoint, *pair)
        return Call("POST", auth.token_url or "", headers, encoded(form).encode())


def login_for(endpoint: Endpoint, send: Callable[[Call], Awaitable[Reply]]) -> Login:
    auth = endpoint.auth
    if auth.token_url:
        return ClientCredentials(endpoint, send)
    if auth.token is not None:
        return Login(f"Bearer {auth.token}")
    if auth.user or auth.password:
        return Login(_basic(endpoint, auth.user or "", auth.password or ""))
    return Login(None)


def _basic(endpoint: Endpoint, user: str, password: str) -> str:
    credentials = base64.b64encode(f"{user}:{password}".encode()).decode()
    hide(endpoint.run, credentials)
    return f"Basic {credentials}"
