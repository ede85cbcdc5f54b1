"""What every step that writes files has in common: names made from columns, and splitting."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.connectors.finding import given_path
from rowmill.connectors.staging import (
    STDOUT,
    StagedFile,
    StagedFiles,
    StagingWriter,
    claim,
    turn_of,
)
from rowmill.model import batches, conversion, sql
from rowmill.model.context import RunContext
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, RunError
from rowmill.model.locations import RemotePath, location, shown
from rowmill.model.options import (
    COLUMN_PLACEHOLDER,
    NAMES_COLUMNS,
    ColumnName,
    Positive,
    unescape_braces,
)
from rowmill.model.query import Query
from rowmill.model.step import Sink, step, write_with

_LONGEST_NAME = 200
"""File systems allow 255 bytes, and a name may yet gain a group and a number."""
_WHOLE = re.compile(r"\{([^{}]+):path\}")
PART = "\0"
"""Where a file's number goes. No path can hold it."""


class OpenFile(ABC):
    """A file of some format that is being written."""

    @abstractmethod
    def write(self, rows: Any) -> None: ...

    @abstractmethod
    def finish(self) -> None: ...


class FileFormat(ABC):
    columns: list[str]
    """The columns that `render` reads."""
    append = False

    @abstractmethod
    def render(self, batch: pa.Table) -> Any:
        """An array or a table, with an item for each row."""

    @abstractmethod
    def open(self, file: StagedFile) -> OpenFile: ...


def as_declared(rows: Query, declared: Mapping[str, Declared]) -> Query:
    """The rows in the declared types; and in the declared order, if that covers every column."""
    targets = {
        name: (rows.column(name), conversion.column(each)) for name, each in declared.items()
    }
    rows = rows.convert(targets)
    return rows.select(list(declared)) if len(declared) == len(rows.columns) else rows


@step
class FileSink(Sink):
    path: Annotated[Path | str, NAMES_COLUMNS]
    """A file, a URL, or `-` for standard output. `{column}` in it makes a file for each value."""
    _: KW_ONLY
    columns: dict[ColumnName, Declared] = Field(default_factory=dict)
    """Types and formats by column name. A value that does not fit rejects its row."""
    rows_per_file: Positive | None = None
    """Start a new file after this many rows. Its number replaces `{part}`, or ends its name."""
    skip_empty: bool = False
    """Whether no file is written, and an earlier one stays, if there are no rows."""

    @abstractmethod
    def file_format(self, rows: Query) -> tuple[Query, FileFormat]: ...

    def write(self, rows: Query) -> None:
        root, template = _from_root(given_path(self.path))
        if self.rows_per_file and Path(self.path) == STDOUT:
            raise CheckError("standard output cannot be split by `rows_per_file`")
        # A look at the rows of a feed plans its sinks too.
        marks = {} if rows.context.writes else {name: name for name in ("group", "input", "part")}
        from_zero = "part:0" in placeholders(template)
        if self.rows_per_file:
            template = template if from_zero else with_placeholder(template, "part")
            marks |= {"part": PART, "part:0": PART}
        rows, path = path_of(rows, template, marks)
        rows, form = self.file_format(as_declared(rows, self.columns))
        run, name = rows.context.run, rows.context.owner.name
        run.paths[name] = shown(self.path)
        naming = _Naming(root, 0 if from_zero else 1, bool(_WHOLE.match(template)))
        if isinstance(path, Path):
            claim(naming.target(str(path), naming.first), run, name)
        columns = dict.fromkeys([*form.columns, *([path] if isinstance(path, str) else [])])
        writer = _FileWriter(form, naming, path, self, run, name)
        write_with(writer, rows, list(columns))


def placeholders(template: str) -> list[str]:
    return list(filter(None, COLUMN_PLACEHOLDER.findall(template)))


def with_placeholder(template: str, name: str) -> str:
    """The template, with this at the end of the file's name unless it has it already."""
    if name in placeholders(template):
        return template
    return re.sub(r"(\.\w+(\.gz)?)?$", rf"_{{{name}}}\g<0>", template, count=1)


def path_of(
    rows: Query, template: str, marks: Mapping[str, str], aliases: Mapping[str, str] = {}
) -> tuple[Query, Path | str]:
    """The path, or the column that holds each row's.

    A placeholder becomes its text in `marks`, or the value of the column that it names.
    """
    if control := re.search(r"[\x01-\x1f]", template):
        fix = "write / between folders, as \\ starts an escape within double quotes"
        raise CheckError(f"the path holds the control character {control[0]!r}; {fix}")
    fixed, pieces, complaints, end = "", [], [], 0
    if (whole := _WHOLE.match(template)) and not rows.is_endless:
        given, held = rows.text_column(whole[1]), rows.context.hidden("path")
        rows = rows.compute({held: sql.name(given)}).without([given])
        empty = sql.literal(f"column {given} names no file")
        pieces, end = [sql.name(held)], whole.end()
        complaints = [f"CASE WHEN coalesce({pieces[0]}, '') = '' THEN {empty} END"]
    template, end = with_time(template[end:], rows), 0
    for found in COLUMN_PLACEHOLDER.finditer(template):
        fixed, end = fixed + template[end : found.start()], found.end()
        if found[1] is None or found[1] in marks:
            fixed += found[0][0] if found[1] is None else marks[found[1]]
            continue
        column = aliases.get(found[1]) or rows.column(found[1])
        value = conversion.to_text(sql.name(column), rows.types[column])
        pieces += [sql.literal(fixed), value]
        complaints.append(_unfit_for_a_name(found[1] if found[1] in aliases else column, value))
        fixed = ""
    fixed += template[end:]
    if not pieces:
        return rows, Path(fixed)
    column = rows.context.hidden("path")
    rows = rows.compute({column: f"concat({', '.join(pieces)}, {sql.literal(fixed)})"})
    return rows.reject(f"coalesce({', '.join(complaints)}, {_too_long(column)})"), column


def with_time(template: str, rows: Query) -> str:
    """With the start of the run, by this machine's clock, in place of such as `{now:%Y%m%d}`."""

    def filled(found: re.Match[str]) -> str:
        if not (found[1] or "").startswith("now:") or rows.is_endless:
            return found[0]
        now = rows.context.bindings.now.astimezone()
        return now.strftime(found[1][4:].replace("%g", f"{now.microsecond // 1000:03}"))

    return COLUMN_PLACEHOLDER.sub(filled, template)


def _too_long(path: str) -> str:
    longest = f"list_max([strlen(name) for name in string_split({path}, '/')])"
    reason = f"'a name in its path would have more than {_LONGEST_NAME} bytes'"
    if_so = f"CASE WHEN {longest} > {_LONGEST_NAME} THEN {reason} END"
    return f"CASE WHEN strlen({path}) > {_LONGEST_NAME} THEN {if_so} END"


def by_path(form: FileFormat, path: Path | str, batch: pa.Table) -> list[tuple[str, Any]]:
    """The rendered rows of each path, for what `path_of` gave."""
    rendered = form.render(batch)
    if isinstance(path, Path):
        return [(str(path), rendered)]
    paths = batches.whole(batch[path]).dictionary_encode()
    rendered = rendered.take(pc.sort_indices(paths.indices))
    groups, start = [], 0
    for name, count in zip(paths.dictionary, pc.value_counts(paths.indices), strict=True):
        groups.append((name.as_py(), rendered.slice(start, count["counts"].as_py())))
        start += len(groups[-1][1])
    return groups


def _from_root(path: Path) -> tuple[Path, str]:
    """The server, which no row may choose and whose password SQL must not hold, and the rest."""
    if not isinstance(path, RemotePath):
        return Path(), str(path)
    root = location(unescape_braces("/".join(path.parts[:2])) + "/")
    if "{" in shown(root):
        raise CheckError("a server or a bucket cannot be made from columns")
    return root, "/".join(path.parts[2:])


@dataclass(frozen=True)
class _Naming:
    root: Path
    first: int
    """The number of a path's first file."""
    is_whole: bool
    """Whether a column gives all of the path, which may then be a URL."""

    def target(self, path: str, number: int) -> Path:
        numbered = path.replace(PART, str(number))
        return given_path(numbered) if self.is_whole else self.root / numbered


def _unfit_for_a_name(column: str, value: str) -> str:
    return f"""
        CASE WHEN coalesce(regexp_matches({value}, '^\\.*$|[/\\\\\\x00-\\x1f]'), true)
        THEN {sql.literal(f"column {column}: ")} || {sql.shown(value)}
             || ' cannot be in a file name' END
    """


@dataclass
class _Current:
    """The file that the rows of one path are going to."""

    file: OpenFile
    number: int
    rows: int = 0


class _FileWriter(StagingWriter):
    def __init__(
        self,
        form: FileFormat,
        naming: _Naming,
        path: Path | str,
        sink: FileSink,
        run: RunContext,
        step: str,
    ) -> None:
        self.form, self.path, self.run, self.step = form, path, run, step
        self.limit, self.skip_empty = sink.rows_per_file, sink.skip_empty
        self.current: dict[str, _Current] = {}
        self.naming, self.turn, self.staged = naming, turn_of(naming.root), StagedFiles(run)
        self.targets: set[Path] = set()

    def render(self, batch: pa.Table) -> list[tuple[str, Any]]:
        return by_path(self.form, self.path, batch)

    def write(self, rendered: list[tuple[str, Any]]) -> None:
        for path, rows in rendered:
            while len(rows):
                current = self.current.get(path)
                if current is None or current.rows == self.limit:
                    current = self._start(path)
                room = self.limit - current.rows if self.limit else len(rows)
                current.file.write(rows.slice(0, room))
                current.rows += min(room, len(rows))
                rows = rows.slice(min(room, len(rows)))

    def _start(self, path: str) -> _Current:
        if earlier := self.current.get(path):
            earlier.file.finish()
        number = earlier.number + 1 if earlier else self.naming.first
        target = self.naming.target(path, number)
        if target == STDOUT and not isinstance(self.path, Path):
            target = target.absolute()  # A value names a file, whatever it is.
        claim(target, self.run, self.step)
        if target in self.targets:
            raise RunError(f"two groups of rows would both go to {shown(target)}; change the path")
        self.targets.add(target)
        file = self.staged.add(target, append=self.form.append)
        self.current[path] = _Current(self.form.open(file), number)
        return self.current[path]

    def prepare(self) -> None:
        if isinstance(self.path, Path) and not (self.current or self.skip_empty):
            self._start(str(self.path))
        for current in self.current.values():
            current.file.finish()
        self.staged.prepare()
