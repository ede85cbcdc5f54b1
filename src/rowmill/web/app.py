"""The routes and the page, behind the guard."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from rowmill.model.errors import RowmillError
from rowmill.web import catalogue, definitions, feeds, project, runs
from rowmill.web.designer import files, looks
from rowmill.web.guard import Guard

PAGE = Path(__file__).parent / "page"
_ROUTERS = [
    catalogue.router,
    definitions.router,
    feeds.router,
    project.router,
    runs.router,
    files.router,
    looks.router,
]


def application(token: str) -> ASGIApp:
    app = FastAPI(openapi_url=None)
    for router in _ROUTERS:
        app.include_router(router)
    app.add_exception_handler(RowmillError, _refused)
    app.add_exception_handler(OSError, _refused)
    app.mount("/", StaticFiles(directory=PAGE, html=True, check_dir=False))
    return Guard(app, token)


def _refused(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400)
