"""The same test on a disk, on S3 and on SFTP; and a line to a server that can be made to fail."""

import socket
import threading
from contextlib import suppress
from pathlib import Path

import pytest


class Disk:
    def __init__(self, name):
        self.url, self.folder = name, Path(name)
        self.folder.mkdir()

    def put(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return f"{self.url}/{name}"

    def files(self):
        found = [path for path in self.folder.rglob("*") if path.is_file()]
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in found}


@pytest.fixture
def disk():
    return Disk("disk")


@pytest.fixture(params=["s3", "sftp"])
def remote(request):
    """An empty place with a `url`, to `put` files in and to get the `files` of."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["disk", "s3", "sftp"])
def place(request):
    return request.getfixturevalue(request.param)


class Line:
    """Relays a loopback port. Once `limit` bytes have passed, it calls `then`."""

    def __init__(self, port):
        self._to, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.passed, self.limit, self.then = 0, None, None
        self._sockets, self._threads, self._is_cut = [], [], False
        self._flowing, self._counting = threading.Event(), threading.Lock()
        self._flowing.set()
        self._spawn(self._accept)

    def _spawn(self, work, *given):
        self._threads.append(threading.Thread(target=work, args=given, daemon=True))
        self._threads[-1].start()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._sockets.append(near := self._listener.accept()[0])
                self._sockets.append(far := socket.create_connection(("127.0.0.1", self._to)))
                self._spawn(self._relay, near, far)
                self._spawn(self._relay, far, near)

    def _relay(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                with self._counting:
                    self.passed += len(data)
                    if self.limit is not None and self.passed > self.limit:
                        self.limit = None
                        self.then()
                self._flowing.wait()
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)
        if self._is_cut:
            source.close()  # After a shutdown alone, a peer that fills the window waits for ever.

    def after(self, limit, then):
        self.then, self.limit = then, self.passed + limit

    def stall(self):
        self._flowing.clear()

    def drop(self):
        """End the connections that there are. New ones can be made."""
        for each in list(self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self._is_cut = True
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self.drop()

    def close(self):
        self.cut()
        self._threads[0].join()
        self.drop()
        self._flowing.set()
        for thread in self._threads:
            thread.join()
        for each in (self._listener, *self._sockets):
            each.close()


@pytest.fixture
def line(remote):
    line = Line(remote.port)
    yield line
    line.close()
