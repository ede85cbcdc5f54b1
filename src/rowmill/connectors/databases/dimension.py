"""A slowly changing dimension: a table that keeps each version of a key."""

from dataclasses import KW_ONLY
from datetime import UTC, date, datetime, time

from pydantic import Field

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.fitting import fitted
from rowmill.connectors.databases.loading import NUMBER, Committer, in_turn, loaded
from rowmill.connectors.databases.matching import Matcher
from rowmill.connectors.databases.targets import Table, Target
from rowmill.connectors.databases.transactions import Design, Transaction
from rowmill.connectors.databases.versions import Layout, Versioning
from rowmill.model import schema, sql
from rowmill.model.connections import Connects
from rowmill.model.errors import CheckError, TypeMismatch
from rowmill.model.options import Expression, Names, each
from rowmill.model.query import Query
from rowmill.model.step import Ports, Sink, step, write_with

_TIMES = ("local time", "instant")
_OWN = ("surrogate", "version", "valid_from", "valid_to", "current")


@step
class WriteDimension(Sink):
    """Keep a slowly changing dimension, and pass each row on with its version's surrogate key.

    A row that differs from its key's latest version ends that version and begins the next.

    >>> moves = Rows(name=["ann", "ann", "ann"], town=["Leeds", "Leeds", "Hull"], day=[1, 2, 3])
    >>> people = WriteDimension(
    ...     "sqlite:///shop.db", "people", "name", columns="town", at="make_date(2024, 1, day)",
    ...     create=True,
    ... )
    >>> _ = run(moves >> people)
    >>> show(ReadDatabase("sqlite:///shop.db", table="people"))
    version_id  name  town   version  valid_from  valid_to
    1           ann   Leeds  1        2024-01-01  2024-01-03
    2           ann   Hull   2        2024-01-03  null
    """

    connection: Connects
    """A connection of the project, or a URL such as `postgresql://ann@db/shop`."""
    table: str
    """Its name, such as `customers` or `warehouse.customers`."""
    key: Names
    """The columns that all versions of one thing share."""
    _: KW_ONLY
    columns: Names | None = None
    """The columns in which a change makes a new version (type 2). By default all others."""
    overwrite: Names = Field(default_factory=list)
    """The columns in which a change is written over all versions (type 1)."""
    at: Expression | None = None
    """The date or time from which a row holds. By default the run's start, in UTC."""
    surrogate: str | None = "version_id"
    """The table's column with a number for each version, or null if it has none."""
    version: str | None = "version"
    """The table's column that counts the versions of a key from 1, or null if it has none."""
    valid_from: str = "valid_from"
    """The table's column with the first moment of a version."""
    valid_to: str = "valid_to"
    """The table's column with the first moment at which a version no longer holds."""
    current: str | None = None
    """The table's column, if any, that is true, 1 or Y in the latest version only."""
    open_end: date | None = None
    """What `valid_to` is in the latest version, such as 9999-12-31. By default null."""
    create: bool = False
    """Make the table from the rows' types, if it is not there."""

    def query(self, rows: Query) -> Ports:
        transaction = Transaction.of(Database.of_step(self.connection, rows.context), rows.context)
        keys = [rows.column(name) for name in each(self.key)]
        if not keys:
            raise CheckError("the option key is empty")
        overwritten = [rows.column(name) for name in each(self.overwrite)]
        tracked = self._tracked(rows, [*keys, *overwritten])
        written = [name for name in rows.columns if name in (*keys, *tracked, *overwritten)]
        self._check_names(rows, [*keys, *tracked, *overwritten])

        rows, at = self._moment(in_turn(rows, transaction))
        design = self._design(rows, written, keys, rows.types[at] if at else schema.TIMESTAMPTZ)
        table = transaction.table(
            self.table, design if self.create else None, "; to make it, set `create`"
        )
        own = self._own_columns(table)
        marks = self._marks(rows, at, own)
        names = {role: rows.context.hidden(role) for role in marks}
        targets = {name: table.column(name, "; leave it out with `columns`") for name in written}
        targets |= {names[role]: target for role, (target, _) in marks.items()}
        rows = rows.compute({names[role]: value for role, (_, value) in marks.items()})
        rows, values = fitted(rows, transaction.store, targets, keys)

        matcher = Matcher(
            transaction.store,
            table,
            {values[name]: target for name, target in targets.items()},
            [values[name] for name in keys],
            f"rowmill_rows_{transaction.sinks}",
        )
        layout = Layout(
            [values[name] for name in tracked],
            [values[name] for name in overwritten],
            start=values[names["start"]],
            end=values[names["end"]],
            closing=[values[names[role]] for role in ("end", "past") if role in names],
            surrogate=own.get("surrogate"),
            version=own.get("version"),
        )
        rows = loaded(rows, transaction, Versioning(matcher, layout))
        write_with(Committer(transaction), rows, [])
        return rows.compute({self.surrogate: sql.name(NUMBER)}) if self.surrogate else rows

    def write(self, rows: Query) -> None:
        self.query(rows)

    def _tracked(self, rows: Query, others: list[str]) -> list[str]:
        if self.columns is not None:
            return [rows.column(name) for name in each(self.columns)]
        # The time of a row differs from that of the last, but is no change.
        at = self.at and schema.find(self.at.strip(), rows.columns)
        return [name for name in rows.columns if name not in (*others, at)]

    def _check_names(self, rows: Query, written: list[str]) -> None:
        for name in written:
            if written.count(name) > 1:
                raise CheckError(f"{name} may be in only one of `key`, `columns` and `overwrite`")
        for option in _OWN:
            name = getattr(self, option)
            if name and schema.find(name, rows.columns if option == "surrogate" else written):
                raise CheckError(
                    f"the rows have a column {name!r}, which the step sets by itself; "
                    f"drop it, or give `{option}` another name"
                )
        schema.ensure_distinct(filter(None, (getattr(self, option) for option in _OWN)))

    def _moment(self, rows: Query) -> tuple[Query, str | None]:
        """The rows, and the column with the value of `at`."""
        if self.at is None:
            return rows, None
        rows, at = rows.hold(self.at)
        if schema.family(rows.types[at]) not in (*_TIMES, schema.NOTHING):
            kind = schema.type_name(rows.types[at])
            raise TypeMismatch(f"`at` must be a date or a timestamp, but is {kind}: {self.at}")
        reason = sql.literal(f"{self.at} is null, so the row has no time")
        return rows.reject(f"CASE WHEN {sql.name(at)} IS NULL THEN {reason} END"), at

    def _design(self, rows: Query, written: list[str], keys: list[str], times: str) -> Design:
        times = schema.TIMESTAMP if times == schema.NOTHING else times
        columns = [
            (self.surrogate, schema.INTEGER),
            *((name, rows.types[name]) for name in written),
            (self.version, schema.INTEGER),
            (self.valid_from, times),
            (self.valid_to, times),
            (self.current, schema.BOOLEAN),
        ]
        return Design(
            {name: kind for name, kind in columns if name},
            [self.surrogate] if self.surrogate else [],
            [*keys, self.version] if self.version else [],
        )

    def _own_columns(self, table: Table) -> dict[str, Target]:
        """The table's columns that the step sets, by the option that names each."""
        found = {
            option: table.column(name, f"; name the right one in `{option}`")
            for option in _OWN
            if (name := getattr(self, option))
        }
        for option in ("surrogate", "version"):
            if (column := found.get(option)) and not schema.is_number(column.kind or "BIGINT"):
                raise CheckError(
                    f"`{option}` needs a number, but {column.name} is {column.declared}"
                )
        return found

    def _marks(
        self, rows: Query, at: str | None, own: dict[str, Target]
    ) -> dict[str, tuple[Target, str]]:
        """SQL for what begins a version and what ends one, with the column that each goes to."""
        start, end = own["valid_from"], own["valid_to"]
        now = rows.context.run.memo.get("now", lambda: datetime.now(UTC).replace(microsecond=0))
        forever = datetime.combine(self.open_end, time(), UTC) if self.open_end else None
        marks = {
            "start": (start, sql.name(at) if at else _as(now, start)),
            "end": (end, sql.name(at) if at else _as(now, end)),
            "open": (end, _as(forever, end) if forever else "NULL"),
        }
        if flag := own.get("current"):
            yes, no = ("true", "false") if flag.kind == schema.BOOLEAN else ("1", "0")
            if flag.kind == schema.TEXT:
                yes, no = "'Y'", "'N'"
            marks |= {"latest": (flag, yes), "past": (flag, no)}
        return marks


def _as(moment: datetime, column: Target) -> str:
    """SQL for a moment in UTC, as exactly as the column keeps it."""
    if column.kind == schema.DATE:
        return sql.literal(moment.date())
    return sql.literal(moment if column.kind == schema.TIMESTAMPTZ else moment.replace(tzinfo=None))
