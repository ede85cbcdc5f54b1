"""Tables and variables that a flow hands to the later tasks of its job."""

from dataclasses import KW_ONLY, dataclass, field

import pyarrow as pa
from pydantic import Field

from rowmill.connectors.tables import TableReader
from rowmill.model import batches, schema, session
from rowmill.model.context import RunContext
from rowmill.model.errors import CheckError, RunError, Unknown, unknown
from rowmill.model.handover import (
    NO_TABLE,
    Export,
    Handover,
    Kept,
    check_variable_name,
    joined_types,
)
from rowmill.model.operations import Writer
from rowmill.model.options import ColumnNames, Expression, Names, TypeName, each
from rowmill.model.query import Query, StepContext
from rowmill.model.session import Types
from rowmill.model.step import Sink, Source, step, write_with
from rowmill.model.structure import value_of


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
    _: KW_ONLY
    if_missing: dict[str, TypeName] | None = None
    """If no task has left the table, as outside a job, give no rows, with these column types."""

    def read(self, context: StepContext) -> Query:
        earlier = context.run.handover.earlier
        if self.if_missing is not None and not (earlier or {}).get(self.table, NO_TABLE).types:
            types = {name: schema.parse_type(kind) for name, kind in self.if_missing.items()}
            earlier = {self.table: Kept(batches.empty(session.arrow_schema(types)), types)}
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

    columns: ColumnNames | None = None
    """The columns to take. By default all, or none if there are `values`."""
    _: KW_ONLY
    values: dict[str, Expression] = Field(default_factory=dict)
    """More variables, each an expression over the row."""
    if_empty: dict[str, Expression] | None = None
    """With no row, set only these, each to an expression, and leave the others as they are."""
    skip_nulls: bool = False
    """Whether a null leaves its variable as it is, or unset."""
    secret: Names = Field(default_factory=list)
    """The variables whose values are masked in the log, and never stored."""
    export: Export = 0
    """How many of the jobs around its job get the variables too, or `all`."""

    def write(self, rows: Query) -> None:
        taken = each(self.columns or ([] if self.values else list(rows.columns)))
        sources = {name: name for name in map(rows.column, taken)}
        for name, text in self.values.items():
            rows, sources[name] = rows.hold(text)
        bindings, unset = rows.context.bindings, dict.fromkeys(sources)
        if self.if_empty is not None:
            unset = {name: value_of(text, bindings) for name, text in self.if_empty.items()}
        for name in (*sources, *unset):
            check_variable_name(name)
        setter = _Setter(sources, unset, self, rows.context.run)
        write_with(setter, rows, list(dict.fromkeys(sources.values())))


@dataclass
class _Setter(Writer):
    sources: dict[str, str]
    """The column of each variable."""
    unset: dict[str, object]
    """The variables if there is no row."""
    step: SetVariables
    run: RunContext
    row: dict[str, object] | None = None

    def write(self, rendered: pa.Table) -> None:
        if self.row is not None or len(rendered) > 1:
            raise RunError("variables come from one row, but there are more; group or limit them")
        try:
            self.row = rendered.to_pylist(maps_as_pydicts="strict")[0]
        except (OverflowError, ValueError, KeyError) as error:
            raise RunError(f"Python cannot hold one of the values: {error}") from None

    def commit(self) -> None:
        row = self.row
        values = {name: row[c] for name, c in self.sources.items()} if row else self.unset
        self._set({n: v for n, v in values.items() if v is not None or not self.step.skip_nulls})

    def rehearse(self) -> None:
        self._set(dict.fromkeys([*self.sources, *self.unset]))

    def _set(self, variables: dict[str, object]) -> None:
        for name in each(self.step.secret):
            if isinstance(value := variables.get(name), str):
                self.run.secrets.setdefault(value, f"${{{name}}}")
        self.run.handover.variables.update(variables)
        self.run.handover.export(variables, self.step.export)
