"""Components that make XML and JSON of rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rowmill.dialects.talend_trees import EACH, Element, parsed
from rowmill.importers.java import conversions
from rowmill.importers.java.values import NUMBERS, STRING, Kind, Value
from rowmill.importers.marks import quoted
from rowmill.importers.talend import fields, file_settings
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.file_settings import Options
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.options import escape_braces

_ROWS, _DOCUMENT = "its rows", "document"
_NESTED = dict.fromkeys((Kind.OBJECT, Kind.DOCUMENT), "xml")
_TYPED = dict.fromkeys((*NUMBERS, Kind.DECIMAL), "number") | {Kind.BOOLEAN: "boolean"}
_WITHOUT_DECLARATION = r"regexp_replace({}, '^\s*<\?xml\s[^>]*\?>\s*', '')"


@dataclass
class _Template:
    """What `talend_xml` and `talend_json` take."""

    node: Draft
    hints: Mapping[Kind, str]
    texts: dict[str, Value] = field(default_factory=dict)

    def column(self, name: str, text: Value, *, is_attribute: bool = False) -> str:
        self.texts[name] = text
        hint = None if is_attribute else self.hints.get(self.node.rows["input_row"][name].kind)
        return f"{{{name}:{hint}}}" if hint else f"{{{name}}}"

    def of_tables(self) -> Element:
        """The tree that Studio stores as the tables ROOT, GROUP and LOOP."""
        made: dict[str, Element] = {"": Element("")}
        places: dict[int, int] = {}
        last = made[""]
        for table in ("ROOT", "GROUP", "LOOP"):
            for number, row in enumerate(self.node.settings.table(table)):
                path, kind = row.get("PATH", ""), row.get("ATTRIBUTE", "")
                if kind in ("attri", "ns"):
                    name = path if kind == "attri" else ":".join(filter(None, ["xmlns", path]))
                    text = self._content(row, is_attribute=True)
                    last.attributes |= {name: text} if text else {}
                    continue
                above, _, name = path.rpartition("/")
                if above not in made:
                    raise Untranslatable(f"its tree has no {above}", "its tree is incomplete")
                last = made[path] = Element(name, {}, [*filter(None, [self._content(row)])])
                if (table, kind) == ("GROUP", "main") or (table, number) == ("LOOP", 0):
                    last.attributes[EACH] = "group" if table == "GROUP" else "row"
                places[id(last)] = int(row.get("ORDER") or 0)
                made[above].content.append(last)
                made[above].content.sort(key=lambda each: places.get(id(each), -1))
        if len(made[""].content) != 1:
            raise Untranslatable("its tree has no root", "its tree is incomplete")
        return made[""].children[0]

    def _content(self, row: Mapping[str, str], *, is_attribute: bool = False) -> str:
        name = row.get("COLUMN", "").rpartition(":")[2]
        if not (column := next((e for e in self.node.input.columns if e.name == name), None)):
            return escape_braces(self.node.java(f'"{row.get("VALUE", "")}"').constant)
        unrounded = replace(column, attributes={**column.attributes, "precision": ""})
        text = fields.text_of(self.node, unrounded, column.value)
        if column.type.kind is Kind.STRING and (default := fields.default_of(self.node, column)):
            text = Value(f"coalesce({text.sql}, {default.sql})", STRING)
        return self.column(name, text, is_attribute=is_attribute)

    @property
    def row(self) -> str:
        members = ", ".join(f"{quoted(name)}: {text.sql}" for name, text in self.texts.items())
        return f"{{{members or 'nothing: null'}}}"

    def call(self, function: str, rows: str, root: Element, options: Mapping[str, object]) -> Value:
        try:
            parsed(template := root.written())
        except ValueError as error:
            raise Untranslatable(str(error), "its tree is not XML") from None
        named = [f"{k} := {_literal(v)}" for k, v in options.items() if v is not None]
        return Value(f"{function}({', '.join([rows, sql.literal(template), *named])})", STRING)


def _literal(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else sql.literal(value)


def _into_field(
    node: Draft, template: _Template, function: str, options: Mapping[str, object], into: str
) -> None:
    """A row for each run of rows with the same key, or with no key for each row."""
    root, pairs = template.of_tables(), node.settings.table("GROUPBYS")
    keys = {each.get("OUTPUT_COLUMN"): each.get("INPUT_COLUMN", "") for each in pairs}
    by = list(dict.fromkeys(each.get("INPUT_COLUMN", "") for each in pairs))
    rows, there = f"[{template.row}]", node.rows["input_row"]
    if missing := [name for name in by if name not in there]:
        raise Untranslatable(f"it has no column {missing[0]}", "a column is missing")
    if by:
        lists = {_ROWS: f"list({template.row})"}
        lists |= {name: f"last({quoted(name)})" for name in node.stream.carried}
        node.add("group_by", {"by": by, "columns": lists, "adjacent": True})
        rows = quoted(_ROWS)
    values = {
        each.name: conversions.assigned(
            there.get(keys.get(each.name, ""), each.type.default), each.type
        )
        for each in fields.own_columns(node)
    }
    if (name := node.settings.text(into)) not in values:
        raise Untranslatable(f"it has no column {name}", "a column is missing")
    node.project(values | {name: template.call(function, rows, root, options)})
    node.count()


def _layout(node: Draft, *, has_declaration: bool = True) -> Options:
    settings = node.settings
    settings.ignore("CREATE")
    is_compact = settings.flag("COMPACT_FORMAT") or settings.flag("PRETTY_COMPACT")
    expands = settings.flag("EXPAND_EMPTY_ELM") or settings.text("GENERATION_MODE") == "Null"
    keeps = settings.flag("CREATE_EMPTY_ELEMENT", default=True)
    return {
        "encoding": node.constant("ENCODING", '"ISO-8859-15"') if has_declaration else None,
        "compact": is_compact or None,
        "empty": "drop" if not keeps else "expand" if expands else None,
    }


@component("tWriteXMLField", carries=True)
def write_xml_field(node: Draft) -> None:
    """`talend_xml`, after a `group_by` if it has keys."""
    options = _layout(node, has_declaration=not node.settings.flag("REMOVE_HEADER"))
    _into_field(node, _Template(node, _NESTED), "talend_xml", options, "XMLFIELD")


@component("tWriteJSONField", carries=True)
def write_json_field(node: Draft) -> None:
    """`talend_json`, after a `group_by` if it has keys."""
    settings = node.settings
    settings.ignore("QUOTE_NULL_VALUES", "USE_SCIENTIFIC_NOTATION")
    options = {
        "root": False if settings.flag("REMOVE_ROOT") else None,
        "empty": settings.flag("ALLOW_EMPTY_STRINGS") or None,
        "compact": None if settings.flag("COMPACT_FORMAT") else False,
    }
    hints = _NESTED | ({} if settings.flag("QUOTE_ALL_VALUES", default=True) else _TYPED)
    _into_field(node, _Template(node, hints), "talend_json", options, "JSONFIELD")


def _write_document(node: Draft, template: _Template, root: Element, options: Options) -> None:
    """Of all the rows. With none, the file is empty."""
    if node.settings.flag("SPLIT"):
        raise Untranslatable("splitting such a document is not supported")
    main, target = node.stream, file_settings.target(node)
    node.stream = replace(main, carried=())
    node.add("group_by", {"columns": {_ROWS: f"list({template.row})"}})
    node.add("filter", {"condition": f"len({quoted(_ROWS)}) > 0"})
    node.derive({_DOCUMENT: template.call("talend_xml", quoted(_ROWS), root, options)})
    lines = {"column": _DOCUMENT, "line_end": "", "encoding": file_settings.encoding(node)}
    node.add("write_lines", target | lines)
    node.stream = main
    if node.outputs():
        node.conform()


@component("tAdvancedFileOutputXML", carries=True)
def advanced_file_output_xml(node: Draft) -> None:
    """`talend_xml` of all the rows, and `write_lines`. Appending and splitting are gaps."""
    node.settings.ignore("DTD_VALID", "XSL_VALID", "ADD_DOCUMENT_AS_NODE")
    template = _Template(node, _NESTED)
    _write_document(node, template, template.of_tables(), _layout(node))


@component("tFileOutputXML", carries=True)
def file_output_xml(node: Draft) -> None:
    """`write_xml`, or `talend_xml` for groups and several root tags."""
    settings, encoding = node.settings, file_settings.encoding(node)
    settings.ignore("TRIM")
    if settings.flag("INPUT_IS_DOCUMENT"):
        settings.ignore("SPLIT", "USE_DYNAMIC_GROUPING", "ADVANCED_SEPARATOR")
        _write_documents(node)
        return
    roots = [each.get("TAG", "") for each in settings.table("ROOT_TAGS")] or ['"root"']
    groups = settings.table("GROUP_BY") if settings.flag("USE_DYNAMIC_GROUPING") else []
    members = _members(node)
    is_flat = all(each.type.kind not in _NESTED for each in members.values())
    if groups or roots[1:] or not is_flat:
        _write_groups(node, roots, groups, members)
        return
    options = file_settings.target(node, splits=settings.flag("SPLIT")) | {
        "encoding": encoding,
        "root": node.as_option(node.java(roots[0]), "root"),
        "row": node.option("ROW_TAG", '"row"'),
        "members": {path: _or_empty(node, each).sql for path, each in members.items()},
    }
    fields.write(node, node.rows["input_row"], "write_xml", options)


def _or_empty(node: Draft, column: Column) -> Value:
    text = fields.text_of(node, column, fields.given(node, column))
    return Value(f"coalesce({text.sql}, '')", STRING) if text.may_be_null else text


def _name(node: Draft, code: str) -> str:
    if not (name := node.java(code)).is_constant:
        raise Untranslatable("a tag that only a run can tell is not supported")
    return str(name.constant)


def _members(node: Draft) -> dict[str, Column]:
    """By their tags. That of an attribute starts with @."""
    rows, members = node.settings.table("MAPPING"), {}
    for number, column in enumerate(fields.own_columns(node)):
        row = rows[number] if number < len(rows) else {}
        is_own = row.get("SCHEMA_COLUMN_NAME", "true") == "true"
        tag = column.name if is_own else _name(node, row.get("LABEL", ""))
        tag = "@" * (row.get("AS_ATTRIBUTE") == "true") + tag
        members[f"{tag}[{number}]" if tag in members else tag] = column
    return members


def _write_groups(
    node: Draft, roots: list[str], groups: list[dict[str, str]], members: dict[str, Column]
) -> None:
    template = _Template(node, _NESTED)
    inner = Element(_name(node, node.settings.text("ROW_TAG", '"row"')), {EACH: "row"})
    outer = {e.get("COLUMN"): Element("", {EACH: "group"}) for e in groups}
    labels = {e.get("COLUMN"): _name(node, e.get("LABEL", "")) for e in groups}
    for tag, column in members.items():
        name, is_attribute = (
            tag.lstrip("@").partition("[")[0],
            tag[0] == "@" or column.name in outer,
        )
        mark = template.column(column.name, _or_empty(node, column), is_attribute=is_attribute)
        if group := outer.get(column.name):
            group.name, group.attributes[labels[column.name]] = name, mark
        elif is_attribute:
            inner.attributes[name] = mark
        else:
            inner.content.append(Element(name, {}, [mark]))
    for each in reversed([*(Element(_name(node, tag)) for tag in roots), *outer.values()]):
        each.content, inner = [inner], each
    _write_document(node, template, inner, _layout(node))


def _write_documents(node: Draft) -> None:
    name = node.settings.text("DOCUMENT_COL")
    encoding = node.constant("ENCODING", '"ISO-8859-15"')
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>'
    text = f"{sql.literal(declaration)} || chr(10) || {_WITHOUT_DECLARATION.format(quoted(name))}"
    options = file_settings.target(node) | {"encoding": file_settings.encoding(node)}
    fields.write(node, {name: Value(text, STRING)}, "write_lines", options)


@component("tFileOutputJSON", carries=True)
def file_output_json(node: Draft) -> None:
    """`write_json`, with the members in the order of the schema."""
    is_array = node.settings.flag("GENERATE_JSON_ARRAY")
    options = file_settings.target(node) | {
        "encoding": file_settings.encoding(node, "UTF-8"),
        "under": None if is_array else node.option("DATABLOCKNAME", '"data"'),
    }
    options["lines"] = None if str(options["path"]).endswith(".json") else False
    fields.write(
        node, {e.name: _as_json(node, e) for e in fields.own_columns(node)}, "write_json", options
    )


def _as_json(node: Draft, column: Column) -> Value:
    value = fields.given(node, column)
    if value.kind is Kind.DECIMAL:
        return Value(f"{value}::json", STRING)
    return value if value.kind in (*_TYPED, Kind.OBJECT) else fields.printed(node, column, value)
