from pathlib import Path

import pytest
from fastapi import HTTPException
from servers.page import TOKEN

from rowmill.web import app, folder

ROUTES = [
    (method, route.path.replace("{", "").replace("}", ""))
    for router in app._ROUTERS
    for route in router.routes
    for method in route.methods
]


def test_every_route_needs_the_token(routes):
    assert len(ROUTES) > 0
    for method, path in [*ROUTES, ("GET", "/api/none"), ("OPTIONS", "/api/steps")]:
        for token in ("", "Bearer ", f"Bearer {TOKEN}x", "Bearer \xe9".encode("latin-1")):
            assert routes.request(method, path, headers={"authorization": token}).status_code == 401


def test_the_token_may_be_in_the_address(routes):
    del routes.headers["authorization"]
    assert routes.get("/api/project", params={"token": TOKEN}).status_code == 200
    assert routes.get("/api/project", params={"token": "x"}).status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"origin": "http://127.0.0.1:8000"}, 200),
        ({"host": "site.example:8000"}, 403),
        ({"host": "127.0.0.1.site.example"}, 403),
        ({"host": "127.0.0.1:80@site.example"}, 403),
        ({"origin": "http://site.example"}, 403),
        ({"origin": "http://127.0.0.1:8001"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_it_answers_only_to_its_own_name_and_page(routes, headers, status):
    answer = routes.get("/api/project", headers=headers)
    assert answer.status_code == status
    assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]


def test_only_the_projects_own_files_are_served(tmp_path, monkeypatch, routes):
    Path("outside.yaml").write_text("rowmill: 1\nflow: []\n")
    Path("project/.git").mkdir(parents=True)
    monkeypatch.chdir("project")
    Path("linked.yaml").symlink_to("../outside.yaml")
    Path("up").symlink_to("..")
    Path("own.yaml").write_text("rowmill: 1\nflow: []\n")
    names = ["../outside.yaml", str(tmp_path / "outside.yaml"), "linked.yaml", "up/new.yaml"]
    for name in [*names, ".git/config", ".env", "a/../../b.py:c", "a\0.yaml"]:
        with pytest.raises(HTTPException, match="403"):
            folder.inside(name)
    assert folder.inside("a/../own.yaml") == Path("own.yaml")
    assert routes.get("/api/project").json()["files"] == [{"path": "own.yaml", "kind": "flow"}]


def test_a_file_is_replaced_only_as_it_was_seen():
    path = Path("flows/a.yaml")
    first = folder.write(path, "one", None)
    path.chmod(0o640)
    for stale in (None, "other"):
        with pytest.raises(HTTPException, match="409"):
            folder.write(path, "lost", stale)
    assert folder.write(path, "two\r\n", first) != first
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"two\r\n", 0o640)
    assert list(path.parent.iterdir()) == [path]
