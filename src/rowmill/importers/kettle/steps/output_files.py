"""What the steps that write files have in common: the name, and the fields that are listed."""

from collections.abc import Mapping
from typing import Any

from rowmill.dialects.java_date_masks import date_mask
from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import Stream
from rowmill.importers.kettle.file_names import file_name
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.steps import schema_definitions
from rowmill.importers.translated import Untranslatable
from rowmill.model.options import escape_braces

_CODES = {"yyyy": "%Y", "yyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "dd": "%d"}
_CODES |= {"HH": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%g", "a": "%p", "DDD": "%j"}
_CODES |= {"EEEE": "%A", "EEE": "%a", "Z": "%z"}


def path(step: Draft, *, split: bool, column: str | None = None) -> str:
    """For a writer's `path`: the name, or a column's, with all that the settings add to it."""
    settings = step.settings
    settings.ignore("add_to_result_filenames", "file/add_to_result_filenames")
    settings.ignore(*(f"{at}create_parent_folder" for at in ("", "file/")))
    settings.ignore("file/createParentFolder", "file/create_parent")
    name = settings.text("file/name")
    if not (name or column):
        raise Untranslatable("it names no file")
    stem = f"{{{column}:path}}" if column else escape_braces(file_name(step.file, name))
    copy = "_0" * settings.flag("file/split")
    extension = escape_braces(step.option("file/extention|file/extension"))
    return f"{stem}{_time(settings)}{copy}{'_{part:0}' * split}{extension and '.'}{extension}"


def _time(settings: Settings) -> str:
    mask = settings.text("file/date_time_format")
    day, clock = settings.flag("file/add_date"), settings.flag("file/add_time")
    if not (settings.flag("file/SpecifyFormat") and mask):
        mask = "_yyyyMMdd" * day + "_HHmmss" * clock
    codes = []
    for part in date_mask(mask).parts:
        is_text = isinstance(part, str)
        code = part.replace("%", "%%") if isinstance(part, str) else _CODES.get(part[0] * part[1])
        if code is None or (is_text and {"{", "}"} & set(code)):
            raise Untranslatable(f"the date {mask} in a file's name is not supported")
        codes.append(code)
    return f"{{now:{''.join(codes)}}}" if codes else ""


def listed_fields(step: Draft) -> dict[str, Settings]:
    """By their names as the list spells them."""
    step.settings.ignore(schema_definitions.NAME)
    listed = [each for each in step.settings.each("fields/field") if each.text("name")]
    if len({each.text("name").lower() for each in listed}) < len(listed):
        raise Untranslatable("it writes a field twice")
    return {each.text("name"): each for each in listed}


def add_sink(step: Draft, kind: str, options: Mapping[str, Any], main: Stream) -> None:
    """Write the rows so far, and pass on `main`, as the step got them."""
    is_shaped = step.stream.ref != main.ref
    written = step.add(kind, options)
    step.stream = main if is_shaped and step.targets else written
