from pathlib import Path

import pyarrow as pa
import pytest
from support import write

import rowmill as rm
from rowmill.testing import Trial, show

FLOW = """\
rowmill: 1
params: {least: {type: integer, default: 2}}
flow:
  - {name: sales, read_csv: absent.csv}
  - {name: large, filter: n >= $least}
  - write_csv: out.csv
"""


@pytest.fixture
def flow():
    return write("flow.yaml", FLOW)


@pytest.mark.parametrize(
    "sales",
    [[{"n": 1}, {"n": 2}], {"n": [1, 2]}, pa.table({"n": [1, 2]}), rm.Generate(2)],
    ids=["rows", "columns", "table", "source"],
)
def test_a_trial_replaces_a_source_and_writes_nothing(flow, sales):
    trial = Trial(flow, sources={"sales": sales})
    assert trial["write_csv"] == [{"n": 2}]
    assert trial["large.otherwise"] == [{"n": 1}]
    assert list(Path().iterdir()) == [flow]


def test_a_trial_takes_parameters(flow):
    assert Trial(flow, {"least": 3}, sources={"sales": {"n": [2, 3]}})["large"] == [{"n": 3}]


def test_any_step_can_be_replaced_and_what_fed_it_is_not_read(flow):
    assert Trial(flow, sources={"large": [{"m": 0}]})["write_csv"] == [{"m": 0}]


def test_a_trial_shows_rejects_and_fails_on_unread_ones_as_a_run_would():
    trial = Trial(rm.Rows(n=["x"]) >> rm.Cast(n="integer"))
    assert [row["reason"] for row in trial["cast.rejects"]] == ["column n: 'x' is not an integer"]
    with pytest.raises(rm.RunError, match="'x' is not an integer"):
        trial["cast"]


@pytest.mark.parametrize(
    ("source", "asked", "message"),
    [
        ("sale", "large", "no step 'sale'; did you mean 'sales'"),
        ("sales", "larg", "no step 'larg'; did you mean 'large'"),
        ("sales", "large.other", "no output 'other'; did you mean 'otherwise'"),
    ],
)
def test_a_misspelt_name_gets_the_nearest(flow, source, asked, message):
    with pytest.raises(rm.CheckError, match=message):
        Trial(flow, sources={source: [{"n": 1}]})[asked]


def test_show_aligns_wide_characters_and_spells_out_control_ones(capsys):
    show(rm.Rows(**{"a\tb": ["日本", "\x1b[1m\n", None], "n": [1, 2, 3]}))
    assert capsys.readouterr().out.splitlines() == [
        "a\\tb       n",
        "日本       1",
        "\\x1b[1m\\n  2",
        "null       3",
    ]
