"""The fields of delimited records by their places, whatever else the file holds."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from rowmill.connectors.blocks import Block
from rowmill.connectors.csv_parsing import Dialect
from rowmill.model import batches
from rowmill.model.schema import HIDDEN, is_hidden

_UNUSED = f"{HIDDEN}unused_"


def placed(fields: Sequence[str], header: Sequence[str]) -> list[str]:
    """A name for each place of a header. The fields that it lacks take the free places in order.

    >>> placed(["a", "b", "c"], ["x", "a", "y"])
    ['b', 'a', 'c']
    """
    names = [name.strip() for name in header]
    named = {names.index(field): field for field in fields if field in names}
    others = (field for field in fields if field not in names)
    return [named.get(n) or next(others, f"{_UNUSED}{n}") for n in range(len(names))]


def parse(
    dialect: Dialect, block: Block, names: list[str], wanted: Collection[str]
) -> tuple[pa.Table, np.ndarray]:
    """As `Dialect.parse`. A wanted column that has no place is null."""
    if dialect.pad:  # Arrow is quick only for the records that have as many fields as names.
        width = len(dialect.leading(block, 1)[0][1])
        names = [*names, *(f"{_UNUSED}{n}" for n in range(len(names), width))]
    table, lines = dialect.parse(block, names, wanted)
    lacking = pa.repeat(batches.texts([dialect.filler])[0], len(table))
    table = batches.put(table, dict.fromkeys({*wanted} - {*names}, lacking))
    return table.select([n for n in table.column_names if not n.startswith(_UNUSED)]), lines


def has_gaps(table: pa.Table) -> bool:
    """Whether each column of text lacks a value somewhere, as it would on an empty line."""
    texts = (table[name] for name in table.column_names if not is_hidden(name))
    return not any(each.type == pa.string() and batches.text_lengths(each).all() for each in texts)


def without_empty_lines(
    block: Block, table: pa.Table, lines: np.ndarray
) -> tuple[pa.Table, np.ndarray]:
    filled = _are_filled(block, lines)
    return (table, lines) if filled.all() else (table.filter(batches.flags(filled)), lines[filled])


def _are_filled(block: Block, lines: np.ndarray) -> np.ndarray:
    firsts = np.frombuffer(block.data, np.uint8)[block.offsets[lines - block.line]]
    filled: np.ndarray = (firsts != ord("\n")) & (firsts != ord("\r"))
    return filled
