import base64
import time
from urllib.parse import parse_qsl

import pytest
from connectors.http.http_support import failure, outcome
from servers.web import Response, in_turn

import rowmill as rm


def basic(text):
    return "Basic " + base64.b64encode(text.encode()).decode()


def issuer(web, **grant):
    server = web(lambda _: {"access_token": f"token-{len(server.requests)}", **grant})
    return server, {"token_url": server.url, "user": "my app", "password": "s3cret+"}


def logins(api):
    return [call.headers["Authorization"] for call in api.requests]


def test_basic_and_bearer(web):
    api = web()
    login = rm.Connection(url=api.url, user="ann", password="pä:ss")
    for options in (
        {"url": api.url, "auth": {"user": "ann", "password": "pä:ss"}},
        {"url": api.url.replace("//", "//ann:p%C3%A4%3Ass@")},
        {"connection": login},
        {"connection": login, "auth": {"token": "sesame"}},
    ):
        assert rm.run(rm.ReadHttp(**options)).paths == {"read_http": api.url}
    assert logins(api) == [*[basic("ann:pä:ss")] * 3, "Bearer sesame"]


def test_one_token_serves_all_calls_even_concurrent_ones(web):
    (tokens, auth), api = issuer(web, expires_in=3600), web()
    auth |= {"form": {"scope": "read write"}}
    rm.run(rm.Generate(12) >> rm.WriteHttp(api.url, auth=auth, concurrency=4))
    assert logins(api) == ["Bearer token-1"] * 12
    [asked] = tokens.requests
    assert (asked.method, logins(tokens)) == ("POST", [basic("my%20app:s3cret%2B")])
    assert asked.body == b"grant_type=client_credentials&scope=read%20write"


def test_the_client_may_be_named_in_the_body(web):
    tokens, auth = issuer(web)
    rm.run(rm.ReadHttp(web().url, auth=auth | {"in_body": True}))
    form = dict(parse_qsl(tokens.requests[0].body.decode()))
    assert (form["client_id"], form["client_secret"], logins(tokens)) == (
        "my app",
        "s3cret+",
        [None],
    )


def test_a_token_is_renewed_before_it_expires(web):
    (_, auth), api = issuer(web, expires_in="0.1"), web(lambda _: time.sleep(0.1))
    rm.run(rm.Generate(2) >> rm.WriteHttp(api.url, auth=auth))
    assert logins(api) == ["Bearer token-1", "Bearer token-2"]


def test_a_401_brings_one_new_token_and_tokens_are_never_shown(web):
    def answer(call):
        valid = call.json["n"] == 1 and call.headers["Authorization"] == "Bearer token-2"
        return {} if valid else Response(401, call.headers["Authorization"].encode())

    (_, auth), api = issuer(web), web(answer)
    good, [bad] = outcome(rm.Generate(2) >> rm.WriteHttp(api.url, auth=auth))
    assert logins(api) == [f"Bearer token-{n}" for n in (1, 2, 2, 3)]
    assert (good, bad["response"]) == ([{"n": 1}], "Bearer ***")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Response(401, b"who is s3cret+?"), "401 Unauthorized: who is ***?"),
        (b"access_token=abcdef", "the response is not JSON with an `access_token`"),
        ({"access_token": "a\nb"}, "the response is not JSON with an `access_token`"),
        ([], "the response is not JSON with an `access_token`"),
        (Response(307, headers={"Location": "/b"}), "307 Temporary Redirect"),
    ],
)
def test_no_token_fails_the_run_and_rejects_no_row(web, answer, cause):
    (tokens, auth), api = issuer(web), web()
    tokens.answer = in_turn(answer)
    sending = rm.Generate(9) >> rm.WriteHttp(api.url, auth=auth)
    found = failure([sending, sending.rejects >> rm.WriteCsv("bad.csv")])
    assert found == f"no OAuth2 token: POST {tokens.url}: {cause}"
    assert (len(tokens.requests), api.requests) == (1, [])


@pytest.mark.parametrize(
    ("auth", "cause"),
    [
        ({"token": "a", "user": "b"}, "goes with no `user`"),
        ({"in_body": True}, "need a `token_url`"),
        ({"token_url": "tokens"}, "should start with http://"),
        ({"token": "a\n"}, "the header Authorization holds a line break"),
        ({"tokn": "a"}, "did you mean 'token'"),
    ],
)
def test_a_login_that_cannot_work_fails_the_check(web, auth, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rm.check(rm.ReadHttp(web().url, auth=auth))
