"""Find the columns of a source of text, and their types."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from typing import Any

import pyarrow as pa

from rowmill.connectors import guessing
from rowmill.connectors.guessing import Profile
from rowmill.model import conversion, schema
from rowmill.model.conversion import Declared
from rowmill.model.operations import Part
from rowmill.model.schema import REASON, TEXT

_SAMPLE_BYTES = 128 << 10


class TextFormat(ABC):
    """One kind of file, as batches of text with ORIGIN and, for unreadable records, REASON."""

    open_ended = False
    """Whether a record may lack columns, or bring new ones."""
    sample_rows: int | None = 1000
    """How many records the first guess is made from; None for all."""

    def names(self) -> list[str]:
        """The columns that are known before any record is read."""
        return []

    def known_types(self) -> Mapping[str, str]:
        """The types that the file itself states."""
        return {}

    @abstractmethod
    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        """Batches of about `size` bytes, with at least these columns, or all if None."""

    def profile(self, column: pa.ChunkedArray) -> Profile:
        return guessing.profile(column, guessing.TEXT_SHAPES)

    def plain(self, column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
        """A column as plain text, if the format has quoted it."""
        return column


class Survey:
    """What is known of a source's columns: first from a sample, and from all of it once settled."""

    def __init__(
        self, text: TextFormat, declared: Mapping[str, Declared], guess: bool, size: int
    ) -> None:
        self.text, self.guess, self.size = text, guess, size
        self.declared = {name.lower(): conversion.column(each) for name, each in declared.items()}
        self.spelling = {name.lower(): name for name in declared}
        self.profiles = {name: Profile() for name in text.names()}
        self._settling = threading.Lock()
        self.settled = not text.open_ended and not self._in_doubt()
        if not self.settled:
            self.settled = self._scan(None, min(size, _SAMPLE_BYTES), text.sample_rows)
        for name in declared:
            if text.open_ended or not self.profiles or not text.names():
                self.profiles.setdefault(schema.find(name, self.profiles) or name, Profile())
            schema.require(name, self.profiles)

    def is_guessed(self, name: str) -> bool:
        stated = name.lower() in self.declared or name in self.text.known_types()
        return self.guess and not stated

    def kinds(self) -> dict[str, str]:
        return {name: self.kind(name) for name in self.profiles}

    def kind(self, name: str) -> str:
        if name.lower() in self.declared:
            return self.declared[name.lower()].kind
        if not self.guess:
            return TEXT
        return self.text.known_types().get(name) or self.profiles[name].type

    def is_in_doubt(self, name: str) -> bool:
        return self.is_guessed(name) and not self.profiles[name].is_surely_text

    def _in_doubt(self) -> list[str]:
        return list(filter(self.is_in_doubt, self.profiles))

    def settle(self) -> None:
        with self._settling:
            if not self.settled and (self._in_doubt() or self.text.open_ended):
                self._scan(self._in_doubt(), self.size, None)
            self.settled = True

    def _scan(self, columns: list[str] | None, size: int, enough: int | None) -> bool:
        """Profile these columns, and any new ones, afresh. True if all the rows were seen."""
        final = {n: p for n, p in self.profiles.items() if columns is not None and n not in columns}
        found, rows, whole = {name: Profile() for name in self.profiles} | final, 0, True
        parts: Any = self.text.parts(None if self.text.open_ended else columns, size)
        with closing(parts):
            for part in parts:
                if enough and rows >= enough:
                    whole = False
                    break
                batch = part.load()
                rows += len(batch)
                if REASON in batch.column_names:
                    batch = batch.filter(batch[REASON].is_null())
                for name in batch.column_names:
                    if not schema.is_hidden(name):
                        found.setdefault(name, Profile())
                    if name in found and name not in final and self.is_guessed(name):
                        found[name] += self.text.profile(batch[name])
        self.profiles = found
        return whole

    def fits(self, name: str, column: pa.ChunkedArray, kind: str) -> bool:
        """Whether these values leave a column's guessed type as it is."""
        known, found = self.profiles[name], self.text.profile(column)
        if kind == TEXT:
            return found.type in (TEXT, schema.NOTHING)
        return (known + found).type == kind and (known + found).strays == known.strays
