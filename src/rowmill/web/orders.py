"""What the page asks to have run."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from rowmill import api
from rowmill.files.loading import file_of
from rowmill.files.project_search import find_project
from rowmill.jobs.recording import param_text
from rowmill.jobs.records import RunRecord
from rowmill.model.connections import HIDDEN_PASSWORD, connection_of
from rowmill.model.context import Notes, mask
from rowmill.model.errors import ParamError, RowmillError
from rowmill.model.flow import Flow
from rowmill.model.params import MissingParam, bind
from rowmill.model.project import FEED_NAME, Project
from rowmill.web.folder import inside
from rowmill.web.parameters import described_in


class Order(BaseModel):
    file: str
    """As `rowmill run` takes it: a file, `file.py:name`, or the name of a listed feed."""
    params: dict[str, str] = {}
    env: str | None = None
    once: bool = False
    resume_run: int | None = None

    def located(self) -> tuple[Path, str | None]:
        """What to load, and its name if it is a listed feed."""
        if re.fullmatch(FEED_NAME, self.file):
            project = find_project(None, self.env)
            if entry := project.feeds.get(self.file):
                return inside(str(project.folder / entry.file)), self.file
        return inside(self.file), None

    def arguments(self) -> dict[str, Any]:
        """Those of the function behind `rowmill run`. No command line is ever made of them."""
        pairs = [f"{name}={value}" for name, value in self.params.items()]
        path, listed_as = self.located()
        file = listed_as or path.as_posix()
        return self.model_dump(exclude={"params"}) | {"file": file, "param": pairs}

    def check(self) -> None:
        for name, value in self.params.items():
            if "=" in name:
                raise ParamError(f"there is no parameter {name!r}")
            if re.search(r"://[^/]*:\*\*\*@|(?i:password|pwd)=\*\*\*", value):
                raise ParamError(f"in {name}, {HIDDEN_PASSWORD} stands for a password; give it")


def form(order: Order) -> dict[str, Any]:
    """What to ask before the run, and what is wrong with the answers so far."""
    path, listed_as = order.located()
    work = api.load(path)
    given = {name: value for name, value in order.params.items() if name in work.params}
    launch = api.Launch(work, given, order.env, reporter=Notes(), listed_as=listed_as)
    project, secrets = launch.project(work).seen_from(work.file), dict[str, str]()
    is_feed, problem = listed_as is not None, None
    try:
        bind(work.params, given, project, secrets)
    except MissingParam:
        pass
    except RowmillError as error:
        problem = mask(str(error), secrets)
    with suppress(RowmillError):  # The run will tell of it.
        is_feed = is_feed or (isinstance(work, Flow) and launch.is_feed())
    return {"params": described_in(project, work), "is_feed": is_feed, "problem": problem}


def repeating(run: RunRecord, target: str) -> Order:
    """As near as the history tells, for the user to look over."""
    work = api.load(inside(target))
    project = find_project(work.file, run.environment).seen_from(work.file)
    given = {}
    for param in described_in(project, work):
        value = run.params.get(param["name"])
        if value is None or "${" in value:  # It came from the environment, and will again.
            continue
        if param["type"] == "connection":
            value = _name_of(value, project, param["default"])
        if value != param["default"]:
            given[param["name"]] = value
    return Order(file=target, params=given, env=run.environment)


def _name_of(url: str, project: Project, default: str | None) -> str:
    """The history has a connection's address, which is not enough to log in."""
    for name in sorted(project.connections, key=lambda name: name != default):
        with suppress(RowmillError):
            if param_text(connection_of(name, project, {})) == url:
                return name
    return url


def is_listed_feed(file: str) -> bool:
    project = find_project(None)
    return any(project.folder / file_of(e.file) == Path(file) for e in project.feeds.values())
