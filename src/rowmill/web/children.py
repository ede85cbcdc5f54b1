"""The runs that this server has started, each in a process of its own."""

import json
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from rowmill.files.loading import file_of
from rowmill.jobs.records import RunRecord, Status, now
from rowmill.web.orders import Order
from rowmill.web.run_log import Log

MOST_KEPT = 50
"""Of the runs that have ended."""
SECONDS_TO_INSIST = 3
_SECONDS_TO_TIDY = 15
_COMMAND = [sys.executable, "-P", "-u", "-m", "rowmill.cli.watched"]
"""With -P, no file of the project takes the place of a module."""


class Child:
    def __init__(self, order: Order, target: Path, *, shares_history: bool) -> None:
        """A file of a project within this one has another history, with other numbers."""
        self.key, self.order, self.log = f"new-{secrets.token_hex(4)}", order, Log()
        self.target, file = target.as_posix(), file_of(target)
        self.record = RunRecord(file.stem, file.as_posix(), order.env, {})
        self.rows: dict[str, dict[str, int]] = {}
        self.shares: dict[str, float] = {}
        self.tasks: dict[str, str] = {}
        self.cancels = 0
        self._shares_history = shares_history
        arguments = json.dumps(order.arguments())
        self._process = subprocess.Popen(
            _COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl+C is for the server, which then asks only once.
        )
        self._listening = threading.Thread(target=self._listen, daemon=True)
        self._listening.start()
        self._awaiting = threading.Thread(target=self._await_exit, daemon=True)
        self._awaiting.start()
        assert self._process.stdin
        with suppress(OSError, ValueError):  # It has died, which `_await_exit` reports.
            self._process.stdin.write(arguments.encode() + b"\n")
            self._process.stdin.flush()

    @property
    def is_running(self) -> bool:
        return self.record.status is Status.RUNNING

    def cancel(self) -> None:
        """At first it may undo its writing and run a job's last tasks. Then it may not."""
        self.cancels += 1
        if self.cancels == 1:
            self._hang_up()
        elif self.cancels == 2:
            threading.Thread(target=self._force, daemon=True).start()

    def exits(self, seconds: float) -> bool:
        self._awaiting.join(max(seconds, 0))
        return not self._awaiting.is_alive()

    def _hang_up(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def _force(self) -> None:
        if os.name == "posix":  # This lets it end the programs that it has started.
            self._process.send_signal(signal.SIGINT)
        if not self.exits(SECONDS_TO_INSIST):
            self._process.kill()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                try:
                    event = json.loads(line)
                    kind = event["event"]
                except (ValueError, TypeError, KeyError):  # Python's own last words.
                    self.log.add("output", "", line.decode(errors="replace").rstrip())
                else:
                    self._hear(kind, event)

    def _hear(self, kind: str, event: dict[str, Any]) -> None:
        if self._shares_history and event.get("number"):
            self.record.id = event["number"]
        match kind:
            case "line":
                self.log.add(event["level"], event["source"], event["text"])
            case "began":
                self.record.started = now()  # As in the history, without Python's own start.
            case "task":
                self.tasks = {**self.tasks, event["name"]: event["status"]}
            case "counts":
                self.rows, self.shares = event["rows"], event["shares"]
            case "ended":
                self._end(Status(event["status"]), event["error"])

    def _await_exit(self) -> None:
        code = self._process.wait()
        self._listening.join(2)  # A process that it forked may hold the pipe open.
        self._hang_up()
        if self.is_running and self.cancels == 1 and code >= 0:
            self._end(Status.STOPPED, None)
        elif self.is_running:
            cause = f"{self._death(code)}, and may have left partial files"
            self.log.add("error", "", cause)
            self.rows = {verb: rows for verb, rows in self.rows.items() if verb != "written"}
            self._end(Status.DIED, cause)

    def _death(self, code: int) -> str:
        if self.cancels > 1:
            return "the run was ended by force"
        if code >= 0:
            return f"the run's process exited with code {code} before its work was done"
        return f"the run's process was ended by signal {-code} ({signal.strsignal(-code)})"

    def _end(self, status: Status, error: str | None) -> None:
        record = self.record
        self.tasks = {n: status if s == Status.RUNNING else s for n, s in self.tasks.items()}
        record.seconds, record.error = (now() - record.started).total_seconds(), error
        record.status = status


class Children:
    def __init__(self) -> None:
        self.newest_first: list[Child] = []
        self._changing = threading.Lock()

    def add(self, child: Child) -> None:
        with self._changing:
            forgotten = [each for each in self.newest_first if each.exits(0)][MOST_KEPT:]
            kept = [each for each in self.newest_first if each not in forgotten]
            self.newest_first = [child, *kept]

    def find(self, key: str) -> Child | None:
        """By its key, or by its number in the history."""
        numbered = (e for e in self.newest_first if e.record.id and str(e.record.id) == key)
        return next(numbered, None) or next((e for e in self.newest_first if e.key == key), None)

    def stop(self) -> None:
        for seconds in (_SECONDS_TO_TIDY, SECONDS_TO_INSIST + 3):
            left = [each for each in self.newest_first if not each.exits(0)]
            for each in left:
                each.cancel()
            deadline = time.monotonic() + seconds
            for each in left:
                each.exits(deadline - time.monotonic())
