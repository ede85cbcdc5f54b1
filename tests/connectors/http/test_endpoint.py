import logging

import pytest
from connectors.http.http_support import failure, outcome
from servers.web import Response
from support import write

import rowmill as rm


def echo(call):
    return Response(400, f"{call.target} {call.headers}".encode())


@pytest.mark.parametrize(
    ("base", "url", "target"),
    [
        ("/v1", "a", "/v1/a"),
        ("/v1/", "/a/", "/v1/a/"),
        ("/v1", "", "/v1"),
        ("/v1?key=1", "a?b=2", "/v1/a?key=1&b=2"),
        ("", "{n}", "/1"),
        ("/v1", "API/v2/a", "/v2/a"),
    ],
)
def test_a_url_is_added_to_its_connections(web, base, url, target):
    api = web()
    rm.run(rm.Generate(1) >> rm.CallHttp(url.replace("API", api.url), connection=api.url + base))
    assert api.targets == [target]


def test_a_step_adds_to_the_options_of_its_connection_or_replaces_them(web, monkeypatch):
    api = web(lambda _: Response(503))
    monkeypatch.setenv("KEY", "sesame")
    options = "{headers: {X-Key: '${env.KEY}', X-A: a}, params: {v: 2}, retries: 5, retry_wait: 0}"
    write(
        "rowmill.yaml", f"rowmill: 1\nconnections:\n  api: {{url: {api.url}, options: {options}}}"
    )
    failure(rm.ReadHttp("a", connection="api", headers={"x-a": "b"}, params={"q": 1}, retries=1))
    assert [(each.target, each.headers["X-Key"], each.headers["X-A"]) for each in api.requests] == [
        ("/a?v=2&q=1", "sesame", "b")
    ] * 2


def test_an_address_or_a_connection_that_cannot_work_fails_the_check(web):
    api, other = web(), web()

    def connection(**options):
        return rm.Connection(url=api.url, options=options)

    assert "is no URL that starts with http://" in failure(rm.ReadHttp("orders"))
    assert "is no URL that starts with http://" in failure(rm.ReadHttp("http://127.0.0.1:port/"))
    assert "not on the host of its connection" in failure(
        rm.ReadHttp(other.url, connection=api.url)
    )
    assert "did you mean 'timeout'" in failure(rm.ReadHttp(connection=connection(timout=1)))
    assert "its connection, retries:" in failure(rm.ReadHttp(connection=connection(retries=-1)))
    assert "a source has no columns" in failure(rm.ReadHttp(api.url + "/{id}"))
    assert api.requests == other.requests == []


@pytest.mark.parametrize(
    "options",
    [
        {"auth": {"token": "sesame/1"}},
        {"auth": {"user": "ann", "password": "sesame"}},
        {"auth": {"user": "sesame"}},
        {"headers": {"Authorization": "Token sesame"}},
        {"headers": {"X-API-Key": "sesame"}},
        {"params": {"access_token": "sesame +/"}},
    ],
)
def test_a_credential_that_the_server_quotes_reaches_no_reject_and_no_log(web, options, caplog):
    caplog.set_level(logging.INFO)
    _, [bad] = outcome(rm.Generate(1) >> rm.WriteHttp(web(echo).url, **options))
    assert "***" in bad["response"]
    for form in ("sesame", "c2VzYW1l"):  # The second is the first in base 64.
        assert form not in f"{bad} {caplog.text}"


def test_an_address_from_the_environment_is_not_shown_even_in_part(web, monkeypatch):
    monkeypatch.setenv("HOOK", web(lambda _: Response(404)).url + "/hooks/sesame?wait=1")
    flow = write("flow.yaml", "rowmill: 1\nflow:\n  - generate: 1\n  - write_http: ${env.HOOK}\n")
    assert "POST ${env.HOOK}: 404" in failure(flow)


def test_a_long_body_is_cut_in_the_reason_and_in_the_reject(web):
    api = web(lambda _: Response(400, b"\xff" + b"x" * 100_000))
    _, [bad] = outcome(rm.Generate(1) >> rm.WriteHttp(api.url))
    assert (len(bad["reason"]) < 400, len(bad["response"])) == (True, 65_539)
