"""The command line. Data goes to standard output, and all else to standard error."""

import os
import signal
import sys
from typing import NoReturn

from cyclopts import App, CycloptsError

from rowmill.cli import flows, project
from rowmill.cli.reporting import report
from rowmill.model.errors import ParamError

FAILED, WRONG_USAGE = 1, 2

app = App(
    name="rowmill",
    help="Run flows of steps over files, on DuckDB. --debug shows the traceback of an error.",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for command in (flows.run, flows.check, flows.preview, project.schema, project.steps, project.init):
    app.command(command)


class _Terminated(KeyboardInterrupt):
    pass


def _terminate(*_: object) -> NoReturn:
    raise _Terminated


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _terminate)
    sys.exit(invoke(sys.argv[1:]))


def invoke(arguments: list[str]) -> int:
    """Run a command, and give its exit code."""
    debug = "--debug" in arguments
    try:
        words = [each for each in arguments if each != "--debug"]
        return int(app(words, exit_on_error=False) or 0)
    except CycloptsError:
        return WRONG_USAGE
    except KeyboardInterrupt as stop:
        print("stopped; nothing was written", file=sys.stderr)
        return 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if debug:
            raise
        report(error)
        return WRONG_USAGE if isinstance(error, ParamError) else FAILED
