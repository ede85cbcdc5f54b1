import pytest
from importers.kettle.set_files import meeting, side
from kettle_files import step

PRICES = {"id": "String", "price": "Integer"}


def looking_up(*values):
    key = {"name": "id", "field": "id"}
    return step("StreamLookup", **{"from": "table"}, lookup={"key": key, "value": list(values)})


@pytest.mark.parametrize("known", [True, False])
def test_the_last_row_of_a_key_counts_and_a_default_is_only_for_no_match(known):
    table = side("table", PRICES, "a1", "a2", ("b", None), (None, "3"), known=known)
    rows = side("rows", {"id": "String"}, "a", "b", "c", [None], known=known)
    lookup = looking_up({"name": "price", "default": "-1", "type": "Integer"})
    assert meeting(lookup, rows, table)[1:] == [("a", 2), ("b", None), ("c", -1), (None, 3)]


@pytest.mark.parametrize("known", [True, False])
def test_a_name_that_is_taken_gets_a_number(known):
    sides = side("rows", PRICES, "a1", known=known), side("table", PRICES, "a2", known=known)
    lookup = looking_up({"name": "price"}, {"name": "price", "rename": "cost"}, {"name": "id"})
    assert meeting(lookup, *sides) == [
        ("id", "price", "price_1", "cost", "id_1"),
        ("a", 1, 2, 2, "a"),
    ]


@pytest.mark.parametrize("known", ["rows table", "rows", "table", ""])
@pytest.mark.parametrize(
    ("own", "key", "theirs"), [("Integer", "7", "String"), ("String", "07", "Integer")]
)
def test_a_key_takes_the_type_of_the_tables(own, key, theirs, known):
    rows = side("rows", {"id": {"type": own, "length": 5}}, [key], known="rows" in known)
    table = side("table", {"id": theirs, "price": "Integer"}, "71", known="table" in known)
    assert meeting(looking_up({"name": "price"}), rows, table)[1][1] == 1


@pytest.mark.parametrize(
    ("kind", "default", "expected"),
    [
        ("String", "it's ${x}", "it's ${x}"),
        ("Number", "1.5", 1.5),
        ("Integer", "1.5", None),
        ("Boolean", None, False),
        ("Date", "2020-01-31", None),
    ],
)
def test_a_default_that_is_not_of_its_type_is_null(kind, default, expected):
    sides = side("rows", {"id": "String"}, "a"), side("table", {"id": "String", "v": kind})
    lookup = looking_up({"name": "v", "default": default, "type": kind})
    assert meeting(lookup, *sides)[1] == ("a", expected)
