"""What steps are written with: each method of `Query` adds an operation and binds it at once."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import duckdb
import pyarrow as pa

from rowmill.model import binding, conversion, expression, schema, session, sql, syntax
from rowmill.model import operations as ops
from rowmill.model.context import RunContext
from rowmill.model.errors import TypeMismatch
from rowmill.model.expression import Bindings, Term
from rowmill.model.operations import Operation, Test
from rowmill.model.schema import HIDDEN, ORDINAL, ORIGIN, REASON, RECORD
from rowmill.model.session import Types
from rowmill.model.shortcuts import Shortcut

UNREAD_REJECTS = "to set such rows aside and go on, send the step's rejects somewhere"
NOT_IN_A_FEED = "it cannot take a feed's rows, which never end, and must not depend on a restart"


class NeedsData(Exception):
    """The check cannot go past this step until rows have been read."""


@dataclass
class StepContext(ABC):
    """One step's view of the run that is being planned."""

    run: RunContext
    owner: ops.Owner
    bindings: Bindings
    ports_read: Collection[str]
    operations: list[Operation]
    writes: bool = True
    max_rejects: int | str | None = None
    """For a step that must stop sending as soon as its rejects are too many."""
    originals: dict[str, str] = field(default_factory=dict)
    """If rejects are read: each column of a rejected row, and the hidden column that keeps it."""
    rejected: list["Query"] = field(default_factory=list)
    _serial: itertools.count = field(default_factory=itertools.count)  # type: ignore[type-arg]

    @abstractmethod
    def input(self, reference: object) -> "Query":
        """The stream that an option of the step names."""

    def fetch(self, rows: "Query") -> pa.Table:
        """As `fetch_small`, however many the rows are."""
        return self.fetch_small(rows, None)

    @abstractmethod
    def fetch_small(
        self, rows: "Query", at_most: int | None, keeping: "Query | None" = None
    ) -> pa.Table | None:
        """All the rows now, to plan with; None if they are more than `at_most`.

        During the check the table is empty. The step may go on to read `rows`, `keeping` and
        its other inputs, but nothing else that `rows` is made from.
        """

    @abstractmethod
    def require_data(self) -> None:
        """Raise NeedsData during the check, for a step whose columns depend on its rows."""

    def hidden(self, purpose: str) -> str:
        """A new name for a working column. It is dropped when the step ends."""
        return f"{HIDDEN}{purpose}_{next(self._serial)}"

    def add(self, operation: Operation) -> "Query":
        self.operations.append(operation)
        return Query(operation, self)

    def scan(self, reader: ops.Reader, *, counted: bool = True) -> "Query":
        """A reader's rows. If it has a REASON column, the rows that have one are rejected."""
        rows = self.add(ops.Scan(self.owner, (), dict(reader.types), reader, counted))
        return rows.reject() if REASON in rows.types else rows

    def gather(
        self,
        inputs: Sequence["Query"],
        query: str,
        order: str = "",
        keys: Sequence[Sequence[str]] = (),
        *,
        merges_by: str | None = None,
        piecewise: bool = False,
        by_row: bool = False,
    ) -> "Query":
        """A query over whole streams, named input_1, input_2... See `operations.Gather`."""
        tables = [{**each.types, ORDINAL: schema.INTEGER} for each in inputs]
        views = [f"input_{n} AS {session.empty(types)}" for n, types in enumerate(tables, 1)]
        try:
            bound = session.bind(f"{'WITH ' if views else ''}{', '.join(views)} FROM ({query})")
        except duckdb.Error as error:
            known = {name: kind for types in tables for name, kind in types.items()}
            raise binding.explain(error, known, None) from None
        types = {name: kind for name, kind in bound if name != ORDINAL}
        uses = sql.mentioned(f"{query} {order}", (name for each in inputs for name in each.types))
        sources = tuple(each.operation for each in inputs)
        by_key = tuple(tuple(each) for each in keys if each)
        how = query, order, uses, by_key, merges_by, piecewise, by_row or query == ops.AS_IT_IS
        return self.add(ops.Gather(self.owner, sources, types, *how))


@dataclass(frozen=True)
class Query:
    """A stream of rows while a step is being planned. Hidden columns pass through every method."""

    operation: Operation
    context: StepContext

    @property
    def types(self) -> Types:
        return self.operation.types

    @property
    def columns(self) -> dict[str, str]:
        """The columns that users see, with their DuckDB types."""
        return schema.visible(self.types)

    @property
    def is_endless(self) -> bool:
        """Whether the rows come from a feed's source."""
        return RECORD in self.types

    def column(self, name: str) -> str:
        """The column that a user means, or an error with the nearest names."""
        return schema.require(name, self.types)

    def quoted(self, name: str) -> str:
        """That column as SQL."""
        return sql.name(self.column(name))

    def text_column(self, name: str) -> str:
        found = self.column(name)
        if self.types[found] not in (schema.TEXT, schema.NOTHING):
            kind = schema.type_name(self.types[found])
            raise TypeMismatch(f"column {found} is {kind}, not text; declare or cast it as text")
        return found

    def select(self, columns: Mapping[str, str] | Iterable[str]) -> "Query":
        """Only these columns, in this order. A mapping goes from new names to old."""
        chosen = dict(columns) if isinstance(columns, Mapping) else {c: c for c in columns}
        schema.ensure_distinct(chosen)
        schema.ensure_allowed(new for new, old in chosen.items() if not schema.is_hidden(old))
        return self.only({**chosen, **{c: c for c in self.types if schema.is_hidden(c)}})

    def without(self, columns: Iterable[str]) -> "Query":
        dropped = set(columns)
        return self.select([name for name in self.columns if name not in dropped])

    def only(self, columns: Mapping[str, str]) -> "Query":
        """As `select`, but hidden columns too must be named."""
        types = {new: self.types[old] for new, old in columns.items()}
        return self._then(ops.Project(self.context.owner, (self.operation,), types, columns))

    def compute(self, values: Mapping[str, str]) -> "Query":
        """Add or replace columns by SQL that the step wrote, and that cannot fail."""
        return self._put({n: self._term(text) for n, text in values.items()})

    def compute_quickly(self, column: str, text: str, shortcut: Shortcut | None) -> "Query":
        """As `compute`, with a way to spare most batches the SQL."""
        return self._put({column: replace(expression.trusted(text, self.types), shortcut=shortcut)})

    def _term(self, text: str) -> str | Term:
        copied = next((c for c in self.types if sql.name(c) == text), None)
        return copied or expression.trusted(text, self.types)

    def expression(self, text: str, label: str | None = None) -> str | Term:
        """A user's expression, or the column if the text is just a column's name."""
        if (column := schema.find(text.strip(), self.types)) and not _is_constant(text):
            return (
                column if self.types[column] != "HUGEINT" else self.expression(f"({text})", label)
            )
        bindings = self.context.bindings
        bindings = replace(bindings, has_clock=False) if self.is_endless else bindings
        term = expression.compile_expression(text, self.types, bindings, label)
        copied = [c for c in term.uses if term.sql in (c, sql.name(c))]
        return copied[0] if copied and not _is_constant(term.sql) else term

    def derive_at_once(self, values: Mapping[str, str | Term]) -> "Query":
        """Add or replace columns by what `expression` gave, and reject rows on which one fails."""
        if not any(isinstance(value, Term) and value.label for value in values.values()):
            return self._put(values)
        return self._put(values, REASON).reject()

    def derive(
        self, expressions: Mapping[str, str], labels: Mapping[str, str] | None = None
    ) -> "Query":
        """Derive columns, each of which may use those before it. Reasons quote the `labels`."""
        schema.ensure_allowed(expressions)
        rows, together = self, dict[str, str | Term]()
        for name, text in expressions.items():
            if together and rows._may_read(text, together):
                rows, together = rows.derive_at_once(together), {}
            together[name] = rows.expression(text, labels[name] if labels else f"{name} = {text}")
        return rows.derive_at_once(together)

    def _may_read(self, text: str, coming: Collection[str]) -> bool:
        if column := schema.find(text.strip(), [*coming, *self.types]):
            return column in coming
        return bool(sql.mentioned(syntax.render(syntax.parse(text)), coming))

    def hold(self, text: str) -> tuple["Query", str]:
        """The rows with the value of a user's expression, and the column that has it."""
        value = self.expression(text)
        if isinstance(value, str):
            return self, value
        column = self.context.hidden("value")
        return self.derive_at_once({column: value}), column

    def test(self, condition: str) -> tuple["Query", str]:
        """As `hold`, for an expression that must be true or false."""
        column = self.context.hidden("value")
        return self.tests({column: condition}), column

    def tests(self, conditions: Mapping[str, str]) -> "Query":
        """The rows with a column for each condition."""
        values = {}
        for column, condition in conditions.items():
            values[column] = value = self.expression(condition)
            kind = self.types[value] if isinstance(value, str) else value.type
            if kind == schema.NOTHING:
                values[column] = self._term("CAST(NULL AS BOOLEAN)")
            elif kind != schema.BOOLEAN:
                shown = schema.type_name(kind)
                raise TypeMismatch(
                    f"a condition must be true or false, but this is {shown}: {condition}"
                )
        return self.derive_at_once(values)

    def convert(self, columns: Mapping[str, tuple[str, conversion.Column]]) -> "Query":
        """Add or replace each column by another in a new type; reject what does not fit."""
        results = {name: self.context.hidden("converted") for name in columns}
        values, complaints = {}, []
        for name, (source, target) in columns.items():
            value, kind = sql.name(source), self.types[source]
            values[results[name]] = conversion.convert(value, kind, target)
            result = sql.name(results[name])
            complaints.append(conversion.complaint(name, value, kind, target, result))
        if not columns:
            return self
        rows = self.compute(values).reject(f"coalesce({', '.join(complaints)})")
        return rows.compute({name: sql.name(result) for name, result in results.items()})

    def _put(self, values: Mapping[str, str | Term], reason: str | None = None) -> "Query":
        schema.ensure_distinct(values)
        renamed = {schema.find(name, self.types): name for name in values}
        merged = {renamed.get(name, name): name for name in self.types if name != reason}
        every: dict[str, str | Term] = {**merged, **values}
        types = {n: self.types[v] if isinstance(v, str) else v.type for n, v in every.items()}
        if reason:
            types[reason] = schema.TEXT
        return self._then(ops.Project(self.context.owner, (self.operation,), types, every, reason))

    def keep(self, column: str, test: Test = Test.TRUE) -> "Query":
        return self._then(ops.Keep(self.context.owner, (self.operation,), self.types, column, test))

    def where(self, condition: str) -> "Query":
        """Only the rows for which SQL that the step wrote is true."""
        flag = self.context.hidden("flag")
        return self.compute({flag: condition}).keep(flag)

    def rejectable(self) -> "Query":
        """Take the rows as they are now for those that the step's rejects will show."""
        if "rejects" not in self.context.ports_read:
            return self
        self.context.originals = {name: self.context.hidden("original") for name in self.columns}
        copies = {kept: sql.name(name) for name, kept in self.context.originals.items()}
        return self.numbered().compute(copies)

    def reject(self, reason: str | None = None) -> "Query":
        """Reject the rows for which the SQL, or else the REASON column, is not null."""
        rows = self.compute({REASON: f"CAST({reason} AS VARCHAR)"}) if reason else self
        if not rows._can_reject():
            return rows._fail_on_reject()
        self.context.rejected.append(rows.keep(REASON, Test.NOT_NULL))
        return rows.keep(REASON, Test.NULL)

    def _can_reject(self) -> bool:
        # A group that fails has no one row to set aside.
        has_row = all(kept in self.types for kept in self.context.originals.values())
        return has_row and "rejects" in self.context.ports_read

    def _fail_on_reject(self) -> "Query":
        could_go_on = "rejects" not in self.context.ports_read and ORIGIN in self.types
        return self.fail(advice=UNREAD_REJECTS if could_go_on else "")

    def reject_unless(self, column: str, reason: str) -> "Query":
        """Reject the rows whose column is null. Only for those is the reason's SQL computed."""
        bad = self.keep(column, Test.NULL).compute({REASON: reason})
        if bad._can_reject():
            self.context.rejected.append(bad)
        else:
            bad._fail_on_reject()
        return self.keep(column, Test.NOT_NULL)

    def fail(
        self, reason: str | None = None, advice: str = "", exit_code: int | None = None
    ) -> "Query":
        """Fail the run at the first row for which the SQL, or else REASON, is not null."""
        rows = self.compute({REASON: f"CAST({reason} AS VARCHAR)"}) if reason else self
        located_by = frozenset({ORIGIN} & set(rows.types))
        owner = self.context.owner
        return self._then(
            ops.Check(owner, (rows.operation,), rows.types, REASON, located_by, advice, exit_code)
        )

    def apply(
        self,
        processor: ops.Processor,
        uses: Iterable[str] = (),
        adds: Types | None = None,
        keeps: Iterable[str] | None = None,
    ) -> "Query":
        """Pass batches through Python. `keeps` is the columns that it passes on: all by default."""
        adds = adds or {}
        kept = {name: self.types[name] for name in (self.types if keeps is None else keeps)}
        types = {**kept, **adds}
        schema.ensure_distinct(types)
        owner, inputs = self.context.owner, (self.operation,)
        return self._then(
            ops.Apply(owner, inputs, types, processor, frozenset(uses), frozenset(adds))
        )

    def numbered(self) -> "Query":
        """The rows with their positions, by which branches from here can merge again."""
        column = f"{schema.POSITION}{len(self.context.operations)}"
        types = {**self.types, column: schema.INTEGER}
        return self._then(ops.Number(self.context.owner, (self.operation,), types, column))

    def gather(self, query: str, order: str = ORDINAL, keys: Sequence[str] = ()) -> "Query":
        """A query over this whole stream, which it calls input_1."""
        return self.context.gather([self], query, order, [keys])

    def windowed(self, values: Mapping[str, str], keys: Sequence[str]) -> "Query":
        """Add columns by window functions, partitioned by `keys`. The rows keep their order."""
        # Only the columns that the windows read are sorted; the rest are read as they were stored.
        narrow = f"SELECT {sql.aliased(values)} FROM input_1 ORDER BY {ORDINAL}"
        return self.gather(f"FROM input_1 POSITIONAL JOIN ({narrow})", "", keys)

    def within(self, context: StepContext) -> "Query":
        return replace(self, context=context)

    def _then(self, operation: Operation) -> "Query":
        return self.context.add(operation)


def _is_constant(text: str) -> bool:
    """A column may be named 2024 or null, but in an expression that must be quoted."""
    return text.strip().lower() in ("true", "false", "null") or text.strip().isdigit()


def combine(inputs: Sequence[Query], position: str | None = None) -> Query:
    """Several streams as one, matched by name: in turn, or else in the order of `position`."""
    shared = [c for c in inputs[0].types if all(c in each.types for each in inputs)]
    hidden = [c for c in shared if schema.is_hidden(c) and c != ORIGIN]
    selects = [
        f"SELECT *, {number} AS {HIDDEN}input FROM input_{number}"
        for number in range(1, len(inputs) + 1)
    ]
    narrowed = [
        each.only({c: c for c in (*each.columns, *hidden, ORIGIN) if c in each.types})
        for each in inputs
    ]
    order = ", ".join(filter(None, [position, f"{HIDDEN}input", ORDINAL]))
    query = " UNION ALL BY NAME ".join(selects)
    return inputs[0].context.gather(narrowed, query, order, merges_by=position, by_row=True)


def last_fork(inputs: Sequence[Query]) -> str | None:
    """The position column of the latest fork that all these streams come from."""
    forks = [c for c in inputs[0].types if c.startswith(schema.POSITION)]
    shared = [c for c in forks if all(c in each.types for each in inputs)]
    return max(shared, key=lambda c: int(c.removeprefix(schema.POSITION)), default=None)
