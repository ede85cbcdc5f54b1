import pytest
from steps.outcomes import body, failure, reasons, refusal, table, values

import rowmill as rm

ORDERS = rm.Rows(
    id=[1, 2, 3, 4, 5], item=["nuts", "salt", "tea", "figs", "nuts"], n=[3, 1, 1, 0, 1]
)
ITEMS = rm.Rows(item=["nuts", "figs", "salt"], price=[4, 2, 1], maker=["a", "b", "gone"])
MAKERS = rm.Rows(id=["a", "b"], **{"home town": ["Oslo", "Rome"]})
CHAINED = {
    "stock": {"table": ITEMS, "key": "item", "missing": "reject"},
    "maker": {"table": MAKERS, "key": {"stock.maker": "id"}, "missing": "reject"},
}
PRICED = {"stock": {"table": ITEMS, "key": "item", "missing": "drop"}}
FULL = ORDERS >> rm.Map(
    lookups=CHAINED,
    variables={"total": "n * stock.price", "twice": "total * 2"},
    outputs={
        "large": {"condition": "total > 10"},
        "some": {"condition": "total > 0", "columns": {"id": "-id", "town": 'maker."home town"'}},
        "rest": {"takes": "rest", "columns": ["id", "stock.price", "maker.home town"]},
        "misses": {"takes": "misses", "columns": ["id", "stock.price"]},
    },
)


@pytest.mark.parametrize(
    ("port", "expected"),
    [
        ("main", [("id", "item", "n", "total", "twice"), (1, "nuts", 3, 12, 24)]),
        ("some", [("id", "town"), (-1, "Oslo"), (-5, "Oslo")]),
        ("rest", [("id", "price", "home town"), (4, 2, "Rome")]),
    ],
)
def test_each_output_has_its_rows_and_columns(port, expected):
    both = FULL[port] >> rm.Union(FULL.misses >> rm.Limit(0) >> rm.Select("id"))
    assert table(both) == expected


def test_misses_of_chained_lookups_come_in_order_with_what_they_had_found():
    assert table(FULL.misses) == [("id", "price"), (2, 1), (3, None)]


def test_misses_that_nothing_reads_are_rejects():
    assert reasons(FULL) == [
        (2, "no match for stock.maker = 'gone'"),
        (3, "no match for item = 'tea'"),
    ]
    assert "no match for" in failure(FULL)


def test_misses_that_an_output_takes_are_no_rejects_and_can_be_filtered():
    outputs = {"out": {}, "tea": {"takes": "misses", "condition": "item = 'tea'"}}
    mapped = ORDERS >> rm.Map(lookups=CHAINED, outputs=outputs)
    assert values(mapped.tea >> rm.Union(mapped.rejects), "id") == [3]


def test_outputs_merge_back_into_the_order_of_the_input():
    merged = FULL.rest >> rm.Union([FULL.misses, FULL.large], order="source")
    assert values(merged, "id") == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("lookup", "expected"),
    [
        ({"key": "item"}, [4, 1, None, 2, 4]),
        ({"key": "item", "missing": "drop"}, [4, 1, 2, 4]),
        ({"key": {"n": "price"}}, [None, 1, 1, None, 1]),
        ({"match": "last"}, [1] * 5),
        ({"match": "all"}, [4, 2, 1] * 5),
    ],
)
def test_a_lookup_has_the_options_of_the_lookup_step(lookup, expected):
    step = rm.Map(
        lookups={"s": {"table": ITEMS, **lookup}}, outputs={"o": {"columns": ["s.price"]}}
    )
    assert values(ORDERS >> step, "price") == expected


def test_a_lookup_can_match_nulls():
    lookup = rm.MapLookup(table=rm.Rows(k=[None, 1], v=[7, 8]), key="k", match_nulls=True)
    step = rm.Map(lookups={"t": lookup}, outputs={"o": rm.MapOutput(columns=["t.v"])})
    assert body(rm.Rows(k=[1, None]) >> step) == [(8,), (7,)]


def test_one_table_can_be_looked_in_twice():
    lookups = {"a": {"table": ITEMS, "key": "item"}, "aa": {"table": ITEMS, "key": {"n": "price"}}}
    step = rm.Map(lookups=lookups, outputs={"o": {"columns": {"x": "A.Price", "y": "aa.item"}}})
    assert body(ORDERS >> rm.Limit(2) >> step) == [(4, None), (1, "salt")]


@pytest.mark.parametrize(
    "expression", ['"my t"."a b"', '"my t.a b"', "my t.a b", '"my t" . "a b" + 0', '"MY T".a + 6']
)
def test_a_column_of_a_lookup_may_be_quoted_in_any_way(expression):
    lookups = {"my t": {"table": rm.Rows([{"a": 1, "a b": 7}])}}
    step = rm.Map(lookups=lookups, outputs={"o": {"columns": {"x": expression}}})
    assert body(rm.Rows(n=[1]) >> step) == [(7,)]


def test_a_listed_column_keeps_a_dot_that_is_its_own():
    step = rm.Map(
        lookups={"t": {"table": rm.Rows([{"v1.0": 2}])}},
        outputs={"o": {"columns": ["no.", "t.v1.0"]}},
    )
    assert table(rm.Rows([{"no.": 1}]) >> step) == [("no.", "v1.0"), (1, 2)]


def test_default_columns_may_be_named_like_constants():
    source = rm.Rows([{"2024": "a", "null": "b"}])
    assert body(source >> rm.Map(outputs={"o": {}})) == [("a", "b")]


def test_the_columns_of_an_output_do_not_see_each_other():
    step = rm.Map(outputs={"o": {"columns": {"id": "n", "n": "id"}, "condition": "id = 1"}})
    assert table(ORDERS >> step) == [("id", "n"), (3, 1)]


def test_rest_takes_rows_whose_condition_is_null_and_may_have_its_own():
    outputs = {
        "a": {"condition": "n > 1"},
        "b": {"takes": "rest", "condition": "n is distinct from 0"},
    }
    assert body((rm.Rows(n=[2, None, 0, 1]) >> rm.Map(outputs=outputs)).b) == [(None,), (1,)]


@pytest.mark.parametrize(
    "options",
    [
        {"variables": {"each": "stock.price // n"}, "outputs": {"o": {}}},
        {"outputs": {"o": {"condition": "stock.price // n > 0"}}},
        {"outputs": {"o": {"columns": {"each": "stock.price // n"}}}},
    ],
)
def test_a_failing_expression_rejects_the_row_as_it_came(options):
    mapped = ORDERS >> rm.Map(lookups=PRICED, **options)
    assert table(mapped.rejects >> rm.Drop("reason", "file")) == [
        ("id", "item", "n", "line"),
        (4, "figs", 0, 4),
    ]


def test_an_output_computes_its_columns_only_for_its_own_rows():
    step = rm.Map(outputs={"o": {"condition": "n > 0", "columns": {"each": "6 // n"}}})
    assert values(ORDERS >> step, "each") == [2, 6, 6, 6]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ({"columns": ["stock.prise"]}, "no column 'stock.prise'; did you mean 'stock.price'"),
        ({"condition": "stok.price > 1"}, "did you mean 'stock.price'"),
        ({"columns": ["item", "stock.item"]}, "two columns would be named 'item'"),
    ],
)
def test_a_wrong_output_is_refused(output, cause):
    assert cause in refusal(ORDERS >> rm.Map(lookups=PRICED, outputs={"o": output}))


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ({}, "at least 1 item"),
        ({"a": {}, "main": {}}, "only the first output can be named main"),
        ({"rejects": {}}, "an output cannot be named 'rejects'"),
        ({"a": {"takes": "misses"}}, "no lookup has missing: reject"),
    ],
)
def test_outputs_that_make_no_sense_are_refused(outputs, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rm.Map(outputs=outputs)
