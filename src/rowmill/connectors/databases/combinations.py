"""A table with a number for each combination of some values."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

import pyarrow as pa

from rowmill.connectors.databases.changes import NumberedInsert, Outcome
from rowmill.connectors.databases.choosing import Mapped, mapped
from rowmill.connectors.databases.loading import NUMBER, Committer, loaded
from rowmill.connectors.databases.matching import Matcher
from rowmill.connectors.databases.storing import PLACE
from rowmill.connectors.databases.surrogates import NumberingSink, Surrogates
from rowmill.connectors.databases.table_sink import started, with_new
from rowmill.connectors.databases.transactions import Design
from rowmill.connectors.databases.turns import in_turn
from rowmill.model import batches, schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.query import Query
from rowmill.model.step import Ports, step, write_with


@step
class WriteKeys(NumberingSink):
    """Pass each row on with the surrogate key of its values in a table, adding any new ones.

    >>> sales = Rows(town=["Leeds", "Hull", "Leeds"])
    >>> keyed = sales >> WriteKeys("sqlite:///shop.db", "towns", "town", create=True)
    >>> run(keyed >> WriteMemory("sales")).tables["sales"]["id"].to_pylist()
    [1, 2, 1]
    """

    key: Mapped
    """Columns, or a mapping from expressions to the table's columns. Null matches null."""
    _: KW_ONLY
    surrogate: str = "id"
    """The table's column with the numbers."""
    inserted_at: str | None = None
    """The table's column, if any, that gets the start of the run in a new row."""
    create: bool = False
    """Make the table from the rows' types, if it is not there."""

    def query(self, rows: Query) -> Ports:
        transaction = self._transaction(rows)
        rows, keys = mapped(in_turn(rows, transaction), self.key)
        if not keys:
            raise CheckError("the option key is empty")
        types = {self.surrogate: schema.INTEGER} | {to: rows.types[own] for to, own in keys.items()}
        types |= {self.inserted_at: schema.TIMESTAMPTZ} if self.inserted_at else {}
        design = Design(types, [self.surrogate]) if self.create else None
        table = self._table(transaction, self.table, design, "; to make it, set `create`")
        targets = {own: table.column(to) for to, own in keys.items()}
        if self.inserted_at:
            now, column = rows.context.hidden("now"), table.column(self.inserted_at)
            rows, targets[now] = (
                rows.compute({now: started(rows, column, transaction.database)}),
                column,
            )
        rows, matcher, sent = self._matcher(rows, transaction, table, targets, ())
        column = table.column(self.surrogate, "; name the right one in `surrogate`")
        surrogates = Surrogates(transaction.store, table, column, self.numbering)
        change = _Combining(matcher, [sent[own] for own in keys.values()], surrogates)
        rows = loaded(rows, transaction, change)
        write_with(Committer(transaction), rows, [])
        return with_new(rows, self.into or self.surrogate, sql.name(NUMBER))


class _Combining(NumberedInsert):
    """Asks once for each combination in a batch, so numbers follow the order of the rows."""

    def __init__(self, matcher: Matcher, keys: Sequence[str], surrogates: Surrogates) -> None:
        super().__init__(matcher, surrogates.column)
        self.keys, self.surrogates = keys, surrogates

    def apply(self, rows: pa.Table) -> Outcome:
        known: dict[tuple[Any, ...], int] = {}
        keys = list(zip(*(self.store.cells(rows[key]) for key in self.keys), strict=True))
        for at, key in enumerate(keys):
            if key not in known:
                found = self._find(dict(zip(self.keys, key, strict=True)))
                known[key] = self.add(rows.slice(at, 1)) if found is None else int(found)
        places = rows[PLACE].to_pylist()
        return Outcome(numbers=dict(zip(places, map(known.__getitem__, keys), strict=True)))

    def _find(self, key: dict[str, Any]) -> Any:
        where = " AND ".join(
            self.matcher.named(name) + (" IS NULL" if value is None else f" = ${name}")
            for name, value in key.items()
        )
        query = f"SELECT min({self.surrogates.sql}) FROM {self.matcher.table.sql} WHERE {where}"
        return self.store.session.rows(query, key)[0][0]

    def add(self, row: pa.Table) -> int:
        if self.surrogates.is_automatic:
            return super().add(row)
        (number,) = self.surrogates.next(1)
        numbered = batches.put(row, {NUMBER: pa.array([number], pa.int64())})
        columns = {**self.inserted, NUMBER: self.numbered.name}
        self.store.insert(self.matcher.table.sql, columns, numbered)
        return number
