"""Files that are read or written a line at a time, or whole."""

import itertools

from rowmill.dialects.java_regex_syntax import translated
from rowmill.dialects.talend_cells import fitted
from rowmill.importers.java import conversions
from rowmill.importers.java.values import BOOLEAN, STRING, Kind, Value
from rowmill.importers.marks import quoted
from rowmill.importers.talend import fields, file_settings
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.file_settings import Options, count_of, encoding, file_name
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_LINE, _MATCHES = "whole line", "line matches"
_LINE_SQL = quoted(_LINE)


def _lines(node: Draft, column: str) -> Options:
    return {
        "path": file_name(node),
        "column": column,
        "encoding": encoding(node),
        "line_end": file_settings.line_end(node),
    }


def _read_lines(node: Draft, column: str = _LINE, /, **options: object) -> None:
    if node.settings.flag("RANDOM"):
        raise Untranslatable("rows chosen at random are not supported")
    margins = {"skip": count_of(node, "HEADER"), "footer": count_of(node, "FOOTER")}
    node.add("read_lines", _lines(node, column) | margins | options)
    if node.settings.flag("REMOVE_EMPTY_ROW", default=True):
        node.add("filter", {"condition": f"{quoted(column)} <> ''"})
    file_settings.limit(node)
    node.count()


def _first_columns(node: Draft, count: int) -> list[Column]:
    columns = fields.own_columns(node)
    if len(columns) != count or any(each.type.kind not in fields.TEXTS for each in columns):
        raise Untranslatable(
            f"its schema is not {count} of text", "its schema is not the usual one"
        )
    return columns


@component("tFileInputFullRow")
def file_input_full_row(node: Draft) -> None:
    """`read_lines`."""
    node.settings.ignore("DIE_ON_ERROR")
    first, *others = fields.own_columns(node)
    if first.type.kind not in fields.TEXTS:
        raise Untranslatable("its column is not text")
    _read_lines(node, first.name)
    node.derive({each.name: each.type.default for each in others})


@component("tFileRowCount")
def file_row_count(node: Draft) -> None:
    """`read_lines`, and `set_variables` for the count."""
    if node.has_input or node.outputs():
        raise Untranslatable("counting a file for each row is not supported")
    lines = node.branch(None, "read_lines", _lines(node, "text"))
    if node.settings.flag("IGNORE_EMPTY_ROW"):
        lines = node.branch(lines, "filter", {"condition": "text <> ''"})
    node.count("COUNT", lines)


@component("tFileInputRegex")
def file_input_regex(node: Draft) -> None:
    """`read_lines`, and `java_group` for each column."""
    node.settings.ignore("IGNORE_ERROR_MESSAGE")
    pattern, parsing = str(node.constant("REGEX")), fields.Parsing(node, keeps_empty=False)
    finds = f"java_find({_LINE_SQL}, {sql.literal(pattern)})"
    anywhere = sql.literal(f"(?s:.*?)(?:{pattern})(?s:.*)")
    groups = translated(pattern).compiled.groups
    values = {
        each.name: parsing.value(
            each,
            Value(f"java_group({_LINE_SQL}, {anywhere}, {n})" if n <= groups else "''", STRING),
        )
        for n, each in enumerate(fields.own_columns(node), 1)
    }
    _read_lines(node)
    if node.settings.flag("DIE_ON_ERROR"):  # Even so, a line that does not match is passed over.
        node.add("filter", {"condition": finds})
    else:
        complaint = f"error('Line doesn''t match: ' || {_LINE_SQL})"
        values = {_MATCHES: Value(f"if({finds}, true, {complaint})", BOOLEAN)} | values
    fields.convert(node, values)
    node.select(each.name for each in node.node.columns)


def _whole(node: Draft, code: str) -> int:
    if not (size := node.java(code or "0")).is_constant or not str(size.constant).isdigit():
        raise Untranslatable(f"the size {code} is not supported", "a size is not supported")
    return int(size.constant)


def _sizes(node: Draft) -> list[int | None]:
    """None for the rest of the line."""
    settings = node.settings
    if settings.flag("ADVANCED_OPTION"):
        codes = [each.get("SIZE", "").strip('" ') for each in settings.table("FORMATS")]
    else:
        pattern = settings.text("PATTERN").strip()
        is_bare = pattern[:1].isdigit() or pattern[:1] in ",*"
        codes = (pattern if is_bare else str(node.constant("PATTERN"))).split(",")
    return [None if each.strip() == "*" else _whole(node, each.strip()) for each in codes]


@component("tFileInputPositional")
def file_input_positional(node: Draft) -> None:
    """`read_lines` and `derive`. Sizes in bytes are a gap."""
    settings, columns, sizes = node.settings, fields.own_columns(node), _sizes(node)
    settings.ignore("PROCESS_LONG_ROW")
    if settings.text("PATTERN_UNITS") == "BYTES" or len(sizes) < len(columns):
        raise Untranslatable("its sizes are in bytes, or fewer than its columns")
    formats = settings.table("FORMATS") if settings.flag("ADVANCED_OPTION") else []
    parsing, values = fields.Parsing(node, trims=True), {}
    starts = itertools.accumulate((each or 0 for each in sizes), initial=1)
    for n, (column, start, size) in enumerate(zip(columns, starts, sizes, strict=False)):
        text = f"substr({_LINE_SQL}, {start}{'' if size is None else f', {size}'})"
        if formats:
            trim = {"'L'": "rtrim", "'C'": "trim"}.get(formats[n].get("ALIGN", ""), "ltrim")
            text = f"{trim}({text}, {sql.literal(_padding(node, formats[n]))})"
        values[column.name] = parsing.value(column, Value(text, STRING))
    _read_lines(node, **({"unpack": "zip", "footer": 0} if settings.flag("UNCOMPRESS") else {}))
    fields.convert(node, values)
    node.select(values)


def _padding(node: Draft, form: dict[str, str]) -> str:
    if not (padding := node.java(form.get("PADDING_CHAR") or "' '")).is_constant:
        raise Untranslatable("padding that only a run can tell is not supported")
    return str(padding.constant)


@component("tFileOutputPositional", carries=True)
def file_output_positional(node: Draft) -> None:
    """`talend_fitted` for each column, and `write_csv` of the one line."""
    settings, columns = node.settings, fields.own_columns(node)
    formats, appends = settings.table("FORMATS"), settings.flag("APPEND")
    if len(formats) < len(columns):
        raise Untranslatable("it has fewer formats than columns")
    cells, names = [], []
    for column, form in zip(columns, formats, strict=False):
        text = fields.text_of(node, column, fields.given(node, column))
        align, keep = (form.get(key, "").strip("'") or "L" for key in ("ALIGN", "KEEP"))
        shape = _whole(node, form.get("SIZE", "")), _padding(node, form), align, keep
        cells.append(f"talend_fitted({text.sql}, {', '.join(map(sql.literal, shape))})")
        names.append(fitted(column.name, *shape))
    options = file_settings.target(node, appends=appends) | {
        "append": appends,
        "encoding": encoding(node),
        "line_end": file_settings.line_end(node),
        "header": settings.flag("INCLUDEHEADER"),
        "quote": "",
        "quote_if": "never",
    }
    line = Value(" || ".join(cells), STRING)
    fields.write(node, {"".join(names) if options["header"] else _LINE: line}, "write_csv", options)


@component("tFileInputRaw")
def file_input_raw(node: Draft) -> None:
    """`read_content`. A stream is a gap."""
    settings, (column, *_) = node.settings, fields.own_columns(node)
    is_binary = settings.flag("AS_BYTEARRAY")
    settings.ignore("AS_STRING")
    options = {"column": column.name, "binary": is_binary}
    options |= {} if is_binary else {"encoding": encoding(node)}
    node.add("read_content", file_settings.source(node) | options)
    if is_binary and column.type.kind is not Kind.BYTES:
        raise Untranslatable("bytes in a column of another type are not supported")
    node.publish("FILENAME_PATH", node.value("FILENAME"))


@component("tFileOutputRaw", carries=True)
def file_output_raw(node: Draft) -> None:
    """`write_lines` or `write_content`, of the last row."""
    node.settings.ignore("DIE_ON_ERROR")
    main, value = node.stream, fields.given(node, column := fields.own_columns(node)[0])
    node.add("limit", {"count": 1, "last": True})
    if value.kind is Kind.BYTES:
        node.add("write_content", {"path": file_name(node), "column": column.name})
    else:
        node.derive({column.name: conversions.to_string(value)})
        options = {"column": column.name, "line_end": "", "encoding": encoding(node)}
        node.add("write_lines", file_settings.target(node) | options | {"skip_empty": True})
    node.publish("FILENAME_PATH", node.value("FILENAME"))
    node.stream = main


@component("tFileInputProperties")
def file_input_properties(node: Draft) -> None:
    """`read_properties` or `read_xml`, in the order of the file."""
    settings, (key, value) = node.settings, _first_columns(node, 2)
    forms = {"PROPERTIES_FORMAT": "properties", "INI_FORMAT": "ini", "XML_FORMAT": "xml"}
    form, path = settings.choice("FILE_FORMAT", forms, "PROPERTIES_FORMAT"), file_name(node)
    if form == "xml":
        paths = {key.name: "@key", value.name: "."}
        node.add("read_xml", {"path": path, "loop": "/*/entry", "paths": paths, "guess": False})
        return
    options = {"path": path, "encoding": encoding(node), "sections": form == "ini"}
    node.add("read_properties", options)
    if form == "ini" and settings.text("RETRIVE_MODE") == "RETRIVE_BY_SECTION":
        node.add("filter", {"condition": f"section = {node.value('SECTION_NAME').sql}"})
    if form == "ini" or (key.name, value.name) != ("key", "value"):
        node.project({key.name: Value('"key"', STRING), value.name: Value('"value"', STRING)})
