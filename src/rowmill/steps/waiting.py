"""Steps that hold rows back."""

from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar

import pyarrow as pa
from pydantic import Field

from rowmill.engine.planner import ancestors
from rowmill.model import schema, sql
from rowmill.model.errors import TypeMismatch
from rowmill.model.operations import Part, Processor, Reader, Turn, Write, Writer
from rowmill.model.options import Expression
from rowmill.model.query import Query
from rowmill.model.session import Types
from rowmill.model.step import Inputs, Ports, Transform, step
from rowmill.model.stopping import Stop


@step
class WaitFor(Transform):
    """Hold the rows back until the last has come, and until other streams have ended.

    >>> saved = Rows(item=["nuts"]) >> WriteCsv("stock.csv")
    >>> after = Rows(n=[1]) >> WaitFor(saved, commit=True)
    >>> show(after)
    n
    1
    """

    repeatable: ClassVar[bool] = False

    streams: Inputs = Field(default_factory=list)
    """The other streams."""
    _: KW_ONLY
    commit: bool = False
    """Whether all that is written on the way to them, and to this step, then shows at once, so that
    later steps can read it. If the run fails after that, databases keep it."""

    def query(self, rows: Query) -> Ports:
        context = rows.context
        awaited = [rows, *map(context.input, self.inputs())]
        writes = _made_early(awaited) if self.commit else []
        others = [*(each.only({}) for each in awaited[1:]), *(Query(w, context) for w in writes)]
        rows = context.gather([rows, *others], "FROM input_1", schema.ORDINAL)
        return rows.apply(_Committing([each.writer for each in writes])) if writes else rows


def _made_early(streams: list[Query]) -> list[Write]:
    """The writes on the way to these streams, each now able to end before the run does."""
    operations = streams[0].context.operations
    steps = {each.owner for each in ancestors([stream.operation for stream in streams])}
    writes = []
    for place, each in enumerate(operations):
        if isinstance(each, Write) and each.owner in steps and not isinstance(each.writer, _Once):
            operations[place] = early = replace(each, writer=_Once(each.writer))
            writes.append(early)
    return writes


class _Once(Writer):
    """Prepares and commits only when it is first asked to."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self.turn, self.counted = writer, writer.turn, writer.counted
        self.committed = False

    def render(self, batch: pa.Table) -> Any:
        return self.writer.render(batch)

    def write(self, rendered: Any) -> None:
        self.writer.write(rendered)

    def prepare(self) -> None:
        if not self.committed:
            self.writer.prepare()

    def commit(self) -> None:
        if not self.committed:
            self.writer.commit()
        self.committed = True

    def rehearse(self) -> None:
        self.writer.rehearse()

    def abort(self) -> None:
        self.writer.abort()

    def close(self) -> None:
        self.writer.close()


@dataclass
class _Committing(Processor):
    """It opens before the steps that follow it in its pass."""

    writers: list[Writer]

    def open(self) -> None:
        # A cursor must not move unless all of the run ends well.
        due = sorted((w for w in self.writers if w.turn < Turn.CURSORS), key=lambda w: w.turn)
        for writer in due:
            writer.prepare()
        for writer in due:
            writer.commit()

    def process(self, batch: pa.Table) -> pa.Table:
        return batch


@step
class Delay(Transform):
    """Wait before passing each row on, by itself. The rows are held in memory meanwhile.

    >>> show(Generate(2) >> Delay(0.01))
    n
    1
    2
    """

    acts: ClassVar[bool] = True
    repeatable: ClassVar[bool] = False

    seconds: Expression
    """How long to wait: a number, or an expression over the row. Null is no time."""

    def query(self, rows: Query) -> Ports:
        rows, given = rows.hold(self.seconds)
        if not schema.is_number(kind := rows.types[given]) and kind != schema.NOTHING:
            raise TypeMismatch(f"the seconds must be a number, not {schema.type_name(kind)}")
        context, seconds = rows.context, rows.context.hidden("seconds")
        rows = rows.compute({seconds: f"CAST({sql.name(given)} AS DOUBLE)"})
        if schema.REASON in rows.types:
            rows = rows.only({column: column for column in rows.types if column != schema.REASON})
        reader = _Paced(rows.types, context.fetch(rows), seconds, context.run.stopping)
        return context.scan(reader, counted=False).apply(_Awaited())


@dataclass
class _Paced(Reader):
    types: Types
    rows: pa.Table
    seconds: str
    stopping: Stop
    paced = True

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        for place, seconds in enumerate(self.rows[self.seconds].to_pylist()):
            self.stopping.sleep(seconds or 0)
            yield Part(partial(self.rows.slice, place, 1))


class _Awaited(Processor):
    """Has the time pass even if nothing reads the rows."""

    essential = True

    def process(self, batch: pa.Table) -> pa.Table:
        return batch
