import os
import re
import runpy
import threading
import uuid
from collections import Counter
from datetime import UTC, datetime, timedelta
from http.server import HTTPServer
from pathlib import Path

import pytest
from servers.databases import execute
from servers.web import Response
from support import ROOT

from rowmill.cli import invoke

EXAMPLE = ROOT / "examples" / "activity_to_lrs"
VERBS = {"content_access": "accessed", "forum_posts": "posted"}
ANSWERS = {"o'neil": "yes", 'jo "bo"': "yes", "zoë": "yes", "private": "no"}
REGISTRATION = "6f1d2c3a-5b4e-4c7d-8e9f-0a1b2c3d4e5f"
SECRET = "bWlsbDp3aGVlbA=="


@pytest.fixture(autouse=True)
def authorized(monkeypatch):
    monkeypatch.setenv("LRS_AUTHORIZATION", f"Basic {SECRET}")


class Courses:
    """A database, and what a store should hold of it."""

    def __init__(self, url):
        self.url, self.wanted, self.last_id = url, Counter(), 0
        columns = "id integer, course_id text, user_id text, item text, happened_at text"
        answers = ", ".join(f"('BIO1', {quoted(user)}, '{to}')" for user, to in ANSWERS.items())
        execute(
            url,
            *(f"create table {table} ({columns})" for table in VERBS),
            "create table consent (course_id text, user_id text, answer text)",
            f"insert into consent values {answers}",
        )

    def add(self, *minutes):
        """Each student does both things at each minute. The two tables use the same ids."""
        rows = []
        for minute in minutes:
            at = datetime(2016, 3, 1, tzinfo=UTC) + timedelta(minutes=minute)
            for user, answer in ANSWERS.items():
                self.last_id += 1
                rows += [f"({self.last_id}, 'BIO1', {quoted(user)}, 'cells', '{at:%F %T}')"]
                self.wanted.update((user, verb, at) for verb in VERBS.values() if answer == "yes")
        execute(self.url, *(f"insert into {table} values {', '.join(rows)}" for table in VERBS))


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def activities(statements):
    return Counter(
        (
            each["actor"]["account"]["name"],
            each["verb"]["id"].rpartition("/")[2],
            datetime.fromisoformat(each["timestamp"]),
        )
        for each in statements
    )


def run(lrs, **params):
    params = {"lrs": lrs, "registration": REGISTRATION, **params}
    pairs = [word for name, value in params.items() for word in ("-p", f"{name}={value}")]
    return invoke(["run", str(EXAMPLE / "job.py"), *pairs])


def test_each_statement_goes_from_postgres_into_ralph_once(postgres, ralph, monkeypatch, capsys):
    monkeypatch.setenv("LRS_AUTHORIZATION", ralph.authorization)
    courses = Courses(postgres)
    courses.add(*range(20))
    for _ in range(2):
        assert run(ralph.url, database=postgres) == 0
        assert activities(ralph.statements(REGISTRATION)) == courses.wanted

    courses.add(19, 20)
    capsys.readouterr()
    assert run(ralph.url, database=postgres) == 0
    # The 12 new ones, and the 6 that share the time of the newest.
    assert re.search(r"written +18 +send_activity", capsys.readouterr().err)
    stored = ralph.statements(REGISTRATION)
    assert activities(stored) == courses.wanted
    assert len({each["id"] for each in stored}) == len(stored) == 132


def test_the_run_after_a_failed_one_sends_the_rest_and_no_secret_is_kept(web, sqlite, capsys):
    stored, room = {}, 50

    def store(request):
        if request.method == "GET":
            return {"statements": list(stored.values())[-1:]}
        if len(stored) >= room:
            return Response(403, {"error": f"{request.headers['Authorization']} is over quota"})
        return stored.update({each["id"]: each for each in request.json})

    lrs, courses = web(store), Courses(sqlite)
    courses.add(*reversed(range(20)))
    assert (run(lrs.url, database=sqlite), len(stored)) == (1, 50)
    printed = capsys.readouterr().err
    assert "403 Forbidden" in printed
    assert SECRET not in printed
    kept = [each for each in Path(os.environ["ROWMILL_STATE"]).rglob("*") if each.is_file()]
    assert kept
    assert [each for each in kept if SECRET.encode() in each.read_bytes()] == []

    room = 1000
    lrs.requests.clear()
    assert run(lrs.url, database=sqlite) == 0
    assert activities(stored.values()) == courses.wanted
    assert [len(each.json) for each in lrs.requests[1:]] == [50, 22]


def test_the_sample_goes_to_the_stand_in_store_as_the_readme_says(capsys):
    stand_in = runpy.run_path(str(EXAMPLE / "store.py"))
    with HTTPServer(("127.0.0.1", 0), stand_in["Store"]) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        codes = [run(f"http://127.0.0.1:{server.server_port}") for _ in range(2)]
        server.shutdown()
    assert codes == [0, 0]
    verdicts = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert verdicts == [*["new"] * 6, "known"]

    statement = list(stand_in["statements"].values())[1]
    assert uuid.UUID(statement.pop("id")).version == 3
    assert statement == {
        "actor": {"account": {"homePage": "https://courses.example.edu", "name": "zoë"}},
        "verb": {"id": "https://courses.example.edu/verbs/accessed"},
        "object": {"id": "https://courses.example.edu/courses/LAW2/reading%20list"},
        "context": {"registration": REGISTRATION},
        "timestamp": "2016-03-01T08:05:00Z",
    }
