"""XML documents."""

import re
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import Field

from rowmill.connectors.file_source import InputFile
from rowmill.connectors.text_reader import TextFormat, TextSource, nullify
from rowmill.connectors.text_writer import TextLayout, TextSink, text_of
from rowmill.model import sql, values
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError
from rowmill.model.operations import Part
from rowmill.model.options import Names, each
from rowmill.model.query import Query
from rowmill.model.schema import ORIGIN, REASON
from rowmill.model.step import step

_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_ATTRIBUTE_ESCAPES = {**_ESCAPES, '"': "&quot;", "\n": "&#10;", "\t": "&#9;"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"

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

    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat:
        return _Xml(self, files, run)


class _Xml(TextFormat):
    def __init__(self, source: ReadXml, files: list[InputFile], run: RunContext) -> None:
        self.source, self.files, self.origins = source, files, run.origins
        self.open_ended = not source.paths
        self.loop = self._compile(source.loop)
        self.paths = {name: self._compile(path) for name, path in source.paths.items()}

    def _compile(self, path: str) -> Any:
        from lxml import etree

        try:
            compiled = etree.XPath(path, namespaces=self.source.namespaces, smart_strings=False)
            compiled(etree.Element("trial"))
        except etree.XPathError as error:
            hint = "; list its prefixes in `namespaces`" if "prefix" in str(error) else ""
            raise CheckError(f"the XPath {path!r} is wrong: {error}{hint}") from None
        return compiled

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
        from lxml import etree

        parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True)
        if not (data := file.read_bytes()).strip():
            return []
        try:
            root = etree.fromstring(data, parser)
        except etree.XMLSyntaxError as error:
            cause = re.sub(r", line \d+, column \d+$", "", error.msg)
            raise RunError(f"{file.path}, line {error.lineno}: {cause}") from None
        if not self.source.namespaces:
            for element in root.iter("{*}*") if b"xmlns" in data or data[:1] != b"<" else ():
                element.tag = _local(element.tag)
        found = self.loop(root)
        if not isinstance(found, list) or not all(map(etree.iselement, found)):
            raise CheckError(f"the loop {self.source.loop!r} must find elements")
        return found

    def _record(self, element: Any) -> Record:
        if self.paths:
            found = [(n, v) for n, path in self.paths.items() for v in _texts(path(element))]
        else:
            found = list(_flattened(element, ""))
        record = dict(found)
        if len(record) < len(found):
            names = [name for name, _ in found]
            name = next(name for name in names if names.count(name) > 1)
            several = [value for other, value in found if other == name]
            record[REASON] = f"column {name} has several values, {several}; loop over them instead"
        return record

    def _table(self, records: list[Record], origins: pa.Array) -> pa.Table:
        names = dict.fromkeys([*self.paths, *(name for record in records for name in record)])
        columns = {n: pa.array([record.get(n) for record in records], pa.string()) for n in names}
        nulls = each(self.source.nulls)
        return pa.table({**{n: nullify(c, nulls) for n, c in columns.items()}, ORIGIN: origins})


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _text(element: Any) -> str | None:
    return None if element.get(_INSTANCE + "nil") == "true" else "".join(element.itertext())


def _texts(found: Any) -> list[str | None]:
    if not isinstance(found, list):
        return [values.text_of(found)]
    return [each if isinstance(each, str) else _text(each) for each in found]


def _flattened(element: Any, name: str) -> Iterator[tuple[str, str | None]]:
    """The values in and under an element, named by the tags that lead to them."""
    prefix = f"{name}_" if name else ""
    attributes = {k: v for k, v in element.attrib.items() if not k.startswith(_INSTANCE)}
    for key, value in attributes.items():
        yield prefix + _local(key), value
    children = list(element.iterchildren("{*}*"))
    own = "".join(filter(None, [element.text, *(child.tail for child in element)]))
    if own.strip() or (name and not children and not attributes):
        yield name or _local(element.tag), _text(element)
    for child in children:
        yield from _flattened(child, prefix + _local(child.tag))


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
        encoding = self.encoding.replace("_", "-").removesuffix("-sig")
        return TextLayout.of(
            rows.reject(f"coalesce({', '.join([*complaints, 'NULL'])})"),
            f"concat({', '.join(pieces)})",
            head=f'<?xml version="1.0" encoding="{encoding}"?>{end}<{self.root}>{end}',
            tail=f"</{self.root}>{end}",
        )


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
