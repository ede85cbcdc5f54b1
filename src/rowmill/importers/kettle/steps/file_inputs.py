"""Steps that list files, test for them or move them."""

from typing import Any

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import BOOLEAN, TEXT, Fields, Stream, Value
from rowmill.importers.kettle.steps import file_lists, input_fields
from rowmill.importers.kettle.steps.file_lists import FILE, GIVEN, ROW, NamesFrom

_ACCESS = {"ishidden": "hidden", "isreadable": "readable", "iswriteable": "writable"}
_ACCESS |= {"lastmodifiedtime": "modified"}
_OF_FILES = {"filename": "path", "short_filename": "name", "path": "folder", "type": "kind"}
_OF_FILES |= {"exists": "exists", **_ACCESS, "size": "size", "extension": "extension"}
_OF_FILES |= {"uri": "url", "rooturi": "root"}
_OF_FOLDERS = {"folderName": "path", "short_folderName": "name", "path": "folder", **_ACCESS}
_OF_FOLDERS |= {"uri": "url", "rooturi": "root", "childrens": "entries"}
_TARGET = "target_file_path"
_INCLUDED = {"all_files": "both", "only_files": "files", "only_folders": "folders"}


@translates("GetFileNames")
def get_file_names(step: Draft) -> None:
    """`list_files`"""
    settings = step.settings
    listing = {"include": settings.choice("filter/filterfiletype", _INCLUDED, "only_files")}
    masks = [settings.text(tag) for tag in ("wildcard_Field", "exclude_wildcard_Field")]
    field, deep = settings.text("filename_Field"), settings.flag("dynamic_include_subfolders")
    may_be_none = settings.flag("doNotFailIfNoFile")
    if settings.flag("filefield"):
        settings.ignore("raiseAnExceptionIfNoFile")
        facts = _list(step, _OF_FILES, {**listing, "subfolders": deep}, field)
        _apply_masks(step, masks, list(facts))
    else:
        needs_one = settings.flag("raiseAnExceptionIfNoFile")
        missing = {"missing": "fail" if needs_one else "ignore"} if needs_one or may_be_none else {}
        _list(step, _OF_FILES, listing | missing, None)
    _count(step)


@translates("GetSubFolders")
def get_subfolders(step: Draft) -> None:
    """`list_files`"""
    field = step.option("foldername_field")
    listing = {"include": "folders", "subfolders": True}
    _list(step, _OF_FOLDERS, listing, field if step.settings.flag("foldername_dynamic") else None)
    _count(step)


def _list(
    step: Draft, wanted: dict[str, str], listing: dict[str, Any], field: str | None
) -> dict[str, str]:
    """Gives the new fields, with what each holds."""
    step.settings.ignore("isaddresult")
    if field is None:
        chosen, fields = file_lists.listed_files(step, **listing), Fields()
    else:
        file_lists.ignore_list(step)
        chosen, fields = file_lists.names_in_field(step, NamesFrom(field, keep=True))
        chosen["missing"] = "ignore"
    facts = {fields.unused(name): fact for name, fact in wanted.items()}
    columns = {"columns": file_lists.fact_columns(facts)}
    if field is None and isinstance(chosen["path"], dict):  # That stream is the list already.
        step.stream = Stream(chosen["path"]["stream"], Fields({"path": TEXT}))
        step.rename({"path": FILE})
        file_lists.add_file_fields(step, facts)
        return facts
    chosen = {key: value for key, value in chosen.items() if (key, value) != ("pattern", ".*")}
    step.add(
        "list_files", chosen | listing | columns, fields.plus(file_lists.fact_fields(facts).styles)
    )
    file_lists.finish_facts(step, facts)
    return facts


def _apply_masks(step: Draft, masks: list[str], added: list[str]) -> None:
    """A file that the field itself names is listed whatever the masks say."""
    path, name = (step.fields[each] for each in added[:2])
    tests = [
        f"coalesce({negation}java_matches({name}, {step.fields[mask].to(Kind.STRING)}), true)"
        for mask, negation in zip(masks, ("", "not "), strict=True)
        if mask
    ]
    if tests:
        options = {"column": GIVEN, "columns": {FILE: "path"}}
        step.add("describe_file", options, step.fields.plus({FILE: TEXT}))
        step.add("filter", {"condition": f"{path} = {FILE} or {' and '.join(tests)}"})
        step.drop([FILE])


def _count(step: Draft) -> None:
    step.settings.ignore("rownum")
    step.drop([GIVEN] * (GIVEN in step.fields))
    input_fields.limit(step, fewer=1)
    extras = file_lists.extra_fields(step, {"rownum_field[../rownum='Y']": ROW})
    file_lists.add_file_fields(step, extras)


@translates("FileExists", row_by_row=True)
def file_exists(step: Draft) -> None:
    """`describe_file`"""
    settings = step.settings
    step.derive({GIVEN: file_lists.path_in(step, settings.text("filenamefield"))})
    settings.ignore("addresultfilenames")
    result, kind = (
        step.fields.unused(step.option("resultfieldname")),
        step.option("filetypefieldname"),
    )
    facts = {result: "exists"}
    if settings.flag("includefiletype") and kind:
        facts[step.fields.unused(kind)] = "kind"
    fields = step.fields.plus(file_lists.fact_fields(facts).styles)
    step.add("describe_file", {"column": GIVEN, "columns": facts}, fields)
    step.derive({result: Value(f"coalesce({step.fields[result]}, false)", BOOLEAN)})
    step.drop([GIVEN])


@translates("ProcessFiles", row_by_row=True)
def process_files(step: Draft) -> None:
    """`process_files`, which acts when the flow has succeeded."""
    settings = step.settings
    action = settings.choice("operation_type", {n: n for n in ("copy", "move", "delete")}, "copy")
    settings.ignore("addresultfilenames", "createparentfolder", "targetfilenamefield")
    existing = "replace" if settings.flag("overwritetargetfile") else "skip"
    source = settings.text("sourcefilenamefield")
    options, paths = {"action": action, "source": GIVEN}, {GIVEN: file_lists.path_in(step, source)}
    if action != "delete":
        options |= {"target": _TARGET, "existing": existing}
        paths[_TARGET] = file_lists.path_in(step, settings.text("targetfilenamefield"))
    step.derive(paths)
    if settings.flag("simulate"):
        _require_file(step, source)
    else:
        step.add("process_files", options, error_code="ProcessFiles001")
    step.drop(paths)


def _require_file(step: Draft, source: str) -> None:
    facts = {"column": GIVEN, "columns": {FILE: "kind"}}
    step.add("describe_file", facts, step.fields.plus({FILE: TEXT}))
    rules = {f"{source} names a file": f"coalesce({FILE} = 'file', false)"}
    step.add("validate", {"rules": rules}, error_code="ProcessFiles001")
    step.drop([FILE])
