"""The entry that sets variables."""

from contextlib import suppress
from itertools import groupby
from pathlib import Path

from rowmill.importers.kettle.entries.draft import (
    PARENT_JOB,
    ROOT_JOB,
    THIS_JOB,
    EntryDraft,
    translates,
)
from rowmill.importers.kettle.file_names import file_name
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.variables import has_variables, names_in, placeholder
from rowmill.importers.marks import parameter
from rowmill.importers.translated import Untranslatable
from rowmill.jobs.variable_files import read_properties
from rowmill.model import sql
from rowmill.model.errors import CheckError
from rowmill.model.locations import without_file_scheme

_SCOPES = {
    **dict.fromkeys(["", "JVM", "ROOT_JOB", "ROOT_WORKFLOW"], ROOT_JOB),
    **dict.fromkeys(["CURRENT_JOB", "CURRENT_WORKFLOW"], THIS_JOB),
    **dict.fromkeys(["PARENT_JOB", "PARENT_WORKFLOW"], PARENT_JOB),
}
_FOLDERS = ("Internal.Job.Filename.Directory", "Internal.Entry.Current.Directory")


@translates("SET_VARIABLES")
def set_variables(entry: EntryDraft) -> None:
    """`read_variables` for a properties file, and `set`. A name made of variables is a gap."""
    settings = entry.settings
    replaces, scope = settings.flag("replacevars"), settings.choice("file_variable_type", _SCOPES)
    fields = [each for each in settings.each("fields/field") if _is_named(each)]
    if replaces:
        _read(entry, scope)
    for own_scope, group in groupby(fields, lambda each: each.choice("variable_type", _SCOPES)):
        values: dict[str, str] = {}
        for each in group:
            if (name := each.text("variable_name").strip()) in values:
                entry.set(values, own_scope)
                values = {}
            values[name] = _value(entry, name, each.text("variable_value"), replaces)
        entry.set(values, own_scope)
    if not replaces:  # Then the file's values prevail.
        _read(entry, scope)


def _is_named(field: Settings) -> bool:
    field.ignore("variable_value", "variable_type")
    if has_variables(name := field.text("variable_name")):
        raise Untranslatable("the name of a variable is made from another")
    return bool(name.strip())


def _value(entry: EntryDraft, name: str, text: str, replaces: bool) -> str:
    """An empty value unsets the variable. A password comes from the environment."""
    variables = entry.file.variables
    if not text:
        return sql.literal(placeholder(name))
    if variables.is_stored_secret(name, text):
        return parameter(variables.secret(name))
    if replaces:
        return variables.sql(text)
    for each in names_in(text):
        variables.expose(each)
    return sql.literal(text)


def _read(entry: EntryDraft, scope: int) -> None:
    if not (text := entry.settings.text("filename").strip()):
        return
    variables, found = entry.file.variables, {"": " ".join(map(placeholder, _FOLDERS))}
    with suppress(CheckError):
        found = read_properties(Path(without_file_scheme(variables.presumed(text))))
    for name in names_in(" ".join(found.values())):
        variables.expose(name)
    entry.add("read_variables", {"path": file_name(entry.file, text)})
    entry.shares(*filter(None, found), scope=scope)
    variables.is_open = True
