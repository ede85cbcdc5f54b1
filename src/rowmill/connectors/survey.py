"""Find the columns of a source of text, and their types."""

import copy
import threading
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from typing import Any

import pyarrow as pa

from rowmill.connectors.file_source import InputFile
from rowmill.connectors.guessing import Profile
from rowmill.connectors.rewriting import Misleading, Rewriter, is_open, may_mislead
from rowmill.connectors.text_format import SAMPLE_BYTES, TextFormat, sound
from rowmill.model import conversion, schema
from rowmill.model.context import RunContext
from rowmill.model.conversion import Declared
from rowmill.model.operations import Reach, Retyped
from rowmill.model.schema import TEXT


class Survey:
    """What is known of a source's columns: first from a sample, and from all of it once settled."""

    def __init__(
        self,
        text: TextFormat,
        declared: Mapping[str, Declared],
        guess: bool,
        size: int,
        rewriter_of: Callable[[pa.Table], Rewriter] | None = None,
        run: RunContext | None = None,
    ) -> None:
        """Numbers and dates that are not plain are read by the rewriter of each batch's file."""
        self.rewriter_of, self._run = rewriter_of, run
        self.misleading: set[str] = set()
        """Guessed columns that stay text, as their numbers could mean two things."""
        self.text, self.guess, self.size = text, guess, size
        self.declared = {name.lower(): conversion.column(each) for name, each in declared.items()}
        self.spelling = {name.lower(): name for name in declared}
        self.profiles = {name: Profile() for name in text.names()}
        self._settling, self._is_whole = threading.Lock(), True
        self.settled = not text.open_ended and not self._in_doubt()
        if not self.settled:
            self.settled = self._scan(None, min(size, SAMPLE_BYTES), text.sample_rows)
        for name in declared:
            if text.open_ended or not self.profiles or not text.names():
                self.profiles.setdefault(schema.find(name, self.profiles) or name, Profile())
            schema.require(name, self.profiles)

    def is_guessed(self, name: str) -> bool:
        stated = name.lower() in self.declared or name in self.text.known_types()
        return self.guess and not stated and name != self.text.counter

    def kinds(self) -> dict[str, str]:
        return {name: self.kind(name) for name in self.profiles}

    def kind(self, name: str) -> str:
        if name.lower() in self.declared:
            return self.declared[name.lower()].kind
        if name == self.text.counter:
            return schema.INTEGER
        if not self.guess or name in self.misleading:
            return TEXT
        return self.text.known_types().get(name) or self.profiles[name].type

    def is_in_doubt(self, name: str) -> bool:
        return self.is_guessed(name) and not self.profiles[name].is_surely_text

    def _in_doubt(self) -> list[str]:
        return list(filter(self.is_in_doubt, self.profiles))

    def narrowed(self, files: list[InputFile]) -> "Survey":
        """For part of the source, which can raise a doubt but cannot settle one."""
        part = copy.copy(self)
        part.text, part._is_whole = copy.copy(self.text), False
        part.text.files = files
        return part

    def settle(self) -> None:
        if not (self._is_whole or self.settled):
            raise Retyped
        with self._settling:
            if not self.settled and (self._in_doubt() or self.text.open_ended):
                self._scan_all(self._in_doubt())
            self.settled = True

    def _scan_all(self, columns: list[str]) -> None:
        """On a cluster each share is profiled apart, and the profiles are added up."""
        run = self._run
        if not (run and run.cluster) or self.text.reach is Reach.HOME:
            self._scan(columns, self.size, None)
            return
        spread = partial(run.cluster.spread, run.stopping)
        size = run.cluster.share_of(sum(file.size for file in self.text.files), self.size)
        final = {name: each for name, each in self.profiles.items() if name not in columns}
        found = {name: Profile() for name in self.profiles}
        for profiles, misleading in spread(
            partial(self._of_share, columns), self.text.shares(size, spread)
        ):
            self.misleading |= misleading
            for name, profile in profiles.items():
                found[name] = found.get(name, Profile()) + profile
        self.profiles = found | final

    def _of_share(
        self, columns: list[str], files: list[InputFile]
    ) -> tuple[dict[str, Profile], set[str]]:
        part = self.narrowed(files)
        part._scan(columns, self.size, None)
        return part.profiles, part.misleading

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
                for name, texts in sound(batch).items():
                    found.setdefault(name, Profile())
                    if name not in final and self.is_guessed(name):
                        found[name] += self._profile(name, texts, batch)
        self.profiles = found
        return whole

    def _profile(self, name: str, texts: pa.ChunkedArray, batch: pa.Table) -> Profile:
        found = self.text.profile(texts)
        if found.shapes["other"] or found.shapes["code"] or may_mislead(texts, found.type):
            plain = self.rewritten(name, batch, texts)
            return found if plain is texts else self.text.profile(plain)
        return found

    def rewritten(self, name: str, batch: pa.Table, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        """A batch's column with its numbers or dates in plain form, if its file settles them."""
        target = self.declared.get(name.lower())
        if not self.rewriter_of or not batch or name not in batch.column_names:
            return texts
        if target:
            may = is_open(target) and self.text.holds_text(name, batch[name])
            return self.rewriter_of(batch).plain(name, texts, target.kind) if may else texts
        if self.is_guessed(name) and not self.text.has_types:
            try:
                return self.rewriter_of(batch).plain(name, texts, None)
            except Misleading:
                self.misleading.add(name)
        return texts

    def fits(self, name: str, column: pa.ChunkedArray, kind: str, batch: pa.Table) -> bool:
        """Whether these values leave a column's guessed type as it is."""
        known, found = self.profiles[name], self._profile(name, column, batch)
        if kind == TEXT:
            return found.type in (TEXT, schema.NOTHING)
        return (known + found).type == kind and (known + found).strays == known.strays
