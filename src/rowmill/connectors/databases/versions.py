"""What a batch of rows does to a table that keeps each version of a key."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rowmill.connectors.databases.changes import Change, Outcome, among
from rowmill.connectors.databases.matching import Match, Matcher
from rowmill.connectors.databases.storing import PLACE
from rowmill.connectors.databases.targets import Target
from rowmill.model import batches
from rowmill.model.schema import HIDDEN

_SURROGATE, _VERSION = HIDDEN + "surrogate", HIDDEN + "version"


@dataclass(frozen=True)
class Layout:
    """The part that each column plays. Names are of the batch, and targets of the table."""

    tracked: Sequence[str]
    overwritten: Sequence[str]
    start: str
    """When the row begins to hold."""
    end: str
    """The same moment, as the end of the version before it."""
    closing: Sequence[str]
    """All that is set in that version."""
    surrogate: Target | None
    version: Target | None


class Versioning(Change):
    keeps_versions = True

    def __init__(self, matcher: Matcher, layout: Layout) -> None:
        super().__init__(matcher, "upsert", layout.overwritten)
        self.layout = layout
        self.inserted = {c: to for c, to in self.inserted.items() if c not in layout.closing}
        start, end = matcher.named(layout.start), matcher.named(layout.end)
        self.later = f"{start} > ${layout.start}"
        self.holds = (
            f"({start} IS NULL OR {start} <= ${layout.start}) "
            f"AND ({end} IS NULL OR {end} > ${layout.end})"
        )
        self.surrogate, self.version = (
            self.store.database.quoted(each.name) if each else "0"
            for each in (layout.surrogate, layout.version)
        )

    def apply_matched(self, match: Match) -> Outcome:
        layout = self.layout
        found = match.found(
            f"max(CASE WHEN {self.holds} AND {self._same(layout.tracked)} "
            f"THEN {self.surrogate} END)",
            f"max(CASE WHEN {self.later} THEN 1 ELSE 0 END)",
            f"min(CASE WHEN {self._same(layout.overwritten)} THEN 1 ELSE 0 END)",
            f"max({self.version})",
        )
        outcome, stale = Outcome(), []
        for place, (agreeing, is_late, overwritten, _) in found.items():
            if agreeing is not None:
                outcome.numbers[place] = int(agreeing)
            elif is_late:
                outcome.reasons[place] = (
                    f"{self.matcher.table.shown} has a later version of this key, "
                    "and the past is not rewritten"
                )
            if not (is_late or overwritten):
                stale.append(place)
        new = among(match.rows, [*outcome.numbers, *outcome.reasons], invert=True)
        for each in self.matcher.distinct(among(match.rows, stale)):
            each.update(layout.overwritten)
        for each in self.matcher.distinct(among(new, found)):
            each.update(layout.closing, only=self.holds)
        if len(new):
            last_versions = {place: int(facts[3] or 0) for place, facts in found.items()}
            outcome.numbers |= self._add(new, last_versions)
        return outcome

    def _same(self, columns: Collection[str]) -> str:
        tests = [self.store.same(self.matcher.columns[each], f"${each}") for each in columns]
        return " AND ".join(f"({test})" for test in tests) or "1 = 1"

    def _add(self, rows: pa.Table, last_versions: Mapping[int, int]) -> dict[int, int]:
        """Insert the rows as the latest versions, and give their surrogate keys."""
        table, surrogate = self.matcher.table.sql, self.layout.surrogate
        places, columns = rows[PLACE].to_pylist(), dict(self.inserted)
        numbers: dict[str, np.ndarray] = {}
        if self.layout.version:
            columns[_VERSION] = self.layout.version.name
            numbers[_VERSION] = np.array([last_versions.get(place, 0) + 1 for place in places])
        if surrogate and not surrogate.automatic:
            ((last,),) = self.store.session.rows(f"SELECT max({self.surrogate}) FROM {table}")
            columns[_SURROGATE] = surrogate.name
            numbers[_SURROGATE] = np.arange(len(rows)) + max(int(last or 0), 0) + 1
        added = {name: batches.integers(values) for name, values in numbers.items()}
        self.store.insert(table, columns, batches.put(rows, added))
        if not surrogate:
            return {}
        if _SURROGATE in numbers:
            return dict(zip(places, numbers[_SURROGATE].tolist(), strict=True))
        given = f"max(CASE WHEN {self.holds} THEN {self.surrogate} END)"
        return {
            place: int(number)
            for each in self.matcher.distinct(rows)
            for place, (number,) in each.found(given).items()
        }
