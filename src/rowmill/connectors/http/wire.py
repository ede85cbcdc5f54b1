"""One request and its response, bounded in time and in size."""

import asyncio
import gzip
import io
import os
import ssl
import zlib
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import httpx

from rowmill.connectors.http.endpoint import Limits
from rowmill.connectors.http.messages import Broken, Call, Failure, Reply
from rowmill.model.errors import CheckError

_USUAL = {"User-Agent": f"rowmill/{version('rowmill')}", "Accept": "*/*", "Accept-Encoding": "gzip"}
_IDLE_SECONDS = 2
"""Many servers close a connection after five, and a POST that met that could not be repeated."""


@cache
def _public_authorities() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Wire:
    def __init__(self, limits: Limits, ca_file: Path | None) -> None:
        self._timeout, self._most = limits.timeout, limits.max_size
        try:
            trust = ssl.create_default_context(cafile=ca_file) if ca_file else _public_authorities()
        except ssl.SSLError:
            raise CheckError(f"{ca_file} holds no certificate in PEM form") from None
        pool = httpx.Limits(keepalive_expiry=_IDLE_SECONDS)
        try:
            self._client = httpx.AsyncClient(verify=trust, timeout=None, limits=pool)
        except (ValueError, ImportError, httpx.InvalidURL):
            raise CheckError("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY names no HTTP proxy") from None

    async def close(self) -> None:
        await self._client.aclose()

    async def exchange(self, call: Call) -> Reply:
        sent = False

        async def trace(event: str, _: object) -> None:
            nonlocal sent
            sent = sent or "send_request" in event

        try:
            # httpx's own time-outs start anew with each byte that arrives.
            async with asyncio.timeout(self._timeout):
                return await self._exchange(call, _request(call, {"trace": trace}))
        except TimeoutError:
            awaited = "whole response" if sent else "connection"
            cause = f"timed out with no {awaited} after {self._timeout:g} s (see `timeout`)"
            raise Broken(call, cause, sent=sent) from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
            raise Failure(call, f"it is no valid URL: {error}") from None
        except (httpx.HTTPError, OSError) as error:
            raise _failure(call, error, sent) from None

    async def _exchange(self, call: Call, request: httpx.Request) -> Reply:
        response = await self._client.send(request, stream=True)
        reply = Reply(call, response.status_code, response.reason_phrase, dict(response.headers))
        body = bytearray()
        try:
            async for chunk in response.aiter_raw():
                body += chunk
                self._check_size(body, reply)
        finally:
            await response.aclose()
        spelt = response.headers.encoding
        lines = [(name.decode(spelt), value.decode(spelt)) for name, value in response.headers.raw]
        return replace(reply, body=self._unpacked(bytes(body), reply), header_lines=lines)

    def _unpacked(self, body: bytes, reply: Reply) -> bytes:
        """httpx would unpack with no bound, and take half of a gzip stream for the whole."""
        coding = reply.headers.get("content-encoding", "").lower()
        if body and coding in ("br", "deflate", "zstd", "compress"):
            raise Failure(reply.call, f"the response is packed with {coding}, not gzip", reply)
        if "gzip" not in coding:
            return body
        try:
            unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(self._most + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Broken(reply.call, "the response is not whole gzip data", sent=True) from None
        self._check_size(unpacked, reply)
        return unpacked

    def _check_size(self, body: bytes | bytearray, reply: Reply) -> None:
        if len(body) > self._most:
            cause = f"the response is over {self._most / 1e6:g} MB (see `max_size`)"
            raise Failure(reply.call, cause, reply)


def _request(call: Call, extensions: dict[str, object]) -> httpx.Request:
    given = Call("", "", _USUAL).with_headers(call.headers.items()).headers
    headers = [(name.encode(), value.strip(" \t").encode()) for name, value in given.items()]
    return httpx.Request(
        call.method, call.url, headers=headers, content=call.body, extensions=extensions
    )


def _failure(call: Call, error: BaseException, sent: bool) -> Failure:
    detail = str(error)
    inner: BaseException | None = error
    while inner:
        if isinstance(inner, ssl.SSLCertVerificationError):
            fault = inner.verify_message.rstrip(".")
            return Failure(call, f"its certificate is not trusted: {fault} (see `ca_file`)")
        if isinstance(inner, ssl.SSLError) and inner.reason:
            detail = f"TLS failed with {inner.reason}"
            break
        if isinstance(inner, OSError) and inner.errno and not isinstance(inner, ssl.SSLError):
            detail = os.strerror(inner.errno) if inner.errno > 0 else str(inner.strerror)
        is_group = isinstance(inner, ExceptionGroup)
        inner = inner.exceptions[0] if is_group else inner.__cause__ or inner.__context__  # type: ignore[attr-defined]
    what = "the connection broke" if sent else "no connection was made"
    return Broken(call, f"{what} ({detail.rstrip('.')})" if detail else what, sent=sent)
