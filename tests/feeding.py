"""What the tests of feeds use."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from support import write

import rowmill as rm
from rowmill.api import Launch
from rowmill.feeds import querying
from rowmill.feeds.launching import Serving
from rowmill.feeds.status import status as status_of
from rowmill.feeds.store import StateFolder
from rowmill.model.context import Reporter

COLUMNS = {"id": "text", "n": "integer"}


class Heard(Reporter):
    def __init__(self):
        self.lines = []

    def log(self, level, subject, message):
        self.lines.append(f"{level} {subject}: {message}")


def watch(path="in/*.csv", **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    defaults = {"state": "state", "columns": COLUMNS, "settle": 0, "archive": "done", "every": 0.01}
    return rm.Watch(path, **defaults | options)


def drop(name, *lines, header="id,n"):
    """Put a whole file in the watched folder."""
    hidden = write(f"in/.{name}", "".join(f"{line}\n" for line in (header, *lines) if line))
    return hidden.rename(f"in/{name}")


def once(feed, params=None, *, batch_rows=65_536, groups=(), reporter=None):
    how = {
        "batch_rows": batch_rows,
        "serving": Serving(True, groups),
        "reporter": reporter or Heard(),
    }
    return Launch(feed, params or {}, **how).run()


@contextmanager
def running(feed, **how):
    """A feed on another thread. Gives what it logs."""
    launch = Launch(feed, reporter=Heard(), serving=Serving(**how))
    with ThreadPoolExecutor(1) as pool:
        ending = pool.submit(launch.run)
        try:
            until(lambda: ending.done() or any("is reading" in e for e in launch.reporter.lines))
            if ending.done():
                ending.result()
            yield launch.reporter.lines
        finally:
            launch.cancel.set()
            ending.result()


@contextmanager
def process(*arguments):
    with Path("process.log").open("ab") as log:
        child = subprocess.Popen(
            [sys.executable, "-m", "rowmill", *map(str, arguments)], stderr=log
        )
    try:
        yield child
    finally:
        child.kill()
        child.wait()


def until(holds, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := holds()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)
    return found


def lines(path):
    return Path(path).read_text().splitlines() if Path(path).exists() else []


def records(path):
    return list(map(json.loads, lines(path)))


def names(folder):
    return sorted(each.name for each in Path(folder).glob("*") if each.is_file())


def ask(query, state="state"):
    with closing(StateFolder(Path(state))) as folder:
        return [tuple(row.values()) for row in querying.query(folder, query).rows.to_pylist()]


def status(group="main", state="state"):
    with closing(StateFolder(Path(state))) as folder:
        return status_of(folder)["groups"][group]
