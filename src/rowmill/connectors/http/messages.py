"""A call, its reply, and the ways in which it fails."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from email.message import Message
from typing import Any
from urllib.parse import quote, unquote_plus, urlencode, urlsplit

from rowmill.model import json_faults, jsonpath, values

CONTENT_TYPES = {
    "json": "application/json",
    "form": "application/x-www-form-urlencoded",
    "text": "text/plain; charset=utf-8",
    "binary": "application/octet-stream",
}
CONTROL = r"[\x00-\x08\x0a-\x1f\x7f]"
"""What no header may hold."""

_PORTS = {"http": 80, "https": 443}
_JSON_LINES = re.compile(r"nd-?json|jsonl|json-lines")

Origin = tuple[str, str, int]


def origin_of(url: str) -> Origin | None:
    """The scheme, host and port, or None if this is no HTTP address."""
    try:
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname:
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    except ValueError:
        pass
    return None


def is_within(url: str, home: Origin | None) -> bool:
    """Whether credentials for `home` may go to this address: the same, or its HTTPS twin."""
    twin = ("https", home[1], 443) if home and (home[0], home[2]) == ("http", 80) else home
    return home is not None and origin_of(url) in (home, twin)


def text_of(value: Any) -> str:
    return value.isoformat() if isinstance(value, datetime) else values.text_of(value) or ""


def encoded(fields: Mapping[str, Any]) -> str:
    """A query or a form.

    >>> encoded({"q": "a&b c", "id": [1, 2], "none": None})
    'q=a%26b%20c&id=1&id=2'
    """
    pairs = [
        (name, text_of(item))
        for name, value in fields.items()
        for item in (value if isinstance(value, list | tuple) else [value])
        if item is not None
    ]
    return urlencode(pairs, quote_via=quote)


def with_params(url: str, params: Mapping[str, Any]) -> str:
    """The address with these parameters in place of any of the same names."""
    if not params:
        return url
    path, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if unquote_plus(pair.partition("=")[0]) not in params]
    query = "&".join(filter(None, [*kept, encoded(params)]))
    return f"{path}?{query}" if query else path


@dataclass(frozen=True)
class Call:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None

    def with_headers(self, headers: Iterable[tuple[str, str]]) -> "Call":
        """These replace any of the same names, whatever their case."""
        by_name = {name.lower(): (name, value) for name, value in (*self.headers.items(), *headers)}
        return replace(self, headers=dict(by_name.values()))


@dataclass(frozen=True)
class Reply:
    call: Call
    """The one that was answered, after any redirects."""
    status: int
    phrase: str
    headers: Mapping[str, str]
    """By names in lower case."""
    body: bytes = b""
    header_lines: Sequence[tuple[str, str]] = ()
    """The headers as the server spelt and repeated them."""

    def text(self, errors: str = "strict", encoding: str = "utf-8") -> str:
        content_type = Message()
        content_type["content-type"] = self.headers.get("content-type", "")
        charset = content_type.get_content_charset() or encoding
        try:
            return self.body.decode(charset, errors).removeprefix("\ufeff")
        except (UnicodeError, LookupError):
            if errors != "strict":
                return self.body.decode(errors=errors)
            raise Failure(self.call, f"the response is not text in {charset}", self) from None

    def document(self) -> Any:
        """The body as JSON: a list for JSON Lines, and None if it is empty."""
        text, decode = self.text(), jsonpath.decoder()
        try:
            if _JSON_LINES.search(self.headers.get("content-type", "")):
                return [decode(line) for line in text.split("\n") if line.strip()]
            return decode(text) if text.strip() else None
        except (ValueError, RecursionError) as error:
            cause = json_faults.too_deep(error) or str(error).removeprefix("JSON is malformed: ")
            raise Failure(self.call, f"the response is not JSON ({cause})", self) from None


class Failure(Exception):
    """A call that failed. What it holds may be secret: `Endpoint.explain` words it for users."""

    def __init__(self, call: Call, cause: str, reply: Reply | None = None) -> None:
        super().__init__()
        self.call, self.cause, self.reply = call, cause, reply
        self.note = ""


class Broken(Failure):
    """No whole response came, though another attempt may bring one."""

    def __init__(self, call: Call, cause: str, *, sent: bool) -> None:
        super().__init__(call, cause)
        self.sent = sent
