from pathlib import Path

import pytest
from support import write

FLOW = """\
rowmill: 1
params: {most: {type: integer, default: 30}}
flow:
  - generate: ${most}
  - filter: n > 1
  - write_csv: out.csv
"""
DATA = "id,day,price,note\n007,2024-02-29,1.50,\x1b[2J\n8,,2.00,b\n"


@pytest.fixture(autouse=True)
def files():
    write("flow.yaml", FLOW)
    write("a.csv", DATA)


@pytest.mark.parametrize(
    ("arguments", "numbers", "err"),
    [
        ("", range(2, 22), "there are more rows; --all shows them\n"),
        ("--all", range(2, 31), ""),
        ("--limit 1", [2], "there are more rows; --all shows them\n"),
        ("--limit 0", [], "there are more rows; --all shows them\n"),
        ("3 --limit 2", [2, 3], ""),
        ("-p most=2 --step generate", [1, 2], ""),
        ("--step filter.otherwise", [1], ""),
    ],
)
def test_a_preview_shows_a_steps_rows_and_writes_nothing(cli, arguments, numbers, err):
    out = "n\ninteger\n" + "".join(f"{n}\n" for n in numbers)
    assert cli(f"preview flow.yaml {arguments}") == (0, out, err)
    assert not Path("out.csv").exists()


def test_an_unknown_step_gets_the_nearest_name(cli):
    assert cli("preview flow.yaml --step filtre") == (
        1,
        "",
        "error: no step 'filtre'; did you mean 'filter'?\n",
    )


def test_a_data_file_is_shown_with_its_types(cli):
    assert cli("preview a.csv").out.splitlines() == [
        "id    day         price          note",
        "text  date        decimal(18,2)  text",
        "007   2024-02-29  1.50           \\x1b[2J",
        "8     null        2.00           b",
    ]


def test_json_has_numbers_as_numbers_and_iso_dates(cli):
    assert cli("preview a.csv --json").out.lower().splitlines() == [
        '{"id":"007","day":"2024-02-29","price":1.50,"note":"\\u001b[2j"}',
        '{"id":"8","day":null,"price":2.00,"note":"b"}',
    ]


def test_a_file_with_an_unknown_ending_is_read_as_delimited_text(cli):
    write("export", "a;b\n1;2\n")
    assert cli("preview export --json").out == '{"a":1,"b":2}\n'


def test_a_definition_is_shown_with_its_good_rows_and_then_its_first_bad_one(cli):
    write("rowmill.yaml", "rowmill: 1\nfiles:\n  ns: {path: '${f}.csv', columns: {n: integer}}\n")
    write("n.csv", "n\nx\n1\n")
    assert cli("preview ns -p f=n") == (
        1,
        "n\ninteger\n1\n",
        "error: n.csv, line 2: column n: 'x' is not an integer\n",
    )


def test_an_empty_file_has_no_rows(cli):
    write("empty.csv", "")
    assert cli("preview empty.csv --json") == (0, "", "")


def test_a_flow_within_a_job_is_previewed_with_no_task_run(cli):
    write(
        "job.yaml",
        """rowmill: 1
params: {size: integer}
job:
  - program: [touch, ran]
  - name: make
    flow: [{generate: '${size}'}, {derive: {label: $later}}, {write_csv: out.csv}]
""",
    )
    shown = cli("preview job.yaml 1 -p later=x --step make/derive --json")
    assert shown.out == '{"n":1,"label":"x"}\n'
    assert not any(Path(name).exists() for name in ("ran", "out.csv"))
    assert "--step TASK" in cli("preview job.yaml 1").err
    assert "did you mean 'make'" in cli("preview job.yaml 1 --step mak").err
