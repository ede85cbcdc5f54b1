"""The state of a group's steps on disk, and whether it still fits the feed."""

import json
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from rowmill.feeds.store import Store, sync
from rowmill.model.errors import CheckError, RunError
from rowmill.model.keyed_tables import KeyedTable, Run
from rowmill.model.memory import Memory, Stateful

STATEFUL = "stateful"
"""The role of such a step in the store."""


@dataclass(frozen=True)
class Snapshot:
    """A step's state as one batch left it. The next batch may be changing it already."""

    runs: Mapping[str, list[str]]
    held: Mapping[str, int]
    marks: Mapping[str, int]

    @classmethod
    def of(cls, memory: Memory) -> "Snapshot":
        runs = {n: [str(run.name) for run in table.runs] for n, table in memory.tables.items()}
        return cls(runs, {n: table.held for n, table in memory.tables.items()}, dict(memory.marks))

    @property
    def files(self) -> set[str]:
        return set(chain.from_iterable(self.runs.values()))


def saved_states(store: Store) -> dict[str, Any]:
    rows = store.rows("SELECT name, state FROM steps WHERE role = ?", STATEFUL)
    return {name: json.loads(state) for name, state in rows}


def open_run(store: Store, name: str) -> Run:
    """Its pages are read from the file as they are needed."""
    with pa.memory_map(str(store.folder / "runs" / name)) as file:
        reader = pa.ipc.open_file(file)
        return Run([reader.get_batch(n) for n in range(reader.num_record_batches)], name)


class SavedTable(NamedTuple):
    state: Mapping[str, Any]
    """That of its step."""
    runs: list[Run]
    columns: pa.Schema


def saved_table(store: Store, step: str, table: str | None = None) -> SavedTable | None:
    """As the last commit left it, for any process. By default the step's last table."""
    if not (state := saved_states(store).get(step)):
        return None
    table = table or list(state["runs"])[-1]
    try:
        runs = [open_run(store, name) for name in state["runs"][table]]
    except FileNotFoundError:
        if state == saved_states(store).get(step):
            raise
        return saved_table(store, step, table)  # The feed has merged them meanwhile.
    columns = pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(state["columns"][table])))
    return SavedTable(state, runs, columns)


class Remembered:
    def __init__(self, store: Store, processors: Mapping[str, Stateful]) -> None:
        self.store, self.processors, self.folder = store, processors, store.folder / "runs"
        self.folder.mkdir(exist_ok=True)
        saved = saved_states(store)
        for name, state in saved.items():
            self._check(name, state)
        self._optional = {name: state["optional"] for name, state in saved.items()}
        self.memories = {name: self._loaded(name, saved.get(name)) for name in processors}
        self._committed = {name: Snapshot.of(memory) for name, memory in self.memories.items()}
        with store.transaction():
            self.record(self._committed)
        listed = set().union(*(each.files for each in self._committed.values()))
        self._remove({file.name for file in self.folder.iterdir()} - listed)

    def _check(self, name: str, state: Mapping[str, Any]) -> None:
        reset = self.store.reset_command(name)
        if name not in self.processors:
            if not any(state["held"].values()):
                self.store.rows("DELETE FROM steps WHERE name = ?", name)
                return
            raise CheckError(
                f"the state has that of a step {name!r}, and the feed has no such step now; "
                f"give the step that name again, or discard its state with: {reset}"
            )
        processor = self.processors[name]
        facts = {**state["optional"], **state["facts"]}
        known = {fact: now for fact, now in processor.optional_facts.items() if fact in facts}
        for fact, now in {**processor.facts, **known}.items():
            if facts.get(fact) != now and any(state["held"].values()):
                change = (
                    f"with {fact} as {facts[fact]}, not {now}"
                    if fact in facts
                    else f"without {fact}"
                )
                advice = f"undo the edit, or start the step afresh with: {reset}"
                raise CheckError(f"its state was made {change}; {advice}", step=name)

    def _loaded(self, name: str, state: Mapping[str, Any] | None) -> Memory:
        if not state or not any(state["held"].values()):
            is_alike = state and state["facts"] == self.processors[name].facts
            state = {"runs": {}, "held": {}, "marks": state["marks"] if state and is_alike else {}}
        try:
            tables = {
                table: KeyedTable(
                    each.columns,
                    self._shelve,
                    [open_run(self.store, run) for run in state["runs"].get(table, ())],
                    state["held"].get(table, 0),
                )
                for table, each in self.processors[name].tables.items()
            }
        except (OSError, pa.ArrowInvalid) as error:
            raise RunError(f"its state in {self.folder} is damaged: {error}", step=name) from None
        return Memory(tables=tables, marks=state["marks"])

    def _shelve(self, pages: Iterable[pa.RecordBatch]) -> Run:
        name, coming = f"{uuid.uuid4().hex}.arrow", iter(pages)
        if (first := next(coming, None)) is None:
            return Run([], name)
        with (
            pa.OSFile(str(self.folder / name), "wb") as file,
            pa.ipc.new_file(file, first.schema) as writer,
        ):
            for page in chain([first], coming):
                writer.write_batch(page)
        return open_run(self.store, name)

    def tidied(self) -> dict[str, Snapshot]:
        """Merge and expire all that is due. For when no batch is under way."""
        changed = {}
        for name, processor in self.processors.items():
            own = self.memories[name]
            processor.tidy(Memory(tables=own.tables, marks=own.marks))
            if Snapshot.of(own) != self._committed[name]:
                changed[name] = Snapshot.of(own)
        return changed

    def sync(self, snapshots: Mapping[str, Snapshot]) -> None:
        new = [
            f for name, each in snapshots.items() for f in each.files - self._committed[name].files
        ]
        for path in [*(self.folder / name for name in new), self.folder] if new else ():
            sync(path)

    def record(self, snapshots: Mapping[str, Snapshot]) -> None:
        """Within the batch's transaction."""
        for name, snapshot in snapshots.items():
            processor = self.processors[name]
            state = {
                **vars(snapshot),
                "facts": processor.facts,
                "optional": {**self._optional.get(name, {}), **processor.optional_facts},
                "shown": {table: each.shown for table, each in processor.tables.items()},
                "legend": vars(processor.legend),
                "columns": {
                    table: each.columns.serialize().hex().decode()
                    for table, each in self.memories[name].tables.items()
                },
            }
            self.store.put("steps", {"name": name, "role": STATEFUL, "state": json.dumps(state)})

    def committed(self, snapshots: Mapping[str, Snapshot]) -> None:
        for name, snapshot in snapshots.items():
            self._remove(self._committed[name].files - snapshot.files)
            self._committed[name] = snapshot

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            Path(self.folder, name).unlink(missing_ok=True)
