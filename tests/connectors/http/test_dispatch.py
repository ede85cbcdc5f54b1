import threading
import time
from pathlib import Path

import pytest
from connectors.http.http_support import failure, numbered, outcome
from servers.web import Response
from support import rows, write

import rowmill as rm
from rowmill.api import Launch


def failing_from(first):
    return lambda call: Response(400, b"no") if call.json["n"] >= first else {}


def numbers(api):
    return [call.json["n"] for call in api.requests]


@pytest.mark.parametrize("batch_rows", [2, 65_536])
def test_calls_go_in_order_and_none_follows_a_failure_that_nothing_catches(web, batch_rows, capsys):
    api = web(failing_from(21))
    flow = rm.Generate(500) >> rm.WriteHttp(api.url) >> rm.WriteCsv("sent.csv")
    assert f"POST {api.url}: 400 Bad Request: no" in failure(flow, batch_rows=batch_rows)
    assert numbers(api) == list(range(1, 22))
    assert not Path("sent.csv").exists()
    assert "the server has taken 20 rows" in capsys.readouterr().err


@pytest.mark.parametrize("url", ["/", "/{n}"], ids=["one kind of reject", "two kinds"])
@pytest.mark.parametrize("limit", [3, "3%"])
def test_the_calls_stop_at_the_reject_that_passes_the_limit(web, limit, url):
    api = web(failing_from(11))
    sending = rm.Generate(100) >> rm.WriteHttp(api.url + url).max_rejects(limit)
    assert "400 Bad Request" in failure([sending, sending.rejects >> rm.WriteCsv("bad.csv")])
    assert numbers(api) == list(range(1, 15))


def test_nothing_is_sent_if_a_later_row_cannot_be_computed(web):
    api = web()
    flow = rm.Generate(50) >> rm.Derive(x="1 // (50 - n)") >> rm.Abort("late", condition="n = 49")
    assert failure(flow >> rm.WriteHttp(api.url), batch_rows=4)
    assert api.requests == []


def test_a_late_type_in_the_source_sends_no_row_twice(web):
    api = web()
    source = rm.ReadCsv(write("in.csv", "n\n" + "1\n" * 70_000 + "1.5\n"))
    rm.run(source >> rm.WriteHttp(api.url, batch=50_000))
    assert [len(call.json) for call in api.requests] == [50_000, 20_001]


def test_a_failure_further_on_or_a_full_preview_soon_ends_the_calls(web):
    api = web()
    called = rm.Generate(5000) >> rm.CallHttp(api.url)
    assert "enough" in failure(called >> rm.Abort("enough", condition="n = 2"))
    assert len(Launch(called).rows([None], 5)[0].table) == 5
    assert len(api.requests) < 150


def test_concurrent_calls_are_bounded_and_their_rows_keep_their_order(web):
    together, counting, now, seen = threading.Barrier(4), threading.Lock(), [0], []

    def answer(call):
        with counting:
            now[0] += 1
            seen.append(now[0])
        together.wait(10)
        time.sleep(-(n := int(call.query["n"])) % 4 * 0.005)
        with counting:
            now[0] -= 1
        return Response(400) if n % 5 == 0 else n

    call = rm.CallHttp(web(answer).url, params_from="n", concurrency=4)
    good, bad = outcome(rm.Generate(40) >> call, batch_rows=3)
    assert good == [{"n": n, "response": str(n)} for n in range(1, 41) if n % 5]
    assert ([each["n"] for each in bad], max(seen)) == (list(range(5, 41, 5)), 4)


def test_concurrent_calls_stop_too(web):
    api = web(failing_from(1))
    assert "400" in failure(rm.Generate(500) >> rm.WriteHttp(api.url, concurrency=4))
    assert set(numbers(api)) <= {1, 2, 3, 4}


def test_rows_of_every_type_come_back_as_they_went(web):
    typed = rm.Generate(3) >> rm.Derive(
        day="date '2024-02-29'", sum="1.50", doc="'[1]'::json", span="interval 1 day", no="null"
    )
    assert rows(typed >> rm.CallHttp(web().url) >> rm.Drop("response")) == rows(typed)


def test_called_rows_merge_back_into_their_order_and_serve_as_a_table(web):
    api = web(lambda call: call.path.encode())
    odd = rm.Generate(6) >> rm.Filter("n % 2 = 1")
    called = odd >> rm.CallHttp(api.url + "/{n}")
    merged = rows(called >> rm.Union([odd.otherwise], order="source") >> rm.Select("n"))
    assert merged == numbered(1, 6)
    looked_up = rm.Rows(n=[5, 1]) >> rm.Lookup(called, "n")
    assert rows(looked_up) == [{"n": 5, "response": "/5"}, {"n": 1, "response": "/1"}]
    assert api.targets == ["/1", "/3", "/5"] * 2
