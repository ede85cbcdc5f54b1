import math

import pytest
from talend_files import columns, fixed, node, through

import rowmill as rm

SCHEMA = "key, n:Integer, x:Double, f:Float, d:BigDecimal, s"
ROWS = [
    ("b", None, 0.1, ["16777216f"], ['new BigDecimal("10.5")'], None),
    ("a", None, None, None, None, None),
    ("b", 2147483647, 0.2, ["1f"], ['new BigDecimal("9.125")'], ""),
    ("b", 2, None, ["1f"], None, "z"),
]


def aggregated(cases, rows=ROWS, by=("key",), **settings):
    """A case is a function, a column, the result's type and whether nulls are ignored."""
    schema, lines = columns(", ".join(by)), []
    for n, (function, source, kind, ignores) in enumerate(cases):
        kind, _, places = kind.partition(".")
        schema.append(columns(f"c{n}:{kind}")[0] | {"precision": places})
        line = {"OUTPUT_COLUMN": f"c{n}", "FUNCTION": function, "INPUT_COLUMN": source}
        lines.append(line | {"IGNORE_NULL": ignores})
    keys = [{"OUTPUT_COLUMN": each, "INPUT_COLUMN": each} for each in by]
    aggregate = node("tAggregateRow_1", schema, GROUPBYS=keys, OPERATIONS=lines, **settings)
    return through(fixed(SCHEMA, *rows), aggregate)


def assert_results(expected, **settings):
    """For each case, those of the groups b and a."""
    keys, *results = zip(*aggregated(expected, **settings), strict=True)
    assert (keys, dict(zip(expected, results, strict=True))) == (("b", "a"), expected)


def test_rule_10_nulls_are_listed_and_counted_unless_ignored():
    assert_results(
        {
            ("list", "s", "String", False): ("null,,z", "null"),
            ("list", "s", "String", True): (",z", ""),
            ("count", "s", "Integer", False): (3, 1),
            ("count", "s", "BigDecimal", True): ("2", "0"),
            ("distinct", "f", "Long", False): (2, 1),
            ("distinct", "n", "Long", True): (2, 0),
            ("avg", "n", "Double", False): (2147483649 / 3, 0),
            ("avg", "n", "Integer", True): (1073741824, 0),
            ("sum", "n", "Long", False): (2147483649, 0),
            ("sum", "n", "Integer", True): (-2147483647, None),
            ("first", "n", "Integer", False): (None, None),
            ("first", "n", "int", True): (2147483647, 0),
            ("last", "x", "Double", True): (0.2, None),
            ("min", "n", "Integer", False): (2, None),
            ("min", "n", "int", True): (0, 0),
            ("max", "d", "BigDecimal", True): ("10.5", None),
            ("count", "n", "String", False): (None, None),
        }
    )


@pytest.mark.parametrize(("source", "kind"), [("x", "Double"), ("d", "BigDecimal")])
def test_rule_10_an_exact_sum_throws_on_a_null(source, kind):
    with pytest.raises(rm.RunError, match="NullPointerException"):
        aggregated([("sum", source, kind, False)])


def test_financial_precision_adds_the_digits_of_floats():
    assert_results(
        {
            ("sum", "x", "Double", True): (0.3, None),
            ("sum", "f", "Float", True): (16777218, None),
            ("sum", "d", "BigDecimal.2", True): ("19.625", None),
            ("sum", "d", "BigDecimal.20", True): ("19.625" + "0" * 17, None),
            ("sum", "n", "BigDecimal.2", True): ("2147483649.00", None),
            ("avg", "d", "BigDecimal.3", True): ("9.813", "0"),
            ("avg", "d", "BigDecimal", True): ("9.8125000000", "0"),
            ("avg", "x", "Double", True): (0.15, 0),
            ("avg", "n", "Long", True): (1073741824, 0),
            ("std_dev", "d", "BigDecimal", True): (
                f"{math.sqrt(0.9453125):.53f}".rstrip("0"),
                None,
            ),
        }
    )


def test_without_financial_precision_floats_are_added_in_turn():
    cases = {
        ("sum", "x", "Double", False): (0.1 + 0.2, 0),
        ("sum", "f", "Float", True): (16777216, None),
        ("avg", "x", "Double", False): ((0.1 + 0.2) / 3, 0),
    }
    assert_results(cases, USE_FINANCIAL_PRECISION=False)


def test_a_sum_may_be_checked_for_overflow():
    with pytest.raises(rm.RunError, match="Type overflow"):
        aggregated([("sum", "n", "Integer", True)], CHECK_TYPE_OVERFLOW=True)


def test_with_no_key_there_is_one_group_if_there_is_a_row():
    count = [("count", "n", "int", False)]
    assert (aggregated(count, by=()), aggregated(count, rows=[], by=())) == ([(4,)], [])


def test_a_result_may_have_the_name_of_a_key_and_a_key_another_type():
    keys = [{"OUTPUT_COLUMN": "text", "INPUT_COLUMN": "n"}]
    lines = [{"OUTPUT_COLUMN": "n", "FUNCTION": "count", "INPUT_COLUMN": "n"}]
    aggregate = node("tAggregateRow_1", "n:int, text", GROUPBYS=keys, OPERATIONS=lines)
    assert through(fixed("n:Integer", (5,), (None,), (5,)), aggregate) == [(2, "5"), (1, "null")]


def test_denormalize_joins_nulls_too_and_merges_in_the_order_of_the_rows():
    lines = [
        {"INPUT_COLUMN": "n", "DELIMITER": '"+"', "MERGE": False},
        {"INPUT_COLUMN": "s", "DELIMITER": '", "', "MERGE": True},
    ]
    source = fixed("s, key, n:Integer", ("z", "k", 1), (None, "k", None), ("z", "k", 1))
    joined = node("tDenormalize_1", "s, key, n", DENORMALIZE_COLUMNS=lines)
    assert through(source, joined) == [("z, null", "k", "1+null+1")]
