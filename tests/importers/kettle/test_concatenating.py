import pytest
from importers.kettle.one_step import last_column, table
from kettle_files import fields, gaps, grid, step

COLUMNS = {"a": "String", "x": "Number", "b": "String"}
LINES = [' a;"', "1.5", "b"], ["", "", ""]
PLAIN = [{"name": name} for name in COLUMNS]


def concat(chosen, target="all", remove=False, **settings):
    own = {"targetFieldName": target, "removeSelectedFields": remove}
    settings = {"separator": ";", "enclosure": '"', "format": "DOS", **settings}
    return step("ConcatFields", fields=fields(*chosen), ConcatFields=own, **settings)


@pytest.mark.parametrize(
    ("chosen", "settings", "expected"),
    [
        (PLAIN, {}, [' a;";1.5;b', ";;"]),
        (PLAIN, {"separator": ""}, [' a;"1.5b', None]),
        (PLAIN, {"enclosure_fix_disabled": False}, ['" a;""";1.5;b', ";;"]),
        (
            [{"name": "x", "nullif": "-"}, {"name": "b", "nullif": "?"}],
            {"enclosure_forced": True},
            ['1.5;"b"', '-;"?"'],
        ),
        (
            [
                {"name": "a", "trim_type": "left", "length": 1},
                {"name": "x", "format": "0.00", "decimal": ",", "group": ".", "length": 9},
                {"name": "b", "length": 3},
            ],
            {},
            ["a;1,50;b  ", ";;"],
        ),
        (
            [{"name": "x", "format": "0.00"}, {"name": "b", "length": 3}],
            {"file": {"fast_dump": True}, "enclosure_forced": True},
            ['"1.5";"b"', '"";""'],
        ),
    ],
)
def test_fields_are_joined_as_a_line_of_a_file_is(source, chosen, settings, expected):
    assert last_column(*source(COLUMNS, *LINES), concat(chosen, **settings)) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ['a;";1.5', ";"]),
        ({"force_enclosure": True}, ['"a;"";"1.5"', '"";""']),
        ({"force_enclosure": True, "skip_value_empty": True}, ['"a;"";"1.5"', None]),
    ],
)
def test_hop_only_trims_and_encloses(settings, expected):
    chosen = [{"name": "a", "trim_type": "both", "length": 1}, {"name": "x", "format": "0.00"}]
    assert last_column(grid(COLUMNS, *LINES), concat(chosen, **settings), hop=True) == expected


def test_the_result_may_take_the_name_of_a_field_that_is_removed(source):
    joined = concat(PLAIN[:2], target="a", remove=True)
    assert table(*source(COLUMNS, "p2q"), joined) == [("b", "a"), ("q", "p;2.0")]


def test_with_no_fields_chosen_all_are_joined():
    assert table(grid(COLUMNS, "p2q"), concat([], remove=True)) == [("all",), ("p;2.0;q",)]


def test_a_header_is_a_gap():
    assert gaps(grid(COLUMNS), concat(PLAIN, header=True)) == [
        "the setting header is not supported"
    ]
