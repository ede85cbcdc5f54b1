"""XML documents."""

import codecs
import re
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.connectors.blocks import undecodable
from rowmill.connectors.file_source import InputFile
from rowmill.connectors.guessing import Profile
from rowmill.connectors.text_format import TextFormat
from rowmill.connectors.text_reader import TextSource, nullify
from rowmill.connectors.text_writer import TextLayout, TextSink, text_of
from rowmill.model import schema, sql, values
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError
from rowmill.model.operations import Part
from rowmill.model.options import Encoding, Names, each
from rowmill.model.query import Query
from rowmill.model.schema import ORIGIN, REASON
from rowmill.model.step import step

_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_XML = "{http://www.w3.org/XML/1998/namespace}"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_ATTRIBUTE_ESCAPES = {**_ESCAPES, '"': "&quot;", "\n": "&#10;", "\t": "&#9;"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_ENCODING_NAMES = {
    "-sig$": "",
    "-(?=[lb]e$)": "",
    "^iso(?=8859|2022)": "iso-",
    "^cp(?=125)": "windows-",
    "^mac-roman$": "macintosh",
    "^ascii$": "us-ascii",
    "_(?=jp|kr)": "-",
}
_CAUSES = {
    r"Excessive depth in document: (\d+)": r"elements nest deeper than the limit of \1 levels",
    "Maximum entity amplification": "entities expand past the limit of 5 times the document's size",
    "Maximum entity nesting": "entities nest deeper than the limit of 39 levels",
    "Resource limit exceeded": "a value is longer than the limit of 1 GB",
    "(Entity .* not defined)": r"\1 in the file itself, and no external entity or DTD is loaded",
}
_WRONG_ENCODING = "Invalid bytes in character encoding|Unsupported encoding|not proper UTF-8"

Record = dict[str, str | None]


@step
class ReadXml(TextSource):
    """Read XML: a row for each element that `loop` finds. Each file is read whole.

    A missing element is null, and an empty one is the empty string. A row in which a column has
    several values is rejected. No external entity is loaded.

    >>> _ = Path("o.xml").write_text('<order id="7"><item>nuts</item><item>figs</item></order>')
    >>> show(ReadXml("o.xml", loop="//item", paths={"order": "../@id", "item": "."}))
    order  item
    7      nuts
    7      figs
    """

    _: KW_ONLY
    loop: str = "/*/*"
    """An XPath to the records. By default the children of the root."""
    paths: dict[str, str] = Field(default_factory=dict)
    """An XPath for each column, from the record. By default, all its attributes and elements."""
    namespaces: dict[str, str] = Field(default_factory=dict)
    """The URI of each prefix in the paths. With none, paths name elements without namespaces."""
    encoding: Encoding | None = None
    """Any text encoding that Python has. By default the one that the file declares, or UTF-8."""

    def validate(self) -> None:
        if not all(self.namespaces) or not all(self.namespaces.values()):
            raise CheckError("each namespace needs a URI and a prefix, even the default one")

    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat:
        return _Xml(self, files, run, name)


class _XPath:
    def __init__(self, path: str, namespaces: dict[str, str]) -> None:
        from lxml import etree

        self.path, self.failure = path, etree.XPathError
        try:
            self.find = etree.XPath(path, namespaces=namespaces, smart_strings=False)
        except self.failure as error:
            raise self._wrong(error) from None
        self(etree.Element("trial"))

    def __call__(self, element: Any) -> Any:
        try:
            return self.find(element)
        except self.failure as error:  # Some faults show only when an element gets that far.
            raise self._wrong(error) from None

    def _wrong(self, error: Exception) -> CheckError:
        hint = "; list its prefixes in `namespaces`" if "prefix" in str(error) else ""
        return CheckError(f"the XPath {self.path!r} is wrong: {error}{hint}")


class _Xml(TextFormat):
    def __init__(self, source: ReadXml, files: list[InputFile], run: RunContext, name: str) -> None:
        self.source, self.files, self.origins = source, files, run.origins
        self.open_ended = not source.paths
        self.loop = _XPath(source.loop, source.namespaces)
        self.paths = {name: _XPath(path, source.namespaces) for name, path in source.paths.items()}
        self.warn = cache(partial(run.say, name))

    def names(self) -> list[str]:
        return list(self.paths)

    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        count = max(size // 128, 1)
        for file in self.files:
            elements = self._elements(file)
            for start in range(0, len(elements), count):
                some = elements[start : start + count]
                lines = np.array([element.sourceline for element in some])
                records = [self._record(element) for element in some]
                load = partial(self._table, records, self.origins.of(str(file.path), lines))
                yield Part(load, file.progress((start + len(some)) / len(elements)))

    def _elements(self, file: InputFile) -> list[Any]:
        if (root := _parsed(file, self.source.encoding)) is None:
            return []
        if not self.source.namespaces:
            _drop_namespaces(root)
        found = self.loop(root)
        if not isinstance(found, list) or not all(hasattr(each, "tag") for each in found):
            raise CheckError(f"the loop {self.source.loop!r} must find elements")
        if not found and (len(root) or root.attrib or (root.text or "").strip()):
            self.warn(f"the loop {self.source.loop} finds nothing in {file.path}")
        return found

    def _record(self, element: Any) -> Record:
        if self.paths:
            found = [(n, v) for n, path in self.paths.items() for v in _texts(path(element))]
        else:
            found = list(_flattened(element))
        record = dict(found)
        if len(record) < len(found):
            names = [name for name, _ in found]
            name = next(name for name in names if names.count(name) > 1)
            several = [value for other, value in found if other == name]
            advice = "loop over them, or pick one in `paths`"
            record[REASON] = f"column {name} has several values, {several[:5]}; {advice}"
        return record

    def _table(self, records: list[Record], origins: pa.Array) -> pa.Table:
        names = dict.fromkeys([*self.paths, *(name for record in records for name in record)])
        columns = {n: pa.array([record.get(n) for record in records], pa.string()) for n in names}
        nulls = each(self.source.nulls)
        return pa.table({**{n: nullify(c, nulls) for n, c in columns.items()}, ORIGIN: origins})

    def profile(self, column: pa.ChunkedArray) -> Profile:
        return super().profile(pc.ascii_trim_whitespace(column))

    def plain(self, column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
        return column if kind == schema.TEXT else pc.ascii_trim_whitespace(column)


def _parsed(file: InputFile, encoding: str | None) -> Any:
    """The root element, or None if the file is empty."""
    from lxml import etree

    data = file.read_bytes()
    options: dict[str, Any] = {"resolve_entities": "internal", "no_network": True}
    if encoding:
        try:
            data, options["encoding"] = data.decode(encoding).encode(), "utf-8"
        except UnicodeError:
            raise undecodable(file.path, encoding) from None
    # huge_tree allows a text of over 10 MB. The limit on the expansion of entities still holds.
    parser = etree.XMLParser(remove_comments=True, remove_pis=True, huge_tree=True, **options)
    try:
        return etree.fromstring(data, parser) if data.strip(codecs.BOM_UTF8 + b" \t\r\n") else None
    except etree.XMLSyntaxError as error:
        place = f"{file.path}, line {error.lineno}"
        cause = re.sub(r"\s*, line \d+, column \d+$", "", error.msg)
        if re.search(_WRONG_ENCODING, cause) or _is_mislabelled(data, encoding):
            raise undecodable(place, encoding or _declared(data)) from None
        plain = (found.expand(to) for at, to in _CAUSES.items() if (found := re.match(at, cause)))
        raise RunError(f"{place}: {next(plain, cause)}") from None


def _declared(data: bytes) -> str:
    found = re.match(rb"""[^>]*<\?xml[^>]*encoding=["']([\w.-]+)""", data[:200])
    return found[1].decode() if found else "utf-8"


def _is_mislabelled(data: bytes, encoding: str | None) -> bool:
    """Whether it is UTF-16 with nothing to say so, or says so and is not."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"<\0?", b"\0<\0?")):
        return False
    return b"\0" in data[:4] or (not encoding and _declared(data).lower().startswith("utf-16"))


def _drop_namespaces(root: Any) -> None:
    for element in root.iter("{*}*"):  # An XPath can visit only ten million nodes.
        if element.tag[0] == "{":
            element.tag = _local(element.tag)
        for name in element.keys():  # noqa: SIM118
            attributes = element.attrib
            if not name.startswith((_INSTANCE, _XML)) and _local(name) not in attributes:
                attributes[_local(name)] = attributes.pop(name)


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _text(element: Any) -> str | None:
    return None if element.get(_INSTANCE + "nil") in ("true", "1") else "".join(element.itertext())


def _texts(found: Any) -> list[str | None]:
    if not isinstance(found, list):
        return [values.text_of(found)]
    return [_text(each) if hasattr(each, "tag") else values.text_of(each) for each in found]


def _flattened(record: Any) -> Iterator[tuple[str, str | None]]:
    """The values in and under an element, named by the tags that lead to them."""
    waiting = [(record, "")]
    while waiting:
        element, name = waiting.pop()
        prefix = f"{name}_" if name else ""
        attributes = {k: v for k, v in element.attrib.items() if not k.startswith(_INSTANCE)}
        for key, value in attributes.items():
            yield prefix + _local(key), value
        children = list(element.iterchildren("{*}*", reversed=True))
        own = "".join(filter(None, [element.text, *(child.tail for child in element)]))
        if own.strip() or (name and not children and not attributes):
            yield name or _local(element.tag), _text(element)
        waiting += [(child, prefix + _local(child.tag)) for child in children]


@step
class WriteXml(TextSink):
    """Write XML: an element for each row, and within it one for each value that is not null.

    >>> _ = run(Rows(id=[7], item=["R&D"]) >> WriteXml("o.xml", row="order", attributes="id"))
    >>> print(Path("o.xml").read_text(), end="")
    <?xml version="1.0" encoding="utf-8"?>
    <rows>
      <order id="7"><item>R&amp;D</item></order>
    </rows>
    """

    _: KW_ONLY
    root: str = "rows"
    """The name of the outer element."""
    row: str = "row"
    """The name of each row's element."""
    attributes: Names = Field(default_factory=list)
    """The columns to write as attributes of the row's element."""

    def layout(self, rows: Query) -> tuple[Query, TextLayout]:
        for name in (self.root, self.row, *rows.columns):
            _check_name(name)
        attributes = [rows.column(name) for name in each(self.attributes)]
        if "xmlns" in attributes:
            raise CheckError("'xmlns' cannot be a name in XML for an attribute; rename it")
        texts = {name: text_of(rows, name, self.columns) for name in rows.columns}
        complaints = [
            f"CASE WHEN regexp_matches({text}, {sql.literal(_NOT_IN_XML)}) "
            f"THEN {sql.literal(f'column {name} holds a character that XML does not allow')} END"
            for name, text in texts.items()
        ]
        end = self.line_end
        pieces = [
            sql.literal(f"  <{self.row}"),
            *(_between(f' {n}="', texts[n], '"', _ATTRIBUTE_ESCAPES) for n in attributes),
            "'>'",
            *(
                _between(f"<{n}>", texts[n], f"</{n}>", _ESCAPES)
                for n in texts
                if n not in attributes
            ),
            sql.literal(f"</{self.row}>{end}"),
        ]
        encoding = _standard_name(self.encoding)
        return TextLayout.of(
            rows.reject(f"coalesce({', '.join([*complaints, 'NULL'])})"),
            f"concat({', '.join(pieces)})",
            head=f'<?xml version="1.0" encoding="{encoding}"?>{end}<{self.root}>{end}',
            tail=f"</{self.root}>{end}",
        )


def _standard_name(encoding: str) -> str:
    """What XML parsers call one of Python's encodings."""
    name = codecs.lookup(encoding).name
    for pythons, standard in _ENCODING_NAMES.items():
        name = re.sub(pythons, standard, name)
    return name


def _check_name(name: str) -> None:
    from lxml import etree

    try:
        etree.QName("urn:any", name)
    except ValueError:
        raise CheckError(f"{name!r} cannot be a name in XML; rename it") from None


def _between(before: str, text: str, after: str, escapes: dict[str, str]) -> str:
    """SQL for escaped text between two marks, or null if the text is."""
    for character, escape in escapes.items():
        text = f"replace({text}, {sql.literal(character)}, {sql.literal(escape)})"
    return f"{sql.literal(before)} || {text} || {sql.literal(after)}"
