"""Decode records that come one by one, such as messages, so that none can spoil another."""

import io
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.csv_parsing import Dialect
from rowmill.connectors.delimited import ReadCsv
from rowmill.connectors.file_source import InputFile
from rowmill.connectors.json_files import ReadJson
from rowmill.feeds.decoding import BYTES_AS_READ, LINE, Decoder, Unreadable
from rowmill.model import batches, session
from rowmill.model.schema import REASON

_NO_START = "\n" * 6
"""Keeps a record from being read as the start of a file, which may hold special marks."""


class SingleRecords:
    def __init__(self, decoder: Decoder, values: Sequence[bytes | str], head: str = "") -> None:
        self.decoder, self.values, self.head = decoder, values, head
        self.reader = decoder.reader._copy(header=bool(head), skip=0, footer=0, encoding="utf-8")
        self.faults: dict[int, str] = {}
        """Why values cannot be read, by their places. The caller may know of some already."""

    def decoded(self, numbers: np.ndarray, extras: Mapping[str, pa.Array]) -> pa.Table:
        """As a `Piece` gives them. Each value has a number, and an item in each of the extras."""
        texts = {}
        for place, value in enumerate(self.values):
            if place in self.faults:
                continue
            try:
                texts[place] = self._text_of(value)
            except Unreadable as error:
                self.faults[place] = str(error)
        types = {name: self.decoder.columns[name] for name in self.decoder.names}
        tables = [batches.empty(session.arrow_schema(types)), *self._of_texts(texts)]
        places, reasons = np.array(list(self.faults)), batches.texts(list(self.faults.values()))
        tables.append(pa.table({LINE: batches.integers(places), REASON: reasons}))
        rows = pa.concat_tables(tables, promote_options="default")
        rows = rows.take(pc.sort_indices(rows[LINE])) if self.faults else rows
        rows = batches.put(rows, {name: column.take(rows[LINE]) for name, column in extras.items()})
        rows = self.decoder.completed(rows, self._shown, self.head)
        places = batches.numbers(rows[LINE])
        more = {LINE: batches.integers(numbers[places])}
        if raw := {n: _as_bytes(self.values[n]) for n in self.faults}:
            more[BYTES_AS_READ] = pa.array(list(map(raw.get, places.tolist())), pa.binary())
        return batches.put(rows, more)

    def _shown(self, places: np.ndarray) -> pa.Array:
        return batches.texts(
            [legible(self.values[n], self.decoder.reader.encoding) for n in places]
        )

    def _text_of(self, value: bytes | str) -> str:
        encoding = self.decoder.reader.encoding
        try:
            text = value.decode(encoding) if isinstance(value, bytes) else value.encode().decode()
        except UnicodeError:
            raise Unreadable(f"the text is not {encoding}") from None
        text = text.removeprefix("\ufeff")
        if not text.strip():
            raise Unreadable("the message is empty")
        if isinstance(self.reader, ReadJson):
            return text.replace("\n", " ").replace("\r", " ")  # No JSON string can hold these.
        if isinstance(self.reader, ReadCsv) and not self._dialect.is_whole(text):
            raise Unreadable(f"a field opens with {self.reader.quote} but does not end with it")
        return text.rstrip("\r\n")

    @cached_property
    def _dialect(self) -> Dialect:
        return Dialect(self.reader.delimiter_of([self._file(self.head)]), self.reader.quote)

    def _file(self, text: str) -> InputFile:
        data = text.encode()
        return InputFile(Path("the message"), len(data), 0, len(data), partial(io.BytesIO, data))

    def _of_texts(self, texts: dict[int, str]) -> list[pa.Table]:
        """Tables in which LINE is the place of the text. What cannot be read joins `faults`."""
        start = self.head or _NO_START
        file = self._file(start + "\n".join(texts.values()) + "\n")
        try:
            parts = self.decoder.parts(self.reader, file, file.size) if texts else []
            tables = [self.decoder.decoded(text, part) for text, part in parts]
        except Unreadable as error:
            if len(items := list(texts.items())) == 1:
                self.faults[items[0][0]] = str(error)
                return []
            halves = dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])
            return [table for half in halves for table in self._of_texts(half)]
        ends = _breaks(start) + np.cumsum([1 + _breaks(text) for text in texts.values()])
        places = np.array(list(texts))
        return [
            batches.put(table, {LINE: batches.integers(places[ends.searchsorted(lines)])})
            for table in tables
            for lines in [batches.numbers(table[LINE])]
        ]


def legible(value: bytes | str, encoding: str = "utf-8") -> str:
    """What is no text is spelt out."""
    if isinstance(value, bytes):
        return value.decode(encoding, "backslashreplace")
    return value.encode(errors="backslashreplace").decode()


def _as_bytes(value: bytes | str) -> bytes:
    return value if isinstance(value, bytes) else value.encode(errors="surrogatepass")


def _breaks(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
