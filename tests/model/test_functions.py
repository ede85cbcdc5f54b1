import gc
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from support import column, with_rejects

import rowmill as rm


def test_a_function_is_called_once_a_row_even_in_a_batch_with_failures():
    calls = []

    @rm.function
    def halve(n: int) -> int:
        calls.append(n)
        if n == 3:
            raise ValueError("three")
        return n // 2

    kept, rejected = with_rejects(rm.Generate(5) >> rm.Filter("8 / halve(n) > 4 and n > 0"))
    assert kept == [{"n": 2}]
    assert [(row["n"], row["reason"]) for row in rejected] == [
        (1, "cannot compute 8 / halve(n) > 4 and n > 0 for n = '1'"),
        (3, "halve(): ValueError: three"),
    ]
    assert calls == [1, 2, 3, 4, 5]


def test_null_gives_null_with_no_call_unless_the_function_takes_none():
    @rm.function
    def strict(text: str) -> int:
        return len(text)

    @rm.function
    def lenient(text: str | None) -> str:
        return repr(text)

    texts = rm.Rows(t=["ab", None])
    assert column(texts >> rm.Derive(v="strict(t)"), "v") == [2, None]
    assert column(texts >> rm.Derive(v="LENIENT(t)"), "v") == ["'ab'", "None"]


def test_a_result_that_is_not_of_the_declared_type_rejects_its_row():
    @rm.function(returns="decimal(9,1)")
    def quarter(n):
        return Decimal(n) / 4

    kept, rejected = with_rejects(rm.Rows(n=[2, 1]) >> rm.Derive(v="quarter(n)"))
    assert kept == [{"n": 2, "v": Decimal("0.5")}]
    assert rejected[0]["reason"] == "quarter(): '0.25' is not a decimal(9,1)"


def test_a_function_with_no_arguments_is_called_for_each_row():
    tickets = iter(range(100))

    @rm.function
    def ticket() -> int:
        return next(tickets)

    assert column(rm.Generate(3, {"t": "ticket()"}), "t") == [0, 1, 2]


def test_functions_nest_and_work_on_lists():
    @rm.function
    def letters(text: str) -> list[str]:
        return list(text)

    @rm.function
    def twice(text: str) -> str:
        return text * 2

    flow = rm.Rows(t=["ab"]) >> rm.Derive(v="list_transform(letters(twice(t)), lambda c: twice(c))")
    assert column(flow, "v") == [["aa", "bb", "aa", "bb"]]


def test_a_wrong_call_or_a_missing_type_fails_the_check():
    with pytest.raises(rm.CheckError, match="needs a return annotation"):
        rm.function(lambda n: n)

    @rm.function
    def one(n: int) -> int:
        return n

    with pytest.raises(rm.CheckError, match=r"one\(\): too many positional arguments"):
        rm.check(rm.Generate(1, {"v": "one(n, n)"}))


def test_a_function_outlives_the_thread_that_first_used_it():
    @rm.function
    def doubled(n: int) -> int:
        return n * 2

    for _ in range(3):
        with ThreadPoolExecutor(1) as thread:
            assert thread.submit(column, rm.Generate(1, {"v": "doubled(n)"}), "v").result() == [2]
        gc.collect()
