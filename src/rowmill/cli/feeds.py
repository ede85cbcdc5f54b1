"""The commands status and feeds."""

import json as json_text
import signal
import subprocess
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from rowmill import api, display
from rowmill.cli.arguments import Env, listed_feed
from rowmill.files.loading import names_flow
from rowmill.files.project_search import FILE_NAME, find_project
from rowmill.model.errors import Absent, ParamError, RunError, listed, unknown

if TYPE_CHECKING:
    from rowmill.feeds.store import StateFolder

State = Annotated[
    str, Parameter(help="A feed's state folder, its file, or its name in the project file.")
]


def state_folder(state: str, env: str | None) -> "closing[StateFolder]":
    from rowmill.feeds.store import StateFolder

    if (Path(state) / "feed.json").exists():
        return closing(StateFolder(Path(state)))
    file, listed_as, _ = listed_feed(state, env)
    if not names_flow(file):
        return closing(StateFolder(Path(state)))
    return closing(StateFolder(api.Launch(file, env=env, listed_as=listed_as).state_folder()))


def status(state: State, /, *, json: bool = False, env: Env = None) -> None:
    """Show a feed's health and counters. The exit code is 1 if it is unhealthy.

    Args:
        json: Print one JSON object.
    """
    from rowmill.feeds.status import status as status_of

    with state_folder(state, env) as folder:
        found = status_of(folder)
    print(json_text.dumps(found, indent=2) if json else _table(found["groups"]))
    problems = [f"{n}: {p}" for n, group in found["groups"].items() for p in group["problems"]]
    if problems:
        raise RunError("\n".join([f"{found['feed']} is unhealthy", *problems]))


def _table(groups: dict[str, Any]) -> str:
    from rowmill.feeds.status import span

    def ago(moment: str | None) -> str:
        seconds = moment and (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
        return f"{span(max(seconds or 0, 0))} ago" if moment else "none"

    every = groups.values()
    rows = [
        ["group", *groups],
        ["process", *("running" if each["running"] else "stopped" for each in every)],
        ["health", *("healthy" if each["healthy"] else "unhealthy" for each in every)],
        ["last input", *(ago(each["last_input"]) for each in every)],
        ["backlog", *(f"{each['backlog']:,}" for each in every)],
        ["parcels to deliver", *(f"{each['outbox']:,}" for each in every)],
    ]
    labels = {"metrics": "{}", "state": "{} held", "rejects_held": "{} rejects held"}
    for section, label in (labels | {"profiles": "{} version"}).items():
        for name in dict.fromkeys(name for each in every for name in each[section]):
            rows.append([label.format(name), *(f"{e[section].get(name, 0):,}" for e in every)])
    return display.aligned([list(map(display.one_line, row)) for row in rows])


def feeds(*names: str, env: Env = None, once: bool = False) -> None:
    """Run the feeds that the project file lists, each in a process of its own.

    Args:
        names: Those to run. By default all.
        once: Read what is there now, and stop.
    """
    project = find_project(None, env)
    if not project.feeds:
        raise Absent(f"there is no {FILE_NAME} here that lists `feeds`")
    for name in names:
        if name not in project.feeds:
            raise ParamError(unknown("feed", name, project.feeds))
    flags = [*(["--env", env] if env else []), *(["--once"] if once else [])]
    children = {name: _Child(name, flags) for name in names or project.feeds}
    try:
        for child in children.values():
            child.wait()
    except KeyboardInterrupt:
        for child in children.values():
            child.process.send_signal(signal.SIGTERM)
        for child in children.values():
            child.wait()
        if once:
            raise
    # One that was stopped before it had begun to read ends with the signal's code.
    well = (0, -signal.SIGTERM, 128 + signal.SIGTERM, 128 + signal.SIGINT)[: 1 if once else 4]
    if failed := [name for name, child in children.items() if child.process.returncode not in well]:
        raise RunError(f"{listed(failed)} failed")


class _Child:
    """Its lines are passed on with its name before them."""

    def __init__(self, name: str, flags: list[str]) -> None:
        command = [sys.executable, "-m", "rowmill", "run", name, *flags]
        self.name, self.process = name, subprocess.Popen(command, stderr=subprocess.PIPE)
        self._passing = threading.Thread(target=self._pass_on, daemon=True)
        self._passing.start()

    def _pass_on(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                sys.stderr.write(f"{self.name} | {line.decode(errors='replace')}")

    def wait(self) -> None:
        self.process.wait()
        self._passing.join()
