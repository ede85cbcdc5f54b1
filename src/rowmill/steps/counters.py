"""Counters of the user's own."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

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
        always = [name for name, test in self.counters.items() if test.strip().lower() == "true"]
        tested = {
            name: rows.context.hidden("counted") for name in self.counters if name not in always
        }
        rows = rows.tests({column: self.counters[name] for name, column in tested.items()})
        say = partial(rows.context.run.say, rows.context.owner.name)
        columns = {name: tested.get(name) for name in self.counters}
        return rows.apply(_Counting(columns, say), tested.values())


@dataclass
class _Counting(Stateful):
    counters: Mapping[str, str | None]
    """The column that says which rows count for each, unless all do."""
    say: Callable[[str], None]

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        for name, column in self.counters.items():
            memory.counts[name] += (
                int(batches.truths(batch[column]).sum()) if column else len(batch)
            )
        return batch

    def finish(self) -> None:
        counts = self.own_memory.counts
        self.say(", ".join(f"{name} {counts[name]:,}" for name in self.counters))
