"""The entry that runs a shell script."""

import re
from typing import Any

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.entries.draft import READ_ROWS, RESULT_ROWS, EntryDraft, translates
from rowmill.importers.kettle.entries.paths import path_of, script_in, take_properties
from rowmill.importers.kettle.fields import Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.variables import has_variables, placeholder
from rowmill.importers.marks import SECRET
from rowmill.importers.translated import Untranslatable
from rowmill.jobs.turns import ROW
from rowmill.model.params import NAME

_OF_THE_LOG = (
    *("set_logfile", "logfile", "logext", "set_append_logfile", "add_date", "add_time", "loglevel"),
)
_ARGUMENTS = "arguments/argument|*[starts-with(name(), 'argument') and name() != 'arguments']"
_PASTED = re.compile(rf"\$\{{({NAME})\}}|%%({NAME})%%")
_READ = re.compile(r"\$\{?([A-Za-z_]\w*)(?![\w.]*\.\w+\})|%([A-Za-z_]\w*)%")
_ASSIGNED = re.compile(r"(?m)(?:^|[\s;(])(\w+)=|\b(?:for|read(?: +-\w+)*) +(\w+)")
_AS_TEXT = "shell_arguments"


@translates("SHELL")
def shell(entry: EntryDraft) -> None:
    """`shell`, with the variables in its environment, and pasted into a script that it holds."""
    settings = entry.settings
    settings.ignore("filename", "script", *_OF_THE_LOG)
    if settings.flag("insertScript"):
        text = re.sub(r"\r\n?", "\n", settings.text("script"))
        source = {"script": _pasted(entry, text)}
    else:
        text = script_in(entry, settings.text("filename"))
        source = {"file": path_of(entry, settings.text("filename"))}
    _export(entry, text)
    folder, per_row = settings.text("work_directory").rstrip(), settings.flag("exec_per_row")
    options: dict[str, Any] = {
        **source,
        "folder": path_of(entry, folder) if folder else None,
        "variables": True,
    }
    if settings.flag("arg_from_previous"):
        settings.ignore(_ARGUMENTS)
        if entry.file.result_rows.masked:
            raise Untranslatable("its arguments would lose the masks of the result rows")
        as_text = ("derive_each", {"expression": Value("value").to(Kind.STRING).sql})
        entry.flow(READ_ROWS, as_text, ("write_memory", {"table": _AS_TEXT}))
        table, options["arguments_from"] = _AS_TEXT, ROW if per_row else _AS_TEXT
    else:
        listed = enumerate(settings.each(_ARGUMENTS), 1)
        table, options["arguments"] = RESULT_ROWS, [_argument(entry, *each) for each in listed]
    loop = {"for_each_row": table, "let": {}} if per_row else {}
    entry.add("shell", options, **loop)


def _argument(entry: EntryDraft, number: int, argument: Settings) -> str:
    """One that Hop hides is a secret."""
    text = argument.text(".|value")
    if argument.flag("hidden") and not has_variables(text):
        return entry.file.password(f"{entry.name} {number}", text) or ""
    return entry.file.variables.option(text)


def _is_kettles(entry: EntryDraft, name: str) -> bool:
    variables = entry.file.variables
    return name in (*variables.declared, *variables.known, *entry.file.sets) or "." in name


def _own_names(script: str) -> set[str]:
    return {first or second for first, second in _ASSIGNED.findall(script)}


def _pasted(entry: EntryDraft, script: str) -> str:
    """What is plainly the shell's own stays, as Kettle leaves all that it does not know."""
    own = _own_names(script)

    def marked(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if not _is_kettles(entry, name) and (found[2] or name in own or "-" in name):
            return found[0]
        _take(entry, name)
        return entry.file.variables.option(found[0])

    return _PASTED.sub(marked, script)


def _export(entry: EntryDraft, script: str) -> None:
    """Have the job take the variables that the script may read from its environment."""
    own = _own_names(script)
    named = [first or second for first, second in _READ.findall(script)]
    for name in named:
        if name not in own or _is_kettles(entry, name):
            _take(entry, name)
    if not script:
        take_properties(entry)


def _take(entry: EntryDraft, name: str) -> None:
    """A name such as PWD is the shell's business, unless something sets it."""
    variables = entry.file.variables
    if name not in (*variables.used, *variables.fixed):
        is_optional = SECRET.search(name) and not _is_kettles(entry, name)
        variables.use(name, placeholder(name) if is_optional else None)
