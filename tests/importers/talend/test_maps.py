import pytest
from talend_files import gaps, tables, yaml_of
from talend_maps import around, output, source, tmap, variables

import rowmill as rm

ORDERS = ("id:int, item", (1, "nuts"), (2, "tea"), (3, None), (4, "figs"))
PRICES = ("item, each:int", ("nuts", 4), (None, 9), ("figs", 2), ("nuts", 5))
BY_ITEM = {"item": "o.item"}
PRICED = {"id:int": "o.id", "each:Integer": "p.each"}


@pytest.fixture(params=["one step", "several steps"])
def mapped(request):
    """The rows of each output. A variable that remembers a row takes a tMap apart into steps."""

    def run(*given, settings=None, **inputs):
        remembering = variables({"before:int": "Var.now", "now:int": "o.id"})
        more = [remembering] * (request.param != "one step")
        mapper = tmap(source("o"), *given, *more, **(settings or {}))
        return outputs(mapper, **(inputs or {"o": ORDERS, "p": PRICES}))

    return run


def outputs(mapper, **inputs):
    found = tables(around(mapper, **inputs))
    return [found[n] for n in sorted(found)]


def test_rule_1_each_match_model_picks_its_rows(mapped):
    models = {"p": "UNIQUE_MATCH", "q": "FIRST_MATCH", "r": "ALL_MATCHES"}
    lookups = [source(name, BY_ITEM, matchingMode=mode) for name, mode in models.items()]
    out = output("out", {f"{name}:int": f"{name}.each" for name in models}, "o.id == 1")
    assert mapped(*lookups, out, o=ORDERS, **dict.fromkeys(models, PRICES)) == [
        [(5, 4, 4), (5, 4, 5)]
    ]


@pytest.mark.parametrize(("mode", "shown"), [("UNIQUE_MATCH", "q.each"), ("ALL_MATCHES", "null")])
def test_a_row_that_an_inner_join_turns_away_is_looked_up_no_further(mapped, mode, shown):
    lookups = source("p", BY_ITEM, innerJoin=True), source("q", BY_ITEM, matchingMode=mode)
    missed = output("missed", {"id:int": "o.id", "each:Integer": shown}, rejectInnerJoin=True)
    inputs = {"o": ORDERS, "p": ("item", ("tea",), (None,)), "q": PRICES}
    inputs["q"] = ("item, each:Integer", *PRICES[1:])
    assert mapped(*lookups, missed, **inputs) == [[(1, None), (4, None)]]


def test_rule_1_a_lookup_without_keys_is_a_cross_join(mapped):
    lookups = source("p", matchingMode="ALL_ROWS"), source("none", matchingMode="ALL_ROWS")
    out = output("out", PRICED | {"zero:int": "none.n"}, "o.id < 3 && p.each > 4")
    assert mapped(*lookups, out, o=ORDERS, p=PRICES, none=("n:int",)) == [
        [(1, 9, 0), (1, 5, 0), (2, 9, 0), (2, 5, 0)]
    ]


def test_rule_2_null_finds_null_but_no_primitive_and_a_miss_has_zeros(mapped):
    lookups = source("p", BY_ITEM), source("z", {"n": "o.id == 1 ? null : (Integer) 0"})
    out = output("out", PRICED | {"item": "p.item", "ok:Boolean": "z.ok", "blank:double": ""})
    assert mapped(*lookups, out, o=ORDERS, p=PRICES, z=("n:int, ok:boolean", (0, True))) == [
        [
            (1, 5, "nuts", False, 0),
            (2, 0, None, True, 0),
            (3, 9, None, True, 0),
            (4, 2, "figs", True, 0),
        ]
    ]


@pytest.mark.parametrize(
    ("keys", "mode", "inner", "taken", "missed"),
    [
        (BY_ITEM, "UNIQUE_MATCH", False, [(1, 0), (2, 0), (3, 0), (4, 2)], []),
        (BY_ITEM, "FIRST_MATCH", True, [(1, 4), (4, 2)], [(2, 0), (3, 0)]),
        (BY_ITEM, "ALL_MATCHES", False, [(1, 4), (1, 0), (2, 0), (3, 0), (4, 2)], []),
        (BY_ITEM, "ALL_MATCHES", True, [(1, 4), (4, 2)], [(1, 0), (2, 0), (3, 0)]),
        ({}, "ALL_ROWS", False, [(n, each) for n in (1, 2, 3, 4) for each in (4, 2)], []),
    ],
)
def test_rule_3_a_match_that_fails_the_filter_is_a_miss(keys, mode, inner, taken, missed):
    prices = source("p", keys, "p.each < 5", matchingMode=mode, innerJoin=inner)
    outs = output("out", PRICED), output("missed", PRICED, rejectInnerJoin=True)
    assert outputs(tmap(source("o"), prices, *outs), o=ORDERS, p=PRICES) == [taken, missed]


def test_rule_3_filters_of_the_main_row_and_an_inner_join_drop_rows():
    prices = source("p", BY_ITEM, "p.each != 5", innerJoin=True)
    mapper = tmap(source("o", where="o.item != null"), prices, output("out", PRICED))
    assert outputs(mapper, o=ORDERS, p=PRICES) == [[(4, 2)]]


def test_rule_4_rows_go_to_each_output_that_takes_them_and_to_their_own_rejects(mapped):
    assert mapped(
        source("p", BY_ITEM, innerJoin=True),
        output("rejects", PRICED, reject=True),
        output("dear", PRICED, "p.each > 4"),
        output("main", PRICED, "p.each > 5"),
        output("_missed", PRICED, rejectInnerJoin=True),
        output("never", PRICED, "o.id > 2", rejectInnerJoin=True),
    ) == [[(4, 2)], [(1, 5), (3, 9)], [(3, 9)], [(2, 0)], []]


def test_rule_4_an_output_without_a_filter_leaves_no_rejects(mapped):
    stale = output("all", PRICED, "false", activateExpressionFilter=False)
    rest, missed = output("rest", PRICED, reject=True), output("m", PRICED, rejectInnerJoin=True)
    assert [len(each) for each in mapped(source("p", BY_ITEM), stale, rest, missed)] == [4, 0, 0]


def test_one_output_takes_both_kinds_of_reject():
    both = output("rest", PRICED, reject=True, rejectInnerJoin=True)
    prices, dear = source("p", BY_ITEM, innerJoin=True), output("dear", PRICED, "p.each > 4")
    found = outputs(tmap(source("o"), prices, dear, both), o=ORDERS, p=PRICES)
    assert found[1] == [(2, 0), (4, 2)]


def test_a_row_that_an_inner_join_misses_is_looked_up_no_further(mapped):
    sizes = source("s", {"n": "p.item == null ? 1 / p.each : p.each"}, matchingMode="ALL_MATCHES")
    codes = PRICED | {"size": "s.size"}
    assert mapped(
        source("p", BY_ITEM, innerJoin=True),
        sizes,
        output("out", codes),
        output("missed", codes, rejectInnerJoin=True),
        o=ORDERS,
        p=PRICES,
        s=("n:Integer, size", (5, "M"), (None, "?"), (None, "??"), (0, "S")),
    ) == [[(1, 5, "M"), (3, 9, "S"), (4, 2, None)], [(2, 0, None)]]


def test_variables_are_set_in_turn_and_for_misses_too():
    values = variables({"twice:int": "p.each * 2", "label": 'o.item + ":" + Var.twice'})
    outs = (output(n, {"label": "Var.label"}, rejectInnerJoin=n == "b") for n in "ab")
    mapper = tmap(source("o"), source("p", BY_ITEM, innerJoin=True), values, *outs)
    assert outputs(mapper, o=ORDERS, p=PRICES) == [
        [("nuts:10",), ("null:18",), ("figs:4",)],
        [("tea:0",)],
    ]


def test_a_variable_that_is_read_before_it_is_set_has_the_row_before():
    values = variables({"step:int": "o.id - Var.id", "id:int": "o.id * 2", "was": "Var.item"})
    values.entries += variables({"item": "o.item"}).entries
    out = output("out", {"step:int": "Var.step", "was": "Var.was", "item": "Var.item"})
    assert outputs(tmap(source("o"), values, out), o=ORDERS) == [
        [(1, None, "nuts"), (0, "nuts", "tea"), (-1, "tea", None), (-2, None, "figs")]
    ]


def test_join_tables_add_their_rows_to_an_output_for_each_match():
    prices = source("p", BY_ITEM, matchingMode="ALL_MATCHES", innerJoin=True)
    more = output("more", {"id:int": "-o.id"}, "o.id == 1", isJoinTableOf="out")
    mapper = tmap(source("o"), prices, output("out", PRICED), more)
    assert outputs(mapper, o=ORDERS, p=PRICES) == [
        [(1, 4), (-1, None), (1, 5), (-1, None), (3, 9), (4, 2)]
    ]


def test_a_row_on_which_java_throws_goes_to_error_reject_alone():
    errors = output("ErrorReject", {"errorMessage": "", "errorStackTrace": "", "id:int": "o.id"})
    given = (
        source("o"),
        source("p", {"item": "o.item.trim()"}),
        output("ids", {"id:int": "o.id"}),
        output("shares", {"share:int": "10 / p.each"}, "o.id > 1"),
    )
    ids, shares, failed = outputs(tmap(*given, errors, DIE_ON_ERROR=False), o=ORDERS, p=PRICES)
    assert (ids, shares, [each[2] for each in failed]) == ([(1,), (4,)], [(5,)], [2, 3])
    assert "NullPointerException" in failed[1][0]
    assert outputs(tmap(*given, DIE_ON_ERROR=False), o=ORDERS, p=PRICES) == [ids, shares]
    with pytest.raises(rm.RunError, match="NullPointerException"):
        outputs(tmap(*given), o=ORDERS, p=PRICES)


@pytest.mark.parametrize(("ignores_zeros", "found"), [(True, "x"), (False, None)])
def test_decimal_keys_ignore_trailing_zeros_if_asked(ignores_zeros, found):
    tables = source("o"), source("p", {"n": "o.n"}), output("out", {"name": "p.name"})
    mapper = tmap(*tables, CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL=ignores_zeros)
    main = "n:BigDecimal", (['new BigDecimal("1.50")'],)
    table = "n:BigDecimal, name", (['new BigDecimal("1.5")'], "x")
    assert outputs(mapper, o=main, p=table) == [[(found,)]]


def test_a_lookup_on_disk_leaves_the_rows_in_the_order_of_its_key():
    mapper = tmap(source("o"), source("p", BY_ITEM, persistent=True), output("out", PRICED))
    assert outputs(mapper, o=ORDERS, p=PRICES) == [[(3, 9), (4, 2), (1, 5), (2, 0)]]


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (source("p", {"each": "o.item"}), "cannot cast a String to a Integer"),
        (source("p", {"each": "(short) o.id"}), "cannot cast a Short to a Integer"),
        (source("p", {"item": "o.id"}), "cannot assign a Integer to a String"),
    ],
)
def test_a_key_that_java_would_refuse_is_a_gap(table, reason):
    mapper = tmap(source("o"), table, output("out", PRICED))
    assert reason in gaps(around(mapper, o=ORDERS, p=PRICES))["tMap_1"]


def test_the_usual_tmap_is_one_step():
    outs = output("out", PRICED), output("missed", {"id:int": "o.id"}, rejectInnerJoin=True)
    mapper = tmap(source("o"), source("p", BY_ITEM, innerJoin=True), *outs)
    text = yaml_of(around(mapper, o=ORDERS, p=PRICES))
    assert text.count("name: tMap_1") == 1
    assert "each: p.each" in text


def test_bare_columns_are_converted_if_asked():
    out = output("out", {"id": "o.id", "each:Double": "p.each"})
    mapper = tmap(source("o"), source("p", {"each": "o.n"}), out, ENABLE_AUTO_CONVERT_TYPE=True)
    assert outputs(mapper, o=("id:int, n", (1, "9"), (2, None)), p=PRICES) == [[("1", 9), ("2", 0)]]


def test_a_sequence_counts_the_rows_that_reach_it():
    def counted(name):
        return f'Numeric.sequence("{name}", 1, 1)'

    given = (
        source("o", where="o.id != 3"),
        source("p", BY_ITEM, innerJoin=True),
        variables({"all:int": counted("all")}),
        output("out", {"all:int": "Var.all", "own:int": counted("own")}),
        output("cheap", {"own:int": counted("cheap")}, "p.each < 5"),
        output("rest", {"own:int": f"o.id + {counted('missed')}"}, rejectInnerJoin=True),
    )
    assert outputs(tmap(*given), o=ORDERS, p=PRICES) == [[(1, 1), (3, 2)], [(1,)], [(3,)]]
