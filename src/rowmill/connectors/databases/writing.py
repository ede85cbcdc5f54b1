"""Rows into a table of a database."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, replace
from typing import Literal

from pydantic import Field

from rowmill.connectors.databases.changes import Change, Mode, NumberedInsert
from rowmill.connectors.databases.choosing import Mapped, argument_columns, mapped, paired, without
from rowmill.connectors.databases.loading import NUMBER, Committer, loaded
from rowmill.connectors.databases.matching import Matcher
from rowmill.connectors.databases.statements import Statement
from rowmill.connectors.databases.table_sink import TableSink, with_new
from rowmill.connectors.databases.targets import Table
from rowmill.connectors.databases.transactions import Design, Transaction
from rowmill.connectors.databases.turns import in_turn
from rowmill.model import schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.operations import Test
from rowmill.model.options import Expression, Expressions, Names, each
from rowmill.model.query import Query, combine, last_fork
from rowmill.model.step import Ports, step, write_with


@step
class WriteDatabase(TableSink):
    """Insert, upsert, update or delete rows in a table, and pass on those that the database took.

    Nothing shows until the whole flow has ended well. A row is rejected if the database refuses
    it, or would change one of its values.

    >>> shop = "sqlite:///shop.db"
    >>> prices = WriteDatabase(shop, "prices", mode="upsert", key="item", create=True)
    >>> _ = run(Rows(item=["nuts", "figs", "nuts"], price=[4, 9, 5]) >> prices)
    >>> show(ReadDatabase(shop, table="prices"))
    item  price
    nuts  5
    figs  9
    """

    table: str | None = None
    """Its name, such as `orders` or `sales.orders`."""
    _: KW_ONLY
    table_from: Expression | None = None
    """The name of each row's table, in place of one `table`. A plain column is not written."""
    mode: Mode = "insert"
    """`upsert` updates the rows that have a row's key, or inserts it if there are none."""
    key: Mapped | None = None
    """The columns that find a row. By default the table's primary key; of a new table, that key."""
    columns: Mapped | None = None
    """Those to write besides the key, by default all. Either may map expressions to the table's."""
    where: Expression | None = None
    """A condition in the database's SQL that finds rows, with the key or in place of it."""
    arguments: Expressions = Field(default_factory=list)
    """A value for each `?` in that condition."""
    insert_only: Names = Field(default_factory=list)
    """Columns that an upsert leaves as they are in a row that exists, such as `created_at`."""
    update_only: Names = Field(default_factory=list)
    """Columns that an upsert leaves out of a new row, such as a key that the database numbers."""
    missing: Literal["keep", "drop", "reject"] | None = None
    """What becomes of a row that finds nothing. An update rejects it, and a delete keeps it."""
    found_into: str | None = None
    """A new column that tells whether the row found any in the table."""
    count_into: str | None = None
    """A new column with the number of rows that it found there."""
    generated_into: str | None = None
    """A new column with the number that the database gave an inserted row."""
    create: bool = False
    """Make the table from the rows' types, if it is not there."""
    truncate: bool = False
    """Remove the table's rows first, in the same transaction."""

    def validate(self) -> None:
        if (self.table is None) == (self.table_from is None):
            raise CheckError("give either a `table` or `table_from`")
        adds = self.mode in ("insert", "upsert")
        wrong = {
            "create": self.create and not adds,
            "truncate": self.truncate and not adds,
            "missing": self.missing and adds,
            "found_into": self.found_into and self.mode == "insert",
            "count_into": self.count_into and self.mode == "insert",
            "update_only": self.update_only and self.mode != "upsert",
            "generated_into": self.generated_into and self.mode != "insert",
            "where": self.where and self.mode == "insert",
            "insert_only": self.insert_only and self.mode != "upsert",
            "columns": self.columns and self.mode == "delete",
        }
        for option in filter(wrong.get, wrong):
            raise CheckError(f"`{option}` does not go with the mode {self.mode}")
        if self.key and self.mode == "insert" and not self.create:
            raise CheckError("an insert looks for no key; give `mode` as upsert, update or delete")
        if self.arguments and not self.where:
            raise CheckError("`arguments` are for the question marks in `where`")

    @property
    def adds_columns(self) -> bool:
        return bool(self.found_into or self.count_into or self.generated_into)

    def query(self, rows: Query) -> Ports:
        transaction = self._transaction(rows)
        if self.table_from is None:
            return self._into(self.table or "", rows, transaction)
        rows, column = rows.hold(self.table_from)
        name, context = f"CAST({sql.name(column)} AS VARCHAR)", rows.context
        rows = rows.reject(f"CASE WHEN {name} IS NULL THEN 'the row names no table' END").numbered()
        context.require_data()
        distinct = context.gather([rows], f"SELECT DISTINCT {name} AS name FROM input_1", "name")
        names = context.fetch_small(distinct, None, keeping=rows)
        assert names is not None
        parts = [
            self._into(each, rows.where(f"{name} = {sql.literal(each)}"), transaction)
            for each in names["name"].to_pylist()
        ]
        if parts:
            return combine(parts, last_fork(parts))
        return self._told(rows.compute({NUMBER: "CAST(0 AS BIGINT)"}))

    def _into(self, name: str, rows: Query, transaction: Transaction) -> Query:
        rows, keys = mapped(in_turn(rows, transaction), self.key)
        rows, written = self._written(rows, keys)
        design = Design({to: rows.types[own] for to, own in written.items()}, list(keys))
        advice = "; to make it, set `create`" if self.mode in ("insert", "upsert") else ""
        table = self._table(transaction, name, design if self.create else None, advice)
        if self.truncate:
            transaction.empty_first(table)
        if not (keys or self.where or self.mode == "insert"):
            keys = self._primary_key(rows, table, written)
            written = without(written, keys) | keys
        if not (written or self.strict) and self.mode == "insert":
            # As from a table that no task has left. A row would fail, but none need come.
            rows = rows.reject("'the row has no columns to write'")
            rows, written = mapped(rows, {"NULL": table.columns[0].name})
        if not (written or self.mode == "delete"):
            raise CheckError("the rows have no columns to write")
        advice = "; leave it out with `columns`"
        targets = {own: table.column(to, advice) for to, own in written.items()}
        updated = without(written, keys | _among(self.insert_only, rows, written))
        if self.mode == "update" and not updated:
            raise CheckError("an update needs a column besides the key")

        rows, matcher, sent = self._matcher(rows, transaction, table, targets, keys.values())
        rows, matcher = self._conditioned(rows, matcher)
        change = self._change(matcher, [sent[own] for own in updated.values()])
        for column in _among(self.update_only, rows, written).keys() & written.keys():
            del change.inserted[sent[written[column]]]
        rows = self._told(loaded(rows, transaction, change))
        if self.mode in ("insert", "upsert"):
            write_with(Committer(transaction), rows, [])
            return rows
        about = keys | dict(zip(each(self.arguments), matcher.arguments.values(), strict=False))
        return self._found(rows, f"{name} has no row", about, transaction)

    def _written(self, rows: Query, keys: dict[str, str]) -> tuple[Query, dict[str, str]]:
        """Each of the table's columns that gets or matches a value, and the rows' column for it."""
        if self.mode == "delete":
            return rows, keys
        every = [name for name in rows.columns if not schema.find(name, [self.table_from or ""])]
        rows, chosen = mapped(rows, self.columns or every)
        written = keys | without(chosen, keys)
        return rows, {to: written[to] for to in (*rows.columns, *written) if to in written}

    def _told(self, rows: Query) -> Query:
        """With the new columns that options ask for."""
        rows = with_new(rows, self.found_into, f"{NUMBER} IS DISTINCT FROM 1")
        rows = with_new(rows, self.count_into, f"greatest(-coalesce({NUMBER}, 0), 0)")
        return with_new(rows, self.generated_into, sql.name(NUMBER))

    def _primary_key(self, rows: Query, table: Table, written: Mapping[str, str]) -> dict[str, str]:
        if not table.key:
            raise CheckError(f"the table {table.shown} has no primary key; give `key`")
        known, keys = {**written, **without({c: c for c in rows.columns}, written)}, {}
        for name in table.key:
            if not (spelt := schema.find(name, known)):
                raise CheckError(
                    f"the rows lack {name}, which is in the primary key of {table.shown}; "
                    "give `key`"
                )
            keys[spelt] = known[spelt]
        return keys

    def _conditioned(self, rows: Query, matcher: Matcher) -> tuple[Query, Matcher]:
        if not self.where:
            return rows, matcher
        condition, marks = Statement(self.where, matcher.store.database.kind).numbered()
        for name in set(condition.names) - set(marks):
            raise CheckError(f"in `where`, write ? for ${name}, and give that in `arguments`")
        rows, columns = argument_columns(rows, self.arguments)
        return rows, replace(matcher, condition=condition.text, arguments=paired(marks, columns))

    def _change(self, matcher: Matcher, updated: list[str]) -> Change:
        if not self.generated_into:
            return Change(matcher, self.mode, updated, counts=bool(self.count_into))
        table = matcher.table
        return NumberedInsert(
            matcher, table.column(table.key[0]) if table.key else table.columns[0]
        )

    def _found(
        self, rows: Query, absent: str, about: Mapping[str, str], transaction: Transaction
    ) -> Query:
        missing = self.missing or ("reject" if self.mode == "update" else "keep")
        if missing == "reject":
            reason = sql.literal(absent) + (
                f" || ' with ' || {sql.described(about)}" if about else ""
            )
            rows = rows.reject(f"CASE WHEN {NUMBER} = 1 THEN {reason} END")
        absence = rows.context.hidden("absence")
        found = rows.compute({absence: f"nullif({NUMBER} = 1, false)"}).keep(absence, Test.NULL)
        write_with(Committer(transaction), found, [])
        return rows if missing == "keep" else found


def _among(names: Names, rows: Query, written: Mapping[str, str]) -> dict[str, str]:
    known = {**rows.columns, **written}
    return {schema.find(name, written) or schema.require(name, known): name for name in each(names)}
