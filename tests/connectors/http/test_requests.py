from datetime import UTC, datetime
from decimal import Decimal

import pytest
from connectors.http.http_support import failure, numbered, outcome

import rowmill as rm
from rowmill.api import Launch


def sent(web, rows, path="", **options):
    api = web()
    Launch(rows >> rm.WriteHttp(api.url + path, **options), batch_rows=4).run()
    return api.requests


def test_values_stay_text_in_the_path_and_the_query(web):
    awkward = rm.Rows(v=["../up", "a?b#c", "%2e%2e", "@x:1/ë {v}"])
    assert [call.target for call in sent(web, awkward, "/a/{v}/b?q={v}")] == [
        f"/a/{each}/b?q={each}"
        for each in ("..%2Fup", "a%3Fb%23c", "%252e%252e", "%40x%3A1%2F%C3%AB%20%7Bv%7D")
    ]


def test_a_value_that_would_change_the_path_is_rejected_unsent(web):
    api = web()
    good, bad = outcome(rm.Rows(v=["..", "ok", ".", "", None]) >> rm.WriteHttp(api.url + "/a/{v}"))
    assert (good, api.targets) == ([{"v": "ok"}], ["/a/ok"])
    assert [each["reason"] for each in bad] == [
        f"column v: {each} cannot be in a URL" for each in ("'..'", "'.'", "''", "null")
    ]


@pytest.mark.parametrize("url", ["{v}", "http://{v}/a", "API{v}", "API@{v}/", "{v}://127.0.0.1"])
def test_a_column_cannot_be_part_of_the_host(web, url):
    with pytest.raises(rm.CheckError, match="cannot be part of the host"):
        rm.check(rm.Rows(v=[""]) >> rm.CallHttp(url.replace("API", web().url)))


def test_query_headers_and_body_come_from_columns_on_a_get_too(web):
    noon = datetime(2024, 2, 29, 12, tzinfo=UTC)
    rows = rm.Rows(id=[7], tags=[["a&b", "c"]], at=[noon], who=["zoë"], none=[None])
    [call] = sent(
        web,
        rows,
        method="GET",
        params={"id": 0, "v": 2},
        params_from=["id", "tags", "at", "none"],
        headers={"x-who": "nobody"},
        headers_from={"X-Who": "upper(who)", "X-None": "none"},
        body_from={"next": "id + 1"},
    )
    assert call.target == "/?v=2&id=7&tags=a%26b&tags=c&at=2024-02-29T12%3A00%3A00Z"
    assert [each.encode("latin-1").decode() for each in call.headers.get_all("X-Who")] == ["ZOË"]
    assert (call.method, call.headers["X-None"], call.json) == ("GET", None, {"next": 8})


def test_a_line_break_in_a_header_rejects_the_row_without_showing_it(web):
    api = web()
    rows = rm.Rows(key=["a\r\nX-Evil: 1", "b"])
    _, [bad] = outcome(rows >> rm.WriteHttp(api.url, headers_from={"X-Key": "key"}))
    assert bad["reason"] == "the header X-Key would hold a line break or a control character"
    assert [call.headers["X-Key"] for call in api.requests] == ["b"]


def test_an_unfit_row_that_nothing_catches_fails_the_run_before_any_call(web):
    api = web()
    rows = rm.Rows(v=[*"abcde", None])
    assert "cannot be in a URL" in failure(rows >> rm.WriteHttp(api.url + "/{v}"), batch_rows=2)
    assert api.requests == []


ROW = rm.Rows(id=[1], sum=[Decimal("1234567890.0987654320")], note=['a "b" ë'], raw=[b"\xff\0"])
JSON, FORM = "application/json", "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("options", "content_type", "body"),
    [
        ({"body_from": ["id", "sum"]}, JSON, b'{"id":1,"sum":1234567890.0987654320}'),
        ({"body_from": ["id"], "body": {"k": ["it's"]}}, JSON, b'{"k":["it\'s"],"id":1}'),
        ({"body_from": "note"}, "text/plain; charset=utf-8", 'a "b" ë'.encode()),
        ({"body_from": "'[' || id || ']'", "body_format": "json"}, JSON, b"[1]"),
        ({"body_from": "{a: [id]}"}, JSON, b'{"a":[1]}'),
        ({"body_from": "raw"}, "application/octet-stream", b"\xff\0"),
        ({"body": "<a/>", "headers": {"content-type": "text/xml"}}, "text/xml", b"<a/>"),
        ({"body": {"a": "b c"}, "body_format": "form"}, FORM, b"a=b%20c"),
        (
            {"body_from": ["note"], "body": {"k": 1}, "body_format": "form"},
            FORM,
            b"k=1&note=a%20%22b%22%20%C3%AB",
        ),
        ({"method": "DELETE"}, None, b""),
    ],
)
def test_bodies(web, options, content_type, body):
    [call] = sent(web, ROW, **options)
    assert (call.headers["Content-Type"], call.body) == (content_type, body)


def test_batches_are_full_whatever_the_batches_of_the_engine(web):
    calls = sent(web, rm.Generate(25) >> rm.Filter("n not between 5 and 12"), batch=7)
    assert [len(call.json) for call in calls] == [7, 7, 3]
    assert [row for call in calls for row in call.json] == numbered(1, 4) + numbered(13, 25)


@pytest.mark.parametrize(
    ("options", "body"),
    [
        ({"under": "rows", "body": {"v": 2}}, b'{"v":2,"rows":[{"s":"a"},{"s":"b"}]}'),
        ({"body_from": "s"}, b'["a","b"]'),
        ({"body_format": "text"}, b'{"s":"a"}\n{"s":"b"}\n'),
        ({"body_format": "text", "body_from": "s"}, b"a\nb\n"),
    ],
)
def test_the_forms_of_a_batch(web, options, body):
    assert [call.body for call in sent(web, rm.Rows(s=["a", "b"]), batch=5, **options)] == [body]


def test_rows_share_a_call_only_if_they_share_its_address(web):
    calls = sent(web, rm.Rows(to=[*"aaab"], n=[1, 2, 3, 4]), "/{to}", batch=2, body_from="n")
    assert [(call.path, call.json) for call in calls] == [("/a", [1, 2]), ("/a", [3]), ("/b", [4])]


def test_whole_urls_may_come_from_a_column(web):
    one, other = web(), web()
    links = rm.Rows(link=[f"{one.url}/a?b=c", f"{other.url}/d", "mailto:x", None])
    _, bad = outcome(links >> rm.CallHttp(url_from="link"))
    assert (one.targets, other.targets) == (["/a?b=c"], ["/d"])
    assert [each["link"] for each in bad] == ["mailto:x", None]


def test_urls_from_a_column_get_credentials_only_on_the_connections_origin(web):
    home, other = web(), web()
    links = rm.Rows(link=["/a", f"{other.url}/b", other.url.removeprefix("http:")])
    login = {"auth": {"token": "sesame"}, "url_from": "link"}
    _, bad = outcome(links >> rm.CallHttp(connection=home.url, **login))
    assert (home.targets, other.targets) == (["/a"], [])
    assert ["not on the host of the connection" in each["reason"] for each in bad] == [True, True]
    assert "any host in the data would get the credentials" in failure(
        links >> rm.CallHttp(**login)
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"under": "a"}, "`under` needs a `batch`"),
        ({"batch": 2, "body_format": "form"}, "not a form"),
        ({"body": "a", "body_from": ["id"]}, "`body` can only be a mapping"),
        ({"body_from": ["idd"]}, "no column 'idd'; did you mean 'id'"),
        ({"headers": {"A": "b\nc"}}, "the header A holds a line break"),
        ({"headers_from": {"a b": "id"}}, "'a b' cannot be the name of a header"),
        ({"headers": {"Content-Length": 1}}, "rowmill sets the header Content-Length itself"),
        ({"method": "GET /"}, "a word such as GET"),
        ({"rate": "fast"}, "such as 10/s"),
        ({"timeout": 0}, "more than 0"),
    ],
)
def test_options_that_cannot_work_fail_the_check(web, options, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rm.check(ROW >> rm.WriteHttp(web().url, **options))
