"""A slowly changing dimension: a table that keeps each version of a key."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from datetime import UTC, date, datetime, time
from functools import partial

from pydantic import Field

from rowmill.connectors.databases.choosing import Mapped, mapped
from rowmill.connectors.databases.loading import NUMBER, Committer, loaded
from rowmill.connectors.databases.surrogates import NumberingSink, Surrogates
from rowmill.connectors.databases.table_sink import moment_for, started
from rowmill.connectors.databases.targets import Table, Target
from rowmill.connectors.databases.transactions import Design
from rowmill.connectors.databases.turns import in_turn
from rowmill.connectors.databases.versions import Layout, Versioning
from rowmill.model import schema, sql
from rowmill.model.errors import CheckError, TypeMismatch
from rowmill.model.options import Expression, Names, each
from rowmill.model.query import Query
from rowmill.model.step import Ports, step, write_with

_TIMES = ("local time", "instant")
_OWN = ("surrogate", "version", "valid_from", "valid_to", "current")
_Now = Callable[[Target], str]
_Marks = dict[str, tuple[Target, str]]
"""By its role, SQL for a value that the step sets, with the column that it goes to."""


@step
class WriteDimension(NumberingSink):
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

    key: Mapped
    """The columns that all versions of one thing share."""
    _: KW_ONLY
    columns: Mapped | None = None
    """The columns in which a change makes a new version (type 2). By default all others."""
    overwrite: Mapped = Field(default_factory=list)
    """The columns in which a change is written over all versions (type 1)."""
    update: Mapped = Field(default_factory=list)
    """The columns in which a change is written over the version that holds, and no other."""
    at: Expression | None = None
    """When a row starts to hold. By default the run's start, in the session's zone."""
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
    first_start: date | datetime | None = None
    """What `valid_from` is in a key's first version, such as 1900-01-01. By default `at`."""
    open_end: date | datetime | None = None
    """What `valid_to` is in the latest version, such as 9999-12-31. By default null."""
    inserted_at: Names = Field(default_factory=list)
    """The table's columns that get the start of the run in a new version."""
    updated_at: Names = Field(default_factory=list)
    """Those that get it in a version that is ended or written over."""
    unknown: int | None = None
    """A surrogate key such as 0, for which a row of nulls is added if the table has none."""
    create: bool = False
    """Make the table from the rows' types, if it is not there."""

    def query(self, rows: Query) -> Ports:
        transaction = self._transaction(rows)
        rows, parts = self._parts(in_turn(rows, transaction))
        written = {to: own for part in parts.values() for to, own in part.items()}
        written = {to: written[to] for to in (*rows.columns, *written) if to in written}
        rows, at = self._moment(rows)
        times = rows.types[at] if at else schema.TIMESTAMPTZ
        design = self._design(rows, written, list(parts["key"]), times) if self.create else None
        table = self._table(transaction, self.table, design, "; to make it, set `create`")
        own = self._own_columns(table)
        column = own.get("surrogate")
        surrogates = (
            Surrogates(transaction.store, table, column, self.numbering) if column else None
        )
        if surrogates and surrogates.is_automatic and not self.strict:
            nulls = " OR ".join(f"{sql.name(key)} IS NULL" for key in parts["key"].values())
            rows = rows.reject(f"CASE WHEN {nulls} THEN 'the key is null' END")

        now = partial(started, rows, database=transaction.database)
        marks = self._marks(now, at, own) | self._stamps(now, table)
        names = {role: rows.context.hidden("mark") for role in marks}
        advice = "; leave it out with `columns`"
        targets = {name: table.column(to, advice) for to, name in written.items()}
        targets |= {names[role]: target for role, (target, _) in marks.items()}
        rows = rows.compute({names[role]: value for role, (_, value) in marks.items()})
        rows, matcher, sent = self._matcher(
            rows, transaction, table, targets, parts["key"].values()
        )
        layout = Layout(
            {option: [sent[name] for name in part.values()] for option, part in parts.items()},
            {role: sent[name] for role, name in names.items()},
            surrogates,
            own.get("version"),
            self.unknown,
        )
        rows = loaded(rows, transaction, Versioning(matcher, layout))
        write_with(Committer(transaction), rows, [])
        name = self.surrogate and (self.into or self.surrogate)
        return rows.compute({name: sql.name(NUMBER)}) if name else rows

    def _parts(self, rows: Query) -> tuple[Query, dict[str, dict[str, str]]]:
        """For each option that names columns: the table's, each with that of the rows."""
        parts = {}
        for option in ("key", "overwrite", "update", "columns"):
            rows, parts[option] = mapped(rows, getattr(self, option))
        if not parts["key"]:
            raise CheckError("the option key is empty")
        if self.columns is None:
            # The time of a row differs from that of the last, but is no change.
            others = [(self.at or "").strip(), *(to for part in parts.values() for to in part)]
            parts["columns"] = {c: c for c in rows.columns if not schema.find(c, others)}
        self._check_names(rows, [to for part in parts.values() for to in part])
        return rows, parts

    def _check_names(self, rows: Query, written: list[str]) -> None:
        for name in written:
            if written.count(name) > 1:
                raise CheckError(
                    f"{name} may be in only one of `key`, `columns`, `overwrite` and `update`"
                )
        for option in _OWN:
            name, is_added = getattr(self, option), option == "surrogate"
            name = (self.into or name) if is_added else name
            if name and schema.find(name, rows.columns if is_added else written):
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

    def _design(
        self, rows: Query, written: Mapping[str, str], keys: list[str], times: str
    ) -> Design:
        times = schema.TIMESTAMP if times == schema.NOTHING else times
        stamps = [*each(self.inserted_at), *each(self.updated_at)]
        columns = [
            (self.surrogate, schema.INTEGER),
            *((to, rows.types[name]) for to, name in written.items()),
            (self.version, schema.INTEGER),
            (self.valid_from, times),
            (self.valid_to, times),
            (self.current, schema.BOOLEAN),
            *((name, schema.TIMESTAMPTZ) for name in stamps),
        ]
        return Design(
            {name: kind for name, kind in columns if name},
            [self.surrogate] if self.surrogate else [],
            [*keys, self.version] if self.version and self.unknown is None else [],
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

    def _marks(self, now: _Now, at: str | None, own: dict[str, Target]) -> _Marks:
        """What begins a version, and what ends one."""
        start, end = own["valid_from"], own["valid_to"]
        marks = {
            "start": (start, sql.name(at) if at else now(start)),
            "end": (end, sql.name(at) if at else now(end)),
            "open": (end, _constant(self.open_end, end) if self.open_end else "NULL"),
        }
        if self.first_start:
            marks["first"] = start, _constant(self.first_start, start)
        if flag := own.get("current"):
            yes, no = ("true", "false") if flag.kind == schema.BOOLEAN else ("1", "0")
            if flag.kind == schema.TEXT:
                yes, no = "'Y'", "'N'"
            marks |= {"latest": (flag, yes), "past": (flag, no)}
        return marks

    def _stamps(self, now: _Now, table: Table) -> _Marks:
        return {
            f"{option} {name}": (column := table.column(name), now(column))
            for option in ("inserted_at", "updated_at")
            for name in each(getattr(self, option))
        }


def _constant(given: date, column: Target) -> str:
    moment = given if isinstance(given, datetime) else datetime.combine(given, time())
    return moment_for(
        moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC), column
    )
