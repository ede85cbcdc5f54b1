"""Rewrite a file's numbers and dates in plain form, where the file settles how they are meant."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors import notations
from rowmill.connectors.evidence import Evidence, any_notated, evidence_of
from rowmill.connectors.guessing import ENOUGH_TEXT
from rowmill.connectors.notations import Doubt, Notation
from rowmill.connectors.text_format import SAMPLE_BYTES, TextFormat, sound
from rowmill.model import batches, schema
from rowmill.model.conversion import Column
from rowmill.model.errors import RunError

_HEAD_ROWS = 1000
_SCAN_BYTES = 4 << 20
_LIKE_THOUSANDS = r"^ *[-+]?[1-9]\d{0,2}\.\d{3} *$"
_SURELY_A_FRACTION = r"\.(\d{1,2}|\d{4,})$|^-?(0|\d{4,})\."
_DATES = (schema.DATE, schema.TIMESTAMP)

Columns = dict[str, list[pa.ChunkedArray]]


class Misleading(RunError):
    """A column's values would pass for plain ones, and may mean something else."""


def is_open(target: Column) -> bool:
    """Whether it is for the file to settle how this column is written."""
    return target.is_plain and (schema.is_number(target.kind) or target.kind in _DATES)


def may_mislead(texts: pa.ChunkedArray, kind: str) -> bool:
    """Whether values that read as plain numbers might be grouped with points."""
    if not schema.is_number(kind) or not batches.contains_any(texts, b"."):
        return False
    if pc.any(pc.match_substring_regex(texts[:512], _SURELY_A_FRACTION)).as_py():
        return False
    found = (pc.match_substring_regex(some, _LIKE_THOUSANDS) for some in (texts[:512], texts))
    return any(pc.any(each).as_py() for each in found)


class Rewriter:
    """For one file. It reads nothing until a value is not plain, and then all of that column."""

    def __init__(
        self, path: Path, make_format: Callable[[], TextFormat], warn: Callable[[str], None]
    ) -> None:
        self.path, self.make_format, self.warn = path, make_format, warn
        self._verdicts: dict[str, Notation | Doubt | None] = {}
        self._at_head: dict[str, Evidence] = {}
        self._in_all: dict[str, Evidence] = {}
        self._settling = threading.RLock()

    @cached_property
    def text(self) -> TextFormat:
        return self.make_format()

    def plain(self, name: str, texts: pa.ChunkedArray, kind: str | None) -> pa.ChunkedArray:
        """For a column of this type, or of none yet. What cannot be read stays as it is."""
        is_bare = batches.contains_only(texts, b"0123456789.-")
        if not is_bare and not (any_notated(texts[:512]) or any_notated(texts)):
            return texts
        with self._settling:
            if is_bare and (self._starts_with_fractions(name.lower()) or not any_notated(texts)):
                return texts
            notation = self.notation(name, kind)
        return notation.plain(texts) if notation else texts

    def notation(self, name: str, kind: str | None) -> Notation | None:
        is_new = name not in self._verdicts
        if is_new:
            self._verdicts[name] = self._verdict(name.lower(), kind)
        verdict = self._verdicts[name]
        if not isinstance(verdict, Doubt):
            return verdict
        words = f"{self.path}, column {name}: {verdict.words}"
        if is_new and kind is None:
            self.warn(words)
        if verdict.is_grave:
            raise Misleading(words)
        return None

    def head(self, name: str) -> list[pa.ChunkedArray]:
        return self._head[0].get(name.lower(), [])

    def _starts_with_fractions(self, name: str) -> bool:
        """A file with values such as 1.234 and no sign of commas is not read twice for them."""
        own = self._first(name)
        if not own.count("either .") or own.is_of_dates:
            return False
        verdict = notations.numbers(own, self._others(name), has_types=self.text.has_types)
        return isinstance(verdict, notations.Numbers) and verdict.decimal == "."

    def _verdict(self, name: str, kind: str | None) -> Notation | Doubt | None:
        own = self._first(name)
        if kind or own.is_of_dates or own.is_of_numbers or own.values < ENOUGH_TEXT:
            own = self._whole(name)
        if kind is None and not (own.is_of_dates or own.is_of_numbers):
            return None
        others = self._others(name)
        if kind in _DATES or (kind is None and own.is_of_dates):
            return notations.dates(own, others)
        if kind is None and notations.may_be_labels(own, others):
            return None
        verdict = notations.numbers(own, others, has_types=self.text.has_types)
        if kind is None and isinstance(verdict, notations.Numbers) and self._is_thin(own):
            self.warn(f"{self.path}, column {name} is read as numbers; declare it if it is text")
        has_commas = isinstance(verdict, notations.Numbers) and verdict.decimal == ","
        return notations.POINTS if has_commas and self._starts_with_fractions(name) else verdict

    def _is_thin(self, own: Evidence) -> bool:
        """Whether it might also hold lists such as 1,2, or marks such as 2- and (2)."""
        if own.currencies or own.count("point", "grouped ,", "grouped ."):
            return False
        if own.count("comma", "commas"):
            return self.text.quotes_commas
        return own.traits["bracketed"] > 0

    def _others(self, name: str) -> notations.Others:
        return lambda: [self._first(each) for each in self._head[0] if each != name]

    def _first(self, name: str) -> Evidence:
        if name not in self._at_head:
            self._at_head[name] = sum(map(evidence_of, self.head(name)), Evidence())
        return self._at_head[name]

    def _whole(self, name: str) -> Evidence:
        if self._head[1]:
            return self._first(name)
        if name not in self._in_all:
            alike = (n for n in self._head[0] if n not in self._in_all and self._is_notated(n))
            found = dict.fromkeys([name, *alike], Evidence())
            spelt = [each for each in self.text.names() if each.lower() in found]
            for _, columns in self._batches(spelt or None, _SCAN_BYTES):
                for each in found:
                    found[each] = sum(map(evidence_of, columns.get(each, ())), found[each])
            self._in_all |= found
        return self._in_all[name]

    def _is_notated(self, name: str) -> bool:
        if not any(map(any_notated, self.head(name))):
            return False
        return self._first(name).is_of_numbers or self._first(name).is_of_dates

    @cached_property
    def _head(self) -> tuple[Columns, bool]:
        """The first values of each column, and whether those are all."""
        head: Columns = {}
        rows = 0
        found: Any = self._batches(None, SAMPLE_BYTES)
        with closing(found):
            for count, columns in found:
                if rows >= _HEAD_ROWS:
                    return head, False
                rows += count
                for name, texts in columns.items():
                    head.setdefault(name, []).extend(texts)
        return head, True

    def _batches(self, names: Collection[str] | None, size: int) -> Iterator[tuple[int, Columns]]:
        parts: Any = self.text.parts(names, size)
        with closing(parts):
            for part in parts:
                batch = part.load()
                columns: Columns = {}
                for name, raw in sound(batch).items():
                    if self.text.holds_text(name, raw):
                        plain = self.text.plain(raw, schema.FLOAT)
                        columns.setdefault(name.lower(), []).append(plain)
                yield len(batch), columns
