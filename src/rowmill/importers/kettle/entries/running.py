"""The entries that run a transformation or another job."""

from typing import Any

from rowmill.importers.kettle.children import child
from rowmill.importers.kettle.entries.draft import RESULT_ROWS, EntryDraft, exported, translates
from rowmill.importers.kettle.entries.handing import Handing
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.translated import Untranslatable
from rowmill.jobs.turns import ROW

_WITHOUT_EFFECT = (
    *("set_logfile", "logfile", "logext", "add_date", "add_time", "loglevel", "set_append_logfile"),
    *("create_parent_folder", "wait_until_finished", "follow_abort_remote", "logging_remote_work"),
    *("expand_remote_job", "pass_export", "params_from_previous", "clear_files"),
)


@translates("TRANS", "PIPELINE")
def transformation(entry: EntryDraft) -> None:
    """`run`, with `for_each_row` and `let` where it needs them. Running on a server is a gap."""
    _run(entry, is_job=False)


@translates("JOB", "WORKFLOW")
def job(entry: EntryDraft) -> None:
    """`run`, as for a transformation."""
    _run(entry, is_job=True)


def _run(entry: EntryDraft, *, is_job: bool) -> None:
    settings = entry.settings
    settings.ignore(*_WITHOUT_EFFECT)
    if "local" not in (place := settings.text("run_configuration", "local")).lower():
        raise Untranslatable(f"it runs with the configuration {place}", "it runs elsewhere")
    found = child(entry.file, entry.name, settings, is_job=is_job)
    handing = Handing(entry, found.file, is_job, is_linked=entry.name in entry.file.result.children)
    options = {"params": handing.params, "hide": handing.hidden, "tables": _tables(handing)}
    entry.add(
        "run",
        {"file": found.reference, **options},
        for_each_row=RESULT_ROWS if handing.per_row else None,
        let=handing.let if handing.let or handing.per_row else None,
    )
    if found.file:
        _take(entry, found.file)
    else:
        entry.file.variables.is_open = True


def _tables(handing: Handing) -> dict[str, str | None]:
    """In a loop, the result rows are the turn's own, unless that has become the arguments."""
    clears = handing.entry.settings.flag("clear_rows")
    if handing.per_row:
        return {RESULT_ROWS: None if handing.row_is_arguments else ROW}
    return {RESULT_ROWS: None} if clears else {}


def _take(entry: EntryDraft, file: SourceFile) -> None:
    """Note what the file leaves to this job."""
    entry.file.result_rows.take_in(file.result_rows)
    sets = entry.file.sets
    sets |= {name: max(scope - 1, sets.get(name, 0)) for name, scope in file.sets.items() if scope}
    entry.file.variables.is_open |= file.variables.is_open
    steps: list[dict[str, Any]] = file.result.content.get("flow", [])
    entry.leaves_rows = any(step.get("write_memory") == RESULT_ROWS for step in steps)
    setters = [step["set_variables"] for step in steps if "set_variables" in step]
    by_scripts = file.sets.keys() - {name for each in setters for name in each.get("values", ())}
    export = {name: exported(file.sets[name]) for name in sorted(by_scripts) if file.sets[name] > 1}
    if export and not file.is_job:
        entry.tasks[-1].beside["export"] = export
