"""What the reading of text asks of each kind of file."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors import guessing
from rowmill.connectors.file_source import InputFile
from rowmill.connectors.guessing import Profile
from rowmill.model import batches, schema
from rowmill.model.operations import Part, Reach, Spread
from rowmill.model.schema import ORIGIN, REASON

SAMPLE_BYTES = 128 << 10


class TextFormat(ABC):
    """One kind of file, as batches of text with ORIGIN and, for unreadable records, REASON."""

    open_ended = False
    """Whether a record may lack columns, or bring new ones."""
    has_types = False
    """Whether the file tells text from numbers, so that no guess makes a number of text."""
    quotes_commas = False
    """Whether a comma in a value needs quotes, and so is as likely to make a list as a number."""
    counter: str | None = None
    """A column of whole numbers that the reader adds, and that is no guess."""
    sample_rows: int | None = 1000
    """How many records the first guess is made from; None for all."""
    files: list[InputFile]
    """Of a format that can be shared out: those that it reads."""

    @property
    def reach(self) -> Reach:
        """Unless this is HOME it has `shares`."""
        return Reach.HOME

    def shares(self, size: int, spread: Spread) -> list[list[InputFile]]:
        raise NotImplementedError

    def names(self) -> list[str]:
        """The columns that are known before any record is read."""
        return []

    def known_types(self) -> Mapping[str, str]:
        """The types that the file itself states."""
        return {}

    @abstractmethod
    def parts(self, columns: Collection[str] | None, size: int) -> Iterator[Part]:
        """Batches of about `size` bytes, with at least these columns, or all if None."""

    def typed_parts(
        self, columns: Collection[str] | None, size: int, integers: Collection[str]
    ) -> Iterator[Part]:
        """As `parts`, but these columns may come as integers where they would print back."""
        return self.parts(columns, size)

    def profile(self, column: pa.ChunkedArray) -> Profile:
        return guessing.profile(column, guessing.TEXT_SHAPES)

    def holds_text(self, name: str, column: pa.ChunkedArray) -> bool:
        """Whether any of these values may have been text in the file, and not a true number."""
        return True

    def plain(self, column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
        """A column as plain text, if the format has quoted it."""
        return column


def sound(batch: pa.Table) -> dict[str, pa.ChunkedArray]:
    """The user's columns, without the records that are unreadable."""
    if REASON in batch.column_names:
        batch = batch.filter(batch[REASON].is_null())
    return {name: batch[name] for name in batch.column_names if not schema.is_hidden(name)}


def rejecting(batch: pa.Table, origin: pa.Scalar, reason: str) -> pa.Table:
    """The batch with a reason for the row that has this origin."""
    others = batch[REASON] if REASON in batch.column_names else pa.nulls(len(batch), pa.string())
    reasons = pc.if_else(pc.equal(batch[ORIGIN], origin), reason, others)
    return batches.put(batch, {REASON: reasons})
