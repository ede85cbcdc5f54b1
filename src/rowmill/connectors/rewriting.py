"""Rewrite a file's numbers and dates in plain form, where the file settles how they are meant."""

import threading
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors import notations
from rowmill.connectors.evidence import Evidence, any_notated, evidence_of
from rowmill.connectors.notations import Doubt, Notation
from rowmill.connectors.text_format import SAMPLE_BYTES, TextFormat, sound
from rowmill.model import batches, schema
from rowmill.model.conversion import Column
from rowmill.model.errors import RunError

_HEAD_ROWS = 1000
_LIKE_THOUSANDS = r"^ *[-+]?[1-9]\d{0,2}\.\d{3} *$"
_SURELY_A_FRACTION = r"\.(\d{1,2}|\d{4,})$|^-?(0|\d{4,})\."
_DATES = (schema.DATE, schema.TIMESTAMP)


def is_open(target: Column) -> bool:
    """Whether it is for the file to settle how this column is written."""
    return target.is_plain and (schema.is_number(target.kind) or target.kind in _DATES)


def may_mislead(texts: pa.ChunkedArray, kind: str) -> bool:
    """Whether values that read as plain numbers might be grouped with points."""
    if not schema.is_number(kind) or not batches.contains_any(texts, b"."):
        return False
    if pc.any(pc.match_substring_regex(texts[:512], _SURELY_A_FRACTION)).as_py():
        return False
    return bool(pc.any(pc.match_substring_regex(texts, _LIKE_THOUSANDS)).as_py())


class Rewriter:
    """It reads nothing until a value is not plain. The outcome does not depend on batches."""

    def __init__(self, text: TextFormat, warn: Callable[[str], None]) -> None:
        self.text, self.warn = text, warn
        self._verdicts: dict[str, Notation | None] = {}
        self._found: dict[str, Evidence] = {}
        self._settling = threading.Lock()

    def plain(self, name: str, texts: pa.ChunkedArray, kind: str | None) -> pa.ChunkedArray:
        """For a column of this type, or of none yet. What cannot be read stays as it is."""
        if not any_notated(texts):
            return texts
        notation = self.notation(name, kind)
        return notation.plain(texts) if notation else texts

    def notation(self, name: str, kind: str | None) -> Notation | None:
        with self._settling:
            if name not in self._verdicts:
                verdict = self._verdict(name.lower(), kind)
                if isinstance(verdict, Doubt):
                    if verdict.is_grave:
                        raise RunError(f"column {name}: {verdict.words}")
                    if kind is None:
                        self.warn(f"column {name} is read as it is written: {verdict.words}")
                    verdict = None
                self._verdicts[name] = verdict
            return self._verdicts[name]

    def _verdict(self, name: str, kind: str | None) -> Notation | Doubt | None:
        own = self._evidence(name)
        if kind is None and not (own.is_of_dates or own.is_of_numbers):
            return None
        others = [self._at_head(each) for each in self._head[0] if each != name]
        if kind in _DATES or (kind is None and own.is_of_dates):
            return notations.dates(own, others)
        if kind is None and notations.may_be_labels(own, others):
            return None
        return notations.numbers(own, others, has_types=self.text.has_types)

    def _evidence(self, name: str) -> Evidence:
        found = self._at_head(name)
        if self._head[1] or notations.is_decisive(found):
            return found
        found, spelt = Evidence(), [each for each in self.text.names() if each.lower() == name]
        parts: Any = self.text.parts(spelt or None, SAMPLE_BYTES * 8)
        with closing(parts):
            for part in parts:
                for texts in self._columns(part.load()).get(name, ()):
                    found += evidence_of(texts)
                if notations.is_decisive(found):
                    break
        return found

    def _at_head(self, name: str) -> Evidence:
        if name not in self._found:
            self._found[name] = sum(map(evidence_of, self.head(name)), Evidence())
        return self._found[name]

    def head(self, name: str) -> list[pa.ChunkedArray]:
        return self._head[0].get(name.lower(), [])

    @cached_property
    def _head(self) -> tuple[dict[str, list[pa.ChunkedArray]], bool]:
        """The first values of each column, and whether those are all."""
        head: dict[str, list[pa.ChunkedArray]] = {}
        rows = 0
        parts: Any = self.text.parts(None, SAMPLE_BYTES)
        with closing(parts):
            for part in parts:
                if rows >= _HEAD_ROWS:
                    return head, False
                rows += len(batch := part.load())
                for name, texts in self._columns(batch).items():
                    head.setdefault(name, []).extend(texts)
        return head, True

    def _columns(self, batch: pa.Table) -> dict[str, list[pa.ChunkedArray]]:
        columns: dict[str, list[pa.ChunkedArray]] = {}
        for name, texts in sound(batch).items():
            columns.setdefault(name.lower(), []).append(self.text.plain(texts, schema.FLOAT))
        return columns
