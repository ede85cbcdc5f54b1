"""The entry that runs JavaScript."""

import re

from rowmill.importers.kettle.entries.draft import RESULT_ROWS, THIS_JOB, EntryDraft, translates
from rowmill.importers.kettle.script_reading import ScriptReading, tidied
from rowmill.importers.kettle.script_variables import read_variables
from rowmill.importers.translated import Untranslatable

_PLAIN = {"true": True, "false": False}
_IF_ERROR = {"errors==0": False, "errors!=0": True, "errors>0": True}
_OF_JOB = ("parent_job.setVariable", "parent_workflow.setVariable")


@translates("EVAL")
def javascript(entry: EntryDraft) -> None:
    """`javascript`, or `if` for a test of `errors`. Counts of lines and files are a gap."""
    script = tidied(entry.settings.text("script"))
    if condition := _condition(script, entry.may_follow_error):
        entry.holds(condition)
        entry.can_fail = False
        return
    reading = ScriptReading([script], "job")
    reading.check_support()
    uses_rows = "rows" in reading.names.read or bool(reading.calls(".getRows"))
    if reading.calls(".getRows") and reading.calls(".add", ".clear"):
        raise Untranslatable("the script may change the result rows")
    options = {"library": "kettle", "script": script, "rows": RESULT_ROWS if uses_rows else None}
    entry.add("javascript", options | {"params": read_variables(reading, entry.file)})
    for given in filter(None, reading.calls(*_OF_JOB)):
        names = reading.choices(given[0])
        entry.file.variables.is_open |= names is None
        entry.shares(*names or (), scope=THIS_JOB)


def _condition(script: str, may_follow_error: bool) -> str | None:
    """The commonest scripts need no engine."""
    test = re.sub(r"\s*([=!>]+)\s*", r"\1", script.strip().removesuffix(";"))
    if test in _IF_ERROR and may_follow_error:
        return f"$error IS {'NOT ' * _IF_ERROR[test]}NULL"
    answer = not _IF_ERROR[test] if test in _IF_ERROR else _PLAIN.get(test)
    return None if answer is None else str(answer).lower()
