"""The file and line that each row came from, carried as one integer."""

import threading
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches

LINE_BITS = 40


class Place(NamedTuple):
    file: str | None
    wording: str
    """What goes before a row's number in a message."""
    label: str | None
    """What tells this reading of the file from any other, as a name."""
    identity: str | None
    """The same, for event ids."""


class Origins:
    """The places that a run has read from."""

    def __init__(self) -> None:
        self._numbers: dict[Place, int] = {}
        self._places: list[Place] = []
        self._adding = threading.Lock()

    def clear(self) -> None:
        """For a feed, once no row is under way."""
        self._numbers, self._places = {}, []

    def of(self, file: str | None, lines: np.ndarray, wording: str = "line") -> pa.Array:
        """The origins of rows at these lines."""
        name = file and PurePath(file).name
        return self.at(Place(file, wording, name, name), lines)

    def at(self, place: Place, lines: np.ndarray) -> pa.Array:
        with self._adding:
            number = self._numbers.setdefault(place, len(self._places))
            if number == len(self._places):
                self._places.append(place)
        return batches.integers(lines.astype(np.int64, copy=False) + (number << LINE_BITS))

    def describe(self, origin: int) -> str:
        number, line = divmod(origin, 1 << LINE_BITS)
        file, wording, *_ = self._places[number]
        return f"{file}, {wording} {line}" if file else f"{wording} {line}"

    def split(self, origins: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
        """The files and the lines."""
        numbers, lines = parted(origins)
        return batches.texts([place.file for place in self._places]).take(numbers), lines

    def labels(self, origins: pa.ChunkedArray) -> pa.Array:
        return batches.texts([place.label for place in self._places]).take(parted(origins)[0])

    def identities(self, origins: pa.ChunkedArray) -> pa.Array:
        return batches.texts([place.identity for place in self._places]).take(parted(origins)[0])


def parted(origins: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    """The numbers of the places, and the lines."""
    bits, mask = batches.integers(np.array([LINE_BITS, (1 << LINE_BITS) - 1]))
    return pc.shift_right(origins, bits), pc.bit_wise_and(origins, mask)
