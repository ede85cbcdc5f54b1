import pytest
from importers.kettle.set_files import meeting, side
from kettle_files import step

ROW = {"id": "Integer", "v": "String", "note": "String"}
either = pytest.mark.parametrize("known", [True, False])


def merging(**more):
    compared = {"keys": {"key": "id"}, "values": {"value": "v"}, "flag_field": "flag"}
    return step("MergeRows", reference="old", compare="new", **compared, **more)


@either
def test_rows_come_in_the_order_of_their_keys_and_repeats_pair_off(known):
    old = side("old", ROW, "1ao", "2bo", "3co", "3do", known=known)
    new = side("new", ROW, "0xn", "2bn", "3yn", known=known)
    assert meeting(merging(), old, new) == [
        ("id", "v", "note", "flag"),
        (0, "x", "n", "new"),
        (1, "a", "o", "deleted"),
        (2, "b", "n", "identical"),
        (3, "y", "n", "changed"),
        (3, "d", "o", "deleted"),
    ]


@either
def test_differences_and_fields_of_either_side_are_added(known):
    passed = [
        {"sourceField": "note", "renameTo": name, "referenceField": name == "was"}
        for name in ("is", "was")
    ]
    merge = merging(**{"diff-field": "diff", "passthrough-fields": {"passthrough-field": passed}})
    sides = side("old", ROW, "1ao", "2bo", known=known), side("new", ROW, "1/n", known=known)
    assert [row[3:] for row in meeting(merge, *sides)] == [
        ("diff", "flag", "is", "was"),
        (r'{"changes":[{"v":{"from":"a","to":"\/"}}]}', "changed", "n", "o"),
        ('{"changes":[]}', "deleted", None, "o"),
    ]


@either
def test_aligned_layouts_have_the_fields_of_both(known):
    old = side("old", ROW, "1ao", "2bo", known=known)
    new = side("new", {"more": "String", "v": "String", "id": "Integer"}, "ma1", known=known)
    assert meeting(merging(align_input_layouts=True), old, new) == [
        ("id", "v", "note", "more", "flag"),
        (1, "a", None, "m", "identical"),
        (2, "b", "o", None, "deleted"),
    ]
