"""The plain DB-API way, which Oracle and SQL Server take. Here it is taken to SQLite."""

import pytest
from servers.databases import execute
from support import column, rows

import rowmill as rm
from rowmill.connectors.databases import asking
from rowmill.connectors.databases.fetching import Fetcher


@pytest.fixture
def plain(sqlite, monkeypatch):
    monkeypatch.setattr(asking, "_fetcher_class", lambda kind: Fetcher)
    execute(
        sqlite,
        "create table t (id, code, size)",
        "insert into t values (1, '007', 2), (2, 'b', 2.5), (3, null, null)",
    )
    return sqlite


def test_the_values_decide_the_types(plain):
    assert rows(rm.ReadDatabase(plain, table="t"), batch_rows=2) == [
        {"id": 1, "code": "007", "size": 2.0},
        {"id": 2, "code": "b", "size": 2.5},
        {"id": 3, "code": None, "size": None},
    ]


def test_rows_are_looked_up_and_asked_for(plain):
    source = rm.Rows(id=[2, 1, 1], code=["b", "7", "007"])
    assert column(source >> rm.LookupDatabase(plain, "t", ["id", "code"]), "size") == [2.5, None, 2]
    query = rm.QueryDatabase(plain, "select size from t where id > $id and size > 0")
    assert column(source >> query, "size") == [None, 2.5, 2.5]


def test_a_cursor_spares_the_old_rows(plain):
    source = rm.ReadDatabase(plain, table="t", cursor={"name": "c", "column": "id"}).named("t")
    rm.run(source >> rm.WriteMemory("t"))
    execute(plain, "insert into t values (4, 'd', 1)")
    summary = rm.run(source >> rm.WriteMemory("t"))
    assert (summary.read["t"], summary.tables["t"]["id"].to_pylist()) == (2, [4])
