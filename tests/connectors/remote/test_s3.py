"""Every client here has keys and a loopback endpoint, so that it looks for neither elsewhere."""

import os
import sys
from pathlib import Path

import pytest
from connectors.remote.remote_support import ONE, cause, connect, noise, through, unreadable
from servers.places import Line
from servers.s3 import KEY, SECRET, WRITER_KEY
from support import column, rows, write

import rowmill as rm


def test_a_connection_comes_before_the_aws_variables(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    connect(lake=s3.connection())
    assert rows(rm.ReadCsv(s3.put("a.csv", "n\n1\n"))) == [{"n": 1}]


def test_a_profile_gives_the_keys(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    keys = f"[etl]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
    write(os.environ["AWS_SHARED_CREDENTIALS_FILE"], keys)
    connect(lake={"url": s3.url, "options": s3.connection(profile="etl")["options"]})
    assert rows(rm.ReadCsv(s3.put("a.csv", "n\n1\n"))) == [{"n": 1}]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"password": "${env.WRONG}"}, "refused the secret key; check the connection lake"),
        ({"user": "nobody"}, "does not know the access key; check the connection lake"),
        ({"user": WRITER_KEY}, "access is denied; check the connection lake"),
        ({"password": None}, "needs both a user, which is the access key's id, and a password"),
        ({"password": "${env.UNSET}"}, "the environment variable UNSET is not set"),
    ],
)
def test_a_refused_login_names_the_fix_and_no_secret(s3, monkeypatch, change, expected):
    monkeypatch.setenv("WRONG", "wrong-secret")
    connect(lake=s3.connection() | change)
    found = unreadable(s3.put("a.csv", "n\n1\n"))
    assert expected in found
    assert SECRET not in found
    assert "wrong-secret" not in found


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"regoin": "x"}, "did you mean 'region'"),
        ({"endpoint": "127.0.0.1:9000"}, "should start with http:// or https://"),
        ({"profile": "nobody"}, "profile (nobody) could not be found"),
    ],
)
def test_a_wrong_option_is_named(s3, options, expected):
    connect(lake=s3.connection(**options))
    assert expected in unreadable(f"{s3.url}/a.csv")


def test_with_no_keys_both_ways_to_give_them_are_named(s3, monkeypatch):
    from botocore.exceptions import NoCredentialsError

    async def no_keys(*_, **__):
        raise NoCredentialsError

    monkeypatch.setattr("s3fs.S3FileSystem._call_s3", no_keys)
    found = unreadable(f"{s3.url}/a.csv")
    assert f"a connection to {s3.url}, or set AWS_ACCESS_KEY_ID" in found


@pytest.mark.parametrize("name", ["a.csv", "*.csv"])
def test_a_bucket_that_is_not_there_is_named_and_not_made(s3, name):
    assert "has no bucket 'nowhere'" in unreadable(f"s3://nowhere/{name}")
    assert "has no bucket 'nowhere'" in cause(ONE >> rm.WriteCsv(f"s3://nowhere/{name}"))
    assert "nowhere" not in [each["Name"] for each in s3.client.list_buckets()["Buckets"]]


def test_without_the_extra_its_install_command_is_given(s3, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    assert "pip install 'rowmill[s3]'" in unreadable(f"{s3.url}/a.csv")


def test_a_login_that_may_only_write_can_deliver(s3):
    connect(lake=s3.connection() | {"user": WRITER_KEY})
    rm.run(ONE >> rm.WriteCsv(s3.put("a.csv", "old")))
    rm.run(rm.tasks.Copy(write("b.csv", "b"), f"{s3.url}/in/"))
    assert s3.files() == {"a.csv": b"n\n1\n", "in/b.csv": b"b"}


def test_an_object_has_the_content_type_of_its_name(s3):
    expected = {"a.csv": "text/csv", "a.json": "application/json", "a.csv.gz": "application/gzip"}
    rm.run([ONE >> rm.Write(f"{s3.url}/{name}") for name in expected])
    heads = {name: s3.client.head_object(Bucket=s3.name, Key=name) for name in expected}
    assert {name: head["ContentType"] for name, head in heads.items()} == expected


def test_a_glob_goes_past_the_first_page_of_a_listing(s3):
    names = [f"in/{n:04}.csv" for n in range(1005)]
    for name in names:
        s3.put(name, "n\n1\n" if name.endswith("04.csv") else "")
    found = column(rm.ReadCsv(f"{s3.url}/in/*04.csv", file_column="file"), "file")
    assert found == [f"{s3.url}/{name}" for name in names[4::100]]


def test_an_object_that_only_marks_a_folder_is_no_file(s3):
    s3.put("in/", "")
    s3.put("in/a.csv", "n\n1\n")
    assert rows(rm.ReadCsv(f"{s3.url}/in/*")) == [{"n": 1}]


@pytest.fixture
def line(s3):
    line = Line(s3.port)
    yield line
    line.close()


def test_a_dropped_connection_is_made_again(s3, line):
    url = through(line, s3)
    line.after(2_000_000, line.drop)
    rm.run(rm.tasks.Copy(write("a.txt", noise(5_000_000)), url))
    line.after(2_000_000, line.drop)
    rm.run(rm.tasks.Copy(f"{url}/a.txt", "b.txt"))
    assert s3.files() == {"a.txt": noise(5_000_000)}
    assert Path("b.txt").read_bytes() == noise(5_000_000)


def test_a_copy_within_a_bucket_stays_on_the_server(s3, line, monkeypatch):
    monkeypatch.setattr("rowmill.connectors.remote.s3_uploads._COPIED_PART", 5 << 20)
    s3.put("a.txt", content := noise(12_000_000))
    url = through(line, s3)
    rm.run(rm.tasks.Copy(f"{url}/a.txt", f"{url}/b.txt"))
    assert s3.files() == {"a.txt": content, "b.txt": content}
    assert line.passed < 100_000


def test_a_store_without_conditional_writes_takes_moves_and_appends(s3, monkeypatch):
    from botocore.exceptions import ClientError
    from s3fs.errors import translate_boto_error

    from rowmill.connectors.remote.s3 import S3Server

    async def call(self, method, path, usual=S3Server.call, **given):
        if method == "complete_multipart_upload" and given.keys() & {"IfMatch", "IfNoneMatch"}:
            raise translate_boto_error(ClientError({"Error": {"Code": "NotImplemented"}}, method))
        return await usual(self, method, path, **given)

    monkeypatch.setattr(S3Server, "call", call)
    rm.run(rm.tasks.Move(write("a.csv", "n\n0\n"), s3.url))
    rm.run(ONE >> rm.WriteCsv(f"{s3.url}/a.csv", append=True))
    assert s3.files() == {"a.csv": b"n\n0\n1\n"}
