from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from connectors.http.http_support import failure, numbered, outcome
from servers.web import Response
from support import column, rows, write

import rowmill as rm
from rowmill.api import Launch


def pages_of(*pages):
    return lambda request: [*pages, []][int(request.query["page"]) - 1]


def test_members_become_columns_whose_numbers_keep_their_digits(web):
    body = b'{"data": [{"id": 1, "sum": 1234567890.0987654321, "zip": "007", "tags": ["a"]}, {}]}'
    assert rows(rm.ReadHttp(web(lambda _: body).url, loop="$.data[*]")) == [
        {"id": 1, "sum": Decimal("1234567890.0987654321"), "zip": "007", "tags": '["a"]'},
        {"id": None, "sum": None, "zip": None, "tags": None},
    ]


def test_a_value_that_does_not_fit_is_rejected_with_its_place(web):
    api = web(pages_of([{"day": "2024-02-29"}, {"day": "NA"}], [{"day": "soon"}]))
    good, [bad] = outcome(rm.ReadHttp(api.url, paging="page", columns={"day": "date"}, nulls="NA"))
    assert good == [{"day": date(2024, 2, 29)}, {"day": None}]
    assert (bad["day"], bad["file"], bad["line"]) == ("soon", api.url, 3)


@pytest.mark.parametrize("answer", [b"", [], {"data": None}, {"data": []}, Response(204)])
def test_no_records_give_the_declared_columns_and_no_warning(web, answer, capsys):
    loop = "$.data[*]" if isinstance(answer, dict) else None
    table = rm.to_arrow(rm.ReadHttp(web(lambda _: answer).url, loop=loop, columns={"a": "date"}))
    assert (table.column_names, len(table), capsys.readouterr().err) == (["a"], 0, "")


def test_a_loop_that_leads_nowhere_is_pointed_out(web, capsys):
    assert rows(rm.ReadHttp(web(lambda _: {"data": [1]}).url, loop="$.dta[*]")) == []
    assert "the loop $.dta[*] finds nothing" in capsys.readouterr().err


def test_json_lines_are_known_by_their_content_type(web):
    lines = Response(200, b'{"n": 1}\r\n\n{"n": 2}\n', {"Content-Type": "application/x-ndjson"})
    assert rows(rm.ReadHttp(web(lambda _: lines).url)) == numbered(1, 2)


def test_a_response_that_is_not_json_is_quoted(web):
    cause = failure(rm.ReadHttp(web(lambda _: b"<html>Please\n log in</html>").url))
    assert "the response is not JSON" in cause
    assert cause.endswith("<html>Please log in</html>")


def test_into_gives_the_body_as_it_came_and_a_check_need_not_fetch_it(web):
    latin = Response(200, b"caf\xe9 ", {"Content-Type": "text/plain; charset=ISO-8859-1"})
    api = web(lambda _: latin)
    rm.check(source := rm.ReadHttp(api.url, into="text"))
    assert api.requests == []
    assert rows(source) == [{"text": "café "}]


def test_into_gives_a_row_for_each_page_or_each_record(web):
    api = web(pages_of([1, 2], [3]))
    assert column(rm.ReadHttp(api.url, paging="page", into="a"), "a") == ["[1, 2]", "[3]"]
    assert column(rm.ReadHttp(api.url, paging="page", into="a", loop="$"), "a") == ["1", "2", "3"]


def test_a_late_type_or_column_starts_the_run_again_without_fetching_again(web):
    api = web(pages_of(*(numbered(n, n + 599) for n in (1, 601, 1201)), [{"n": 0.5, "new": 1}]))
    found = rows(rm.ReadHttp(api.url, paging="page"))
    assert (len(found), found[-1]) == (1801, {"n": Decimal("0.5"), "new": 1})
    assert api.targets == [f"/?page={n}" for n in range(1, 6)]


def test_a_check_and_a_preview_fetch_only_the_first_pages(web):
    api = web(lambda call: numbered(at := int(call.query["offset"]), at + 99))
    rm.check(endless := rm.ReadHttp(api.url, paging="offset"))
    assert len(api.requests) <= 2
    assert Launch(endless).rows([None], 3)[0].table.to_pylist() == numbered(0, 2)


def test_a_failed_page_fails_the_run_and_leaves_no_output(web):
    api = web(pages_of(numbered(1, 2000), numbered(2001, 2002), Response(403, {"error": "quota"})))
    cause = failure(rm.ReadHttp(f"{api.url}/a", paging="page") >> rm.WriteCsv("out.csv"))
    assert cause == f'page 3: GET {api.url}/a: 403 Forbidden: {{"error": "quota"}}'
    assert not Path("out.csv").exists()


def test_a_post_is_sent_by_a_run_alone(web):
    api = web(lambda call: [call.json])
    search = rm.ReadHttp(api.url, method="post", body={"price": Decimal("1.50")})
    rm.check(search >> rm.Select("price"))
    with pytest.raises(rm.CheckError, match="a preview sends no POST"):
        rows(search)
    assert api.requests == []
    assert outcome(search) == ([{"price": Decimal("1.50")}], [])
    assert [each.headers["Content-Type"] for each in api.requests] == ["application/json"]


def test_a_late_type_in_a_post_does_not_make_later_steps_send_twice(web):
    api, sink = web(pages_of(*(numbered(n, n + 599) for n in (1, 601, 1201)), [{"n": 0.5}])), web()
    first = rm.Rows(a=[1]) >> rm.WriteHttp(sink.url) >> rm.Limit(1)
    search = rm.ReadHttp(api.url, method="POST", paging="page")
    rm.run(search >> rm.Join(first, how="cross") >> rm.WriteCsv("out.csv"))
    assert len(sink.requests) == 1


def test_constants_stay_text_in_the_query_and_a_get_may_have_a_body(web):
    api = web()
    params = {"user": "zoë & co", "id": [1, 2], "gone": None, "on": True, "day": date(2024, 2, 29)}
    rows(rm.ReadHttp(f"{api.url}/a?x=1#top", params=params, headers={"X-N": 5}, body="{hi}"))
    [call] = api.requests
    assert call.target == "/a?x=1&user=zo%C3%AB%20%26%20co&id=1&id=2&on=true&day=2024-02-29"
    assert (call.method, call.headers["X-N"], call.body) == ("GET", "5", b"{hi}")


def test_a_parameter_in_the_url_stays_one_segment(web):
    api = web()
    flow = write(
        "flow.yaml",
        f"rowmill: 1\nparams: {{who: text}}\nflow:\n  - read_http: '{api.url}/u/{{$who}}/{{{{'\n",
    )
    rm.run(flow, {"who": "../a?b"})
    assert api.targets == ["/u/..%2Fa%3Fb/%7B"]
    with pytest.raises(rm.CheckError, match="cannot be in a URL's path"):
        rm.run(flow, {"who": ".."})


def test_having_no_columns_for_want_of_records_is_explained_once(web, capsys):
    with pytest.raises(rm.CheckError):
        rm.to_arrow(rm.ReadHttp(web(lambda _: []).url) >> rm.Filter("id > 1"))
    assert capsys.readouterr().err.count("no records came") == 1
