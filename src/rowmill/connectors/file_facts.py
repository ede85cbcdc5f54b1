"""Rows about files, and not from them."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
from pydantic import Field

from rowmill.connectors import finding
from rowmill.connectors.choosing import ChoosesFiles, HeldRows, after_kept
from rowmill.connectors.stores import Entry, failing, store_of
from rowmill.model import batches, schema, session
from rowmill.model.context import RunContext
from rowmill.model.locations import RemotePath, location, shown
from rowmill.model.operations import Processor
from rowmill.model.options import ColumnName
from rowmill.model.query import Query, StepContext
from rowmill.model.step import Ports, Transform, step

Fact = Literal[
    "path",
    "name",
    "folder",
    "extension",
    "url",
    "exists",
    "kind",
    "size",
    "entries",
    "modified",
    "hidden",
    "readable",
    "writable",
]
_USUAL: tuple[Fact, ...] = ("path", "name", "size", "modified")
_TYPES = {"size": schema.INTEGER, "entries": schema.INTEGER, "modified": schema.TIMESTAMPTZ}
_TYPES |= dict.fromkeys(["exists", "hidden", "readable", "writable"], schema.BOOLEAN)


@step
class ListFiles(ChoosesFiles):
    """Give a row for each file. A path that is a folder gives what is in it, in name order.

    A column holds the absolute `path`, the `name`, `folder`, `extension`, `url`, `kind`, `size` or
    `modified`; a folder's number of `entries`; or whether the file `exists` or is `hidden`,
    `readable` or `writable`.

    >>> _ = Path("stock.csv").write_text("nuts")
    >>> show(ListFiles(".", pattern=r".*\\.csv", columns={"file": "name", "bytes": "size"}))
    file       bytes
    stock.csv  4
    """

    _: KW_ONLY
    include: Literal["files", "folders", "both"] = "files"
    """What is listed of a folder's content."""
    columns: dict[str, Fact] = Field(default_factory=dict)
    """What each column holds. By default `path`, `name`, `size` and `modified`."""

    def entries(self, path: Path, run: RunContext) -> list[Entry]:
        if not finding.folder_at(path, run):
            return super().entries(path, run)
        kinds = {"files": ["file"], "folders": ["folder"], "both": ["file", "folder"]}
        return [each for each in self.within(path, run) if each.kind in kinds[self.include]]

    def read(self, context: StepContext) -> Query:
        paths, kept = self.given_paths(context)
        chosen, run = self.chosen(paths, context), context.run
        found = [(path, entry) for path in (chosen if kept else paths) for entry in chosen[path]]
        columns = self.columns or {fact: fact for fact in _USUAL}
        schema.ensure_distinct(columns)
        schema.ensure_allowed(columns)
        facts = _facts([_File(entry.path, run, entry) for _, entry in found], columns)
        given = context.hidden("given")
        table = pa.table({**facts, given: batches.texts([path for path, _ in found])})
        rows = context.scan(HeldRows(table, {**_types(columns), given: schema.TEXT}, run))
        return after_kept(kept, [(path, path) for path in chosen], rows, given) if kept else rows


@step
class DescribeFile(Transform):
    """Add facts about the file that each row names, as `list_files` gives them.

    Where there is no such file, its `kind`, `size` and `modified` are null.

    >>> _ = Path("a.csv").write_text("nuts")
    >>> show(Rows(file=["a.csv", "b.csv"]) >> DescribeFile("file", {"there": "exists"}))
    file   there
    a.csv  true
    b.csv  false
    """

    column: ColumnName
    """The column of paths. Of a null, every fact is null."""
    columns: dict[str, Fact]
    """What each new column holds."""

    def query(self, rows: Query) -> Ports:
        column = rows.text_column(self.column)
        schema.ensure_distinct([*rows.columns, *self.columns])
        schema.ensure_allowed(self.columns)
        describing = _Describing(column, self.columns, rows.context.run)
        return rows.apply(describing, [column], _types(self.columns))


@dataclass
class _Describing(Processor):
    column: str
    columns: Mapping[str, Fact]
    run: RunContext
    endless = False

    def process(self, batch: pa.Table) -> pa.Table:
        paths = batches.whole(batch[self.column].cast(pa.string())).dictionary_encode()
        texts = paths.dictionary.to_pylist()
        files = [_File(finding.given_path(text), self.run) if text else None for text in texts]
        facts = _facts(files, self.columns)
        return batches.put(batch, {name: each.take(paths.indices) for name, each in facts.items()})


@dataclass
class _File:
    given: Path
    run: RunContext
    seen: Entry | None = None

    @cached_property
    def path(self) -> Path:
        is_remote = isinstance(self.given, RemotePath)
        return location(shown(self.given) if is_remote else os.path.abspath(self.given))  # noqa: PTH100

    @cached_property
    def entry(self) -> Entry | None:
        with failing("read", self.given):
            found = self.seen or store_of(self.given, self.run).entry(self.given)
        return None if found and found.is_broken else found

    @property
    def url(self) -> str:
        if isinstance(self.path, RemotePath):
            return str(self.path)
        return "file:///" + self.path.as_posix().lstrip("/").replace("%", "%25")

    @property
    def entries(self) -> int | None:
        if not self.entry or self.entry.kind != "folder":
            return None
        with failing("read", self.given):
            return len(store_of(self.given, self.run).entries(self.given))

    def allows(self, mode: int) -> bool:
        """A server is taken to allow all."""
        return bool(self.entry) and (
            isinstance(self.path, RemotePath) or os.access(self.path, mode)
        )


_FACTS: dict[str, Callable[[_File], Any]] = {
    "path": lambda file: str(file.path),
    "name": lambda file: file.path.name,
    "folder": lambda file: str(file.path.parent),
    "extension": lambda file: file.path.suffix[1:] or None,
    "url": lambda file: file.url,
    "exists": lambda file: file.entry is not None,
    "kind": lambda file: file.entry and file.entry.kind,
    "size": lambda file: file.entry.size if file.entry and file.entry.kind == "file" else None,
    "entries": lambda file: file.entries,
    "modified": lambda file: file.entry and datetime.fromtimestamp(file.entry.modified, UTC),
    "hidden": lambda file: file.path.name.startswith("."),
    "readable": lambda file: file.allows(os.R_OK),
    "writable": lambda file: file.allows(os.W_OK),
}


def _types(columns: Mapping[str, Fact]) -> dict[str, str]:
    return {name: _TYPES.get(fact, schema.TEXT) for name, fact in columns.items()}


def _facts(files: Sequence[_File | None], columns: Mapping[str, Fact]) -> dict[str, pa.Array]:
    return {
        name: pa.array(
            [file and _FACTS[columns[name]](file) for file in files], session.arrow_type(kind)
        )
        for name, kind in _types(columns).items()
    }
