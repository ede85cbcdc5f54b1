from datetime import date, datetime
from decimal import Decimal

import pytest
from support import column, rows, with_rejects

import rowmill as rm
from rowmill.testing import Trial


def derived(expression, **columns):
    return rm.Rows(**columns or {"n": [1]}) >> rm.Derive(v=expression)


@pytest.mark.parametrize(
    ("expression", "good", "result", "bad"),
    [
        ("x::integer", " 7 ", 7, "1.5"),
        ("cast(x as bigint)", "2.0", 2, "1e3"),
        ("x::decimal(9,2)", "1.25", Decimal("1.25"), "1.255"),
        ("x::timestamp", "2024-01-02 03:04", datetime(2024, 1, 2, 3, 4), "2024-01-02 03:04:00+02"),
        ("1 / x", 4, 0.25, 0),
        ("1.0::double / x", 4.0, 0.25, 0.0),
        ("5 % x", 3, 2, 0),
        ("x * 9223372036854775807", 0, 0, 2),
        ("make_date(2023, 2, x)", 28, date(2023, 2, 28), 29),
        ("case when x < 0 then error('negative') else x end", 1, 1, -1),
        ("(select 6 // x)", 2, 3, 0),
        ("x::integer + (select 0)", "2", 2, "1.5"),
        ("string_split(x, ',')::integer[]", "1,2", [1, 2], "1,1.5"),
        ("list_transform([x], lambda y: y::integer)[1]", "2", 2, "1.5"),
    ],
)
def test_a_value_that_would_be_changed_or_cannot_be_computed_rejects_its_row(
    expression, good, result, bad
):
    kept, rejected = with_rejects(derived(expression, x=[good, bad, None]))
    assert [row["v"] for row in kept] == [result, None]
    assert [(row["x"], row["line"]) for row in rejected] == [(bad, 2)]


def test_try_cast_gives_null_where_cast_would_reject():
    assert column(derived("try_cast(x as integer)", x=["1", "1.5", "a"]), "v") == [1, None, None]


@pytest.mark.parametrize(
    ("expression", "results"),
    [
        ("x <> 0 and 4 / x > 1", [False, True, None]),
        ("x = 0 or 4 / x > 9", [True, False, None]),
        ("not (x is null or x = 0 or 4 / x > 9)", [False, True, False]),
    ],
)
def test_and_and_or_stop_at_the_first_operand_that_settles_them(expression, results):
    assert column(derived(expression, x=[0, 2, None]), "v") == results


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("n +", "syntax error"),
        ("round(n", "a comma within {} or [] ends a value"),
        ("n, n", "not a single expression"),
        ("unit price", 'a name with spaces needs "double quotes"'),
        ("1; select 2", "expected one statement"),
        ("n from range(3)", "not a single expression"),
        ("sum(n)", "an aggregate belongs in a group_by or window step"),
        ("row_number() over ()", "a window function belongs in a window step"),
        ("unnest([1, 2])", "use a normalize step"),
        ("columns(*)", "names its columns one by one"),
        ("uper(code)", 'Did you mean "upper"'),
        ("round(code)", "(code is text)"),
        ("n between '1.5' and '3'", "'1.5' is text but n is a number"),
        ("n + '1.5'", "'1.5' is text but n is a number"),
        ("code = 1", "code is text but 1 is a number"),
        ("n in ('1.5', '2')", "'1.5' is text but n is a number"),
        ("coalesce(n, '1.5')", "'1.5' is text but n is a number"),
        ("case when n > 1 then '1.5' else n end", "'1.5' is text but n is a number"),
        ("date '2024-01-02' = '2024-01-02 03:04'", "is a date, which '2024-01-02 03:04' is not"),
        ("timestamp '2024-01-02' = '2024-01-02 00:00+02'", "is a timestamp, which"),
        ("#1", "names its columns one by one"),
        ("'101'::bit", "cannot be of type bit"),
        ("$limit", "no parameter 'limit'"),
    ],
)
def test_a_wrong_expression_fails_the_check_with_its_cause(expression, cause):
    with pytest.raises(rm.CheckError) as failure:
        rm.check(derived(expression, n=[1], code=["a"]))
    assert cause in failure.value.cause


@pytest.mark.parametrize("text", ["'; select 1 --", '"n"', "a\0b", "$other", "\\'"])
def test_a_parameter_is_a_value_whatever_it_holds(text):
    @rm.flow
    def echo(text: str):
        return derived("$text -- as it is")

    assert Trial(echo, {"text": text})["derive"] == [{"n": 1, "v": text}]


@pytest.mark.parametrize(
    "name", ["unit price", 'a"b', "a'b", "select", "a.b", "€", "batch", "rowid"]
)
def test_any_name_can_be_a_columns(name):
    quoted = '"' + name.replace('"', '""') + '"'
    flow = rm.Rows([{name: 2}, {name: 1}]) >> rm.Derive(v=f"{quoted} * 2", w=name) >> rm.Sort(name)
    assert rows(flow) == [{name: 1, "v": 2, "w": 1}, {name: 2, "v": 4, "w": 2}]


def test_a_name_of_the_engines_own_is_refused_rather_than_hidden():
    for step in (rm.Derive({"__rm_x": "1"}), rm.Rename(n="__rm_x")):
        with pytest.raises(rm.CheckError, match="reserved: __rm_x"):
            rm.check(rm.Rows(n=[1]) >> step)


def test_conditions_keep_their_three_values_in_a_batch_that_is_evaluated_again():
    three = [True, False, None]
    cases = rm.Rows([{"a": a, "b": b, "c": c} for a in three for b in three for c in three])
    text = "(a and not (b or c)) or (c and coalesce(a or b, true))"
    expected = column(cases >> rm.Sql(f"select {text} as v from rows"), "v")
    failing = cases >> rm.Union(rm.Rows(zero=[0])) >> rm.Derive(v=text, w="1 / zero")
    assert [row["v"] for row in with_rejects(failing)[0]] == expected


def test_every_batch_sees_the_same_time():
    flow = rm.Generate(9, {"a": "now()", "b": "current_timestamp", "c": "localtimestamp"})
    times = [row[name] for row in rows(flow, batch_rows=1) for name in "abc"]
    assert len({each.replace(tzinfo=None) for each in times}) == 1


def test_a_random_value_is_drawn_once_for_all_who_read_it():
    flow = rm.Generate(50, {"a": "random()", "b": "a"}) >> rm.Filter("a < 0.5")
    assert all(row["a"] == row["b"] < 0.5 for row in rows(flow))


def test_an_integer_column_fits_calls_that_duckdb_has_for_32_bits_only():
    flow = rm.Rows(n=[1], day=[date(2024, 2, 28)]) >> rm.Derive(a="day + n", b="chr(n + 64)")
    assert [(row["a"], row["b"]) for row in rows(flow)] == [(date(2024, 2, 29), "A")]


def test_a_column_of_nulls_fits_any_function():
    flow = rm.Rows(x=[None]) >> rm.Derive(a="year(x)", b="upper(x)", c="x + 1", d="x = 'a'")
    assert rows(flow) == [dict.fromkeys("xabcd")]


def test_a_type_that_arrow_lacks_survives_a_fork_and_a_sort():
    made = rm.Rows(n=[1]) >> rm.Derive(j="'[1]'::json", u="uuid()", big="2::hugeint")
    after = made >> rm.Sort("n") >> rm.Derive(types="[typeof(j), typeof(u), typeof(big)]")
    assert column(after, "types") == [["JSON", "UUID", "BIGINT"]]


@pytest.mark.parametrize("text", ["-- don't round\n a", "length($$'$$) * 0 + a", "a\u00a0+ 0"])
def test_a_later_expression_sees_an_earlier_one_however_it_is_written(text):
    assert column(rm.Rows(a=[1]) >> rm.Derive(a="a + 100", b=text), "b") == [101]


def test_a_constant_is_no_column_even_if_one_has_its_name():
    flow = rm.Rows([{"2024": 7, "NULL": 8, "true": 9}]) >> rm.Derive(a="2024", b="null", c="true")
    assert [rows(flow)[0][name] for name in "abc"] == [2024, None, True]


@pytest.mark.parametrize("batch_rows", [1, 9])
@pytest.mark.parametrize("text", ["case when {} then 1 else 0 end", "if({}, 1, 0)"])
def test_whether_a_row_is_rejected_does_not_depend_on_its_neighbours(text, batch_rows):
    flow = derived(text.format("a > 0 and 7 / n > 1"), a=[None, 1], n=[0, 0])
    kept, rejected = with_rejects(flow, batch_rows=batch_rows)
    assert ([row["v"] for row in kept], [row["line"] for row in rejected]) == ([0], [2])


def test_a_random_condition_is_true_or_false_in_a_batch_that_is_evaluated_again():
    flow = rm.Generate(200) >> rm.Derive(v="n > 0 and random() < 0.5", w="1 / (n - 1)")
    assert {row["v"] for row in with_rejects(flow)[0]} == {True, False}


def test_a_built_in_that_fails_within_try_rejects_no_row_when_another_does():
    given = rm.Rows(a=["x", "1"], b=["2", "y"])
    kept, bad = with_rejects(given >> rm.Derive(a="try(talend_long(a))", b="talend_long(b)"))
    assert (kept, len(bad)) == ([{"a": None, "b": 2}], 1)
