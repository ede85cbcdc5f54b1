"""The command ui."""

from rowmill.model import extras
from rowmill.model.errors import ParamError


def ui(*, port: int = 0, no_browser: bool = False) -> None:
    """Open the web page for the project that the working folder is in.

    Args:
        port: The port of 127.0.0.1 to listen on. By default any that is free.
        no_browser: Only print the link.
    """
    if not 0 <= port <= 65_535:
        raise ParamError("--port must be between 0 and 65535")
    extras.library("rowmill.web.serving", "ui").serve(port, browser=not no_browser)
