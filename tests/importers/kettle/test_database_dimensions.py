from datetime import datetime

import pytest
from connectors.databases.database_support import table
from importers.kettle.database_files import db, run
from kettle_files import grid
from servers.databases import execute

FIRST, LAST = datetime(1900, 1, 1), datetime(2199, 12, 31, 23, 59, 59, 999_000)
PEOPLE = {"who": "String", "town": "String", "phone": "String", "age": "Integer", "at": "Date"}


def day(number):
    return f"2024/01/0{number} 00:00:00.000"


def dimension(update, *fields):
    given = {
        "key": {"name": "who", "lookup": "name"},
        "date": {"name": "at", "from": "date_from", "to": "date_to"},
        "field": [{"name": name, "lookup": name, "update": how} for name, how in fields],
        "return": {"name": "tk", "rename": "k", "creation_method": "tablemax", "version": "v"},
    }
    return db("DimensionLookup", table="t", update=update, fields=given, min_year=1900)


def test_a_dimension_is_kept_and_looked_up_as_in_kettle(database):
    time = "datetime(3)" if database.startswith("mariadb") else "timestamp"
    execute(
        database,
        f"create table t (tk int, v int, date_from {time}, date_to {time}, name text, town text,"
        f" phone text, age int, latest char(1), changed {time})",
    )
    roles = {"town": "Insert", "phone": "Punch through", "age": "Update"}
    keeping = dimension(True, *roles.items(), ("latest", "LastVersion"), ("changed", "DateUpdated"))
    moves = [["ann", "Leeds", "1", 30, day(1)], ["ann", "Hull", "1", 31, day(3)]]
    moves += [["ann", "Hull", "2", 32, day(4)]]
    assert [row[-1] for row in run(database, grid(PEOPLE, *moves), keeping)] == [1, 2, 2]
    moved = datetime(2024, 1, 3)
    assert [(*row[:-1], bool(row[-1])) for row in table(database)] == [
        (0, 1, *[None] * 7, False),
        (1, 1, FIRST, moved, "ann", "Leeds", "2", 30, "N", True),
        (2, 2, moved, LAST, "ann", "Hull", "2", 32, "Y", True),
    ]
    asked = grid({"who": "String", "at": "Date"}, ["ann", day(2)], ["ann", day(3)], ["zed", day(3)])
    found = run(database, asked, dimension(False, ("town", "String")))
    assert [row[2:] for row in found] == [(1, "Leeds"), (2, "Hull"), (0, None)]


def combination(method, **more):
    given = {
        "key": [{"name": "a", "lookup": "x"}, {"name": "b", "lookup": "b"}],
        "return": {"name": "tk", "creation_method": method},
    }
    return db("CombinationLookup", table="t", fields=given, replace=True, **more)


ROWS = grid({"a": "String", "b": "Integer"}, ["p", None], ["q", 1], ["p", None], ["p", 1])


def test_combinations_are_numbered_in_order_and_null_matches_null(database):
    execute(database, "create table t (tk int, x text, b int, day date)")
    execute(database, "insert into t values (5, 'q', 1, null)")
    numbering = combination("tablemax", last_update_field="day")
    assert run(database, ROWS, numbering) == [(6,), (5,), (6,), (7,)]
    assert [(*row[:3], bool(row[3])) for row in table(database)][1] == (6, "p", None, True)


@pytest.mark.parametrize(("method", "first"), [("autoinc", 1), ("sequence", 50)])
def test_the_database_may_number_combinations(postgres, method, first):
    execute(postgres, "create table t (tk serial, x text, b int)", "create sequence s start 50")
    found = run(postgres, ROWS, combination(method, sequence="S"))
    assert found == [(first + n,) for n in (0, 1, 0, 2)]
