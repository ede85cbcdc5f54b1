from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Literal

import pytest

import rowmill as rm
from rowmill.model.params import Param, bind
from rowmill.model.project import Project
from rowmill.testing import Trial


def bound(annotation, value):
    return bind({"p": Param(annotation)}, {"p": value}, Project(), {})["p"]


@pytest.mark.parametrize(
    ("annotation", "given", "expected"),
    [
        (str, "007", "007"),
        (str, 7, "7"),
        (str, True, "true"),
        (str, date(2024, 2, 29), "2024-02-29"),
        (int, "-7", -7),
        (int | None, "7", 7),
        (int | None, None, None),
        (Decimal, "1.50", Decimal("1.50")),
        (float, "1e3", 1000.0),
        (bool, "false", False),
        (bool, "yes", True),
        (date, "2024-02-29", date(2024, 2, 29)),
        (datetime, "2024-02-29 10:30", datetime(2024, 2, 29, 10, 30)),
        (Path, "a/b", Path("a/b")),
        (Path, 2024, Path("2024")),
        (list[str], "a, b", ["a", "b"]),
        (list[str], "", []),
        (list[int] | None, "1,2", [1, 2]),
        (Literal["a", "b"], "b", "b"),
    ],
)
def test_a_value_is_converted_by_its_annotation(annotation, given, expected):
    assert repr(bound(annotation, given)) == repr(expected)


@pytest.mark.parametrize(
    ("annotation", "given", "advice"),
    [
        (int, "1.5", "it should be a whole number"),
        (int, "", "it should be a whole number"),
        (Decimal, "1,5", "it should be a number such as 12.50"),
        (bool, "maybe", "it should be true or false"),
        (date, "20240229", "it should be a date such as 2024-12-31"),
        (date, "2023-02-29", "it should be a date such as 2024-12-31"),
        (date, "2024-02-29 10:30", "it should be a date such as 2024-12-31"),
        (datetime, "-1.5", "it should be a timestamp such as 2024-12-31T23:59:00"),
        (Path, "", "it should be a path"),
        (Literal["a", "b"], "c", "it should be 'a' or 'b'"),
    ],
)
def test_a_value_that_is_not_of_the_type_is_refused(annotation, given, advice):
    with pytest.raises(rm.ParamError) as caught:
        bound(annotation, given)
    assert str(caught.value) == f"the parameter p cannot be {given!r}: {advice}"


def test_a_given_value_beats_the_projects_and_that_beats_the_default():
    params = dict.fromkeys("abc", Param(int, 1))
    assert bind(params, {"a": 3}, Project(params={"a": 2, "b": 2}), {}) == {"a": 3, "b": 2, "c": 1}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "the parameter day needs a value, as in -p day=..."),
        ({"dai": 1}, "no parameter 'dai'; did you mean 'day'?"),
    ],
)
def test_a_missing_or_unknown_parameter_is_refused(given, message):
    with pytest.raises(rm.ParamError) as caught:
        bind({"day": Param()}, given, Project(), {})
    assert str(caught.value) == message


def test_expressions_get_parameters_with_their_types():
    @rm.flow
    def example(day: date, codes: list[str], count=1):
        return rm.Generate(1) >> rm.Derive(next="$day + 1", has="'07' in $codes", n="$count + 1")

    assert Trial(example, {"day": "2024-02-28", "codes": "07,7", "count": "2"})["derive"] == [
        {"n": 3, "next": date(2024, 2, 29), "has": True}
    ]


def test_a_secret_comes_only_from_the_environment(monkeypatch):
    params = {"api_key": Param(rm.Secret)}
    monkeypatch.delenv("API_KEY", raising=False)
    assert bind({"api_key": Param(rm.Secret | None, None)}, {}, Project(), {}) == {"api_key": None}
    with pytest.raises(rm.ParamError, match="the environment variable API_KEY is not set"):
        bind(params, {}, Project(), {})
    with pytest.raises(rm.ParamError, match=r"a secret: set the environment variable API_KEY$"):
        bind(params, {"api_key": "hunter2"}, Project(), {})
    monkeypatch.setenv("API_KEY", "hunter2")
    values = bind(params, {}, Project(), {})
    assert values == {"api_key": "hunter2"}
    assert repr(values) == "{'api_key': Secret(...)}"
