"""What holds for any step that is given the name of a column."""

import pytest
from steps.outcomes import refusal
from support import rows

import rowmill as rm


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


STEPS = {
    "select": lambda c, other: rm.Select(c),
    "drop": lambda c, other: rm.Drop(c),
    "rename": lambda c, other: rm.Rename({c: "new"}),
    "cast": lambda c, other: rm.Cast({c: "integer"}),
    "derive": lambda c, other: rm.Derive(new=f"{quoted(c)} || 'x'"),
    "filter": lambda c, other: rm.Filter(f"{quoted(c)} = '1'"),
    "log": lambda c, other: rm.Log(columns=c),
    "sort": lambda c, other: rm.Sort(c),
    "sort down": lambda c, other: rm.Sort(f"{c} desc"),
    "sequence": lambda c, other: rm.Sequence("new", by=c),
    "unique": lambda c, other: rm.Unique(c),
    "group by": lambda c, other: rm.GroupBy(c, new=f"max({quoted(c)})"),
    "window": lambda c, other: rm.Window({"new": f"lag({quoted(c)})"}, by=c, order=c),
    "lookup": lambda c, other: rm.Lookup(other, c, take={"n": "new"}, match="last"),
    "join": lambda c, other: rm.Join(other, c, how="full"),
    "compare": lambda c, other: rm.Compare(other, [c, "n"]),
    "map": lambda c, other: rm.Map(
        lookups={"t": {"table": other, "key": c, "match": "first"}},
        outputs={"o": {"columns": {"theirs": f"t.{quoted(c)}"}}},
    ),
    "rule lookup": lambda c, other: rm.RuleLookup(other, c, pattern=c, take={"n": "new"}),
    "replace": lambda c, other: rm.Replace(c, "1", "x"),
    "map values": lambda c, other: rm.MapValues(c, {"1": "x"}),
    "replace from list": lambda c, other: rm.ReplaceFromList(other, c, find=c, replacement="n"),
    "split": lambda c, other: rm.Split(c, ",", ["new"], trim=True),
    "extract regex": lambda c, other: rm.ExtractRegex(c, "(.)", ["new"]),
    "extract json": lambda c, other: rm.ExtractJson(c, {"new": "$"}),
    "build json": lambda c, other: rm.BuildJson("new", {"member": c}),
    "normalize": lambda c, other: rm.Normalize(c, trim=True, skip_empty=True),
    "denormalize": lambda c, other: rm.Denormalize(c, by=[], distinct=True),
    "pivot": lambda c, other: rm.Pivot("n", c, columns=[1, 2, 3]),
    "unpivot": lambda c, other: rm.Unpivot(c),
    "sql": lambda c, other: rm.Sql(f"select {quoted(c)} from rows"),
}
each_step = pytest.mark.parametrize("make", STEPS.values(), ids=STEPS)


def results(make, name, cells):
    source = rm.Rows([{name: cell, "n": n} for n, cell in enumerate(cells, 1)])
    found = rows(source >> make(name, source), batch_rows=2)
    return [[cell for cell in row.values() if cell != name] for row in found]


@each_step
def test_any_name_works_as_a_plain_one_does(make):
    expected = results(make, "plain", ["2", "1", "2"])
    for name in ['It\'s a "b".c ', "2024", "order"]:
        assert results(make, name, ["2", "1", "2"]) == expected


@each_step
def test_case_does_not_count(make):
    source = rm.Rows(code=["1"], n=[1])
    rm.check(source >> make("CODE", source))


@each_step
def test_a_column_of_nulls_needs_no_type(make):
    untyped = rm.Rows(code=[None], n=[1])
    typed = untyped >> rm.Cast(code="text")
    assert rows(untyped >> make("code", untyped)) == rows(typed >> make("code", typed))


@each_step
def test_no_rows_give_the_same_columns(make):
    source = rm.Rows(code=["1"], n=[1])
    some, none = (rm.to_arrow(s >> make("code", s)) for s in (source, source >> rm.Limit(0)))
    assert none.schema == some.schema


@each_step
def test_a_misspelt_column_is_refused_with_the_nearest(make):
    source = rm.Rows(code=["1"], n=[1])
    assert "no column 'cdoe'; did you mean 'code'" in refusal(source >> make("cdoe", source))
