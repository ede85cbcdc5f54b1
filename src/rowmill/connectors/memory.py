"""Tables and variables that a flow hands to the later tasks of its job."""

from dataclasses import KW_ONLY, dataclass, field

import pyarrow as pa

from rowmill.connectors.tables import TableReader
from rowmill.model import batches, session
from rowmill.model.errors import CheckError, RunError, Unknown, unknown
from rowmill.model.handover import Handover, Kept, check_variable_name, joined_types
from rowmill.model.operations import Writer
from rowmill.model.options import Names, each
from rowmill.model.query import Query, StepContext
from rowmill.model.session import Types
from rowmill.model.step import Sink, Source, step, write_with


@step
class WriteMemory(Sink):
    """Keep the rows as a table for the later tasks of a job. Talend's tHashOutput.

    >>> run(Rows(n=[1, 2]) >> WriteMemory("numbers")).tables["numbers"].to_pylist()
    [{'n': 1}, {'n': 2}]
    """

    table: str
    """The name that later tasks know it by."""
    _: KW_ONLY
    append: bool = False
    """Add to the rows that earlier tasks left under that name, matching columns by name."""

    def write(self, rows: Query) -> None:
        run, name = rows.context.run, rows.context.owner.name
        writers = run.memo.get("tables in memory", dict[str, str])
        if (other := writers.setdefault(self.table, name)) != name:
            raise CheckError(f"step {other!r} also writes {self.table}; join them with a union")
        if self.append and (earlier := (run.handover.earlier or {}).get(self.table)):
            joined_types(earlier.types, rows.columns)
        run.paths[name] = self.table
        write_with(_Keeper(self, rows.columns, run.handover), rows, list(rows.columns))


@dataclass
class _Keeper(Writer):
    sink: WriteMemory
    types: Types
    handover: Handover
    parts: list[pa.Table] = field(default_factory=list)

    def write(self, rendered: pa.Table) -> None:
        self.parts.append(rendered)

    def commit(self) -> None:
        parts = self.parts or [batches.empty(session.arrow_schema(self.types))]
        kept = Kept(pa.concat_tables(parts), self.types, self.sink.append)
        self.handover.tables[self.sink.table] = kept

    rehearse = commit


@step
class ReadMemory(Source):
    """The rows that an earlier task of the job kept with `write_memory`. Talend's tHashInput.

    >>> keep = tasks.Run(Rows(n=[1, 2]) >> WriteMemory("numbers"))
    >>> use = tasks.Run(ReadMemory("numbers") >> GroupBy(total="sum(n)") >> SetVariables())
    >>> run(keep >> use).variables
    {'total': 3}
    """

    table: str
    """The table's name."""

    def read(self, context: StepContext) -> Query:
        earlier = context.run.handover.earlier
        if earlier is None:
            raise CheckError(f"an earlier task keeps {self.table}, so run this flow in its job")
        if self.table not in earlier:
            raise Unknown(f"the earlier tasks left {unknown('table', self.table, earlier)}")
        kept = earlier[self.table]
        context.run.paths[context.owner.name] = self.table
        return context.scan(TableReader(kept.rows, kept.types, context.run))


@step
class SetVariables(Sink):
    """Make variables of the one row's columns, for the later tasks of a job.

    They keep their types. With no row they are null; a second row fails the run.

    >>> run(Rows(n=[4, 7]) >> GroupBy(newest="max(n)") >> SetVariables()).variables
    {'newest': 7}
    """

    columns: Names | None = None
    """The columns to take. By default all."""

    def write(self, rows: Query) -> None:
        names = list(map(rows.column, each(self.columns)) if self.columns else rows.columns)
        for name in names:
            check_variable_name(name)
        write_with(_Setter(names, rows.context.run.handover), rows, names)


@dataclass
class _Setter(Writer):
    names: list[str]
    handover: Handover
    row: dict[str, object] | None = None

    def write(self, rendered: pa.Table) -> None:
        if self.row is not None or len(rendered) > 1:
            raise RunError("variables come from one row, but there are more; group or limit them")
        try:
            self.row = rendered.to_pylist(maps_as_pydicts="strict")[0]
        except (OverflowError, ValueError, KeyError) as error:
            raise RunError(f"Python cannot hold one of the values: {error}") from None

    def commit(self) -> None:
        self.handover.variables.update(self.row or dict.fromkeys(self.names))

    rehearse = commit
