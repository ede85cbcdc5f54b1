from decimal import Decimal

import pytest
from servers.databases import execute
from support import rows

import rowmill as rm


def kept(stream):
    return rm.run(stream >> rm.WriteMemory("kept")).tables["kept"].to_pylist()


def test_a_statement_that_writes_runs_once_and_not_in_a_check(database):
    execute(database, "create table t (n int)")
    inserting = rm.ReadDatabase(database, "insert into t values (4) returning n", writes=True)
    rm.check(inserting >> rm.WriteCsv("out.csv"))
    assert kept(inserting) == [{"n": 4}]
    assert execute(database, "select n from t") == [(4,)]


def test_a_procedure_takes_arguments_and_gives_its_rows(mariadb):
    execute(mariadb, "create procedure half(n int) select n / 2 as x, null as x union select 0, 0")
    calling = rm.ReadDatabase(
        mariadb, "call half(?)", arguments=rm.Rows(n=[5]), writes=True, limit=1
    )
    assert kept(calling) == [{"x": Decimal("2.5"), "x_2": None}]


def test_a_preview_still_only_reads(postgres):
    execute(postgres, "create sequence ids")
    assert rows(rm.ReadDatabase(postgres, "select 1 as n", writes=True)) == [{"n": 1}]
    with pytest.raises(rm.RunError, match="read-only"):
        rows(rm.ReadDatabase(postgres, "select nextval('ids')", writes=True))
