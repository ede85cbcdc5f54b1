"""Delimited files."""

from rowmill.importers.java import conversions
from rowmill.importers.java.values import BOOLEAN, STRING, Value
from rowmill.importers.marks import marked_names, quoted
from rowmill.importers.talend import fields, file_settings
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.file_settings import Options, count_of, encoding
from rowmill.importers.talend.reading import Reading
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.options import escape_braces

_WIDTH = "field count"
_PLACE = ("file", "line", "reason")
_IN_NO_TEXT = "\uffff"
_QUOTE = '"""'


def _first(text: str) -> str:
    """With CSV options, only the first character of a mark counts."""
    return text if marked_names(text) else text[:1]


def _marks(node: Reading) -> Options:
    delimiter = node.option("FIELDSEPARATOR", '";"')
    if not node.settings.flag("CSV_OPTION"):
        return {"delimiter": delimiter, "quote": ""}
    is_unset = node.settings.has("TEXT_ENCLOSURE") and not node.settings.text("TEXT_ENCLOSURE")
    quote = "" if is_unset else node.option("TEXT_ENCLOSURE", _QUOTE)
    return {"delimiter": _first(delimiter), "quote": _first(quote)}


def _line_end(node: Reading) -> str:
    is_csv = node.settings.flag("CSV_OPTION")
    end = node.option("CSVROWSEPARATOR" if is_csv else "ROWSEPARATOR", r'"\n"')
    return _first(end) if is_csv and end != "\r\n" else end


def delimited_options(node: Reading) -> Options:
    """Those of a `read_csv` that gives each column as text."""
    settings, is_csv = node.settings, node.settings.flag("CSV_OPTION")
    is_zip = settings.flag("UNCOMPRESS")
    settings.ignore("SPLITRECORD")
    end, marks = _line_end(node), _marks(node)
    escapes = is_csv and node.option("ESCAPE_CHAR", _QUOTE) == "\\"
    if escapes and not marks["quote"]:
        raise Untranslatable("a backslash as the escape character needs an enclosure")
    return {
        **file_settings.source(node),
        "unpack": "zip" if is_zip else None,
        "encoding": encoding(node),
        **marks,
        "delimiter": marks["delimiter"] or _IN_NO_TEXT,
        "backslashes": escapes,
        "line_end": None if is_csv and end in ("\r", "\r\n") else end,
        "skip": count_of(node, "HEADER") or None,
        "footer": None if is_zip else count_of(node, "FOOTER") or None,
        "header": False,
        "fields": [each.name for each in node.node.columns],
        "guess": False,
        "keep_empty": True,
        "pad": True if is_csv else "empty",
        "skip_blank": settings.flag("REMOVE_EMPTY_ROW", default=True) and "lines",
    }


@component("tFileInputDelimited")
def file_input_delimited(node: Draft) -> None:
    """`read_csv`, and a `derive` that reads numbers and dates as Java does."""
    settings, width = node.settings, len(fields.own_columns(node))
    if settings.flag("RANDOM") and not (settings.flag("CSV_OPTION") or settings.flag("UNCOMPRESS")):
        raise Untranslatable("rows chosen at random are not supported")
    checks = settings.flag("CHECK_FIELDS_NUM")
    node.add("read_csv", delimited_options(node) | {"width_column": _WIDTH if checks else None})
    file_settings.limit(node)
    node.count()
    values = fields.Parsing(node, lenient=not checks).values()
    if checks:
        values = {_WIDTH: Value(f"talend_width({quoted(_WIDTH)}, {width})", BOOLEAN)} | values
    # To show the whole of a bad row, every field of every row would have to be read.
    would_clash = any(each.name.lower() in _PLACE for each in node.node.columns)
    fields.convert(node, values, logged=() if would_clash else _PLACE)
    if checks:
        node.add("drop", {"columns": [_WIDTH]})


@component("tFileOutputDelimited", carries=True)
def file_output_delimited(node: Draft) -> None:
    """`write_csv`, after a `derive` that prints numbers and dates as Java does."""
    settings, marks, end = node.settings, _marks(node), _line_end(node)
    appends, splits = settings.flag("APPEND"), settings.flag("SPLIT")
    is_csv, has_header = settings.flag("CSV_OPTION"), settings.flag("INCLUDEHEADER")
    if settings.flag("OS_LINE_SEPARATOR_AS_ROW_SEPARATOR") and is_csv and end in ("\r\n", "\r"):
        end = "\n"
    columns, escapes = fields.own_columns(node), node.option("ESCAPE_CHAR", _QUOTE) == "\\"
    values = {e.name: fields.printed(node, e, fields.given(node, e)) for e in columns}
    if is_csv and escapes:
        values = {name: _escaped(value, marks["quote"]) for name, value in values.items()}
        marks["quote"] = ""
    options = file_settings.target(node, appends=appends, splits=splits) | {
        "append": appends and not settings.flag("USESTREAM"),
        "encoding": encoding(node),
        "line_end": end,
        **marks,
        **({"quote_all": True} if marks["quote"] else {"quote_if": "never"}),
        "header": "unquoted" if has_header and marks["quote"] else has_header,
    }
    if settings.flag("COMPRESS") and not (appends or splits):
        options["path"] = _zipped(node)
    fields.write(node, values, "write_csv", options)


def _escaped(value: Value, quote: str) -> Value:
    """In quotes, with a backslash before each backslash and each quote."""
    if len(quote) != 1:
        raise Untranslatable("a backslash as the escape character needs a constant enclosure")
    mark, text = sql.literal(quote), conversions.to_string(value).sql
    inner = f"replace(replace({text}, '\\', '\\\\'), {mark}, '\\' || {mark})"
    return Value(f"{mark} || {inner} || {mark}", STRING)


def _zipped(node: Draft) -> str:
    """Where to write the file, which then goes into an archive of its name."""
    stem, extension = file_settings.stem_and_extension(node)
    if node.settings.flag("USESTREAM") or extension == ".zip":
        raise Untranslatable("compressing to a stream, or a file named .zip, is not supported")
    packing = {"source": stem + extension, "target": f"{stem}.zip", "exact": True, "remove": True}
    node.after("zip", packing | {"missing": "ignore"})
    return escape_braces(stem + extension)
