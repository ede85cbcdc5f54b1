"""The step that joins fields into one text. Kettle's writes it as it would a line of a file."""

from dataclasses import replace

from rowmill.dialects.kettle_files import as_written
from rowmill.dialects.kettle_values import Kind, Style, trimmed
from rowmill.importers.kettle import operands
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import Value, style_of
from rowmill.importers.kettle.operands import call
from rowmill.importers.kettle.settings import Settings
from rowmill.model import sql

_OF_A_FILE = (
    *("file", "format", "compression", "encoding", "create_parent_folder"),
    *(
        "fileNameInField",
        "fileNameField",
        "enclosure",
        "enclosure_forced",
        "enclosure_fix_disabled",
    ),
)


@translates("ConcatFields", row_by_row=True)
def concat_fields(step: Draft) -> None:
    """`derive`. A header, a footer or an ending line is a gap."""
    settings = step.settings
    settings.ignore(*_OF_A_FILE)
    chosen = [_chosen(step, each) for each in settings.each("fields/field")] or [
        (name, step.fields[name].style, "") for name in operands.every_field(step.fields)
    ]
    cell = _hop_cell if step.file.is_hop else _dumped if settings.flag("file/fast_dump") else _cell
    line = _joined(
        step, [cell(step, step.fields[name], style, null) for name, style, null in chosen]
    )
    style = Style(Kind.STRING, settings.number("ConcatFields/targetFieldLength", 0), 0)
    removed = [name for name, _, _ in chosen] * settings.flag("ConcatFields/removeSelectedFields")
    target = step.fields.without(removed).unused(settings.text("ConcatFields/targetFieldName"))
    held = step.fields.plus(dict.fromkeys(removed, style)).unused(target)
    step.derive({held: step.or_null(Value(line, style))})
    step.drop(removed)
    step.rename({held: target})


def _chosen(step: Draft, field: Settings) -> tuple[str, Style, str]:
    """A field's name, the style to write it in, and the text for null."""
    name = step.fields.name(field.text("name"))
    own, given = step.fields[name].style, style_of(field)
    return name, replace(given, kind=own.kind, mask=given.mask or own.mask), field.text("nullif")


def _joined(step: Draft, cells: list[str]) -> str:
    written = step.settings.text("separator")
    separator = step.file.variables.sql(written)
    if step.settings.flag("skip_value_empty"):
        return call("concat_ws", separator, *cells)
    return f"concat({(f', {separator}, ' if written else ', ').join(cells)})"


def _or_else(text: str, null: str) -> str:
    return f"coalesce({text}, {sql.literal(null)})" if null else text


def _cell(step: Draft, field: Value, style: Style, null: str) -> str:
    settings, variables = step.settings, step.file.variables
    text, mark = _or_else(as_written(field.sql, style), null), settings.text("enclosure")
    is_forced = settings.flag("enclosure_forced") and not settings.flag("file/pad")
    encloses = is_forced or not settings.flag("enclosure_fix_disabled", default=True)
    if not (mark and encloses and field.kind in (Kind.STRING, None)):
        return text
    separator = None if is_forced else variables.sql(settings.text("separator"))
    of = None if field.kind else field
    return call("kettle_enclose", text, variables.sql(mark), separator=separator, of=of)


def _dumped(step: Draft, field: Value, style: Style, null: str) -> str:
    text = _or_else(operands.java_text(field).sql, null)
    if not step.settings.flag("enclosure_forced"):
        return text
    mark = step.file.variables.sql(step.settings.text("enclosure"))
    return call("concat", mark, text, mark)


def _hop_cell(step: Draft, field: Value, style: Style, null: str) -> str:
    """Hop prints a field by the mask that it came with."""
    settings = step.settings
    text = _or_else(trimmed(field.to(Kind.STRING).sql, style.trim), null)
    skips_empty, mark = settings.flag("skip_value_empty"), sql.literal(settings.text("enclosure"))
    text = f"nullif({text}, '')" if skips_empty else text
    if not settings.flag("force_enclosure"):
        return text
    return f"{mark} || {text} || {mark}" if skips_empty else call("concat", mark, text, mark)
