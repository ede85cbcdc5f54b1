"""The routes that watch feeds."""

import json
import shutil
from pathlib import Path

import pytest
from feeding import drop, once, running, until
from support import write

from rowmill.api import Launch
from rowmill.feeds.launching import Serving

FEED = """\
rowmill: 1
params: {state: {type: path, default: null}}
flow:
  - watch: {path: in/*.csv, columns: {id: text, n: integer}, settle: 0, state: "${state}"}
  - name: totals
    aggregate: {by: id, columns: {total: sum(n)}}
  - trigger: {reaches: {total: 10}}
  - select: [id, total]
  - write_json: events.jsonl
"""
IN_PYTHON = """\
import rowmill as rm

with open("loaded", "w"):
    pass

@rm.step
class Ticks(rm.MessageSource):
    def messages(self, after):
        return [rm.Message("p", n, {"n": n}) for n in range(after.get("p", -1) + 1, 3)]

@rm.flow
def ticks():
    return Ticks(columns={"n": "integer"}) >> rm.WriteCsv("ticks.csv")
"""


@pytest.fixture(autouse=True)
def inbox():
    write("spend.yaml", FEED)
    drop("1.csv", "ann,6", "bob,x", "ann,7")


def listed(routes):
    return [
        (each["name"], sum(g["metrics"]["read"] for g in each["standing"]["groups"]))
        if "state" in each
        else (each["name"], None)
        for each in routes.get("/api/feeds").json()
    ]


def locate(routes, file, **more):
    return routes.post("/api/feeds/locate", json={"file": file, **more}).json()


def test_a_feed_that_never_ran_is_listed_and_looking_makes_no_state(routes):
    assert listed(routes) == [("spend.yaml", None)]
    found = locate(routes, "spend.yaml", params={"state": "kept"})
    assert (found["states"], found["next"]) == ([], "kept")
    assert not Path("kept").exists()


def test_all_of_a_stopped_feed_is_read_from_its_state(routes):
    once("spend.yaml")
    (state,) = locate(routes, "spend.yaml")["states"]

    def get(route, **query):
        return routes.get(f"/api/feeds/{route}", params={"state": state, **query}).json()

    for period in ("10m", "1h", "24h", "30d"):
        spans = get("standing", period=period)["spans"]
        assert [sum(e[n] for e in spans) for n in ("passed", "filtered", "rejected")] == [1, 1, 1]
    (events,) = get("events")
    assert (events["sink"], events["sample"]["rows"]) == ("write_json", [["ann", "13"]])
    (reject,) = get("rejects")["sample"]["rows"]
    assert reject == ["watch", "1.csv", "3", "column n: 'x' is not an integer", "bob,x"]
    assert get("rejects", step="totals") is None
    assert get("keys")[0]["examples"] == [{"id": "ann"}]
    (totals,) = routes.post("/api/feeds/key", params={"state": state}, json={"id": "ann"}).json()
    assert totals["held"][0]["sample"]["rows"] == [["13"]]
    assert routes.post("/api/feeds/key", params={"state": state}, json={"n": "1"}).json() == []


def test_a_running_feed_is_followed(routes):
    with running("spend.yaml"):
        until(lambda: listed(routes) == [("spend.yaml", 3)])
        drop("2.csv", "bob,1")
        until(lambda: listed(routes) == [("spend.yaml", 4)])
        assert routes.get("/api/feeds").json()[0]["standing"]["groups"][0]["running"]
    assert not routes.get("/api/feeds").json()[0]["standing"]["groups"][0]["running"]


def test_the_list_runs_no_python_and_finds_a_feed_of_messages_by_its_state(routes):
    write("ticks.py", IN_PYTHON)
    once("ticks.py")
    Path("loaded").unlink()
    write("ticks.py", IN_PYTHON + "# Edited.\n")
    assert listed(routes) == [("spend.yaml", None), ("ticks.py", 3)]
    assert routes.get("/api/feeds").json()[1]["standing"]["unit"] == "message"
    assert not Path("loaded").exists()


def test_each_state_is_listed_under_what_would_start_it(routes):
    feeds = {"north": {"file": "spend.yaml"}, "south": {"file": "spend.yaml"}}
    write("rowmill.yaml", json.dumps({"rowmill": 1, "feeds": feeds, "environments": {"test": {}}}))
    assert listed(routes) == [("north", None), ("south", None)]
    Launch("spend.yaml", env="test", listed_as="south", serving=Serving(once=True)).run()
    once("spend.yaml", {"state": "kept"})
    assert listed(routes) == [("north", None), ("south", 3), ("spend.yaml", 0)]
    assert locate(routes, "south", env="test")["states"][0].endswith("feeds/test/south")


def test_a_state_whose_feed_is_gone_can_still_be_opened(routes):
    once("spend.yaml", {"state": "kept"})
    Path("spend.yaml").unlink()
    write("data/feed.json", "[1, 2]")
    write("more/feed.json", '"a text"')
    assert listed(routes) == [("kept", 3)]
    found = locate(routes, "kept")
    assert (found["file"], found["states"], found["problem"]) == (None, ["kept"], None)
    shutil.rmtree("kept")
    assert routes.get("/api/feeds/standing?state=kept&period=1h").json() is None
    assert not Path("kept").exists()


def test_a_feed_that_no_longer_loads_shows_why_beside_its_state(routes):
    once("spend.yaml", {"state": "kept"})
    write("spend.yaml", FEED.replace("aggregate", "agregate"))
    found = locate(routes, "spend.yaml")
    assert found["states"] == ["kept"]
    assert "did you mean 'aggregate'" in found["problem"]


def test_a_damaged_state_hides_no_other(routes):
    once("spend.yaml", {"state": "kept"})
    shutil.copytree("kept", "broken")
    write("broken/groups/main/state.sqlite", "not a database" * 100)
    broken, kept = routes.get("/api/feeds").json()
    assert "not a database" in broken["problem"]
    assert kept["standing"]


def test_the_state_of_another_project_is_not_served(routes, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    once("spend.yaml", {"state": other})
    assert routes.get("/api/feeds/events", params={"state": str(other)}).status_code == 403
    assert routes.post("/api/feeds/locate", json={"file": str(other)}).status_code == 403
