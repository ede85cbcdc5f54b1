"""The first records of a large text file, as a file that is quick to read again and again."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from rowmill.connectors.blocks import Block, blocks, line_start
from rowmill.connectors.csv_parsing import Dialect
from rowmill.connectors.delimited import ReadCsv
from rowmill.connectors.file_source import InputFile
from rowmill.connectors.fixed_width import ReadFixedWidth
from rowmill.connectors.json_files import ReadJson, is_lines
from rowmill.model.step import Step


def head(source: Step, file: InputFile, size: int) -> bytes | None:
    """Whole records in UTF-8, each on its true line. None if they are all, or cannot be cut."""
    if not isinstance(source, ReadCsv | ReadFixedWidth | ReadJson):
        return None
    skip, cut = getattr(source, "skip", None) or 0, line_start
    if isinstance(source, ReadJson) and not is_lines(file.path, source.lines):
        return None
    if isinstance(source, ReadCsv):
        if source.backslashes or source.line_end != "\n":
            return None
        cut = Dialect(source.delimiter_of([file]), source.quote).cut
    coming: Any = blocks(file, source.encoding, size, skip, cut=cut)
    with closing(coming):
        return _first_of_several(coming, skip)


def _first_of_several(coming: Iterator[Block], skip: int) -> bytes | None:
    first = next(coming, None)
    return b"\n" * skip + first.data if first and next(coming, None) else None
