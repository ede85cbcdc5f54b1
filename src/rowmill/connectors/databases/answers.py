"""Columns from a database added to rows: what a query for each row and a lookup have in common."""

import threading
from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.connectors.databases import asking
from rowmill.connectors.databases.connecting import Session
from rowmill.connectors.databases.fetching import Fetcher
from rowmill.connectors.databases.fields import MISFIT, Field
from rowmill.model import batches, schema, sql
from rowmill.model.errors import CheckError, RunError, unknown
from rowmill.model.operations import Processor
from rowmill.model.options import Names, each
from rowmill.model.query import Query
from rowmill.model.schema import HIDDEN, REASON

Missing = Literal["keep", "drop", "reject"]
Take = dict[str, str] | Names

_FOUND = HIDDEN + "answered"


def field_named(name: str, fetcher: Fetcher) -> Field:
    fields = {field.name: field for field in fetcher.fields}
    if found := schema.find(name, fields):
        return fields[found]
    raise CheckError(f"the database gives {unknown('column', name, fields)}")


def taken_fields(
    beside: Collection[str],
    fetcher: Fetcher,
    take: Take | None,
    but: Collection[Field] = (),
    suffix: str = "",
) -> dict[str, Field]:
    """The fields to add beside these columns, by their new names."""
    if take is None:
        take = [field.name for field in fetcher.fields if field not in but]
    pairs = list(take.items()) if isinstance(take, dict) else [(name, name) for name in each(take)]
    pairs = [(old, new + suffix if schema.find(new, beside) else new) for old, new in pairs]
    schema.ensure_distinct(new for _, new in pairs)
    schema.ensure_allowed(new for _, new in pairs)
    if clash := next((new for _, new in pairs if schema.find(new, beside)), None):
        raise CheckError(
            f"the rows have a column {clash!r} already; leave it out or rename it in `take`"
        )
    return {new: field_named(old, fetcher) for old, new in pairs}


class Answering(Processor):
    """Asks over one connection, which is opened for the first row and closed after the last."""

    endless = False  # It would see the database as it was at the start, for good.

    def __init__(self, fetcher: Fetcher, taken: Mapping[str, Field]) -> None:
        self.fetcher, self.taken = fetcher, taken
        self._session: Session | None = None
        self._asking = threading.Lock()

    @abstractmethod
    def answer(self, batch: pa.Table, session: Session) -> pa.Table:
        """The result of `joined`."""

    def process(self, batch: pa.Table) -> pa.Table:
        with self._asking:
            if (lent := self.fetcher.lent) and lent.is_open:
                return self.answer(batch, lent.store.session)
            self._session = self._session or Session(self.fetcher.database)
            return self.answer(batch, self._session)

    def close(self) -> None:
        if self._session:
            self._session.close()
            self._session = None

    def fields(self, *more: Field) -> list[Field]:
        """The fields to fetch, each once."""
        return list({field.place: field for field in (*more, *self.taken.values())}.values())

    def joined(
        self,
        batch: pa.Table,
        results: pa.Table,
        rows: pa.Array,
        matches: pa.Array,
        failures: pa.Array | None = None,
    ) -> pa.Table:
        """The batch's `rows`, each with the result at its place in `matches`, which may be null."""
        added = {name: results[field.name].take(matches) for name, field in self.taken.items()}
        reasons = results[MISFIT].take(matches)
        reasons = pc.coalesce(failures.take(rows), reasons) if failures else reasons
        flags = {_FOUND: pc.is_valid(matches), MISFIT: reasons}
        return batches.put(batches.pick(batch, rows), {**added, **flags})


def answered(
    rows: Query,
    asker: Answering,
    asked: Mapping[str, str],
    missing: Missing,
    nothing: str,
    found: str | None = None,
) -> Query:
    """The rows with the database's columns.

    `asked` has the columns that the database is asked about, by what a message calls them.
    """
    context, taken = rows.context, asker.taken
    context.run.paths[context.owner.name] = asker.fetcher.database.shown
    rows = rows.gather("FROM input_1") if asker.fetcher.lent else rows
    adds = {name: field.kind for name, field in taken.items()}
    rows = rows.apply(asker, asked.values(), {**adds, _FOUND: schema.BOOLEAN, MISFIT: schema.TEXT})
    if any(field.guess for field in taken.values()):
        # Only the answers can tell the types, so the engine puts all of them aside first.
        context.require_data()
        context.fetch_small(rows, 0, keeping=rows)
    rows = rows.compute({REASON: sql.name(MISFIT)}).reject().convert(asking.conversions(taken))
    if found:
        schema.ensure_distinct([*rows.columns, found])
        rows = rows.compute({found: _FOUND})
    if missing == "reject":
        about = f" || ' for ' || {sql.described(asked)}" if asked else ""
        return rows.reject(f"CASE WHEN NOT {_FOUND} THEN {sql.literal(nothing)}{about} END")
    return rows.keep(_FOUND) if missing == "drop" else rows


def python_values(column: pa.ChunkedArray) -> list[Any]:
    """The values as a driver binds them."""
    try:
        cells: list[Any] = column.to_pylist()
    except (OverflowError, ValueError):
        raise RunError(
            "a date before the year 1 or after 9999 cannot be sent to a database"
        ) from None
    if pa.types.is_interval(column.type):
        return [c and f"{c[0]} months {c[1]} days {c[2] // 1000} microseconds" for c in cells]
    return cells
