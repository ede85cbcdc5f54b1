"""The usual block of delimited text: no quotes, and the same number of fields on every line.

Its fields can be found without reading them, so a column that is not wanted costs next to nothing,
and whole numbers need never be text. Any other block is left to Arrow's parser.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.blocks import CACHED_BYTES, Block
from rowmill.model import batches

_WORD = 8
_FEED, _RETURN = b"\n\r"


def columns(
    block: Block,
    separator: bytes,
    width: int,
    places: Mapping[str, int],
    nulls: Sequence[str],
    integers: Collection[str],
) -> pa.Table | None:
    """The fields at these places, as text; None if the block is not regular.

    A column among `integers` has that type if its values are written just as integers print.
    """
    words = [each.encode() for each in nulls]
    if len(block.data) < _WORD or any(len(word) > _WORD for word in words):
        return None
    edges = sorted({edge for place in places.values() for edge in (place - 1, place)} - {-1})
    edges += [] if width - 1 in edges else [width - 1]
    if (found := _ends(block, separator, width, edges)) is None:
        return None
    ends = dict(zip(edges, found, strict=True))
    ends[-1] = np.concatenate([[-1], ends[width - 1][:-1]], dtype=np.int32)
    if b"\r" in block.data:
        ends[width - 1] = ends[width - 1] - 1
        codes = np.frombuffer(block.data, np.uint8)
        if not (codes.take(ends[width - 1], mode="clip") == _RETURN).all():
            return None
    table = {}
    for name, place in places.items():
        fields = _Fields(block.data, ends[place - 1] + 1, ends[place], words)
        numbers = fields.integers() if name in integers else None
        table[name] = fields.texts() if numbers is None else numbers
    return pa.table(table)


def _ends(block: Block, separator: bytes, width: int, places: list[int]) -> np.ndarray | None:
    """For each place, where its field ends on every line."""
    data, start, line = block.data, 0, 0
    ends = np.empty((len(places), block.lines), np.int32)
    while start < len(data):
        stop = data.find(b"\n", start + CACHED_BYTES) + 1 or len(data)
        codes = np.frombuffer(data, np.uint8, stop - start, start)
        marks = codes == _FEED
        lines = int(np.count_nonzero(marks))
        marks |= codes == ord(separator)
        found = marks.nonzero()[0]
        if len(found) != lines * width or (codes[found[width - 1 :: width]] != _FEED).any():
            return None
        ends[:, line : line + lines] = (
            found.astype(np.int32).reshape(lines, width).T[places] + start
        )
        start, line = stop, line + lines
    return ends if line == block.lines else None  # If not, a carriage return ends some line.


class _Fields:
    """Those of one column."""

    def __init__(
        self, data: bytes, starts: np.ndarray, ends: np.ndarray, nulls: list[bytes]
    ) -> None:
        self.data, self.starts, self.ends, self.lengths = data, starts, ends, ends - starts
        self.longest = int(self.lengths.max())
        self.size = next((size for size in (1, 2, 4) if size >= self.longest), _WORD)
        self.present = np.ones(len(starts), bool)
        for word in nulls:
            alike = self.lengths == len(word)
            if word and alike.any():
                alike &= self._heads & (256 ** len(word) - 1) == int.from_bytes(word, "little")
            self.present &= ~alike

    @cached_property
    def _heads(self) -> np.ndarray:
        """`size` bytes from the start of each, as a number whose lowest byte is the first."""
        last = len(self.data) - self.size
        words = np.ndarray(last + 1, f"<u{self.size}", self.data, strides=(1,))
        heads: np.ndarray = words[np.minimum(self.starts, last, dtype=np.intp)]
        late = self.starts.searchsorted(np.int32(last))
        heads[late:] >>= (8 * (self.starts[late:] - last)).astype(np.uint8)
        return heads

    def texts(self) -> pa.Array:
        """Every other value of an array that has the fields, and all that lies between them."""
        offsets = np.empty(2 * len(self.starts), np.int32)
        offsets[::2], offsets[1::2] = self.starts, self.ends
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.data)]
        pieces = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
        places = batches.integers(np.arange(0, len(offsets), 2), self.present)
        return pc.take(pieces, places, boundscheck=False)

    def integers(self) -> pa.Array | None:
        """None if one has over eight characters, or is not as an integer prints."""
        if self.longest > _WORD:
            return None
        each_byte, lengths = 256**self.size // 255, self.lengths.astype(np.uint8)
        digits = self._heads ^ (ord("0") * each_byte)
        signs = (digits.astype(np.uint8) == ord("-") ^ ord("0")).view(np.uint8)
        digits >>= 8 * signs
        wrong = (lengths <= signs) | ((digits.astype(np.uint8) == 0) & (lengths > 1))
        digits <<= 8 * (self.size - lengths + signs)  # Drops what follows, and puts zeros in front.
        wrong |= ((digits + (128 - 10) * each_byte) | digits) & (128 * each_byte) != 0
        if (wrong & self.present).any():
            return None
        return batches.integers(_joined(digits) * (1 - 2 * signs.view(np.int8)), self.present)


def _joined(digits: np.ndarray) -> np.ndarray:
    """Digits, one to a byte, as their number: neighbours join in twos, fours and eights."""
    for size in (1, 2, 4):
        if size < digits.itemsize:
            digits *= (10**size << 8 * size) + 1
            digits >>= 8 * size
            digits &= 256**digits.itemsize // (256**size + 1)  # The lower half of every pair.
    return digits.view(f"i{digits.itemsize}")
