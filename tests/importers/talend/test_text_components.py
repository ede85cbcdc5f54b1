import pytest
from talend_files import fixed, java, lookup, node, outputs, through

import rowmill as rm

ERRORS = ", errorCode, errorMessage"


@pytest.mark.parametrize(
    ("settings", "texts", "items"),
    [
        ({}, ["a,,b,", None, ""], ["a", "", "b", "", None, ""]),
        ({"ITEMSEPARATOR": r'"\\s*[;|]"'}, ["a ;b|c"], ["a", "b", "c"]),
        (
            {"DISCARD_TRAILING_EMPTY_STR": True, "TRIM": True},
            ["a,\t,,", ",,", "", None],
            ["a", "", None],
        ),
        ({"DEDUPLICATE": True}, ["a,b,a", "b,c"], ["a", "b", "c"]),
        (
            {"CSV_OPTION": True, "ITEMSEPARATOR": '"|"', "DISCARD_TRAILING_EMPTY_STR": True},
            ['"a|""b"||c"|""', "d|e|"],
            ['a|"b', "", 'c"', "d", "e"],
        ),
    ],
)
def test_rule_8_normalize_splits_as_java_does(settings, texts, items):
    normalize = node("tNormalize_1", "s", NORMALIZE_COLUMN="s", **settings)
    assert through(fixed("s", *zip(texts)), normalize) == list(zip(items))


def test_split_row_gives_each_of_its_lines_for_each_row():
    lines = [{"s": "row1.a", "n": "1"}, {"s": "row1.b.trim()", "n": ""}]
    split = node("tSplitRow_1", "s, n:Integer", COL_MAPPING=lines)
    found = through(fixed("a, b", ("a", " b"), ("c", "d")), split)
    assert found == [("a", 1), ("b", None), ("c", 1), ("d", None)]


def extracted(kind, texts, **settings):
    schema = "id:int, name, age:Integer"
    component = node(kind, schema, schemas={"REJECT": schema + ERRORS}, FIELD="line", **settings)
    return outputs(fixed("id:int, line", *enumerate(texts, 1)), component)


def delimited(*texts, **settings):
    return extracted("tExtractDelimitedFields_1", texts, FIELDSEPARATOR='"[,;]"', **settings)


def test_rule_9_missing_parts_are_empty_and_a_bad_one_rejects_its_row():
    taken, rejected = delimited("Ann;30,more", "Bob", None, "Cy, 28")
    assert taken == [(1, "Ann", 30), (2, "Bob", None), (3, "", None)]
    assert [each[:4] for each in rejected] == [(4, "Cy", None, None)]
    assert 'For input string: " 28"' in rejected[0][4]


def test_rule_9_a_bad_row_is_dropped_unless_the_component_is_to_die():
    source = fixed("line", ("x",), ("1",))
    assert through(source, node("tExtractDelimitedFields_1", "n:int", FIELD="line")) == [(1,)]
    with pytest.raises(rm.RunError, match="NumberFormatException"):
        delimited("Cy, 28", DIE_ON_ERROR=True)


def test_parts_may_be_trimmed_and_counted_and_nulls_left_out():
    given = {"TRIM": True, "CHECK_FIELDS_NUM": True, "IGNORE_SOURCE_NULL": True}
    taken, rejected = delimited(" Cy , 28", None, "Bob", **given)
    assert (taken, [each[0] for each in rejected]) == ([(1, "Cy", 28)], [3])
    assert "Column(s) missing" in rejected[0][4]


@pytest.mark.parametrize("pattern", [r"([a-z])?(\d+)", r"([a-z])?(\d++)"])
def test_each_match_of_a_regular_expression_is_a_row(pattern):
    texts = ["a1 22", f"b{2**31}", "none"]
    taken, rejected = extracted("tExtractRegexFields_1", texts, REGEX=java(pattern))
    assert taken == [(1, "a", 1), (1, None, 22)]
    assert [each[:2] for each in rejected] == [(2, "b"), (3, None)]
    assert rejected[1][4] == f"none doesn't match regex:{pattern}"


def substitution(column, search, replacement, *switches):
    given = {"INPUT_COLUMN": column, "SEARCH_PATTERN": search, "REPLACE_STRING": replacement}
    return given | {each: each in switches for each in ("WHOLE_WORD", "CASE_SENSITIVE")}


def test_rule_11_a_strict_replacement_is_literal_and_a_whole_word_is_the_whole_cell():
    lines = [
        substitution("a", '"A."', '"$1"'),
        substitution("a", '"$"', '"S"', "CASE_SENSITIVE"),
        substitution("b", '"uk"', "row1.a", "WHOLE_WORD"),
        substitution("b", '"in uk"', "null"),
        substitution("a", "null", '"none"'),
    ]
    source = fixed("a, b", ("a.ab", "UK"), (None, "uk first"), ("", "IN UK"))
    assert through(source, node("tReplace_1", "a, b", SUBSTITUTIONS=lines, STRICT_MATCH=True)) == [
        ("S1ab", "S1ab"),
        ("none", "uk first"),
        ("", None),
    ]


def test_other_replacements_are_regular_expressions():
    advanced = {"INPUT_COLUMN": "a", "SEARCH_COLUMN": r'"(\\d)(\\d)"', "REPLACE_COLUMN": '"$2$1"'}
    replace = node(
        "tReplace_1",
        "a",
        SUBSTITUTIONS=[substitution("a", '"x+"', "12", "WHOLE_WORD")],
        STRICT_MATCH=False,
        ADVANCED_MODE=True,
        ADVANCED_SUBST=[advanced],
    )
    assert through(fixed("a", ("xX",), ("x34",), (None,)), replace) == [("21",), ("x43",), (None,)]


def test_a_list_of_replacements_is_made_in_the_order_of_a_hash_map():
    pairs = ("b", "x"), ("a", "b"), ("b", "c"), ("p", "q"), (r"(\d)", "<$1>")
    table = fixed("find, new", *pairs, ("c", "p"), name="tFixedFlowInput_2")
    replace = node(
        "tReplaceList_1",
        "s, t",
        LOOKUP_SEARCH_COLUMN="find",
        LOOKUP_REPLACEMENT_COLUMN="new",
        COLUMN_OPTIONS=[{"REPLACE": True, "CASE_INSENSITIVE": each} for each in (False, True)],
    )
    source = fixed("s, t", ("aP1", "aP"), (None, ""))
    found = outputs(source, replace, table, lookup(table.name, replace.name))
    assert found == [[("pP<1>", "pq"), ("null", "")]]
