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
from typing import Any, Literal

import msgspec

from rowmill.model.errors import RunError
from rowmill.model.handover import Handover
from rowmill.model.stopping import Stop
from rowmill.steps.javascript_source import Scripts

_PROGRAM = Path(__file__).with_name("javascript_process.py")
_SLICE = 0.05
"""The row script starts on no further row once a call has lasted this long."""
GRACE = 10.0
"""The engine times itself, but not within every built-in function. Those get this much longer."""
_Reach = int | Literal["all"]


@dataclass
class Reply:
    lines: list[str] = field(default_factory=list)
    """What the scripts have logged."""
    variables: list[tuple[str, str, _Reach]] = field(default_factory=list)
    """What they have set for the job, each with how many of the jobs around that get it too."""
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
        self, seconds: float, memory: int, stopping: Stop, say: Callable[[str], None], zone: str
    ) -> None:
        self.seconds, self.memory, self.stopping, self.say = seconds, memory, stopping, say
        self.overdue = False
        self.variables: dict[tuple[str, _Reach], str] = {}
        self.process = subprocess.Popen(
            [sys.executable, "-P", _PROGRAM, str(seconds + _SLICE), str(memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "TZ": zone},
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
        for name, value, reach in reply.variables:
            self.variables.pop((name, reach), None)
            self.variables[name, reach] = value
        return reply

    def hand_over(self, handover: Handover) -> None:
        for (name, reach), value in self.variables.items():
            handover.variables[name] = value
            handover.export([name], reach)

    def explained(self, error: str, what: str, scripts: Scripts) -> str:
        """The error of a reply, for the user."""
        message = error.split("\n")[0]
        if message == "InternalError: interrupted":
            return _too_slow(what, self.seconds)
        if message in ("InternalError: out of memory", "null") or message.startswith("(Failed"):
            limit = f"{self.memory / 10**6:g}MB"
            return f"{what} needs more than {limit} of memory; keep less, or raise memory_limit"
        described = scripts.described(error)
        return described if scripts.place(error) else f"{what} failed: {described}"

    def _exchange(self, request: bytes) -> Reply:
        answer = self._line_after(request)
        while answer.startswith(b"?") and answer.endswith(b"\n"):
            from rowmill.steps.javascript_kettle import questions  # Which loads the dialects.

            answer = self._line_after(questions.answer(answer[1:]))
        if answer.endswith(b"\n"):
            return msgspec.json.decode(answer, type=Reply)
        if self.overdue or self.process.wait() == -signal.SIGPROF:
            raise RunError(_too_slow("a script", self.seconds))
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


def _too_slow(what: str, seconds: float) -> str:
    return f"{what} ran for more than {seconds:g} s; if that is no endless loop, raise time_limit"
