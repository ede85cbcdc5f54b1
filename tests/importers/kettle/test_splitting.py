from datetime import datetime

import pytest
from importers.kettle.one_step import last_column, table, texts
from kettle_files import fields, gaps, ktr, rows_of, step
from support import write


def named(*each):
    return fields(*(one if isinstance(one, dict) else {"name": one} for one in each))


def splitter(*each, **settings):
    return step("FieldSplitter", splitfield="a", delimiter=",", fields=named(*each), **settings)


def to_rows(**settings):
    return step(
        "SplitFieldToRows3", **{"splitfield": "a", "delimiter": ".", "newfield": "b", **settings}
    )


def regex(pattern, *groups, **settings):
    settings = {"resultfieldname": "ok", "allowcapturegroups": bool(groups), **settings}
    return step("RegexEval", script=pattern, matcher="a", fields=named(*groups), **settings)


def test_parts_take_the_place_of_their_field(source):
    rows = source(dict.fromkeys("xaz", "String"), ["x", "p, 7,surplus", "z"], ["x", " ", "z"])
    assert table(*rows, splitter("a", {"name": "n", "type": "Integer", "trimtype": "both"})) == [
        ("x", "a", "n", "z"),
        ("x", "p", 7, "z"),
        ("x", None, None, "z"),
    ]


def test_a_part_may_stand_for_null_and_null_for_a_value():
    parts = {"name": "p", "nullif": "n/a"}, {"name": "q", "ifnull": "?", "trimtype": "left"}
    _, *rows = table(texts("N/A , x", " ,  ", "p"), splitter(*parts))
    assert rows == [(None, "x"), (" ", "?"), ("p", "?")]


def test_parts_are_found_by_their_marks():
    parts = {"name": "p", "id": "p=", "idrem": True}, {"name": "q", "id": "q"}
    assert table(texts("q=2,p=1,p=3", "r"), splitter(*parts))[1:] == [("1", "q=2"), (None, None)]


@pytest.mark.parametrize(("removes", "first"), [("false", '"x,y"'), ("true", "x,y")])
def test_an_enclosed_delimiter_splits_nothing(removes, first):
    write("kettle.properties", f"KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE={removes}")
    assert table(texts('"x,y",z'), splitter("p", "q", enclosure='"'))[1] == (first, "z")


def test_hop_may_escape_a_delimiter_and_keep_the_field():
    split = splitter("p", "q", escape_string="\\", keep_split_field=True)
    assert table(texts(r"x\,y,z"), split, hop=True)[1] == (r"x\,y,z", "x,y", "z")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["x", '"y', 'z"', None, None]),
        ({"delimiter": '[."]+', "delimiter_is_regex": True}, ["x", "y", "z", None, None]),
        ({"enclosure": '"'}, ["x", "y.z", None, None]),
        ({"rownum": True, "rownum_field": "n", "resetrownumber": True}, [1, 2, 3, 4, 1]),
        ({"rownum": True, "rownum_field": "n"}, [1, 2, 3, 4, 5]),
    ],
)
def test_each_item_gives_a_row_and_so_does_null(settings, expected):
    assert last_column(texts('x."y.z".', ""), to_rows(**settings)) == expected


def test_items_follow_the_fields_of_their_row(source):
    split = to_rows(rownum=True, rownum_field="n", resetrownumber=True)
    assert table(*source({"a": "String"}, ["x."]), split) == [
        ("a", "b", "n"),
        ("x.", "x", 1),
        ("x.", None, 2),
    ]


@pytest.mark.parametrize(
    ("pattern", "settings", "expected"),
    [
        ("a", {}, [True, False, False]),
        ("A . ?b? # a remark", {"caseinsensitive": True, "comment": True}, [True, False, False]),
        ("a.${b}", {"dotall": True, "usevar": True}, [False, True, False]),
    ],
)
def test_a_pattern_must_match_the_whole_value(pattern, settings, expected):
    matched = regex(pattern, **settings)
    assert last_column(texts("a", "a\nb", ""), matched, params={"b": "b"}) == expected


def test_groups_become_fields_of_their_types(source):
    groups = {"name": "day", "type": "Date", "format": "yyyy"}, {"name": "a", "ifnull": "?"}
    rows = source({"a": "String"}, ["2024-x"], ["no"], [""])
    assert table(*rows, regex(r"(\d+)-(.)", *groups)) == [
        ("a", "ok", "day", "a_1"),
        ("2024-x", True, datetime(2024, 1, 1), "x"),
        ("no", False, None, "?"),
        (None, False, None, None),
    ]


def test_many_groups_come_from_one_match():
    _, *rows = table(texts("1234", "no"), regex("(.)(.)(x)?(.)(.)", *"pqrst"))
    assert rows == [("1234", True, "1", "2", None, "3", "4"), ("no", False, *[None] * 5)]


def test_a_replaced_field_keeps_its_value_where_nothing_matches(source):
    replaced = regex("(.)-(.)", "a", "b", replacefields=True, resultfieldname="")
    rows = source({"a": "String"}, ["x-y"], ["no"])
    assert table(*rows, replaced) == [("a", "b"), ("x", "y"), ("no", None)]


def test_a_group_that_does_not_fit_its_type_goes_down_the_error_hop():
    steps = texts("1", "x"), regex("(.)", {"name": "n", "type": "Integer"}), step("Dummy")
    path = ktr(*steps, hops=[("grid", "RegexEval")], errors=[("RegexEval", "Dummy")])
    assert rows_of(path, "RegexEval") == [{"a": "1", "ok": True, "n": 1}]
    assert [(row["a"], row["code"]) for row in rows_of(path, "Dummy")] == [("x", "REGEX001")]


def test_canonical_equivalence_is_a_gap():
    assert gaps(texts(), regex("a", canoneq=True)) == ["the setting canoneq is not supported"]
