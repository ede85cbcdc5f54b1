"""A job of one entry, which tells how that ended."""

from itertools import pairwise
from pathlib import Path

from kettle_files import translated, xml
from kettle_jobs import entry, kjb, log, outcome
from support import write


def job_of(tested, *before, connection=None, **params):
    """It logs `<true>` or `<false>`, and the log keeps an error."""
    names = ["start", *(each["name"] for each in before), "it"]
    hops = [f"{a} + {b}" for a, b in pairwise(names)]
    hops += ["it + <true>", "it - <false>"]
    entries = [*before, {**tested, "name": "it"}, log("<true>"), log("<false>")]
    path = Path(kjb(*entries, hops=",".join(hops), params=params))
    if connection:
        write(
            path, path.read_text().replace("<entries>", xml("connection", connection) + "<entries>")
        )
    return path


def ending(kind, settings, *before, **more):
    """`true`, `false` or `error`."""
    path = job_of(entry(kind, **settings), *before, **more)
    assert not translated(path).all_gaps()
    said = outcome(path)
    print(said)
    assert "<true>" in said or "<false>" in said
    return "error" if said.endswith("!") else "true" if "<true>" in said else "false"


def gap(kind, **settings):
    (only,) = translated(job_of(entry(kind, **settings))).all_gaps()
    return only.reason


def make(names):
    """Files that hold their own names, and folders, which end in a slash."""
    for name in names.split():
        Path(name).mkdir(parents=True) if name.endswith("/") else write(name, name)


def tree():
    """As `make` takes it, without the jobs' own files."""
    found = [p for p in Path().rglob("*") if p.suffix not in (".kjb", ".ktr")]
    leaves = [
        f"{p}/" if p.is_dir() else str(p) for p in found if p.is_file() or not any(p.iterdir())
    ]
    return " ".join(sorted(leaves))
