"""Run a chain of row-by-row operations as one query.

The query takes it that no row is bad. If DuckDB raises, the batch goes through the operations one
at a time instead, which finds the bad rows and their reasons. So does every batch, with no query,
while all the terms have shortcuts.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.engine.counting import describe_row
from rowmill.engine.failures import failing_as
from rowmill.model import batches, schema, session, sql
from rowmill.model.errors import RunError
from rowmill.model.evaluation import FAILURE, evaluate
from rowmill.model.expression import Term
from rowmill.model.operations import Check, Keep, Operation, Project, Scan, Test
from rowmill.model.origins import Origins
from rowmill.model.schema import INDEX

Wanted = Mapping[Operation, frozenset[str]]

_MAX_LAYERS = 40
"""DuckDB limits how deeply queries nest."""


def is_plain(operation: Operation) -> bool:
    return isinstance(operation, Project | Keep | Check)


def can_follow(run: Sequence[Operation], operation: Operation, wanted: Wanted) -> bool:
    """Whether an operation can join a run of them."""
    computing = [terms for each in run if (terms := _terms(each, wanted))]
    if not (mine := _terms(operation, wanted)):
        return True
    if not computing:
        # Arrow filters faster than the rows could be handed to DuckDB.
        return all(isinstance(each, Project) or not is_plain(each) for each in run)
    if all(map(_has_shortcuts, computing)):
        return _has_shortcuts(mine)
    if _has_shortcuts(mine) and any(term.can_fail for term in mine.values()):
        return False
    alone = any(term.alone for terms in (*computing, mine) for term in terms.values())
    return not alone and len(computing) < _MAX_LAYERS


def _has_shortcuts(terms: Mapping[str, Term]) -> bool:
    return all(term.shortcut for term in terms.values())


def _terms(operation: Operation, wanted: Wanted) -> dict[str, Term]:
    return operation.terms(wanted[operation]) if isinstance(operation, Project) else {}


class Fused:
    def __init__(self, run: Sequence[Operation], wanted: Wanted) -> None:
        self.run = [operation for operation in run if is_plain(operation)]
        self.owners = list(dict.fromkeys(each.owner for each in run))
        self.wanted = wanted
        self.columns = [name for name in run[-1].types if name in wanted[run[-1]]]
        terms = [term for each in run for term in _terms(each, wanted).values()]
        self.query: str | None = None
        self.is_quick = all(term.shortcut for term in terms)
        self.costly = [term.shortcut for term in terms if term.can_fail]
        if terms and not any(term.alone for term in terms):
            self._compile()

    def _compile(self) -> None:
        # Columns that only pass through stay in Arrow; the query says which rows survive.
        start = self.run[0].input
        self.copied = {name: name for name in start.types}
        self.no_reason: set[str] = set()
        layers = []
        for operation in self.run:
            if isinstance(operation, Project):
                copies = {n: v for n, v in operation.values.items() if isinstance(v, str)}
                self.copied = {n: self.copied[v] for n, v in copies.items() if v in self.copied}
                self.no_reason = {n for n, v in copies.items() if v in self.no_reason}
                self.no_reason |= {operation.reason} if operation.reason else set()
            if not (isinstance(operation, Check) and operation.column in self.no_reason):
                layers.append(operation)

        self.filters = any(isinstance(each, Keep) for each in layers)
        index = [INDEX] if self.filters else []
        computed = [name for name in self.columns if name not in self.copied]
        needs, selects = frozenset(computed), []
        for operation in reversed(layers):
            needs, select = _layer(operation, needs, index)
            selects.append(select)
        self.inputs = [name for name in start.types if name in needs]
        self.indexed = self.filters or not self.inputs
        types = {name: start.types[name] for name in self.inputs}
        rows = session.restored(types | ({INDEX: schema.INTEGER} if self.indexed else {}))
        for select in filter(None, reversed(selects)):
            rows = f"(\n{select[0]} FROM {rows}{select[1]})"
        self.given = [name for name in computed if name not in self.no_reason]
        self.query = f"SELECT {sql.names([*self.given, *index]) or 'NULL'} FROM {rows}"

    def shown(self) -> str | None:
        """The SQL that it runs, if any."""
        terms = {n: t.sql for each in self.run for n, t in _terms(each, self.wanted).items()}
        return self.query or (f"SELECT {sql.aliased(terms)} FROM batch" if terms else None)

    def process(self, batch: pa.Table, origins: Origins) -> pa.Table:
        if self.query and not self._takes_shortcuts():
            with suppress(duckdb.Error):
                return self._at_once(self.query, batch)
        failure = None
        for operation in self.run:
            if not isinstance(operation, Check):
                with failing_as(RunError, operation.owner):
                    batch = self._one(operation, batch)
            elif batch[operation.column].null_count < len(batch):
                # A row before this one may yet fail a later operation, and then it is the first.
                row = pc.index(batch[operation.column].is_valid(), True).as_py()
                failure, batch = _failure(operation, batch, row, origins), batch.slice(0, row)
        if failure:
            raise failure
        return batch.select(self.columns)

    def _takes_shortcuts(self) -> bool:
        is_spent = self.costly and all(getattr(each, "has_given_up", False) for each in self.costly)
        return self.is_quick and not is_spent

    def _at_once(self, query: str, batch: pa.Table) -> pa.Table:
        inputs = batch.select(self.inputs)
        if self.indexed:
            inputs = inputs.append_column(INDEX, batches.counting(len(batch)))
        result = session.query(query, inputs)
        rows = batches.renamed(batch, {n: self.copied[n] for n in self.columns if n in self.copied})
        if len(result) != len(batch):
            copied = batches.taken({name: rows[name] for name in rows.schema.names}, result[INDEX])
            rows = pa.table(copied) if copied else batches.blank(len(result))
        reasons = dict.fromkeys(self.no_reason, pa.nulls(len(result), pa.string()))
        computed = {name: result[name] for name in self.given}
        return batches.put(rows, computed | reasons).select(self.columns)

    def _one(self, operation: Operation, batch: pa.Table) -> pa.Table:
        if isinstance(operation, Keep):
            return _keep(batch, operation.column, operation.test, self.wanted[operation])
        assert isinstance(operation, Project)
        wanted = self.wanted[operation]
        copies = {n: v for n, v in operation.values.items() if n in wanted and isinstance(v, str)}
        columns = {}
        if terms := operation.terms(wanted):
            fatal = any(isinstance(each, Check) and each.input is operation for each in self.run)
            unread = terms.keys() - wanted
            result = evaluate(terms, batch, operation.input.types, explain=fatal, unread=unread)
            columns = {name: result[name] for name in terms if name in wanted}
        if operation.reason:
            reasons = result[FAILURE] if terms else pa.nulls(len(batch), pa.string())
            columns[operation.reason] = reasons
        return batches.put(batches.renamed(batch, copies), columns)


def _failure(check: Check, batch: pa.Table, row: int, origins: Origins) -> RunError:
    cause = "\n".join(filter(None, [describe_row(batch, row, check.column, origins), check.advice]))
    error = RunError(cause, step=check.owner.name, where=check.owner.where)
    error.from_values, error.exit_code = not isinstance(check.input, Scan), check.exit_code
    return error


def _layer(
    operation: Operation, needs: frozenset[str], index: list[str]
) -> tuple[frozenset[str], tuple[str, str] | None]:
    """The columns that a layer reads, and its SQL before and after FROM, if it does anything."""
    if isinstance(operation, Keep | Check):
        column = sql.name(operation.column)
        if isinstance(operation, Keep):
            condition = f"{column} {operation.test.value}"
        else:
            condition = f"CASE WHEN {column} IS NULL THEN true ELSE error('bad row') END"
        return needs | {operation.column}, ("SELECT *", f" WHERE {condition}")
    assert isinstance(operation, Project)
    terms = operation.terms(needs)
    values = {name: term.sql for name, term in terms.items()} | {
        name: sql.name(value)
        for name, value in operation.values.items()
        if isinstance(value, str) and name in needs
    }
    if operation.reason in needs:
        values[str(operation.reason)] = "CAST(NULL AS VARCHAR)"
    if not terms and all(value == sql.name(name) for name, value in values.items()):
        return needs, None
    columns = sql.aliased(values | {name: sql.name(name) for name in index})
    return operation.needs(needs), (f"SELECT {columns}", "")


def _keep(batch: pa.Table, column: str, test: Test, wanted: Collection[str]) -> pa.Table:
    values = batch[column]
    if test in (Test.NULL, Test.NOT_NULL):
        if values.null_count == len(batch):  # No row has a reason, as is usual.
            return batch if test is Test.NULL else batch.slice(0, 0)
        passes = values.is_null() if test is Test.NULL else values.is_valid()
    else:
        passes = pc.and_kleene(values.is_valid(), values)
        passes = passes if test is Test.TRUE else pc.invert(passes)
    kept = pc.sum(passes, min_count=0).as_py()
    if kept in (0, len(batch)):
        return batch.slice(0, kept)
    columns = {name: batch[name] for name in batch.column_names if name in wanted}
    return pa.table(batches.kept(columns, passes, kept)) if columns else batches.blank(kept)
