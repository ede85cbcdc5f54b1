"""Catch all that this process and its children print, and hide the secrets in it."""

import json
import os
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from rowmill.model.context import mask

_CHUNK = 65_536
_SECONDS_TO_DRAIN = 1


class Printed:
    def __init__(self, hear: Callable[[str], None]) -> None:
        """`hear` is given whole lines, several at a time."""
        self.secrets: Mapping[str, str] = {}
        self._hear = hear
        self._pipe, end = os.pipe()
        _print_to(end)
        self._reading = threading.Thread(target=self._read, daemon=True)
        self._reading.start()

    def close(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        _print_to(os.open(os.devnull, os.O_WRONLY))
        self._reading.join(_SECONDS_TO_DRAIN)  # A program that was left behind may hold the pipe.

    def _read(self) -> None:
        rest = b""
        while chunk := os.read(self._pipe, _CHUNK):
            lines, ended, rest = (rest + chunk).rpartition(b"\n")
            rest = rest[:_CHUNK]  # The log shows only the start of a long line.
            if ended:
                self._pass_on(lines)
        if rest:
            self._pass_on(rest)

    def _pass_on(self, lines: bytes) -> None:
        self._hear(mask(lines.decode(errors="replace"), _as_printed(dict(self.secrets))))


def _print_to(descriptor: int) -> None:
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.close(descriptor)


def _as_printed(secrets: Mapping[str, str]) -> dict[str, str]:
    """Each secret also as CSV and JSON spell it, and line by line."""
    return {
        form: shown
        for secret, shown in secrets.items()
        for form in (secret.replace('"', '""'), json.dumps(secret)[1:-1], *secret.splitlines())
    }
