"""The command line. Data goes to standard output, and all else to standard error."""

import gc
import io
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn

from cyclopts import App, CycloptsError, Parameter

from rowmill.cli.reporting import WRONG_USAGE, Failures, Told, exit_code, report
from rowmill.jobs import threads
from rowmill.model import session

COMMANDS = {
    "run": "flows:run",
    "check": "flows:check",
    "preview": "previewing:preview",
    "runs": "runs:runs",
    "feeds": "feeds:feeds",
    "status": "feeds:status",
    "state": "state:app",
    "schema": "project:schema",
    "steps": "project:steps",
    "init": "project:init",
    "ui": "ui:ui",
    "import": "importing:import_",
    "kitchen": "kettle_commands:kitchen",
    "pan": "kettle_commands:pan",
    "stand-ins": "kettle_commands:stand_ins",
}
"""Where each is in this package. Only the one that is asked for is imported."""

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def command(name: str) -> Any:
    return pkgutil.resolve_name(f"{__name__}.{COMMANDS[name]}")


def _app(first: str | None) -> App:
    app = App(
        name="rowmill",
        help="Run flows of steps on DuckDB, jobs made of them, and feeds.",
        help_epilogue="With any command, --debug shows the traceback of an error.",
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, name in enumerate([first] if first in COMMANDS else COMMANDS):
        if isinstance(found := command(str(name)), App):
            app.command(found).sort_key = order
        else:
            app.command(found, name, sort_key=order, version_flags=[])
    return app


class _Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def _stop(number: int, _frame: object) -> NoReturn:
    # A second signal must not cut short the removal of half-written files.
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Unless a person insists.
    raise _Stopped(number)


def main() -> NoReturn:
    threading.Thread(target=session.new_cursor).start()  # DuckDB opens while Python imports.
    as_process(lambda: invoke(sys.argv[1:]))


def as_process(work: Callable[[], int]) -> NoReturn:
    for each in _STOP_SIGNALS:
        if signal.getsignal(each) != signal.SIG_IGN:  # As under nohup.
            signal.signal(each, _stop)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What is piped is UTF-8, as files are. A terminal may lack a character of the data.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    gc.freeze()  # What the imports made stays to the end, so no collection need look at it.
    gc.set_threshold(50_000)  # Nor, so often, at what the next ones make.
    code = work()
    gc.freeze()
    if threads.any_left():  # Python would wait for what a time-out gave up on.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)


def invoke(arguments: list[str]) -> int:
    """Run a command, and give its exit code."""
    words = [each for each in arguments if each != "--debug"]
    first = next(iter(words), None)
    try:
        if first in ("kitchen", "pan") and words[1:] != ["--help"]:
            from rowmill.cli import kettle_commands

            return kettle_commands.run(words[0], words[1:])
        _app(first)(words, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        named = f" {first}" if first in COMMANDS else ""
        print(f"error: {error}\n  rowmill{named} --help shows the usage", file=sys.stderr)
        return WRONG_USAGE
    except KeyboardInterrupt as stop:
        print("stopped", file=sys.stderr)
        return _exit_code(stop)
    except Told as told:
        if "--debug" in arguments and isinstance(told.error, Exception):
            raise told.error from told.error.__cause__
        return _exit_code(told.error)
    except BrokenPipeError:
        # The reader has all it wants, and Python must not flush to it again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if "--debug" in arguments:
            raise
        failures = error.exceptions if isinstance(error, Failures) else [error]
        for failure in failures:
            report(failure)
        return max(map(exit_code, failures))
    return 0


def _exit_code(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return 128 + (error.number if isinstance(error, _Stopped) else signal.SIGINT)
    return exit_code(error)
