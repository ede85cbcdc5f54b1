"""A feed's files as its state records them, and what a parcel does to one."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from rowmill.connectors.file_writing import PART
from rowmill.connectors.staging import STDOUT
from rowmill.connectors.stores import LOCAL
from rowmill.feeds.ledger import tagged
from rowmill.feeds.outlets import Halt, Parcel
from rowmill.feeds.store import Store, sync


@dataclass
class File:
    step: str
    path: str
    """With PART where its number goes."""
    hidden: bool
    """Whether it waits under another name until it is sealed."""
    shape: str = ""
    """A digest of the sink's path and header when rows were last added."""
    input: str | None = None
    part: int = 1
    length: int = 0
    """The bytes that have been packed for it."""
    rows: int = 0
    size: int = 0
    """The bytes of its rows as UTF-8, which do not depend on how they were batched."""
    since: int = 0

    @property
    def target(self) -> Path:
        if PART in self.path:
            return Path(self.path.replace(PART, f"{self.part:06}"))
        path = Path(self.path)
        return path if self.part == 1 else path.with_name(tagged(path.name, self.part))

    @property
    def place(self) -> Path:
        """Where its rows go."""
        return self.target.with_name(f".{self.target.name}.open") if self.hidden else self.target

    def check(self, store: Store) -> None:
        """For when every parcel so far has been delivered."""
        if self.rows and length_of(self.place) != self.length:
            raise _changed(self.place, self.length, store, self.step)

    def sealed(self) -> Parcel:
        parcel = Parcel({"path": str(self.place), "as": str(self.target)})
        self.part, self.length, self.rows, self.size = self.part + 1, 0, 0, 0
        return parcel

    def save(self, store: Store) -> None:
        if self.rows or PART in self.path:
            store.put("files", vars(self))
        else:
            store.rows("DELETE FROM files WHERE step = ? AND path = ?", self.step, self.path)


def files(store: Store, condition: str, *values: object) -> list[File]:
    columns = ", ".join(field.name for field in fields(File))
    return [
        File(*row) for row in store.rows(f"SELECT {columns} FROM files WHERE {condition}", *values)
    ]


def length_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def strays(store: Store, shapes: Mapping[str, str]) -> Iterator[tuple[str, Parcel]]:
    """Seal the open files of sinks that have been removed or edited, and forget those removed."""
    for file in files(store, "true"):
        if file.hidden and file.rows and file.shape != shapes.get(file.step):
            yield file.step, file.sealed()
            file.save(store)
        if file.step not in shapes:
            store.rows("DELETE FROM files WHERE step = ?", file.step)


def remeasure(store: Store, step: str) -> None:
    """Take a sink's files as they are now, and have what is still to be added follow that."""
    coming = Counter[str]()
    waiting = "SELECT id, label, length(data) FROM outbox WHERE step = ?"
    for number, text, length in store.rows(waiting, step):
        if "at" in (label := json.loads(text)):
            label["at"], coming[label["path"]] = length_of(Path(label["path"])), length
            store.rows("UPDATE outbox SET label = ? WHERE id = ?", json.dumps(label), number)
    for file in files(store, "step = ?", step):
        file.length = length_of(file.place) + coming[str(file.place)]
        if not (file.length and file.hidden):
            file.rows = file.size = 0
        file.save(store)


def _changed(path: Path, expected: int, store: Store, step: str) -> Halt:
    found = f"has {length_of(path):,} bytes" if path.exists() else "is gone"
    return Halt(
        f"{path} {found}, but the feed had written {expected:,}; put it back as it was, "
        f"or carry on from what is there with: {store.reset_command(step)}"
    )


def deliver(parcel: Parcel, store: Store, step: str) -> None:
    path, start = Path(parcel.label["path"]), parcel.label.get("at")
    if path == STDOUT:
        sys.stdout.buffer.write(parcel.data)
        sys.stdout.flush()
    elif start is None:
        if path.exists():
            path.rename(parcel.label["as"])
            sync(path.parent)
    elif start <= length_of(path) <= start + len(parcel.data):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        with path.open("r+b") as file:
            file.seek(start)
            file.write(parcel.data)
        sync(path)
        LOCAL.settle([] if start else [path.parent])
    else:
        raise _changed(path, start, store, step)
