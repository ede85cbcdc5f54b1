import re
from pathlib import Path

import pytest
from support import write

FLOW = """\
rowmill: 1
params: {least: integer, out: {type: path, default: out.csv}}
flow:
  - {name: sales, read_csv: {path: in.csv, columns: {n: integer}}}
  - filter: n >= $least
  - write_csv: ${out}
  - {from: sales.rejects, name: bad, write_csv: bad.csv}
"""


@pytest.fixture(autouse=True)
def files():
    write("in.csv", "n\n-9\n1\nx\n2\n")
    write("sales.yaml", FLOW)


def test_a_run_ends_with_a_summary_on_standard_error(cli):
    code, out, err = cli("run sales.yaml 2")
    first, *lines = err.splitlines()
    assert (code, out) == (0, "")
    assert re.fullmatch(r"sales ran in \d+\.\d\d s", first)
    assert sorted(lines) == [
        "  read      4  sales      in.csv",
        "  rejected  1  sales",
        "  written   1  bad        bad.csv",
        "  written   1  write_csv  out.csv",
    ]


@pytest.mark.parametrize(
    "arguments", ["-5 a=b.csv", "-5 -p out=a=b.csv", "--param out=a=b.csv -p least=-5"]
)
def test_parameters_are_given_in_order_or_by_name(cli, arguments):
    assert cli(f"run sales.yaml {arguments} --quiet") == (0, "", "")
    assert Path("a=b.csv").read_text() == "n\n1\n2\n"


def test_only_data_goes_to_standard_output(cli):
    assert cli("run sales.yaml 2 -p out=-")[:2] == (0, "n\n2\n")


def test_trace_counts_the_rows_at_every_step(cli):
    passed = re.findall(r"passed +(\d+) +(\S+)", cli("run sales.yaml 2 --trace").err)
    assert {step: int(count) for count, step in passed} == {
        "sales": 3,
        "sales.rejects": 1,
        "filter": 1,
        "write_csv": 1,
        "bad": 1,
    }


def test_a_failed_run_names_the_step_and_the_cause_and_writes_nothing(cli):
    write("sales.yaml", FLOW.rpartition("  - ")[0])
    code, out, err = cli("run sales.yaml 2")
    assert (code, out) == (1, "")
    assert err.startswith(
        "error: step 'sales' (sales.yaml:4): in.csv, line 4: column n: 'x' is not an integer\n"
    )
    assert not Path("out.csv").exists()


def test_env_picks_an_environment(cli):
    write("rowmill.yaml", "rowmill: 1\nenvironments: {test: {params: {least: 2, out: t.csv}}}\n")
    assert cli("run sales.yaml --env test").code == 0
    assert Path("t.csv").read_text() == "n\n2\n"


def test_check_writes_nothing(cli):
    assert cli("check sales.yaml -p least=1") == (0, "", "sales.yaml: ok\n")
    assert sorted(each.name for each in Path().iterdir()) == ["in.csv", "sales.yaml"]


def test_check_goes_through_every_file_and_gives_each_its_own_parameters(cli):
    write("wrong.yaml", "rowmill: 1\nflow:\n  - generate: 1\n  - drop: m\n")
    write("rowmill.yaml", "rowmill: 1\n")
    assert cli("check wrong.yaml rowmill.yaml sales.yaml -p least=1") == (
        1,
        "",
        "rowmill.yaml: ok\nsales.yaml: ok\n"
        "error: step 'drop' (wrong.yaml:4): no column 'm'; choose from n\n",
    )


def test_check_prints_the_plan_on_standard_output(cli):
    code, out, _ = cli("check sales.yaml -p least=42 --sql")
    assert code == 0
    assert "n >= 42" in out.replace('"', "")


def test_the_plan_of_a_feed_leaves_out_its_bookkeeping(cli):
    write(
        "feed.yaml",
        "rowmill: 1\nflow:\n  - watch: {path: ./*.txt, columns: {n: integer}, state: s}\n"
        "  - filter: n % 2 = 0\n  - write_csv: even.csv\n",
    )
    code, out, _ = cli("check feed.yaml --sql")
    steps = [line.split(":")[0] for line in out.splitlines() if line.lstrip().startswith("--")]
    assert (code, steps) == (0, ["-- Pass 1", "-- watch", "-- filter", "-- write_csv"])


def test_check_says_what_it_cannot_know_yet(cli):
    write(
        "a.yaml",
        "rowmill: 1\nflow:\n  - rows: [{k: a, v: 1}]\n  - pivot: {key: k, value: v}\n  - drop: a\n",
    )
    assert cli("check a.yaml").err == "a.yaml: ok; checked once rows are read: pivot, drop\n"
