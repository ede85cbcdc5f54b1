"""A web server in the test's process, whose answers each test writes."""

import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

import pytest


@dataclass
class Request:
    method: str
    target: str
    """The path and the query, as they were sent."""
    headers: Message
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    status: int = 200
    body: Any = b""
    """Bytes, or anything else as JSON."""
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._serve
        raise AttributeError(name)

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(request := Request(self.command, self.path, self.headers, body))
        answer = self.server.answer(request)
        if isinstance(answer, Iterator):
            self.close_connection = True
            for piece in answer:
                self.wfile.write(piece)
            return
        response = answer if isinstance(answer, Response) else Response(200, answer)
        is_bytes = isinstance(response.body, bytes)
        data = response.body if is_bytes else json.dumps(response.body).encode()
        self.send_response_only(response.status)
        for name, value in {"Content-Length": len(data), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def handle(self):
        with suppress(OSError):  # Tests hang up on purpose.
            super().handle()

    def log_message(self, *_):
        pass


class Web(ThreadingHTTPServer):
    """`answer` gives a Response, a body, or an iterator of raw bytes, and then hangs up."""

    request_queue_size = 128

    def __init__(self, answer, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests = answer, []
        self.ending = threading.Event()
        """An answer that never comes waits for this."""
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.ending.set()
        self.shutdown()
        self.server_close()

    @property
    def targets(self):
        return [each.target for each in self.requests]


def in_turn(*answers):
    """An answer that gives these one after another, and then the last for ever."""
    left = list(answers)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


@pytest.fixture
def web():
    """Call it with a function from a Request to an answer, for a server that is running."""
    with ExitStack() as servers:
        yield lambda answer=lambda _: {}, **options: servers.enter_context(Web(answer, **options))


def shop(request):
    """The API that the examples in docstrings call."""
    orders = [(1, "ann", 12.5), (2, "bob", 7), (3, "ann", 30.25)]
    records = [dict(zip(("id", "customer", "total"), each, strict=True)) for each in orders]
    answers = {
        "/orders": {"orders": records[:2], "next": "/orders?page=2"},
        "/orders?page=2": {"orders": records[2:], "next": None},
        "/customers/ann": {"city": "Oslo"},
        "/events": {},
    }
    return answers.get(request.target, Response(404, {"error": "not found"}))


@pytest.fixture(autouse=True)
def api_for_docstrings(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem) and "http" in request.node.name:
        doctest_namespace["api"] = request.getfixturevalue("web")(shop).url
