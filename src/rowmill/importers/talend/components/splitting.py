"""Components that make several rows of one."""

from rowmill.importers.java import methods
from rowmill.importers.java.conversions import assigned
from rowmill.importers.java.values import INT, STRING, Value, constant
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components.shaping import column_of
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_SPECIAL = set("\\^$.|?*+()[]{}")


def text_column(node: Draft, setting: str) -> tuple[str, Value]:
    """Its name, and a value of which SQL makes null for a null."""
    column = column_of(node.input, node.settings.text(setting))
    return column.name, Value(assigned(column.value, STRING).sql, STRING, never_null=True)


def split(text: Value, separator: Value, *, keeps_empty_end: bool = True) -> Value:
    return methods.call(text, "split", [separator, *[constant(-1, INT)] * keeps_empty_end])


@component("tNormalize", carries=True)
def normalize(node: Draft) -> None:
    """`normalize`."""
    settings, (name, text) = node.settings, text_column(node, "NORMALIZE_COLUMN")
    discards, is_csv = settings.flag("DISCARD_TRAILING_EMPTY_STR"), settings.flag("CSV_OPTION")
    separator = node.java(settings.text("ITEMSEPARATOR") or '","', STRING)
    plain = separator.constant if separator.is_constant else None
    if is_csv or discards or not plain or _SPECIAL & set(plain):
        plain, keeps = None, not discards
        items = _csv(node, text, keeps) if is_csv else split(text, separator, keeps_empty_end=keeps)
        node.derive({name: items})
    if discards:
        node.add("filter", {"condition": f"{text} is null or {text}[-1] <> ''"})
    node.add("normalize", {"column": name, "delimiter": plain})
    node.entries[-1].name = node.name
    node.count()
    if settings.flag("TRIM"):
        node.derive({name: methods.call(text, "trim", [])})
    node.conform()
    if settings.flag("DEDUPLICATE"):
        node.add("unique", {"key": [each.name for each in node.node.columns]})


def _csv(node: Draft, text: Value, keeps_empty_end: bool) -> Value:
    if node.settings.text("ESCAPE_CHAR") == "ESCAPE_MODE_BACKSLASH":
        raise Untranslatable("a backslash as the escape character is not supported")
    separator, quote = node.constant("ITEMSEPARATOR", '","'), node.constant("TEXT_ENCLOSURE", '"""')
    if len(str(separator)) != 1 or len(str(quote)) > 1:
        raise Untranslatable("with CSV options, the separator and the quote are one character each")
    items = f"talend_csv_items({text.sql}, {sql.literal(separator)}, {sql.literal(quote)})"
    return Value(items if keeps_empty_end else f"java_without_empty_end({items})", STRING)


@component("tSplitRow", carries=True)
def split_row(node: Draft) -> None:
    """`map`, with an output for each line, and a `union` of those in the order of the rows."""
    lines, columns = node.settings.table("COL_MAPPING"), node.node.columns
    if not (lines and columns):
        raise Untranslatable("a tSplitRow with no lines or no columns is not supported")
    outputs = {}
    for number, line in enumerate(lines, 1):
        values = {e.name: node.java(line.get(e.name, ""), e.type, node.rows).sql for e in columns}
        carried = {name: quoted(name) for name in node.stream.carried}
        outputs[f"line {number}"] = {"columns": values | carried}
    mapped = node.add("map", {"outputs": outputs})
    node.entries[-1].name = node.name
    if others := [mapped.port(name).ref for name in list(outputs)[1:]]:
        node.add("union", {"others": others, "order": "source"})
    node.count()
