"""Whatever runs on Spark must give the bytes, the counts and the errors that it gives here."""

import os
import random
import shutil
from pathlib import Path

import pytest
from random_graphs import random_graph
from support import ROOT

import rowmill as rm
from rowmill.api import Launch
from rowmill.model.context import Notes

# Spark's client leaves its sockets to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")
SEEDS = range(int(os.environ.get("SPARK_GRAPHS", "3")))


def outcome(flow, batch_rows, params=None, **where):
    shutil.rmtree("out", ignore_errors=True)
    reporter = Notes()
    try:
        ran = Launch(flow, params or {}, reporter=reporter, batch_rows=batch_rows, **where).run()
        told = ran.read, ran.written, ran.rejected, sorted(reporter.said)
    except rm.RunError as error:
        told = str(error)
    assert not list(Path().glob(".rowmill*"))
    return told, {each.name: each.read_bytes() for each in Path("out").glob("*")}


def alike(spark, flow, batch_rows=8, params=None):
    here = outcome(flow, batch_rows, params)
    assert outcome(flow, batch_rows, params, spark=spark.master) == here
    return here


def graph(seed):
    rng = random.Random(seed)
    pool, steps = random_graph(rng, Path())
    while len(pool[-1].rows) < 20:
        pool, steps = random_graph(rng, Path())
    streams = [each.stream for each in (*rng.sample(pool, 2), pool[-1])]
    streams += [step.stream.rejects for step in steps if step.rejects]
    return [stream >> rm.WriteCsv(f"out/{n}.csv") for n, stream in enumerate(streams)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_gives_the_same_rows_order_and_rejects(spark, seed):
    assert alike(spark, graph(seed))[1]["2.csv"].count(b"\n") > 20


def test_so_does_the_flight_job_when_an_executor_is_killed(spark):
    shutil.copytree(ROOT / "examples/flight_delays", "job")
    header, _, rows = (flights := Path("job/data/flights.csv")).read_text().partition("\n")
    flights.write_text(f"{header}\n{rows * 40}")
    here = outcome("job/flow.py", 2000)
    with spark.losing_an_executor(lambda label, _: "known" in label and "flights" in label):
        assert outcome("job/flow.py", 2000, spark=spark.master) == here
    assert here[0][2] == {"known": 65 * 40}


def test_so_does_a_random_graph_when_an_executor_is_killed(spark):
    flow = graph(2)
    here = outcome(flow, 8)
    with spark.losing_an_executor(lambda _, is_shuffled: is_shuffled):
        assert outcome(flow, 8, spark=spark.master) == here


def test_keys_and_sorts_are_shuffled_and_nothing_large_comes_to_the_driver(spark, monkeypatch):
    left = rm.Generate(3000, {"k": "hash(n) % 700", "t": "nullif(md5(n::text)[1], 'a')"})
    right = rm.Generate(900, {"k": "hash(-n) % 900"}) >> rm.Rename(n="m")
    rows = left >> rm.Join(right, "k", how="full") >> rm.Unique(["k", "t"], last=True)
    rows = rows >> rm.Sort("t desc nulls first") >> rm.Limit(2500, skip=7) >> rm.Sequence("id")
    groups = rows >> rm.GroupBy("k", ids="list(id)", t="first(t)")
    flow = [
        rows >> rm.WriteCsv("out/{part}.csv", rows_per_file=700),
        groups >> rm.WriteJson("out/groups.jsonl"),
    ]
    here = outcome(flow, 100)
    monkeypatch.setattr("rowmill.engine.spark.pieces.Piece.tables", None)
    assert outcome(flow, 100, spark=spark.master) == here
    assert len(here[1]) == 5


def test_python_runs_on_the_executors_and_parts_replace_those_of_an_earlier_run(spark):
    Path("out").mkdir()
    for number in range(1, 9):
        Path(f"out/{number:05}.csv").write_text("n,pid\n0,0\n")
    Path("flow.py").write_text(
        "import os\nimport rowmill as rm\n"
        "@rm.function\ndef twice(n: int) -> int:\n    return n * 2\n"
        "@rm.flow\ndef parts():\n"
        "    rows = rm.Generate(400, {'n': 'twice(n)'})\n"
        "    rows >>= rm.PythonRows(lambda row: {'pid': os.getpid()}, adds={'pid': 'integer'})\n"
        "    return rows >> rm.WriteCsv('out/{part}.csv')\n"
    )
    spark.wait_for_both()
    Launch("flow.py", batch_rows=10, spark=spark.master).run()
    written = rm.to_arrow(rm.ReadCsv("out/*.csv"))
    assert sorted(each.name for each in Path("out").iterdir()) == ["00001.csv", "00002.csv"]
    assert written["n"].to_pylist() == list(range(2, 802, 2))
    assert len(set(written["pid"].to_pylist()) - {os.getpid()}) == 2


def test_a_function_that_remembers_earlier_rows_is_brought_home(spark):
    def flow():
        seen, called = [], [0]

        @rm.function
        def turn(n: int) -> int:
            called[0] += 1
            return called[0]

        def count(row):
            seen.append(row["n"])
            return {"seen": len(seen)}

        rows = rm.Generate(50, {"turn": "turn(n)"}) >> rm.PythonRows(
            count, adds={"seen": "integer"}
        )
        return rows >> rm.WriteCsv("out/a.csv")

    written = outcome(flow(), 8, spark=spark.master)[1]["a.csv"].decode().split()[1:]
    numbers, turns, seen = zip(*(map(int, line.split(",")) for line in written), strict=True)
    assert list(seen) == sorted(turns) == list(numbers) == list(range(1, 51))


def test_a_function_sees_what_was_changed_since_the_last_run_of_the_session(spark):
    rates = {}

    @rm.function
    def priced(n: int) -> int:
        return n * rates["today"]

    for rates["today"] in (2, 3):
        alike(
            spark,
            rm.Generate(40, {"n": "priced(n)"}) >> rm.WriteCsv("out/{part}.csv", rows_per_file=8),
        )


def test_rows_that_wait_for_others_do_not_get_theirs(spark):
    rows = rm.Generate(30) >> rm.WaitFor(rm.Generate(20))
    flow = [
        rows >> rm.WriteCsv("out/a.csv"),
        rows >> rm.GroupBy([], rows="count(*)") >> rm.WriteCsv("out/b.csv"),
    ]
    assert alike(spark, flow)[1]["b.csv"] == b"rows\n30\n"


def test_a_trace_counts_the_rows_on_both_sides_of_a_fork(spark):
    rows = rm.Generate(30)
    flow = [rows >> rm.WriteCsv("a.csv"), rows >> rm.Filter("n > 20") >> rm.WriteCsv("b.csv")]
    there = Launch(flow, batch_rows=8, spark=spark.master).run(trace=True).trace
    assert (there, there["filter"]) == (rm.run(flow, trace=True).trace, 10)


def numbers(last):
    Path("in.csv").write_text(
        "n,note\n" + "".join(f'{n},"a\nb {"x" * 40}"\n' for n in range(5000)) + last
    )
    return rm.ReadCsv("in.csv")


def test_a_guess_that_a_later_task_proves_wrong_is_made_again(spark):
    files = alike(
        spark, numbers("1.5,late\n") >> rm.Derive(t="typeof(n)") >> rm.WriteCsv("out/a.csv"), 100
    )[1]
    assert b"DECIMAL" in files["a.csv"][:100]


def test_the_first_bad_row_fails_the_run_and_nothing_is_written(spark):
    rows = numbers("") >> rm.Derive(x="1 // ((n - 2400) * (n - 4000))")
    assert "line 4802" in alike(spark, rows >> rm.WriteCsv("out/{part}.csv"), 100)[0]
    limited = numbers("") >> rm.Validate(odd="n % 1000 <> 999").max_rejects(4)
    told, files = alike(spark, [limited, limited.rejects >> rm.WriteCsv("out/a.csv")], 100)
    assert ("the first: in.csv, line 2000" in told, files) == (True, {})


def test_json_lines_parquet_and_packed_files_are_read_side_by_side(spark):
    made = rm.Generate(3000, {"text": "md5(n::text)", "price": "n * 0.25"})
    sinks = [
        rm.WriteJson("in.jsonl"),
        rm.WriteParquet("in.parquet"),
        rm.WriteCsv("in_{part}.csv.gz", rows_per_file=1000),
    ]
    Launch([made >> each for each in sinks], batch_rows=500).run()
    read = [rm.ReadJson("in.jsonl"), rm.ReadParquet("in.parquet"), rm.ReadCsv("in_*.gz")]
    rules = rm.Rows(pattern=["a.*", "(?=b).*"], kind=["a", "b"])
    ruled = [each >> rm.RuleLookup(rules, "text", missing="reject") for each in read]
    rejects = ruled[0].rejects >> rm.Union([each.rejects for each in ruled[1:]])
    assert (
        alike(spark, [*ruled, rejects >> rm.WriteCsv("out/a.csv")], 100)[0][0]["read_json"] == 3000
    )


def test_a_jobs_flows_run_there_from_the_command_line(spark, cli):
    Path("job.yaml").write_text(
        "rowmill: 1\njob:\n  - set: {n: 3}\n  - flow:\n      - generate: 100\n"
        "      - filter: n % $n = 0\n      - write_csv: out/{part}.csv\n      - log: {limit: 1}\n"
    )
    assert cli(f"run job.yaml --spark {spark.master} --batch-rows 10").code == 0
    assert len(list(Path("out").iterdir())) == 2
    assert rm.to_arrow(rm.ReadCsv("out/*.csv"))["n"].to_pylist() == list(range(3, 100, 3))
