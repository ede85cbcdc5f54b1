"""Guess and read a data file by its start, so that a large one answers as soon as a small one."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from rowmill.api import Launch
from rowmill.connectors.excel_opening import Workbook
from rowmill.connectors.excel_reading import ReadExcel
from rowmill.connectors.file_source import matching
from rowmill.connectors.heads import head
from rowmill.connectors.text_reader import TextSource
from rowmill.engine.collecting import Collected
from rowmill.model.context import Notes, RunContext
from rowmill.model.errors import RowmillError
from rowmill.model.flow import Outputs
from rowmill.model.structure import PassThrough
from rowmill.proposing import Definition, propose, source_of
from rowmill.web.samples import PROFILED_ROWS

HEAD_BYTES = 1 << 20
_MOST_ROWS = 1_000_000
_MOST_GUESSES = 32

Guess = tuple[Definition, list[str]]
_guesses: dict[str, Guess] = {}
"""So that a change of one column's type does not survey the file again."""
_surveying = threading.Lock()
"""A second request for all of a file waits for the first one's answer."""


@dataclass(frozen=True)
class Taste:
    rows: Collected
    rejects: Collected
    is_all: bool
    is_cut: bool
    """Whether types are guessed from just the start too, unless the whole is asked for."""


class Taster:
    def __init__(self, definition: Definition, run: RunContext) -> None:
        self.definition = definition
        self.source = source_of({n: each for n, each in definition.items() if n != "columns"})
        self.takes_types = hasattr(self.source, "columns")
        self.files = matching(definition["path"], run)
        self._start = self._start_of(run)

    def _start_of(self, run: RunContext) -> Definition:
        """The options that make a definition read only the start of its files."""
        first = self.files[0]
        if (data := head(self.source, first, HEAD_BYTES)) is None:
            return {"path": first.path} if self.files[1:] and not first.opener else {}
        path = run.scratch() / first.path.name.removesuffix(".gz").removesuffix(".GZ")
        path.write_bytes(data)
        footer = {"footer": 0} if hasattr(self.source, "footer") else {}
        return {"path": path, "encoding": "utf-8", **footer}

    def sheets(self) -> list[str]:
        return Workbook(self.files[0]).names if isinstance(self.source, ReadExcel) else []

    def guess(self, *, whole: bool, nulls: bool) -> Guess:
        """`nulls` lets it guess the words for null."""
        stamps = [e.size if e.opener else (e.size, e.path.stat().st_mtime_ns) for e in self.files]
        key = json.dumps([Path.cwd(), self.definition, stamps, whole, nulls], default=str)
        has_words = isinstance(self.source, TextSource)
        settled: Definition = {"nulls": []} if has_words and not nulls else {}
        with _surveying if whole else nullcontext():
            if not (found := _guesses.get(key)):
                found = self._proposed(settled | self.definition | ({} if whole else self._start))
                if len(_guesses) >= _MOST_GUESSES:
                    _guesses.clear()
                _guesses[key] = found
        return found

    def _proposed(self, given: Definition) -> Guess:
        """Columns that were declared may not be there once the options have changed."""
        bare = {name: each for name, each in given.items() if name not in ("path", "columns")}
        found = None
        with suppress(RowmillError):
            if "columns" in given:
                found = propose(given["path"], bare | {"columns": given["columns"]})
        with self._by_its_own_name():
            guessed, notes = found or propose(given["path"], bare)
        return guessed, list(map(self._renamed, notes))

    def taste(self, definition: Definition) -> Taste:
        source = source_of(definition | self._start)
        both: Outputs = [source, source.rejects >> PassThrough().named("bad")]
        limit = _MOST_ROWS if isinstance(source, TextSource) else PROFILED_ROWS
        with self._by_its_own_name():
            rows, rejects = Launch(both, reporter=Notes()).rows([None, "bad"], limit)
        is_all = not self._start and max(len(rows.table), len(rejects.table)) < limit
        return Taste(rows, rejects, is_all, bool(self._start))

    @contextmanager
    def _by_its_own_name(self) -> Iterator[None]:
        try:
            yield
        except RowmillError as error:
            error.cause = self._renamed(error.cause)
            raise

    def _renamed(self, text: str) -> str:
        own = str(self.files[0].path)
        return text.replace(str(self._start.get("path", own)), own)
