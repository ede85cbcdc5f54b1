"""All that a feed's state holds for one key: its row in each profile, and each step's memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from rowmill.feeds.profiles import Profile
from rowmill.feeds.remembered import saved_states, saved_table
from rowmill.feeds.store import StateFolder, Store
from rowmill.model import batches, conversion, schema, session, sql
from rowmill.model.digests import Digests
from rowmill.model.handover import Kept
from rowmill.model.key_texts import digest_sql
from rowmill.model.keyed_tables import HIGH, LOW, STAMP, Run, digests_of, newest
from rowmill.model.memory import NEVER, Legend
from rowmill.model.session import Types
from rowmill.steps.measures import Measure
from rowmill.steps.running import OLDEST_OPEN

PROFILE = "profile"
MOST_BUCKETS = 100
_EXAMPLES = 6


@dataclass(frozen=True)
class Holder:
    """A profile, or a stateful step."""

    name: str
    kind: str
    key: Types


def holders(state: StateFolder) -> list[Holder]:
    profiles = [Profile(state.profiles, each.name) for each in sorted(state.profiles.glob("*/"))]
    found = [Holder(each.name, PROFILE, key) for each in profiles if (key := each.key())]
    steps = {n: s for store in state.stores().values() for n, s in saved_states(store).items()}
    return found + [Holder(n, s["legend"]["kind"], s["legend"]["key"]) for n, s in steps.items()]


def examples(state: StateFolder, holder: Holder) -> list[dict[str, str | None]]:
    """A few keys that a step has lately met, as text. `deduplicate` keeps only digests."""
    found: list[dict[str, str | None]] = []
    for store in state.stores().values() if holder.key and holder.kind != PROFILE else ():
        if not (table := saved_table(store, holder.name, "keys")) or not table.runs:
            continue
        stored = dict(zip(table.columns.names[:-1], holder.key.items(), strict=False))
        if stored:
            texts = {name: conversion.to_text(own, kind) for own, (name, kind) in stored.items()}
            rows = pa.table(table.runs[-1].pages[0].slice(0, _EXAMPLES))
            found += session.query(f"SELECT {sql.aliased(texts)} FROM batch", rows).to_pylist()
    return found[:_EXAMPLES]


def rows_of(
    state: StateFolder, holder: Holder, values: Mapping[str, str | None]
) -> Iterator[tuple[str | None, Kept]]:
    """What each group holds for the key whose columns have these texts. A profile has no group."""
    if (key := _digest(holder.key, values)) is None:
        return
    if holder.kind == PROFILE:
        if (version := Profile(state.profiles, holder.name).newest()) and (
            rows := _having(key, [version.run], list(version.types))
        ):
            yield None, Kept(rows, dict(version.types))
        return
    for group, store in state.stores().items():
        if rows := _of_step(store, holder.name, key):
            yield group, Kept(rows, session.named_types(rows.schema))


def _digest(key: Types, values: Mapping[str, str | None]) -> Digests | None:
    """None if a text is no value of its column's type."""
    texts = {name: f"CAST({sql.literal(values[name])} AS VARCHAR)" for name in key}
    typed = {
        name: conversion.from_text(texts[name], conversion.column(schema.type_name(kind)))
        for name, kind in key.items()
    }
    fits = [f"{sql.name(name)} IS NOT NULL" for name in key if values[name] is not None]
    query = f"""
        SELECT {digest_sql(key)} FROM (SELECT {sql.aliased(typed) or "true"})
        WHERE {" AND ".join(fits) or "true"}
    """
    found = session.cursor().sql(query).to_arrow_table()
    return Digests.of(found[0]) if found else None


def _having(key: Digests, runs: Sequence[Run], names: list[str]) -> pa.Table | None:
    """The digests of a key's buckets differ only in their high halves."""
    own = [
        Run([page.take(batches.integers(places))])
        for run in runs
        for page in run.pages
        if len(places := np.flatnonzero(digests_of(page).low == key.low[0]))
    ]
    pages = list(newest(own, [HIGH, LOW, *names]))
    return pa.Table.from_batches(pages).select(names) if pages else None


def _of_step(store: Store, step: str, key: Digests) -> pa.Table | None:
    if not (table := saved_table(store, step)):
        return None
    if not (rows := _having(key, table.runs, table.columns.names)):
        return None
    legend, rows = Legend(**table.state["legend"]), rows.sort_by([(STAMP, "descending")])
    if legend.measures:
        rows = _measured(rows, legend.measures, table.state["marks"].get(OLDEST_OPEN, NEVER))
    return session.query(f"SELECT {sql.aliased(legend.shown)} FROM batch", rows)


def _measured(held: pa.Table, measures: Mapping[str, Any], oldest_open: int) -> pa.Table:
    """Closed buckets are left out, as those that they look back to may have been freed."""
    stamps = batches.numbers(held[STAMP])
    shown = stamps[stamps >= oldest_open][:MOST_BUCKETS]
    values = {n: Measure.made(**each).at(shown, held, stamps) for n, each in measures.items()}
    return pa.table({STAMP: batches.integers(shown), **values})
