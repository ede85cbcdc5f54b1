"""Small Kettle jobs, written from Python."""

from itertools import pairwise

from kettle_files import fields, grid, ktr, step, xml
from support import write

from rowmill.api import Launch
from rowmill.model.context import Notes
from rowmill.model.errors import RowmillError

HERE = "${Internal.Entry.Current.Directory}"
_SIGNS = {">": (True, False, True), "+": (True, True, False), "-": (True, False, False)}


def entry(kind, name=None, /, **settings):
    return {"name": name or kind, "type": kind, **settings}


def log(name, message=None, **settings):
    return entry("WRITE_TO_LOG", name, logmessage=message or name, **settings)


def run(file, name=None, given=(), pass_all=True, **settings):
    """Each of `given` is `(name, value)` or `(name, value, field)`."""
    listed = [dict(zip(("name", "value", "stream_name"), each, strict=False)) for each in given]
    return entry(
        "JOB" if file.endswith(".kjb") else "TRANS",
        name or file,
        filename=file if file.startswith("$") else f"{HERE}/{file}",
        parameters={"pass_all_parameters": pass_all, "parameter": listed},
        **settings,
    )


def setting(name="set", scope="CURRENT_JOB", replace=True, /, **values):
    listed = [
        {"variable_name": key, "variable_value": value, "variable_type": scope}
        for key, value in values.items()
    ]
    return entry("SET_VARIABLES", name, replacevars=replace, fields=fields(*listed))


def equals(name, variable, value):
    return entry(
        "SIMPLE_EVAL", name, valuetype="variable", variablename=variable, comparevalue=value
    )


def kjb(*entries, hops=None, params=None, path="job.kjb", start=None):
    """By default the entries follow `start`, each if the one before is true.

    A hop is `a > b` for always, `a + b` for true, `a - b` for false, or `a x b` for a disabled one.
    """
    entries = [entry("SPECIAL", "start", start=True, **start or {}), *entries]
    chain = [(a["name"], "+", b["name"]) for a, b in pairwise(entries)]
    order = []
    for source, sign, target in [each.split() for each in hops.split(",")] if hops else chain:
        flags = _SIGNS.get(sign, (False, True, True))
        named = dict(zip(("enabled", "evaluation", "unconditional"), flags, strict=True))
        order.append({"from": source, "to": target, **named})
    declared = [{"name": name, "default_value": value} for name, value in (params or {}).items()]
    content = {
        "name": str(path).rpartition("/")[2][:-4],
        "parameters": {"parameter": declared},
        "entries": {"entry": entries},
        "hops": {"hop": order},
    }
    return write(path, xml("job", content))


def leaving(path, columns, *lines):
    """A transformation that leaves result rows."""
    ktr(grid(columns, *lines), step("RowsToResult"), path=path)
    return run(path)


def outcome(path, **params):
    """What the job logs, and then `!` if it fails."""
    notes = Notes()
    try:
        Launch(path, params, reporter=notes).run()
    except RowmillError:
        notes.said.append("!")
    return " ".join(notes.said)
