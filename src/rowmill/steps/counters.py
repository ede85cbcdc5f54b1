"""Counters of the user's own."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import pyarrow as pa

from rowmill.model import batches
from rowmill.model.errors import CheckError
from rowmill.model.memory import Memory, Stateful
from rowmill.model.options import Expression
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step

BUILT_IN = ("read", "passed", "filtered", "rejected", "batches")


@step
class Count(Transform):
    """Count the rows for which conditions hold, and pass all the rows on.

    A feed keeps the counters for each group, and `rowmill status` shows them. A flow prints them.

    >>> show(Rows(seconds=[0, 40]) >> Count(calls="true", unanswered="seconds = 0"))
    seconds
    0
    40
    """

    bare: ClassVar[bool] = True
    acts: ClassVar[bool] = True
    counters: dict[str, Expression]
    """A condition for each counter. Steps that name the same counter add to it."""

    def __init__(self, counters: Mapping[str, str] | None = None, /, **more: str | bool) -> None:
        super().__init__({**(counters or {}), **more})

    def validate(self) -> None:
        for name in self.counters:
            if name in BUILT_IN:
                raise CheckError(f"every feed counts {name} itself; choose another name")
            if not re.fullmatch(r"\w+", name):
                raise CheckError(
                    f"a counter's name has only letters, digits and _, unlike {name!r}"
                )

    def query(self, rows: Query) -> Ports:
        terms = {rows.context.hidden("counted"): name for name in self.counters}
        rows = rows.tests({column: self.counters[name] for column, name in terms.items()})
        say = partial(rows.context.run.say, rows.context.owner.name)
        return rows.apply(_Counting(terms, say), terms)


@dataclass
class _Counting(Stateful):
    counters: Mapping[str, str]
    """Their names, by the column that says which rows count."""
    say: Callable[[str], None]

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        for column, name in self.counters.items():
            memory.counts[name] += int(np.count_nonzero(batches.truths(batch[column])))
        return batch

    def finish(self) -> None:
        counts = self.own_memory.counts
        self.say(", ".join(f"{name} {counts[name]:,}" for name in self.counters.values()))
