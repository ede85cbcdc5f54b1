import pytest
from importers.kettle.one_step import last_column, table, texts
from kettle_files import fields, gaps, grid, step


def on_a(kind, *each):
    return step(kind, fields=fields(*({"in_stream_name": "a", **settings} for settings in each)))


def rule(sought, replacement="", **settings):
    return {"replace_string": sought, "replace_by_string": replacement, **settings}


def each_of(kind, text, cases, **options):
    """The results of one step that puts each case in a new field."""
    new = [{"out_stream_name": f"r{n}", **settings} for n, (settings, _) in enumerate(cases)]
    _, (_, *results), nulls = table(texts(text, ""), on_a(kind, *new), **options)
    assert not any(nulls)
    return results


def expected(cases):
    return [result for _, result in cases]


def test_text_is_replaced_by_each_kind_of_search():
    cases = [
        (rule("AB", "-"), "-.- -c é"),
        (rule("ab", "-", case_sensitive="yes"), "-.Ab -c é"),
        (rule(".", ","), "ab,Ab abc é"),
        (rule("b.", "$0$0"), "ab.b.Ab abc é"),
        (rule(".", r"\\\$"), r"ab\$Ab abc é"),
        (rule("ab", "-", whole_word="yes"), "-.- abc é"),
        (rule("(a)(b)", "$2$1", use_regex="yes"), "ba.bA bac é"),
        (rule(".*", use_regex="yes"), None),
        (rule("É", "e"), "ab.Ab abc é"),
        (rule("É", "e", is_unicode="yes"), "ab.Ab abc e"),
        (rule("${dot}", "${dot}${dot}"), "ab..Ab abc é"),
        (rule("$[20]", "x", set_empty_string=True), "ab.Ababcé"),
    ]
    assert each_of("ReplaceString", "ab.Ab abc é", cases, params={"dot": "."}) == expected(cases)


def test_each_replacement_sees_those_before_it(source):
    rules = [rule("x"), rule("^$", "none", use_regex="yes"), rule("n", "N", out_stream_name="b")]
    assert table(*source({"a": "String"}, "x", "n"), on_a("ReplaceString", *rules)) == [
        ("a", "b"),
        ("none", "NoNe"),
        ("n", "N"),
    ]


def test_a_null_replacement_from_a_field_clears_only_a_whole_match(source):
    rows = source({"n": "Integer", "a": "String"}, ["1", "x-x"], ["", "x-x"], ["", "x"])
    replaced = on_a("ReplaceString", rule("x", replace_field_by_string="n"))
    assert last_column(*rows, replaced) == ["1-1", "x-x", None]


def test_a_replacement_from_a_field_may_name_groups():
    rows = grid({"by": "String", "a": "String"}, ["<$0>", "x-X"], ["y", "x-X"])
    replaced = on_a("ReplaceString", rule("x", replace_field_by_string="by"))
    assert last_column(rows, replaced) == ["<x>-<X>", "y-y"]


def test_a_backslash_in_hops_replacement_stands_for_itself():
    assert last_column(texts("a/b"), on_a("ReplaceString", rule("/", "\\")), hop=True) == [r"a\b"]


def test_a_field_that_is_not_text_is_a_gap_as_kettle_refuses_it():
    assert gaps(grid({"a": "Integer"}), on_a("StringCut", {})) == ["the field a is no String"]


def test_text_is_cut_from_either_end():
    places = {(1, 3): "bc", (3, 99): "de", (9, 12): None, (3, 1): None, (2, ""): None}
    places |= {(0, 0): "abcde", (0, -2): "de", (-1, -3): "cd", (-2, -9): "abc", (-3, -1): None}
    places |= {(2, -1): "abcde", ("${one}", 2): "b"}
    cases = [({"cut_from": a, "cut_to": b}, text) for (a, b), text in places.items()]
    assert each_of("StringCut", "abcde", cases, params={"one": "1"}) == expected(cases)


def test_each_cut_starts_from_the_row_as_it_came(source):
    cuts = on_a("StringCut", {"cut_to": 1}, {"cut_from": 1, "cut_to": 3, "out_stream_name": "b"})
    assert table(*source({"a": "String"}, ["abc"]), cuts) == [("a", "b"), ("a", "bc")]


def padded(side, size, filler):
    return {"padding_type": side, "pad_len": size, "pad_char": filler}


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        (
            "\t Maß 1\n",
            [
                ({"trim_type": "left", "lower_upper": "lower"}, "maß 1\n"),
                ({"trim_type": "Both", "lower_upper": "upper"}, "MASS 1"),
                ({"digits": "digits_only"}, "1"),
                ({"digits": "remove", "remove_special_characters": "crlf"}, "\t Maß "),
                ({"remove_special_characters": "horizontal tab"}, " Maß 1\n"),
                ({"trim_type": "both", **padded("left", 8, "xy")}, "yxyMaß 1"),
                ({"trim_type": "both", **padded("right", "${size}", "xy")}, "Maß 1xyx"),
                ({"trim_type": "both", **padded("left", 2, "0")}, "Maß 1"),
            ],
        ),
        (" ", [({"trim_type": "both", **padded("left", 2, "0"), "mask_xml": "cdata"}, None)]),
        ("éMILE o'neil-SMITH_jr", [({"init_cap": "yes"}, "Émile O'neil-Smith_Jr")]),
        (
            "<é'😀>",
            [
                ({"mask_xml": "escapexml"}, "&lt;&#233;&apos;&#55357;&#56832;&gt;"),
                ({"mask_xml": "escapehtml"}, "&lt;&eacute;'&#55357;&#56832;&gt;"),
                ({"mask_xml": "escapesql"}, "<é''😀>"),
                ({"mask_xml": "cdata"}, "<![CDATA[<é'😀>]]>"),
            ],
        ),
        (
            "&amp;lt;&eacute;&apos;&#x41;&#55357;&#56832;",
            [
                ({"mask_xml": "unescapexml"}, "&lt;&eacute;'A😀"),
                ({"mask_xml": "unescapehtml"}, "&lt;é&apos;A😀"),
            ],
        ),
    ],
)
def test_operations_apply_in_their_fixed_order(text, cases):
    assert each_of("StringOperations", text, cases, params={"size": "8"}) == expected(cases)
