import pytest
from steps.outcomes import body, failure, kept, reasons, table, values
from support import write

import rowmill as rm

FUNDS = rm.Rows(source=["Federal", "State", None, "Federal", "Fed"], amount=[500, 5, 5, 0, None])


def rules(*pairs):
    return rm.Rows([{"pattern": p, "if": c, "rule": n} for n, (p, c) in enumerate(pairs, 1)])


def classified(*pairs, **options):
    return FUNDS >> rm.RuleLookup(rules(*pairs), "source", condition="if", **options)


@pytest.mark.parametrize(
    ("pattern", "options", "matches"),
    [
        ("a|ab", {}, ["ab"]),
        ("b", {"whole": False}, ["ab", "abab"]),
        ("é+", {"ignore_case": True}, ["éÉ"]),
        (".*", {}, ["ab", "abab", "AB", "éÉ", ""]),
        ("(ab)\\1", {}, ["abab"]),
        ("(?!abab)a.*", {"ignore_case": True}, ["ab", "AB"]),
        ("(?<=b)a", {"whole": False}, ["abab"]),
        ("(?!x)é+", {"ignore_case": True}, ["éÉ"]),
        ("(?!x)\\w+", {}, ["ab", "abab", "AB"]),
        ("(?!x)\\p{L}\\p{Lu}", {}, ["AB", "éÉ"]),
        (r"(?!x)[\w-]+", {}, ["ab", "abab", "AB"]),
        (r"(?!x)[\d\p{L}]{2}", {}, ["ab", "AB", "éÉ"]),
        ("", {}, []),
        (None, {}, []),
    ],
)
def test_a_pattern_matches_alike_on_the_quick_path_and_the_slow(pattern, options, matches):
    step = rm.RuleLookup(rm.Rows(pattern=[pattern]), "v", missing="drop", **options)
    assert values(rm.Rows(v=["ab", "abab", "AB", "éÉ", "", None]) >> step, "v") == matches


@pytest.mark.parametrize(
    ("pairs", "winners"),
    [
        ([("S.*", None), (".*", None), ("Fed", None)], [2, 1, None, 2, 2]),
        ([("(?!S).*l", None), ("F.*", " "), ("(?=.).*", "")], [1, 3, None, 1, 2]),
        ([(".*", "amount > 99"), ("F.*", "amount < 9"), (".*", None)], [1, 3, None, 2, 3]),
        (
            [("S.*", "amount = 5"), (".*", "null"), (".*", "amount = 5")],
            [None, 1, None, None, None],
        ),
        ([(".*", "amount = 0"), (".*", "10 // amount = 2")], [None, 2, None, 1, None]),
        ([(".*", "amount <> 0 and 10 // amount = 2")], [None, 1, None, None, None]),
        ([("F.*", True), (".*", False)], [1, None, None, 1, 1]),
    ],
)
def test_the_first_rule_that_holds_wins(pairs, winners):
    assert values(classified(*pairs), "rule") == winners


def test_many_rules_keep_their_order():
    step = rm.RuleLookup(rm.Generate(600, {"pattern": "'x' || n % 400"}), "v")
    assert rm.to_arrow(rm.Rows(v=["x0", "x150"]) >> step)["n"].to_pylist() == [400, 150]


def test_a_row_that_no_rule_takes_can_be_rejected():
    found = classified(("F.*", None), missing="reject", take={"pattern": "by"})
    assert kept(found) == [("Federal", 500, "F.*"), ("Federal", 0, "F.*"), ("Fed", None, "F.*")]
    assert reasons(found) == [
        (2, "no rule takes source = 'State'"),
        (3, "no rule takes source = null"),
    ]


def test_a_condition_that_fails_rejects_its_row():
    found = classified((".*", "10 // amount > 1"), (".*", None))
    assert [row[2] for row in kept(found)] == [2, 1, None, 2]
    assert reasons(found) == [(4, "cannot compute the condition 10 // amount > 1 for amount = '0'")]


def test_a_condition_may_call_python():
    @rm.function
    def is_small(amount: int) -> bool:
        return amount < 9

    assert values(classified((".*", "is_small(amount)")), "rule") == [None, 1, None, 1, None]


def test_numbers_match_as_text():
    step = rm.RuleLookup(
        rm.Rows(re=[5, 50], size=["s", "m"]), "amount", pattern="re", missing="drop"
    )
    assert body(FUNDS >> step) == [("State", 5, "s"), (None, 5, "s")]


def test_with_no_rules_every_row_is_a_miss():
    step = rm.RuleLookup(rm.Rows(pattern=[], size=[]), "v")
    assert table(rm.Rows(v=["a"]) >> step) == [("v", "size"), ("a", None)]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("F(.*,", "the pattern F(.* is not a regular expression: missing )"),
        ("x,amont > 1", "the condition amont > 1 is wrong: no column 'amont'; did you mean"),
        ("x,amount", "the condition amount is wrong: it must be true or false"),
        ("x,amount >", "the condition amount > is wrong: syntax error"),
        ("x,amount in (select 1)", "a condition from data may hold no subquery"),
        ("x,exists (from range(1))", "a condition from data may hold no subquery"),
    ],
)
def test_a_broken_rule_is_quoted_with_its_line(rule, cause):
    listed = rm.ReadCsv(write("rules.csv", f"pattern,if\n.*,\n{rule}\n"))
    found = failure(FUNDS >> rm.RuleLookup(listed, "source", condition="if"))
    assert found.startswith("rules.csv, line 3: ")
    assert cause in found


def test_a_slow_pattern_is_stopped():
    step = rm.RuleLookup(rm.Rows(pattern=[r"(a|aa)+\1b(?=c)"]), "v", time_limit="50ms")
    cause = failure(rm.Rows(v=["a" * 50 + "cb"]) >> step)
    assert cause.startswith(r"row 1: the pattern (a|aa)+\1b(?=c) took more than 0.05 s on 'aaaa")


def test_a_missing_column_is_said_to_be_the_tables():
    cause = failure(FUNDS >> rm.RuleLookup(rm.Rows(patern=["a"]), "source"))
    assert cause == "the table has no column 'pattern'; did you mean 'patern'?"
