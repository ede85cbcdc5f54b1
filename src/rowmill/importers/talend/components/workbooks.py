"""Excel's workbooks."""

import re

from rowmill.connectors.excel_cells import column_letters
from rowmill.importers.java import cells
from rowmill.importers.java.values import DOUBLE, INT, NUMBERS, STRING, WHOLE, Kind, Value
from rowmill.importers.marks import marked_names, quoted
from rowmill.importers.talend import fields, file_settings
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.file_settings import Options, count_of
from rowmill.importers.talend.items import Column
from rowmill.importers.talend.reading import Reading
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.options import unescape_braces

_SHEET, _FILLED = "sheet name", "no empty row yet"
_ALL = 2**31
_OF_JAVA = ("NOVALIDATE_ON_CELL", "SUPPRESS_WARN", "READ_REAL_VALUE", "INCLUDE_PHONETICRUNS")
_STYLING = ("IS_ALL_AUTO_SZIE", "KEEP_CELL_FORMATING", "RECALCULATE_FORMULA")
_OF_MEMORY = ("STREAMING_APPEND", "USE_SHARED_STRINGS_TABLE", "CUSTOM_FLUSH_BUFFER")


def _whole(node: Reading, setting: str, default: int) -> int:
    if isinstance(number := node.number(setting, default), str):
        raise Untranslatable(f"a {setting} that only a run can tell is not supported")
    return number or 0


def _plus_one(node: Reading, value: Value, label: str) -> str:
    if value.is_constant:
        return str(max(int(value.constant), 0) + 1)
    return node.as_option(Value(f"{value} + 1", INT), label)


def _sheets(node: Reading) -> list[str]:
    if node.settings.flag("ALL_SHEETS"):
        return ["*"]
    names = []
    for each in node.settings.table("SHEETLIST"):
        value = node.java(each.get("SHEETNAME") or '""')
        if value.kind in WHOLE:
            names.append(f"[{_plus_one(node, value, 'sheet')}]")
        else:
            name = node.as_option(value, "sheet")
            names.append(f"/{name}/" if each.get("USE_REGEX") == "true" else name)
    if not names or len(set(names)) < len(names):
        raise Untranslatable("it names no sheet, or one twice")
    return names


def _has_margins_on_each(node: Reading) -> bool:
    """Otherwise the header and the footer are those of all the sheets, end to end."""
    first, *others = _sheets(node)
    return node.settings.flag("AFFECT_EACH_SHEET") or not (others or first.startswith(("*", "/")))


def workbook_options(node: Reading) -> Options:
    """Those of a `read_cells`."""
    if node.settings.text("PASSWORD").strip().startswith(("context.", "(")):
        raise Untranslatable("a workbook with a password is not supported")
    on_each = _has_margins_on_each(node)
    top = _plus_one(node, node.value("HEADER", "0"), "first_row") if on_each else "1"
    area = column_letters(max(_whole(node, "FIRST_COLUMN", 1), 1) - 1) + top
    if (last := _whole(node, "LAST_COLUMN", -1)) > 0:
        area += f":{column_letters(last - 1)}"
    return {
        "path": file_settings.file_name(node),
        "fields": [each.name for each in fields.own_columns(node)],
        "sheets": dict.fromkeys(_sheets(node), area),
        "required": True,
        "footer": count_of(node, "FOOTER") if on_each else None,
        "skip_blank": False,
    }


@component("tFileInputExcel", carries=True)
def file_input_excel(node: Draft) -> None:
    """`read_cells` and `derive`. A number is read as it is stored, not as its cell shows it."""
    settings, has_sheet = node.settings, node.wants("CURRENT_SHEET")
    settings.ignore(*_OF_JAVA)
    node.add("read_cells", workbook_options(node) | {"sheet_column": _SHEET if has_sheet else None})
    if not _has_margins_on_each(node):
        if footer := count_of(node, "FOOTER"):
            node.add("limit", {"count": _ALL, "skip": footer, "last": True})
        if header := count_of(node, "HEADER"):
            node.add("limit", {"count": _ALL, "skip": header})
    parsing, columns = fields.Parsing(node, keeps_empty=False), node.node.columns
    texts = _texts(node)
    # An empty cell for a primitive is an error, so such a row is not taken for an empty one.
    may_be_empty = not any(e.type.is_primitive and not fields.default_of(node, e) for e in columns)
    if settings.flag("STOPREAD_ON_EMPTYROW") and may_be_empty:
        joined = ", ".join(parsing.trimmed(each, texts[each.name]).sql for each in columns)
        test = {_FILLED: f"bool_and(concat({joined}) <> '')"}
        node.add("window", {"columns": test, "frame": "running"})
        node.add("filter", {"condition": quoted(_FILLED)})
        node.add("drop", {"columns": [_FILLED]})
    if dies := settings.flag("DIE_ON_ERROR"):
        file_settings.limit(node)
    fields.convert(node, {e.name: _read(node, parsing, e, texts[e.name]) for e in columns})
    if not dies:  # Only the good rows count.
        file_settings.limit(node)
    node.put(node.key("CURRENT_SHEET"), Value(quoted(_SHEET), STRING), each_row=True)
    if has_sheet:
        node.add("drop", {"columns": [_SHEET]})


def _texts(node: Draft) -> dict[str, Value]:
    settings, columns = node.settings, node.node.columns
    converts, masks = settings.flag("CONVERTDATETOSTRING"), {}
    if not settings.flag("VERSION_2007"):
        masks = {e.name: sql.literal(cells.DEFAULT_PATTERN) for e in columns}
    elif converts:
        chosen = [each for each in settings.table("DATESELECT") if each["CONVERTDATE"] == "true"]
        masks = {each["SCHEMA_COLUMN"]: node.java(each["PATTERN"]).sql for each in chosen}
    masks = {
        e.name: masks[e.name] for e in columns if e.name in masks and e.type.kind in fields.TEXTS
    }
    given = {e.name: filter(None, [quoted(e.name), masks.get(e.name)]) for e in columns}
    return {name: Value(f"talend_cell({', '.join(each)})", STRING) for name, each in given.items()}


def _read(node: Draft, parsing: fields.Parsing, column: Column, text: Value) -> Value:
    cell, wanted = quoted(column.name), column.type
    if wanted.kind in fields.TEXTS and not parsing.is_trimmed(column):
        default = fields.default_of(node, column)
        return Value(f"coalesce({text.sql}, {default.sql})" if default else text.sql, wanted)
    if wanted.kind is not Kind.DATE:
        return parsing.value(column, text)
    if node.settings.flag("VERSION_2007"):
        return Value(f"coalesce({cell}.moment, {parsing.value(column, text).sql})", wanted)
    date, default = f"talend_cell_date({cell})", fields.default_of(node, column)
    return Value(f"coalesce({date}, {default.sql})" if default else date, wanted)


@component("tFileOutputExcel", carries=True)
def file_output_excel(node: Draft) -> None:
    """`write_excel`, without fonts. The file's name chooses between xls and xlsx."""
    settings, columns = node.settings, fields.own_columns(node)
    settings.ignore("VERSION_2007", *_STYLING, *_OF_MEMORY)
    adds, appends = settings.flag("APPEND_FILE"), settings.flag("APPEND_SHEET")
    is_placed = settings.flag("FIRST_CELL_Y_ABSOLUTE")
    target = file_settings.target(node, appends=adds)
    path = unescape_braces(target["path"])
    if not (re.search(r"(?i)\.xlsx?$", path) or marked_names(path)):
        raise Untranslatable("its file is neither xls nor xlsx")
    how = "replace sheet" if not appends else "overwrite cells" if is_placed else "append"
    options = target | {
        "path": path,
        "sheet": node.option("SHEETNAME", '"Sheet1"'),
        "header": settings.flag("INCLUDEHEADER"),
        "existing": how if adds else None,
        "start": _first_cell(node) if is_placed else None,
        "formats": {e.name: form for e in columns if (form := _date_format(node, e))},
    }
    fields.write(
        node, {each.name: _written(node, each) for each in columns}, "write_excel", options
    )


def _first_cell(node: Draft) -> str:
    row = _plus_one(node, node.value("FIRST_CELL_Y", "0"), "first_row")
    return column_letters(max(_whole(node, "FIRST_CELL_X", 0), 0)) + row


def _date_format(node: Draft, column: Column) -> str | None:
    """Excel's for the column's pattern, if it has one."""
    pattern = (fields.pattern_of(node, column) or "").replace("'T'", '"T"').replace("SSS", "000")
    return pattern.replace("M", "m") if re.fullmatch(r'([dMyHms0 ./:-]|"T")+', pattern) else None


def _written(node: Draft, column: Column) -> Value:
    value = fields.given(node, column)
    if value.kind in (*NUMBERS, Kind.DECIMAL) and fields.number_marks(node):
        return fields.printed(node, column, value)
    if value.kind in (Kind.FLOAT, Kind.DECIMAL):
        return Value(f"{fields.printed(node, column, value)}::double", DOUBLE)
    is_held = value.kind in (*NUMBERS, Kind.DATE, Kind.BOOLEAN)
    return value if is_held else fields.printed(node, column, value)
