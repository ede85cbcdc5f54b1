from datetime import date

import pytest

import rowmill as rm
from rowmill.model import templates

PARAMS = {"n": 7, "on": True, "day": date(2024, 2, 29), "names": ["a", "b"], "none": None}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("${n}", 7),
        ("${names}", ["a", "b"]),
        ("${none}", None),
        ("${day}", "2024-02-29"),
        ("${n}-${on}-${names}", "7-true-a,b"),
        ("$${n} $n $ {n} ${}", "${n} $n $ {n} ${}"),
        ({"${n}": ["${on}"]}, {"7": [True]}),
    ],
)
def test_placeholders_are_filled(given, expected):
    assert templates.fill(given, PARAMS, {}) == expected


def test_a_value_is_not_filled_again():
    assert templates.fill("${a}", {"a": "${env.HOME}"}, {}) == "${env.HOME}"


@pytest.mark.parametrize("text", ["${a}", "$${a}", "$$${a}", "${", "$", "${a${b}}"])
def test_escaped_text_fills_to_itself(text):
    assert templates.fill(templates.escape(text), {}, {}) == text


def test_a_value_from_the_environment_is_noted_as_a_secret(monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    secrets = {}
    assert templates.fill("a ${env.KEY}", {}, secrets) == "a hunter2"
    assert secrets == {"hunter2": "${env.KEY}"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("${days}", "no parameter 'days'; did you mean 'day'?"),
        ("a/${none}", "the parameter none has no value to put in a/${none}"),
        ("${env.UNSET_VARIABLE}", "the environment variable UNSET_VARIABLE is not set"),
    ],
)
def test_a_placeholder_with_no_value_is_refused(given, message):
    with pytest.raises(rm.RowmillError) as caught:
        templates.fill(given, PARAMS, {})
    assert str(caught.value) == message
