from datetime import date
from decimal import Decimal
from random import Random

import pytest
from steps.outcomes import body, failure, kept, reasons, refusal, table, types, values

import rowmill as rm

SALES = rm.Rows(
    item=["nuts", "figs", None, "nuts", "figs", "nuts", "nuts"],
    sold=[3, None, 5, 1, 2, 3, None],
    day=[4, 1, 1, 2, 3, 2, 1],
)


@rm.function
def doubled(n: int) -> int:
    if n == 99:
        raise ValueError("too large")
    return 2 * n


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("count(*)", [4, 2, 1]),
        ("count(sold)", [3, 1, 1]),
        ("count(distinct sold)", [2, 1, 1]),
        ("count(*) filter (sold > 2)", [2, 0, 1]),
        ("sum(sold)", [7, 2, 5]),
        ("sum(1)", [4, 2, 1]),
        ("sum(sold * day)", [20, 6, 5]),
        ("max(sold) - min(sold)", [2, 0, 0]),
        ("mean(day)", [2.25, 2.0, 1.0]),
        ("avg(distinct sold)", [2.0, 2.0, 5.0]),
        ("first(sold)", [3, None, 5]),
        ("last(sold)", [None, 2, 5]),
        ("last(sold) filter (sold is not null)", [3, 2, 5]),
        ("first(sold order by day desc)", [3, 2, 5]),
        ("last(sold order by day = 2)", [3, 2, 5]),
        ("any_value(sold)", [3, 2, 5]),
        ("list(sold)", [[3, 1, 3, None], [None, 2], [5]]),
        ("list(sold order by day)", [[None, 1, 3, 3], [None, 2], [5]]),
        ("list(distinct day)", [[1, 2, 4], [1, 3], [1]]),
        ("string_agg(day, '-')", ["4-2-2-1", "1-3", "1"]),
        ("string_agg(distinct day, '-')", ["1-2-4", "1-3", "1"]),
        ("string_agg(distinct day, '-' order by day desc)", ["4-2-1", "3-1", "1"]),
        ("arg_max(day, sold)", [4, 3, 1]),
        ("percentile(day, 0.5)", [2.0, 2.0, 1.0]),
        ("percentile(sold, 0.25)", [2.0, 2.0, 5.0]),
        ("percentile_cont(0.25) within group (order by sold)", [2.0, 2.0, 5.0]),
        ("weighted_avg(day, 2)", [2.25, 2.0, 1.0]),
        ("median(sold)", [3.0, 2.0, 5.0]),
        ("bool_and(sold > 1)", [False, True, True]),
        ("count_if(sold > 2)", [2, 0, 1]),
        ("item || count(*)", ["nuts4", "figs2", None]),
        ("sum(doubled(sold))", [14, 4, 10]),
        ("doubled(count(*))", [8, 4, 2]),
    ],
)
def test_groups_come_in_order_of_first_appearance(expression, expected):
    assert values(SALES >> rm.GroupBy("item", result=expression), "result") == expected


def test_results_do_not_depend_on_the_size_of_batches():
    calls = {name: f"{name}(sold)" for name in ("count", "sum", "min", "first", "last", "mean")}
    grouped = SALES >> rm.GroupBy("item", calls)
    assert table(grouped, batch_rows=100) == table(grouped, batch_rows=2)


def test_a_column_may_use_those_before_it_and_take_the_name_of_what_it_sums():
    grouped = SALES >> rm.GroupBy("item", sold="sum(sold)", more="sold + max(sold)")
    assert table(grouped) == [
        ("item", "sold", "more"),
        ("nuts", 7, 10),
        ("figs", 2, 4),
        (None, 5, 10),
    ]


def test_with_no_aggregate_the_groups_are_the_distinct_keys():
    assert body(SALES >> rm.GroupBy(["day"])) == [(4,), (1,), (2,), (3,)]


@pytest.mark.parametrize("more", [{}, {"all": "list(sold)"}])
def test_with_no_key_even_no_rows_make_a_group(more):
    grouped = (
        SALES >> rm.Limit(0) >> rm.GroupBy(n="count(*)", s="sum(sold)", m="mean(sold)", **more)
    )
    assert body(grouped >> rm.Select("n", "s", "m")) == [(0, None, None)]


@pytest.mark.parametrize(
    "function", ["sum(v)", "mean(v)", "min(v)", "last(v)", "median(v)", "percentile(v, 0.5)"]
)
def test_an_aggregate_of_nothing_but_nulls_is_null(function):
    assert body(rm.Rows(v=[None, None, None]) >> rm.GroupBy(r=function)) == [(None,)]
    assert values(rm.Rows(v=[None]) >> rm.Window({"r": function}, frame=2), "r") == [None]


@pytest.mark.parametrize(
    ("expression", "amounts", "expected"),
    [
        ("sum(v)", ["0.10", "0.20", "0.30"], "0.60"),
        ("mean(v)", ["0.01", "0.01", "0.00"], "0.006667"),
        ("mean(v)", ["-0.01", "-0.01", "0.00"], "-0.006667"),
        ("mean(v * 2)", ["1.5", "2.0"], "3.50000"),
        ("mean(v)", ["9999999999999999.99", "9999999999999999.98"], "9999999999999999.985000"),
        ("median(v)", ["0.01", "0.02"], "0.015"),
        ("percentile(v, 0.9)", ["1.00", "1.01"], "1.009"),
        ("percentile(v, 0.7)", ["1.00", "2.00", "3.00", "7.00"], "3.4"),
        ("percentile(v, [0.5, 0.9])[2]", ["1.00", "1.01"], "1.009"),
        ("percentile_cont(0.9) within group (order by v desc)", ["1.00", "1.01"], "1.001"),
    ],
)
def test_money_stays_decimal(expression, amounts, expected):
    source = rm.Rows(v=list(map(Decimal, amounts)))
    assert body(source >> rm.GroupBy(r=expression)) == [(Decimal(expected),)]


def test_results_have_the_types_that_users_know():
    source = rm.Rows(n=[1], d=[date(2024, 1, 1)], j=[{"a": 1}])
    grouped = source >> rm.GroupBy(s="sum(n)", c="count(*)", m="mean(n)", d="max(d)", j="first(j)")
    assert types(grouped) == {
        "s": "integer",
        "c": "integer",
        "m": "float",
        "d": "date",
        "j": "json",
    }


def test_a_sum_may_pass_the_limit_of_an_integer_on_its_way_but_not_end_there():
    big = 2**63 - 1
    assert body(rm.Rows(n=[big, big, -big]) >> rm.GroupBy(s="sum(n)")) == [(big,)]
    assert "cannot compute s = sum(n)" in failure(rm.Rows(n=[big, big]) >> rm.GroupBy(s="sum(n)"))


@pytest.mark.parametrize(
    ("step", "rest"),
    [
        (rm.GroupBy(total="sum(doubled(n))"), [(6,)]),
        (rm.Window({"total": "sum(doubled(n))"}), [(1, 6), (2, 6)]),
    ],
    ids=repr,
)
def test_a_row_whose_argument_fails_is_rejected_and_left_out(step, rest):
    summed = rm.Rows(n=[1, 99, 2]) >> step
    assert kept(summed) == rest
    assert reasons(summed) == [(2, "doubled(): ValueError: too large")]


def test_a_group_whose_result_fails_fails_the_run_in_the_users_words():
    cause = failure(SALES >> rm.GroupBy("item", r="1 // (count(*) - 2)"))
    assert cause.startswith("cannot compute r = 1 // (count(*) - 2)")


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("sold", "sold must be in `by`, or inside an aggregate"),
        ("SOLD + count(*)", "sold must be in `by`, or inside an aggregate"),
        ("sum(sould)", "no column 'sould'; did you mean 'sold'?"),
        ("sum(max(sold))", "one aggregate cannot be inside another"),
        ("lag(sold)", "lag() belongs in a window step"),
        ("first_value(sold)", "first_value() belongs in a window step"),
        ("sum(sold) over ()", "leave out OVER"),
        ("sum(item)", "(item is text)"),
        ("sum(upper(item))", "in: r = sum(upper(item))"),
        ("summ(sold)", "summ"),
        ("percentile(sold, 90)", "range [-1, 1]"),
    ],
)
def test_a_wrong_aggregate_is_refused(expression, cause):
    found = refusal(SALES >> rm.GroupBy("day", r=expression))
    assert cause in found
    assert "__rm" not in found


@pytest.mark.parametrize(
    ("expression", "options", "expected"),
    [
        ("sum(sold)", {}, [14] * 7),
        ("sum(sold)", {"by": "item"}, [7, 2, 5, 7, 2, 7, 7]),
        ("sum(sold)", {"frame": "running"}, [3, 3, 8, 9, 11, 14, 14]),
        ("sum(sold)", {"by": "item", "order": "day"}, [7, None, 5, 1, 2, 4, None]),
        ("max(sold)", {"by": "item", "order": "day", "frame": "all"}, [3, 2, 5, 3, 2, 3, 3]),
        ("mean(day)", {"frame": 2}, [4.0, 2.5, 1.0, 1.5, 2.5, 2.5, 1.5]),
        ("count(distinct day)", {"frame": "running"}, [1, 2, 2, 3, 4, 4, 4]),
        ("count(*) filter (sold = 3)", {"frame": "running"}, [1, 1, 1, 1, 1, 2, 2]),
        ("last(day)", {"by": "item"}, [1, 3, 1, 1, 3, 1, 1]),
        ("first_value(day)", {"by": "item", "order": "day desc"}, [4, 3, 1, 4, 3, 4, 4]),
        ("list(day)", {"frame": 2}, [[4], [4, 1], [1, 1], [1, 2], [2, 3], [3, 2], [2, 1]]),
        ("last(sold) filter (sold > 0)", {"frame": "running"}, [3, 3, 5, 1, 2, 3, 3]),
        ("first(sold) filter (day < 4)", {"by": "item"}, [1, None, 5, 1, None, 1, 1]),
        ("last(sold order by day = 2)", {}, [3] * 7),
        (
            "string_agg(distinct day, '')",
            {"by": "item"},
            ["124", "13", "1", "124", "13", "124", "124"],
        ),
        ("row_number()", {"order": "day"}, [7, 1, 2, 4, 6, 5, 3]),
        ("rank()", {"order": "day"}, [7, 1, 1, 4, 6, 4, 1]),
        ("dense_rank()", {"order": "-day"}, [1, 4, 4, 3, 2, 3, 4]),
        ("ntile(2)", {}, [1, 1, 1, 1, 2, 2, 2]),
        ("day - lag(day)", {"by": "item"}, [None, None, None, -2, 2, 0, -1]),
        ("lag(day, 6, 0.5)", {}, [Decimal("0.5")] * 6 + [4]),
        ("lag(null, 6, 0)", {}, [0] * 6 + [None]),
        ("lead(day, 2, 0)", {}, [1, 2, 3, 2, 1, 0, 0]),
        ("doubled(row_number())", {"by": "item"}, [2, 2, 2, 4, 4, 6, 8]),
    ],
)
def test_window_looks_at_the_group_and_keeps_the_order(expression, options, expected):
    assert values(SALES >> rm.Window({"result": expression}, **options), "result") == expected


def test_a_window_column_may_use_those_before_it():
    shares = rm.Rows(n=[1, 3]) >> rm.Window({"total": "sum(n)", "share": "n / total"})
    assert table(shares) == [("n", "total", "share"), (1, 4, 0.25), (3, 4, 0.75)]


def test_window_rejects_a_row_whose_result_fails():
    ratios = rm.Rows(n=[0, 4, 8]) >> rm.Window({"ratio": "n // lag(n)"})
    assert kept(ratios) == [(0, None), (8, 2)]
    assert values(ratios.rejects, "line") == [2]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [("sold + 1", "use derive"), ("sum(sold) over ()", "leave out OVER"), ("sum(item)", "is text")],
)
def test_a_wrong_window_is_refused(expression, cause):
    assert cause in refusal(SALES >> rm.Window({"r": expression}))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "keys", [["", "a", "é", None], [0, -1, 2**63 - 1, None], [date.min, date(2020, 2, 29), None]]
)
def test_counts_and_sums_by_one_key_are_those_by_two(keys, seed):
    chance = Random(seed)
    amounts = [None, None, 0, -7, 2**40, *([2**62, -(2**62)] if seed % 2 else [])]
    rows = [(chance.choice(keys[:-1]), chance.choice(amounts)) for _ in range(30)]
    rows += [(key, None if n is None else -n) for key, n in rows] + [(None, None)] * 2
    chance.shuffle(rows)
    given = rm.Rows(key=[key for key, _ in rows], n=[n for _, n in rows], same=[1] * len(rows))
    measures = {"every": "count(*)", "some": "count(n)", "total": "sum(n)", "keys": "count(key)"}
    by_two = given >> rm.GroupBy(["key", "same"], measures) >> rm.Select("key", *measures)
    assert rm.to_arrow(given >> rm.GroupBy("key", measures)) == rm.to_arrow(by_two)
