"""How a source chooses its files: by name, by glob, by pattern, or from another stream."""

import re
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import pyarrow as pa
from pydantic import AfterValidator, Field

from rowmill.connectors import finding
from rowmill.connectors.stores import Entry, failing, store_of
from rowmill.model import batches, schema, sql
from rowmill.model.context import RunContext
from rowmill.model.errors import Absent, CheckError
from rowmill.model.locations import shown
from rowmill.model.operations import Part, Reader
from rowmill.model.options import Means, Options
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import ORDINAL
from rowmill.model.session import Types
from rowmill.model.step import Input, Source, step

_GIVEN = f"{schema.HIDDEN}given"

Chosen = dict[str, list[Entry]]
"""What each distinct path leads to."""


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is no regular expression: {error}") from None
    return text


Pattern = Annotated[str, AfterValidator(_pattern)]


class PathsFrom(Options):
    """Paths that another stream holds."""

    stream: Input
    """The stream, which is read whole first."""
    column: Annotated[str, Means("column", of="stream")] = "path"
    """Its column of paths. A null is passed over."""
    keep_columns: bool = False
    """Whether its columns come first in each row that a path leads to."""


@step
class ChoosesFiles(Source):
    path: Path | str | Annotated[list[Path | str], Field(min_length=1)] | PathsFrom
    """A file or a glob, here or at `s3://` or `sftp://`; a list; or `{stream, column}`."""
    _: KW_ONLY
    pattern: Pattern | None = None
    """Lets a path be a folder, and takes the files in it whose whole name matches this regex."""
    exclude: Pattern | None = None
    """A regex for the names in such a folder that are left out."""
    subfolders: bool = False
    """Whether the folders within such a folder are searched too."""
    missing: Literal["fail", "warn", "ignore"] = "fail"
    """What becomes of a path that leads to no file."""

    def given_paths(self, context: StepContext) -> tuple[list[str], Query | None]:
        """The paths in order, and any stream that is kept, with its paths in a hidden column."""
        source, run, name = self.path, context.run, context.owner.name
        if not isinstance(source, PathsFrom):
            paths = list(map(str, source if isinstance(source, list) else [source]))
            like = f", names like {self.pattern}" if self.pattern else ""
            run.paths[name] = ", ".join(map(shown, paths)) + like
            return paths, None
        rows = context.input(source.stream)
        rows = rows.compute({_GIVEN: sql.name(rows.text_column(source.column))})
        rows = rows.only(
            {name: name for name in (*(rows.columns if source.keep_columns else ()), _GIVEN)}
        )
        table = context.fetch(rows)
        kept = (
            context.scan(HeldRows(table, rows.types, run), counted=False)
            if source.keep_columns
            else None
        )
        return [path for path in table[_GIVEN].to_pylist() if path], kept

    def chosen(self, paths: list[str], context: StepContext) -> Chosen:
        def choose() -> Chosen:
            return {path: self._needed(path, context) for path in dict.fromkeys(paths)}

        found = context.run.memo.get((context.owner, "files", *paths), choose)
        context.run.chosen[context.owner.name] = [e for entries in found.values() for e in entries]
        return found

    def _needed(self, given: str, context: StepContext) -> list[Entry]:
        path, run = finding.given_path(given), context.run
        found = self.entries(path, run) if given else []
        if found or self.missing == "ignore":
            return found
        if finding.folder_at(path, run):
            error = Absent(f"no file in {shown(path)} is among those wanted")
        else:
            error = finding.absent(path, run)
        if self.missing == "fail":
            raise error
        run.say(context.owner.name, error.cause)
        return []

    def entries(self, path: Path, run: RunContext) -> list[Entry]:
        may_be_folder = self.pattern or self.exclude or self.subfolders
        if may_be_folder and finding.folder_at(path, run):
            return [each for each in self.within(path, run) if each.kind == "file"]
        return finding.files(path, run)

    def within(self, folder: Path, run: RunContext) -> list[Entry]:
        """The files and folders that have wanted names, in the order of their paths."""
        store = store_of(folder, run)
        with failing("read", folder):
            found = list(store.walk(folder) if self.subfolders else store.entries(folder))
        return sorted((each for each in found if self._wants(each.path.name)), key=str)

    def _wants(self, name: str) -> bool:
        if name.endswith(".rowmill") or (self.exclude and re.fullmatch(self.exclude, name)):
            return False
        return not self.pattern or bool(re.fullmatch(self.pattern, name))


def after_kept(kept: Query, links: list[tuple[str, str]], rows: Query, column: str) -> Query:
    """Each kept row before the rows of its files. `links` pairs a path with a value of `column`."""
    context = rows.context
    if both := [name for name in rows.columns if schema.find(name, kept.columns)]:
        raise CheckError(f"the stream of paths has a column {both[0]} already; rename it")
    given, found = ([link[side] for link in links] for side in (0, 1))
    table = pa.table({_GIVEN: batches.texts(given), column: batches.texts(found)})
    types = dict.fromkeys(table.column_names, schema.TEXT)
    linked = context.scan(HeldRows(table, types, context.run), counted=False)
    places = {f"{schema.HIDDEN}place_{n}": f"input_{n}.{ORDINAL}" for n in (1, 2, 3)}
    query = f"""
        SELECT input_1.* EXCLUDE ({ORDINAL}), input_3.* EXCLUDE ({ORDINAL}), {sql.aliased(places)}
        FROM input_1 JOIN input_2 USING ({_GIVEN}) JOIN input_3 USING ({column})
    """
    return context.gather([kept, linked, rows], query, ", ".join(places))


@dataclass
class HeldRows(Reader):
    """A table that a step has made while it was planned."""

    table: pa.Table
    types: Types
    run: RunContext

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        for start in range(0, len(self.table), self.run.batch_rows):
            yield Part(partial(self.table.slice, start, self.run.batch_rows))
