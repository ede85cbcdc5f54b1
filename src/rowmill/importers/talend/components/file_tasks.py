"""Components that list, copy, pack or delete whole files."""

import fnmatch

from rowmill.importers.drafting import Work
from rowmill.importers.java import conversions, methods
from rowmill.importers.java.values import BOOLEAN, DATE, INT, LONG, STRING, Value
from rowmill.importers.marks import parameter, written
from rowmill.importers.talend.draft import Draft, component, work
from rowmill.importers.talend.file_settings import file_name
from rowmill.importers.talend.items import Style
from rowmill.importers.talend.variables import reference
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_LISTED = {"FILES": "files", "DIRECTORIES": "folders", "BOTH": "both"}
_ORDERS = {
    "ORDER_BY_FILENAME": "name",
    "ORDER_BY_FILESIZE": "size",
    "ORDER_BY_MODIFIEDDATE": "modified",
}


def _text(expression: str) -> Value:
    return Value(expression, STRING, never_null=True)


@component("tFileList")
def file_list(node: Draft) -> None:
    """`list_files`, and a task with `for_each_row`."""
    settings = node.settings
    settings.ignore("ORDER_BY_NOTHING", "ORDER_ACTION_ASC", "FORMAT_FILEPATH_TO_SLASH")
    order = [column for switch, column in _ORDERS.items() if settings.flag(switch)]
    facts = ["path", "name", *order, *["folder"] * node.wants("CURRENT_FILEDIRECTORY")]
    options = {
        "path": file_name(node, "DIRECTORY"),
        "pattern": "(?s).*",
        "subfolders": settings.flag("INCLUDSUBDIR"),
        "include": settings.choice("LIST_MODE", _LISTED, "FILES"),
        "missing": "ignore",
        "columns": dict(zip(facts, facts, strict=True)),
    }
    node.add("list_files", options)
    if conditions := _chosen(node):
        node.add("filter", {"condition": " and ".join(conditions)})
    direction = " desc" * (settings.flag("ORDER_ACTION_DESC") and bool(order))
    node.add("sort", {"by": [*(each + direction for each in order), "path"]})
    if settings.flag("ERROR"):
        counted = node.branch(node.stream, "group_by", {"columns": {"files": "count(*)"}})
        message = f"No file found in directory {options['path']}"
        node.branch(counted, "abort", {"message": message, "condition": "files = 0"})
    node.count("NB_FILE")
    if node.wants("NB_FILE"):
        node.add("sequence", {"into": "number"})
    variables = {
        "CURRENT_FILE": _text("name"),
        "CURRENT_FILEPATH": _text("path"),
        "CURRENT_FILEDIRECTORY": _text("folder"),
        "CURRENT_FILEEXTENSION": _text(r"regexp_extract(name, '\.([^.]*)$', 1)"),
        "NB_FILE": Value("number", INT),
    }
    node.iterate({node.key(suffix): value for suffix, value in variables.items()})


def _chosen(node: Draft) -> list[str]:
    settings = node.settings
    is_glob = settings.flag("GLOBEXPRESSIONS", default=True)
    is_exact = settings.text("CASE_SENSITIVE", "YES") != "NO"

    def matches(mask: str) -> str:
        if not is_glob:
            return (
                f"java_matches(name, {mask})"
                if is_exact
                else f"java_matches(name, '(?i)' || {mask})"
            )
        return f"name glob {mask}" if is_exact else f"lower(name) glob lower({mask})"

    masks = [node.java(each.get("FILEMASK") or '"*"') for each in settings.table("FILES")]
    either = " or ".join(matches(str(each)) for each in masks)
    conditions = [f"({either})" if masks[1:] else either] if masks else []
    if settings.flag("IFEXCLUDE"):
        excluded = str(node.constant("EXCLUDEFILEMASK")).split(",")
        conditions += [f"not {matches(sql.literal(each))}" for each in excluded]
    return conditions


@component("tFileExist", is_task=True)
def file_exist(node: Draft) -> None:
    """`describe_file`, for its variable."""
    node.publish("FILENAME", node.value("FILE_NAME"))
    if name := node.provide("EXISTS", BOOLEAN):
        steps = [
            {"rows": [{"path": file_name(node, "FILE_NAME")}]},
            {"describe_file": {"column": "path", "columns": {name: "exists"}}},
            {"set_variables": name},
        ]
        node.tasks.append(Work("flow", written(steps)))


@component("tFileProperties")
def file_properties(node: Draft) -> None:
    """`list_files`. A checksum is a gap."""
    facts = ("path", "folder", "name", "size", "modified", "readable", "writable")
    columns = dict(zip(facts, facts, strict=True))
    node.add(
        "list_files", {"path": file_name(node, "FILENAME"), "missing": "ignore", "columns": columns}
    )
    modified = Value("modified::timestamp", DATE, never_null=True)
    values = {
        "abs_path": _text("path"),
        "dirname": _text("folder"),
        "basename": _text("name"),
        "mode_string": _text("if(readable, 'r', '-') || if(writable, 'w', '-')"),
        "size": Value("size", LONG),
        "mtime": methods.call(modified, "getTime", []),
        "mtime_string": conversions.as_text(modified),
    }
    node.project({e.name: values.get(e.name, e.type.default) for e in node.node.columns})


@component("tFileCopy", is_task=True)
def file_copy(node: Draft) -> None:
    """`copy` or `move`."""
    settings, target = node.settings, file_name(node, "DESTINATION")
    settings.ignore(
        "FORCE_COPY_DELETE", "RENAME", "REMOVE_FILE", "REPLACE_FILE", "CREATE_DIRECTORY"
    )
    options = {"exact": True, "missing": "fail" if settings.flag("FAILON", True) else "ignore"}
    node.publish("DESTINATION_DIRECTORY", folder := node.value("DESTINATION"))
    if settings.flag("ENABLE_COPY_DIRECTORY"):
        content = {"pattern": "(?s).*", "subfolders": True, "folders": True}
        places = {
            "source": file_name(node, "SOURCE_DERECTORY"),
            "target": target,
            "to_folder": True,
        }
        node.task("copy", places | content | {"rename": "{subfolder}/{name}"} | options)
        node.publish("SOURCE_DIRECTORY", node.value("SOURCE_DERECTORY"))
        return
    source, is_renamed = node.value("FILENAME"), settings.flag("RENAME")
    name = (
        node.value("DESTINATION_RENAME") if is_renamed else _text(f"parse_filename({source.sql})")
    )
    options |= {
        "to_folder": not is_renamed,
        "make_folder": settings.flag("CREATE_DIRECTORY"),
        "existing": "replace" if settings.flag("REPLACE_FILE") else "skip",
    }
    target = f"{target}/{node.as_option(name, 'name')}" if is_renamed else target
    places = {"source": file_name(node), "target": target}
    node.task("move" if settings.flag("REMOVE_FILE") else "copy", places | options)
    node.publish("SOURCE_DIRECTORY", _text(f"parse_dirpath({source.sql})"))
    node.publish("DESTINATION_FILENAME", name)
    node.publish(
        "DESTINATION_FILEPATH", _text(f"concat(rtrim({folder.sql}, '/'), '/', {name.sql})")
    )


@component("tFileDelete", is_task=True)
def file_delete(node: Draft) -> None:
    """`delete`."""
    settings = node.settings
    is_either, is_folder = settings.flag("FOLDER_FILE"), settings.flag("FOLDER")
    setting = "PATH" if is_either else "DIRECTORY" if is_folder else "FILENAME"
    options = {
        "path": file_name(node, setting),
        "exact": True,
        "folders": is_either or ("only" if is_folder else False),
        "missing": "fail" if settings.flag("FAILON") else "ignore",
    }
    node.task("delete", options)
    node.publish("DELETE_PATH", node.value(setting))


@component("tFileArchive", is_task=True)
def file_archive(node: Draft) -> None:
    """`zip`. Other formats, and a password, are gaps."""
    settings = node.settings
    settings.choice("ARCHIVE_FORMAT", {"ZIP": None, "zip": None}, "ZIP")
    settings.ignore("MKDIR", "USE_SYNC_FLUSH", "ALL_FILES")
    masks = [] if settings.flag("ALL_FILES", default=True) else settings.table("MASK")
    globs = [node.java(each.get("FILEMASK") or '"*"') for each in masks]
    if not all(each.is_constant for each in globs):
        raise Untranslatable("a mask that only a run can tell is not supported")
    options = {
        "source": file_name(node, "SOURCE"),
        "target": file_name(node, "TARGET"),
        "exact": True,
        "pattern": "|".join(fnmatch.translate(each.constant) for each in globs) or "(?s).*",
        "subfolders": settings.flag("SUB_DIRECTROY"),
        "existing": "replace" if settings.flag("OVERWRITE", default=True) else "fail",
    }
    node.task("zip", options)
    node.publish("ARCHIVE_FILEPATH", target := node.value("TARGET"))
    node.publish("ARCHIVE_FILENAME", _text(f"parse_filename({target.sql})"))


@component("tFileUnarchive", is_task=True)
def file_unarchive(node: Draft) -> None:
    """`unzip`. Flattening, a password and iterating over the files are gaps."""
    settings = node.settings
    settings.ignore("INTEGRITY", "PRINTOUT")
    if not settings.flag("EXTRACTPATH") or node.job.process.out_of(node.node, Style.ITERATE):
        raise Untranslatable("flattening an archive, or iterating over it, is not supported")
    paths = {"source": file_name(node, "ZIPFILE"), "target": file_name(node, "DIRECTORY")}
    node.task("unzip", {**paths, "exact": True})


@component("tCreateTemporaryFile", is_task=True)
def temporary_file(node: Draft) -> None:
    """`write_file`, and a `delete` at the job's end."""
    settings, variables = node.settings, node.job.variables
    is_default = settings.flag("USE_DEFAULT_DIR", default=True)
    folder = "host_temporary_folder()" if is_default else node.value("DIRECTORY").sql
    stem = f"replace({node.value('TEMPLATE').sql}, 'XXXX', upper(left(uuid()::text, 8)))"
    name, suffix = variables.name(node.key("FILEPATH")), node.value("SUFFIX")
    node.provide("FILEPATH", STRING)
    node.task("set", {name: f"concat({folder}, '/', {stem}, '.', ltrim({suffix.sql}, '.'))"})
    path = {"path": reference(name, STRING).template, "exact": True}
    node.task("write_file", path)
    if settings.flag("REMOVE", default=True):
        if node.place.loops:
            raise Untranslatable("temporary files that a loop makes are not removed")
        variables.initial[name] = "null"
        node.job.at_end[f"{node.name} (delete)"] = work(
            "delete", path, enabled=f"{parameter(name)} is not null"
        )
