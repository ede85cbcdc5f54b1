import re

import pytest
from java_expressions import THROWS, answer, answers

ROWS = {"int i": [0] * 300}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("Numeric.random(-1, 1)", {-1, 0, 1}),
        ("new java.util.Random().nextInt(3)", {0, 1, 2}),
        ('"ab".substring(Numeric.random(0, 2))', {"ab", "b", ""}),
        ("Numeric.random(1, 0)", {THROWS}),
    ],
)
def test_a_random_number_reaches_both_ends_and_is_drawn_once(code, expected):
    assert {*answers(code, ROWS)} == expected


@pytest.mark.parametrize(
    ("code", "shape"),
    [
        ("TalendString.getAsciiRandomString(6)", "[A-Za-z0-9]{6}"),
        ("StringHandling.UPCASE(TalendDataGenerator.getFirstName())", "[A-Z]+"),
        ("TalendDataGenerator.getLastName()", "[A-Z][a-z]+"),
        ("TalendDataGenerator.getUsStreet()", r"\w+ \w+"),
        ("TalendDataGenerator.getUsCity()", r"\w+( \w+)?"),
        ("TalendDataGenerator.getUsState()", r"[A-Z][a-z]+( \w+)?"),
        ("TalendDataGenerator.getUsStateId()", "[A-Z]{2}"),
        ('"" + java.util.UUID.randomUUID()', r"\w{8}-\w{4}-4\w{3}-\w{4}-\w{12}"),
    ],
)
def test_each_row_draws_its_own_text(code, shape):
    drawn = {*answers(code, ROWS)}
    assert len(drawn) > 10
    assert [each for each in drawn if not re.fullmatch(shape, each)] == []


def test_the_characters_of_a_random_text_differ():
    assert len({*answer("TalendString.getAsciiRandomString(100)")}) > 10
