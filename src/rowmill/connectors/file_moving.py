"""Copy, move or delete the files that rows name."""

from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Literal

import pyarrow as pa

from rowmill.connectors.finding import given_path
from rowmill.connectors.staging import StagedFiles
from rowmill.connectors.stores import Entry, failing, store_of
from rowmill.model import batches, schema
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError
from rowmill.model.locations import shown
from rowmill.model.operations import Processor, Turn, Writer
from rowmill.model.options import ColumnName
from rowmill.model.query import Query
from rowmill.model.schema import REASON
from rowmill.model.step import Ports, Sink, step, write_with


@step
class ProcessFiles(Sink):
    """Copy, move or delete the file that each row names, in turn, once all else is written.

    A row whose source is no file, or whose target is a folder, is rejected and does not pass on.

    >>> _ = Path("a.csv").write_text("n\\n1\\n")
    >>> _ = run(Rows(old=["a.csv"], new=["done/a.csv"]) >> ProcessFiles("move", "old", "new"))
    >>> Path("a.csv").exists(), Path("done/a.csv").exists()
    (False, True)
    """

    action: Literal["copy", "move", "delete"]
    """What is done with each file."""
    source: ColumnName
    """The column with its path."""
    target: ColumnName | None = None
    """The column with the path that it is copied or moved to. Missing folders are made."""
    _: KW_ONLY
    existing: Literal["fail", "skip", "replace"] = "fail"
    """What happens if a file is at a target already. A skipped source stays."""

    def validate(self) -> None:
        if (self.target is None) != (self.action == "delete"):
            raise CheckError("to copy or to move needs a `target`, and to delete takes none")

    def query(self, rows: Query) -> Ports:
        columns = self._columns(rows)
        testing = _Testing(columns, rows.context.run)
        return super().query(rows.apply(testing, columns, {REASON: schema.TEXT}).reject())

    def write(self, rows: Query) -> None:
        columns = self._columns(rows)
        write_with(_Doing(self, columns, rows.context.run), rows, list(dict.fromkeys(columns)))

    def _columns(self, rows: Query) -> list[str]:
        return [rows.text_column(name) for name in (self.source, self.target) if name is not None]


def _entry(path: Path, run: RunContext) -> Entry | None:
    with failing("read", path):
        return store_of(path, run).entry(path)


def _paths(batch: pa.Table, columns: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(batch[name].to_pylist() for name in columns), strict=True))


@dataclass
class _Testing(Processor):
    columns: list[str]
    run: RunContext
    endless = False

    def process(self, batch: pa.Table) -> pa.Table:
        reasons = [self._fault(paths) for paths in _paths(batch, self.columns)]
        return batches.put(batch, {REASON: batches.texts(reasons)})

    def _fault(self, paths: tuple[str, ...]) -> str | None:
        if not all(paths):
            return f"column {self.columns[bool(paths[0])]} names no file"
        source, *targets = (_entry(given_path(path), self.run) for path in paths)
        if source is None or source.kind != "file":
            return f"no file {shown(paths[0])!r}"
        return next(
            (f"{each} is no file" for each in targets if each and each.kind != "file"), None
        )


@dataclass
class _Doing(Writer):
    sink: ProcessFiles
    columns: list[str]
    run: RunContext
    pending: list[tuple[str, ...]] = field(default_factory=list)
    turn = Turn.CURSORS  # It cannot be taken back, and may move what the other steps have read.

    def write(self, rendered: pa.Table) -> None:
        self.pending += _paths(rendered, self.columns)

    def commit(self) -> None:
        for paths in dict.fromkeys(self.pending):
            path, *targets = map(given_path, paths)
            if (source := _entry(path, self.run)) is None:
                raise RunError(f"{shown(path)} is no longer there")
            is_done = all(self._copied(source, target) for target in targets)
            if is_done and self.sink.action != "copy":
                with failing("delete", path):
                    store_of(path, self.run).remove(source)

    def _copied(self, source: Entry, target: Path) -> bool:
        run, existing = self.run, self.sink.existing
        if _entry(target, run):
            if existing == "fail":
                raise RunError(f"{shown(target)} exists already; `existing` can replace or skip it")
            if existing == "skip" or self._is_same(source.path, target):
                return False
        with StagedFiles(run) as staged:
            file = staged.add(target, replace=existing == "replace")
            file.copy(source, store_of(source.path, run), moving=self.sink.action == "move")
        with failing("write", target):
            store_of(target, run).settle([target.parent])
        return True

    def _is_same(self, *paths: Path) -> bool:
        """Two spellings may name one file, which to replace and then delete would be to lose."""
        source, target = (str(store_of(path, self.run).identity(path)) for path in paths)
        if source != target and source.casefold() == target.casefold():
            raise RunError(f"{shown(source)} and {shown(target)} may be the same file")
        return source == target
