"""Text for whoever reads the run's standard output."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import ClassVar

import pyarrow as pa

from rowmill.model import conversion, sql
from rowmill.model.operations import Processor, Scope
from rowmill.model.options import Expression
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step


def print_text(text: str, log: Callable[[str], None] | None) -> None:
    """In one piece, as tasks run side by side, and at once, as a program may be waiting for it."""
    if log is None:
        print(text, end="", flush=True)
    elif text:
        log(text.removesuffix("\n"))


@step
class Print(Transform):
    """Print a line to standard output for each row as it passes. A preview prints none.

    >>> _ = run(Rows(item=["nuts", "figs"]) >> Print("upper(item)"))
    NUTS
    FIGS
    """

    acts: ClassVar[bool] = True
    repeatable: ClassVar[bool] = False

    text: Expression
    """An expression for the line. A null prints none."""
    _: KW_ONLY
    end: str = "\n"
    """What follows each."""
    log: bool = False
    """Whether they go to the run's log instead."""

    def query(self, rows: Query) -> Ports:
        rows, value = rows.hold(self.text)
        if not rows.context.writes:
            return rows
        line = rows.context.hidden("line")
        text = conversion.to_text(sql.name(value), rows.types[value])
        log = partial(rows.context.run.say, rows.context.owner.name) if self.log else None
        return rows.compute({line: text}).apply(_Printer(line, self.end, log), [line])


@dataclass
class _Printer(Processor):
    column: str
    end: str
    log: Callable[[str], None] | None
    scope = Scope.STREAM
    essential = True
    endless = True

    def process(self, batch: pa.Table) -> pa.Table:
        lines = batch[self.column].drop_null().to_pylist()
        print_text("".join(line + self.end for line in lines), self.log)
        return batch
