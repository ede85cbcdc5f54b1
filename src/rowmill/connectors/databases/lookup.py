"""Add columns from a table of a database, by key, asking for many keys at a time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import pyarrow as pa
import pydantic

from rowmill.connectors.databases import answers, asking
from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.answers import Answering, Missing, Take
from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.fetching import Fetcher, Values
from rowmill.connectors.databases.fields import Field, typed
from rowmill.connectors.databases.pasting import SqlText
from rowmill.connectors.databases.rounding import nearest
from rowmill.connectors.databases.statements import Statement
from rowmill.connectors.databases.targets import Target
from rowmill.connectors.databases.turns import After, lent_after
from rowmill.model import conversion, schema, sql
from rowmill.model import session as engine
from rowmill.model.connections import Connects
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError, RunError
from rowmill.model.options import ColumnNames, Expression, each
from rowmill.model.query import Query
from rowmill.model.step import Ports, Transform, step

Match = Literal["unique", "first", "last", "all"]
Key = tuple[Any, ...]


@step
class LookupDatabase(Transform):
    """Add columns from the row of a database's table that has the same key, as `lookup` does.

    Only the keys that the rows have are asked for, so the table may be of any size.

    >>> shop = "sqlite:///shop.db"
    >>> prices = Rows(item=["nuts"], price=[4])
    >>> _ = run(prices >> WriteDatabase(shop, "prices", create=True))
    >>> show(Rows(item=["figs", "nuts"]) >> LookupDatabase(shop, "prices", "item"))
    item  price
    figs  null
    nuts  4
    """

    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    table: str | None = None
    """The table or view to look in, such as `customers` or `sales.customers`."""
    key: dict[Expression, str] | ColumnNames = pydantic.Field(default_factory=list)
    """Columns that both have, or a mapping from columns or expressions to the table's columns."""
    _: KW_ONLY
    sql: SqlText | None = None
    """A query to look in, in place of a table. `$name` binds a parameter."""
    take: Take | None = None
    """The table's columns to add, or a mapping of them to new names. By default all but the key."""
    match: Match = "unique"
    """If the table has a key twice: fail, take the first or the last, or make a row of each."""
    missing: Missing = "keep"
    """What becomes of a row with no match. If kept, its new columns are null."""
    match_nulls: bool = False
    """Whether a null key matches a null key."""
    columns: dict[str, Declared] = pydantic.Field(default_factory=dict)
    """Other types for some of the table's columns. A value that does not fit rejects its row."""
    found_into: str | None = None
    """A new column that tells whether the row had a match."""
    strict: bool = True
    """False converts a key to the type of its column, and reads the table's name as SQL would."""
    collate: bool = False
    """Compare text as the database does, perhaps ignoring case. That takes a query for each key."""
    after: After | None = None
    """Steps that must be done first. The lookup then sees what the flow has written."""

    def query(self, rows: Query) -> Ports:
        context = rows.context
        pairs = self.key if isinstance(self.key, dict) else {name: name for name in each(self.key)}
        if not pairs:
            raise CheckError("the option key is missing")
        database = Database.of_step(self.connection, context)
        lent = lent_after(self.after, database, context)
        table = self.table if self.strict else self.table and database.folded(self.table)
        query = asking.query_of(database, self.sql, table)
        given = asking.parameters(Statement(query, database.kind).names, context)
        fetcher = asking.described(
            database, query, given, {}, self.columns, context, table=table, lent=lent
        )
        keys = {}
        for mine, theirs in pairs.items():
            column = schema.find(mine, rows.columns)
            if not column:
                rows, column = rows.hold(mine) if pairs is self.key else (rows, rows.column(mine))
            field = answers.field_named(theirs, fetcher)
            if not self.strict:
                rows, column = _converted(rows, column, field)
            keys[mine] = _KeyColumn.of(mine, column, rows, field)
        taken = answers.taken_fields(
            rows.columns, fetcher, self.take, [k.field for k in keys.values()]
        )
        finder = _Finder(fetcher, taken, given, list(keys.values()), self)
        asked = {label: key.column for label, key in keys.items()}
        return answers.answered(rows, finder, asked, self.missing, "no match", self.found_into)


def _converted(rows: Query, column: str, field: Field) -> tuple[Query, str]:
    """The rows, and their key in a type that can be compared with the field."""
    own, is_exact = rows.types[column], field.guess and field.guess.decimal
    kind = field.stored or ("DECIMAL(38,10)" if is_exact else None)
    if kind is None or own == schema.NOTHING or schema.family(own) == schema.family(kind):
        return rows, column
    near, key = rows.context.hidden("near"), rows.context.hidden("key")
    target = Target(field.name, "", kind)
    rows = rows.compute({near: nearest(sql.name(column), own, target, rounds=False)})
    if kind == schema.DATE and own != schema.TEXT:
        return rows, near
    value = sql.name(near)
    rows = rows.compute({key: conversion.convert(value, rows.types[near], typed(kind))})
    fault = conversion.complaint(field.name, value, rows.types[near], typed(kind), sql.name(key))
    return rows.reject(fault), key


@dataclass(frozen=True)
class _KeyColumn:
    column: str
    field: Field
    kind: str
    """The type in which the two are compared."""

    @classmethod
    def of(cls, label: str, column: str, rows: Query, field: Field) -> "_KeyColumn":
        own = rows.types[column]
        if field.declared and schema.family(field.declared.kind) != schema.family(
            field.stored or field.declared.kind
        ):
            raise CheckError(
                f"the database cannot look for {field.name} in another type than its own; "
                "cast the rows' key, or cast the column in a query"
            )
        untyped = field.guess and (schema.is_number(own) or not field.guess.decimal)
        theirs = own if untyped else field.target.kind
        kind = schema.common_type(
            [(f"the key {label}", own), (f"the table's {field.name}", theirs)]
        )
        if schema.is_nested(kind):
            raise CheckError(f"a key cannot be of type {schema.type_name(kind)}")
        is_text = schema.family(kind) in (schema.NOTHING, schema.TEXT)
        return cls(column, field, schema.TEXT if is_text else kind)

    def mine(self) -> str:
        return self._compared(f"CAST({sql.name(self.column)} AS {self.kind})")

    def theirs(self) -> str:
        value, field = sql.name(self.field.name), self.field
        if field.kind == schema.TEXT:
            target = field.declared or typed(self.kind)
            value = conversion.from_text(value, target)
        return self._compared(f"CAST({value} AS {self.kind})")

    def _compared(self, value: str) -> str:
        """The spaces that pad a char(n) do not count."""
        return f"rtrim({value}, ' ')" if self.field.own == "bpchar" else value


class _Finder(Answering):
    """The database may think more keys equal, as `a` and `A`, so its rows are matched again."""

    def __init__(
        self,
        fetcher: Fetcher,
        taken: Mapping[str, Field],
        given: Values,
        keys: list[_KeyColumn],
        options: LookupDatabase,
    ) -> None:
        super().__init__(fetcher, taken)
        self.given, self.keys, self.options = given, keys, options
        self.wanted = self.fields(*(key.field for key in keys))
        self.singly = options.collate and not all(fetcher.compares_exactly(k.field) for k in keys)

    def answer(self, batch: pa.Table, session: Session) -> pa.Table:
        asked = _keys(
            batch.select(list({k.column for k in self.keys})), map(_KeyColumn.mine, self.keys)
        )
        found: dict[Key, list[int]] = {}
        tables, count = [self.fetcher.table([], self.wanted)], 0
        for group in self._groups([key for key in dict.fromkeys(asked) if self._possible(key)]):
            matches: dict[Key, list[int]] = {key: [] for key in group}
            for table in self._ask(session, group):
                for place, key in enumerate(_keys(table, map(_KeyColumn.theirs, self.keys)), count):
                    if self.singly or key in matches:
                        matches[group[0] if self.singly else key].append(place)
                tables.append(table)
                count += len(table)
            found |= {key: self._chosen(key, places) for key, places in matches.items() if places}
        pairs = [(row, at) for row, key in enumerate(asked) for at in found.get(key, (None,))]
        rows, places = (pa.array(side, pa.int64()) for side in zip(*pairs, strict=True))
        return self.joined(batch, pa.concat_tables(tables), rows, places)

    def _possible(self, key: Key) -> bool:
        return all(
            self.options.match_nulls if value is None else self.fetcher.can_hold(part.field, value)
            for part, value in zip(self.keys, key, strict=True)
        )

    def _groups(self, keys: list[Key]) -> Iterator[list[Key]]:
        """The keys for each query. Those of one query have their nulls in the same places."""
        alike: dict[tuple[bool, ...], list[Key]] = {}
        for key in keys:
            alike.setdefault(tuple(value is None for value in key), []).append(key)
        size = 1 if self.singly else max(self.fetcher.keys_at_a_time // len(self.keys), 1)
        for group in alike.values():
            yield from (group[start : start + size] for start in range(0, len(group), size))

    def _ask(self, session: Session, keys: list[Key]) -> Iterator[pa.Table]:
        fetcher = self.fetcher
        parts = [fetcher.key(each.field, each.kind) for each in self.keys]
        known = [n for n, value in enumerate(keys[0]) if value is not None]
        given = {f"rowmill_{k}_{n}": key[n] for k, key in enumerate(keys) for n in known}
        marks = [[parts[n][1].format(f"$rowmill_{k}_{n}") for n in known] for k in range(len(keys))]
        conditions = [f"{part[0]} IS NULL" for n, part in enumerate(parts) if n not in known]
        if len(known) == 1:
            conditions.append(f"{parts[known[0]][0]} IN ({', '.join(mark for (mark,) in marks)})")
        elif known:
            conditions.append(f"({fetcher.among([parts[n][0] for n in known], marks)})")
        text = fetcher.select(self.wanted, " AND ".join(conditions))
        most = fetcher.database.run.batch_rows
        for chunk in fetcher.chunks(session, text, {**self.given, **given}, most):
            yield fetcher.table([chunk], self.wanted)

    def _chosen(self, key: Key, places: list[int]) -> list[int]:
        match = self.options.match
        if match == "unique" and len(places) > 1:
            shown = ", ".join(
                f"{part.field.name} = {'null' if value is None else repr(str(value)[:60])}"
                for part, value in zip(self.keys, key, strict=True)
            )
            raise RunError(f"the table has {shown} again; set `match` to first, last or all")
        return {"first": places[:1], "last": places[-1:]}.get(match, places)


def _keys(table: pa.Table, parts: Iterable[str]) -> list[Key]:
    found = engine.query(f"SELECT {', '.join(parts)} FROM batch", table)
    return list(zip(*map(answers.python_values, found.columns), strict=True))
