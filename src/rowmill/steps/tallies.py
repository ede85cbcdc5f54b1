"""Counts and sums by one key, for which numpy is several times quicker than a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rowmill.model import batches, schema, session, sql
from rowmill.model.session import Types
from rowmill.steps.aggregates import Call

_KEYS = (schema.TEXT, schema.INTEGER, schema.DATE)


@dataclass(frozen=True)
class Tallies:
    key: str
    counts: Mapping[str, str | None]
    """For each result, the column whose values it counts; None counts the rows."""
    sums: Mapping[str, str]

    @classmethod
    def of(cls, by: Sequence[str], calls: Mapping[Call, str], types: Types) -> "Tallies | None":
        """None unless there is one key, and each call is a plain count or a sum of integers."""
        if len(by) != 1 or types[by[0]] not in _KEYS:
            return None
        counts: dict[Call, str | None] = {Call("count_star"): None}
        sums = {}
        for name, kind in types.items():
            counts[Call("count", (sql.name(name),))] = name
            if kind == schema.INTEGER:
                sums[Call("sum", (sql.name(name),))] = name
        if not calls.keys() <= counts.keys() | sums.keys():
            return None
        return cls(
            by[0],
            {result: counts[call] for call, result in calls.items() if call in counts},
            {result: sums[call] for call, result in calls.items() if call in sums},
        )

    def groups(self, batch: pa.Table) -> pa.Table | None:
        """In order of first appearance. None if a sum might not fit an integer."""
        coded = batches.whole(batch[self.key]).dictionary_encode(null_encoding="encode")
        places, size = batches.numbers(coded.indices.cast(pa.int64())), len(coded.dictionary)
        rows = np.bincount(places, minlength=size)

        def count(name: str | None) -> np.ndarray:
            if name is None or not batch[name].null_count:
                return rows
            return np.bincount(places[batches.truths(batch[name].is_valid())], minlength=size)

        results = {result: batches.integers(count(name)) for result, name in self.counts.items()}
        for result, name in self.sums.items():
            values, sums = batches.numbers(batch[name], 0), np.zeros(size, np.int64)
            if max(int(values.max()), -int(values.min())) * len(values) >= 2**63:
                return None
            np.add.at(sums, places, values)
            wide = session.arrow_type("HUGEINT")
            results[result] = batches.integers(sums, count(name) > 0).cast(wide)
        return pa.table({self.key: coded.dictionary, **results})
