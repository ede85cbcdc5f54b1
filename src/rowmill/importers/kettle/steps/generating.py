"""Steps whose rows are written in their settings."""

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import TEXT, Fields, Value, constant, parsed, style_of
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.translated import Untranslatable


def _constants(step: Draft, before: Fields) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for field in step.settings.each("fields/field"):
        style, text = style_of(field), field.text("nullif")
        is_empty = _is_empty_text(step, field, style)
        if name := field.text("name"):
            name = before.plus(dict.fromkeys(values, TEXT)).unused(name)
            values[name] = Value("''", style) if is_empty else constant(text, style)
    return values


def _is_empty_text(step: Draft, field: Settings, style: Style) -> bool:
    is_set = field.flag("set_empty_string")
    return is_set and style.kind is Kind.STRING and step.file.keeps_empty_text


@translates("RowGenerator")
def generate_rows(step: Draft) -> None:
    """`generate`, unless it never ends."""
    if step.settings.flag("never_ending"):
        raise Untranslatable("it never ends")
    step.settings.ignore("interval_in_ms", "row_time_field", "last_time_field")
    values = _constants(step, Fields())
    fields = Fields({name: value.style for name, value in values.items()})
    counter = fields.unused("n")
    options = {
        "count": step.count("limit", 0),
        "columns": {name: value.sql for name, value in values.items()},
        "into": counter,
    }
    step.add("generate", options, Fields({counter: Style(Kind.INTEGER)}).plus(fields.styles))
    step.drop([counter])


@translates("Constant", row_by_row=True)
def add_constants(step: Draft) -> None:
    """`derive`"""
    step.derive(_constants(step, step.fields))


@translates("DataGrid")
def data_grid(step: Draft) -> None:
    """`rows`"""
    fields, empty, nulls = Fields(), [], []
    for field in step.settings.each("fields/field"):
        style = style_of(field)
        fields = fields.plus({fields.unused(field.text("name")): style if style.kind else TEXT})
        empty.append(_is_empty_text(step, field, style))
        nulls.append(field.text("field_null_if"))
    rows = []
    for line in step.settings.each("data/line"):
        texts = [each.text() for each in line.each("item")] + [""] * len(empty)
        cells = zip(fields.styles.items(), texts, empty, nulls, strict=False)
        rows.append(
            {
                name: "" if is_empty and not text else parsed(None if text == null else text, style)
                for (name, style), text, is_empty, null in cells
            }
        )
    columns = {name: style.type for name, style in fields.styles.items()}
    step.add("rows", {"data": rows, "columns": columns}, fields)
