import pytest
from steps.outcomes import body, failure, refusal, table

import rowmill as rm
from rowmill.testing import Trial

NUMBERS = rm.Rows(n=[3, 1, 2], word=["c", "a", None])


@rm.function
def shouted(word: str) -> str:
    if word == "hush":
        raise ValueError("not that")
    return word.upper()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("from rows", [("n", "word"), (3, "c"), (1, "a"), (2, None)]),
        ("select n from rows order by n desc limit 2; -- the top", [("n",), (3,), (2,)]),
        ("select count(*) as c, sum(n) as s from rows", [("c", "s"), (3, 6)]),
        ("select count(*) as c from rows", [("c",), (3,)]),
        ("with t as (select n + 1 as m from rows) select max(m) as m from t", [("m",), (4,)]),
        ("select 1 as one", [("one",), (1,)]),
        ("select shouted(word) as w from rows", [("w",), ("C",), ("A",), (None,)]),
        ("select shouted(word) from rows limit 1", [("shouted(word)",), ("C",)]),
        ("select max(n) from rows", [("max(n)",), (3,)]),
        ("select null as x from rows limit 1", [("x",), (None,)]),
    ],
)
def test_a_query_reads_the_main_input_as_rows(query, expected):
    assert table(NUMBERS >> rm.Sql(query)) == expected


def test_other_streams_are_tables_by_name():
    query = 'select n from rows anti join "my table" using (n) union all from input_1 order by n'
    tables = {"my table": rm.Generate(2), "input_1": rm.Rows(n=[9])}
    assert body(NUMBERS >> rm.Sql(query, tables=tables)) == [(3,), (9,)]


def test_a_parameter_is_a_value():
    @rm.flow
    def chosen(word: str):
        return NUMBERS >> rm.Sql("select n from rows where word = $word")

    assert Trial(chosen, {"word": "a"})["sql"] == [{"n": 1}]
    assert Trial(chosen, {"word": "it's"})["sql"] == []


def test_a_failing_function_fails_the_run_in_one_line():
    cause = failure(rm.Rows(word=["hush"]) >> rm.Sql("select shouted(word) as w from rows"))
    assert "shouted(): ValueError: not that" in cause
    assert len(cause) < 100


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (rm.Sql("select wrod from rows"), "no column 'wrod'; did you mean 'word'?"),
        (rm.Sql("select r.wrod from rows r"), "wrod"),
        (rm.Sql("from rosw"), "no table 'rosw'; did you mean 'rows'?"),
        (rm.Sql("drop table rows"), "Only SELECT statements are allowed"),
        (rm.Sql("select 1; select 2"), "expected one statement"),
        (rm.Sql("select $absent"), "no parameter 'absent'"),
        (rm.Sql("from rows", tables={"Rows": NUMBERS}), "`rows` is the name of the main input"),
    ],
)
def test_a_wrong_query_is_refused(step, cause):
    assert cause in refusal(NUMBERS >> step)
