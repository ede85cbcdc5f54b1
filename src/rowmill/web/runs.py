"""Start, follow and cancel runs, and browse their history."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request

from rowmill.files.loading import file_of
from rowmill.jobs.records import RunRecord, Status
from rowmill.model.errors import ParamError
from rowmill.web import orders, run_views
from rowmill.web.children import Child, Children
from rowmill.web.folder import inside
from rowmill.web.orders import Order
from rowmill.web.past_runs import PastRuns, state_of, target_of


@asynccontextmanager
async def _keeping_children(_: object) -> AsyncIterator[dict[str, Children]]:
    children = Children()
    try:
        yield {"children": children}
    finally:
        await asyncio.to_thread(children.stop)


def _children(request: Request) -> Children:
    children: Children = request.state.children
    return children


router = APIRouter(prefix="/api", lifespan=_keeping_children)
Started = Annotated[Children, Depends(_children)]


@router.post("/runs/form")
def form(order: Order) -> dict[str, Any]:
    return orders.form(order)


@router.post("/runs")
def start(order: Order, children: Started) -> dict[str, Any]:
    order.check()
    target, listed_as = order.located()
    if not (file := file_of(target)).is_file():
        raise HTTPException(404, f"there is no file {file.as_posix()}")
    shares_history = bool(listed_as) or state_of(file).folder == state_of().folder
    children.add(child := Child(order, target, shares_history=shares_history))
    return run_views.live(child)


@router.get("/runs")
def history(
    children: Started,
    file: str | None = None,
    failed: bool = False,
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> dict[str, Any]:
    file = file and inside(file).as_posix()
    past, older = PastRuns().page(file, before, limit, failed=failed)
    # A run has no number while it starts, or if the project keeps no history.
    unnumbered = [each for each in children.newest_first if not (each.record.id or before)]
    found = [run_views.brief(each.record, each) for each in unnumbered]
    found += [run_views.brief(each, children.find(str(each.id))) for each in past]
    found = [each for each in found if not file or _is_of(each["file"], file)]
    found = [e for e in found if not (failed and e["status"] in (Status.OK, Status.RUNNING))]
    return {"runs": sorted(found, key=lambda each: each["started"], reverse=True), "older": older}


def _is_of(target: str, wanted: str) -> bool:
    return wanted in (target, file_of(target).as_posix()) or file_of(wanted).as_posix() == target


@router.get("/runs/latest")
def latest(file: str, children: Started) -> dict[str, Any] | None:
    ours = (each for each in children.newest_first if file in (each.order.file, each.target))
    return next(map(run_views.live, ours), None)


@router.get("/runs/{key}")
def one(key: str, children: Started) -> dict[str, Any]:
    run, child = _found(key, children)
    can_repeat = child is not None or not orders.is_listed_feed(run.file)
    can_resume = run.id is not None and PastRuns().can_resume(run)
    return run_views.whole(run, child) | {"can_repeat": can_repeat, "can_resume": can_resume}


@router.get("/runs/{key}/order")
def order_of(key: str, children: Started) -> Order:
    """What would run it again."""
    run, child = _found(key, children)
    if child:
        return child.order.model_copy(update={"resume_run": None})
    if orders.is_listed_feed(run.file):  # Under another name it might have another state.
        raise ParamError("the history does not tell by which name this feed was started")
    return orders.repeating(run, target_of(run))


@router.get("/runs/{key}/log")
def log(key: str, children: Started, after: int = 0) -> dict[str, Any]:
    child = _child(key, children)
    is_whole = not child.is_running  # Asked first, so that no last line is missed.
    return {"lines": child.log.after(min(after, 2**62)), "is_whole": is_whole}


@router.post("/runs/{key}/cancel")
def cancel(key: str, children: Started) -> dict[str, Any]:
    if (child := _child(key, children)).is_running:
        child.cancel()
    return run_views.live(child)


def _child(key: str, children: Children) -> Child:
    if child := children.find(key):
        return child
    raise HTTPException(404, f"run {key} was not started by this server")


def _found(key: str, children: Children) -> tuple[RunRecord, Child | None]:
    child = children.find(key)
    number = child.record.id if child else int(key) if key.isdecimal() and len(key) < 19 else None
    if run := (PastRuns().run(number) if number else None) or (child and child.record):
        return run, child
    raise HTTPException(404, f"this project has no run {key}")
