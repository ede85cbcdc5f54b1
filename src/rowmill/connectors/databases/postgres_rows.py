"""Rows in PostgreSQL's binary COPY format, taken apart a column at a time by NumPy and Arrow."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from rowmill.connectors.databases.fields import Cells
from rowmill.model import batches, schema, session

_DAYS_TO_2000 = 10_957
_DAY = 86_400_000_000
_ROWS_IN_CACHE = 16_384
"""Each column is picked from all over the rows, which is twice as fast within the cache."""
_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
FIXED = {
    schema.BOOLEAN: "u1",
    "INTEGER": "i4",
    schema.INTEGER: "i8",
    schema.FLOAT: "f8",
    "FLOAT": "f4",
    schema.DATE: "i4",
    schema.TIME: "i8",
    schema.TIMESTAMP: "i8",
    schema.TIMESTAMPTZ: "i8",
    "INTERVAL": "i8",
}
"""The types that are sent as numbers. Every other is sent as text, or as bytes."""


@dataclass
class CopiedRows:
    data: bytearray = field(default_factory=bytearray)
    sizes: "array[int]" = field(default_factory=lambda: array("q"))
    """Of each row, which is a count of its fields and then the length and the bytes of each."""

    def __len__(self) -> int:
        return len(self.sizes)


def columns(chunks: Sequence[CopiedRows], kinds: Sequence[str]) -> Iterator[Cells]:
    # The spare bytes let a number be read even where the last field is null.
    data = b"".join([*(chunk.data for chunk in chunks), bytes(24)])
    sizes = np.frombuffer(b"".join(chunk.sizes for chunk in chunks), np.int64)
    starts = np.cumsum(sizes) - sizes + 2
    runs = np.array_split(starts, len(starts) // _ROWS_IN_CACHE + 1)
    for pieces in zip(*(list(_cells(data, run, kinds)) for run in runs), strict=True):
        values = pa.concat_arrays([each for each, _ in pieces])
        if all(odd is None for _, odd in pieces):
            yield values, None
        else:
            texts = [odd or pa.nulls(len(each), pa.string()) for each, odd in pieces]
            yield values, pa.concat_arrays(texts)


def _cells(data: bytes, starts: np.ndarray, kinds: Sequence[str]) -> Iterator[Cells]:
    for kind in kinds:
        code = FIXED.get(kind, "i4")
        cells = _at(data, starts, np.dtype([("length", ">i4"), ("value", ">" + code)]))
        lengths = cells["length"].astype(np.int64)
        present, starts = lengths >= 0, starts + 4
        ends = starts + np.maximum(lengths, 0)
        if kind in FIXED:
            yield _fixed(data, starts, cells["value"].astype(code), present, kind)
        else:
            yield _strings(data, starts, ends, present, kind), None
        starts = ends


def _at(data: bytes, starts: np.ndarray, layout: np.dtype) -> np.ndarray:
    """What starts at each of these bytes."""
    size = layout.itemsize
    at_every_byte = np.ndarray((len(data) - size,), f"V{size}", data, strides=(1,))
    found: np.ndarray = at_every_byte[starts].view(layout)
    return found


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _strings(
    data: bytes, starts: np.ndarray, ends: np.ndarray, present: np.ndarray, kind: str
) -> pa.Array:
    # Seen as an array, the data has a wanted value at every even place.
    bounds = np.empty(2 * len(starts) + 1, np.int32)
    bounds[:-1:2], bounds[1::2], bounds[-1] = starts, ends, len(data)
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    arrow_type = pa.binary() if kind == "BLOB" else pa.string()
    pieces = pa.Array.from_buffers(arrow_type, len(bounds) - 1, buffers)
    places = [_bits(present), pa.py_buffer(np.arange(0, 2 * len(starts), 2, dtype=np.int32))]
    return pieces.take(pa.Array.from_buffers(pa.int32(), len(starts), places))


def _fixed(
    data: bytes, starts: np.ndarray, sent: np.ndarray, present: np.ndarray, kind: str
) -> Cells:
    numbers, beyond = sent, np.zeros(len(sent), bool)
    if kind == schema.BOOLEAN:
        numbers = np.packbits(sent, bitorder="little")
    elif kind == schema.TIME:
        beyond = sent >= _DAY
    elif kind == "INTERVAL":
        beyond = (sent > 2**63 // 1000) | (sent < -(2**63 // 1000))
        numbers = np.empty(len(sent), _INTERVAL)
        numbers["nanoseconds"] = sent * 1000
        numbers["days"], numbers["months"] = (
            _at(data, starts + offset, np.dtype(">i4")) for offset in (8, 12)
        )
    elif schema.family(kind) in ("local time", "instant"):
        shift, limits = _DAYS_TO_2000 * (1 if kind == schema.DATE else _DAY), np.iinfo(sent.dtype)
        numbers, beyond = sent + shift, (sent >= limits.max - shift) | (sent == limits.min)
    beyond &= present
    buffers = [_bits(present & ~beyond), pa.py_buffer(numbers)]
    values = pa.Array.from_buffers(session.arrow_type(kind), len(sent), buffers)
    if not beyond.any():
        return values, None
    pairs = zip(sent.tolist(), beyond, strict=True)
    return values, batches.texts([_shown(n, kind) if odd else None for n, odd in pairs])


def _shown(number: int, kind: str) -> str:
    if kind == schema.TIME:
        return "24:00:00"
    if abs(number) >= (2**31 if kind == schema.DATE else 2**63) - 1:
        return "infinity" if number > 0 else "-infinity"
    return f"{number} microseconds" + ("" if kind == "INTERVAL" else " after 2000-01-01")
