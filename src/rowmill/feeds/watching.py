"""A folder as the source of a feed."""

import glob
import re
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from rowmill.feeds.decoding import Decoder, Unreadable
from rowmill.feeds.listing import Listing
from rowmill.feeds.source import FeedSource
from rowmill.model.errors import Absent, CheckError, RunError
from rowmill.model.options import Count, Duration
from rowmill.model.query import Query, StepContext
from rowmill.model.step import step

if TYPE_CHECKING:
    from rowmill.feeds.intake import Intake, Reading


@step
class Watch(FeedSource):
    """Read the files that arrive in a folder, each once, and move them to an archive.

    A flow with this source is a feed: see Feeds in the manual. A file is set aside whole if it
    cannot be read, or has more rejects here than `max_rejects`.

    >>> Path("inbox").mkdir()
    >>> _ = Path("inbox/monday.csv").write_text("id,amount\\n7,1.50\\n")
    >>> sales = Watch("inbox/*.csv", columns={"id": "integer"}, state="state", settle=0)
    >>> run(sales >> WriteJson("ids.jsonl"), once=True).written
    {'write_json': 1}
    >>> Path("inbox/archive/monday.csv").exists()
    True
    """

    judges = True

    path: Path | str
    """The folder, or a glob of names in it such as `inbox/*.csv`. `.gz` is unpacked."""
    _: KW_ONLY
    order: Literal["name", "time"] = "name"
    """Whether files are read in order of their names, or of when they were last written."""
    order_key: str | None = None
    """A regular expression whose first group finds what a name is sorted by, such as its date."""
    settle: Duration = 1
    """A file is complete once its size and time have not changed for this long."""
    marker: str | None = None
    """Or once a marker is there: with `.done`, `a.csv.done` or `a.done` for `a.csv`."""
    repeats: Duration = 604_800
    """For how long a file with the name of one that was read is a duplicate. 0 lets names recur."""
    archive: Path | str | None = None
    """Where files go when they have been read. By default `archive` in the folder."""
    failed: Path | str | None = None
    """Where files go that are set aside. By default `failed` in the archive."""
    duplicates: Path | str | None = None
    """Where duplicates go. By default `duplicates` in the archive."""
    header: bool | None = None
    """Whether the first record names the columns. By default it does in csv without `layouts`."""
    skip: Count | None = None
    """Lines to skip at the start of each file. By default, any title above a header."""
    footer: Count | None = None
    """Lines to skip at the end of each file. By default none, but a last `Total` is rejected."""

    def validate(self) -> None:
        super().validate()
        if glob.has_magic(str(self.folder)) and not self.folder.is_dir():
            raise CheckError("a feed watches one folder, so only the files' names may be a glob")
        if self.order_key and self.order != "name":
            raise CheckError("`order_key` is for the order by name")
        try:
            if self.order_key and not re.compile(self.order_key).groups:
                raise CheckError("`order_key` needs brackets around what to sort by")
        except re.error as error:
            raise CheckError(f"`order_key` is no regular expression: {error}") from None
        for name, folder in self.destinations.items():
            if folder.resolve() == self.folder.resolve():
                raise CheckError(f"files that are {name} must leave the folder that is watched")

    @property
    def _is_folder(self) -> bool:
        path = Path(self.path)
        return path.is_dir() or not (glob.has_magic(path.name) or path.suffix)

    @property
    def folder(self) -> Path:
        return Path(self.path) if self._is_folder else Path(self.path).parent

    @property
    def pattern(self) -> str:
        return "*" if self._is_folder else Path(self.path).name

    @property
    def destinations(self) -> dict[str, Path]:
        """By the outcome in the ledger."""
        archive = Path(self.archive or self.folder / "archive")
        return {
            "failed": Path(self.failed or archive / "failed"),
            "read": archive,
            "duplicate": Path(self.duplicates or archive / "duplicates"),
        }

    def listing(self) -> Listing:
        key = re.compile(self.order_key) if self.order_key else None
        return Listing(self.folder, self.pattern, self.order == "time", key, self.marker)

    def would_read(self, path: Path) -> bool:
        return path.parent.resolve() == self.folder.resolve() and self.listing().is_input(path.name)

    def format_defaults(self) -> Mapping[str, Any]:
        return {"format": "csv", "path": self.pattern}

    def read(self, context: StepContext) -> Query:
        if not self.folder.is_dir():
            raise Absent(f"no folder {str(self.folder)!r}")
        context.run.paths[context.owner.name] = str(self.path)
        return super().read(context)

    def intake(self, reading: "Reading") -> "Intake":
        from rowmill.feeds.inbox import Inbox

        return Inbox(self, reading)

    def waiting(self, decoder: Decoder) -> Iterator[tuple[str, pa.Table]]:
        for file in self.listing().files():
            try:
                yield from ((file.shown, piece.decode()) for piece in decoder.pieces(file.input))
            except Unreadable as error:
                raise RunError(str(error)) from None
