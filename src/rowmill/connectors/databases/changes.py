"""What a batch of rows does to a table."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa

from rowmill.connectors.databases.matching import Match, Matcher
from rowmill.connectors.databases.storing import PLACE, Refused
from rowmill.connectors.databases.targets import Target
from rowmill.model import batches

Mode = Literal["insert", "upsert", "update", "delete"]


@dataclass
class Outcome:
    """What became of rows, by their places in the batch."""

    reasons: dict[int, str] = field(default_factory=dict)
    """Why rows were refused."""
    numbers: dict[int, int] = field(default_factory=dict)
    """1 for each row whose key was not there, and if a change counts, minus the rows that any other
    found. In a dimension, the surrogate keys."""

    def add(self, other: "Outcome") -> None:
        self.reasons |= other.reasons
        self.numbers |= other.numbers


def among(rows: pa.Table, places: Collection[int], *, invert: bool = False) -> pa.Table:
    """The rows that have these places, or else all the others."""
    chosen = np.isin(rows[PLACE].to_numpy(), list(places), invert=invert)
    return rows if chosen.all() else rows.take(batches.integers(np.flatnonzero(chosen)))


class Change:
    """Has the effect of applying the rows one at a time, in order."""

    keeps_versions = False
    """Whether a row that has the key of another is added beside it."""

    def __init__(
        self, matcher: Matcher, mode: Mode, updated: Sequence[str], *, counts: bool = False
    ) -> None:
        self.counts = counts
        self.matcher, self.store, self.mode, self.updated = matcher, matcher.store, mode, updated
        self.inserted = {name: column.name for name, column in matcher.columns.items()}

    @property
    def is_bulk(self) -> bool:
        """Whether many rows go in one statement."""
        return not self.matcher.condition

    def load(self, rows: pa.Table) -> Iterator[Outcome]:
        """Apply all rows but those that the database refuses, which are found by halving."""
        size = len(rows)
        while len(rows):
            part = rows.slice(0, size)
            try:
                with self.store.savepoint():
                    outcome = self.apply(part)
                size *= 2
            except Refused as refusal:
                if len(part) > 1:
                    size = max(len(part) // 4, 1)
                    continue
                outcome = Outcome({part[PLACE][0].as_py(): str(refusal)})
            yield outcome
            rows = rows.slice(len(part))

    def apply(self, rows: pa.Table) -> Outcome:
        """Apply all the rows, or raise."""
        outcome = Outcome()
        if self.mode == "insert":
            self.insert(rows)
        else:
            for match in self.matcher.rounds(rows):
                outcome.add(self.apply_matched(match))
        return outcome

    def apply_matched(self, match: Match) -> Outcome:
        found = match.found(*["count(*)"] * self.counts)
        numbers = {place: -row[0] for place, row in found.items()} if self.counts else {}
        if found and self.mode == "delete":
            match.delete()
        elif found and self.updated:
            match.update(self.updated)
        if len(found) == len(match.rows):
            return Outcome(numbers=numbers)
        new = among(match.rows, found, invert=True)
        if self.mode == "upsert":
            self.insert(new)
        return Outcome(numbers=numbers | dict.fromkeys(new[PLACE].to_pylist(), 1))

    def insert(self, rows: pa.Table) -> None:
        self.store.insert(self.matcher.table.sql, self.inserted, rows)


class NumberedInsert(Change):
    """Inserts one row at a time, to learn the number that the database gives each."""

    is_bulk = False

    def __init__(self, matcher: Matcher, numbered: Target) -> None:
        super().__init__(matcher, "insert", [])
        self.numbered = numbered

    def apply(self, rows: pa.Table) -> Outcome:
        places = enumerate(rows[PLACE].to_pylist())
        return Outcome(numbers={place: self.add(rows.slice(n, 1)) for n, place in places})

    def add(self, row: pa.Table) -> int:
        values = {self.inserted[name]: cell for name, cell in self.matcher.cells(row).items()}
        return self.store.insert_one(self.matcher.table, values, self.numbered)
