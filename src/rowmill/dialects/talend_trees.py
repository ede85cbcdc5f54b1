"""XML documents that Talend makes of rows, by a template.

In a template `{name}` is a column, as an element's whole text or an attribute's whole value, and
`{name:xml}` nests a value that is XML. An element with `_each="row"` is there once for each row,
and one with `_each="group"` for each run of rows that agree in its columns.
"""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from xml.parsers import expat

from rowmill.dialects.talend_json import shallow
from rowmill.model import sql
from rowmill.model.built_ins import Argument, built_in, constants
from rowmill.model.functions import pure
from rowmill.model.options import unescape_braces

EACH = "_each"
Row = dict[str, str | None]
_COLUMN = re.compile(r"\{([^{}:]+)(?::(\w+))?\}")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_IN_QUOTES = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;", "\r": "&#13;"})


@dataclass
class Element:
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    content: "list[Element | str]" = field(default_factory=list)
    hint: str | None = None
    """For the element of a column, what follows the colon, or the empty string."""

    @property
    def children(self) -> "list[Element]":
        return [each for each in self.content if isinstance(each, Element)]

    @property
    def text(self) -> str:
        return "".join(each if isinstance(each, str) else each.text for each in self.content)

    def written(self, indent: str | None = None, *, expands: bool = False) -> str:
        """With an `indent`, each child starts a line."""
        pairs = [f' {k}="{v.translate(_IN_QUOTES)}"' for k, v in self.attributes.items()]
        start, inner = self.name + "".join(pairs), None if indent is None else f"{indent}  "
        if not (self.content or expands):
            return f"<{start}/>"
        parts = [
            each.translate(_IN_TEXT)
            if isinstance(each, str)
            else (inner or "") + each.written(inner, expands=expands)
            for each in self.content
        ]
        return f"<{start}>{''.join(parts)}{(indent or '') * bool(self.children)}</{self.name}>"


def parsed(markup: str) -> Element:
    """Prefixes are part of names, so none needs declaring. Raises ValueError."""
    opened = [Element("")]

    def start(name: str, attributes: dict[str, str]) -> None:
        opened[-1].content.append(element := Element(name, attributes))
        opened.append(element)

    def end(_: str) -> None:
        runs = itertools.groupby((element := opened.pop()).content, lambda e: isinstance(e, str))
        joined = [["".join(map(str, run))] if is_text else list(run) for is_text, run in runs]
        is_layout = bool(element.children)
        element.content = [
            each
            for each in itertools.chain.from_iterable(joined)
            if not (is_layout and isinstance(each, str) and each.isspace())
        ]

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: opened[-1].content.append(text)
    try:
        parser.Parse(markup, True)
    except expat.ExpatError as error:
        raise ValueError(f"{markup[:60]!r} is not XML: {error}") from None
    return opened[0].children[0]


_template = cache(parsed)


def document(rows: str, template: str) -> Element:
    """Of a JSON array of objects."""
    roots = list(_elements(_template(template), json.loads(rows)))
    if len(roots) != 1:
        raise ValueError("the root of the document would be there more than once")
    return roots[0]


def _elements(model: Element, rows: list[Row]) -> Iterator[Element]:
    if (each := model.attributes.get(EACH)) == "row":
        return (_filled(model, [row]) for row in rows)
    names = list(_columns(model)) if each else []
    runs = itertools.groupby(rows, lambda row: [row[name] for name in names])
    return (_filled(model, list(run)) for _, run in runs)


def _columns(model: Element) -> Iterator[str]:
    """But for those of the elements within it that repeat."""
    for each in (*model.attributes.values(), *model.content):
        if isinstance(each, Element):
            yield from () if EACH in each.attributes else _columns(each)
        elif found := _COLUMN.fullmatch(each):
            yield found[1]


def _filled(model: Element, rows: list[Row]) -> Element:
    given = {name: _value(text, rows[0]) for name, text in model.attributes.items() if name != EACH}
    made = Element(model.name, {name: text for name, text in given.items() if text is not None})
    for each in model.content:
        if isinstance(each, Element):
            made.content += _elements(each, rows)
            continue
        if found := _COLUMN.fullmatch(each):
            made.hint = found[2] or ""
        if (text := _value(each, rows[0])) is not None:
            made.content += _nested(text, is_markup=made.hint == "xml")
    return made


def _value(text: str, row: Row) -> str | None:
    value = row[found[1]] if (found := _COLUMN.fullmatch(text)) else unescape_braces(text)
    if value and _NOT_IN_XML.search(value):
        raise ValueError(f"{text} holds a character that XML does not allow")
    return value


def _nested(text: str, *, is_markup: bool) -> list[Element | str]:
    if data := re.fullmatch(r"(?s)<!\[CDATA\[(.*)\]\]>", text):
        return [data[1]]
    try:
        return parsed(f"<a>{without_declaration(text)}</a>").content if is_markup else [text]
    except ValueError:
        return [text]


def without_declaration(text: str) -> str:
    return re.sub(r"^\s*<\?xml\s[^>]*\?>\s*", "", text)


def _pruned(element: Element) -> bool:
    """Removes the elements in it that hold nothing, and tells whether anything is left."""
    element.content = [e for e in element.content if (e if isinstance(e, str) else _pruned(e))]
    return bool(element.content or element.attributes)


@built_in
def talend_xml(rows: Argument, template: Argument, **options: Argument) -> str:
    """The document for a list of structs of text.

    With `encoding` it has a declaration. `empty` elements are to `keep`, `expand` or `drop`.
    """
    given = {"encoding": "", "compact": False, "empty": "keep"}
    given |= constants(options, given)
    settings = ", ".join(map(sql.literal, given.values()))
    return f"_talend_xml(to_json({rows})::text, {template}, {settings})"


@pure("text")
def _talend_xml(rows: str, template: str, encoding: str, is_compact: bool, empty: str) -> str:
    with shallow():
        root = document(rows, template)
        if empty == "drop":
            _pruned(root)
        text = root.written(None if is_compact else "\n", expands=empty == "expand")
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>\n' * bool(encoding)
    return declaration + (text if is_compact else f"\n{text}\n")
