"""Watch feeds. All is read from their state, so it is the same whoever started them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

import pyarrow as pa
from fastapi import APIRouter, Depends, HTTPException

from rowmill import api
from rowmill.engine.collecting import Collected
from rowmill.feeds import keys, recent, throughput
from rowmill.feeds.status import moment, status
from rowmill.feeds.store import StateFolder
from rowmill.model import session
from rowmill.model.context import Notes
from rowmill.model.errors import RowmillError
from rowmill.model.handover import Kept
from rowmill.model.params import MissingParam
from rowmill.web import feed_search, samples
from rowmill.web.feed_search import Feed, shown
from rowmill.web.orders import Order

router = APIRouter(prefix="/api")

Period = Literal["10m", "1h", "24h", "30d"]
_SPANS = {"10m": (10, 60), "1h": (60, 60), "24h": (1800, 48), "30d": (43_200, 60)}
"""The seconds in each span of a period, and their number."""
_offered: set[Path] = set()
"""A feed's state may lie outside the project, so the page may read just those it was told of."""


def _offer(folder: Path) -> str:
    _offered.add(folder.resolve())
    return shown(folder.resolve())


def _opened(state: str) -> Iterator[StateFolder]:
    if state not in map(shown, list(_offered)):
        raise HTTPException(403, f"{state} is not the state of one of the project's feeds")
    with closing(StateFolder(Path(state))) as folder:
        yield folder


Opened = Annotated[StateFolder, Depends(_opened)]


@router.get("/feeds")
def feeds() -> list[dict[str, Any]]:
    """An entry for each state of each feed, and one for a feed that has none."""
    return [
        {"name": feed.name, "file": feed.file, **glance}
        for feed in feed_search.feeds()
        for glance in list(map(_glance, feed.states)) or [{}]
    ]


def _glance(path: Path) -> dict[str, Any]:
    with closing(StateFolder(path)) as folder:
        try:
            return {"state": _offer(path), "standing": standing(folder, "1h")}
        except (RowmillError, OSError) as error:
            return {"state": _offer(path), "problem": str(error)}


@router.post("/feeds/locate")
def locate(order: Order) -> dict[str, Any]:
    """The states that a feed has, and the one that it would be started with."""
    known = (each for each in feed_search.feeds() if each.name == order.file)
    feed, next_, problem = next(known, Feed(order.file, order.file)), None, None
    try:
        next_ = _state_of(order) if feed.file else None
    except MissingParam:
        pass
    except RowmillError as error:
        problem = str(error)
    kept = [each for each in (next_, *feed.states) if each and (each / "feed.json").exists()]
    return {
        "file": feed.file,
        "states": list(dict.fromkeys(map(_offer, kept))),
        "next": next_ and shown(next_.resolve()),
        "problem": problem,
    }


def _state_of(order: Order) -> Path:
    path, listed_as = order.located()
    flow = api.flow_of(path)
    given = {name: value for name, value in order.params.items() if name in flow.params}
    return api.Launch(flow, given, order.env, reporter=Notes(), listed_as=listed_as).state_folder()


@router.get("/feeds/standing")
def standing(folder: Opened, period: Period) -> dict[str, Any] | None:
    """None if the state has been deleted."""
    if not (about := folder.described()):
        return None
    groups, (seconds, count) = status(folder)["groups"], _SPANS[period]
    return {
        "environment": about.environment,
        "unit": "file" if about.inbox else "message",
        "groups": [{"name": name, **group} for name, group in groups.items()],
        "seconds": seconds,
        "spans": throughput.series(folder.stores().values(), seconds, count),
    }


@router.get("/feeds/events")
def events(folder: Opened) -> list[dict[str, Any]]:
    found = recent.written(folder.stores())
    return [{"sink": sink, **_dated(pieces)} for sink, pieces in found.items()]


@router.get("/feeds/rejects")
def rejects(folder: Opened, step: str | None = None) -> dict[str, Any] | None:
    pieces = recent.rejected(folder.stores(), step)
    return _dated(pieces) if pieces else None


def _dated(pieces: Sequence[recent.Piece]) -> dict[str, Any]:
    rows = pa.concat_tables(each.rows for each in pieces)
    arrivals = [
        {"time": moment(each.time), "group": each.group}
        for each in pieces
        for _ in range(len(each.rows))
    ]
    return {"sample": _sample(Kept(rows, session.named_types(rows.schema))), "arrivals": arrivals}


@router.get("/feeds/keys")
def holders(folder: Opened) -> list[dict[str, Any]]:
    return [
        {**_holder(each), "examples": keys.examples(folder, each)} for each in keys.holders(folder)
    ]


@router.post("/feeds/key")
def key(folder: Opened, values: dict[str, str | None]) -> list[dict[str, Any]]:
    """Every profile and step answers whose key has only columns that are given."""
    return [
        {**_holder(each), "held": _held(folder, each, values)}
        for each in keys.holders(folder)
        if each.key.keys() <= values.keys()
    ]


def _holder(holder: keys.Holder) -> dict[str, Any]:
    return {"name": holder.name, "kind": holder.kind, "key": samples.columns(dict(holder.key))}


def _held(folder: StateFolder, holder: keys.Holder, values: dict[str, str | None]) -> list[Any]:
    found = keys.rows_of(folder, holder, values)
    return [{"group": group, "sample": _sample(rows)} for group, rows in found]


def _sample(rows: Kept) -> dict[str, Any]:
    return samples.plain(Collected.of(rows))
