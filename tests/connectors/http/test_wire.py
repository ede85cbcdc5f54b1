import gzip

import pytest
import trustme
from connectors.http.http_support import failure, numbered
from servers.web import Response, in_turn
from support import rows, write

import rowmill as rm

PACKED = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    "start",
    [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n["],
    ids=["in the headers", "in the body"],
)
def test_a_server_that_drips_bytes_times_out(web, start):
    def drip(_):
        yield start
        while not api.ending.wait(0.01):
            yield b" "

    api = web(drip)
    cause = failure(rm.ReadHttp(api.url, timeout=0.5, retries=0))
    assert cause == f"GET {api.url}: timed out with no whole response after 0.5 s (see `timeout`)"


def test_a_post_that_times_out_is_not_repeated(web):
    api = web(lambda _: api.ending.wait())
    assert "timed out" in failure(
        rm.Generate(2) >> rm.WriteHttp(api.url, timeout=0.5, retry_wait=0)
    )
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    "half",
    [
        lambda: iter([b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n[]"]),
        lambda: Response(200, gzip.compress(b"[]")[:-4], PACKED),
        lambda: iter([b"220 this is no web server\r\n\r\n"]),
    ],
    ids=["cut short", "cut gzip", "not HTTP"],
)
def test_half_a_response_is_never_taken_for_the_whole(web, half):
    api = web(in_turn(half(), Response(200, gzip.compress(b'[{"n": 1}]'), PACKED)))
    assert rows(rm.ReadHttp(api.url, retry_wait=0)) == numbered(1, 1)


def endless():
    yield b"HTTP/1.1 200 OK\r\n\r\n"
    while True:
        yield b" " * 65_536


@pytest.mark.parametrize(
    "answer",
    [endless, lambda: Response(200, gzip.compress(b" " * 5_000_000), PACKED)],
    ids=["endless", "packed"],
)
def test_a_response_over_the_limit_is_refused_and_not_fetched_again(web, answer):
    api = web(lambda _: answer())
    cause = failure(rm.ReadHttp(api.url, max_size="1MB"))
    assert cause.endswith("the response is over 1 MB (see `max_size`)")
    assert len(api.requests) == 1


def test_a_packing_that_was_not_asked_for_is_named(web):
    api = web(lambda _: Response(200, b"x", {"Content-Encoding": "br"}))
    assert "packed with br" in failure(rm.ReadHttp(api.url))


def test_a_certificate_must_be_signed_by_a_trusted_authority_for_that_host(web):
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    api = web(lambda _: numbered(1, 1), certificate=authority.issue_cert("127.0.0.1"))
    misnamed = web(certificate=authority.issue_cert("other.test"))
    assert "its certificate is not trusted" in failure(rm.ReadHttp(api.url))
    assert "mismatch" in failure(rm.ReadHttp(misnamed.url, ca_file="ca.pem"))
    assert api.requests == misnamed.requests == []
    assert rows(rm.ReadHttp(api.url, ca_file="ca.pem")) == numbered(1, 1)


def test_a_ca_file_that_is_missing_or_no_certificate_is_named(web):
    assert failure(rm.ReadHttp(web().url, ca_file="ca.pem")) == "ca_file: no file 'ca.pem'"
    cause = failure(rm.ReadHttp(web().url, ca_file=write("ca.pem", "hello")))
    assert cause == "ca.pem holds no certificate in PEM form"


def test_https_to_a_plain_server_says_that_tls_failed(web):
    url = web().url.replace("http:", "https:")
    assert "no connection" in failure(rm.ReadHttp(url, retries=0, timeout=1))


def test_the_environment_may_name_a_proxy(web, monkeypatch):
    api, proxy = web(), web(lambda _: numbered(1, 1))
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert rows(rm.ReadHttp(f"{api.url}/a")) == numbered(1, 1)
    assert (proxy.targets, api.targets) == ([f"{api.url}/a"], [])
