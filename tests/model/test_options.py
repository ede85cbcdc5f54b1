from datetime import date

import pytest

import rowmill as rm
from rowmill.model.options import descriptions


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: rm.Limit(-1), "count: it should be greater than or equal to 0, not -1"),
        (lambda: rm.Limit([1]), "count: it should be an integer, not a list"),
        (lambda: rm.Limit("x" * 99), f"count: it should be an integer, not '{'x' * 56}..."),
        (
            lambda: rm.Lookup("a", "b", missing="lose"),
            "missing: it should be 'keep', 'drop' or 'reject', not 'lose'",
        ),
        (lambda: rm.ReadCsv("a", encoding="utf9"), "encoding: Python has no encoding 'utf9'"),
        (lambda: rm.ReadCsv("a", encoding="hex"), "encoding: Python has no encoding 'hex'"),
        (lambda: rm.ReadCsv(None), "path: it should be a path, not None"),
        (
            lambda: rm.Cast(a={"type": "date", "formt": "%d"}),
            "no option 'formt'; did you mean 'format'?",
        ),
        (lambda: rm.Cast(a={"format": "%d"}), "the option columns.a.type is missing"),
        (
            lambda: rm.Derive(a=date(2024, 2, 29)),
            "columns.a: in SQL a date is written date '2024-02-29'",
        ),
        (
            lambda: rm.Replace("a", date(2024, 2, 29)),
            "find: it should be text, not 2024-02-29; put quotes around it",
        ),
    ],
)
def test_a_wrong_option_is_explained(make, cause):
    with pytest.raises(rm.CheckError) as caught:
        make()
    assert caught.value.cause == cause


def test_a_single_name_stands_for_a_list():
    assert rm.Unique("a").options() == rm.Unique(["a"]).options() == {"key": ["a"]}


def test_descriptions_come_from_the_docstrings_under_attributes():
    assert descriptions(rm.Connection)["user"] == "The name to log in with."
