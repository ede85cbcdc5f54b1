"""The command line. Data goes to standard output, and all else to standard error."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from rowmill.cli import (
    feeds,
    flows,
    importing,
    kettle_commands,
    previewing,
    project,
    runs,
    state,
    ui,
)
from rowmill.cli.reporting import WRONG_USAGE, exit_code, report
from rowmill.jobs import threads

app = App(
    name="rowmill",
    help="Run flows of steps on DuckDB, jobs made of them, and feeds.",
    help_epilogue="With any command, --debug shows the traceback of an error.",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
COMMANDS: list[Callable[..., None]] = [
    flows.run,
    flows.check,
    previewing.preview,
    runs.runs,
    feeds.feeds,
    feeds.status,
    project.schema,
    project.steps,
    project.init,
    ui.ui,
    importing.import_,
    kettle_commands.kitchen,
    kettle_commands.pan,
    kettle_commands.stand_ins,
]
for order, function in enumerate(COMMANDS):
    app.command(function, sort_key=order, version_flags=[])
state.app.sort_key = COMMANDS.index(feeds.status) + 0.5
app.command(state.app)

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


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
    as_process(lambda: invoke(sys.argv[1:]))


def as_process(command: Callable[[], int]) -> NoReturn:
    for each in _STOP_SIGNALS:
        if signal.getsignal(each) != signal.SIG_IGN:  # As under nohup.
            signal.signal(each, _stop)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What is piped is UTF-8, as files are. A terminal may lack a character of the data.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    gc.freeze()  # What the imports made stays to the end, so no collection need look at it.
    code = command()
    if threads.any_left():  # Python would wait for what a time-out gave up on.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)


def invoke(arguments: list[str]) -> int:
    """Run a command, and give its exit code."""
    words = [each for each in arguments if each != "--debug"]
    try:
        if words and words[0] in kettle_commands.TOOLS and words[1:] != ["--help"]:
            return kettle_commands.run(words[0], words[1:])
        app(words, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        command = f" {words[0]}" if words[0] in app else ""
        print(f"error: {error}\n  rowmill{command} --help shows the usage", file=sys.stderr)
        return WRONG_USAGE
    except KeyboardInterrupt as stop:
        print("stopped", file=sys.stderr)
        return _exit_code(stop)
    except flows.Told as told:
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
        failures = error.exceptions if isinstance(error, flows.Failures) else [error]
        for failure in failures:
            report(failure)
        return max(map(exit_code, failures))
    return 0


def _exit_code(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return 128 + (error.number if isinstance(error, _Stopped) else signal.SIGINT)
    return exit_code(error)
