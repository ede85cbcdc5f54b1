"""A feed's files: each is added to at a recorded length, and one that rolls is sealed by rename."""

import io
import json
import os
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors import file_sink
from rowmill.connectors.file_sink import PART
from rowmill.connectors.staging import STDOUT, claim
from rowmill.connectors.stores import LOCAL
from rowmill.connectors.text_writer import TextFile, TextFileFormat, TextSink
from rowmill.feeds.outlets import Halt, Outlet, Parcel, Sender
from rowmill.feeds.source import FeedSource
from rowmill.feeds.store import Store, sync
from rowmill.model import batches, schema
from rowmill.model.errors import CheckError, RunError
from rowmill.model.locations import is_remote
from rowmill.model.memory import clock, microseconds
from rowmill.model.operations import Processor
from rowmill.model.options import each, seconds_of, size_of
from rowmill.model.origins import Origins
from rowmill.model.query import Query
from rowmill.model.schema import HIDDEN, ORIGIN

_GROUP = "\1"
"""Where the group's name goes. No value that a path is made from can hold it."""
_INPUT = HIDDEN + "input_label"


@dataclass
class _File:
    step: str
    path: str
    """With PART where its number goes."""
    input: str | None = None
    part: int = 1
    length: int = 0
    """The bytes that have been packed for it."""
    rows: int = 0
    size: int = 0
    """The bytes of its rows as UTF-8, which do not depend on how they were batched."""
    since: int = 0
    hidden: bool = False
    """Whether it waits under another name until it is sealed."""

    @property
    def target(self) -> Path:
        return Path(self.path.replace(PART, f"{self.part:06}"))

    @property
    def place(self) -> Path:
        """Where its rows go."""
        return self.target.with_name(f".{self.target.name}.open") if self.hidden else self.target

    def sealed(self) -> Parcel:
        parcel = Parcel({"path": str(self.place), "as": str(self.target)})
        self.part, self.length, self.rows, self.size = self.part + 1, 0, 0, 0
        return parcel


_COLUMNS = ", ".join(field.name for field in fields(_File))


@dataclass
class _Labelling(Processor):
    origins: Origins

    def process(self, batch: pa.Table) -> pa.Table:
        return batch.append_column(_INPUT, self.origins.labels(batch[ORIGIN]))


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
        if (
            len(grouping.names) > 1
            and "group" not in names
            and (grouping.by or "input" not in names)
        ):
            raise CheckError("each group writes files of its own, so put {group} in the path")
        return template

    def render(self, rows: pa.Table) -> list[tuple[str, str | None, pa.Array]]:
        groups = file_sink.by_path(self.form, self.path, rows)
        inputs: list[Any] = [None] * len(groups)
        if self.by_input:
            paths = batches.texts([path for path, _ in groups])
            inputs = rows[_INPUT].take(pc.index_in(paths, rows[str(self.path)])).to_pylist()
        return [(path, label, lines) for (path, lines), label in zip(groups, inputs, strict=True)]

    def pack(
        self, rendered: Any, sender: Sender, ended: Collection[str], *, closing: bool
    ) -> Iterator[Parcel]:
        store, now = sender.store, clock()
        for path, label, lines in rendered or ():
            if self.path == STDOUT:
                head, self._head = self._head, ""
                yield Parcel({"path": path}, head.encode() + batches.text_bytes(lines))
                continue
            file = self._file(store, str(Path(path.replace(_GROUP, sender.name)).absolute()))
            file.input = label
            yield from self._added(file, lines, now)
            _save(store, file)
        for file in _files(store, "step = ? AND hidden AND rows", self.name):
            is_old = self.longest is not None and now - file.since >= self.longest
            if file.input in ended or is_old or closing:
                yield file.sealed()
                _save(store, file)

    def _file(self, store: Store, path: str) -> _File:
        """As it was left. Every parcel so far has been delivered, so the disk must agree."""
        known = _files(store, "step = ? AND path = ? AND hidden = ?", self.name, path, self.rolls)
        file = known[0] if known else _File(self.name, path, hidden=self.rolls)
        if not (file.rows or file.hidden):
            file.length = _length(file.place)
        if file.rows and (found := _length(file.place)) != file.length:
            raise _changed(file.place, found, file.length, self.name)
        return file

    def _added(self, file: _File, lines: pa.Array, now: int) -> Iterator[Parcel]:
        while len(lines):
            if self.rolls and not file.rows:
                self._open(file)
            sizes = file.size + np.cumsum(batches.numbers(pc.binary_length(lines).cast(pa.int64())))
            room = self.sink.rows_per_file - file.rows if self.sink.rows_per_file else len(lines)
            room = min(room, len(lines), 1 + int(sizes.searchsorted(self.most_bytes or np.inf)))
            data = io.BytesIO()
            text = TextFile(data.write, file.target, self.sink, self.form.layout)
            text.begin(file.place, trusted=file.rows > 0)
            text.write(lines.slice(0, room))
            text.finish()
            yield Parcel({"path": str(file.place), "at": file.length}, data.getvalue())
            file.since = file.since if file.rows and self.rolls else now
            file.length, file.rows = file.length + data.tell(), file.rows + room
            file.size, lines = int(sizes[room - 1]), lines.slice(room)
            is_large = self.most_bytes is not None and file.size >= self.most_bytes
            if is_large or file.rows == self.sink.rows_per_file:
                yield file.sealed()

    def _open(self, file: _File) -> None:
        """No file is ever replaced."""
        for file.part in count(file.part):  # noqa: B020
            if not (file.target.exists() or file.place.exists()):
                return
            if not self.is_numbered:
                raise RunError(f"{file.target} is there already; move it away")


def _files(store: Store, condition: str, *values: object) -> list[_File]:
    query = f"SELECT {_COLUMNS} FROM files WHERE {condition}"
    return [_File(*row) for row in store.rows(query, *values)]


def strays(store: Store, outlets: Mapping[str, Outlet]) -> Iterator[tuple[str, Parcel]]:
    """Seal the open files of sinks that have since been removed, or no longer roll."""
    for file in _files(store, "hidden AND rows"):
        outlet = outlets.get(file.step)
        if not (isinstance(outlet, FileOutlet) and outlet.rolls):
            yield file.step, file.sealed()
            _save(store, file)


def remeasure(store: Store, step: str) -> None:
    """Take a sink's files as they are now, and have what is still to be added follow that."""
    coming = Counter[str]()
    waiting = "SELECT id, label, length(data) FROM outbox WHERE step = ?"
    for number, text, length in store.rows(waiting, step):
        if "at" in (label := json.loads(text)):
            label["at"], coming[label["path"]] = _length(Path(label["path"])), length
            store.rows("UPDATE outbox SET label = ? WHERE id = ?", json.dumps(label), number)
    for file in _files(store, "step = ?", step):
        file.length = _length(file.place) + coming[str(file.place)]
        if not (file.length and file.hidden):
            file.rows = file.size = 0
        _save(store, file)


def _save(store: Store, file: _File) -> None:
    if file.rows or PART in file.path:
        store.put("files", vars(file))
    else:
        store.rows("DELETE FROM files WHERE step = ? AND path = ?", file.step, file.path)


def _length(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _changed(path: Path, found: int, expected: int, step: str) -> Halt:
    return Halt(
        f"{path} has {found:,} bytes, but the feed had written {expected:,}; put it back as it "
        f"was, or carry on from what is there with: rowmill state reset STATE {step}"
    )


def deliver(parcel: Parcel, step: str) -> None:
    path, start = Path(parcel.label["path"]), parcel.label.get("at")
    if path == STDOUT:
        sys.stdout.buffer.write(parcel.data)
        sys.stdout.flush()
    elif start is None:
        if path.exists():
            path.rename(parcel.label["as"])
        sync(path.parent)
    elif start <= (found := _length(path)) <= start + len(parcel.data):
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
            file.seek(start)
            file.write(parcel.data)
        sync(path)
        LOCAL.settle([] if start else [path.parent])
    else:
        raise _changed(path, found, start, step)
