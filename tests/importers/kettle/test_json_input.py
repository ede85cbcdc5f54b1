import json
from datetime import datetime
from decimal import Decimal

import pytest
from kettle_files import fields, gaps, grid, step, through
from support import write

import rowmill as rm

SHOP = json.dumps({"name": "S", "items": [{"id": 1, "tag": "a"}, {"id": 2}, {}]})


def reader(wanted, **settings):
    described = [
        {"name": name, "type": "String", **({"path": it} if isinstance(it, str) else it)}
        for name, it in wanted.items()
    ]
    own = {"IsInFields": True, "valueField": "doc", "removeSourceField": True}
    own |= {"ignoreMissingPath": True, "fields": fields(*described)}
    return step("JsonInput", **own | settings)


def values(document, wanted, **settings):
    found = through(grid({"doc": "String"}, [document]), reader(wanted, **settings))
    return [tuple(row.values()) for row in found]


@pytest.mark.parametrize(
    ("wanted", "settings", "expected"),
    [
        ({"a": "name", "b": "$.none.x", "c": "items[0]"}, {}, [("S", None, '{"id":1,"tag":"a"}')]),
        ({"id": "$.items[*].id", "tag": "$..items.[*].tag"}, {}, [("1", "a"), ("2", None)]),
        ({"id": "$.items[*].id"}, {"includeNulls": True}, [("1",), ("2",), (None,)]),
        ({"id": "$..id", "tag": {"path": "$..tag", "repeat": True}}, {}, [("1", "a"), ("2", "a")]),
        ({"a b": "$..id"}, {"limit": 1, "rownum": True, "rownum_field": "n"}, [("1", 1)]),
        ({"id": "$.none[*]"}, {}, [(None,)]),
        ({"doc": "$.name"}, {}, [("S",)]),
    ],
)
def test_the_lists_that_paths_find_stand_side_by_side(wanted, settings, expected):
    assert values(SHOP, wanted, **settings) == expected


@pytest.mark.parametrize(
    ("wanted", "settings", "cause"),
    [
        ({"a": "$.name", "b": "$.items[*].id"}, {}, "different numbers"),
        ({"a": "$..id", "b": "$.items[*].tag"}, {"defaultPathLeafToNull": False}, "different"),
        ({"a": "$.none"}, {"ignoreMissingPath": False}, "finds nothing"),
    ],
)
def test_lists_that_do_not_match_are_errors(wanted, settings, cause):
    with pytest.raises(rm.RunError, match=cause):
        values(SHOP, wanted, **settings)


@pytest.mark.parametrize(
    ("given", "field", "expected"),
    [
        ("1.50", {}, "1.5"),
        ('""', {}, None),
        ('" a "', {"trim_type": "both"}, "a"),
        ("12345678.5", {"type": "Number"}, 12345678.5),
        ("12345678.0", {"type": "Integer"}, 12345678),
        ("199.5", {"type": "BigNumber", "decimal": ",", "group": "."}, Decimal("199.5")),
        ('"1.199,5"', {"type": "Number", "decimal": ",", "group": "."}, 1199.5),
        ("true", {"type": "Boolean"}, True),
        ('"02/01/24"', {"type": "Date", "format": "dd/MM/yy"}, datetime(2024, 1, 2)),
    ],
)
def test_values_get_their_types(given, field, expected):
    assert values(f'{{"v": {given}}}', {"v": {"path": "v", **field}}) == [(expected,)]


@pytest.mark.parametrize("document", ["", "<html>Not found</html>"])
def test_null_and_plain_text_have_no_members(document):
    assert values(document, {"v": "v"}) == [(None,)]


def test_an_error_hop_gets_the_row_as_it_came():
    rows = grid({"doc": "String"}, ['{"v": 1}'], ['{"v":'], ['{"v": "x"}'])
    steps = rows, reader({"v": {"path": "v", "type": "Integer"}}), step("Dummy", "bad")
    found = through(*steps, hops=[("grid", "JsonInput")], errors=[("JsonInput", "bad")])
    assert [(row["doc"], row["code"]) for row in found] == [
        ('{"v":', "JsonInput001"),
        ('{"v": "x"}', "JsonInput001"),
    ]


def test_files_are_read_and_an_empty_one_is_an_error_unless_ignored():
    write("in/a.json", SHOP), write("in/b.json", "")
    listed = {"IsInFields": False, "file": {"name": "in", "filemask": r".*\.json"}}
    ignoring = reader({"v": "name"}, IsIgnoreEmptyFile=True, shortFileFieldName="f", **listed)
    assert through(ignoring) == [{"v": "S", "f": "a.json"}]
    with pytest.raises(rm.RunError, match="the file is empty"):
        through(reader({"v": "name"}, **listed))


def test_a_field_may_name_a_file_with_a_variable():
    write("in/a.json", SHOP)
    steps = grid({"doc": "String", "n": "Integer"}, ["${DIR}/a.json", "1"])
    found = through(steps, reader({"v": "name"}, IsAFile=True), params={"DIR": "in"})
    assert found == [{"n": 1, "v": "S"}]


def test_a_field_may_hold_a_url(web):
    assert values(web(lambda _: {"v": 1}).url, {"v": "v"}, readurl=True) == [("1",)]


def test_a_path_that_is_not_understood_is_a_gap():
    assert "concat()" in gaps(grid({"doc": "String"}), reader({"v": "$.a.concat()"}))[0]
