"""What a stateful step remembers from one batch to the next."""

import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from rowmill.model.keyed_tables import KeyedTable
from rowmill.model.operations import Processor, Scope

NEVER = -(2**62)
"""Lower than any time and any bucket."""


def clock() -> int:
    """The time now, in microseconds, as all times in the state are."""
    return time.time_ns() // 1000


def microseconds(seconds: float | str) -> int:
    return round(float(seconds) * 1_000_000)


@dataclass
class Memory:
    """One step's state in one group, as one batch finds it."""

    now: int = field(default_factory=clock)
    """When the batch arrived."""
    profiles: Mapping[str, Any] = field(default_factory=dict)
    """The version of each profile that the batch sees."""
    counts: Counter[str] = field(default_factory=Counter)
    """What the batch adds to the group's counters."""
    tables: Mapping[str, KeyedTable] = field(default_factory=dict)
    marks: dict[str, int] = field(default_factory=dict)
    """Single numbers, such as the newest time so far."""


@dataclass(frozen=True)
class StateTable:
    columns: pa.Schema
    shown: Mapping[str, str]
    """The columns that `rowmill state query` gives, as SQL over those and STAMP."""


@dataclass(frozen=True)
class Legend:
    """How the last of a step's tables is shown for one key. It is saved with the state, as JSON."""

    kind: str
    key: Mapping[str, str]
    """The types of its columns."""
    shown: Mapping[str, str]
    """SQL over the table's columns, or else over STAMP and the measures."""
    measures: Mapping[str, Any] = field(default_factory=dict)


class Stateful(Processor):
    """In a flow its memory lasts for the run. A feed gives it each group's, which is stored."""

    scope = Scope.KEY
    essential = True
    endless = True
    tables: Mapping[str, StateTable] = {}
    legend: Legend
    """Needed if it has tables."""
    facts: Mapping[str, str] = {}
    """What its state means. State that was made under other facts is of no use."""
    optional_facts: Mapping[str, str] = {}
    """As `facts`, but state that was made before one of them was added is still good."""

    @abstractmethod
    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        """As if each row were a batch of its own."""

    def horizon(self, table: str, memory: Memory) -> int | None:
        """Rows with a lower stamp than this can never again affect a result."""
        return None

    def tidy(self, memory: Memory, effort: float = float("inf")) -> None:
        for name, table in memory.tables.items():
            table.tidy(self.horizon(name, memory), effort)

    @cached_property
    def own_memory(self) -> Memory:
        return Memory(tables={name: KeyedTable(each.columns) for name, each in self.tables.items()})

    def process(self, batch: pa.Table) -> pa.Table:
        rows = self.advance(batch, self.own_memory)
        self.tidy(self.own_memory)
        return rows
