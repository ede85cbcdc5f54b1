"""Who may use the server: whoever has its token, from its own page or from no page at all."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_NAMES = ("127.0.0.1", "localhost")
"""Any other is a name that someone has pointed at this machine. The port may be a tunnel's."""
_HEADERS = {
    # The editor of expressions writes a style sheet of its own.
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        await (refusal or self.app)(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> JSONResponse | None:
        host = request.headers.get("host", "")
        name, _, port = host.partition(":")
        if name not in _OWN_NAMES or not (port or "0").isdecimal():
            return JSONResponse({"detail": "this server answers only as 127.0.0.1"}, 403)
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return JSONResponse({"detail": "this server answers only its own page"}, 403)
        if request.scope["path"].startswith("/api") and not self._has_token(request):
            cause = "the token is missing or wrong; open the link that `rowmill ui` printed"
            return JSONResponse({"detail": cause}, 401, {"www-authenticate": "Bearer"})
        return None

    def _has_token(self, request: HTTPConnection) -> bool:
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = given or request.query_params.get("token", "")
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())
