"""Evaluate terms on a batch so that a failing value costs its own row and no other."""

from collections.abc import Collection, Mapping
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, functions, schema, session, sql
from rowmill.model.expression import Term
from rowmill.model.schema import INDEX
from rowmill.model.session import Types

FAILURE = schema.HIDDEN + "failure"
"""Why a term failed on a row, or null."""


def evaluate(
    terms: Mapping[str, Term],
    batch: pa.Table,
    types: Types,
    *,
    explain: bool = False,
    unread: Collection[str] = (),
) -> pa.Table:
    """A column for each term, and FAILURE.

    `explain` is for a run that the first failure ends: its reason adds DuckDB's own words, and the
    rows after it may go without values. So may the terms that are `unread`, which are only tested.
    """
    columns, reasons = dict[str, Any](), pa.nulls(len(batch), pa.string())
    for name, term in terms.items():
        if term.shortcut and batch:
            columns[name] = term.shortcut.values(batch, are_read=name not in unread)
            if columns[name] is not None:
                continue
        uses = {column: types[column] for column in sorted(term.uses)} | {INDEX: schema.INTEGER}
        inputs = batch.select(sorted(term.uses)).append_column(INDEX, batches.counting(len(batch)))
        with functions.recorded() as calls:
            result = _Attempt(term, uses, explain).on(inputs)
        columns[name] = result["value"]
        if calls.failures:
            raised = [calls.failures.get(row) for row in range(len(batch))]
            reasons = pc.coalesce(reasons, pa.array(raised, pa.string()))
        reasons = pc.coalesce(reasons, result["reason"])
    return pa.table({**columns, FAILURE: reasons})


class _Attempt:
    def __init__(self, term: Term, uses: Types, explain: bool) -> None:
        self.term, self.explain = term, explain
        self.rows = session.restored(uses)
        self.order = f"ORDER BY {sql.name(INDEX)}" if term.alone else ""
        self.reason = sql.literal(f"cannot compute {term.label}")
        if named := {column: column for column in schema.visible(uses)}:
            self.reason += f" || ' for ' || {sql.described(named)}"

    def on(self, batch: pa.Table) -> pa.Table:
        try:
            return self._plainly(batch)
        except duckdb.Error:
            if self.term.label is None:
                raise
        try:
            result = self._with_try(batch)
        except duckdb.Error:  # TRY refuses subqueries and functions such as random() and error().
            return self._by_halves(batch)
        first = pc.index(result["reason"].is_valid(), True).as_py()
        if not self.explain or first < 0:
            return result
        explained = self._by_halves(batch.slice(first, 1))
        return pa.concat_tables([result.slice(0, first), explained, result.slice(first + 1)])

    def _select(self, value: str, reason: str, rows: str, batch: pa.Table) -> pa.Table:
        columns = f"CAST({value} AS {self.term.type}) AS value, {reason}::VARCHAR AS reason"
        return session.query(f"SELECT {columns} FROM {rows} {self.order}", batch)

    def _plainly(self, batch: pa.Table) -> pa.Table:
        return self._select(self.term.careful, "NULL", self.rows, batch)

    def _with_try(self, batch: pa.Table) -> pa.Table:
        # The struct tells a failure from a value that is null.
        tried = f"(SELECT *, TRY({{'value': {self.term.careful}}}) AS __rm_tried FROM {self.rows})"
        reason = f"(CASE WHEN __rm_tried IS NULL THEN {self.reason} END)"
        return self._select("__rm_tried.value", reason, tried, batch)

    def _by_halves(self, batch: pa.Table) -> pa.Table:
        try:
            return self._plainly(batch)
        except duckdb.Error as error:
            if len(batch) <= 1:
                cause = sql.literal(": " + session.reason(error))
                return self._select("NULL", f"({self.reason} || {cause})", self.rows, batch)
        first, rest = self._by_halves(batch.slice(0, half := len(batch) // 2)), batch.slice(half)
        if self.explain and first["reason"].null_count < half:
            return pa.concat_tables([first, self._select("NULL", "NULL", self.rows, rest)])
        return pa.concat_tables([first, self._by_halves(rest)])
