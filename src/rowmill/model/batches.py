"""Small operations on batches of rows, which are Arrow tables.

Arrays are made from buffers here because `pa.array` and `pa.scalar` import pandas, if it is
installed, which takes longer than a small flow does.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model.errors import RunError

Columns = Mapping[str, pa.ChunkedArray]
_FEW = 4
"""To put in so many columns one by one is quicker than to make a table anew."""


def counting(length: int, start: int = 0, step: int = 1) -> pa.Array:
    return integers(start + np.arange(length, dtype=np.int64) * step)


def integers(numbers: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    data = np.ascontiguousarray(numbers, dtype=np.int64)
    valid = None if present is None or present.all() else flags(present).buffers()[1]
    return pa.Array.from_buffers(pa.int64(), len(data), [valid, pa.py_buffer(data)])


def whole(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    """The column as one array, copied only if it is in several."""
    if isinstance(column, pa.Array):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])


def put(batch: pa.Table, columns: Mapping[str, pa.Array | pa.ChunkedArray]) -> pa.Table:
    """The batch with these columns added or replaced."""
    if columns and (len(columns) > _FEW or not batch.num_columns):
        return pa.table({**dict(zip(batch.column_names, batch.columns, strict=True)), **columns})
    for name, column in columns.items():
        if (place := batch.schema.get_field_index(name)) >= 0:
            batch = batch.set_column(place, name, column)
        else:
            batch = batch.append_column(name, column)
    return batch


def renamed(batch: pa.Table, sources: Mapping[str, str]) -> pa.Table:
    """Just these columns, from new names to old."""
    if not sources:
        return blank(len(batch))
    return batch.select(list(sources.values())).rename_columns(list(sources))


def pick(batch: pa.Table, rows: pa.Array) -> pa.Table:
    """The rows at these places, even of a batch that has no columns."""
    return batch.take(rows) if batch.num_columns else blank(len(rows))


def taken(columns: Columns, rows: pa.Array) -> dict[str, pa.ChunkedArray]:
    """The values at places that are surely in range. Columns that are one stay one."""
    return _each_once(columns, len(rows), lambda each: pc.take(each, rows, boundscheck=False))


def kept(columns: Columns, passes: pa.ChunkedArray, count: int) -> dict[str, pa.ChunkedArray]:
    """As `taken`, for the `count` rows that pass."""
    if len(passes) - count >= len(passes) // 100:
        return taken(columns, pc.indices_nonzero(passes))
    # A filter copies long stretches at once, where a take goes row by row.
    return _each_once(columns, count, lambda each: each.filter(passes))


def _each_once(
    columns: Columns, count: int, fewer: Callable[[pa.ChunkedArray], pa.ChunkedArray]
) -> dict[str, pa.ChunkedArray]:
    same = {name: _identity(column) for name, column in columns.items()}
    values = {
        key: column.slice(0, count) if count <= column.null_count == len(column) else fewer(column)
        for key, column in dict(zip(same.values(), columns.values(), strict=True)).items()
    }
    return {name: values[key] for name, key in same.items()}


def index_in(values: pa.ChunkedArray | pa.Array, distinct: pa.Array) -> pa.Array:
    """The place of each value, or null. Integers of a narrow range are found with no hashing."""
    if values.type == distinct.type == pa.bool_():
        values, distinct = values.cast(pa.int64()), distinct.cast(pa.int64())
    has_nulls = values.null_count or distinct.null_count
    if values.type == distinct.type == pa.int64() and len(distinct) and not has_nulls:
        known = numbers(distinct)
        least = known.min()
        if (span := int(known.max()) - int(least) + 1) <= 4 * len(values):
            listed = np.full(span + 1, -1)
            listed[known - least] = np.arange(len(known))
            beyond_least = np.minimum((numbers(values) - least).view(np.uint64), span)
            return places(listed.take(beyond_least.view(np.int64)))
    return whole(pc.index_in(values, distinct))


def paired(high: pa.Array, low: pa.Array, lows: int) -> pa.Array:
    """One number for each pair of places, of which the second is below `lows`."""
    return pc.add(pc.multiply(high.cast(pa.int64()), counting(1, lows)[0]), low)


def _identity(column: pa.ChunkedArray) -> Hashable:
    if column.num_chunks != 1 or column.type.num_fields or pa.types.is_dictionary(column.type):
        return object()
    array = column.chunk(0)
    addresses = (None if each is None else each.address for each in array.buffers())
    return array.type, array.offset, *addresses


def blank(length: int) -> pa.Table:
    """A batch with rows but no columns."""
    return pa.table({"": pa.nulls(length)}).select([])


def from_any(table: Any) -> pa.Table:
    """An Arrow, pandas or Polars table as Arrow. A named pandas index becomes columns."""
    if type(table).__name__ == "Series" or not hasattr(table, "__arrow_c_stream__"):
        raise RunError(f"{type(table).__name__} is no Arrow, pandas or Polars table")
    if type(table).__module__.partition(".")[0] != "pandas":
        return pa.table(table)
    try:
        return pa.Table.from_pandas(table, preserve_index=any(table.index.names))
    except ValueError as error:
        raise RunError(str(error)) from error


def empty(schema: pa.Schema) -> pa.Table:
    return pa.Table.from_batches([], schema)


def text_bytes(texts: pa.Array) -> memoryview:
    """All the values of a text array, end to end, not copied."""
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return memoryview(b"")
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4)
    return memoryview(data)[bounds[0] : bounds[-1]]


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As a cast. To print each value of a narrow range once, and copy it, is quicker."""
    if column.type not in (pa.date32(), pa.int64()) or column.null_count == len(column):
        return column.cast(pa.string())
    numbers = column.cast(pa.int32()) if column.type == pa.date32() else column
    ends = pc.min_max(numbers)
    least, most = ends["min"].as_py(), ends["max"].as_py()
    if most - least > len(column) // 4:
        return column.cast(pa.string())
    every = counting(most - least + 1, least).cast(numbers.type).cast(column.type)
    return pc.take(every.cast(pa.string()), pc.subtract(numbers, ends["min"]), boundscheck=False)


def text_lengths(texts: pa.ChunkedArray) -> np.ndarray:
    """The bytes in each value. Null has none."""
    array = whole(texts)
    if not len(array):
        return np.empty(0, np.int32)
    lengths = np.diff(np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, array.offset * 4))
    return lengths * truths(array.is_valid()) if array.null_count else lengths


def contains_any(texts: pa.ChunkedArray, wanted: bytes) -> bool:
    """Whether any value holds any of these bytes: far quicker than a match on each value."""
    contents = (bytes(text_bytes(chunk)) for chunk in texts.chunks)
    return any(byte in content for content in contents for byte in wanted)


def contains_only(texts: pa.ChunkedArray, wanted: bytes) -> bool:
    return not any(bytes(text_bytes(chunk)).translate(None, wanted) for chunk in texts.chunks)


def texts(values: Sequence[str | None]) -> pa.Array:
    """A few texts as an array."""
    encoded = [(value or "").encode() for value in values]
    present = np.packbits(np.array([each is not None for each in values], bool), bitorder="little")
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = map(pa.py_buffer, (present, offsets, b"".join(encoded)))
    return pa.Array.from_buffers(pa.string(), len(values), list(buffers))


def text(value: str) -> pa.Scalar:
    return texts([value])[0]


def numbers(column: pa.ChunkedArray | pa.Array, null: int | None = None) -> np.ndarray:
    """A column of 64-bit integers, not copied. If it may have nulls, give what stands for them."""
    array = whole(column)
    if not len(array):
        return np.empty(0, np.int64)
    values = np.frombuffer(array.buffers()[1], np.int64, len(array), array.offset * 8)
    if null is None or not array.null_count:
        return values
    return np.where(truths(array.is_valid()), values, null)


def places(numbers: np.ndarray) -> pa.Array:
    """Places to `take`, with null for -1."""
    return integers(numbers, numbers >= 0)


def flags(truths: np.ndarray) -> pa.Array:
    bits = pa.py_buffer(np.packbits(truths, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(truths), [None, bits])


def truths(column: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """Where a column is true. Null is not."""
    array = whole(column)
    true = np.ones(len(array), bool)
    for bits in array.buffers() if len(array) else ():
        if bits is not None:
            unpacked = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")
            true &= unpacked[array.offset : array.offset + len(array)].view(bool)
    return true
