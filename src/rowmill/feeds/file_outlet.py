"""Rows to a feed's files: added at a recorded length, and sealed by a rename if they roll."""

import codecs
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors import file_sink
from rowmill.connectors.file_writing import PART, by_path
from rowmill.connectors.staging import STDOUT, claim
from rowmill.connectors.text_writer import TextFile, TextFileFormat, TextLayout, TextSink
from rowmill.feeds.outlets import Outlet, Parcel, Sender
from rowmill.feeds.source import FeedSource
from rowmill.feeds.store import Store
from rowmill.feeds.watching import Watch
from rowmill.feeds.written_files import File, files, length_of
from rowmill.model import batches, schema
from rowmill.model.errors import CheckError, RunError
from rowmill.model.locations import is_remote
from rowmill.model.memory import clock, microseconds
from rowmill.model.operations import Processor
from rowmill.model.options import each, seconds_of, size_of
from rowmill.model.origins import Origins
from rowmill.model.query import Query
from rowmill.model.schema import HIDDEN, ORIGIN, REASON
from rowmill.model.state import digest

_GROUP = "\1"
"""Where the group's name goes. No value that a path is made from can hold it."""
_INPUT = HIDDEN + "input_label"


@dataclass
class _Labelling(Processor):
    origins: Origins

    def process(self, batch: pa.Table) -> pa.Table:
        return batch.append_column(_INPUT, self.origins.labels(batch[ORIGIN]))


@dataclass
class _Encodable(Processor):
    """Gives a reason for each row that the file's encoding cannot hold."""

    layout: TextLayout
    encoding: str

    def process(self, batch: pa.Table) -> pa.Table:
        reasons = list(map(self._fault, self.layout.lines(batch).to_pylist()))
        return batches.put(batch, {REASON: batches.texts(reasons)})

    def _fault(self, line: str) -> str | None:
        try:
            line.encode(self.encoding)
        except UnicodeEncodeError as error:
            return f"{self.encoding} has no {line[error.start]!r}"
        return None


class FileOutlet(Outlet):
    def __init__(self, sink: TextSink, rows: Query, source: FeedSource) -> None:
        self.sink, self.name, rolls = sink, rows.context.owner.name, each(sink.roll)
        self.by_input = "input" in rolls
        self.most_bytes = min(filter(None, map(size_of, rolls)), default=None)
        times = [roll for roll in rolls if roll != "input" and not size_of(roll)]
        self.longest = min((microseconds(seconds_of(time)) for time in times), default=None)
        self.is_numbered = bool(self.most_bytes or self.longest or sink.rows_per_file)
        self.rolls = self.is_numbered or self.by_input
        run, template = rows.context.run, self._template(source)
        if "input" in file_sink.placeholders(template):
            rows = rows.apply(_Labelling(run.origins), [ORIGIN], {_INPUT: schema.TEXT})
        marks = {"group": _GROUP} | ({"part": PART} if self.is_numbered else {})
        rows, self.path = file_sink.path_of(rows, template, marks, {"input": _INPUT})
        rows, layout = sink.layout(file_sink.as_declared(rows, sink.columns))
        if layout.tail:
            raise CheckError("a feed cannot add to a file with a closing mark; write JSON Lines")
        if not codecs.lookup(sink.encoding).name.startswith("utf"):
            testing = _Encodable(layout, sink.encoding)
            rows = rows.apply(testing, layout.columns, {REASON: schema.TEXT}).reject()
        self.shape = digest(f"{template}\n{self.rolls}\n{layout.head}")
        self.form, self._head = TextFileFormat(sink, layout), layout.head
        run.paths[self.name] = str(sink.path)
        claim(Path(template), run, self.name)
        uses = [*layout.columns, *([self.path] if isinstance(self.path, str) else [])]
        self.attached(rows, [*uses, *([_INPUT] if self.by_input else [])])

    def _template(self, source: FeedSource) -> str:
        template = str(self.sink.path)
        if is_remote(template):
            raise CheckError("a feed's files must be on this machine, or mounted on it")
        if Path(template) == STDOUT:
            if self.rolls:
                raise CheckError("standard output cannot roll")
            return template
        if self.by_input and not source.judges:
            raise CheckError("a partition never ends, so roll by size or by time")
        for name, is_needed in {"input": self.by_input, "part": self.is_numbered}.items():
            template = file_sink.with_placeholder(template, name) if is_needed else template
        names, grouping = file_sink.placeholders(template), source.grouping
        is_own = "group" in names or ("input" in names and not grouping.by)
        if len(grouping.names) > 1 and not is_own:
            raise CheckError("each group writes files of its own, so put {group} in the path")
        if isinstance(source, Watch) and source.would_read(Path(template)):
            raise CheckError("the feed would read its own output; write to another folder")
        return template

    def render(self, rows: pa.Table) -> list[tuple[str, str | None, pa.Array]]:
        groups = by_path(self.form, self.path, rows)
        inputs: list[Any] = [None] * len(groups)
        if self.by_input:
            paths = batches.texts([path for path, _ in groups])
            inputs = rows[_INPUT].take(pc.index_in(paths, rows[str(self.path)])).to_pylist()
        return [(path, label, lines) for (path, lines), label in zip(groups, inputs, strict=True)]

    def pack(
        self, rendered: Any, sender: Sender, ended: Collection[str], *, closing: bool
    ) -> Iterator[Parcel]:
        store, now, added = sender.store, clock(), set()
        for path, label, lines in rendered or ():
            if self.path == STDOUT:
                head, self._head = self._head, ""
                yield Parcel({"path": path}, head.encode() + batches.text_bytes(lines))
                continue
            file = self._file(store, str(Path(path.replace(_GROUP, sender.name)).absolute()))
            file.input = label
            yield from self._added(file, lines, now)
            file.save(store)
            added.add(file.path)
        for file in files(store, "step = ? AND hidden AND rows", self.name):
            is_old = self.longest is not None and now - file.since >= self.longest
            if file.input in ended or is_old or closing:
                if file.path not in added:
                    file.check(store)
                yield file.sealed()
                file.save(store)

    def _file(self, store: Store, path: str) -> File:
        file, *_ = *files(store, "path = ?", path), File(self.name, path, self.rolls)
        if file.step != self.name:
            raise RunError(f"step {file.step!r} also writes {file.target}; change one of the paths")
        file = file if file.hidden == self.rolls else File(self.name, path, self.rolls)
        file.check(store)
        if not (file.rows or file.hidden):
            file.length = length_of(file.place)
        return file

    def _added(self, file: File, lines: pa.Array, now: int) -> Iterator[Parcel]:
        while len(lines):
            while self.rolls and not file.rows and (file.target.exists() or file.place.exists()):
                file.part += 1  # No file is ever replaced.
            sizes = file.size + np.cumsum(batches.numbers(pc.binary_length(lines).cast(pa.int64())))
            room = self.sink.rows_per_file - file.rows if self.sink.rows_per_file else len(lines)
            room = min(room, len(lines), 1 + int(sizes.searchsorted(self.most_bytes or np.inf)))
            data = io.BytesIO()
            text = TextFile(data.write, file.target, self.sink, self.form.layout)
            text.begin(file.place, trusted=file.rows > 0 and file.shape == self.shape)
            text.write(lines.slice(0, room))
            text.finish()
            yield Parcel({"path": str(file.place), "at": file.length}, data.getvalue())
            file.shape = self.shape
            file.since = file.since if file.rows and self.rolls else now
            file.length, file.rows = file.length + data.tell(), file.rows + room
            file.size, lines = int(sizes[room - 1]), lines.slice(room)
            is_large = self.most_bytes is not None and file.size >= self.most_bytes
            if is_large or file.rows == self.sink.rows_per_file:
                yield file.sealed()
