import shutil

import pytest
from feeding import ask, drop, names, once, running, status, until, watch
from servers.databases import execute, postgres_running
from servers.web import Response

import rowmill as rm
from rowmill.feeds import flow_outlet


def test_a_database_gets_each_row_once_though_the_feed_dies_just_after_its_commit(
    database, monkeypatch
):
    feed, real = (
        watch() >> rm.WriteDatabase(database, "events", create=True),
        flow_outlet.FlowOutlet.deliver,
    )
    drop("a.csv", "a,1", "b,2", "c,3")
    for _ in range(2):
        with monkeypatch.context() as patch:
            patch.setattr(flow_outlet.FlowOutlet, "deliver", lambda *args: real(*args) or 1 / 0)
            with pytest.raises(ZeroDivisionError):
                once(feed, batch_rows=2)
    once(feed)
    assert execute(database, "select * from events order by n") == [("a", 1), ("b", 2), ("c", 3)]


def test_rows_that_a_database_refuses_are_held_and_can_be_sent_again(postgres, cli):
    execute(
        postgres,
        "create table t (id text, n int constraint small unique deferrable initially deferred)",
    )
    feed = watch() >> rm.WriteDatabase(postgres, "t")
    drop("a.csv", "a,9", "b,9")
    once(feed)
    [(name, line, reason, record)] = ask("SELECT input, line, reason, record FROM rejects")
    assert (name, line, record) == ("a.csv", 3, '{"id":"b","n":9}')
    assert "small" in reason
    assert status()["metrics"]["write_database.refused"] == 1
    execute(postgres, "alter table t drop constraint small")
    cli("state resubmit state")
    once(feed)
    assert execute(postgres, "select * from t") == [("a", 9), ("b", 9)]
    assert ask("FROM rejects") == []


def test_while_a_database_is_down_the_feed_waits_and_says_so():
    with postgres_running() as server:
        url = server.new_database()
        server.kill()
        with running(watch() >> rm.WriteDatabase(url, "t", create=True)):
            drop("a.csv", "a,1")
            assert (
                "write_database is waiting: cannot connect"
                in until(lambda: status()["problems"])[0]
            )
            drop("b.csv", "b,2")
            server.start()
            until(lambda: len(names("done")) == 2)
            assert status()["healthy"]
        assert execute(url, "select * from t") == [("a", 1), ("b", 2)]


def test_state_that_is_older_than_what_a_database_has_had_stops_the_feed(sqlite, cli):
    feed = watch() >> rm.WriteDatabase(sqlite, "t", create=True)
    once(feed)
    shutil.copytree("state", "copy")
    drop("a.csv", "a,1", "b,2")
    once(feed, batch_rows=1)
    shutil.rmtree("state")
    shutil.move("copy", "state")
    drop("b.csv", "c,3")
    with pytest.raises(rm.RunError, match="was the state restored from a copy"):
        once(feed)
    cli("state reset state write_database")
    once(feed)
    assert execute(sqlite, "select id from t") == [("a",), ("b",), ("c",)]


def test_http_is_tried_until_it_answers_and_carries_the_id(web):
    failures = iter([503, 500, 502, 504, 500])

    def answer(request):
        return Response(400 if request.json["id"] == "bad" else next(failures, 200))

    server = web(answer)
    drop("a.csv", "a,1", "bad,2", "c,3")
    once(watch() >> rm.WriteHttp(server.url, retry_wait=0.001))
    assert [each.json["id"] for each in server.requests] == [*"aaaaaa", "bad", "c"]
    assert all(e.headers["Idempotency-Key"] == e.json["event_id"] for e in server.requests)
    assert len({each.json["event_id"] for each in server.requests}) == 3
    assert [(line, "400" in why) for line, why in ask("SELECT line, reason FROM rejects")] == [
        (3, True)
    ]


def test_a_stop_during_an_outage_keeps_the_rows_for_the_next_start(web):
    server = web(lambda _: Response(503))
    feed = watch() >> rm.WriteHttp(server.url, batch=10)
    with running(feed):
        drop("a.csv", "a,1", "b,2")
        until(lambda: status()["problems"])
    assert (status()["outbox"], status()["healthy"]) == (1, False)
    with pytest.raises(rm.CheckError, match="rows wait for this sink"):
        once(watch())
    server.answer = lambda _: {}
    once(feed)
    assert server.requests[-1].json == server.requests[0].json
    assert (status()["outbox"], names("done")) == (0, ["a.csv"])


def test_a_limit_holds_for_rows_that_a_server_refuses(web):
    drop("a.csv", "a,1")
    with pytest.raises(rm.RunError, match="more than 0 rejects would be held"):
        once(watch() >> rm.WriteHttp(web(lambda _: Response(400)).url).max_rejects(0))
