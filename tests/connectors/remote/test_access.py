import pytest
from connectors.remote.remote_support import connect, unreadable
from servers.s3 import WRITER_KEY
from support import rows

import rowmill as rm
from rowmill.connectors.remote.access import Address
from rowmill.model.locations import location


@pytest.mark.parametrize(
    ("url", "path", "covers"),
    [
        ("s3://", "s3://lake/a", True),
        ("s3://lake", "s3://lake/a", True),
        ("s3://lake", "s3://lake2/a", False),
        ("s3://lake/in/", "s3://lake/in/a", True),
        ("s3://lake/in", "s3://lake/inbox/a", False),
        ("s3://lake", "sftp://lake/a", False),
        ("sftp://Host", "sftp://ann@host:22/a", True),
        ("sftp://host", "sftp://host:2222/a", False),
        ("sftp://host", "sftp://host.example/a", False),
        ("sftp://ann@host", "sftp://host/a", True),
        ("sftp://ann@host", "sftp://bob@host/a", False),
        ("sftp://[::1]:2222", "sftp://[::1]:2222/a", True),
    ],
)
def test_a_connection_covers_the_paths_that_start_with_its_url(url, path, covers):
    assert Address.of(location(url)).covers(Address.of(location(path))) == covers


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("sftp://host:port/a", "'host:port' names no server"),
        ("sftp://host:99999/a", "names no server"),
        ("s3://my lake/a", "'my lake' names no bucket"),
        ("sftp://ann:se/same@host/a", "sftp://ann@host/a is not a valid address; in a password"),
    ],
)
def test_an_address_that_is_wrong_is_refused(url, expected):
    with pytest.raises(rm.CheckError, match=expected):
        Address.of(location(url))


def test_the_longest_url_decides(s3):
    drop = s3.connection() | {"url": f"{s3.url}/drop", "user": WRITER_KEY}
    connect(lake=s3.connection(), drop=drop)
    assert rows(rm.ReadCsv(s3.put("a.csv", "n\n1\n"))) == [{"n": 1}]
    assert "check the connection drop" in unreadable(s3.put("drop/a.csv", "n\n1\n"))


def test_two_connections_that_fit_alike_are_refused(s3):
    connect(one=s3.connection(), two=s3.connection())
    assert "one and two have the same url" in unreadable(f"{s3.url}/a.csv")


def test_only_the_connection_that_is_used_needs_its_variables(s3):
    other = {"url": "s3://other", "user": "x", "password": "${env.UNSET}"}
    connect(lake=s3.connection(), other=other, shop={"url": "${env.UNSET}"})
    assert rows(rm.ReadCsv(s3.put("a.csv", "n\n1\n"))) == [{"n": 1}]


def test_a_connection_whose_user_is_not_set_is_not_passed_over(s3):
    connect(lake=s3.connection() | {"user": "${env.UNSET}"})
    assert "UNSET is not set" in unreadable(s3.put("a.csv", "n\n1\n"))


def test_the_user_of_a_connection_may_come_from_the_environment(s3, monkeypatch):
    monkeypatch.setenv("WHO", WRITER_KEY)
    connect(lake=s3.connection() | {"user": "${env.WHO}"})
    assert "access is denied; check the connection lake" in unreadable(s3.put("a.csv", "n\n1\n"))


def test_a_connection_with_no_bucket_covers_every_one(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    connect(lake=s3.connection() | {"url": "s3://"})
    assert rows(rm.ReadCsv(s3.put("a.csv", "n\n1\n"))) == [{"n": 1}]
