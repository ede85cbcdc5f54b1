import pytest
from kettle_files import fields, gaps, grid, ktr, rows_of, step, through

import rowmill as rm

STOCK = grid(
    {"item": "String", "n": "Integer"}, ("nuts", "3"), ("figs", "10"), ("tea", None), (None, "7")
)


def asking(left, function, text=None, kind="String", **more):
    value = {"name": "constant", "type": kind, "text": text, "isnull": text is None}
    return {"leftvalue": left, "function": function, "value": value, **more}


def filtering(condition, **more):
    return step("FilterRows", compare={"condition": condition}, **more)


def items(rows):
    return [row["item"] for row in rows]


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        (asking("N", "<", "7", "Integer"), ["nuts"]),
        (asking("n", "<", "7", "Integer", negated=True), ["figs", "tea", None]),
        (asking("n", "<>", "3", "Integer"), ["figs", "tea", None]),
        (asking("n", "="), ["tea"]),
        (asking("n", ">"), ["nuts", "figs", None]),
        (asking("n", ">", "6.5", "Number"), ["figs", None]),
        (asking("n", "=", "10"), ["figs"]),
        (asking("item", "IS NULL"), [None]),
        (asking("item", "REGEXP", "t|.*s"), ["nuts", "figs"]),
        (asking("item", "IN LIST", "tea;figs"), ["figs", "tea"]),
        (asking("n", "IN LIST", "3;7", negated=True), ["figs", "tea"]),
        (asking("item", "LIKE", "?u%"), ["nuts"]),
        (asking("item", "CONTAINS", "'"), []),
        (asking("item", "STARTS WITH", "t"), ["tea"]),
        (asking("item", "ENDS WITH", "s"), ["nuts", "figs"]),
        (asking("item", "=", "${x}"), []),
        (asking("n", ">=", rightvalue="n"), ["nuts", "figs", "tea", None]),
        (asking("n", ">", rightvalue="n"), []),
    ],
)
def test_a_condition_keeps_the_rows_that_kettle_keeps(condition, kept):
    assert items(through(STOCK, filtering(condition))) == kept


def test_conditions_count_from_left_to_right():
    parts = [
        asking("item", "=", "nuts"),
        asking("item", "=", "figs", operator="OR"),
        asking("n", ">", "5", "Integer", operator="AND"),
        asking("n", "IS NULL", operator="XOR"),
    ]
    both = filtering({"conditions": {"condition": parts}})
    assert items(through(STOCK, both)) == ["figs", "tea"]


def test_a_column_of_unknown_type_is_compared_in_its_own():
    rows = rm.Rows(n=[9, 10], code=["9", "10"])
    assert rm.to_arrow(rows >> rm.Filter("n > kettle_like('9', n)"))["n"].to_pylist() == [10]
    assert rm.to_arrow(rows >> rm.Filter("code > kettle_like(50, code)"))["n"].to_pylist() == [9]


def test_a_filter_sends_true_and_false_their_own_ways():
    test = filtering(asking("n", ">", "5", "Integer"), send_true_to="yes", send_false_to="no")
    hops = [("grid", "FilterRows"), ("FilterRows", "yes"), ("FilterRows", "no")]
    path = ktr(STOCK, test, step("Dummy", "yes"), step("Dummy", "no"), hops=hops)
    assert items(rows_of(path, "yes")) == ["figs", None]
    assert items(rows_of(path, "no")) == ["nuts", "tea"]


@pytest.mark.parametrize(
    ("contains", "cases", "expected"),
    [
        (False, [("nuts", "a"), ("figs", "a"), ("figs", "b")], ["nuts figs", "figs", "tea None"]),
        (False, [(None, "b"), ("tea", "rest")], ["", "None", "nuts figs tea"]),
        (True, [("t", "a"), ("s", "b")], ["nuts tea", "figs", "None"]),
    ],
)
def test_a_switch_sends_a_row_to_every_step_of_its_case(contains, cases, expected):
    listed = {"case": [{"value": value, "target_step": to} for value, to in cases]}
    options = {"fieldname": "item", "case_value_type": "String", "default_target_step": "rest"}
    switch = step("SwitchCase", use_contains=contains, cases=listed, **options)
    ends = ["a", "b", "rest"]
    hops = [("grid", "SwitchCase"), *(("SwitchCase", end) for end in ends)]
    path = ktr(STOCK, switch, *(step("Dummy", end) for end in ends), hops=hops)
    assert [" ".join(map(str, items(rows_of(path, end)))) for end in ends] == expected


def test_abort_lets_its_threshold_of_rows_pass():
    assert len(through(STOCK, step("Abort", row_threshold=4), step("Dummy"))) == 4
    rm.run("flow.ktr")
    with pytest.raises(rm.RunError, match="too many"):
        rm.run(ktr(STOCK, step("Abort", row_threshold=3, message="too many")))
    assert "safe stop" in gaps(STOCK, step("Abort", abort_option="SAFE_STOP"))[0]


def test_the_log_has_every_row_unless_its_level_is_finer_than_basic(capsys):
    one = fields({"name": "a", "type": "String", "nullif": "x"})
    many = step("RowGenerator", limit=25, fields=one)
    rm.run(ktr(many, step("WriteToLog", logmessage="${who}"), params={"who": "me"}))
    assert capsys.readouterr().err.count("me a=x") == 25
    rm.run(ktr(many, step("WriteToLog", loglevel="log_level_debug")))
    assert not capsys.readouterr().err


def test_after_a_sort_that_ignores_case_a_comparison_does_too():
    sort = step(
        "SortRows", fields=fields({"name": "item", "ascending": True, "case_sensitive": False})
    )
    assert items(through(STOCK, sort, filtering(asking("item", "=", "NUTS")))) == ["nuts"]
