"""Starting a program, and waiting for it until the run stops."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Annotated

from pydantic import BeforeValidator

from rowmill.model.errors import RunError
from rowmill.model.stopping import Stop

_SECONDS_TO_END = 5
_SECONDS_BETWEEN_LOOKS = 0.05

Process = subprocess.Popen[bytes]


def _word(value: object) -> object:
    if value is None or isinstance(value, list | dict):
        return value
    return str(value).lower() if isinstance(value, bool) else str(value)


Word = Annotated[str, BeforeValidator(_word, json_schema_input_type=str | float | bool)]


def start(
    command: Sequence[str],
    folder: Path | str | None,
    environment: Mapping[str, str],
    output: IO[bytes] | None,
    errors: IO[bytes] | int,
) -> Process:
    sys.stdout.flush()
    try:
        return subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,  # So that its own children can be stopped with it.
        )
    except OSError as error:
        raise RunError(f"cannot run {command[0]}: {_trouble(error, command[0], folder)}") from None
    except ValueError as error:
        raise RunError(f"cannot run {command[0]}: {error}") from None


def _trouble(error: OSError, program: str, folder: Path | str | None) -> str:
    if folder and not Path(folder).is_dir():
        return f"there is no folder {folder}"
    advice = "; give each argument as an item of its own" if " " in program else ""
    return f"{error.strerror}{advice}"


def wait(process: Process, stopping: Stop) -> int:
    """Its exit code. If the run stops first, the program is ended with its children."""
    while not _ends(process, _SECONDS_BETWEEN_LOOKS):
        if stopping.is_set():
            _signal_group(process, signal.SIGTERM)
            _ends(process, _SECONDS_TO_END)
            _signal_group(process, getattr(signal, "SIGKILL", signal.SIGTERM))
            process.wait()
    if process.returncode != 0:
        stopping.check()
    return process.returncode


def failure(program: str, code: int, last_line: str) -> str:
    ending = f"was ended by signal {-code}" if code < 0 else f"exited with {code}"
    return f"{program} {ending}{last_line and ': '}{last_line}"


def _ends(process: Process, seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _signal_group(process: Process, number: int) -> None:
    with suppress(ProcessLookupError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, number)
        else:
            process.terminate()
