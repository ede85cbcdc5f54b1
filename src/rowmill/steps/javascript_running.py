"""Taking batches through the scripts of a JavaScript step."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from rowmill.model import batches, session
from rowmill.model.errors import RunError
from rowmill.model.operations import Processor, Scope
from rowmill.model.query import StepContext
from rowmill.model.schema import REASON
from rowmill.steps.javascript_engine import Engine, Reply
from rowmill.steps.javascript_source import Scripts

_PIECE_BYTES = 100_000
"""Rows go to the engine in pieces, which take little of the memory that its scripts may use."""


@dataclass(frozen=True)
class Columns:
    """The hidden columns by which rows go in and come out."""

    given: str
    texts: list[str]
    fatal: str
    """Why the run ends at this row, whether or not rejects are read."""


class Runner(Processor):
    scope = Scope.STREAM
    essential = True

    def __init__(
        self,
        scripts: Scripts,
        plan: Mapping[str, object],
        columns: Columns,
        seconds: float,
        memory: int,
        context: StepContext,
    ) -> None:
        self.scripts, self.plan, self.columns = scripts, plan, columns
        self.seconds, self.memory = seconds, memory
        self.run, self.name = context.run, context.owner.name
        self.halted = False
        self.fatal: str | None = None

    def open(self) -> None:
        say = partial(self.run.say, self.name)
        zone = session.own_zone() if self.plan.get("library") else "UTC0"
        self.engine = Engine(self.seconds, self.memory, self.run.stopping, say, zone)
        try:
            self._demand("open", self.plan)
            self._demand("start", self.scripts.placed("start"), "the start script")
            opening, closing = self._demand("frame").frame
            self._demand("use", self.scripts.placed("row", opening, closing))
        except BaseException:
            self.engine.close()
            raise

    def process(self, batch: pa.Table) -> pa.Table:
        if self.halted:
            return batch.slice(0, 0)
        places, made = [], []
        for start, piece in _pieces(batches.whole(batch[self.columns.given])):
            rows = self._through(piece)
            places += [start + row[0] for row in rows]
            made += rows
            if self.halted:
                break
        if not made:
            return batch.slice(0, 0)
        _, failures, *texts = zip(*made, strict=True)
        reasons = (
            [each and self._described(each) for each in failures] if any(failures) else failures
        )
        fatal = [*[None] * (len(made) - 1), self.fatal]
        cells = zip(
            [*self.columns.texts, REASON, self.columns.fatal], [*texts, reasons, fatal], strict=True
        )
        kept = batches.pick(
            batch.drop_columns(self.columns.given), batches.integers(np.array(places))
        )
        return batches.put(kept, {name: pa.array(each, pa.string()) for name, each in cells})

    def _through(self, piece: pa.Array) -> list[list[Any]]:
        made: list[list[Any]] = []
        reply = self.engine.ask("load", b"[%s]" % batches.text_bytes(piece)[:-1].tobytes())
        while reply.error is None and not reply.halted and reply.place < len(piece):
            reply = self.engine.ask("work")
            made += reply.made
        self.halted = reply.halted or reply.error is not None
        if reply.error is not None:
            self.fatal = self._why(reply.error, "the row script")
            made.append([min(reply.place, len(piece) - 1), None, *[None] * len(self.columns.texts)])
        return made

    def finish(self) -> None:
        self._demand("end", self.scripts.placed("end", "{", "}"), "the end script")
        self.engine.hand_over(self.run.handover)

    def close(self) -> None:
        self.engine.close()

    def _demand(self, verb: str, argument: object = None, what: str = "a script") -> Reply:
        reply = self.engine.ask(verb, argument)
        if reply.error is not None:
            raise RunError(self._why(reply.error, what))
        return reply

    def _why(self, error: str, what: str) -> str:
        return self.engine.explained(self.run.masked(error), what, self.scripts)

    def _described(self, error: str) -> str:
        return self.scripts.described(self.run.masked(error))


def _pieces(texts: pa.Array) -> Iterator[tuple[int, pa.Array]]:
    length = max(1, len(texts) * _PIECE_BYTES // len(batches.text_bytes(texts)))
    for start in range(0, len(texts), length):
        yield start, texts.slice(start, length)
