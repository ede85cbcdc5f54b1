"""The call campaign in Bytewax, on one worker, which keeps the records' order.

It is spared some of rowmill's work: no expiry, no ledger, no archive, and no rejects held.
"""

import csv
import gc
import os
from datetime import date
from itertools import islice
from pathlib import Path

from bytewax import operators as op
from bytewax.dataflow import Dataflow
from bytewax.inputs import FixedPartitionedSource, StatefulSourcePartition
from bytewax.outputs import FixedPartitionedSink, StatefulSinkPartition

INBOX, CRM, OUT = (Path(os.environ[name]) for name in ("INBOX", "CRM", "OUT"))
GROUPS = {"RGN1": "01", "RGN2": "02"}
LEVELS = [("Threshold1", 0, 900), ("Threshold2", 0, 1800), ("DroppedCalls", 1, 5)]


def swapped(digits):
    return bytes.fromhex(digits[::-1])[::-1].hex()


with CRM.open() as customers:
    KNOWN = {row[0] for row in islice(csv.reader(customers), 1, None)}


class Lines(StatefulSourcePartition):
    def __init__(self, done):
        self.done = done or 0
        self.lines = islice(self.every(), self.done, None)

    def every(self):
        for path in sorted(INBOX.iterdir(), key=lambda each: each.name.split("_")[2]):
            name, group = path.name, GROUPS.get(path.name.split("_")[1], "00")
            with path.open() as file:
                for number, line in enumerate(file, 1):
                    yield name, group, number, line

    def next_batch(self):
        if not (batch := list(enumerate(islice(self.lines, 1000), self.done))):
            raise StopIteration
        self.done += len(batch)
        return batch

    def snapshot(self):
        return self.done


class Inbox(FixedPartitionedSource):
    def list_parts(self):
        return ["inbox"]

    def build_part(self, step_id, for_part, resume_state):
        return Lines(resume_state)


class Files(StatefulSinkPartition):
    def __init__(self, lengths):
        self.files = {}
        for name, length in (lengths or {}).items():
            self.file(name).truncate(length)

    def file(self, name):
        if name not in self.files:
            self.files[name] = (OUT / name).open("a")
        return self.files[name]

    def write_batch(self, values):
        for _, name, line in sorted(values):
            self.file(name).write(line)

    def snapshot(self):
        for file in self.files.values():
            file.flush()
            os.fsync(file.fileno())
        return {name: file.tell() for name, file in self.files.items()}

    def close(self):
        self.snapshot()


class Out(FixedPartitionedSink):
    def list_parts(self):
        return ["out"]

    def build_part(self, step_id, for_part, resume_state):
        return Files(resume_state)


def parse(item):
    """Gives the group, and the record: its place, file, line, reject code, key and call."""
    place, (name, group, line, text) = item
    fields, call = text.rstrip("\n").split(","), None
    try:
        if fields[0] == "1":
            _, number, _, calling, _, a, called, _, _, _, b, _, _, cause, kind, *rest = fields
            seconds, _, _, time, _ = rest
            seconds = int(seconds)
        elif fields[0] == "2":
            _, number, _, calling, _, a, _, _, b, _, cause, kind, _, _, time = fields
        else:
            raise ValueError
        day = date(int(time[12:] + time[10:12]), int(time[8:10]), int(time[6:8]))
        kind, cause = int(kind), int(cause, 16)
    except ValueError:
        return group, (place, name, line, 1, None, None)
    if swapped(called if fields[0] == "1" and kind == 0 else calling) not in KNOWN:
        return group, (place, name, line, 4, None, None)
    if fields[0] == "1" and kind in (1, 2, 3, 4, 6):
        added = seconds if kind == 3 else 0, cause not in (16, 31)
        call = calling if kind == 3 else called, day.toordinal(), added
    return group, (place, name, line, 0, f"{number},{a},{b},{time}", call)


class Deduplicate(op.StatefulBatchLogic):
    """One set for each group. A state for each record's key takes several times as long."""

    def __init__(self, seen):
        self.seen = seen or set()

    def on_batch(self, records):
        for number, record in enumerate(records):
            if record[4] in self.seen:
                records[number] = (*record[:3], 2, None, None)
            elif record[4]:
                self.seen.add(record[4])
        return records, self.RETAIN

    def snapshot(self):
        return self.seen.copy()


def call(item):
    group, record = item
    return record[5] and (group + record[5][0], (record[0], group, *record[5]))


class Total(op.StatefulBatchLogic):
    """`stateful_map` would be shorter, but it deep-copies the state for each snapshot."""

    def __init__(self, state):
        self.newest, self.days = state or (0, {})

    def on_batch(self, records):
        events = []
        for place, group, subscriber, day, added in records:
            self.newest = max(self.newest, day)
            if self.newest - day >= 5:
                continue
            before = self.days.get(day, (0, 0))
            after = self.days[day] = before[0] + added[0], before[1] + added[1]
            for name, which, level in LEVELS:
                if before[which] < level <= after[which]:
                    shown = f'"{swapped(subscriber)}","{date.fromordinal(day):%d.%m.%Y}"'
                    events.append((place, f"{name}_CDR-{group}.csv", f"{shown},{after[which]}\n"))
        return events, self.RETAIN

    def snapshot(self):
        return self.newest, self.days.copy()


def reject(item):
    place, name, line, code, _, _ = item[1]
    return ("", (place, f"{name}.rej.csv", f"{code},rejected,{line}\n")) if code else None


gc.disable()  # The state is millions of objects, and none is garbage.
flow = Dataflow("call_campaign")
records = op.map("parse", op.input("read", flow, Inbox()), parse)
records = op.stateful_batch("deduplicate", records, Deduplicate)
events = op.stateful_batch("total", op.filter_map("calls", records, call), Total)
op.output("events", op.map("one_writer", events, lambda item: ("", item[1])), Out())
op.output("rejects", op.filter_map("rejected", records, reject), Out())
