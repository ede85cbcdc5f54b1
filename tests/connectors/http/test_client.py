import socket
import time

import pytest
from connectors.http.http_support import failure, numbered, outcome
from servers.web import Response, in_turn
from support import rows

import rowmill as rm

ROW = rm.Rows(n=[1])
SECRETS = {"auth": {"token": "sesame"}, "headers": {"X-Tenant": "7", "Accept": "text/json"}}


def hang_up(_):
    return iter([])


def to(url, status=302):
    return Response(status, headers={"Location": url})


@pytest.mark.parametrize(
    ("method", "status", "calls"),
    [
        *[("GET", status, 3) for status in (408, 429, 500, 502, 503, 504)],
        *[("POST", 429, 3), ("PATCH", 503, 3), ("PUT", 500, 3), ("DELETE", 502, 3)],
        *[("POST", 500, 1), ("PATCH", 504, 1), ("GET", 404, 1), ("GET", 401, 1), ("GET", 501, 1)],
    ],
)
def test_a_call_is_repeated_only_where_that_is_safe_and_may_help(web, method, status, calls):
    api = web(lambda _: Response(status))
    cause = failure(ROW >> rm.WriteHttp(api.url, method=method, retries=2, retry_wait=0))
    assert (len(api.requests), f": {status} " in cause) == (calls, True)
    assert ("after 3 attempts" in cause) == (calls == 3)


def test_a_post_that_may_have_arrived_is_repeated_only_if_the_user_says_it_is_safe(web):
    api = web(hang_up)
    cause = failure(ROW >> rm.WriteHttp(api.url, retry_wait=0))
    assert "the connection broke" in cause
    assert "it is not repeated unless `idempotent`" in cause
    assert len(api.requests) == 1
    api = web(in_turn(iter([]), Response(500), {}))
    rm.run(ROW >> rm.WriteHttp(api.url, retry_wait=0, idempotent=True))
    assert [call.json for call in api.requests] == [{"n": 1}] * 3


def test_a_post_is_repeated_if_no_connection_was_made():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        _, [bad] = outcome(ROW >> rm.WriteHttp(url, retry_wait=0))
    assert bad["reason"].endswith("no connection was made (Connection refused), after 4 attempts")
    assert (bad["status"], bad["response"]) == (None, None)


def timed(answer):
    times = []
    return times, lambda call: (times.append(time.monotonic()), answer(call))[1]


def test_retry_after_is_waited_out_in_place_of_the_back_off(web):
    times, answer = timed(in_turn(Response(429, headers={"Retry-After": "0.3"}), {}))
    rm.run(ROW >> rm.WriteHttp(web(answer).url, retry_wait="1h"))
    assert times[1] - times[0] >= 0.3


def test_the_back_off_doubles(web):
    times, answer = timed(in_turn(Response(503), Response(503), Response(503), {}))
    rm.run(ROW >> rm.WriteHttp(web(answer).url, retry_wait="50ms"))
    assert times[3] - times[2] >= 0.2


@pytest.mark.parametrize("after", ["3600", "Sun, 06 Nov 1994 09:49:37 GMT"])
def test_a_retry_after_beyond_the_longest_wait_fails_at_once(web, after):
    headers = {"Retry-After": after, "Date": "Sun, 06 Nov 1994 08:49:37 GMT"}
    api = web(lambda _: Response(503, headers=headers))
    assert "asks for 3,600 s, which is over `max_wait`" in failure(rm.ReadHttp(api.url))
    assert len(api.requests) == 1


@pytest.mark.parametrize("after", ["soon", "-5", "nan", "Sun, 06 Nov 1994 08:49:37 GMT", "²"])
def test_a_retry_after_that_is_past_or_senseless_is_no_obstacle(web, after):
    api = web(in_turn(Response(503, headers={"Retry-After": after}), numbered(1, 1)))
    assert rows(rm.ReadHttp(api.url, retry_wait=0)) == numbered(1, 1)


def test_the_rate_holds_for_concurrent_calls_together(web):
    times, answer = timed(lambda _: {})
    api, before = web(answer), time.monotonic()
    rm.run(rm.Generate(6) >> rm.WriteHttp(api.url, rate="10/s", concurrency=6))
    assert times[-1] - before >= 0.5


def test_a_redirect_within_the_origin_keeps_the_credentials(web):
    api = web(in_turn(to("b?c=d", 301), numbered(1, 2)))
    assert rows(rm.ReadHttp(f"{api.url}/v1/a", **SECRETS)) == numbered(1, 2)
    last = api.requests[-1]
    assert (last.target, last.headers["Authorization"]) == ("/v1/b?c=d", "Bearer sesame")


@pytest.mark.parametrize("by_link", [False, True], ids=["redirect", "link"])
def test_no_credential_follows_to_another_origin(web, by_link):
    other = web(lambda _: numbered(2, 2))
    headers = {"Link": f"<{other.url}/b>; rel=next", "Location": f"{other.url}/b"}
    api = web(lambda _: Response(200 if by_link else 302, [], headers | {"Set-Cookie": "a=b"}))
    source = rm.ReadHttp(api.url, paging="link", params={"api_key": "k"}, **SECRETS)
    assert rows(source) == numbered(2, 2)
    [call] = other.requests
    assert (call.target, call.headers["Accept"]) == ("/b", "text/json")
    assert set(call.headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}


def test_a_post_follows_a_307_whole_and_a_303_as_a_get(web):
    api = web(in_turn(to("/b", 307), to("/c", 303), {}))
    rm.run(ROW >> rm.WriteHttp(api.url))
    assert [(call.method, call.path, call.body) for call in api.requests] == [
        *[("POST", "/", b'{"n":1}'), ("POST", "/b", b'{"n":1}'), ("GET", "/c", b"")]
    ]


def test_a_post_is_not_turned_into_a_get_nor_sent_to_another_origin(web):
    other = web()
    moved = web(lambda _: to("/b", 301))
    assert f"to {moved.url}/b; call that address" in failure(ROW >> rm.WriteHttp(moved.url))
    assert "other origin" in failure(ROW >> rm.WriteHttp(web(lambda _: to(other.url, 307)).url))
    assert (len(moved.requests), other.requests) == (1, [])


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (to("/"), "it redirects more than 10 times"),
        (to("file:///nothing"), "302 Found, to no HTTP address"),
        (to("http://["), "to no HTTP address"),
        (Response(302), "302 Found, to no HTTP address"),
    ],
)
def test_a_redirect_that_leads_nowhere_is_a_failure(web, answer, cause):
    assert cause in failure(rm.ReadHttp(web(lambda _: answer).url, retries=0))
