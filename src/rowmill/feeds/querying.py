"""A feed's state as tables for SQL: its ledger, its rejects, its profiles, and each step's own."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, fields
from functools import partial

import duckdb
import pyarrow as pa

from rowmill.feeds import held, ledger
from rowmill.feeds.decoding import LINE, TEXT_AS_READ
from rowmill.feeds.profiles import Profile
from rowmill.feeds.remembered import saved_states, saved_table
from rowmill.feeds.store import StateFolder, Store
from rowmill.model import batches, conversion, schema, session, sql
from rowmill.model.errors import CheckError, listed
from rowmill.model.handover import Kept
from rowmill.model.keyed_tables import HIGH, LOW, newest
from rowmill.model.schema import INTEGER, REASON, TEXT

_TEXTS = ("name", "inode", "sample", "outcome", "note", "profiles")
_OF_A_REJECT = {"step": TEXT, "input": TEXT, "line": INTEGER, "reason": TEXT, "record": TEXT}


def query(state: StateFolder, text: str) -> Kept:
    """Each table shows every group as its last commit left it."""
    loaders = dict(_tables(state))
    with closing(session.connect()) as database:
        for name in sql.mentioned(text, loaders):
            database.register(name, loaders[name]())
        try:
            relation = database.sql(text)
            if relation is None:
                raise CheckError("a query must give rows; `rowmill state` has commands for changes")
            rows = relation.to_arrow_table()
        except duckdb.CatalogException as error:
            cause = session.reason(error).partition(" Did you mean")[0]
            raise CheckError(f"{cause} The tables are {listed(loaders)}") from None
        except duckdb.Error as error:
            raise CheckError(session.reason(error)) from None
    return Kept(rows, session.named_types(rows.schema))


def table_names(state: StateFolder) -> list[str]:
    return [name for name, _ in _tables(state)]


def _tables(state: StateFolder) -> Iterator[tuple[str, Callable[[], pa.Table]]]:
    stores = state.stores() if state.described() else {}

    def of_groups(load: Callable[[Store], pa.Table | None]) -> pa.Table:
        tables = [
            rows.add_column(0, "group", pa.repeat(batches.text(name), len(rows)))
            for name, store in stores.items()
            if (rows := load(store)) is not None
        ]
        return pa.concat_tables(tables, promote_options="default")

    for folder in sorted(state.profiles.glob("*/")):
        yield folder.name, partial(_profile, Profile(state.profiles, folder.name))
    if not stores:
        return
    yield "ledger", partial(of_groups, _ledger)
    yield "rejects", partial(of_groups, _rejects)
    states = [each for store in stores.values() for each in saved_states(store).items()]
    for step, own in dict(states).items():
        for table in own["shown"]:
            name = step if table == list(own["shown"])[-1] else f"{step}_{table}"
            yield name, partial(of_groups, partial(_of_step, step=step, table=table))


def _profile(profile: Profile) -> pa.Table:
    version = profile.newest()
    return version.rows().drop_columns([HIGH, LOW]) if version else batches.blank(0)


def _ledger(store: Store) -> pa.Table:
    columns = {f.name: pa.string() if f.name in _TEXTS else pa.int64() for f in fields(ledger.Line)}
    rows = pa.Table.from_pylist(list(map(asdict, ledger.lines(store))), pa.schema(columns))
    shown = """
        name AS input, date_trunc('second', make_timestamptz(arrived)) AS arrived,
        coalesce(outcome, 'reading') AS outcome, read, passed, filtered, rejected,
        nullif(position, -1) AS position, profiles, note
    """
    return session.query(f"SELECT {shown} FROM batch", rows)


def _rejects(store: Store) -> pa.Table:
    tables = [batches.empty(session.arrow_schema(_OF_A_REJECT))]
    for lot in held.lots(store):
        if rows := lot.rows():
            tables.append(as_rejects(lot, rows))
    return pa.concat_tables(tables)


def as_rejects(lot: held.Lot, rows: pa.Table) -> pa.Table:
    """Rows of the lot, in the columns that the rejects of every step share."""
    about = [pa.repeat(batches.text(each), len(rows)) for each in (lot.step, lot.name)]
    record = rows[TEXT_AS_READ] if lot.stage == held.Stage.SOURCE else _as_json(rows)
    return pa.table([*about, rows[LINE], rows[REASON], record], list(_OF_A_REJECT))


def _as_json(rows: pa.Table) -> pa.ChunkedArray:
    types = schema.visible(session.named_types(rows.schema))
    members = {name: (sql.name(name), kind) for name, kind in types.items()}
    return session.query(f"SELECT {conversion.json_object(members)} FROM batch", rows)[0]


def _of_step(store: Store, step: str, table: str) -> pa.Table | None:
    if not (saved := saved_table(store, step, table)):
        return None
    state, runs, columns = saved
    pages = [page.select(columns.names) for page in newest(runs, [HIGH, LOW, *columns.names])]
    shown = sql.aliased(state["shown"][table]) or "true AS held"
    return session.query(f"SELECT {shown} FROM batch", pa.Table.from_batches(pages, columns))
