"""Steps that take XML apart and put it together."""

from dataclasses import KW_ONLY, dataclass

import pyarrow as pa
from pydantic import Field

from rowmill.connectors import xml_building, xml_documents
from rowmill.connectors.xml_documents import Finder, Namespaces, Record, Several
from rowmill.model import conversion, schema
from rowmill.model.conversion import Declared
from rowmill.model.errors import RunError
from rowmill.model.operations import Processor, Reach
from rowmill.model.options import ColumnName, Expression, Names, each
from rowmill.model.query import Query
from rowmill.model.records import multiplied
from rowmill.model.schema import REASON, TEXT
from rowmill.model.step import Ports, Transform, step


@step
class ExtractXml(Transform):
    """Make columns from XML by XPath, as `read_xml` does. Text that is not XML rejects its row.

    >>> order = Rows(doc=['<order id="7"><item>nuts</item><item>figs</item></order>'])
    >>> show(order >> ExtractXml("doc", {"id": "../@id", "item": "."}, loop="item") >> Drop("doc"))
    id  item
    7   nuts
    7   figs
    """

    column: ColumnName
    """The column of XML."""
    paths: dict[str, str]
    """An XPath for each new column. In it, `$name` is the text of an earlier one."""
    _: KW_ONLY
    loop: str = "/*"
    """An XPath that makes a row of each element it finds. By default the root."""
    namespaces: Namespaces = Field(default_factory=dict)
    """The URI of each prefix in the paths, or `document` for its own. With none, none count."""
    markup: Names = Field(default_factory=list)
    """The columns that hold their element as XML, and not its text."""
    several: Several = "reject"
    """What becomes of a row in which one of `paths` finds several values."""
    columns: dict[str, Declared] = Field(default_factory=dict)
    """Types for the new columns. By default text."""
    keep_empty: bool = True
    """Whether a row in which `loop` finds nothing is kept, with nulls."""

    def validate(self) -> None:
        xml_documents.check_namespaces(self.namespaces)

    def query(self, rows: Query) -> Ports:
        source = rows.text_column(self.column)
        schema.ensure_distinct(self.paths)
        schema.ensure_allowed(self.paths)
        declared: dict[str, Declared] = dict.fromkeys(self.paths, "text")
        declared |= {schema.require(name, self.paths): to for name, to in self.columns.items()}
        held = {name: rows.context.hidden("found") for name in self.paths}
        finder = Finder(self.loop, self.paths, self.namespaces, each(self.markup), self.several)
        extractor = _Extractor(finder, source, held, [{}] if self.keep_empty else [])
        rows = rows.apply(extractor, [source], dict.fromkeys([*held.values(), REASON], TEXT))
        return rows.reject().convert({n: (held[n], conversion.column(declared[n])) for n in held})


@dataclass
class _Extractor(Processor):
    reach = Reach.ANY

    finder: Finder
    source: str
    held: dict[str, str]
    nothing: list[Record]

    def process(self, batch: pa.Table) -> pa.Table:
        found = map(self._records, batch[self.source].to_pylist())
        return multiplied(batch, found, {**self.held, REASON: REASON})

    def _records(self, text: str | None) -> list[Record]:
        try:
            root = xml_documents.parsed((text or "").encode(), f"column {self.source}", "utf-8")
        except RunError as error:
            return [{REASON: error.cause}]
        return (root is not None and list(self.finder.find(root)[1])) or self.nothing


@step
class BuildXml(Transform):
    """Make an XML element of columns. What is null is left out.

    >>> members = {"@id": "id", "item": "item", "item/@count": "2"}
    >>> show(Rows(id=[7], item=["R&D"]) >> BuildXml("doc", members, root="order") >> Select("doc"))
    doc
    <order id="7"><item count="2">R&amp;D</item></order>
    """

    into: str
    """The new column."""
    members: dict[str, Expression] = Field(default_factory=dict)
    """An expression for each path, such as `a/b`, `a[2]`, `@c` or `.`. By default each column."""
    _: KW_ONLY
    root: str = "row"
    """The name of the element."""

    def query(self, rows: Query) -> Ports:
        schema.ensure_allowed([self.into])
        members = self.members or {xml_building.check_name(name): name for name in rows.columns}
        rows, texts = xml_building.texts_of(rows, members)
        rows, element = xml_building.element(rows, self.root, texts)
        return rows.compute({self.into: element})
