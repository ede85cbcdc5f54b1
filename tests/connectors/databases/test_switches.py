"""The options of a connection that change how its values are read."""

from datetime import UTC, datetime

import pytest
from servers.databases import execute
from support import rows

import rowmill as rm
from rowmill.model import session

NOON = datetime(2024, 7, 1, 12)


def having(url, **options):
    return {"url": url, "options": options}


@pytest.fixture(params=[False, True], ids=["reads", "writes"])
def read(request):
    def rows_of(connection, query):
        source = rm.ReadDatabase(connection, query, writes=request.param)
        return rm.run(source >> rm.WriteMemory("kept")).tables["kept"].to_pylist()

    return rows_of


@pytest.fixture(params=["postgres", "mariadb"])
def in_kolkata(request, monkeypatch):
    """A database whose sessions are 5:30 ahead, and SQL for the seconds since 1970 of `at`."""
    url = request.getfixturevalue(request.param)
    if request.param == "postgres":
        monkeypatch.setattr(session, "own_zone", lambda: "Asia/Kolkata")
        execute(url, "create table t (at timestamptz)")
        return having(url, local_time=True), "extract(epoch from at)"
    execute(url, "create table t (at timestamp)")
    opening = "set time_zone = '+05:30'"
    return having(url, local_time=True, init_command=opening), "unix_timestamp(at)"


def test_in_local_time_a_column_with_a_zone_holds_what_the_clock_shows(in_kolkata, read):
    connection, seconds = in_kolkata
    rm.run(rm.Rows(at=[NOON]) >> rm.WriteDatabase(connection, "t"))
    query = f"select at, {seconds} % 86400 as utc, extract(hour from at) as clock from t"
    assert read(connection, query) == [{"at": NOON, "utc": 23400, "clock": 12}]
    lookup = rm.LookupDatabase(connection, table="t", key="at", found_into="found")
    assert rows(rm.Rows(at=[NOON]) >> lookup) == [{"at": NOON, "found": True}]


def test_in_local_time_a_value_with_a_zone_is_refused(in_kolkata):
    writing = rm.WriteDatabase(in_kolkata[0], "t", strict=False)
    with pytest.raises(rm.CheckError, match="keeps local time"):
        rm.check(rm.Rows(at=[NOON.replace(tzinfo=UTC)]) >> writing)


def test_flags_may_be_booleans_and_zero_dates_null(mariadb, read):
    execute(
        mariadb,
        "create table t (a tinyint(1), b bit(1), c tinyint, d date, e timestamp)",
        "insert into t values (2, 0, 2, '0000-00-00', 0)",
    )
    connection = having(mariadb, booleans=True, null_zero_dates=True)
    found = read(connection, "select * from t")
    assert found == [{"a": True, "b": False, "c": 2, "d": None, "e": None}]


@pytest.mark.parametrize(("is_on", "stored"), [(False, 0), (True, 1)])
def test_a_zero_may_stand_for_the_next_number(mariadb, read, is_on, stored):
    execute(mariadb, "create table t (id int auto_increment primary key)")
    rm.run(rm.Rows(id=[0]) >> rm.WriteDatabase(having(mariadb, number_zeros=is_on), "t"))
    assert read(mariadb, "select id from t") == [{"id": stored}]


def test_a_switch_is_true_or_false():
    with pytest.raises(rm.CheckError, match="local_time is true or false"):
        rows(rm.ReadDatabase(having("sqlite:///a.db", local_time="no"), "select 1"))
