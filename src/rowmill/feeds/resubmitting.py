"""Batches of the rejects that an operator has resubmitted.

Each lot is read like a file, with a line in the ledger, so it too counts exactly once.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import pyarrow as pa

from rowmill.feeds import held, ledger
from rowmill.feeds.decoding import HEAD, LINE, TEXT_AS_READ
from rowmill.feeds.evaluation import Evaluator
from rowmill.feeds.held import Lot, Stage
from rowmill.feeds.intake import Batch, Reading, Stretch, in_batches
from rowmill.feeds.ledger import UNREAD, Line, Outcome
from rowmill.feeds.outlets import Parcel
from rowmill.feeds.planning import FeedPlanner
from rowmill.feeds.single_records import SingleRecords
from rowmill.feeds.store import packed
from rowmill.model import batches
from rowmill.model.errors import counted
from rowmill.model.session import Types


class Resubmitter:
    def __init__(self, reading: Reading, feed: FeedPlanner, evaluator: Evaluator) -> None:
        self.reading, self.feed, self.evaluator = reading, feed, evaluator

    def _needed(self, lot: Lot) -> Types | None:
        """The columns that its rows must have, or None if there is nowhere to put them in."""
        if lot.stage == Stage.SOURCE:
            return self.reading.decoder.extras
        if lot.stage == Stage.DELIVERY:
            outlet = self.feed.outlets.get(lot.step)
            return outlet.types if outlet and outlet.types else None
        if not (step := self.feed.taps.get(lot.step)) or not step.entry:
            return None
        return {name: step.start.types[name] for name in self.evaluator.columns(step.start)}

    def batches(self) -> Iterator[Batch]:
        reading = self.reading
        # A record that could not be read waits in the first group, but may belong to any.
        holders = reading.grouping.names if reading.grouping.by else reading.served
        for holder in holders:
            wanted = held.lots(reading.state.store(holder), "wanted")
            wanted.sort(key=lambda lot: lot.stage != Stage.SOURCE)
            for (stage, step, exits), lots in groupby(wanted, lambda e: (e.stage, e.step, e.exits)):
                stretches = (
                    each for lot in lots if (each := self._stretch(holder, lot)) is not None
                )
                for batch in in_batches(stretches, reading.run.batch_rows):
                    yield batch if stage == Stage.SOURCE else replace(batch, step=step, exits=exits)

    def _stretch(self, holder: str, lot: Lot) -> Stretch | None:
        reading = self.reading
        shared = reading.grouping.by and lot.stage == Stage.SOURCE
        readers = reading.grouping.names if shared else [holder]
        name = f"{lot.name}.resubmitted-{f'{holder}-' * bool(reading.grouping.by)}{lot.number}"
        lines = {
            group: line
            for group in readers
            if group in reading.served
            and not (line := ledger.latest(reading.state.store(group), name) or Line(name)).outcome
        }

        def let_go() -> None:
            found = (ledger.latest(reading.state.store(group), name) for group in readers)
            if all(line and line.outcome for line in found):
                lot.discard()

        if not lines or not (rows := self._usable(lot)):
            let_go()
            return None
        if lot.stage == Stage.DELIVERY:
            with lot.store.transaction():
                Parcel({}, packed(rows)).post(lot.store, lot.step)
                lot.discard()
            return None
        rows = self._decoded(rows) if lot.stage == Stage.SOURCE else rows
        after = {group: line.position for group, line in lines.items()}
        return Stretch(lot.shown, lines, rows, after, UNREAD, Outcome.RESUBMITTED, then=let_go)

    def _usable(self, lot: Lot) -> pa.Table | None:
        if not (rows := lot.rows()):
            return None
        types, fault = self._needed(lot), "belong to a step that the feed no longer has"
        if types is not None and not (fault := held.misfit(rows, types) or ""):
            return rows
        lot.want(False)
        told = f"{counted(len(rows), 'reject')} of {lot.name} stay held: they {fault}"
        self.reading.run.log("warning", lot.step, told)
        return None

    def _decoded(self, rows: pa.Table) -> pa.Table:
        decoder = self.reading.decoder
        records = SingleRecords(decoder, rows[TEXT_AS_READ].to_pylist(), rows[HEAD][0].as_py())
        extras = {name: rows[name] for name in decoder.extras}
        return records.decoded(batches.numbers(rows[LINE]), extras)
