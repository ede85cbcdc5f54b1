import base64
import json

import pytest
from kettle_files import gaps, grid, ktr, step, through, translated
from servers.web import Response
from support import write

import rowmill as rm

ROWS = grid({"q": "String", "n": "Integer"}, ["a b", "7"], ["", "8"])
RESULT = {"name": "body", "code": "status"}
PARAMETERS = {"parameter": {"field": "n", "name": "id"}}


def rest(url, **settings):
    return step("Rest", **{"url": url, "method": "GET", "result": RESULT} | settings)


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


@pytest.mark.parametrize("status", [200, 401, 404, 503])
def test_any_status_is_an_ordinary_row_and_no_call_is_repeated(web, status):
    api = web(lambda call: Response(status, b"no" if len(api.requests) == 1 else b""))
    found = through(ROWS, rest(api.url + "/a?b={c}", parameters=PARAMETERS))
    assert [(row["body"], row["status"]) for row in found] == [("no", status), (None, status)]
    assert [(each.path, each.query) for each in api.requests] == [("/a", {"b": "{c}"})] * 2


def test_a_post_has_its_body_parameters_headers_and_a_login_with_no_password(web):
    api, headers = web(), {"header": {"field": "n", "name": "X-N"}}
    settings = {"applicationType": "JSON", "bodyField": "q", "httpLogin": "cfk", "httpPassword": ""}
    rm.run(
        ktr(ROWS, rest(api.url, method="POST", parameters=PARAMETERS, headers=headers, **settings))
    )
    assert [(each.target, each.body) for each in api.requests] == [
        ("/?id=7", b"a b"),
        ("/?id=8", b""),
    ]
    sent = api.requests[0].headers
    assert (sent["Content-Type"], sent["X-N"]) == ("application/json", "7")
    assert sent["Authorization"] == basic("cfk:")


def test_a_connection_named_after_the_host_takes_its_place(web):
    api = web()
    write("rowmill.yaml", f"rowmill: 1\nconnections:\n  127.0.0.1:9: {{url: '{api.url}'}}\n")
    through(ROWS, rest("http://127.0.0.1:9/v1/x"))
    assert api.targets == ["/v1/x"] * 2


def test_a_password_comes_from_the_environment_even_for_a_url_in_a_field(web, monkeypatch):
    api = web()
    monkeypatch.setenv("HTTP_ANN_REST_PASSWORD", "sesame")
    login = {"httpLogin": "ann", "httpPassword": "Encrypted 2be98"}
    through(grid({"u": "String"}, [api.url]), rest("", urlInField=True, urlField="u", **login))
    assert api.requests[0].headers["Authorization"] == basic("ann:sesame")


def test_a_password_in_the_url_is_not_copied():
    content = translated(ktr(ROWS, rest("http://ann:sesame@127.0.0.1:9/x"))).content
    assert "sesame" not in str(content)
    assert "ann" in str(content)


def test_the_address_may_be_a_variable(web):
    api = web()
    through(ROWS, rest("${BASE}/x"), params={"BASE": api.url})
    assert api.targets == ["/x"] * 2


def test_the_time_and_the_headers_as_they_were_spelt_are_added(web):
    api = web(lambda _: Response(200, b"", {"X-Token": "t"}))
    row = through(ROWS, rest(api.url, result={"response_time": "ms", "response_header": "h"}))[0]
    assert list(row) == ["q", "n", "ms", "h"]
    assert row["ms"] >= 0
    assert json.loads(row["h"])["X-Token"] == "t"


def test_http_sends_its_arguments_and_takes_401_for_an_error(web):
    api = web(lambda call: Response(404 if call.query["q"] else 401, b"\xeb"))
    lookup = {"arg": {"name": "q", "parameter": "q"}}
    call = step("HTTP", url=api.url + "?k=1", lookup=lookup, encoding="ISO-8859-1", result=RESULT)
    assert through(ROWS, step("Dummy", "bad"), call, **_WITH_ERRORS) == [
        {"q": "a b", "n": 7, "body": "ë", "status": 404}
    ]
    [bad] = through(ROWS, call, step("Dummy", "bad"), **_WITH_ERRORS)
    assert list(bad) == ["q", "n", "errors", "why", "where", "code"]
    assert (bad["n"], bad["code"]) == (8, "HTTP001")
    assert api.targets[:2] == ["/?k=1&q=a%20b", "/?k=1&q="]


_WITH_ERRORS = {"hops": [("grid", "HTTP")], "errors": [("HTTP", "bad")]}


@pytest.mark.parametrize(
    ("settings", "body", "content_type"),
    [
        ({"requestEntity": "q", "encoding": "UTF-8"}, "é".encode(), "text/xml; charset=UTF-8"),
        ({"requestEntity": "q", "encoding": "latin1"}, b"\xe9", "text/xml; charset=latin1"),
        (
            {
                "lookup": {
                    "arg": [
                        {"name": "q", "parameter": "v", "header": False},
                        {"name": "type", "parameter": "Content-Type", "header": True},
                    ]
                }
            },
            b"v=%C3%A9",
            "x/y",
        ),
    ],
)
def test_http_post_sends_an_entity_or_a_form(web, settings, body, content_type):
    api, rows = web(), grid({"q": "String", "type": "String"}, ["é", "x/y"])
    rm.run(ktr(rows, step("HTTPPOST", url=api.url, result=RESULT, **settings)))
    assert [(each.body, each.headers["Content-Type"]) for each in api.requests] == [
        (body, content_type)
    ]


@pytest.mark.parametrize("settings", [{"proxyHost": "p"}, {"dynamicMethod": True}])
def test_what_is_not_honoured_is_a_gap(settings):
    assert next(iter(settings)) in gaps(ROWS, rest("http://127.0.0.1:9", **settings))[0]


def test_http_post_sends_the_file_that_a_field_names(web):
    api, rows = web(), grid({"f": "String"}, [write("a.bin", b"\xff\x00")])
    rm.run(ktr(rows, step("HTTPPOST", url=api.url, requestEntity="f", postafile=True)))
    assert [each.body for each in api.requests] == [b"\xff\x00"]
