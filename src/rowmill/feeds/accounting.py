"""A group's share of a batch, and what became of each of its records."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rowmill.feeds import held
from rowmill.feeds.decoding import GROUP, LINE
from rowmill.feeds.evaluation import Work
from rowmill.feeds.held import Stage
from rowmill.feeds.intake import Batch, Stretch
from rowmill.feeds.ledger import UNREAD, Line
from rowmill.feeds.outlets import Tap
from rowmill.feeds.planning import Taps
from rowmill.feeds.source import FeedSource
from rowmill.model import batches, schema
from rowmill.model.origins import LINE_BITS, Origins, Place
from rowmill.model.schema import ORIGIN, REASON

_MOST_VERSIONS = 20


class Share:
    def __init__(
        self, batch: Batch, group: str, source: FeedSource, origins: Origins, columns: list[str]
    ) -> None:
        """`columns` are those that are wanted of the rows."""
        self.stretches = [(e, e.lines[group]) for e in batch.stretches if group in e.lines]
        self._lines: dict[int, Line] = {}
        """By the number that their origins start with."""
        tables = []
        for stretch, line in self.stretches:
            if rows := _own(stretch, group, source.grouping.names.index(group)):
                identity = f"{line.identity}\n{group}" if source.grouping.by else line.identity
                place = Place(stretch.shown, source.wording, line.label, identity)
                own = origins.at(place, batches.numbers(rows[LINE]))
                self._lines[own[0].as_py() >> LINE_BITS] = line
                kept = [name for name in columns if name in rows.column_names]
                tables.append(batches.put(rows.select(kept), {ORIGIN: own}))
        self.rows = pa.concat_tables(tables) if tables else None
        if self.rows:
            forks = [name for name in columns if name.startswith(schema.POSITION)]
            places = batches.counting(len(self.rows))
            self.rows = batches.put(self.rows, dict.fromkeys(forks, places))

    def account(self, work: Work, taps: Mapping[str, Taps], passing: Iterable[Tap]) -> None:
        """Bring the lines up to date, and add to the work's counts."""
        points = [tap for each in taps.values() for tap in each.points]
        rejected = _records([work.tapped.get(tap) for tap in points])
        passed = _records([work.tapped.get(tap) for tap in passing])
        passed = passed[~np.isin(passed, rejected, assume_unique=True)]
        records = {"read": _records([self.rows]), "passed": passed, "rejected": rejected}
        for place, line in self._lines.items():
            bounds = [place << LINE_BITS, (place + 1) << LINE_BITS]
            counts = {n: int(np.diff(each.searchsorted(bounds))[0]) for n, each in records.items()}
            counts["filtered"] = counts["read"] - counts["passed"] - counts["rejected"]
            for name, count in counts.items():
                setattr(line, name, getattr(line, name) + count)
            work.counts.update(counts)
            _note_versions(line, {name: each.number for name, each in work.memory.profiles.items()})
        for stretch, line in self.stretches:
            line.position = max(line.position, stretch.position)
            line.outcome, line.note = stretch.outcome, stretch.note
            if stretch.outcome and line.size is not None:
                work.counts[f"files.{stretch.outcome}"] += 1


def _own(stretch: Stretch, group: str, number: int) -> pa.Table | None:
    if not (rows := stretch.rows):
        return None
    done = stretch.after[group] if stretch.after else UNREAD
    rows = rows.slice(int(batches.numbers(rows[LINE]).searchsorted(done, "right")))
    if GROUP not in rows.column_names:
        return rows
    return rows.filter(batches.flags(batches.numbers(rows[GROUP]) == number))


def _records(tables: Sequence[pa.Table | None]) -> np.ndarray:
    """The distinct origins, sorted."""
    origins = [batches.numbers(rows[ORIGIN]) for rows in tables if rows]
    every = np.sort(np.concatenate([np.empty(0, np.int64), *origins]))
    distinct: np.ndarray = every[np.diff(every, prepend=-1) != 0]
    return distinct


def _note_versions(line: Line, versions: Mapping[str, int]) -> None:
    """For each profile, the position past which each version was seen."""
    seen = json.loads(line.profiles or "{}")
    for name, version in versions.items():
        own = seen.setdefault(name, {})
        own.setdefault(str(version), max(line.position, 0))
        seen[name] = dict(list(own.items())[-_MOST_VERSIONS:])
    line.profiles = json.dumps(seen) if seen else None


@dataclass(frozen=True)
class Rejected:
    stage: Stage
    rows: pa.Table
    exits: list[str]


def rejected_by(step: Taps, work: Work, origins: Origins) -> Iterator[Rejected]:
    """The rows that a step rejected, to be held."""
    kept = [name for tap in step.points[:1] for name in tap.uses]
    points = [work.tapped[tap].select(kept) for tap in step.points if tap in work.tapped]
    if not points:
        return
    rejects = pa.concat_tables(points)
    places, firsts = np.unique(batches.numbers(rejects[step.position or ORIGIN]), return_index=True)
    rows = rejects.take(batches.integers(firsts))
    if step.entry is None:
        yield Rejected(Stage.SOURCE, held.located(rows, origins), [])
        return
    entered = work.tapped[step.entry]
    entered = entered.select([*schema.visible(dict.fromkeys(entered.column_names, "")), ORIGIN])
    rows = batches.put(entered.take(batches.integers(places)), {REASON: rows[REASON]})
    ports = [port for port, (_, tap) in step.exits.items() if tap in work.tapped]
    reached = np.zeros(len(places), np.int64)
    for bit, port in enumerate(ports):
        there = batches.numbers(work.tapped[step.exits[port][1]][step.position])
        reached |= np.isin(places, there).astype(np.int64) << bit
    for bits in Counter(reached.tolist()):
        own = held.located(rows.filter(batches.flags(reached == bits)), origins)
        yield Rejected(Stage.STEP, own, [p for bit, p in enumerate(ports) if bits >> bit & 1])
