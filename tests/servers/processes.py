"""Real servers for tests: each on a free loopback port, and stopped by its process id."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

SERVICES = Path(__file__).parents[2] / ".services"


def program(name, *folders):
    """The path of a server's program. Without it a test skips, but under CI it fails."""
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"], "/usr/sbin"])
    if found := shutil.which(name, path=path):
        return found
    return absent(name)


def absent(name):
    verdict = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    verdict(f"{name} is not installed; run `make services`")


def _own_ports():
    """A range for each worker, below those that the system gives to outgoing connections.

    So nothing takes a port in the seconds between its choice and the start of its server.
    """
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    first = 20_000 + worker % 12 * 1000
    ports = itertools.cycle(range(first, first + 1000))
    return itertools.islice(ports, os.getpid() * 37 % 1000, None)  # Two runs start apart.


_PORTS = _own_ports()


def free_port():
    for port in itertools.islice(_PORTS, 1000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("Every port of this worker is in use.")


@contextmanager
def own_folder(user=None):
    """A temporary folder that another user can reach, as none under pytest's can be."""
    with tempfile.TemporaryDirectory(prefix="rowmill-server-") as folder:
        if user:
            shutil.chown(folder, user)
        yield Path(folder)


class Server:
    """A process that is ready once it listens on its port. It may be killed and started again."""

    def __init__(self, command, port, folder, **options):
        self.command, self.port, self.folder, self.options = command, port, folder, options
        self.process = None

    def ready(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=1):
            return True
        return False

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as out:
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
                start_new_session=True,
                **self.options,
            )
        deadline = time.monotonic() + 120
        while not self.ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"{self.command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.05)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
