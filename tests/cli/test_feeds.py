import json
import re
import signal
import time
from pathlib import Path

import httpx
from feeding import drop, lines, names, once, process, records, running, status, until, watch
from support import write

import rowmill as rm

FEED = """
rowmill: 1
params: {inbox: path, state: path, out: path}
flow:
  - name: plans
    rows: [{id: a, plan: gold}]
  - watch: {path: "${inbox}", columns: {id: text, n: integer}, state: "${state}", settle: 0}
  - deduplicate: [id, n]
  - name: known
    lookup_profile: {profile: plans, key: id, table: plans, missing: reject}
  - count: {golden: plan = 'gold'}
  - write_json: "${out}"
"""
PROJECT = """
rowmill: 1
feeds:
  north: {file: feed.yaml, params: {inbox: in, state: state, out: north.jsonl}}
  south:
    file: feed.yaml
    params: {inbox: south, state: other, out: south.jsonl}
    log_level: warning
environments:
  test:
    feeds: {north: {params: {out: test.jsonl}, log_level: debug}}
"""


def test_a_profile_is_mended_and_its_rejects_resubmitted_while_the_feed_runs(cli):
    drop("1.csv", "a,1", "b,2", "c,3")
    with process("run", write("feed.yaml", FEED), "in", "state", "out.jsonl") as feed:
        until(lambda: names("in/archive"))
        group = json.loads(cli("status state --json").out)["groups"]["main"]
        assert (group["running"], group["rejects_held"]) == (True, {"known": 2})
        assert [group["metrics"][n] for n in ("read", "passed", "rejected", "golden")] == [
            3,
            1,
            2,
            1,
        ]
        assert "plans has no id = 'b'" in cli("state rejects state --step known").out

        write("more.csv", "id,plan\nb,gold\n")
        assert cli("state load state plans more.csv --mode upsert").code == 0
        assert (
            cli("state resubmit state").err
            == "2 rejects resubmitted; the feed will see to it now\n"
        )
        until(lambda: status()["rejects_held"] == {"known": 1})
        assert [(each["id"], each["plan"]) for each in records("out.jsonl")] == [
            ("a", "gold"),
            ("b", "gold"),
        ]
        shown = cli("status state").out
        for line in (
            "process +running",
            "golden +2",
            "plans version +2",
            "deduplicate.keys held +3",
        ):
            assert re.search(f"(?m)^{line}$", shown)
        assert re.search(r"1\.csv .* read +3 +1 +0 +2", cli("state ledger state").out)

        feed.send_signal(signal.SIGTERM)
        assert feed.wait() == 0
    assert "1.csv: 3 read, 1 passed, 0 filtered, 2 rejected" in Path("process.log").read_text()
    assert not status()["running"]


def project():
    write("feed.yaml", FEED)
    write("rowmill.yaml", PROJECT)
    drop("1.csv", "a,1")
    write("south/2.csv", "id,n\na,2\n")


def test_the_feeds_of_a_project_start_together_and_stop_together():
    project()
    with process("feeds") as feeds:
        until(lambda: names("in/archive") and names("south/archive"))
        feeds.send_signal(signal.SIGTERM)
        assert feeds.wait() == 0
    log = Path("process.log").read_text()
    assert re.search(r"north \| .* info +1\.csv: 1 read", log)
    assert "2.csv" not in log
    assert (len(lines("north.jsonl")), len(lines("south.jsonl"))) == (1, 1)


def test_a_feed_is_run_and_asked_about_by_its_name(cli):
    project()
    ran = cli("run north --once --env test --log-format json")
    assert "debug" in {json.loads(line)["level"] for line in ran.err.splitlines()}
    assert len(lines("test.jsonl")) == 1
    assert json.loads(cli("status north --json").out)["groups"]["main"]["metrics"]["read"] == 1
    assert cli("state query north").out.split() == ["plans", "ledger", "rejects", "deduplicate"]
    assert "The tables are plans" in cli("state query north from/**/nothing").err
    assert (cli("check north").err, cli("preview south --json").code) == ("north: ok\n", 0)
    assert "did you mean 'north'" in cli("feeds nort").err
    assert "no feed has kept its state in other" in cli("status south").err


def test_one_feed_that_fails_does_not_stop_the_others(cli):
    project()
    write("rowmill.yaml", PROJECT.replace("inbox: south", "inbox: absent"))
    ran = cli("feeds --once")
    assert (ran.code, len(lines("north.jsonl"))) == (1, 1)
    assert "south | error: step 'watch'" in ran.err
    assert ran.err.endswith("error: south failed\n")


def test_a_silent_source_makes_the_status_unhealthy(cli):
    drop("a.csv", "a,1")
    once(watch(silence="1h"))
    assert cli("status state").code == 0
    once(watch(silence="10ms"))
    time.sleep(0.02)
    shown = cli("status state --json")
    assert (shown.code, json.loads(shown.out)["healthy"]) == (1, False)
    assert "main: it has had no input for" in shown.err


def test_prometheus_is_served_on_loopback():
    feed = watch() >> rm.Count(large="n > 1") >> rm.Aggregate("id", t="sum(n)")
    with running(feed, metrics_port=0) as log:
        [url] = re.findall(r"http://127\.0\.0\.1:\d+/metrics", "\n".join(log))
        drop("a.csv", "a,1", "b,2")
        until(lambda: names("done"))
        page = httpx.get(url, trust_env=False).text
    assert 'rowmill_count_total{counter="large",feed="flow",group="main"} 1.0' in page
    assert 'rowmill_state_rows{feed="flow",group="main",table="aggregate.buckets"} 2.0' in page
    assert 'rowmill_healthy{feed="flow",group="main"} 1.0' in page


def test_a_preview_shows_what_is_waiting_and_consumes_nothing(cli):
    write("feed.yaml", FEED.replace('"${out}"', '{path: "{input}.jsonl", roll: input}'))
    drop("1.csv", "a,1", "b,2", "a,x")
    assert cli("preview feed.yaml in state out --json").out == '{"id":"a","n":1,"plan":"gold"}\n'
    assert (names("in"), Path("state").exists()) == (["1.csv"], False)


def test_listed_feeds_that_share_a_file_each_have_a_state_of_their_own(cli):
    project()
    write("feed.yaml", FEED.replace(' state: "${state}",', ""))
    for name in ("north", "south"):
        assert cli(f"run {name} --once").code == 0
        assert (
            cli(f"state query {name} select/**/input/**/from/**/ledger --json").out.count("csv")
            == 1
        )
