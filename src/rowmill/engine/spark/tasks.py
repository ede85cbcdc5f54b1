"""One task of a pass, as an executor does it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.engine.carrying import Carrier
from rowmill.engine.counting import Counts, Rejects
from rowmill.engine.layout import Branch
from rowmill.engine.spark import shipping
from rowmill.engine.spark.cluster import Dealt
from rowmill.engine.spark.pieces import Piece, Spool
from rowmill.engine.spark.supplies import Inlet, Parts, Replaying
from rowmill.engine.store import Store
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError
from rowmill.model.functions import Function, Pure, stop_when
from rowmill.model.operations import Apply, Processor, Retyped, Write

BATCHES_A_PIECE = 8
_NUMBERS = 1 << 31
"""How many batches a pass may have, for their numbers to go into a row's position."""


@dataclass
class Outcome:
    """Lists go by the stages of the pass, in the order of `Branch.walk`."""

    pieces: dict[int, list[Piece]] = field(default_factory=dict)
    files: dict[int, Any] = field(default_factory=dict)
    """What each writer has made."""
    first_rejects: dict[int, str] = field(default_factory=dict)
    counts: Counts = field(default_factory=Counts)
    said: list[tuple[str, str]] = field(default_factory=list)
    failure: Exception | None = None
    stateful: list[int | str] = field(default_factory=list)
    """The stages, and the functions by name, that turned out to remember earlier rows."""


@dataclass
class Work:
    root: Branch
    inlets: Sequence[Inlet]
    run: RunContext
    counts: Counts
    functions: Sequence[Function]
    memory: int
    folder: Path
    """Of this pass alone."""

    def carry(self, number: int, dealt: Iterator[Dealt], workers: int) -> dict[int, list[Piece]]:
        """Gives what was stored. At home this is all that there is to a task."""
        run, most = self.run, BATCHES_A_PIECE * self.run.batch_bytes
        places = {
            each.last: n for n, each in enumerate(self.root.walk()) if each.stored is not None
        }
        spools = {operation: Spool(self.folder, most) for operation in places}
        with ExitStack() as ending:
            store = Store(run, self.memory, workers, self.functions)
            ending.callback(store.close)
            for spool in spools.values():
                ending.callback(spool.close)
            pool = ThreadPoolExecutor(workers, "rowmill", stop_when, (run.stopping,))
            first = number * (_NUMBERS // len(self.inlets))
            carrier = Carrier(self.root, run, self.counts, lambda o, t: spools[o].add(t), first)
            parts = self._while_needed(self.inlets[number].parts(self.root, store, dealt), number)
            carrier.carry(parts, ending.enter_context(pool), workers + (workers > 1))
        return {places[operation]: spool.pieces for operation, spool in spools.items()}

    def _while_needed(self, parts: Parts, number: int) -> Parts:
        """The failure that counts is that of the earliest task, so only later ones give up."""
        try:
            for part in parts:
                if any(int(each.name) < number for each in (self.folder / "failed").iterdir()):
                    return
                yield part
        finally:
            parts.close()

    def __call__(self, number: int, dealt: Iterator[Dealt]) -> list[Outcome]:
        """In an executor, on a copy of its own."""
        stages = dict(enumerate(each.stage for each in self.root.walk()))
        processors = {n: each.processor for n, each in stages.items() if isinstance(each, Apply)}
        writers = {n: each.writer for n, each in stages.items() if isinstance(each, Write)}
        rejects = {n: each for n, each in processors.items() if isinstance(each, Rejects)}
        self._begin(number)
        for each in rejects.values():
            each.limit = None  # Only the sum can tell.
        before, outcome = self._memories(processors), Outcome(counts=self.counts)
        try:
            outcome.pieces = self.carry(number, dealt, 1)
            outcome.files = {n: writer.made() for n, writer in writers.items()}
        except (RowmillError, Retyped) as error:  # Another try would end the same.
            (self.folder / "failed" / str(number)).touch()
            outcome.failure = error
        finally:
            self.run.close()
        after = self._memories(processors)
        outcome.stateful = [key for key in before if before[key] != after[key]]
        outcome.first_rejects = {n: each.first for n, each in rejects.items()}
        outcome.said = shipping.HEARD.said
        return [outcome]

    def _begin(self, number: int) -> None:
        shipping.HEARD.said = []
        for counter in vars(self.counts).values():
            counter.clear()
        inlet = self.inlets[number]
        if isinstance(inlet, Replaying) and inlet.pieces:
            for stage in (each.stage for each in self.root.branches):
                if isinstance(stage, Apply):
                    stage.processor.skip(inlet.pieces[0].first)

    def _memories(self, processors: dict[int, Processor]) -> dict[int | str, bytes | None]:
        """Users' functions are pickled with the variables that they use, which shows a change."""
        code: dict[int | str, object] = {n: p.users_code for n, p in processors.items()}
        code |= {f.sql_name: f.body for f in self.functions if not isinstance(f, Pure)}
        return {key: _pickled(each) for key, each in code.items() if each}


def _pickled(code: object) -> bytes | None:
    try:
        return shipping.dumps(code)
    except shipping.Unshippable:
        return None
