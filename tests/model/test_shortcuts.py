"""Whatever a shortcut gives is what the term's SQL gives."""

import pickle
import random
from dataclasses import replace
from datetime import date, datetime

import pyarrow as pa
import pytest

import rowmill as rm
from rowmill.model import recall, session
from rowmill.model.evaluation import FAILURE, evaluate
from rowmill.model.expression import Bindings, Term, compile_expression

ODD = [
    *(
        None,
        "",
        " ",
        "-",
        ".",
        "-.",
        "0",
        "-0",
        "-0.0",
        "-.0",
        "007",
        "-5",
        "5-",
        "--5",
        "+5",
        " 5",
    ),
    *(
        "1.5",
        ".5",
        "5.",
        "-.5",
        "1.2.3",
        "1/2",
        "1.234",
        "1,234",
        "1e3",
        "0x1F",
        "NA",
        "nan",
        "\u0663",
    ),
    *("127", "128", "32768", "2147483647", "2147483648", "-2147483649", "9" * 18, "9" * 19),
    *("0.1" + "23456789" * 4, "9007199254740993", "9" * 400),
]


def compiled(text: str, batch: pa.Table) -> Term:
    return compile_expression(text, session.named_types(batch.schema), Bindings())


def is_taken(term: Term, batch: pa.Table) -> bool:
    """Whether the shortcut gives values. If so, they must be right."""
    assert term.shortcut
    quick, tested = (term.shortcut.values(batch, are_read=read) for read in (True, False))
    if quick is None and tested is None:
        return False
    slow = evaluate({"x": replace(term, shortcut=None)}, batch, session.named_types(batch.schema))
    assert slow[FAILURE].null_count == len(batch), batch.to_pydict()
    assert quick.type == slow["x"].type
    assert repr(quick.to_pylist()) == repr(slow["x"].to_pylist()), batch.to_pydict()
    return True


def texts(*values: str | None) -> pa.Table:
    return pa.table({"t": pa.array(["x", *values], pa.string())}).slice(1)


@pytest.mark.parametrize(
    "text",
    [
        "talend_integer(t)",
        "talend_integer(t, required := true)",
        "talend_integer(t, decode := true)",
        "talend_byte(t)",
        "talend_short(t)",
        "talend_long(t)",
        "talend_double(t)",
        "kettle_integer(t)",
        "kettle_integer(t, '#,##0', trim := 'both')",
        "kettle_integer(t, '#,##0', decimal := ',', \"group\" := '.')",
        "kettle_number(t, '#.#')",
        "java_number(t, '#.#', lenient := true)",
        "java_number(t, '#,##0.0', decimal := ',', \"group\" := '.')",
        "java_number(t, '0;(0)')",
        "java_number(t, type := 'integer')",
    ],
)
def test_numbers_are_read_as_by_the_sql(text):
    term = compiled(text, texts())
    assert is_taken(term, texts("1", "12", "100"))
    for odd in ODD:
        is_taken(term, texts(odd))
        is_taken(term, texts("3", odd))


def test_floats_are_rounded_as_by_the_sql():
    chance = random.Random(1)
    batch = texts(*(f"{chance.uniform(-1e6, 1e6):.{chance.randrange(25)}f}" for _ in range(20_000)))
    assert is_taken(compiled("talend_double(t)", batch), batch)


@pytest.mark.parametrize(
    "text",
    [
        *("t is null", "n is not null", "not a", "not (t is null)", "true", "false::boolean"),
        *("t = 'NA'", "t <> ''", "t is distinct from 'NA'", "t is not distinct from 'é'"),
        *("nullif(t, '')", "nullif(t, 'NA')", "n::text", "if(a, b, false)", "if(t = '', a, b)"),
        *("n = 5", "n <> -1", "n < 6", "n <= 6", "n > 0", "n >= 1_0", "n is distinct from 5"),
        *("t < 'na'", "t >= 'é'", "t > ''", "n in (0, -1, 7)", "n not in (5)"),
        *("a and b", "a or b or n > 5", "coalesce(n < 6, true) and t = 'NA'", "coalesce(a, b)"),
        *("7", "-2_147_483_647", "''", "'é'", "day is null", "if(a, t, u)", "if(n > 5, n, m)"),
        *("if(a, day, day)", "if(a and n > 5, t, u)", "case when a or b then n else m end"),
        *("if(a, n, null)", "case when b then t end", "case when a then true end"),
    ],
)
def test_simple_expressions_give_what_the_sql_does(text):
    truths = [True, False, None]
    batch = pa.table(
        {
            "t": ["", "NA", None, "é", "na", "NA ", "long", "longer", None],
            "n": [0, -1, None, 2**63 - 1, -(2**63), 5, 6, 7, 8],
            "u": [None, *"abcdefgh"],
            "m": [*range(8), None],
            "day": [date(2020, 1, 1), None, date.max] * 3,
            "a": truths * 3,
            "b": sorted(truths * 3, key=str),
        }
    )
    term = pickle.loads(pickle.dumps(compiled(text, batch)))
    assert not term.can_fail
    assert all(is_taken(term, part) for part in (batch, batch.slice(6), batch.slice(8)))


@pytest.mark.parametrize(
    "text",
    ["regexp_replace(t, 'a', 'b')", "concat(n::text, t, strftime(moment, '%Y'))", "n::text || t"],
)
def test_recalled_values_are_those_of_the_sql(text):
    chance = random.Random(2)
    kinds = {"t": pa.string(), "n": pa.int64(), "moment": pa.timestamp("us")}
    values = [None, "", *"abcdef"], [None, *range(9)], [None, datetime(2020, 1, 1), datetime.min]
    term = compiled(text, pa.schema(kinds).empty_table())
    for size in (1, 3, 10, 100, 1000, 10):
        columns = [chance.choices(each, k=size) for each in values]
        assert is_taken(term, pa.table(columns, pa.schema(kinds)))


def rearrangement(chance: random.Random, depth: int = 2) -> str:
    inner = rearrangement(chance, depth - 1) if depth and chance.random() < 0.3 else "t"
    a, b = chance.randint(-7, 7), chance.randint(-7, 7)
    cuts = [f"substr({inner}, {a}, {b})", f"substring({inner}, {a})", f"left({inner}, {a})"]
    cuts += [f"right({inner}, {a})", f"({inner})[{a}]", f"({inner})[{a}:{b}]"]
    parts = chance.choices(cuts, k=3) + chance.choices(["' '", "'!é'", "''", "t", "7"], k=2)
    chance.shuffle(parts)
    joined = chance.choice([f"concat({', '.join(parts)})", f"('' || {' || '.join(parts)})"])
    return chance.choice([joined, joined, f"reverse({joined})"])


@pytest.mark.parametrize("seed", range(40))
def test_codes_are_rearranged_as_by_the_sql(seed):
    chance = random.Random(seed)
    term = compiled(rearrangement(chance, 1 if seed % 4 == 0 else 0), texts())
    for lengths in ([6], [0], [1, 5, 14, 64]):
        codes = ["".join(chance.choices(" !09az~", k=chance.choice(lengths))) for _ in range(20)]
        assert is_taken(term, texts(*codes))
        assert is_taken(term, texts(None, *codes, None))
    assert is_taken(term, texts(None))


@pytest.mark.parametrize(
    "codes", [["ab\r\n"], ["abcé"], ["x" * 65], ["x" * n for n in range(9)]], ids=repr
)
def test_other_texts_are_left_to_the_sql(codes):
    term = compiled("reverse(t[2] || t[1] || t[3:9])", texts())
    assert is_taken(term, texts("abcd"))
    assert not is_taken(term, texts("abcd", *codes))


def test_a_slice_may_take_its_bounds_from_the_text():
    rows = rm.Rows(t=["abcdefghijklmnopq24"]) >> rm.Derive(x="t[t[18]:t[19]]")
    assert rm.to_arrow(rows)["x"].to_pylist() == ["bcd"]


def test_pieces_joined_to_null_keep_the_type_of_the_sql():
    rows = rm.Rows(t=["abc"]) >> rm.Derive(x="t[1] || t[2] || t[3] || NULL")
    assert rm.to_arrow(rows)["x"].type == pa.null()


def test_a_value_is_computed_once(monkeypatch):
    term, given, query = compiled("regexp_extract(t, '.')", texts()), [], session.query
    monkeypatch.setattr(
        session, "query", lambda q, t: given.append(t["t"].to_pylist()) or query(q, t)
    )
    for batch in (texts("a", "b", "a"), texts("b", "c"), texts("c", "a")):
        term.shortcut.values(batch, are_read=True)
    assert given == [["a", "b"], ["c"]]


def test_too_many_values_are_not_kept(monkeypatch):
    monkeypatch.setattr(recall, "_MOST_VALUES", 4)
    term = compiled("regexp_extract(t, '.')", texts())
    assert [is_taken(term, texts(*each)) for each in ("abc", "cd", "e", "a")] == [1, 1, 0, 0]


def test_a_run_goes_on_when_there_are_too_many_values():
    rows = (
        rm.Generate(150_000) >> rm.Derive(t="regexp_extract(n::text, '.$')") >> rm.Filter("t = '7'")
    )
    assert rm.to_arrow(rows)["n"].to_pylist() == list(range(7, 150_000, 10))


def test_a_reading_of_the_clock_is_not_recalled():
    assert not compiled("t || current_localtime()::text", texts()).shortcut


def test_a_random_value_is_not_recalled():
    rows = rm.Rows(t=["a"] * 50) >> rm.Derive(x="regexp_replace(t, 'a', uuid()::text)")
    assert len(set(rm.to_arrow(rows)["x"].to_pylist())) == 50


def test_a_call_on_several_columns_names_the_one_that_fails():
    calls = {name: f'talend_integer("{name}")' for name in ("a", "it's b")}
    rows = rm.Rows(**{"a": ["1", "x", "3"], "it's b": ["1", "2", "y"]}) >> rm.Derive(**calls)
    first, second = rm.to_arrow(rows.rejects)["reason"].to_pylist()
    assert first.startswith('cannot compute a = talend_integer("a"): NumberFormatException')
    assert second.startswith("""cannot compute it's b = talend_integer("it's b"): Number""")


def test_a_bad_value_that_nothing_reads_still_rejects_its_row():
    rows = rm.Rows(t=["1", "1-", "2"]) >> rm.Derive(n="talend_integer(t)", e="nullif(t, '')")
    assert rm.to_arrow(rows.rejects >> rm.Select("t"))["t"].to_pylist() == ["1-"]
