"""Start the server."""

import os
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from rowmill.files.project_search import project_file
from rowmill.model.errors import RunError
from rowmill.web.app import PAGE, application

_ADDRESS = "127.0.0.1"


def serve(port: int, *, browser: bool) -> None:
    """Serve the project that the working folder is in, or else that folder."""
    if not (PAGE / "index.html").is_file():
        raise RunError(
            "this rowmill was installed without its web page, which takes Node.js to build; "
            "install Node.js 20.19 or later, then rowmill again: in a clone, "
            "pip install --verbose '.[ui]' (or `make page`, if you installed it with --editable)"
        )
    if file := project_file(None):
        os.chdir(file.parent)
    token = secrets.token_urlsafe(24)
    with _listening(port) as listener:
        link = f"http://{_ADDRESS}:{listener.getsockname()[1]}/?token={token}"
        print(f"rowmill serves {Path.cwd()} until Ctrl+C, at\n{link}", flush=True)
        if browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        with suppress(KeyboardInterrupt):  # That is how it is meant to end.
            server_for(token).run([listener])


def server_for(token: str) -> uvicorn.Server:
    app = application(token)
    return uvicorn.Server(
        uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=2)
    )


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise RunError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
