"""Keys as 128-bit digests, which are the same in every release, and rows in order of them."""

import binascii
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from rowmill.model import batches
from rowmill.model.key_texts import SHORT

_SPREAD = np.uint64(0x9E3779B97F4A7C15)
"""Odd, so that no two buckets are spread to one number."""
_FIRST_BYTES = (np.tri(SHORT + 1, k=-1, dtype=np.uint8) * 255).view("<u8")
"""For each count, two words that mask so many bytes."""


@dataclass(frozen=True)
class Digests:
    high: np.ndarray
    low: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Digests":
        """From what `digest_sql` gave."""
        texts = batches.whole(column)
        lengths = batches.text_lengths(texts)
        is_hashed = lengths > SHORT
        if is_hashed.all():
            return cls(*_unhexed(texts))
        high, low = _scattered(texts, lengths)
        if is_hashed.any():
            high[is_hashed], low[is_hashed] = _unhexed(texts.filter(batches.flags(is_hashed)))
        return cls(high, low)

    def __len__(self) -> int:
        return len(self.high)

    def __getitem__(self, places: np.ndarray | slice) -> "Digests":
        return Digests(self.high[places], self.low[places])

    def within(self, buckets: np.ndarray) -> "Digests":
        """A digest of each key together with a number."""
        return Digests(self.high + buckets.astype(np.uint64) * _SPREAD, self.low)

    def order(self) -> np.ndarray:
        """The places that sort them. Equal ones keep their order."""
        return self.ranked()[0]

    def ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """`order`, and which of those places have another digest than the one before."""
        is_first = np.ones(len(self), bool)
        if (self.high[1:] > self.high[:-1]).all():
            return np.arange(len(self)), is_first
        # numpy sorts values several times faster than places, so each value carries its place.
        mask = np.uint64((1 << len(self).bit_length()) - 1)
        tagged = self.high & ~mask
        tagged |= np.arange(len(self), dtype=np.uint64)
        tagged.sort()
        ties = np.flatnonzero(tagged[1:] ^ tagged[:-1] <= mask)
        order: np.ndarray = np.bitwise_and(tagged, mask, out=tagged).view(np.int64)
        is_first[ties + 1] = False
        if self[order[ties]].differ(self[order[ties + 1]]).any():
            order = np.lexsort((self.low, self.high))
            is_first[1:] = self[order[1:]].differ(self[order[:-1]])
        return order, is_first

    def differ(self, others: "Digests") -> np.ndarray:
        different: np.ndarray = (self.high != others.high) | (self.low != others.low)
        return different

    def find(self, wanted: "Digests") -> np.ndarray:
        """The place of each wanted digest among these, which are sorted; or -1."""
        found = np.full(len(wanted), -1)
        left, at = np.arange(len(wanted)), self.high.searchsorted(wanted.high)
        while len(left) and len(self):
            alike = (at < len(self)) & (self.high.take(at, mode="clip") == wanted.high[left])
            left, at = left[alike], at[alike]
            same = self.low[at] == wanted.low[left]
            found[left[same]] = at[same]
            left, at = left[~same], at[~same] + 1
        return found


def _unhexed(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    words = np.frombuffer(binascii.unhexlify(batches.text_bytes(texts)), "<u8")
    return words[::2].copy(), words[1::2].copy()


def _scattered(texts: pa.Array, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Short texts, spread as evenly as hashes. Each move can be undone, so no two ever meet."""
    data = b"".join((batches.text_bytes(texts), bytes(SHORT + 1)))
    from_each_byte = np.ndarray(len(data) - SHORT, f"V{SHORT + 1}", data, strides=(1,))
    words = from_each_byte[lengths.cumsum() - lengths].view("<u8").reshape(-1, 2)
    words &= _FIRST_BYTES.take(lengths, axis=0, mode="clip")
    first, second = words[:, 0], words[:, 1] | lengths.astype(np.uint64) << 56
    high = _stirred(first + _stirred(second))
    return high, _stirred(second + high)


def _stirred(words: np.ndarray) -> np.ndarray:
    """The last stage of SplitMix64."""
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)
    stirred: np.ndarray = words ^ words >> 31
    return stirred


class Segments:
    """Rows sorted so that those of a key are together, and still in their order."""

    def __init__(self, digests: Digests) -> None:
        self._digests = digests
        self.order, self.is_first = digests.ranked()
        """The place in the batch of each sorted row, and whether it is the first of its key."""
        self.starts = np.flatnonzero(self.is_first)
        self.lasts = np.append(self.starts[1:], len(digests))[: len(self.starts)] - 1

    @cached_property
    def keys(self) -> Digests:
        return self._digests[self.order[self.starts]]

    @cached_property
    def of_row(self) -> np.ndarray:
        """The number of each sorted row's key."""
        numbers: np.ndarray = np.cumsum(self.is_first) - 1
        return numbers

    @cached_property
    def places(self) -> np.ndarray:
        """Where each row of the batch stands among the sorted ones."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(self.order))
        return places

    def previous(self, values: np.ndarray, held: np.ndarray) -> np.ndarray:
        """For each sorted row, the value of its key's row before it, or else what was held."""
        before = np.roll(values, 1)
        before[self.starts] = held
        return before

    def running_max(self, values: np.ndarray, held: np.ndarray) -> np.ndarray:
        values = np.maximum(values, held[self.of_row])
        # Each key is lifted above all those before it, so that one pass serves them all.
        lift = self.of_row * (int(np.ptp(values)) + 1 if len(values) else 0)
        highest: np.ndarray = np.maximum.accumulate(values + lift) - lift
        return highest
