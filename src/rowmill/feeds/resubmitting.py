"""Batches of the rejects that an operator has resubmitted.

A resubmission is read like a file, with a line in the ledger, so it too counts exactly once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import pyarrow as pa

from rowmill.feeds import held, ledger
from rowmill.feeds.decoding import BYTES_AS_READ, HEAD, LINE, TEXT_AS_READ
from rowmill.feeds.evaluation import Evaluator
from rowmill.feeds.held import FILE, LABEL, Lot, Stage
from rowmill.feeds.intake import Batch, Reading, Stretch, in_batches
from rowmill.feeds.ledger import UNREAD, Line, Outcome, tagged
from rowmill.feeds.outlets import Parcel
from rowmill.feeds.planning import FeedPlanner
from rowmill.feeds.single_records import SingleRecords
from rowmill.model import batches
from rowmill.model.errors import counted
from rowmill.model.ipc import packed
from rowmill.model.session import Types


class Resubmitter:
    def __init__(self, reading: Reading, feed: FeedPlanner, evaluator: Evaluator) -> None:
        self.reading, self.feed, self.evaluator = reading, feed, evaluator

    def batches(self) -> Iterator[Batch]:
        reading = self.reading
        # A record that could not be read waits in the first group, but may belong to any.
        for holder in reading.grouping.names if reading.grouping.by else reading.served:
            wanted = sorted(held.lots(reading.state.store(holder), "wanted"), key=_resubmission)
            for _, together in groupby(wanted, _resubmission):
                lot, *_ = lots = list(together)
                step = None if lot.stage == Stage.SOURCE else lot.step
                for batch in in_batches(self._stretches(holder, lots), reading.run.batch_rows):
                    yield replace(batch, step=step, exits=lot.exits)

    def _stretches(self, holder: str, lots: Sequence[Lot]) -> Iterator[Stretch]:
        lot, grouping, store_of = lots[0], self.reading.grouping, self.reading.state.store
        readers = grouping.names if grouping.by and lot.stage == Stage.SOURCE else [holder]
        name = tagged(lot.name, f"resubmitted-{f'{holder}-' * bool(grouping.by)}{lot.wanted}")

        def lines() -> dict[str, Line]:
            found = {g: ledger.latest(store_of(g), name) or Line(name) for g in readers}
            return {group: line for group, line in found.items() if not line.outcome}

        def let_go() -> None:
            if not lines():
                _discard(lots)

        own = {group: line for group, line in lines().items() if group in self.reading.served}
        if not own or not (rows := self._usable(lots)):
            let_go()
        elif lot.stage == Stage.DELIVERY:
            _discard(lots, then=Parcel({}, packed(rows)))
        else:
            rows = self._decoded(rows) if lot.stage == Stage.SOURCE else rows
            after = {group: line.position for group, line in own.items()}
            yield Stretch(lot.shown, own, rows, after, UNREAD, Outcome.RESUBMITTED, then=let_go)

    def _usable(self, lots: Sequence[Lot]) -> pa.Table | None:
        lot, tables = lots[0], list(filter(None, map(Lot.rows, lots)))
        if (types := self._needed(lot)) is None:
            fault: str | None = "belong to a step that the feed no longer has"
        elif lot.exits and lot.step not in self.feed.outlets:
            fault = "each became several rows, some of which have gone on"
        else:
            fault = next(filter(None, (held.misfit(rows, types) for rows in tables)), None)
        if fault:
            with lot.store.transaction():
                for each in lots:
                    each.want(0)
            told = f"{counted(sum(each.count for each in lots), 'reject')} of {lot.name} stay held"
            self.reading.run.log("warning", lot.step, f"{told}: they {fault}")
            return None
        hidden = [FILE, LABEL, LINE, TEXT_AS_READ, BYTES_AS_READ, HEAD]
        kept = [[n for n in (*(types or ()), *hidden) if n in rows.column_names] for rows in tables]
        return pa.concat_tables(map(pa.Table.select, tables, kept)) if tables else None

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

    def _decoded(self, rows: pa.Table) -> pa.Table:
        decoder = self.reading.decoder
        both = zip(rows[BYTES_AS_READ].to_pylist(), rows[TEXT_AS_READ].to_pylist(), strict=True)
        records = SingleRecords(decoder, [raw or text for raw, text in both], rows[HEAD][0].as_py())
        return records.decoded(batches.numbers(rows[LINE]), {n: rows[n] for n in decoder.extras})


def _resubmission(lot: Lot) -> int:
    return lot.wanted


def _discard(lots: Sequence[Lot], then: Parcel | None = None) -> None:
    """`then` joins the outbox in their place."""
    with lots[0].store.transaction():
        held.discard(lots[0].store, lots)
        if then:
            then.post(lots[0].store, lots[0].step)
