"""A shortcut for expressions that cut up a code of fixed length, and join the pieces anew.

Where each character goes depends only on the value's length. So DuckDB is asked once for each
length, and numpy moves the bytes of all the rows.
"""

from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, schema, session, syntax
from rowmill.model.session import Types
from rowmill.model.syntax import Tree

_CUTS = {"substr", "substring", "left", "right", "ARRAY_EXTRACT", "ARRAY_SLICE"}
_OTHERS = {"concat", "||", "reverse", "COLUMN_REF", "VALUE_CONSTANT"}
_FEWEST_CUTS = 3
"""With fewer, the query is about as quick."""
_LONGEST, _MOST_LENGTHS = 64, 6
_FIRST, _LAST = ord(" "), ord("~")
"""Of the characters that are one byte, and that never join their neighbours as CR and LF do."""
_NULL = _LONGEST + 1
"""Stands for the length of null."""


def rearranging(tree: Tree, text: str, kind: str, uses: Types) -> "Rearranging | None":
    nodes = list(syntax.walk(tree))
    parts = [syntax.function_name(node) or node["type"] for node in nodes]
    if kind != schema.TEXT or [*uses.values()] != [kind] or not {*parts} <= _CUTS | _OTHERS:
        return None
    bounds = (each for node in nodes for each in node.get("children", [])[1:])
    if any(each["class"] != "CONSTANT" for each in bounds):  # A slice takes text as a number.
        return None
    is_worth_it = sum(part in _CUTS for part in parts) >= _FEWEST_CUTS
    return Rearranging(f"SELECT {text} FROM batch", *uses) if is_worth_it else None


class Rearranging:
    def __init__(self, query: str, column: str) -> None:
        self.query, self.column = query, column
        self.moves: dict[int, _Moves | None] = {}
        """By length. None gives null."""
        self.has_given_up = False

    def values(self, batch: pa.Table, *, are_read: bool) -> pa.Array | None:
        texts = batches.whole(batch[self.column])
        if self.has_given_up or (lengths := _lengths(texts)) is None:
            self.has_given_up = True
            return None
        kinds = np.flatnonzero(np.bincount(lengths)).tolist()
        if len(kinds) > _MOST_LENGTHS:
            self.has_given_up = True
            return None
        try:
            if len(kinds) == 1:
                return self._of_length(texts, kinds[0])
            rows = [np.flatnonzero(lengths == length) for length in kinds]
            pieces = map(self._of_length, map(texts.take, map(batches.integers, rows)), kinds)
            together = pa.concat_arrays(list(pieces))
        except (duckdb.Error, pa.ArrowInvalid):
            return None
        places = np.empty(len(texts), np.int64)
        places[np.concatenate(rows)] = np.arange(len(texts))
        return pc.take(together, batches.integers(places), boundscheck=False)

    def _of_length(self, texts: pa.Array, length: int) -> pa.Array:
        if length not in self.moves:
            self.moves[length] = self._learn(length)
        if (moves := self.moves[length]) is None:
            return pa.nulls(len(texts), pa.string())
        made = np.tile(moves.pattern, (len(texts), 1))
        if len(moves.sources):
            codes = np.frombuffer(batches.text_bytes(texts), np.uint8).reshape(-1, length)
            made[:, moves.targets] = codes[:, moves.sources]
        offsets = np.arange(len(texts) + 1, dtype=np.int64) * len(moves.pattern)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(made)]
        return pa.Array.from_buffers(pa.large_string(), len(texts), buffers).cast(pa.string())

    def _learn(self, length: int) -> "_Moves | None":
        """Two samples differ in every place, so what their results share is constant."""
        samples = [bytes(range(first, first + length)).decode() for first in (_FIRST, _FIRST + 1)]
        given = batches.texts([None, None] if length == _NULL else samples)
        results = session.query(self.query, pa.table({self.column: given})).column(0)
        if results.null_count:
            return None
        one, other = (np.frombuffer(each.encode(), np.uint8) for each in results.to_pylist())
        targets = np.flatnonzero(one != other)
        return _Moves(one, one[targets] - _FIRST, targets)


@dataclass(frozen=True)
class _Moves:
    pattern: np.ndarray
    """A result, with the constants in their places."""
    sources: np.ndarray
    targets: np.ndarray


def _lengths(texts: pa.Array) -> np.ndarray | None:
    """None if a value is long, or has other characters than plain ones."""
    codes, lengths = np.frombuffer(batches.text_bytes(texts), np.uint8), batches.text_lengths(texts)
    if codes.min(initial=_FIRST) < _FIRST or codes.max(initial=0) > _LAST:
        return None
    if lengths.max() > _LONGEST:
        return None
    return np.where(batches.truths(texts.is_null()), _NULL, lengths)
