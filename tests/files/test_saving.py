from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from support import ROOT, write

import rowmill as rm
from rowmill.testing import Trial


def saved(flow, params=None):
    rm.save(flow, "flow.yaml", params)
    return Path("flow.yaml").read_text()


def test_a_saved_flow_reads_as_a_person_would_write_it():
    @rm.flow
    def large(data: Path, least: Decimal = Decimal(5), unused: int = 0):
        """Keep the large orders."""
        big = rm.ReadCsv(data / "orders.csv", nulls="NA") >> rm.Filter("amount >= $least")
        small = big.otherwise >> rm.WriteCsv("small.csv").enabled(False)
        return [big >> rm.Derive(tax="amount * 0.2") >> rm.WriteCsv(data / "large.csv"), small]

    assert saved(large) == (
        "rowmill: 1\n"
        "description: Keep the large orders.\n"
        "params:\n"
        "  data: path\n"
        "  least: {type: decimal, default: 5}\n"
        "flow:\n"
        "  - read_csv:\n"
        "      path: ${data}/orders.csv\n"
        "      nulls: [NA]\n"
        "  - name: filter\n"
        "    filter: amount >= $least\n"
        "  - derive: {tax: amount * 0.2}\n"
        "  - name: write_csv\n"
        "    write_csv: ${data}/large.csv\n"
        "  - from: filter.otherwise\n"
        "    write_csv: small.csv\n"
        "    enabled: false\n"
        "outputs: {main: write_csv}\n"
    )


def test_the_flight_example_keeps_its_paths_as_parameters_and_writes_the_same_files():
    example = ROOT / "examples/flight_delays"
    rm.save(example / "flow.py", "flow.yaml")
    assert list(rm.load("flow.yaml").params) == ["data", "out"]
    rm.run(example / "flow.py", {"out": "a"})
    rm.run("flow.yaml", {"data": example / "data", "out": "b"})
    a, b = ({each.name: each.read_bytes() for each in Path(n).iterdir()} for n in "ab")
    assert sorted(a) == ["by_airline.csv", "flights.csv", "unknown_planes.csv"]
    assert a == b


@pytest.mark.parametrize(
    ("step", "default", "line"),
    [
        (lambda out: rm.WriteCsv(out), "out", "write_csv: ${out}"),
        (lambda out: rm.WriteCsv(out / "a.csv"), ".", "write_csv: ${out}/a.csv"),
        (lambda out: rm.WriteCsv(f"{out}.csv"), "out", "write_csv: ${out}.csv"),
        (lambda out: rm.WriteCsv(out.with_suffix(".csv")), "out", "write_csv: out.csv"),
        (lambda out: rm.WriteCsv(out.name), "out", "write_csv: out"),
        (lambda out: rm.WriteCsv(out.parent / "b"), "a/out", "write_csv: a/b"),
        (lambda out: rm.WriteCsv(out.resolve().name), "out", "write_csv: out"),
        (lambda out: rm.Filter(f"'{out}' > ''"), "out", "filter: \"'out' > ''\""),
    ],
)
def test_a_path_stays_a_parameter_only_if_the_function_just_passes_it_on(step, default, line):
    @rm.flow
    def example(out: Path = Path(default)):
        return rm.Generate(1) >> step(out)

    assert saved(example).endswith(f"  - {line}\n")


def test_a_parameter_that_shapes_the_graph_needs_a_value_and_is_then_fixed():
    @rm.flow
    def example(count: int):
        return rm.Generate(count)

    with pytest.raises(rm.CheckError, match="may depend on count, so give its value in `params`"):
        saved(example)
    assert saved(example, {"count": "3"}) == "rowmill: 1\nflow:\n  - generate: 3\n"


def test_values_given_become_the_defaults_of_a_yaml_flow():
    path = write("a.yaml", "rowmill: 1\nparams: {n: integer}\nflow:\n  - generate: ${n}\n")
    assert "  n: {type: integer, default: 2}\n" in saved(path, {"n": "2"})


def test_notes_positions_and_placeholders_are_kept():
    text = (
        "rowmill: 1\nparams:\n  n: {type: integer, description: How many.}\nflow:\n"
        "  - generate: ${n}\n    note: Counts.\n    position: [10, 2.5]\n"
        "  - log: $${n} is ${n} in ${env.HOME}\n"
    )
    assert saved(write("a.yaml", text)) == text


def test_code_and_subflows_are_still_found_from_another_folder():
    write(
        "a/own.py",
        "import rowmill as rm\n"
        "@rm.function\ndef thrice_over(n: int) -> int: return 3 * n\n"
        "def more(row): return {'n': row['n'] + 1}\n"
        "@rm.flow\ndef part(rows: rm.Stream, by: int): return rows >> rm.Derive(n='n * $by')\n"
        "@rm.flow\ndef whole():\n"
        "    rows = rm.Generate(1) >> rm.PythonRows(more) >> rm.Subflow(part, {'by': 10})\n"
        "    return rows >> rm.Derive(n='THRICE_OVER(n)').named('end')\n",
    )
    rm.save("a/own.py", "b/flow.yaml")
    text = Path("b/flow.yaml").read_text().replace("by: 10", "by: '${by}'")
    write("b/flow.yaml", text + "params: {by: integer}\n")
    rm.save("b/flow.yaml", "c/d/flow.yaml")
    assert "flow: ../../a/own.py:part" in Path("c/d/flow.yaml").read_text()
    assert Trial("c/d/flow.yaml", {"by": 100})["end"] == [{"n": 600}]


def local_flow():
    @rm.flow
    def inner(rows: rm.Stream):
        return rows

    return rm.Generate(1) >> rm.Subflow(inner)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rm.Table(pa.table({"n": [1]})), "step 'table' .*: YAML cannot hold this step"),
        (lambda: rm.Generate(1) >> rm.PythonRows(lambda row: row), "top of a module, not <lambda>"),
        (local_flow, "YAML can name only a flow at the top of a file"),
        (lambda: rm.Rows(n=[{1}]), "YAML cannot hold a value of type set"),
        (lambda: rm.Rows(n=[rm.Secret("hunter2")]), "a secret is never saved"),
    ],
)
def test_what_yaml_cannot_hold_is_refused_and_no_file_is_made(make, message):
    with pytest.raises(rm.CheckError, match=message):
        saved(make())
    assert not Path("flow.yaml").exists()


def test_saving_never_replaces_a_python_file():
    with pytest.raises(rm.CheckError, match=r"end the name flow\.py in \.yaml"):
        rm.save(rm.Generate(1), "flow.py")


@pytest.mark.parametrize("kind", [str, Path])
def test_a_password_within_a_url_is_never_saved(kind):
    with pytest.raises(rm.CheckError, match="a password is never saved"):
        rm.save(rm.ReadCsv(kind("sftp://ann:sesame@127.0.0.1/a.csv")), "flow.yaml")
