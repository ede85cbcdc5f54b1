"""Steps that read and write workbooks."""

import re
from functools import partial
from typing import Any

from rowmill.connectors.excel_cells import column_letters
from rowmill.dialects.kettle_files import from_cell, unfit_cell
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import INTEGER, TEXT, Value
from rowmill.importers.kettle.steps import file_lists, input_fields, output_files
from rowmill.importers.kettle.steps.file_lists import FILE, FILE_FIELDS, ROW
from rowmill.importers.kettle.steps.input_fields import InputField
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable

_SHEET, _ROW = "name_of_sheet", "row_of_sheet"
_STYLING = (
    *("custom", "file/autosizecolums", "file/autosizecolumns", "file/nullisblank"),
    *("file/usetempfiles", "file/tempdirectory", "file/stream_data", "encoding"),
    *("makeSheetActive", "forceFormulaRecalculation", "leaveExistingStylesUnchanged"),
    *(f"fields/field/{tag}" for tag in ("type", "format", "styleCell", "titleStyleCell")),
)
_FOR_A_SHEET_THAT_EXISTS = (
    *("rowWritingMethod", "file/if_sheet_exists", "retainNullValues", "appendLines"),
    *("extendDataValidationRanges", "template/append"),
)


@translates("ExcelInput")
def excel_input(step: Draft) -> None:
    """`read_cells` and `derive`. Passwords and error files are gaps."""
    settings, fields = step.settings, input_fields.input_fields(step)
    settings.ignore("spreadsheet_type", "encoding")
    is_lenient = input_fields.ignores_errors(step)
    tags = {"filefield": "path", "sheetfield": _SHEET, "sheetrownumfield": _ROW, "rownumfield": ROW}
    extras = file_lists.extra_fields(step, tags | FILE_FIELDS)
    repeats = any(field.settings.flag("repeat") for field in fields)
    own = {_SHEET: TEXT} if repeats or _SHEET in extras.values() else {}
    own |= {_ROW: INTEGER} if _ROW in extras.values() else {}
    options = {
        "fields": [field.name for field in fields],
        "sheets": _sheets(step),
        "skip_blank": settings.flag("noempty", default=True),
        "stop_at_blank": settings.flag("stoponempty", default=True),
        "sheet_column": _SHEET if _SHEET in own else None,
        "row_column": _ROW if _ROW in own else None,
        **({"missing": "ignore"} if is_lenient else {}),
    }
    cells, source = input_fields.as_texts(fields).plus(own), file_lists.accepted_names(step)
    needs = {**extras, "": "path"} if repeats else extras
    file_lists.read_files(step, "read_cells", options, cells, source, needs)
    _convert(step, fields, is_lenient)
    input_fields.repeat(step, fields, by=[FILE, _SHEET])
    file_lists.add_file_fields(step, extras, {name: step.fields[name] for name in own})
    step.drop(own)


def _sheets(step: Draft) -> dict[str, str]:
    """The first cell of each sheet, below any header."""
    sheets, header = {}, step.settings.flag("header")
    for each in step.settings.each("sheets/sheet"):
        row, column = (max(each.number(tag, 0), 0) for tag in ("startrow", "startcol"))
        name = step.file.variables.option(each.text("name", "*"))
        if name in sheets:
            raise Untranslatable(f"it reads the sheet {name} twice", "it reads a sheet twice")
        sheets[name] = f"{column_letters(column)}{row + 1 + header}"
    named = {name: cell for name, cell in sheets.items() if name != "*"}
    return named or sheets or {"*": f"A{1 + header}"}


def _convert(step: Draft, fields: list[InputField], is_lenient: bool) -> None:
    forms = {field.name: partial(_value, field) for field in fields}
    rules = _strict_rules(fields) if step.settings.flag("strict_types") else {}
    if not is_lenient:
        input_fields.limit(step)
        if rules:
            step.add("validate", {"rules": rules})
        input_fields.convert(step, forms)
        return
    skips = step.settings.flag("error_line_skipped")
    if skips and rules:
        step.add("filter", {"condition": " and ".join(rules.values())})
    faults = input_fields.convert_leniently(step, forms, listing=skips)
    if skips:
        step.add("filter", {"condition": f"len({faults}) = 0"})
        step.drop([faults.sql])
    input_fields.limit(step)


def _strict_rules(fields: list[InputField]) -> dict[str, str]:
    return {
        f"the cell for {field.name} suits a {field.style.kind}": f"not ({' or '.join(unfit)})"
        for field in fields
        if (unfit := unfit_cell(quoted(field.name), field.style.kind))
    }


def _value(field: InputField, cell: str) -> Value:
    return Value(from_cell(cell, field.style), field.style)


@translates("ExcelOutput", "TypeExitExcelWriterStep", "TypeExitExcelWriterTransform")
def excel_output(step: Draft) -> None:
    """`write_excel`, without styles. Templates, appending, splitting and formulas are gaps."""
    settings, main = step.settings, step.stream
    _check_is_new(step)
    settings.ignore(*_STYLING, *_FOR_A_SHEET_THAT_EXISTS, "file/filename_field")
    path = output_files.path(step, split=False)
    if not re.search(r"(?i)\.xlsx?$|\0$", path):
        raise Untranslatable("its file is neither xls nor xlsx")
    options: dict[str, Any] = {
        "path": path.replace("{{", "{").replace("}}", "}"),
        "sheet": step.option("file/sheetname", "Sheet1"),
        "header": settings.flag("header"),
        "skip_empty": settings.flag("file/do_not_open_newfile_init"),
    }
    if listed := output_files.listed_fields(step):
        titles = [each.text("title") or name for name, each in listed.items()]
        if len({title.lower() for title in titles}) < len(titles):
            raise Untranslatable("two of its fields have the same title")
        step.select(listed)
        step.rename(dict(zip(listed, titles, strict=True)))
    output_files.add_sink(step, "write_excel", options, main)


def _check_is_new(step: Draft) -> None:
    settings = step.settings
    if settings.flag("template/enabled") or settings.flag("template/sheet_enabled"):
        raise Untranslatable("it fills in a template")
    if settings.flag("append") or settings.text("file/if_file_exists") == "reuse":
        raise Untranslatable("it adds to a workbook that exists")
    if settings.text("startingCell", "A1").upper() != "A1":
        raise Untranslatable("it starts at another cell than A1")
    settings.ignore("template")
    if not settings.flag("appendLines"):
        settings.ignore("appendOmitHeader", "appendOffset", "appendEmpty")
    if not settings.flag("file/protect_sheet"):
        settings.ignore("file/password", "file/protected_by")
