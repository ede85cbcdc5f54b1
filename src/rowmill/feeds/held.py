"""Rejects that a group keeps, each as it came to its step, so that it can enter there again."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.feeds.decoding import LINE
from rowmill.feeds.store import Store
from rowmill.model import batches, schema, session
from rowmill.model.ipc import packed, unpacked
from rowmill.model.memory import clock
from rowmill.model.origins import Origins
from rowmill.model.schema import HIDDEN, ORIGIN, REASON

FILE, LABEL = HIDDEN + "file", HIDDEN + "label"


class Stage(StrEnum):
    SOURCE = "source"
    """Records as text."""
    STEP = "step"
    """The columns that the step, and those after it, read."""
    DELIVERY = "delivery"
    """Rows that a server refused."""


@dataclass(frozen=True)
class Lot:
    """Rejects of one step from one reading of an input. The rows have LINE and REASON."""

    store: Store
    number: int
    step: str
    stage: str
    shown: str
    label: str
    count: int
    wanted: int
    """The number of the resubmission that it is part of, or 0."""
    arrived: int
    exits: Sequence[str]
    """The outputs of the step that its rows reached all the same."""

    @property
    def name(self) -> str:
        return PurePath(self.shown).name

    def rows(self) -> pa.Table | None:
        data = self.store.value("SELECT rows FROM held WHERE id = ?", self.number)
        return data and unpacked(data)

    def described(self, wording: str) -> str:
        """Its first row."""
        rows = self.rows()
        return f"{self.shown}, {wording} {rows[LINE][0]}: {rows[REASON][0]}" if rows else self.shown

    def want(self, resubmission: int) -> None:
        self.store.rows("UPDATE held SET wanted = ? WHERE id = ?", resubmission, self.number)


def lots(store: Store, condition: str = "true", *values: object) -> list[Lot]:
    columns = "id, step, stage, shown, label, count, wanted, arrived, exits"
    found = store.rows(f"SELECT {columns} FROM held WHERE {condition} ORDER BY id", *values)
    return [Lot(store, *row[:-1], exits=json.loads(row[-1])) for row in found]  # type: ignore[misc]


def latest(store: Store, step: str | None, most: int) -> list[Lot]:
    """Of one step or of all, newest first."""
    chosen = "SELECT id FROM held WHERE step = coalesce(?, step) ORDER BY id DESC LIMIT ?"
    return lots(store, f"id IN ({chosen})", step, most)[::-1]


def counts(store: Store, condition: str = "true") -> dict[str, int]:
    return dict(store.rows(f"SELECT step, sum(count) FROM held WHERE {condition} GROUP BY step"))


def resubmit(store: Store, chosen: Iterable[Lot]) -> None:
    """Within a transaction. Lots that only batches have kept apart become one resubmission."""
    numbers: dict[tuple[str, ...], int] = {}
    last = store.fact("resubmissions") or 0
    for lot in sorted(chosen, key=lambda each: (each.stage != Stage.SOURCE, each.step)):
        if not lot.wanted:
            alike = lot.step, lot.stage, lot.label, *lot.exits
            lot.want(numbers.setdefault(alike, last + len(numbers) + 1))
    store.note(resubmissions=last + len(numbers))


def discard(store: Store, chosen: Iterable[Lot]) -> None:
    for lot in chosen:
        store.rows("DELETE FROM held WHERE id = ?", lot.number)


def located(rows: pa.Table, origins: Origins) -> pa.Table:
    """The rows with FILE, LABEL and LINE, which mean the same in another run, for ORIGIN."""
    files, lines = origins.split(rows[ORIGIN])
    places = {FILE: files, LABEL: origins.labels(rows[ORIGIN]), LINE: lines}
    return batches.put(rows, places).drop_columns(ORIGIN)


def hold(
    store: Store,
    step: str,
    stage: Stage,
    rows: pa.Table,
    exits: Collection[str] = (),
    expires: int | None = None,
    parcel: int | None = None,
) -> None:
    alike = {"step": step, "stage": stage, "expires": expires, "parcel": parcel, "arrived": clock()}
    for label in pc.unique(rows[LABEL]):
        own = rows.filter(pc.equal(rows[LABEL], label))
        place = {"shown": own[FILE][0].as_py(), "label": label.as_py()}
        kept = {"exits": json.dumps(sorted(exits)), "count": len(own), "rows": packed(own)}
        store.put("held", alike | place | kept)


def hold_refused(store: Store, step: str, parcel: int, rows: pa.Table) -> None:
    """In place of what an earlier attempt at the parcel left."""
    with store.transaction():
        earlier = store.value("SELECT sum(count) FROM held WHERE parcel = ?", parcel) or 0
        store.rows("DELETE FROM held WHERE parcel = ?", parcel)
        hold(store, step, Stage.DELIVERY, rows, parcel=parcel)
        store.count({f"{step}.refused": len(rows) - earlier} if len(rows) != earlier else {})


def misfit(rows: pa.Table, types: session.Types) -> str | None:
    """Why rows that were kept before an edit cannot stand for such columns."""
    for name, kind in schema.visible(types).items():
        if name not in rows.column_names:
            return f"were kept without the column {name}"
        if rows[name].type != session.arrow_type(kind):
            return f"have {name} in another type than {schema.type_name(kind)}"
    return None
