import pytest
from steps.outcomes import kept, reasons, refusal, values

import rowmill as rm

NUMBERS = rm.Rows(n=[5, None, 0, 50, 500])


@pytest.mark.parametrize(
    ("condition", "passed", "others"),
    [
        ("n > 10", [50, 500], [5, None, 0]),
        ("n is null", [None], [5, 0, 50, 500]),
        ("n <> 0 and 100 // n = 2", [50], [5, None, 0, 500]),
        (None, [], [5, None, 0, 50, 500]),
    ],
)
def test_filter_sends_each_row_one_way_or_the_other(condition, passed, others):
    filtered = NUMBERS >> rm.Filter(condition)
    assert (values(filtered, "n"), values(filtered.otherwise, "n")) == (passed, others)


def test_a_row_on_which_a_condition_fails_is_on_neither_side():
    filtered = NUMBERS >> rm.Filter("100 // n > 1")
    assert values(filtered >> rm.Union([filtered.otherwise, filtered.rejects]), "n") == [
        *(5, 50),
        *(None, 500),
        0,
    ]


@pytest.mark.parametrize("step", [rm.Filter("n"), rm.Switch(a="n"), rm.Validate(a="n")], ids=repr)
def test_a_condition_must_be_true_or_false(step):
    assert refusal(NUMBERS >> step) == "a condition must be true or false, but this is integer: n"


@pytest.mark.parametrize(
    ("port", "expected"), [("large", [500]), ("not small", [50]), ("main", [5, None, 0])]
)
def test_switch_sends_a_row_to_its_first_true_case(port, expected):
    switched = NUMBERS >> rm.Switch({"large": "n > 100", "not small": "n > 10"})
    assert values(switched[port], "n") == expected


def test_switch_does_not_try_later_cases_on_a_row_that_is_taken():
    switched = NUMBERS >> rm.Switch(zero="n = 0", divides="100 % n = 0")
    assert values(switched.divides, "n") == [5, 50]


@pytest.mark.parametrize("name", ["main", "rejects", "a.b", ""])
def test_switch_refuses_names_that_no_case_can_have(name):
    with pytest.raises(rm.CheckError, match="be named"):
        rm.Switch({name: "true"})


def test_validate_gives_every_reason_that_applies():
    checked = NUMBERS >> rm.Validate({"it's small": "n > 10", "odd": "n % 2 = 0"})
    assert kept(checked) == [(50,), (500,)]
    assert reasons(checked) == [(1, "it's small; odd"), (2, "it's small; odd"), (3, "it's small")]


def test_validate_with_no_rules_passes_every_row():
    assert values(NUMBERS >> rm.Validate(), "n") == [5, None, 0, 50, 500]


def test_a_rule_needs_a_reason():
    with pytest.raises(rm.CheckError, match="at least 1 character"):
        rm.Validate({"": "false"})
