import pytest
from connectors.http.http_support import failure, numbered, outcome
from servers.web import Response, in_turn
from support import rows

import rowmill as rm

ALL = numbered(1, 7)
BY_CURSOR = {"loop": "$.data", "paging": {"by": "cursor", "next": "$.next"}}


def page(first, last, following):
    return {"data": numbered(first, last), "next": following}


def test_a_link_header_is_followed_as_it_is_given(web):
    links = {"Link": '</first>; rel="first", <more?at=a%2Cb,c>; rel="next"'}
    api = web(in_turn(Response(200, ALL[:3], links), ALL[3:]))
    assert rows(rm.ReadHttp(f"{api.url}/v1/all", params={"size": 3}, paging="link")) == ALL
    assert api.targets == ["/v1/all?size=3", "/v1/more?at=a%2Cb,c"]


@pytest.mark.parametrize("end", [None, "", False])
def test_a_link_in_the_body_is_followed_through_empty_pages(web, end):
    api = web(in_turn(page(1, 3, "?p=2"), page(1, 0, "?p=3"), page(4, 7, end)))
    assert rows(rm.ReadHttp(api.url, loop="$.data", paging={"by": "link", "next": "$.next"})) == ALL


def test_a_cursor_goes_back_as_text_with_the_other_parameters(web):
    api = web(in_turn(page(1, 3, "a+b=&"), page(4, 7, 0), {"data": None}))
    assert rows(rm.ReadHttp(api.url, params={"q": "x"}, **BY_CURSOR)) == ALL
    assert api.targets == ["/?q=x", "/?q=x&cursor=a%2Bb%3D%26", "/?q=x&cursor=0"]


def test_a_cursor_may_be_the_last_records_key(web):
    def answer(call):
        after = int(call.query.get("after", 0))
        return {"data": ALL[after : after + 3], "more": after + 3 < 7}

    paging = {"by": "cursor", "next": "$.data[-1].n", "param": "after", "more": "$.more"}
    api = web(answer)
    assert rows(rm.ReadHttp(api.url, loop="$.data", paging=paging)) == ALL
    assert len(api.requests) == 3


def test_a_cursor_may_go_in_the_body(web):
    api = web(in_turn(page(1, 3, "c1"), page(4, 7, None)))
    paging = {"by": "cursor", "next": "$.next", "param": "variables.after", "in_body": True}
    source = rm.ReadHttp(api.url, method="POST", body={"q": "{a}"}, loop="$.data", paging=paging)
    assert outcome(source) == (ALL, [])
    assert [call.json for call in api.requests] == [
        {"q": "{a}"},
        {"q": "{a}", "variables": {"after": "c1"}},
    ]


@pytest.mark.parametrize(
    "pages",
    [
        [page(1, 3, "a"), page(4, 7, "a")],
        [page(1, 3, "a"), page(4, 7, "b"), page(1, 0, "b")],
        [page(1, 2, "a"), page(3, 4, "b"), page(5, 7, "a"), page(3, 4, "b")],
        [page(1, 2, "a"), page(3, 4, "a"), page(5, 7, "a"), page(1, 0, "a")],
    ],
    ids=["last page for ever", "empty page for ever", "a circle", "one cursor for all pages"],
)
def test_a_cursor_that_repeats_gives_every_row_once_and_stops(web, pages):
    assert rows(rm.ReadHttp(web(in_turn(*pages)).url, **BY_CURSOR)) == ALL


@pytest.mark.parametrize("paging", ["offset", "page", BY_CURSOR["paging"]])
def test_a_server_that_ignores_the_parameter_is_an_error(web, paging):
    api = web(lambda call: {**page(1, 3, "a"), "echo": call.target})
    cause = failure(rm.ReadHttp(api.url, loop="$.data", paging=paging))
    assert cause.startswith(f"page 2: GET {api.url}: it has the same records as page 1")


def test_empty_pages_cannot_go_on_for_ever(web, monkeypatch):
    monkeypatch.setattr("rowmill.connectors.http.paging._MOST_EMPTY_PAGES", 5)
    api = web(lambda call: page(1, 0, call.query.get("cursor", "") + "x"))
    assert "the last 5 pages were empty" in failure(rm.ReadHttp(api.url, **BY_CURSOR))


def test_offsets_follow_what_came_when_the_server_caps_the_page_size(web):
    api = web(lambda call: ALL[int(call.query["skip"]) :][:3])
    paging = {"by": "offset", "param": "skip"}
    assert rows(rm.ReadHttp(api.url, params={"limit": 100}, paging=paging)) == ALL
    assert [call.query["skip"] for call in api.requests] == ["0", "3", "6", "7"]


def test_pages_may_be_numbered_from_0_and_end_with_an_accepted_status(web):
    api = web(lambda call: [ALL[:4], ALL[4:], Response(404)][int(call.query["page"])])
    assert rows(rm.ReadHttp(api.url, paging={"by": "page", "start": 0}, accept=404)) == ALL


def test_a_total_saves_the_last_call_and_shows_when_records_are_missing(web):
    paging = {"by": "page", "total": "$.next"}
    api = web(in_turn(page(1, 4, 7), page(5, 7, 7), Response(404)))
    assert rows(rm.ReadHttp(api.url, loop="$.data", paging=paging)) == ALL
    capped = web(in_turn(page(1, 4, 7), page(1, 0, 7)))
    cause = failure(rm.ReadHttp(capped.url, loop="$.data", paging=paging))
    assert cause.endswith("the pages end after 4 of 7 records")


@pytest.mark.parametrize(
    ("paging", "cause"),
    [
        ({"by": "page", "more": "$.mor"}, "$.mor finds neither true nor false"),
        ({"by": "page", "total": "$.totl"}, "$.totl finds no count of records"),
        ({"by": "cursor", "next": "$.nxt", "more": "$.more"}, "but no next page is given"),
        ({"by": "link", "next": "$.data"}, "its link to the next page is no HTTP address"),
    ],
)
def test_a_wrong_path_does_not_pass_for_the_last_page(web, paging, cause):
    api = web(lambda _: {"data": ALL, "more": True})
    assert cause in failure(rm.ReadHttp(api.url, loop="$.data", paging=paging))


@pytest.mark.parametrize("good_pages", [0, 1])
@pytest.mark.parametrize("proof", [{"more": "$.more"}, {"total": "$.total"}])
@pytest.mark.parametrize("paging", [BY_CURSOR["paging"], {"by": "page"}])
def test_an_error_sent_as_200_does_not_pass_for_the_last_page(web, paging, proof, good_pages):
    good = [{**page(1, 3, "a"), "more": True, "total": 7}] * good_pages
    api = web(in_turn(*good, {"errors": ["slow down"]}))
    cause = failure(rm.ReadHttp(api.url, loop="$.data", paging=paging | proof))
    assert cause.endswith('{"errors": ["slow down"]}')


def test_a_last_page_may_be_bare_once_the_total_has_come(web):
    api = web(in_turn({**page(1, 7, "a"), "total": 7}, {}))
    paging = {**BY_CURSOR["paging"], "total": "$.total"}
    assert rows(rm.ReadHttp(api.url, loop="$.data", paging=paging)) == ALL


def test_a_total_that_is_too_low_does_not_overrule_a_cursor(web):
    api = web(in_turn({**page(1, 3, "a"), "total": 3}, page(4, 7, None)))
    paging = {**BY_CURSOR["paging"], "total": "$.total"}
    assert rows(rm.ReadHttp(api.url, loop="$.data", paging=paging)) == ALL


def test_counting_records_in_an_object_needs_a_loop(web):
    assert "needs a `loop`" in failure(rm.ReadHttp(web().url, paging="offset"))


@pytest.mark.parametrize(
    ("paging", "cause"),
    [
        ("cursor", "paging by cursor needs `next`"),
        ({"by": "offset", "next": "$.a"}, "paging by offset has no use for `next`"),
        ("pages", "'link', 'cursor', 'offset' or 'page'"),
    ],
)
def test_paging_that_cannot_work_is_refused(web, paging, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rm.ReadHttp(web().url, paging=paging)


@pytest.mark.parametrize("blank", [b"", b"null"])
def test_a_blank_answer_does_not_pass_for_the_last_page(web, blank):
    api = web(in_turn({**page(1, 3, "a"), "more": True}, Response(200, blank)))
    paging = {"by": "cursor", "next": "$.next", "more": "$.more"}
    cause = failure(rm.ReadHttp(api.url, loop="$.data", paging=paging))
    assert "$.more finds neither true nor false" in cause


def test_no_content_is_the_last_page(web, capsys):
    api = web(in_turn({**page(1, 3, "a"), "more": True}, Response(204)))
    paging = {"by": "cursor", "next": "$.next", "more": "$.more"}
    assert rows(rm.ReadHttp(api.url, loop="$.data", paging=paging)) == ALL[:3]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("paging", [BY_CURSOR["paging"], "page", "offset"])
def test_a_last_page_whose_list_is_null_ends_the_rows(web, paging):
    api = web(in_turn(page(1, 3, "a"), page(4, 7, "b"), {"data": None, "next": None}))
    assert rows(rm.ReadHttp(api.url, loop="$.data", paging=paging)) == ALL
    assert len(api.requests) == 3
