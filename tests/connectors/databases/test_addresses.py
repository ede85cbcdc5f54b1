from pathlib import Path

import pytest
from servers.databases import execute
from support import write

import rowmill as rm
from rowmill.connectors.databases.addresses import Database, name_parts
from rowmill.model.context import RunContext


def of(url):
    return Database.of(url, RunContext())


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("postgres://db/shop", ("postgresql", None, None, "db", None, "shop")),
        ("MariaDB+pymysql://ann@db:1/shop", ("mysql", "ann", None, "db", 1, "shop")),
        ("mysql://a%40b:p%2Fw@[::1]:2/my%20shop", ("mysql", "a@b", "p/w", "::1", 2, "my shop")),
        (
            "mysql://ann@corp:p@s/s:w?#@db/shop",
            ("mysql", "ann@corp", "p@s/s:w?#", "db", None, "shop"),
        ),
        ("mysql://db:1/shop?user=ann@corp", ("mysql", None, None, "db", 1, "shop")),
        ("mysql://ann:pw@db/shop?program_name=a@b", ("mysql", "ann", "pw", "db", None, "shop")),
        ("postgresql:///shop?host=/run/pg", ("postgresql", None, None, None, None, "shop")),
    ],
)
def test_a_url_is_taken_apart(url, parts):
    to = of(url)
    assert (to.kind, to.user, to.password, to.host, to.port, to.name) == parts


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("jdbc:postgresql://db/shop?password=hunter2", "is no database URL"),
        ("postgresql://ann:hunter2@db:port/shop", "is no database URL"),
        ("postgresql://ann:hunter2@db:99999/shop", "has no valid port"),
        ("sqlite://shop.db", "write sqlite:///relative.db"),
        ("duckdb:///:memory:", "names no file"),
        ("shop.db", "write sqlite:///shop.db"),
        ("data/shop.duckdb", "write duckdb:///data/shop.duckdb"),
    ],
)
def test_a_wrong_url_is_refused_without_its_password(url, message):
    with pytest.raises(rm.CheckError, match=message) as raised:
        of(url)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("password", ["hunter2", "123/hunter2", "a@hunter2"])
def test_nothing_that_is_shown_or_stored_has_the_password(password):
    to = of(f"postgresql://ann:{password}@db/shop")
    assert (to.password, to.shown) == (password, "postgresql://ann:***@db/shop")
    assert "hunter2" not in repr(to) + to.identity + to.run.masked(password)


def test_every_way_of_logging_in_means_the_same_database():
    same = ["postgres://ann:x@db/shop", "postgresql+psycopg://bo@db:5432/shop?sslmode=require"]
    other = ["postgresql://db:5433/shop", "postgresql://db/test", "mysql://db:5432/shop"]
    assert len({of(url).identity for url in same}) == 1
    assert len({of(url).identity for url in [*same, *other]}) == 4


def test_a_file_of_the_project_is_found_from_any_folder(cli, monkeypatch):
    write("rowmill.yaml", "rowmill: 1\nconnections:\n  shop: {url: 'sqlite:///my shop.db'}\n")
    write("flows/f.yaml", "rowmill: 1\nflow:\n  - read_database: {connection: shop, table: t}\n")
    execute(f"sqlite:///{Path.cwd()}/my shop.db", "create table t as select 7 as n")
    monkeypatch.chdir("flows")
    assert cli("preview f.yaml --json").out == '{"n":7}\n'


@pytest.mark.parametrize(
    ("url", "quoted"),
    [
        ("postgresql://db/x", '"sales"."a""`]B"'),
        ("mysql://db/x", '`sales`.`a"``]B`'),
        ("mssql://db/x", '[sales].[a"`]]B]'),
        ("oracle://db/x", '"SALES"."a""`]B"'),
    ],
)
def test_a_table_is_quoted_as_its_database_wants(url, quoted):
    assert of(url).table('sales.a"`]B') == quoted


@pytest.mark.parametrize("text", ["", "a.", ".a", "a..b", "a\0"])
def test_what_is_no_name_of_a_table_is_refused(text):
    with pytest.raises(rm.CheckError, match="is no name of a table"):
        name_parts(text)
