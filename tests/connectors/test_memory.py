from decimal import Decimal

import pytest

import rowmill as rm
from rowmill.tasks import Run


def keep(stream, name="t", **options):
    return Run(stream >> rm.WriteMemory(name, **options))


def test_a_table_reaches_a_later_flow_with_its_types_and_order():
    kinds = {"money": "n::decimal(9,2)", "doc": "to_json([n])", "id": "uuid()"}
    types = {f"{name}_type": f"typeof({name})" for name in kinds}
    use = rm.ReadMemory("t") >> rm.Derive(types) >> rm.Select("n", "money", *types)
    found = rm.run(keep(rm.Generate(70_000, kinds)) >> keep(use, "u")).tables["u"]
    assert found["n"].to_pylist() == list(range(1, 70_001))
    assert list(found.to_pylist()[0].values())[1:] == [1, "DECIMAL(9,2)", "JSON", "UUID"]


def test_a_table_with_no_rows_keeps_its_columns():
    none = rm.Rows(n=[1]) >> rm.Filter("n > 1")
    found = rm.run(keep(none) >> keep(rm.ReadMemory("t") >> rm.Derive(m="n + 1"), "u")).tables["u"]
    assert (found.column_names, len(found)) == (["n", "m"], 0)


def test_appending_matches_columns_by_name_and_a_plain_write_replaces():
    first, second = rm.Rows(a=[1], b=["x"]), rm.Rows(c=[True], A=[Decimal("2.5")])
    assert rm.run(keep(first) >> keep(second, append=True)).tables["t"].to_pylist() == [
        {"a": 1, "b": "x", "c": None},
        {"a": Decimal("2.5"), "b": None, "c": True},
    ]
    assert rm.run(keep(first) >> keep(second)).tables["t"].column_names == ["c", "A"]


def test_a_flow_that_fails_hands_on_nothing():
    rows = rm.Rows(n=[1, -1])
    failing = Run([rows >> rm.WriteMemory("t"), rows >> rm.Validate(positive="n > 0")])
    handler = keep(rm.Rows(n=[5]), append=True).recovers()
    assert rm.run(failing.on_error >> handler).tables["t"].to_pylist() == [{"n": 5}]


def test_with_no_row_the_variables_are_null():
    none = rm.Rows(a=[1], b=[2]) >> rm.Filter("a > 1")
    assert rm.run(none >> rm.SetVariables("b")).variables == {"b": None}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: rm.Rows(n=[1, 2]) >> rm.SetVariables(), "come from one row"),
        (lambda: rm.Rows([{"a b": 1}]) >> rm.SetVariables(), "only letters, digits and _"),
        (lambda: rm.ReadMemory("t"), "run this flow in its job"),
        (lambda: keep(rm.Rows(n=[1]), "sales") >> Run(rm.ReadMemory("sale")), "mean 'sales'"),
        (lambda: [rm.Rows(n=[n]) >> rm.WriteMemory("t") for n in (1, 2)], "also writes t"),
        (lambda: keep(rm.Rows(n=[1])) >> keep(rm.Rows(n=["a"]), append=True), "column n"),
    ],
)
def test_misuse_is_named(make, cause):
    with pytest.raises(rm.RowmillError, match=cause):
        rm.run(make())
