import random
from datetime import UTC, date, datetime, timedelta

import pytest
from connectors.databases.database_support import load, table
from servers.databases import execute
from support import column, with_rejects

import rowmill as rm

FIRST = date(2024, 1, 1)


def one_at_a_time(versions, row):
    """The reference: apply a row, and give the number of its version, or None if refused."""
    own = versions.setdefault(row["name"], [])
    holding = [v for v in own if v["from"] <= row["day"] < (v["to"] or date.max)]
    late = any(v["from"] > row["day"] for v in own)
    agrees = bool(holding) and holding[0]["town"] == row["town"]
    if late:
        return holding[0]["n"] if agrees else None
    if not agrees:
        for each in holding:
            each["to"] = row["day"]
        own.append({"n": len(own) + 1, "town": row["town"], "from": row["day"], "to": None})
    for each in own:
        each["phone"] = row["phone"]
    return own[-1]["n"]


@pytest.mark.parametrize(("seed", "batch_rows"), [(1, 1000), (2, 45), (3, 7)])
def test_any_batches_give_what_one_row_at_a_time_would(database, seed, batch_rows):
    draw, versions = random.Random(seed), {}
    step = rm.WriteDimension(database, "people", "name", overwrite="phone", at="day", create=True)
    for start in (0, 20):
        given = [
            {
                "name": draw.choice("abcdefghijklmnopqrstuvwxyzAB"),
                "town": draw.choice(["Hull", "hull", "Hull ", "", None]),
                "phone": draw.choice([1, 2, None]),
                "day": FIRST + timedelta(start + n // 4 - draw.choice([0, 0, 0, 9])),
            }
            for n in range(60)
        ]
        expected = [one_at_a_time(versions, row) for row in given]
        kept, bad = load(rm.Rows(given) >> step, batch_rows=batch_rows)
        stored = {row[0]: row[1:] for row in table(database, "people")}
        assert [stored[row["version_id"]][3] for row in kept] == list(filter(None, expected))
        assert [stored[row["version_id"]][0] for row in kept] == [row["name"] for row in kept]
        assert len(bad) == expected.count(None)
        assert sorted(stored.values(), key=lambda row: (row[0], row[3])) == [
            (name, v["town"], v["phone"], v["n"], v["from"], v["to"])
            for name in sorted(versions)
            for v in versions[name]
        ]
    assert "has a later version of this key" in bad[0]["reason"]


def test_by_default_a_version_starts_with_the_run_and_a_repeat_changes_nothing(database):
    before = datetime.now(UTC).replace(microsecond=0)
    step = rm.WriteDimension(database, "people", "name", current="is_current", create=True)
    for town, number in [("Leeds", 1), ("Leeds", 1), ("Hull", 2), ("Hull", 2)]:
        kept, _ = load(rm.Rows(name=["ann"], town=[town]) >> step)
        assert kept == [{"name": "ann", "town": town, "version_id": number}]
    old, new = table(database, "people")
    assert before <= old[4] <= old[5] == new[4] <= datetime.now(UTC)
    assert (new[5], old[6], new[6]) == (None, False, True)


@pytest.mark.parametrize("count", [2, 40])
def test_a_table_of_ones_own_keeps_its_conventions(database, count):
    numbered = {
        "sqlite": "integer primary key",
        "duckdb": "integer default nextval('numbers')",
        "postgresql": "integer generated always as identity",
        "mariadb": "integer auto_increment primary key",
    }[database.partition(":")[0]]
    execute(
        database,
        *["create sequence numbers"] * database.startswith("duckdb"),
        f"create table dim (tk {numbered}, code integer, town varchar(9),"
        " since date, until date, active char(1))",
    )
    names = {"surrogate": "tk", "version": None, "valid_from": "since", "valid_to": "until"}
    step = rm.WriteDimension(
        database, "dim", "code", at="day", current="active", open_end="9999-12-31", **names
    )
    later, codes = date(2024, 6, 1), list(range(count))
    load(rm.Rows(code=codes, town=["Leeds"] * count, day=[FIRST] * count) >> step)
    kept, _ = load(rm.Rows(code=codes, town=["Hull"] * count, day=[later] * count) >> step)
    stored = {row[0]: row[1:] for row in table(database, "dim")}
    assert [stored.pop(row["tk"]) for row in kept] == [
        (code, "Hull", later, date(9999, 12, 31), "Y") for code in codes
    ]
    assert sorted(stored.values()) == [(code, "Leeds", FIRST, later, "N") for code in codes]


def test_a_refused_row_leaves_the_version_before_it_open(database):
    execute(
        database,
        "create table people (name varchar(9), age integer check (age >= 0),"
        " valid_from date, valid_to date)",
    )
    step = rm.WriteDimension(database, "people", "name", at="day", surrogate=None, version=None)
    days = [FIRST, date(2024, 2, 1), None, FIRST]
    kept, bad = load(rm.Rows(name=["ann", "ann", "ann", None], age=[3, -1, 4, 5], day=days) >> step)
    assert kept == [{"name": "ann", "age": 3, "day": FIRST}]
    assert [row["age"] for row in bad] == [-1, 4, 5]
    assert bad[1]["reason"] == "day is null, so the row has no time"
    assert table(database, "people") == [("ann", 3, FIRST, None)]


def test_facts_take_their_keys_from_the_dimension_in_the_same_transaction(database):
    sales = rm.Rows(name=["ann", "bo", "ann"], town=["Leeds", "York", "Hull"], amount=[1, 2, 3])
    keyed = sales >> rm.WriteDimension(database, "people", "name", columns="town", create=True)
    rm.run(
        keyed >> rm.WriteDatabase(database, "sales", columns=["version_id", "amount"], create=True)
    )
    joined = "select town from sales join people using (version_id) order by amount"
    assert column(rm.ReadDatabase(database, joined), "town") == ["Leeds", "York", "Hull"]


def test_a_preview_writes_nothing_and_has_no_keys(sqlite):
    step = rm.WriteDimension(sqlite, "people", "name", create=True)
    assert with_rejects(rm.Rows(name=["ann"]) >> step) == (
        [{"name": "ann", "version_id": None}],
        [],
    )
    assert execute(sqlite, "select name from sqlite_master") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "town"}, "`at` must be a date or a timestamp, but is text"),
        ({"columns": "town", "overwrite": "town"}, "town may be in only one of"),
        ({"version": "town"}, "give `version` another name"),
        ({"surrogate": "tk"}, "name the right one in `surrogate`"),
        ({"surrogate": "note"}, "`surrogate` needs a number, but note is TEXT"),
    ],
)
def test_the_check_finds_a_wrong_option(sqlite, options, message):
    names = "version_id, name, town, version, valid_from, valid_to, note TEXT"
    execute(sqlite, f"create table people ({names})")
    with pytest.raises(rm.CheckError, match=message):
        rm.check(
            rm.Rows(name=["a"], town=["b"])
            >> rm.WriteDimension(sqlite, "people", "name", **options)
        )
