import pytest
from talend_files import (
    chain,
    columns,
    fixed,
    gaps,
    kept,
    lookup,
    merge,
    node,
    outputs,
    tables,
    through,
)

import rowmill as rm

PEOPLE = "name, age:Integer"
ROWS = ("Ann", 30), (None, 40), ("bob", None), ("ANN", 7)
ERRORS = ", errorCode, errorMessage"


def condition(column, operator, value, function=""):
    return {"INPUT_COLUMN": column, "FUNCTION": function, "OPERATOR": operator, "RVALUE": value}


def filtered(*conditions, schema=PEOPLE, rows=ROWS, **settings):
    schemas = {"FILTER": schema, "REJECT": f"{schema}, errorMessage"}
    component = node("tFilterRow_1", schemas=schemas, CONDITIONS=list(conditions), **settings)
    return outputs(fixed(schema, *rows), component)


def test_rule_11_a_simple_comparison_with_a_null_is_false():
    taken, rejected = filtered(condition("name", "!=", '"ANN"'), condition("age", ">", '"9"'))
    assert taken == [("Ann", 30)]
    assert [each[2] for each in rejected] == [
        'name.compareTo("ANN") != 0 failed',
        'age.compareTo("9") > 0 failed',
        'name.compareTo("ANN") != 0 failed|age.compareTo("9") > 0 failed',
    ]


def test_a_filter_joins_functions_nulls_and_its_advanced_condition():
    lower = "$source == null? false : $source.toLowerCase().compareTo($target) $operator 0"
    length = "$source == null? false : $source.length() $operator $target"
    taken, rejected = filtered(
        condition("name", "==", '"x"', lower),
        condition("name", ">", "3", length),
        condition("age", "==", "null"),
        LOGICAL_OP="||",
        USE_ADVANCED=True,
        ADVANCED_COND='// a comment\n"Ann".equals(input_row.name) || row1.age == 7',
    )
    assert taken == [("Ann", 30), ("bob", None), ("ANN", 7)]
    assert rejected[0][2] == (
        ' name.toLowerCase().compareTo("x") == 0 failed| name.length() > 3 failed'
        "|age==null failed|advanced condition failed"
    )


def test_a_filter_reads_its_value_as_the_type_of_the_column():
    rows = [(["0.1f"], [f'new BigDecimal("{each}")'], 1) for each in ("9.99", "10.0")]
    conditions = condition("f", "==", "0.1"), condition("d", ">=", "10"), condition("n", "<", "1.5")
    taken, _ = filtered(*conditions, schema="f:Float, d:BigDecimal, n:int", rows=rows)
    assert [each[1] for each in taken] == ["10.0"]


def test_unique_rows_ignore_case_unless_told_and_duplicates_may_come_once():
    keys = [{"KEY_ATTRIBUTE": each, "CASE_SENSITIVE": False} for each in (True, False)]
    schemas = {"UNIQUE": PEOPLE, "DUPLICATE": PEOPLE}
    unique = node(
        "tUniqRow_1", schemas=schemas, UNIQUE_KEY=keys, ONLY_ONCE_EACH_DUPLICATED_KEY=True
    )
    assert outputs(fixed(PEOPLE, *ROWS, ("ann", 1), (None, 2)), unique) == [
        list(ROWS[:3]),
        [("ANN", 7), (None, 2)],
    ]


@pytest.mark.parametrize(
    ("ranges", "numbers"), [('"2..3"', [2, 3]), ('"1, 2,4..9"', [1, 4, 5]), ("context.lines", [5])]
)
def test_a_sample_has_the_rows_of_its_ranges(ranges, numbers):
    source, sample = fixed("n:int", *zip(range(1, 6))), node("tSampleRow_1", "n:int", RANGE=ranges)
    assert through(source, sample, contexts={"Default": {"lines": "5"}}) == list(zip(numbers))


def test_filter_columns_copies_by_name():
    assert through(fixed(PEOPLE, ROWS[0]), node("tFilterColumns_1", "age:Integer, new")) == [
        (30, None)
    ]


@pytest.mark.parametrize(
    ("criterion", "order"),
    [
        (("name", "alpha", "asc"), [40, 7, 30, None]),
        (("age", "num", "desc"), [40, 30, 7, None]),
        (("age", "alpha", "asc"), [30, 40, 7, None]),
    ],
)
def test_a_sort_has_nulls_as_the_least_but_for_numbers_as_text(criterion, order):
    criteria = [dict(zip(("COLNAME", "SORT", "ORDER"), criterion, strict=True))]
    found = through(fixed(PEOPLE, *ROWS), node("tSortRow_1", PEOPLE, CRITERIA=criteria))
    assert [age for _, age in found] == order


def test_decimals_sort_by_value_however_long():
    order = ["-10", "-1.55", "-1.5", "-1", "0.00", "0.5", "9.9", "10", f"1{'0' * 50}.1"]
    source = fixed("d:BigDecimal", *(([f'new BigDecimal("{each}")'],) for each in sorted(order)))
    criteria = [{"COLNAME": "d", "SORT": "num", "ORDER": "asc"}]
    assert through(source, node("tSortRow_1", "d:BigDecimal", CRITERIA=criteria)) == [*zip(order)]


def test_a_sort_that_talend_refuses_is_a_gap():
    criteria = [{"COLNAME": "name", "SORT": "num", "ORDER": "asc"}]
    found = gaps(chain(fixed(PEOPLE), node("tSortRow_1", PEOPLE, CRITERIA=criteria)))
    assert found == {"tSortRow_1": "Talend cannot sort a String as num"}


def test_unite_goes_by_position_and_in_the_order_of_its_links():
    first, second = fixed("a", ("x",)), fixed("age, name:int", ("y", 1), name="tFixedFlowInput_2")
    links = merge(first.name, "tUnite_1", 2), merge(second.name, "tUnite_1", 1)
    found = tables(first, second, *links, chain(node("tUnite_1", PEOPLE), kept(PEOPLE)))
    assert found[1] == [("y", 1), ("x", None)]


@pytest.mark.parametrize(
    ("is_inner", "joined", "rejected"),
    [
        (True, [("Ann", 2), (None, 3)], [("bob", 0), ("ANN", 0)]),
        (False, [("Ann", 2), (None, 3), ("bob", 0), ("ANN", 0)], []),
    ],
)
def test_a_join_takes_the_last_match_and_the_main_columns_by_position(is_inner, joined, rejected):
    table = fixed("key, n:int", ("Ann", 1), ("Ann", 2), (None, 3), name="tFixedFlowInput_2")
    join = node(
        "tJoin_1",
        "who, n:int",
        schemas={"REJECT": "who, n:int"},
        JOIN_KEY=[{"INPUT_COLUMN": "name", "LOOKUP_COLUMN": "key"}],
        USE_LOOKUP_COLS=True,
        LOOKUP_COLS=[{"OUTPUT_COLUMN": "n", "LOOKUP_COLUMN": "n"}],
        USE_INNER_JOIN=is_inner,
    )
    found = outputs(fixed(PEOPLE, *ROWS), join, table, lookup(table.name, join.name))
    assert found == [joined, rejected]


CONVERSIONS = [
    ("String", "12", "Integer", 12),
    ("String", None, "Integer", None),
    ("String", None, "long", 0),
    ("String", " 1.5 ", "Double", 1.5),
    ("String", "1e2", "BigDecimal", "100"),
    ("String", "TRUE", "Boolean", True),
    ("String", None, "Boolean", None),
    ("String", "x", "Character", "x"),
    ("String", " ", "Date:yyyy", None),
    ("Double", -2.9, "Integer", -2),
    ("Double", None, "Integer", None),
    ("Double", 1e7, "String", "1.0E7"),
    ("Double", None, "String", None),
    ("Double", 0.25, "BigDecimal", "0.25"),
    ("Long", ["4294967297L"], "Integer", 1),
    ("Character", ["'1'"], "Integer", 49),
    ("BigDecimal", ['new BigDecimal("-7.9")'], "Short", -7),
    ("Date:yyyy", ['TalendDate.parseDate("yyyy-MM", "2020-03")'], "String", "2020"),
    ("Date:yyyy", None, "String", None),
]


def test_types_are_converted_as_by_talend():
    own, given, wanted, expected = zip(*CONVERSIONS, strict=True)
    schemas = [", ".join(f"c{n}:{e}" for n, e in enumerate(kinds)) for kinds in (own, wanted)]
    converter = node("tConvertType_1", schemas[1], AUTOCAST=True)
    assert through(fixed(schemas[0], given), converter) == [expected]


def test_a_row_that_cannot_be_converted_is_rejected_with_what_can():
    schema, source = "a:Integer, b:Boolean", fixed("a, b", ("true", "1"), ("false", ""), ("y", "2"))
    lines = [{"INPUT_COLUMN": a, "OUTPUT_COLUMN": b} for a, b in ("ab", "ba")]
    given = {"schemas": {"REJECT": schema + ERRORS}, "MANUALTABLE": lines}
    taken, rejected = outputs(source, node("tConvertType_1", schema, **given))
    assert (taken, [e[:3] for e in rejected]) == ([(1, True)], [(None, False, "2"), (2, None, "2")])
    taken, _ = outputs(source, node("tConvertType_1", schema, EMPTYTONULL=True, **given))
    assert taken == [(1, True), (None, False)]
    with pytest.raises(rm.RunError, match="NumberFormatException"):
        outputs(source, node("tConvertType_1", schema, DIEONERROR=True, **given))


def checked(schema, rows, own=None, **settings):
    schemas = {"REJECT": schema + ERRORS, **settings.pop("schemas", {})}
    check = node("tSchemaComplianceCheck_1", own or schema, schemas=schemas, **settings)
    taken, rejected = outputs(fixed(schema, *rows), check)
    return taken, [each[-2:] for each in rejected]


def test_compliance_checks_nulls_lengths_and_places():
    schema = "name, n:Integer, d:BigDecimal"
    limits = (
        {"length": "3", "nullable": "false"},
        {"length": "2"},
        {"length": "3", "precision": "1"},
    )
    own = [column | more for column, more in zip(columns(schema), limits, strict=True)]
    lines = [("abc", 99, "-10.50"), ("", 1, "1"), ("abcd", -10, "0.55"), ("a", None, "100")]
    rows = [(name, n, [f'new BigDecimal("{digits}")']) for name, n, digits in lines]
    assert checked(schema, rows, own) == (
        [("abc", 99, "-10.50")],
        [
            ("4", "name:empty or null"),
            ("16", "name:exceed max length;n:exceed max length;d:precision Non-matches"),
            ("8", "d:invalid Length setting is unsuitable for Precision"),
        ],
    )


def test_compliance_checks_text_against_another_schema():
    other = columns("n:int, day:Date:yyyy-MM-dd, ok:Boolean")
    other[0]["length"] = "2"
    rows = [("7", "", None), ("", "2020-02-29", "true"), ("1.5", None, ""), ("1", "2021-02-29", "")]
    assert checked("a, b, c", rows, schemas={"OTHER": other}, CHECK_ANOTHER=True) == (
        [("7", "", None)],
        [
            ("6", "a:empty or null|wrong type"),
            ("10", "a:wrong type|exceed max length"),
            ("2", "b:wrong DATE pattern or wrong DATE data"),
        ],
    )


def test_compliance_takes_rules_of_its_own_and_may_cut_text():
    own = [each | {"length": "2"} for each in columns("a, b")]
    lines = [
        {"SELECTED_TYPE": kind, "NULLABLE": True, "MAX_LENGTH": kind == "String"}
        for kind in ("String", "Double")
    ]
    given = {"CHECK_ALL": False, "CUSTOMER": True, "CHECKCOLS": lines, "SUB_STRING": True}
    assert checked("a, b", [("abc", "1.25"), ("a", "x")], own, **given) == (
        [("ab", "1.25")],
        [("2", "b:wrong type")],
    )
