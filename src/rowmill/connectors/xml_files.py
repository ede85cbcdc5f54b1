"""XML files."""

import codecs
import re
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY
from functools import cache, partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.connectors import xml_building, xml_documents
from rowmill.connectors.file_source import InputFile
from rowmill.connectors.guessing import Profile
from rowmill.connectors.text_format import TextFormat
from rowmill.connectors.text_reader import TextSource, nullify
from rowmill.connectors.text_writer import TextLayout, TextSink, text_of
from rowmill.connectors.xml_building import check_name
from rowmill.connectors.xml_documents import Finder, Namespaces, Record, Several
from rowmill.model import schema, sql
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError
from rowmill.model.operations import Part
from rowmill.model.options import ColumnNames, Encoding, Expression, Names, each
from rowmill.model.query import Query
from rowmill.model.schema import ORIGIN
from rowmill.model.step import step

_ENCODING_NAMES = {
    "-sig$": "",
    "-(?=[lb]e$)": "",
    "^iso(?=8859|2022)": "iso-",
    "^cp(?=125)": "windows-",
    "^mac-roman$": "macintosh",
    "^ascii$": "us-ascii",
    "_(?=jp|kr)": "-",
}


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
    namespaces: Namespaces = Field(default_factory=dict)
    """The URI of each prefix in the paths, or `document` for its own. With none, none count."""
    markup: Names = Field(default_factory=list)
    """The columns that hold their element as XML, and not its text."""
    several: Several = "reject"
    """What becomes of a row in which one of `paths` finds several values."""
    encoding: Encoding | None = None
    """Any text encoding that Python has. By default the one that the file declares, or UTF-8."""

    def validate(self) -> None:
        xml_documents.check_namespaces(self.namespaces)

    def text_format(self, files: list[InputFile], run: RunContext, name: str) -> TextFormat:
        return _Xml(self, files, run, name)


class _Xml(TextFormat):
    def __init__(self, source: ReadXml, files: list[InputFile], run: RunContext, name: str) -> None:
        self.source, self.files, self.origins = source, files, run.origins
        self.open_ended = not source.paths
        self.paths = source.paths
        markup = each(source.markup)
        self.finder = Finder(source.loop, source.paths, source.namespaces, markup, source.several)
        self.warn = cache(partial(run.say, name))

    def names(self) -> list[str]:
        return list(self.paths)

    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        count = max(size // 128, 1)
        for file in self.files:
            root = xml_documents.parsed(file.read_bytes(), file.path, self.source.encoding)
            if root is None:
                continue
            elements, found = self.finder.find(root)
            if not elements and (len(root) or root.attrib or (root.text or "").strip()):
                self.warn(f"the loop {self.source.loop} finds nothing in {file.path}")
            for start in range(0, len(elements), count):
                some = elements[start : start + count]
                lines = np.array([element.sourceline for element in some])
                records = list(islice(found, count))
                load = partial(self._table, records, self.origins.of(str(file.path), lines))
                yield Part(load, file.progress((start + len(some)) / len(elements)))

    def _table(self, records: list[Record], origins: pa.Array) -> pa.Table:
        names = dict.fromkeys([*self.paths, *(name for record in records for name in record)])
        columns = {n: pa.array([record.get(n) for record in records], pa.string()) for n in names}
        nulls = each(self.source.nulls)
        return pa.table({**{n: nullify(c, nulls) for n, c in columns.items()}, ORIGIN: origins})

    def profile(self, column: pa.ChunkedArray) -> Profile:
        return super().profile(pc.ascii_trim_whitespace(column))

    def plain(self, column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
        return column if kind == schema.TEXT else pc.ascii_trim_whitespace(column)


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
    attributes: ColumnNames = Field(default_factory=list)
    """The columns to write as attributes of the row's element."""
    members: dict[str, Expression] = Field(default_factory=dict)
    """What the row's element holds in place of all the columns, as in `build_xml`."""
    namespace: str | None = None
    """The URI of the default namespace."""

    def validate(self) -> None:
        if self.members and self.attributes:
            raise CheckError("with `members`, write an attribute as `@name` among them")

    def layout(self, rows: Query) -> tuple[Query, TextLayout]:
        from xml.sax.saxutils import quoteattr  # It imports urllib and ssl, which is slow.

        for name in (self.root, self.row):
            check_name(name, prefixed=bool(self.members))
        rows, texts = xml_building.texts_of(rows, self.members)
        rows, element = xml_building.element(rows, self.row, texts or self._columns(rows))
        end, encoding = self.line_end, _standard_name(self.encoding)
        namespace = f" xmlns={quoteattr(self.namespace)}" if self.namespace else ""
        return TextLayout.of(
            rows,
            f"concat('  ', {element}, {sql.literal(end)})",
            head=f'<?xml version="1.0" encoding="{encoding}"?>{end}<{self.root}{namespace}>{end}',
            tail=f"</{self.root}>{end}",
        )

    def _columns(self, rows: Query) -> dict[str, str]:
        attributes = [rows.column(name) for name in each(self.attributes)]
        if "xmlns" in attributes:
            raise CheckError("'xmlns' cannot be a name in XML for an attribute; rename it")
        return {
            "@" * (name in attributes) + check_name(name): text_of(rows, name, self.columns)
            for name in (*attributes, *rows.columns)
        }


def _standard_name(encoding: str) -> str:
    """What XML parsers call one of Python's encodings."""
    name = codecs.lookup(encoding).name
    for pythons, standard in _ENCODING_NAMES.items():
        name = re.sub(pythons, standard, name)
    return name
