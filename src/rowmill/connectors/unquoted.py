"""The usual block of delimited text: no quotes, and a known number of fields on every line.

Its fields can be found without reading them, so a column that is not wanted costs next to nothing,
and whole numbers need never be text. Any other block is left to Arrow's parser.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from rowmill.connectors.blocks import CACHED_BYTES, Block
from rowmill.model import batches

_WORD = 8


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
    if any(len(word) > _WORD for word in words):
        return None
    if (found := _find(block, separator, width, list(places.values()))) is None:
        return None
    table = {}
    for name, starts, lengths, heads in zip(places, *found, strict=True):
        present = _present(lengths, heads, words)
        numbers = _integers(lengths, heads, present) if name in integers else None
        table[name] = (
            numbers
            or _codes(lengths, heads, present)
            or _texts(block.data, starts, lengths, present)
        )
    return pa.table(table)


def uneven_columns(
    block: Block,
    separator: bytes,
    widths: np.ndarray,
    places: Mapping[str, np.ndarray],
    keeps_empty: bool,
) -> tuple[dict[str, pa.Array], np.ndarray]:
    """For lines that end in line feeds, each with its own width and places, or -1 for none.

    Gives the fields as text, and how many each line has. Its last one takes in any surplus.
    """
    codes, offsets = np.frombuffer(block.data, np.uint8), block.offsets
    wanted = np.array([*places.values()], np.int32).reshape(len(places), block.lines).clip(0)
    starts, ends = np.empty_like(wanted), np.empty_like(wanted)
    counts, step = np.empty_like(widths), CACHED_BYTES * block.lines // len(codes) + 1
    for line in range(0, block.lines, step):
        here, start = np.s_[line : line + step], offsets[line]
        bounds = offsets[line : line + step + 1] - start
        marks = np.empty(bounds[-1] + 1, bool)
        np.equal(codes[start : start + bounds[-1]], ord(separator), out=marks[1:])
        marks[bounds] = True
        edges = marks.nonzero()[0]
        firsts = edges.searchsorted(bounds)
        own = np.minimum(firsts[:-1] + wanted[:, here], firsts[1:] - 1)
        starts[:, here], ends[:, here] = edges.take(own) + start, edges[1:].take(own) + (start - 1)
        counts[here] = np.diff(firsts)
    table, long = {}, np.flatnonzero(counts > widths)
    for (name, place), begin, end in zip(places.items(), starts, ends, strict=True):
        lasts = long[place[long] == widths[long] - 1]
        end[lasts] = offsets[lasts + 1] - 1
        present = (place >= 0) & (place < counts) & (keeps_empty or begin < end)
        table[name] = _texts(block.data, begin, end - begin, present)
    return table, counts


class _Fields(NamedTuple):
    """Each has a row for each place, and a column for each line."""

    starts: np.ndarray
    lengths: np.ndarray
    heads: np.ndarray
    """The eight bytes from a field's start, as a number whose lowest byte is the first."""


def _find(block: Block, separator: bytes, width: int, places: list[int]) -> _Fields | None:
    """The loop calls numpy seldom, since each call hands the interpreter to another thread."""
    data, start, line, has_returns = block.data, 0, 0, block.has(b"\r")
    sides = np.add.outer([0, 1], places)
    starts, lengths = np.empty((2, len(places), block.lines), np.int32)
    heads = np.empty((len(places), block.lines), "<u8")
    while start < len(data):
        stop = data.find(b"\n", start + CACHED_BYTES) + 1 or len(data)
        piece = _with_margins(data, start, stop)
        codes = np.frombuffer(piece, np.uint8)[:-_WORD]
        marks = codes == ord("\n")
        marks |= codes == ord(separator)
        edges = marks.nonzero()[0]
        lines, surplus = divmod(len(edges) - 1, width)
        if surplus or not lines or codes[edges[::width]].tobytes() != b"\n" * (lines + 1):
            return None
        found = sliding_window_view(edges, width + 1)[::width].T[sides]
        words = np.ndarray(len(codes), "<u8", piece, offset=1, strides=(1,))
        heads[:, line : line + lines] = words[found[0]]
        befores, afters = found.astype(np.int32)
        np.add(befores, start, out=starts[:, line : line + lines])
        afters -= 1
        np.subtract(afters, befores, out=lengths[:, line : line + lines])
        if has_returns and codes[edges[width::width] - 1].tobytes() != b"\r" * lines:
            return None
        start, line = stop, line + lines
    if line != block.lines:  # Short records added up to a whole one, or a lone CR ends a line.
        return None
    if has_returns:
        lengths[np.equal(places, width - 1)] -= 1
    return _Fields(starts, lengths, heads)


def _with_margins(data: bytes, start: int, stop: int) -> bytes | memoryview:
    """Whole lines, with a line feed before them and any word after."""
    if start and stop + _WORD <= len(data):
        return memoryview(data)[start - 1 : stop + _WORD]
    return b"".join((b"\n", memoryview(data)[start:stop], bytes(_WORD)))


def _present(lengths: np.ndarray, heads: np.ndarray, nulls: list[bytes]) -> np.ndarray:
    present = np.ones(len(lengths), bool)
    for word in nulls:
        alike = lengths == len(word)
        if word and alike.any():
            alike &= heads & (256 ** len(word) - 1) == int.from_bytes(word, "little")
        present &= ~alike
    return present


def _texts(data: bytes, starts: np.ndarray, lengths: np.ndarray, present: np.ndarray) -> pa.Array:
    """Every other value of an array that has the fields, and all that lies between them."""
    offsets = np.empty(2 * len(starts), np.int32)
    offsets[::2], offsets[1::2] = starts, starts + lengths
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    pieces = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
    places = batches.integers(np.arange(0, len(offsets), 2), present)
    return pc.take(pieces, places, boundscheck=False)


def _codes(lengths: np.ndarray, heads: np.ndarray, present: np.ndarray) -> pa.Array | None:
    """Short texts that all have one length are the starts of their heads."""
    size = int(lengths[0])
    if not (0 < size <= _WORD and present.all() and (lengths == size).all()):
        return None
    data = np.ndarray(len(heads), f"V{size}", heads, strides=(_WORD,)).tobytes()
    offsets = np.arange(0, len(data) + 1, size, dtype=np.int32)
    return pa.Array.from_buffers(
        pa.string(), len(heads), [None, *map(pa.py_buffer, (offsets, data))]
    )


def _integers(lengths: np.ndarray, heads: np.ndarray, present: np.ndarray) -> pa.Array | None:
    """None if one has over eight characters, or is not as an integer prints."""
    if (longest := lengths.max()) > _WORD:
        return None
    size = next(size for size in (1, 2, 4, _WORD) if size >= longest)
    each_byte, lengths = 256**size // 255, lengths.astype(np.uint8)
    digits = heads.astype(f"u{size}") ^ (ord("0") * each_byte)
    signs = (digits.astype(np.uint8) == ord("-") ^ ord("0")).view(np.uint8)
    digits >>= 8 * signs
    wrong = (lengths <= signs) | ((digits.astype(np.uint8) == 0) & (lengths > 1))
    digits <<= 8 * (size - lengths + signs)  # Drops what follows, and puts zeros in front.
    wrong |= ((digits + (128 - 10) * each_byte) | digits) & (128 * each_byte) != 0  # Above 9.
    if (wrong & present).any():
        return None
    return batches.integers(_joined(digits) * (1 - 2 * signs.view(np.int8)), present)


def _joined(digits: np.ndarray) -> np.ndarray:
    """Digits, one to a byte, as their number: neighbours join in twos, fours and eights."""
    for size in (1, 2, 4):
        if size < digits.itemsize:
            digits *= (10**size << 8 * size) + 1
            digits >>= 8 * size
            digits &= 256**digits.itemsize // (256**size + 1)  # The lower half of every pair.
    return digits.view(f"i{digits.itemsize}")
