import copy
from dataclasses import KW_ONLY
from typing import ClassVar

import pytest
from support import rows, write

import rowmill as rm
from rowmill.model.configured import option_model
from rowmill.model.step import STEPS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Filter()", "step 'filter' (f.py:3): the option condition is missing"),
        (
            "WriteExcel('a.xlsx', append=True)",
            "step 'write_excel' (f.py:3): no option 'append'; set `existing` to 'append'",
        ),
        ("Limit(1, skp=2)", "step 'limit' (f.py:3): no option 'skp'; did you mean 'skip'?"),
        ("Limit(1, count=2)", "step 'limit' (f.py:3): the option count is given twice"),
        ("Filter('a', 'b')", "step 'filter' (f.py:3): give its options by name, but for condition"),
        (
            "Filter('a', name='b')",
            "step 'filter' (f.py:3): name is no option; write Filter(...).named(...)",
        ),
        (
            "Filter('a').max_rejects(-1)",
            "step 'filter' (f.py:3): max_rejects: it should be a count, or a share such as 1%, "
            "not -1",
        ),
        (
            "Filter('a') >> Limit(1)",
            "step 'filter' (f.py:3): it has no rows to read; start the chain with a source or a "
            "stream",
        ),
        ("Generate(1) >> Unique", "f.py:3: Unique needs brackets: Unique(...)"),
        ("Generate(1) >> 'a.csv'", "f.py:3: rows can flow only into a step, not a str"),
        (
            "Generate(1) >> Generate(2)",
            "f.py:3: rows cannot flow into a source or a stream; Union, Join and Lookup combine "
            "two",
        ),
        (
            "(Generate(1) >> Filter('a').named('f')).otherwse",
            "step 'f' (f.py:3): no output 'otherwse'; did you mean 'otherwise'?",
        ),
        (
            "(Generate(1) >> Limit(1)).named('a')",
            "f.py:3: .named() belongs on a step, as in rows >> Filter(...).named(...)",
        ),
        (
            "Lookup(Filter('a'), 'b')",
            "step 'lookup' (f.py:3): table: it should be a stream: a source, or the result of >>",
        ),
    ],
)
def test_a_slip_in_python_is_reported_at_its_line(text, message):
    with pytest.raises(rm.CheckError) as caught:
        rm.load(write("f.py", f"from rowmill import *\n\n{text}\n"))
    assert str(caught.value) == message


def test_a_step_is_frozen_and_its_settings_make_copies():
    step = rm.Limit(1)
    with pytest.raises(AttributeError, match="cannot be changed"):
        step.count = 2
    step.enabled(False)
    assert rows(rm.Generate(2) >> step) == [{"n": 1}]


def test_one_step_can_be_used_in_two_places():
    double = rm.Derive(n="2 * n")
    assert rows(rm.Generate(1) >> double >> double) == [{"n": 4}]


@pytest.mark.parametrize(
    ("step", "text"),
    [
        (rm.Limit(1, skip=0), "Limit(count=1)"),
        (rm.Log(limit=None), "Log(limit=None)"),
        (rm.ReadExcel("a", header=1), "ReadExcel(path='a', header=1)"),
    ],
)
def test_a_step_shows_the_options_that_differ_from_their_defaults(step, text):
    assert repr(step) == text


def test_a_stream_can_be_inspected_like_any_object():
    stream = rm.Generate(1) >> rm.Filter("true")
    assert not hasattr(stream, "shape")
    assert copy.copy(stream) == stream
    assert repr(stream["otherwise"]) == "<Stream filter.otherwise>"


def test_the_annotations_of_a_class_are_its_options():
    @rm.step
    class AddUp(rm.Transform):
        unit: ClassVar[int] = 1
        column: str
        _: KW_ONLY
        amount: int = 1

        def query(self, rows):
            return rows.derive({self.column: f"{self.column} + {self.amount}"})

    assert STEPS.pop("add_up") is AddUp
    assert list(option_model(AddUp).model_fields) == ["column", "amount"]
    assert rows(rm.Generate(1) >> AddUp("n", amount="2")) == [{"n": 3}]


def test_a_new_step_cannot_replace_one_of_rowmills():
    with pytest.raises(rm.CheckError, match="rowmill has a step named filter already"):
        rm.step(type("Filter", (rm.PassThrough,), {"__module__": "mine"}))
