"""Rejects that a group keeps, each as it came to its step, so that it can enter there again."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.feeds.decoding import LINE
from rowmill.feeds.store import Store, packed, unpacked
from rowmill.model import batches, schema, session
from rowmill.model.origins import Origins
from rowmill.model.schema import HIDDEN, ORIGIN, REASON

FILE = HIDDEN + "file"


class Stage(StrEnum):
    SOURCE = "source"
    """Records as text."""
    STEP = "step"
    """The columns that the step, and those after it, read."""
    DELIVERY = "delivery"
    """Rows that a server refused."""


@dataclass(frozen=True)
class Lot:
    """Rejects of one step from one input. The rows have FILE, LINE and REASON."""

    number: int
    step: str
    stage: str
    shown: str
    exits: Sequence[str]
    store: Store

    @property
    def name(self) -> str:
        return PurePath(self.shown).name

    def rows(self) -> pa.Table | None:
        data = self.store.value("SELECT rows FROM held WHERE id = ?", self.number)
        return data and unpacked(data)

    def described(self) -> str:
        """Its first row."""
        rows = self.rows()
        return f"{self.shown}, {rows[LINE][0]}: {rows[REASON][0]}" if rows else self.shown

    def want(self, wanted: bool) -> None:
        self.store.rows("UPDATE held SET wanted = ? WHERE id = ?", wanted, self.number)

    def discard(self) -> None:
        self.store.rows("DELETE FROM held WHERE id = ?", self.number)

    def __len__(self) -> int:
        return self.store.value("SELECT count FROM held WHERE id = ?", self.number) or 0


def lots(store: Store, condition: str = "true") -> list[Lot]:
    query = f"SELECT id, step, stage, name, exits FROM held WHERE {condition} ORDER BY id"
    return [Lot(*row[:4], json.loads(row[4]), store) for row in store.rows(query)]  # type: ignore[call-arg]


def counts(store: Store, condition: str = "true") -> dict[str, int]:
    return dict(store.rows(f"SELECT step, sum(count) FROM held WHERE {condition} GROUP BY step"))


def located(rows: pa.Table, origins: Origins) -> pa.Table:
    """The rows with FILE and LINE, which mean the same in another run, in place of ORIGIN."""
    files, lines = origins.split(rows[ORIGIN])
    return batches.put(rows, {FILE: files, LINE: lines}).drop_columns(ORIGIN)


def hold(
    store: Store,
    step: str,
    stage: Stage,
    rows: pa.Table,
    exits: Collection[str] = (),
    expires: int | None = None,
    parcel: int | None = None,
) -> None:
    for shown, own in _by_file(rows):
        lot = {"step": step, "stage": stage, "name": shown, "exits": json.dumps(sorted(exits))}
        kept = {"parcel": parcel, "count": len(own), "expires": expires, "rows": packed(own)}
        store.put("held", lot | kept)


def _by_file(rows: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    for file in pc.unique(rows[FILE]):
        yield file.as_py(), rows.filter(pc.equal(rows[FILE], file))


def hold_refused(store: Store, step: str, parcel: int, rows: pa.Table) -> None:
    """In place of what an earlier attempt at the parcel left."""
    with store.transaction():
        store.rows("DELETE FROM held WHERE parcel = ?", parcel)
        hold(store, step, Stage.DELIVERY, rows, parcel=parcel)


def misfit(rows: pa.Table, types: session.Types) -> str | None:
    """Why rows that were kept before an edit cannot stand for such columns."""
    for name, kind in schema.visible(types).items():
        if name not in rows.column_names:
            return f"were kept without the column {name}"
        if rows[name].type != session.arrow_type(kind):
            return f"have {name} in another type than {schema.type_name(kind)}"
    return None
