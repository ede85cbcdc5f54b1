import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from support import column, rows, with_rejects, write

import rowmill as rm
from rowmill.api import Launch
from rowmill.connectors.staging import _LocalFile
from rowmill.engine import fusion
from rowmill.model.context import Reporter


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def seen():
    return []


@pytest.fixture
def _interruptible():
    """A shell starts a background job with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def counted_source(seen, count=6):
    return rm.Generate(count) >> rm.PythonRows(lambda row: seen.append(row["n"]) or row, adds={})


def test_a_misspelt_column_fails_before_any_row_is_read(seen):
    flow = counted_source(seen) >> rm.Derive(amount="n") >> rm.Filter("amont > 1").named("large")
    with pytest.raises(rm.CheckError) as failure:
        rm.run(flow >> rm.WriteCsv("out.csv"))
    assert failure.value.step == "large"
    assert "test_execution.py:" in failure.value.where
    assert failure.value.cause == "no column 'amont'; did you mean 'amount'?"
    assert (seen, files()) == ([], {})


def test_steps_after_a_lookup_are_checked_before_its_table_is_read(seen):
    flow = rm.Rows(n=[1]) >> rm.Lookup(counted_source(seen), "n") >> rm.Select("m")
    with pytest.raises(rm.CheckError, match="no column 'm'"):
        rm.run(flow)
    assert seen == []


def test_the_check_resumes_once_the_data_has_given_a_step_its_columns():
    wide = rm.Rows(month=["jan"], sold=[3]) >> rm.Pivot("month", "sold")
    flow = wide >> rm.Select("jam") >> rm.WriteCsv("out.csv")
    assert Launch(flow).check() == ["pivot", "select", "write_csv"]
    with pytest.raises(rm.CheckError, match="did you mean 'jan'"):
        rm.run(flow)
    assert files() == {}


def test_a_stream_with_several_readers_is_computed_once(seen):
    numbers = counted_source(seen)
    totals = numbers >> rm.GroupBy([], total="sum(n)") >> rm.Derive(n="1")
    rm.run(
        [
            numbers >> rm.WriteCsv("all.csv"),
            numbers >> rm.Lookup(totals, "n") >> rm.Limit(2) >> rm.WriteCsv("looked_up.csv"),
            numbers >> rm.Join(numbers, "n") >> rm.WriteCsv("joined.csv"),
        ]
    )
    assert seen == [1, 2, 3, 4, 5, 6]
    assert Path("looked_up.csv").read_text() == "n,total\n1,21\n2,\n"
    assert Path("joined.csv").read_text() == Path("all.csv").read_text()


def test_a_run_of_steps_is_one_query_over_only_the_columns_it_needs(monkeypatch):
    write("in.csv", "a,b,unused\n1,2,x\n3,4,y\n")
    flow = (
        rm.ReadCsv("in.csv")
        >> rm.Derive(c="a + b", d="c * 2")
        >> rm.Filter("d > 6")
        >> rm.Rename(d="e")
        >> rm.Select("e")
    )
    plan = Launch(flow >> rm.WriteCsv("out.csv")).explain()
    assert "read a, b\n" in plan
    assert plan.count("FROM batch") == 1
    monkeypatch.delattr(fusion, "evaluate")  # What would run if the one query failed.
    assert rows(flow) == [{"e": 14}]


@pytest.mark.parametrize("later", [rm.Filter("n > 0"), rm.Select("n"), rm.Limit(1), rm.Drop("q")])
def test_a_value_that_fails_is_tested_even_if_nothing_reads_it(later):
    flow = rm.Rows(n=[2, 0]) >> rm.Derive(q="10 / n").named("ratio") >> later
    with pytest.raises(rm.RunError) as failure:
        rows(flow)
    assert failure.value.step == "ratio"
    assert failure.value.cause.startswith(
        "row 2: cannot compute q = 10 / n for n = '0': Division by zero"
    )


def test_the_earliest_bad_row_is_the_one_reported_however_many_batches_fail():
    flow = rm.Generate(500) >> rm.Derive(q="1 / (n < 123)::int")
    with pytest.raises(rm.RunError, match="row 123: "):
        rows(flow, batch_rows=7)


def test_the_first_bad_row_is_reported_though_a_later_row_fails_an_earlier_expression():
    flow = rm.Rows(a=[1, 1], b=[2, 0]) >> rm.Derive(c="a // b", d="a // c")
    with pytest.raises(rm.RunError, match="row 1: cannot compute d"):
        rows(flow)


def test_rejects_hold_the_row_as_the_step_got_it_with_reason_file_and_line():
    write("in.csv", "a,b\n4,2\n\n0,5\n3,0\n")
    kept, rejected = with_rejects(rm.ReadCsv("in.csv") >> rm.Derive(a="a // b", b="8 // a"))
    assert kept == [{"a": 2, "b": 4}]
    assert [tuple(row.values()) for row in rejected] == [
        (0, 5, "cannot compute b = 8 // a for a = '0'", "in.csv", 4),
        (3, 0, "cannot compute a = a // b for a = '3', b = '0'", "in.csv", 5),
    ]


def test_the_columns_of_a_reject_never_replace_the_rows_own():
    checked = rm.Rows(line=["red"], Reason=["late"]) >> rm.Validate(bad="false")
    assert rows(checked.rejects) == [
        {"line": "red", "Reason": "late", "reject_reason": "bad", "file": None, "reject_line": 1}
    ]


def test_a_step_that_cannot_fail_has_rejects_with_columns_and_no_rows():
    rm.run((rm.Rows(n=[1]) >> rm.Sort("n")).rejects >> rm.WriteCsv("out.csv"))
    assert files() == {"out.csv": b"n,reason,file,line\n"}


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        (2, None),
        (1, "more than 1 reject; the first: row 5: fifth"),
        ("20%", None),
        ("19.9%", "2 of 10 rows were rejected, which is over 19.9%; the first: row 5: fifth"),
    ],
)
def test_too_many_rejects_fail_the_run(limit, cause):
    checked = rm.Generate(10) >> rm.Validate(fifth="n % 5 > 0").max_rejects(limit)
    launch = Launch(checked.rejects >> rm.WriteCsv("bad.csv"), batch_rows=3)
    if cause is None:
        assert launch.run().rejected == {"validate": 2}
        return
    with pytest.raises(rm.RunError) as failure:
        launch.run()
    assert (failure.value.cause, files()) == (cause, {})


def test_a_share_of_rejects_at_a_source_is_of_the_rows_read():
    write("in.csv", "n\n1\n2\n3\nx\n")
    source = rm.ReadCsv("in.csv", columns={"n": "integer"}).max_rejects("10%")
    with pytest.raises(rm.RunError, match="1 of 4 rows were rejected"):
        rm.run(source.rejects >> rm.WriteCsv("bad.csv"))


def test_a_run_counts_its_rows_and_a_trace_counts_every_output():
    odd = rm.Generate(5) >> rm.Filter("n % 2 = 1").named("odd")
    small = odd >> rm.Validate(large="n < 5").named("small")
    flow = [small >> rm.WriteCsv("a.csv"), small.rejects >> rm.Union(odd.otherwise)]
    summary = rm.run(flow, trace=True)
    assert (summary.read, summary.written) == ({"generate": 5}, {"write_csv": 2})
    assert summary.rejected == {"small": 1}
    assert summary.trace == {
        "generate": 5,
        "odd": 3,
        "odd.otherwise": 2,
        "small": 2,
        "small.rejects": 1,
        "write_csv": 2,
        "union": 3,
    }


def test_progress_is_reported_in_order_up_to_the_whole(seen):
    class Listener(Reporter):
        def progress(self, step, rows, share):
            seen.append((step, rows, share))

    Launch(rm.Generate(4), reporter=Listener(), batch_rows=2).run()
    assert seen == [("generate", 2, 0.5), ("generate", 4, 1.0)]


def test_a_bad_value_late_in_a_file_leaves_every_earlier_output_as_it_was():
    write("in.csv", "n\n" + "1\n" * 2998 + "oops\n")
    write("old.csv", "from before\n")
    before = files()
    source = rm.ReadCsv("in.csv", columns={"n": "integer"}).named("numbers")
    flow = [source >> rm.WriteCsv("old.csv"), source >> rm.WriteParquet("new/n.parquet")]
    with pytest.raises(rm.RunError, match="line 3000: column n: 'oops' is not an integer"):
        Launch(flow, batch_rows=2).run()
    assert files() == before
    assert not Path("new").exists()


def test_a_commit_that_fails_takes_back_those_before_it(monkeypatch):
    write("first.csv", "from before\n")
    commit = _LocalFile.commit

    def refusing_the_last(file):
        if file.shown.name == "third.csv":
            raise PermissionError(13, "Permission denied", "third.csv")
        commit(file)

    monkeypatch.setattr(_LocalFile, "commit", refusing_the_last)
    source = rm.Rows(n=[1])
    with pytest.raises(rm.RunError, match=r"third\.csv: Permission denied"):
        rm.run([source >> rm.WriteCsv(f"{name}.csv") for name in ("first", "second", "third")])
    assert files() == {"first.csv": b"from before\n"}


def command(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "rowmill", *arguments], capture_output=True, text=True, **options
    )


def test_a_disk_with_no_room_gives_a_short_message_and_keeps_the_earlier_output():
    resource = pytest.importorskip("resource")
    write("flow.yaml", "rowmill: 1\nflow:\n- generate: 500000\n- write_csv: out.csv\n")
    write("out.csv", "from before\n")
    before = files()
    little_room = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)  # noqa: E731
    done = command("run", "flow.yaml", preexec_fn=little_room)
    message = "error: step 'write_csv' (flow.yaml:4): cannot write out.csv: File too large\n"
    assert (done.returncode, done.stderr) == (1, message)
    assert files() == before


def test_what_outgrows_memory_spills_to_disk_and_is_cleaned_up(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    spilt = []

    def note_spill(batch):
        spilt.extend(tmp_path.glob("rowmill-*/spill/*"))
        return batch.select(["n"]).slice(0, 1) if batch["n"][0].as_py() == 1_500_000 else None

    wide = rm.Generate(1_500_000, {"text": "repeat(n::text, 15)"}) >> rm.Sort("n desc")
    first = wide >> rm.PythonBatches(note_spill, columns={"n": "integer"})
    rm.run(first >> rm.WriteCsv("out.csv"), memory="400MB")
    assert spilt
    assert files() == {"out.csv": b"n\n1500000\n"}


def test_order_holds_through_streams_that_duckdb_stores_and_reads_in_parallel():
    count = 600_000
    numbers = rm.Generate(count, {"key": "n * 7919 % 1000", "text": "n::text"})
    table = rm.Generate(count, {"twice": "n * 2"})
    flow = numbers >> rm.Window({"before": "lag(n)"}, by="key") >> rm.Lookup(table, "n")
    found = rm.to_arrow((flow >> rm.Unique("key")).duplicates).to_pydict()
    assert found["n"] == list(range(1001, count + 1))
    assert found["before"] == [n - 1000 for n in found["n"]]
    assert found["twice"] == [n * 2 for n in found["n"]]
    assert found["text"] == [str(n) for n in found["n"]]


def test_a_wider_value_late_in_a_file_runs_a_users_function_only_once(seen):
    write("in.csv", "n\n" + "1\n" * 3000 + "1.5\n")
    flow = rm.ReadCsv("in.csv") >> rm.PythonRows(lambda row: seen.append(1) or row, adds={})
    assert str(column(flow, "n", batch_rows=8)[-1]) == "1.5"
    assert len(seen) == 3001


def test_a_value_that_fails_only_with_the_types_of_a_sample_does_not_fail_the_run():
    write("in.csv", "x\n" + "4000000000\n" * 3000 + "1.5e3\n")
    assert column(rm.ReadCsv("in.csv") >> rm.Derive(y="x * x"), "y", batch_rows=8)[0] == 1.6e19


def test_a_table_too_large_to_hash_is_kept_while_the_step_asks_for_another():
    large, small = rm.Generate(20, {"v": "n * 2"}), rm.Rows(n=[1], w=[5])
    mapped = rm.Rows(n=[1, 2]) >> rm.Map(
        lookups={"a": {"table": large, "key": "n"}, "b": {"table": small, "key": "n"}},
        outputs={"both": {"columns": ["a.v", "b.w"]}},
    )
    assert rows(mapped, batch_rows=2) == [{"v": 2, "w": 5}, {"v": 4, "w": None}]


def test_a_stream_with_no_columns_keeps_its_rows():
    assert len(rm.to_arrow(rm.Generate(5) >> rm.Drop("n"))) == 5


def test_an_interrupt_just_after_a_rename_takes_it_back(monkeypatch):
    write("out.csv", "from before\n")
    rename = Path.replace

    def interrupted(path, target):
        monkeypatch.setattr(Path, "replace", rename)
        rename(path, target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        rm.run(rm.Generate(1) >> rm.WriteCsv("out.csv"))
    assert files() == {"out.csv": b"from before\n"}


@pytest.mark.usefixtures("_interruptible")
def test_an_interrupt_stops_the_calls_of_a_function_within_a_batch(seen):
    signal.siginterrupt(signal.SIGINT, False)  # As importing Polars leaves it.

    @rm.function
    def slow(n: int) -> int:
        seen.append(n)
        if n == 20:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.01)
        return n

    with pytest.raises(KeyboardInterrupt):
        rm.run(rm.Generate(2000, {"v": "slow(n)"}))
    assert len(seen) < 2000


@pytest.mark.usefixtures("_interruptible")
def test_an_interrupt_during_a_query_over_a_whole_stream_is_no_failure_of_the_step():
    lengthy = rm.Generate(1) >> rm.Sql("select sum(hash(range) % 7) from range(2e10::bigint), rows")
    interrupt = threading.Timer(1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    interrupt.start()
    with pytest.raises(KeyboardInterrupt):
        rm.run(lengthy >> rm.WriteCsv("out.csv"))
    assert files() == {}


def test_a_check_that_fails_on_the_types_of_a_sample_looks_at_the_whole_file():
    write("in.csv", "code\n" + "1\n" * 3000 + "A1\n")
    assert column(rm.ReadCsv("in.csv") >> rm.Filter("code = 'A1'"), "code", batch_rows=8) == ["A1"]


def test_the_time_zone_and_locale_of_the_machine_change_nothing():
    steps = """
    - rows: [{at: 2024-07-01T23:30:00Z, local: 2024-07-01T23:30:00}]
    - derive: {day: '"at"::date', year: year("at"), seconds: epoch(local), n: 1234.5 * 2}
    - write_csv: '-'
    """
    write("flow.yaml", "rowmill: 1\nflow:" + steps)
    elsewhere = os.environ | {"TZ": "Asia/Bangkok", "LC_ALL": "th_TH.UTF-8"}
    assert command("run", "flow.yaml", env=elsewhere).stdout.splitlines()[1] == (
        "2024-07-01 23:30:00+00,2024-07-01 23:30:00,2024-07-01,2024,1719876600,2469.0"
    )


def test_a_flow_of_hundreds_of_steps_runs():
    flow = rm.Rows(n=[0])
    for _ in range(300):
        flow = flow >> rm.Derive(n="n + 1")
    assert rows(flow) == [{"n": 300}]


class Watching(Reporter):
    watches = True

    def counting(self, counts):
        self.counts = counts


def test_watching_counts_each_link_and_makes_no_unread_step_run():
    numbers = rm.Generate(3) >> rm.PassThrough().named("a")
    unread = numbers >> rm.Sql("FROM rows WHERE if(n = 3, error('it ran'), true)")
    launch = Launch([unread, numbers >> rm.Filter("n > 1") >> rm.WriteCsv("a.csv")])
    launch.reporter = Watching()
    assert launch.run().trace == {}
    assert launch.reporter.counts["passed"] == {"generate": 3, "a": 3, "filter": 2}
    with pytest.raises(rm.RunError, match="it ran"):
        launch.run(trace=True)
