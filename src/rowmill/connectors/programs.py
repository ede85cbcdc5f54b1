"""The step that runs a program for each row."""

import tempfile
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import IO, Annotated, ClassVar, Literal, NamedTuple

import pyarrow as pa
from pydantic import Field

from rowmill.connectors import processes
from rowmill.connectors.processes import Word
from rowmill.model import batches, conversion, schema, sql
from rowmill.model.errors import CheckError, RunError
from rowmill.model.operations import Processor, Scope
from rowmill.model.options import Expression, one_or_more
from rowmill.model.query import Query, StepContext
from rowmill.model.schema import REASON, TEXT
from rowmill.model.step import REJECTS, Ports, Transform, step

MAX_OUTPUT = 100_000_000
_SHOWN = 300


@step
class CallProgram(Transform):
    """Run a program for each row, and add what it prints. A failure rejects the row.

    No shell is involved. Programs run one at a time and in order; a preview or a check runs none.

    >>> greet = CallProgram(["'echo'", "'hello'", "upper(name)"])
    >>> _ = run(Rows(name=["ann"]) >> greet >> WriteLines("out.txt", column="output"))
    >>> Path("out.txt").read_text()
    'hello ANN\\n'
    """

    acts: ClassVar[bool] = True
    repeatable: ClassVar[bool] = False

    command: Annotated[list[Expression], Field(min_length=1), one_or_more(Expression)]
    """Expressions for the program and its arguments. One that gives a list is several of them."""
    _: KW_ONLY
    into: str = "output"
    """The column for its standard output, as UTF-8 text with no last line end."""
    stderr_into: str | None = None
    """A column for its standard error."""
    exit_code_into: str | None = None
    """A column for its exit code, which is null if it could not be started."""
    accept: Literal["any"] | Annotated[list[int] | int, one_or_more(int)] = Field(
        default_factory=lambda: [0]
    )
    """The exit codes that count as ending well. `any` also takes a program that cannot start."""
    folder: Path | str | None = None
    """Its working folder."""
    environment: dict[str, Word] = Field(default_factory=dict)
    """Environment variables to add. Secrets are safer here than among the arguments."""

    def query(self, rows: Query) -> Ports:
        context = rows.context
        if not context.writes:
            raise CheckError("a preview runs no program, so it cannot go past this step")
        names = [self.into, self.stderr_into, self.exit_code_into]
        schema.ensure_distinct(filter(None, names))
        schema.ensure_allowed(filter(None, names))
        rows, words = self._words(rows)
        held = [context.hidden("result") for _ in names]
        adds = dict(zip([*held, REASON], [TEXT, TEXT, schema.INTEGER, TEXT], strict=True))
        rows = rows.apply(_Running(self, context, words, held), [words], adds).reject()
        return rows.compute({n: sql.name(c) for n, c in zip(names, held, strict=True) if n})

    def _words(self, rows: Query) -> tuple[Query, str]:
        lists = []
        for text in self.command:
            rows, column = rows.hold(text)
            value, kind = sql.name(column), rows.types[column]
            if kind.endswith("[]"):
                lists.append(f"coalesce(CAST({value} AS VARCHAR[]), [NULL])")
            else:
                lists.append(f"[{conversion.to_text(value, kind)}]")
        words = rows.context.hidden("command")
        return rows.compute({words: f"list_concat({', '.join(lists)})"}), words

    def accepts(self, code: int | None) -> bool:
        return code in self.accept if isinstance(self.accept, list) else self.accept == "any"


class _Result(NamedTuple):
    output: str | None = None
    errors: str | None = None
    code: int | None = None
    reason: str | None = None


@dataclass
class _Running(Processor):
    step: CallProgram
    context: StepContext
    words: str
    held: list[str]
    scope = Scope.STREAM
    essential = True

    def process(self, batch: pa.Table) -> pa.Table:
        results = []
        for command in batch[self.words].to_pylist():
            self.context.run.stopping.check()
            results.append(self._result(command))
            if results[-1].reason and REJECTS not in self.context.ports_read:
                break  # The run fails at this row, so no later program may have its effect.
        types = (pa.string(), pa.string(), pa.int64(), pa.string())
        columns = {
            name: pa.array([each[place] for each in results], kind)
            for place, (name, kind) in enumerate(zip([*self.held, REASON], types, strict=True))
        }
        return batches.put(batch.slice(0, len(results)), columns)

    def _result(self, command: list[str]) -> _Result:
        step, run = self.step, self.context.run
        if not command or None in command:
            return _Result(reason="the command is empty, or a part of it is null")
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            try:
                process = processes.start(command, step.folder, step.environment, output, errors)
            except RunError as error:
                cause = run.masked(error.cause)
                return _Result(errors=cause, reason=None if step.accepts(None) else cause)
            code = processes.wait(process, run.stopping)
            printed, said = _text(output, command[0]), _text(errors, command[0])
        if step.accepts(code):
            return _Result(printed, said, code)
        last_line = run.masked((said or printed).rstrip().rpartition("\n")[2])[:_SHOWN]
        return _Result(reason=processes.failure(run.masked(command[0]), code, last_line))


def _text(file: IO[bytes], program: str) -> str:
    if (size := file.seek(0, 2)) > MAX_OUTPUT:
        raise RunError(f"{program} wrote over 100 MB, which is too much for a value")
    file.seek(0)
    return file.read(size).decode(errors="replace").removesuffix("\n").removesuffix("\r")
