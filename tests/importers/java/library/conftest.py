import pytest

from rowmill.model import session


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    """The machine is in UTC, until a test calls this with another zone."""

    def move(name):
        monkeypatch.setattr(session, "own_zone", lambda: name)

    move("UTC")
    return move
