import json

import pytest
from connectors.http.http_support import failure, numbered, outcome
from servers.web import Response
from support import rows, with_rejects, write

import rowmill as rm


def test_the_response_its_status_and_its_headers_are_added(web):
    api = web(lambda call: Response(int(call.path[1:]), b"\xc3\xab", {"ETag": "x"}))
    call = rm.CallHttp(api.url + "/{code}", accept=404, status_into="status", headers_into="head")
    found = rows(rm.Rows(code=[201, 404]) >> call)
    assert [list(each.values())[:3] for each in found] == [[201, "ë", 201], [404, "ë", 404]]
    assert json.loads(found[0]["head"]) == {"content-length": "2", "etag": "x"}


def test_bytes_that_are_not_text_are_rejected_unless_binary(web):
    api = web(lambda _: b"\xff\x00")
    assert "is not text in utf-8" in failure(rm.Generate(1) >> rm.CallHttp(api.url))
    found = rows(rm.Generate(1) >> rm.CallHttp(api.url, binary=True, into="n"))
    assert found == [{"n": b"\xff\x00"}]


def test_a_reject_has_the_row_its_place_the_status_and_the_body(web):
    api = web(lambda call: Response(422, b"too\nlow") if call.json["status"] == "b" else {})
    source = rm.ReadCsv(write("in.csv", "status\na\nb\nc\n"))
    good, [bad] = outcome(source >> rm.WriteHttp(api.url))
    assert good == [{"status": "a"}, {"status": "c"}]
    assert bad.pop("reason").startswith(f"POST {api.url}: 422 Unprocessable")
    assert bad == {
        "status": "b",
        "reject_status": 422,
        "response": "too\nlow",
        "file": "in.csv",
        "line": 3,
    }


def test_every_row_of_a_failed_batch_is_rejected_and_none_counts_as_written(web):
    api = web(lambda call: Response(400) if {"n": 5} in call.json else {})
    sending = rm.Generate(8) >> rm.WriteHttp(api.url, batch=3)
    summary = rm.run([sending, sending.rejects >> rm.Select("n") >> rm.WriteJson("bad.json")])
    assert rows(rm.ReadJson("bad.json")) == numbered(4, 6)
    assert (summary.written["write_http"], summary.rejected["write_http"]) == (5, 3)
    assert summary.paths["write_http"] == api.url


def test_a_loop_makes_a_row_of_each_record_of_each_page(web):
    data = {"/a": [[1, 2], [3], []], "/b": [[]], "/c": [[4], None]}

    def answer(call):
        items = data[call.path][int(call.query["page"]) - 1]
        return Response(400) if items is None else {"items": items}

    call = rm.CallHttp(web(answer).url + "/{key}", loop="$.items[*]", paging="page")
    good, bad = outcome(rm.Rows(key=[*"abc"]) >> call)
    assert [tuple(each.values()) for each in good] == [*zip("aaab", [*"123", None], strict=True)]
    assert [each["key"] for each in bad] == ["c"]


def test_with_a_batch_a_loop_gives_each_row_its_own_answer(web):
    api = web(lambda call: {"twice": [2 * n for n in call.json if n != 4]})
    call = rm.CallHttp(api.url, method="POST", body_from="n", batch=2, loop="$.twice")
    good, bad = outcome(rm.Generate(5) >> call)
    assert [tuple(each.values()) for each in good] == [(1, "2"), (2, "4"), (5, "10")]
    assert [each["n"] for each in bad] == [3, 4]
    assert "$.twice finds 1 value, not one for each row" in bad[0]["reason"]


def test_a_check_makes_no_call_yet_checks_the_steps_that_follow(web):
    api = web()
    called = rm.Generate(2) >> rm.CallHttp(api.url) >> rm.WriteHttp(api.url)
    rm.check(called)
    with pytest.raises(rm.CheckError, match="did you mean 'response'"):
        rm.check(called >> rm.Select("respons"))
    assert api.requests == []


def test_a_preview_passes_a_sink_unsent_and_says_why_it_cannot_show_a_post(web):
    api = web()
    assert with_rejects(rm.Generate(2) >> rm.WriteHttp(api.url)) == (numbered(1, 2), [])
    with pytest.raises(rm.CheckError, match="a preview sends no POST, so it cannot go past"):
        rows(rm.Generate(2) >> rm.CallHttp(api.url, method="POST"))
    assert api.requests == []


def test_no_rows_make_no_call(web):
    api = web()
    summary = rm.run(rm.Generate(0) >> rm.CallHttp(api.url) >> rm.WriteHttp(api.url, batch=5))
    assert (summary.written, api.requests) == ({"write_http": 0}, [])


def test_a_range_of_statuses_is_accepted_and_a_reject_may_leave_out_the_response(web):
    api = web(lambda call: Response(int(call.path[1:])))
    call = rm.CallHttp(api.url + "/{code}", accept="400-404", reject_response=False)
    good, [bad] = with_rejects(rm.Rows(code=[400, 404, 405]) >> call)
    assert [each["code"] for each in good] == [400, 404]
    assert list(bad) == ["code", "reason", "file", "line"]


def test_text_goes_and_comes_in_the_encoding(web):
    api = web(lambda call: call.body)
    call = rm.CallHttp(api.url, body_from="text", encoding="latin-1")
    assert rows(rm.Rows(text=["ë"]) >> call) == [{"text": "ë", "response": "ë"}]
    assert api.requests[0].body == b"\xeb"
    assert api.requests[0].headers["Content-Type"] == "text/plain; charset=latin-1"
    assert "latin-1 has no '€'" in failure(rm.Rows(text=["€"]) >> call)
