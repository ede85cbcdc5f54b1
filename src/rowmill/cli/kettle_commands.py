"""The commands kitchen and pan, which take the place of Kettle's in a crontab."""

import shlex
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from rowmill import api
from rowmill.cli import reporting
from rowmill.display import one_line
from rowmill.engine.execution import Summary
from rowmill.jobs.job import Job
from rowmill.model.errors import CheckError, ParamError, RowmillError
from rowmill.model.flow import Flow

if TYPE_CHECKING:
    from rowmill.importers.kettle.command_line import CommandLine

TOOLS = {"kitchen": ("job", ".kjb"), "pan": ("trans", ".ktr")}


class Exit(IntEnum):
    SUCCESS = 0
    ERRORS = 1
    UNEXPECTED = 2
    NOT_STARTED = 3
    VERSION = 6
    NOT_LOADED = 7
    USAGE = 9


def kitchen() -> None:
    """Run a job by Kitchen's command line, and end with its exit codes.

    It takes -file, -norep, -param:NAME=VALUE, -level, -logfile, -listparam and arguments;
    or -rep, -dir and -job for a repository of files.
    """


def pan() -> None:
    """Run a transformation by Pan's command line, and end with its exit codes.

    It takes -file, -norep, -param:NAME=VALUE, -level, -logfile, -listparam and arguments;
    or -rep, -dir and -trans for a repository of files.
    """


def stand_ins(folder: Path, /) -> None:
    """Write a kitchen.sh and a pan.sh that call rowmill.

    Args:
        folder: Where your cron lines look for them. Scripts that are there are not replaced.
    """
    scripts = {folder / f"{tool}.sh": _script(tool).encode() for tool in TOOLS}
    for path, text in scripts.items():
        if path.exists() and path.read_bytes() != text:
            raise ParamError(f"{path} exists; move it away first")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in scripts.items():
        path.write_bytes(text)
        path.chmod(0o755)
        print(f"wrote {path}", file=sys.stderr)


def _script(tool: str) -> str:
    # -P keeps a Python file in cron's working folder from hiding a library.
    return f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m rowmill {tool} "$@"\n'


@dataclass
class _Log(reporting.PlainLines):
    """As Kettle's, it goes to standard output, and errors to standard error."""

    level: str = "basic"
    file: TextIO | None = None

    def __post_init__(self) -> None:
        super().__init__()

    def _line(self, text: str, console: TextIO) -> None:
        stamp = time.strftime("%Y/%m/%d %H:%M:%S")
        lines = "".join(f"{stamp} - {one_line(line)}\n" for line in text.split("\n"))
        for stream in filter(None, [console, self.file]):
            stream.write(lines)
            stream.flush()

    def log(self, level: str, subject: str, message: str) -> None:
        self.say(subject, message)

    def say(self, step: str, message: str) -> None:
        if self.level not in ("nothing", "error", "minimal"):
            self._line(f"{step}: {message}".removeprefix(": "), sys.stdout)

    def finished(self, name: str, summary: Summary) -> None:
        if self.level not in ("nothing", "error"):
            self._line(reporting.summarize(name, summary), sys.stdout)

    def ended(self, error: Exception, code: Exit) -> int:
        if self.level != "nothing":
            self._line(f"ERROR: {reporting.cause_text(error)}", sys.stderr)
        return code


def run(tool: str, words: list[str]) -> int:
    from rowmill.importers.kettle.command_line import CommandLine

    log = _Log()
    try:
        line = CommandLine.of(words)
        if not words:
            raise ParamError(f"name a file with -file; rowmill {tool} --help shows the usage")
    except ParamError as error:
        return log.ended(error, Exit.USAGE)
    if line.is_on("version"):
        from importlib.metadata import version

        print(f"rowmill {version('rowmill')}")
        return Exit.VERSION
    log.level = line.options.get("level", "basic").lower()
    with ExitStack() as closing:
        try:
            if name := line.options.get("logfile") or line.options.get("log"):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                log.file = closing.enter_context(Path(name).open("a", encoding="utf-8"))
            return _start(tool, line, log)
        except Exception as error:
            return log.ended(error, Exit.UNEXPECTED)


def _start(tool: str, line: "CommandLine", log: _Log) -> int:
    from rowmill.importers.running import load_whole

    try:
        work, declared = load_whole(line.file(*TOOLS[tool]))
        if isinstance(work, Job) != (tool == "kitchen"):
            raise CheckError(f"{work.file} is for {'kitchen' if tool == 'pan' else 'pan'}")
    except RowmillError as error:
        return log.ended(error, Exit.NOT_LOADED)
    if line.is_on("listparam"):
        for name in declared:
            param = work.params[name]
            print(f"Parameter: {name}=, default={param.default} : {param.description or ''}")
        return Exit.NOT_LOADED  # As Kettle does.
    try:
        launch = api.Launch(work, _values(work, declared, line, log), reporter=log)
        log.finished(work.name, launch.run(history=True))
    except RowmillError as error:
        has_started = tool == "kitchen" or not isinstance(error, CheckError | ParamError)
        return log.ended(error, Exit.ERRORS if has_started else Exit.NOT_STARTED)
    return Exit.SUCCESS


def _values(
    work: Flow | Job, declared: list[str], line: "CommandLine", log: _Log
) -> dict[str, str]:
    """Kettle ignores a parameter that is not declared, and takes the default for an empty one."""
    for name in line.params.keys() - declared:
        log.say("", f"warning: {work.name} declares no parameter {name}, so it is ignored")
    arguments = {f"argument_{n}": value for n, value in enumerate(line.arguments, 1)}
    values = {name: value for name, value in line.params.items() if name in declared and value}
    return {name: value for name, value in arguments.items() if name in work.params} | values
