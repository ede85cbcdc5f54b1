"""What the components that read or write a file have in common: its name and its encoding."""

import re
from typing import Any

from rowmill.importers.java import conversions
from rowmill.importers.java.values import STRING, Value
from rowmill.importers.marks import python_encoding
from rowmill.importers.talend.draft import Draft
from rowmill.importers.talend.reading import Reading
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.options import escape_braces

Options = dict[str, Any]
_EXTENSION = r"\.[^./\\]*$"


def file_name(node: Reading, setting: str = "FILENAME") -> str:
    """For an option. A slash parts folders on any system, so it replaces a backslash."""
    if not (name := node.option(setting)):
        raise Untranslatable("it names no file")
    return name.replace("\\", "/")


def encoding(node: Reading, default: str = "ISO-8859-15") -> str:
    return python_encoding(node.option("ENCODING", f'"{default}"'))


def source(node: Reading, setting: str = "FILENAME") -> Options:
    """Unless it is to die on an error, Talend tells of a missing file and goes on."""
    dies = node.settings.flag("DIE_ON_ERROR")
    return {"path": file_name(node, setting), "missing": None if dies else "warn"}


def line_end(node: Reading) -> str:
    return node.option("ROWSEPARATOR", r'"\n"')


def count_of(node: Reading, setting: str) -> int | str:
    """Such as HEADER. One below zero is none."""
    number = node.number(setting) or 0
    return number if isinstance(number, str) else max(number, 0)


def limit(node: Draft) -> None:
    """One below zero is no limit."""
    most = node.number("LIMIT", -1)
    if isinstance(most, str):
        given = node.value("LIMIT")
        most = node.as_option(Value(f"if({given} < 0, {2**31}, {given.sql})", given.type), "LIMIT")
    if isinstance(most, str) or (most or 0) >= 0:
        node.add("limit", {"count": most})


def stem_and_extension(node: Reading) -> tuple[str, str]:
    """Of its file's whole path, each for an option."""
    name = file_name(node)
    known = name.rpartition("\0")[2]
    if found := re.search(_EXTENSION, known):
        return name.removesuffix(found[0]), found[0]
    if known == name or "/" in known:
        return name, ""
    text, pattern = conversions.as_text(node.value("FILENAME")).sql, sql.literal(_EXTENSION)
    stem = Value(f"regexp_replace({text}, {pattern}, '')", STRING)
    extension = Value(f"regexp_extract({text}, {pattern})", STRING)
    return node.as_option(stem, "stem"), node.as_option(extension, "extension")


def target(node: Draft, *, appends: bool = False, splits: bool = False) -> Options:
    """A writer's path, with the tasks that come first. The files of a split count from 0."""
    settings = node.settings
    settings.ignore("CREATE", "FLUSHONROW", "ROW_MODE")
    if settings.flag("USESTREAM") or settings.flag("USE_STREAM"):
        settings.ignore("FILE_EXIST_EXCEPTION", "DELETE_EMPTYFILE")
        if settings.text("STREAMNAME").strip() != "System.out":
            raise Untranslatable("writing to a Java stream is not supported")
        return {"path": "-"}
    name, skips = file_name(node), settings.flag("DELETE_EMPTYFILE")
    if settings.flag("FILE_EXIST_EXCEPTION") and not appends:
        node.task("if_file", {"path": name, "exact": True, "state": "missing", "required": True})
    if skips and not (appends or splits):
        node.task("delete", {"path": name, "exact": True})
    node.publish("FILE_NAME", node.value("FILENAME"))
    if not splits:
        return {"path": escape_braces(name), "skip_empty": skips}
    path = "{part:0}".join(map(escape_braces, stem_and_extension(node)))
    return {"path": path, "skip_empty": skips, "rows_per_file": node.number("SPLIT_EVERY", 1000)}
