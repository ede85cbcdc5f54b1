"""One group of a running feed: it commits each batch, and delivers what that put in its outbox."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import count

from rowmill.engine.failures import cause_of, failing_as
from rowmill.feeds import held, ledger, recent, throughput, written_files
from rowmill.feeds.accounting import Share, rejected_by
from rowmill.feeds.evaluation import Work
from rowmill.feeds.file_outlet import FileOutlet
from rowmill.feeds.intake import Intake
from rowmill.feeds.ledger import UNREAD, Outcome
from rowmill.feeds.outlets import Halt, Parcel, Sender
from rowmill.feeds.planning import FeedPlanner
from rowmill.feeds.remembered import Remembered
from rowmill.feeds.store import Store
from rowmill.model.errors import CheckError, RowmillError, RunError, counted
from rowmill.model.memory import Memory, clock, microseconds
from rowmill.model.operations import Owner

_LONGEST_PAUSE = 15
SOURCE, SINK = "source", "sink"
"""Roles of steps in the store."""


def claim(store: Store, name: str, ending: ExitStack) -> None:
    try:
        # A look at the status holds the lock for an instant.
        ending.enter_context(store.lock().acquire(timeout=1))
    except TimeoutError:
        state = store.folder.parent.parent
        raise RunError(f"another process is serving the group {name} of {state}") from None


class Group:
    def __init__(self, name: str, store: Store, feed: FeedPlanner, backlog: Callable[[str], int]):
        """The caller has claimed the store."""
        self.name, self.store, self.feed, self.run = name, store, feed, feed.run
        self.backlog, self.totals = backlog, Counter[str]()
        self._history = microseconds(feed.inlet.source.history)
        self._outages: dict[str, str] = {}
        self.load()

    def load(self) -> None:
        """Carry out the resets that an operator has asked for, and read the state."""
        store, feed = self.store, self.feed
        with store.transaction():
            for step in store.orders("reset"):
                self._reset(step)
            roles = dict.fromkeys(feed.outlets, SINK)
            roles |= {} if feed.inlet.source.judges else {feed.scan.owner.name: SOURCE}
            for step, role in roles.items():
                store.rows("INSERT OR IGNORE INTO steps VALUES (?, ?, '{}')", step, role)
            shapes = {n: e.shape for n, e in feed.outlets.items() if isinstance(e, FileOutlet)}
            for step, parcel in written_files.strays(store, shapes):
                parcel.post(store, step)
            recent.forget_all_but(store, feed.passing)
            store.note(error=None, waiting=self._outages)
        self.remembered = Remembered(store, feed.stateful)

    def _reset(self, step: str) -> None:
        store = self.store
        role = store.value("SELECT role FROM steps WHERE name = ?", step)
        store.rows("DELETE FROM steps WHERE name = ?", step)
        store.rows("DELETE FROM orders WHERE verb = 'reset' AND name = ?", step)
        if role == SOURCE:
            store.rows("UPDATE ledger SET outcome = 'read', note = 'reset' WHERE outcome IS NULL")
            store.note(source=None)
        if role == SINK:
            written_files.remeasure(store, step)
            Sender.renew_mark(store, step)
        if role == SINK and step not in self.feed.outlets:
            store.rows("DELETE FROM outbox WHERE step = ? AND label = '{}'", step)
        self.run.log("info", step, f"reset in the group {self.name}")

    def commit(self, work: Work, share: Share | None, *, closing: bool = False) -> None:
        """Make a batch count. Up to the transaction's end a crash loses it whole; then, nothing."""
        store = self.store
        self.remembered.sync(work.snapshots)
        with store.transaction():
            if share:
                self._enter(work, share)
                self._leave_traces(work)
            self.remembered.record(work.snapshots)
            ended = [line.label for each, line in share.stretches if each.outcome] if share else []
            for step, outlet in self.feed.outlets.items():
                rows, rendered = work.tapped.get(outlet, (0, None))
                work.counts.update({f"{step}.written": rows} if share else {})
                with failing_as(RunError, Owner(step, None)):
                    for parcel in outlet.pack(rendered, self._sender(step), ended, closing=closing):
                        parcel.post(store, step)
            store.count(work.counts)
            if store.fact("backlog") != (backlog := self.backlog(self.name)):
                store.note(backlog=backlog)
        self.remembered.committed(work.snapshots)
        self.totals.update(work.counts)

    def _enter(self, work: Work, share: Share) -> None:
        """The positions, the ledger and the rejects."""
        store, now = self.store, work.memory.now
        share.account(work, self.feed.taps, self.feed.passing.values())
        for line in {id(line): line for _, line in share.stretches}.values():
            line.save(store)
            if line.position > UNREAD or line.outcome in (Outcome.READ, Outcome.FAILED):
                store.rows("DELETE FROM orders WHERE verb = 'force' AND name = ?", line.name)
        for name, step in self.feed.taps.items():
            expires = now + self._history if step.is_read else None
            for each in rejected_by(step, work, self.run.origins):
                held.hold(store, name, each.stage, each.rows, each.exits, expires)
                work.counts[f"{name}.rejected"] += len(each.rows)
        self._check_limits()
        work.counts["batches"] += 1
        store.note(profiles={name: each.number for name, each in work.memory.profiles.items()})
        news = (each for each, _ in share.stretches if each.rows or each.outcome)
        if any(each.outcome != Outcome.RESUBMITTED for each in news):
            store.note(last_input=now)

    def _leave_traces(self, work: Work) -> None:
        """For those who watch the feed. No result depends on them."""
        throughput.add(self.store, work.memory.now, work.counts)
        for sink, tap in self.feed.passing.items():
            if tap in work.tapped:
                recent.keep(self.store, sink, work.memory.now, work.tapped[tap])

    def _check_limits(self) -> None:
        holding = held.counts(self.store, "NOT wanted") if self.feed.limits else {}
        for step, limit in self.feed.limits.items():
            if holding.get(step, 0) > limit:
                first = next(e for e in held.lots(self.store, "NOT wanted") if e.step == step)
                raise RunError(
                    f"more than {counted(limit, 'reject')} would be held; the first: "
                    f"{first.described(self.feed.inlet.source.wording)}",
                    step=step,
                )

    def prune(self, intake: Intake) -> None:
        """Forget what is old, but for the lines that keep an input from being read again."""
        store, now = self.store, clock()
        old = now - self._history
        with store.transaction():
            for line in ledger.lines(store, "outcome NOT NULL AND arrived < ?", old):
                # Another group may have yet to read a resubmission.
                is_shared = line.outcome == Outcome.RESUBMITTED and self.feed.inlet.source.group_by
                if not (is_shared or intake.needs(line)):
                    store.rows(
                        "DELETE FROM ledger WHERE name = ? AND take = ?", line.name, line.take
                    )
            store.rows("DELETE FROM held WHERE expires < ? AND NOT wanted", now)
            store.rows("DELETE FROM recent WHERE arrived < ?", old)
            store.rows("DELETE FROM files WHERE since < ? AND NOT (hidden AND rows)", old)

    def keep_house(self, *, closing: bool = False) -> None:
        """Expire and merge state, and seal the files that are due. No batch may be under way."""
        work = Work(self.remembered, None, Memory(), snapshots=self.remembered.tidied())
        self.commit(work, None, closing=closing)
        self.deliver()

    def deliver(self) -> None:
        """Empty the outbox, in order. A parcel leaves it only when it has arrived."""
        while first := self.store.rows("SELECT * FROM outbox ORDER BY id LIMIT 1"):
            number, step, label, data = first[0]
            with failing_as(RunError, Owner(step, None)):
                self._persist(step, Parcel(json.loads(label), data, number))
            self.store.rows("DELETE FROM outbox WHERE id = ?", number)
            if step in self.feed.limits:
                self._check_limits()

    def _persist(self, step: str, parcel: Parcel) -> None:
        if not parcel.label and step not in self.feed.outlets:
            raise CheckError(
                "rows wait for this sink, which the feed no longer has; put it back, "
                "or discard them with `rowmill state reset`"
            )
        for attempt in count():
            try:
                if parcel.label:
                    written_files.deliver(parcel, self.store, step)
                else:
                    self.feed.outlets[step].deliver(parcel, self._sender(step))
            except (Halt, BrokenPipeError):
                raise
            except (RowmillError, OSError) as error:
                self.outage(
                    step, error.cause if isinstance(error, RowmillError) else cause_of(error)
                )
                self.run.stopping.sleep(min(0.25 * 2 ** min(attempt, 10), _LONGEST_PAUSE))
            else:
                self.outage(step, None)
                return

    def _sender(self, step: str) -> Sender:
        return Sender(self.name, self.store, partial(self.outage, step))

    def outage(self, step: str, cause: str | None) -> None:
        """Tell the log and the status why a step is waited for, or that it no longer is."""
        cause = cause and self.run.masked(cause)
        if self._outages.get(step) == cause:
            return
        if cause:
            self._outages[step] = cause
            self.run.log("warning", step, f"waiting: {cause}")
        else:
            del self._outages[step]
            self.run.log("info", step, "carrying on")
        self.store.note(waiting=self._outages)
