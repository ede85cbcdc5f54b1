"""Rows that Python code makes several of."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from rowmill.model import batches


def multiplied(
    batch: pa.Table, records: Iterable[Sequence[Mapping[str, Any]]], columns: Mapping[str, str]
) -> pa.Table:
    """Each row once for each of its records. `columns` has a text column for each of their keys."""
    parents: list[int] = []
    found: list[Mapping[str, Any]] = []
    for row, own in enumerate(records):
        parents += [row] * len(own)
        found += own
    added = {
        column: pa.array([record.get(key) for record in found], pa.string())
        for key, column in columns.items()
    }
    return batches.put(batch.take(pa.array(parents, pa.int64())), added)
