import os
import socket
from datetime import datetime, timedelta
from ipaddress import IPv4Address
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from importers.kettle.one_step import table, texts
from kettle_files import fields, gaps, ktr, rows_of, step, through, translated

import rowmill as rm
from rowmill.model.expression import Bindings
from rowmill.model.structure import value_of


def variables(*each, **more):
    return step("GetVariable", fields=fields(*each), **more)


def typed(kind, *codes):
    return step(kind, fields=fields(*({"name": code, "type": code} for code in codes)))


def test_variables_are_read_as_their_types_in_one_row():
    got = variables(
        {"name": "path", "variable": "${dir}/%%file%%"},
        {"name": "blank", "variable": "${none}", "type": "String"},
        {"name": "unset", "variable": "${unset}", "type": "String"},
        {"name": "n", "variable": " ${n}", "type": "Integer", "trim_type": "both"},
        {"name": "n", "variable": " ${n} ", "type": "String", "trim_type": "left"},
        {"name": "day", "variable": "${day}", "type": "Date", "format": "dd.MM.yyyy"},
        {"name": "no day", "variable": "${none}", "type": "Date"},
    )
    params = {"dir": "in", "file": "a.csv", "none": "", "n": "42", "day": "02.03.2024"}
    assert table(got, params=params) == [
        ("path", "blank", "unset", "n", "n_1", "day", "no day"),
        ("in/a.csv", None, "${unset}", 42, "42 ", datetime(2024, 3, 2), None),
    ]


def test_each_incoming_row_gets_the_value_of_this_run():
    path = ktr(texts("x", "y"), variables({"name": "v", "variable": "${V}"}))
    assert rows_of(path, V="7") == [{"a": "x", "v": "7"}, {"a": "y", "v": "7"}]


def test_a_variable_that_does_not_fit_its_type_fails_the_run():
    with pytest.raises(rm.RunError):
        through(variables({"name": "n", "variable": "${unset}", "type": "Integer"}))


def test_a_step_whose_only_hop_is_disabled_gives_one_row():
    steps = texts("x", "y"), variables({"name": "v", "variable": "1"}), step("Dummy")
    hops = [("grid", "GetVariable", False), ("GetVariable", "Dummy")]
    assert through(*steps, hops=hops) == [{"v": "1"}]


def test_copies_are_a_gap_only_where_each_would_give_a_row():
    got = variables({"name": "v", "variable": "1"}, copies=2)
    assert gaps(got)
    assert not gaps(texts("x"), got)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("system date (fixed)", "2024-03-31 01:30:00.123"),
        ("yesterday start", "2024-03-30"),
        ("today end", "2024-03-31 23:59:59.999"),
        ("tomorrow start", "2024-04-01"),
        ("last month end", "2024-02-29 23:59:59.999"),
        ("next month end", "2024-04-30 23:59:59.999"),
        ("this week start", "2024-03-31"),
        ("last week end us", "2024-03-30 23:59:59.999"),
        ("next week open end", "2024-04-12 23:59:59.999"),
        ("prev quarter start", "2023-10-01"),
        ("next year end", "2025-12-31 23:59:59.999"),
    ],
)
def test_periods_are_those_of_the_local_day(code, expected):
    derived = translated(ktr(typed("SystemInfo", code))).content["flow"][-1]["derive"]
    now = datetime.fromisoformat("2024-03-30 16:30:00.123456Z")
    bindings = Bindings({"user.timezone": "Asia/Tokyo"}, now=now)
    assert value_of(derived[code], bindings) == datetime.fromisoformat(expected)


def test_the_variable_date_is_the_time_at_which_a_row_arrives():
    info = typed("SystemInfo", "system date (fixed)", "system date (variable)")
    [row] = rows_of(ktr(texts("x"), info), **{"user.timezone": "Asia/Tokyo"})
    _, start, arrival = row.values()
    now = datetime.now(ZoneInfo("Asia/Tokyo")).replace(tzinfo=None)
    assert now - timedelta(minutes=1) < start < arrival <= now


def test_the_run_tells_of_its_arguments_file_and_process():
    codes = ["command line argument 2", "command line argument 3", "transformation name"]
    codes += ["transformation file name", "Hostname", "Current PID", "copy of step", "IP address"]
    [row] = rows_of(ktr(typed("SystemInfo", *codes)), argument_2="b")
    *known, address = row.values()
    file = str(Path("flow.ktr").resolve())
    assert known == ["b", None, "flow", file, socket.gethostname(), os.getpid(), 0]
    assert IPv4Address(address)


def test_information_that_only_kettle_has_is_a_gap():
    assert gaps(typed("SystemInfo", "batch ID")) == ["the information 'batch id' is not supported"]


def test_random_values_differ_from_row_to_row_and_have_their_forms():
    digests = ["md5", "sha1", "sha256", "sha384", "sha512"]
    kinds = ["number", "integer", "string", "uuid4", *(f"machmac{each}" for each in digests)]
    random = typed("RandomValue", *(f"random {kind}" for kind in kinds))
    _, *columns = zip(*table(texts(*"x" * 40), random)[1:], strict=True)
    numbers, integers, strings, *others = columns
    assert all(len(set(column)) == 40 for column in columns)
    assert 0 <= min(numbers) < max(numbers) < 1
    assert -(2**31) <= min(integers) < 0 < max(integers) < 2**31
    assert all(int(each, 32) < 2**63 for each in strings)
    assert [len(column[0]) for column in others] == [36, 32, 40, 64, 96, 128]


def seeded(seed, **more):
    kinds = ("string", "uuid", "number", "integer")
    return typed("RandomValue", *(f"random {kind}" for kind in kinds)) | {"seed": seed, **more}


def test_a_seed_gives_the_values_that_java_does():
    many = step("RowGenerator", limit=3000)
    rows = table(many, seeded("${SEED}"), params={"SEED": "-7"}, hop=True)[1:]
    assert [(text, *numbers) for text, _, *numbers in (rows[0], rows[1], rows[-1])] == [
        ("49p9ahfjch2s3", 0.6731811902798038, -2055186340),
        ("2av19rrd19c9u", 0.31556721159435286, 850949889),
        ("1v4nnikdktjgc", 0.008778605145696061, 1092456214),
    ]


def test_a_seed_that_is_no_whole_number_is_zero():
    assert table(seeded("1.5"), hop=True)[1][2:] == (0.24053641567148587, -1557280266)


def test_copies_that_would_each_start_from_the_seed_are_a_gap():
    assert "each of its copies" in gaps(texts("x"), seeded("1", copies=2))[0]
