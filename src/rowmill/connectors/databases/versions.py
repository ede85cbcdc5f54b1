"""What a batch of rows does to a table that keeps each version of a key."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.databases.changes import Change, Outcome, among
from rowmill.connectors.databases.matching import Match, Matcher
from rowmill.connectors.databases.storing import PLACE
from rowmill.connectors.databases.surrogates import Surrogates
from rowmill.connectors.databases.targets import Target
from rowmill.model import batches
from rowmill.model.schema import HIDDEN

_SURROGATE, _VERSION = HIDDEN + "surrogate", HIDDEN + "version"


@dataclass(frozen=True)
class Layout:
    """The part that each column plays. Names are of the batch, and targets of the table."""

    parts: Mapping[str, Sequence[str]]
    """By the option that names them: `key`, `columns`, `overwrite` and `update`."""
    marks: Mapping[str, str]
    """What the step sets, by role. `start` is when the row begins to hold, `end` the same moment
    as the end of the version before it, and `first` the start of a key's first version."""
    surrogates: Surrogates | None
    version: Target | None
    unknown: int | None

    @property
    def stamps(self) -> list[str]:
        """What is set in every version that changes."""
        return [name for role, name in self.marks.items() if role.startswith("updated_at")]

    @property
    def closing(self) -> list[str]:
        """All that is set in a version that ends."""
        return [*(self.marks[role] for role in ("end", "past") if role in self.marks), *self.stamps]


class Versioning(Change):
    keeps_versions = True

    def __init__(self, matcher: Matcher, layout: Layout) -> None:
        super().__init__(matcher, "upsert", layout.parts["overwrite"])
        self.layout = layout
        apart = (*layout.closing, layout.marks.get("first"))
        self.inserted = {c: to for c, to in self.inserted.items() if c not in apart}
        begins, ends = layout.marks["start"], layout.marks["end"]
        start, end = matcher.named(begins), matcher.named(ends)
        self.later = f"{start} > ${begins}"
        self.holds = (
            f"({start} IS NULL OR {start} <= ${begins}) AND ({end} IS NULL OR {end} > ${ends})"
        )
        self.surrogate = layout.surrogates.sql if layout.surrogates else "0"
        self.version = self.store.database.quoted(layout.version.name) if layout.version else "0"

    def apply(self, rows: pa.Table) -> Outcome:
        if self.layout.surrogates and self.layout.unknown is not None:
            self.layout.surrogates.reserve(self.layout.unknown, self.layout.version)
        return super().apply(rows)

    def apply_matched(self, match: Match) -> Outcome:
        layout = self.layout
        tracked, overwritten, updated = (
            layout.parts[n] for n in ("columns", "overwrite", "update")
        )
        found = match.found(
            f"max(CASE WHEN {self.holds} AND {self._same(tracked)} THEN {self.surrogate} END)",
            f"max(CASE WHEN {self.later} THEN 1 ELSE 0 END)",
            f"min(CASE WHEN {self._same(overwritten)} THEN 1 ELSE 0 END)",
            f"max({self.version})",
            f"max(CASE WHEN {self.holds} AND {self._same(updated)} THEN 1 ELSE 0 END)",
        )
        outcome, stale, behind = Outcome(), [], []
        for place, (agreeing, is_late, is_overwritten, _, is_updated) in found.items():
            if agreeing is not None:
                outcome.numbers[place] = int(agreeing)
                behind += [] if is_updated else [place]
            elif is_late:
                outcome.reasons[place] = (
                    f"{self.matcher.table.shown} has a later version of this key, "
                    "and the past is not rewritten"
                )
            if not (is_late or is_overwritten):
                stale.append(place)
        new = among(match.rows, [*outcome.numbers, *outcome.reasons], invert=True)
        for each in self.matcher.distinct(among(match.rows, stale)):
            each.update([*overwritten, *layout.stamps])
        for each in self.matcher.distinct(among(match.rows, behind)):
            each.update([*updated, *layout.stamps], only=self.holds)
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
        table, surrogate = self.matcher.table.sql, self.layout.surrogates
        places, columns = rows[PLACE].to_pylist(), dict(self.inserted)
        numbers: dict[str, np.ndarray] = {}
        if self.layout.version:
            columns[_VERSION] = self.layout.version.name
            numbers[_VERSION] = np.array([last_versions.get(place, 0) + 1 for place in places])
        if surrogate and not surrogate.is_automatic:
            columns[_SURROGATE] = surrogate.column.name
            numbers[_SURROGATE] = np.array(surrogate.next(len(rows)))
        added = {name: batches.integers(values) for name, values in numbers.items()}
        if first := self.layout.marks.get("first"):
            start, follows = self.layout.marks["start"], [p in last_versions for p in places]
            added[start] = pc.if_else(follows, rows[start], rows[first].cast(rows[start].type))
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
