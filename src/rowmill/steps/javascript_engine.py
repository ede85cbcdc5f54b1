"""The JavaScript engine, in a process of its own.

Within this process it could be neither interrupted from another thread nor kept from the local
time zone, and its time limit would count the work of every other thread.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from rowmill.model.errors import RunError
from rowmill.model.stopping import Stop
from rowmill.steps.javascript_kettle import questions

_PROGRAM = Path(__file__).with_name("javascript_process.py")
_SLICE = 0.05
"""The row script starts on no further row once a call has lasted this long."""
GRACE = 10.0
"""The engine times itself, but not within every built-in function. Those get this much longer."""


@dataclass
class Reply:
    lines: list[str] = field(default_factory=list)
    """What the scripts have logged."""
    variables: dict[str, str] = field(default_factory=dict)
    """What they have set for the job."""
    made: list[list[Any]] = field(default_factory=list)
    """For each new row: the place of its input, why it failed, and the text of each column."""
    place: int = 0
    """The input row that is next, or at which `error` came."""
    halted: bool = False
    frame: tuple[str, str] = ("", "")
    result: bool = False
    """Whether the value of a task's script is true."""
    error: str | None = None


class Engine:
    """One thread at a time may use it, and any thread may stop it."""

    def __init__(
        self, seconds: float, memory: int, stopping: Stop, say: Callable[[str], None]
    ) -> None:
        self.seconds, self.stopping, self.say = seconds, stopping, say
        self.overdue = False
        self.variables: dict[str, str] = {}
        self.process = subprocess.Popen(
            [sys.executable, "-P", _PROGRAM, str(seconds + _SLICE), str(memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "TZ": "UTC0"},
            start_new_session=True,  # Ctrl-C is for this process, which then ends that one.
        )

    def ask(self, verb: str, argument: object = None) -> Reply:
        """Bytes are taken for JSON that has no line break."""
        given = argument if isinstance(argument, bytes) else msgspec.json.encode(argument)
        watch = threading.Timer(min(2 * self.seconds + GRACE, threading.TIMEOUT_MAX), self._give_up)
        try:
            watch.start()
            with self.stopping.calling(self.process.kill):
                reply = self._exchange(b"%s %s\n" % (verb.encode(), given))
        finally:
            watch.cancel()
        for line in reply.lines:
            self.say(line)
        self.variables.update(reply.variables)
        return reply

    def _exchange(self, request: bytes) -> Reply:
        answer = self._line_after(request)
        while answer.startswith(b"?") and answer.endswith(b"\n"):
            answer = self._line_after(questions.answer(answer[1:]))
        if answer.endswith(b"\n"):
            return msgspec.json.decode(answer, type=Reply)
        if self.overdue or self.process.wait() == -signal.SIGPROF:
            raise RunError(too_slow("a script", self.seconds))
        raise RunError(f"the JavaScript engine ended unasked, with status {self.process.wait()}")

    def _line_after(self, line: bytes) -> bytes:
        assert self.process.stdin
        assert self.process.stdout
        with suppress(OSError):
            self.process.stdin.write(line)
            self.process.stdin.flush()
        return self.process.stdout.readline()

    def _give_up(self) -> None:
        self.overdue = True
        self.process.kill()

    def close(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


def too_slow(what: str, seconds: float) -> str:
    return f"{what} ran for more than {seconds:g} s; if that is no endless loop, raise time_limit"
