"""Steps that tell the user something."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import pyarrow as pa
from pydantic import Field

from rowmill.model import conversion, sql
from rowmill.model.context import RunContext
from rowmill.model.errors import counted
from rowmill.model.operations import Processor, Scope
from rowmill.model.options import ColumnNames, Count, ExitCode, Expression, each
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step


@step
class Log(Transform):
    """Print rows to standard error as they pass.

    >>> show(Rows(n=[1]) >> Log("seen"))
    n
    1
    """

    acts: ClassVar[bool] = True
    repeatable: ClassVar[bool] = False

    message: str = ""
    """Text to put before each row."""
    _: KW_ONLY
    columns: ColumnNames = Field(default_factory=list)
    """The columns to print. By default all."""
    limit: Count | None = 20
    """How many rows to print; the rest are only counted. Null prints them all."""

    def query(self, rows: Query) -> Ports:
        columns = [rows.column(name) for name in each(self.columns) or rows.columns]
        texts = {name: rows.context.hidden("text") for name in columns}
        shown = {texts[c]: conversion.to_text(sql.name(c), rows.types[c]) for c in columns}
        printer = _Printer(self, texts, rows.context.run, rows.context.owner.name)
        return rows.compute(shown).apply(printer, texts.values())


@dataclass
class _Printer(Processor):
    step: Log
    texts: dict[str, str]
    run: RunContext
    name: str
    seen: int = 0
    scope = Scope.STREAM
    essential = True
    endless = True

    def process(self, batch: pa.Table) -> pa.Table:
        limit = self.step.limit
        printed = batch if limit is None else batch.slice(0, max(limit - self.seen, 0))
        for row in printed.select(list(self.texts.values())).to_pylist():
            cells = (f"{name}={_one_line(row[held])}" for name, held in self.texts.items())
            self.run.say(self.name, " ".join(filter(None, [self.step.message, ", ".join(cells)])))
        self.seen += len(batch)
        return batch

    def finish(self) -> None:
        if self.step.limit is not None and self.seen > self.step.limit:
            self.run.say(self.name, f"and {counted(self.seen - self.step.limit, 'more row')}")


def _one_line(text: str | None) -> str:
    return "null" if text is None else text if text.isprintable() and text else repr(text)


@step
class Abort(Transform):
    """Fail the run, with nothing written, if a row arrives for which a condition holds.

    >>> run(Rows(n=[-1]) >> Abort("a negative count", condition="n < 0"))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    rowmill.model.errors.RunError: step 'abort' (...): row 1: a negative count
    """

    acts: ClassVar[bool] = True

    message: str = "a row reached this step"
    """The cause to give."""
    _: KW_ONLY
    condition: Expression = "true"
    """The condition. By default any row aborts the run."""
    detail: Expression | None = None
    """An expression over that row, to follow the message."""
    exit_code: ExitCode | None = None
    """That of `rowmill run`, in place of 1."""

    def query(self, rows: Query) -> Ports:
        rows, holds = rows.test(self.condition)
        cause = sql.literal(self.message)
        if self.detail:
            rows, detail = rows.hold(f"CASE WHEN ({self.condition}\n) THEN ({self.detail}\n) END")
            text = conversion.to_text(sql.name(detail), rows.types[detail])
            cause = f"concat_ws(': ', {cause}, {text})"
        return rows.fail(f"CASE WHEN {sql.name(holds)} THEN {cause} END", exit_code=self.exit_code)
