import json
from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.cli import reference
from rowmill.model.step import STEPS


def test_a_new_project_runs(cli):
    code, out, err = cli("init shop")
    assert (code, out) == (0, "")
    assert cli(err.rpartition("next: rowmill ")[2]).code == 0
    assert (
        Path("shop/out/totals.csv").read_text() == "item,orders,total\nnuts,2,19.75\nfigs,1,4.00\n"
    )
    assert cli("run shop/flows/totals.yaml --env test").code == 0
    assert Path("shop/out/test/bad_orders.csv").exists()


def test_init_replaces_no_file(cli):
    mine = write("rowmill.yaml", "mine")
    assert cli("init") == (1, "", "error: rowmill.yaml exists already, so nothing was made\n")
    assert list(Path().iterdir()) == [mine]
    assert cli("init rowmill.yaml") == (1, "", "error: rowmill.yaml/data: Not a directory\n")


def test_schema_proposes_options_and_types(cli):
    write("in.txt", "id;day;price;empty;note\n007;2024-02-29;1.50;;NULL\n8;NA;2;;b\n")
    assert cli("schema in.txt --name sales") == (
        0,
        "files:\n  sales:\n    path: in.txt\n    delimiter: ;\n    nulls: [NA]\n    columns:\n"
        "      id: text\n      day: date\n      price: decimal(18,2)\n      empty: text\n"
        "      note: text\n",
        "",
    )


@pytest.mark.parametrize(
    ("file", "content", "flags", "row"),
    [
        ("a.tsv", "no\t${x}\n1\tb\n", "", {"no": 1, "${x}": "b"}),
        ("a", "title\nn|m\n1|2\n", "--skip 1 --delimiter |", {"n": 1, "m": 2}),
        ("a.csv", "é\nà\n".encode("latin-1"), "--encoding latin-1", {"é": "à"}),
        ("a.json", '{"all": [{"n": 1}]}', "--loop $.all[*]", {"n": 1}),
        ("a.xml", "<all><one><n>1</n></one></all>", "", {"n": 1}),
        ("a.xlsx", None, "--sheet S", {"n": 1}),
        ("a.parquet", None, "", {"n": 1}),
    ],
)
def test_a_proposal_works_in_the_project_file(cli, monkeypatch, file, content, flags, row):
    project = write("rowmill.yaml", "rowmill: 1\n").resolve()
    path = write(f"data/{file}", content or "")
    if content is None:
        rm.run(rm.Generate(1) >> (rm.WriteExcel(path, sheet="S") if flags else rm.Write(path)))
    monkeypatch.chdir("data")
    write(project, "rowmill: 1\n" + cli(f"schema {file} {flags}").out)
    assert rm.to_arrow(rm.Read("a")).to_pylist() == [row]


def test_steps_lists_every_step_with_a_line_about_it(cli):
    lines = dict(line.split(maxsplit=1) for line in cli("steps").out.splitlines())
    assert list(lines) == sorted(STEPS)
    assert lines["subflow"] == "Use another flow as a step."


@pytest.mark.parametrize("name", ["subflow", "Subflow"])
def test_steps_describes_one_with_its_options_and_an_example(cli, name):
    out = cli(f"steps {name}").out
    assert out.startswith("subflow (rm.Subflow)\n\nUse another flow as a step.")
    assert "  flow  (required)\n      The flow, or its file" in out
    assert ">>> " in out


def test_the_reference_has_an_entry_for_each_step():
    page = reference.pages()["steps.md"]
    own = [kind for kind, cls in STEPS.items() if cls.__module__.startswith("rowmill.")]
    assert [kind for kind in own if f"\n### {kind}\n" not in page] == []


def test_an_entry_has_defaults_with_their_units_and_the_options_within_options(cli):
    watch = cli("steps watch").out
    assert "history  (30d)" in watch
    assert "every  (0.1s)" in watch
    assert "max_size  (10GB)" in cli("steps --tasks unzip").out
    assert "paging: How one page leads to the next.\n  by  (required)" in cli("steps read_http").out


@pytest.mark.parametrize(
    ("which", "key"), [("flow", "flow"), ("job", "job"), ("project", "environments")]
)
def test_steps_prints_the_json_schemas(cli, which, key):
    assert key in json.loads(cli(f"steps --json-schema {which}").out)["properties"]
