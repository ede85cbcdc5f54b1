"""Components that make rows of XML and JSON."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from rowmill.dialects import jayway_paths
from rowmill.importers.java import conversions
from rowmill.importers.java.values import STRING, Kind, Value
from rowmill.importers.marks import quoted
from rowmill.importers.talend import fields, file_settings
from rowmill.importers.talend.draft import Draft, Stream, component
from rowmill.importers.talend.file_settings import Options
from rowmill.importers.talend.items import Column
from rowmill.importers.talend.reading import Reading
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.options import escape_braces

_CONTENT, _RECORD, _XML = "file content", "json record", "json as xml"
_WRAPPING = "/root/object"
_DECLARATION = '\'<?xml version="1.0" encoding="UTF-8"?>\' || chr(10)'


@dataclass(frozen=True)
class _Query:
    column: Column
    path: Value
    is_node: bool


def _queries(node: Reading, table: str) -> list[_Query]:
    """For the columns that have one."""
    rows = {each.get("SCHEMA_COLUMN"): each for each in node.settings.table(table)}
    given = [(each, rows.get(each.name, {})) for each in fields.own_columns(node)]
    given = [(column, row) for column, row in given if row.get("QUERY", "").strip()]
    if any(row.get("ISARRAY") == "true" for _, row in given):
        raise Untranslatable('"Is Array" is not supported')
    if not given:
        raise Untranslatable("no column has a query")
    return [_Query(c, node.java(row["QUERY"]), row.get("NODECHECK") == "true") for c, row in given]


def _held(node: Reading, column: Column) -> str:
    """The name for what an XPath finds, which must not replace a column that comes in."""
    links = node.job.process.links
    taken = {e.name.lower() for link in links if link.target is node.node for e in link.columns}
    return f"{column.name} found" if column.name.lower() in taken else column.name


def _finding(node: Reading, queries: list[_Query], loop: str, paths: list[str]) -> Options:
    names = [_held(node, each.column) for each in queries]
    return {
        "loop": loop,
        "paths": dict(zip(names, paths, strict=True)),
        "markup": [name for name, each in zip(names, queries, strict=True) if each.is_node],
        "several": "first",
    }


def _from_document(path: str) -> str:
    return path if path.startswith(("/", "(", "\0")) or re.match(r"[\w-]+\(", path) else f"/{path}"


def xml_options(node: Reading) -> Options:
    """What `read_xml` and `extract_xml` need to give each column as text."""
    settings, queries = node.settings, _queries(node, "MAPPING")
    settings.ignore("IGNORE_DTD")
    if settings.flag("USE_SEPARATOR") and settings.text("GENERATION_MODE") == "Xerces":
        raise Untranslatable("a separator between the texts of a node is not supported")
    loop = _from_document(node.option("LOOP_QUERY").strip())
    paths = [node.as_option(each.path, "query").strip() or "none" for each in queries]
    if loop == "/":
        loop, paths = "/*", [each if each == "." else _from_document(each) for each in paths]
    if ignores := settings.flag("IGNORE_NS"):
        prefix = r"""('[^']*'|"[^"]*"|\0[^\0]*\0)|(?<![\w.-])[^\W\d][\w.-]*:(?!:)"""
        loop, *paths = (re.sub(prefix, lambda m: m[1] or "", each) for each in (loop, *paths))
    options = _finding(node, queries, loop.rstrip("/"), paths)
    return options | {"namespaces": None if ignores else "document"}


def _of_xml(node: Draft, table: str, nodes: str = "{}") -> dict[str, Value]:
    parsing, values = fields.Parsing(node), {}
    for each in _queries(node, table):
        text, wanted = quoted(_held(node, each.column)), each.column.type
        if not each.is_node:
            values[each.column.name] = parsing.found(each.column, Value(text, STRING))
        elif wanted.kind is Kind.DOCUMENT:
            values[each.column.name] = Value(f"{_DECLARATION} || {text}", STRING)
        else:
            values[each.column.name] = Value(nodes.format(text), STRING)
    return values


def _finish(
    node: Draft, values: Mapping[str, Value], earlier: Stream | None = None, **known: Value
) -> None:
    """A column with no query is the one that comes in."""
    columns, there = node.node.columns, node.rows["input_row"] if node.has_input else {}
    rest = {
        each.name: conversions.assigned(there.get(each.name, each.type.default), each.type)
        for each in columns
        if each.name not in values
    }
    node.count()
    fields.convert(node, values, earlier, rest | known)
    node.project({e.name: rest.get(e.name) or e.value for e in columns})


@component("tFileInputXML")
def file_input_xml(node: Draft) -> None:
    """`read_xml` and `derive`. A file that is not XML fails the run."""
    encoding = file_settings.encoding(node, "UTF-8")
    options = file_settings.source(node) | xml_options(node)
    node.add("read_xml", options | {"encoding": encoding, "guess": False})
    file_settings.limit(node)
    values = _of_xml(node, "MAPPING")
    if len(values) < len(node.node.columns):
        _finish(node, values)
    else:
        node.count()
        fields.convert(node, values)


def _source_column(node: Draft, setting: str) -> Value:
    if (name := node.settings.text(setting)) not in node.rows["input_row"]:
        raise Untranslatable(f"{node.input.label} has no column {name}", "a column is missing")
    return node.rows["input_row"][name]


@component("tExtractXMLField", carries=True)
def extract_xml_field(node: Draft) -> None:
    """`extract_xml` and `derive`."""
    text = _source_column(node, "XMLFIELD")
    options = {"column": node.settings.text("XMLFIELD"), **xml_options(node), "keep_empty": False}
    extracted = node.add("extract_xml", options)
    file_settings.limit(node)
    _finish(node, _of_xml(node, "MAPPING"), extracted, errorXMLField=text)


def _in_wrapping(path: str) -> str:
    """Talend adds such outer elements only to some documents. Here each has both."""
    return _WRAPPING + re.sub(r"^/root(/object)?(?=/|$)", "", path)


def _by_xpath(node: Draft, text: Value, table: str) -> tuple[dict[str, Value], Stream]:
    queries, loop = _queries(node, table), node.option("LOOP_QUERY").strip()
    paths = [node.as_option(each.path, "query").strip() or "none" for each in queries]
    paths = [_in_wrapping(each) if re.match(r"/(?!/)", each) else each for each in paths]
    options = _finding(node, queries, (_WRAPPING + _from_document(loop)).rstrip("/"), paths)
    node.derive({_XML: Value(f"talend_json_as_xml({text.sql})", STRING)})
    parsed = node.stream
    node.add("extract_xml", {"column": _XML, **options, "keep_empty": False})
    is_whole = loop == "/" and "." in paths
    return _of_xml(node, table, f"talend_xml_as_json({{}}, {str(not is_whole).lower()})"), parsed


def _checked(path: Value) -> str:
    try:
        if path.is_constant:
            jayway_paths.compiled(str(path.constant))
    except ValueError as error:
        raise Untranslatable(str(error), "a JSONPath that is not supported") from None
    return path.sql


def _by_jsonpath(
    node: Draft, text: Value, table: str, *, loops: bool = True
) -> tuple[dict[str, Value], Stream]:
    queries, parsing = _queries(node, table), fields.Parsing(node)
    queries = [each for each in queries if each.path.constant != ""]
    paths = ", ".join(f"{quoted(each.column.name)}: {_checked(each.path)}" for each in queries)
    call = f"jayway_columns({text.sql}, {{{paths}}})"
    if loops:
        loop = _checked(node.java(node.settings.text("JSON_LOOP_QUERY", '"$"'), rows=_row(node)))
        from_root = not node.settings.flag("USE_LOOP_AS_ROOT", default=True)
        call = f"jayway_rows({text.sql}, {loop}, {{{paths}}}{', from_root := true' * from_root})"
    node.derive({_RECORD: Value(call, STRING)})
    parsed = node.stream
    node.add("normalize", {"column": _RECORD})
    node.add("filter", {"condition": f"{quoted(_RECORD)} is not null"})
    read = parsing.found if loops else parsing.value
    return {
        name: read(each.column, Value(f"{quoted(_RECORD)} ->> {_member(name)}", STRING))
        for each in queries
        for name in [each.column.name]
    }, parsed


def _member(name: str) -> str:
    return sql.literal(f"/{name}" if name.startswith("$") else name)


def _row(node: Draft) -> Mapping[str, Mapping[str, Value]] | None:
    return node.rows if node.has_input else None


@component("tFileInputJSON")
def file_input_json(node: Draft) -> None:
    """`read_content` or `call_http`, then `jayway_rows`, or `extract_xml` for XPath."""
    settings, encoding = node.settings, file_settings.encoding(node, "UTF-8")
    settings.ignore("USE_LOOP_AS_ROOT")
    if settings.flag("USEURL"):
        node.add("generate", {"count": 1, "into": "row number"})
        url = escape_braces(node.option("URLPATH"))
        node.add("call_http", {"url": url, "into": _CONTENT, "encoding": encoding})
    else:
        options = file_settings.source(node) | {"column": _CONTENT, "encoding": encoding}
        node.add("read_content", options)
    text, older = Value(quoted(_CONTENT), STRING), "XPATH" * settings.flag("READ_BY_XPATH")
    if (mode := settings.text("READ_BY", older)) == "XPATH":
        _finish(node, *_by_xpath(node, text, "MAPPINGXPATH"))
    elif mode == "JSONPATH":
        _finish(node, *_by_jsonpath(node, text, "MAPPING_JSONPATH"))
    else:
        _finish(node, *_by_jsonpath(node, text, "MAPPING", loops=False))


@component("tExtractJSONFields", carries=True)
def extract_json_fields(node: Draft) -> None:
    """`jayway_rows` and `normalize`, or `extract_xml` for XPath. "Is Array" is a gap."""
    node.settings.ignore("USE_LOOP_AS_ROOT", "SPLIT_LIST")
    text = conversions.to_string(_source_column(node, "JSONFIELD"))
    if node.settings.text("READ_BY", "XPATH") == "XPATH":
        values, parsed = _by_xpath(node, text, "MAPPING")
    else:
        values, parsed = _by_jsonpath(node, text, "MAPPING_4_JSONPATH")
    _finish(node, values, parsed, errorJSONField=text)
