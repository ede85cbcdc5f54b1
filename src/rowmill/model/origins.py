"""The file and line that each row came from, carried as one integer."""

import threading

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches

_LINE_BITS = 40


class Origins:
    """The places that a run has read from."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str | None, str], int] = {}
        self._places: list[tuple[str | None, str]] = []
        self._adding = threading.Lock()

    def of(self, file: str | None, lines: np.ndarray, wording: str = "line") -> pa.Array:
        """The origins of rows at these lines. `wording` goes before the number in a message."""
        with self._adding:
            number = self._numbers.setdefault((file, wording), len(self._places))
            if number == len(self._places):
                self._places.append((file, wording))
        return batches.integers(lines.astype(np.int64, copy=False) + (number << _LINE_BITS))

    def describe(self, origin: int) -> str:
        number, line = divmod(origin, 1 << _LINE_BITS)
        file, wording = self._places[number]
        return f"{file}, {wording} {line}" if file else f"{wording} {line}"

    def split(self, origins: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
        """The files and the lines."""
        bits, mask = batches.integers(np.array([_LINE_BITS, (1 << _LINE_BITS) - 1]))
        files = batches.texts([file for file, _ in self._places])
        return files.take(pc.shift_right(origins, bits)), pc.bit_wise_and(origins, mask)
