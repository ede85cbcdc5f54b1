from datetime import date
from pathlib import Path

import pytest
from connectors.file_support import at_any_batch_size, files, listing, refused, run, text
from support import write

import rowmill as rm

SALES = rm.Rows(region=["n", "s", "n", "n", "s"], id=[1, 2, 3, 4, 5])


def ids(path, **options):
    return SALES >> rm.WriteLines(path, column="id", **options)


@pytest.mark.parametrize("batch_rows", [1, 2, 65_536])
@pytest.mark.parametrize(
    ("path", "limit", "expected"),
    [
        ("a.txt", 3, {"a_1.txt": "123", "a_2.txt": "45"}),
        ("a.txt", 5, {"a_1.txt": "12345"}),
        ("v1.2/a", 4, {"v1.2/a_1": "1234", "v1.2/a_2": "5"}),
        ("{part}/a.txt", 4, {"1/a.txt": "1234", "2/a.txt": "5"}),
        ("{region}.txt", None, {"n.txt": "134", "s.txt": "25"}),
        ("{REGION}/a.txt", 2, {"n/a_1.txt": "13", "n/a_2.txt": "4", "s/a_1.txt": "25"}),
        ("{{id}}.txt", None, {"{id}.txt": "12345"}),
        ("{{part}}.txt", 4, {"{part}_1.txt": "1234", "{part}_2.txt": "5"}),
    ],
)
def test_rows_go_to_their_files_in_order(path, limit, expected, batch_rows):
    run(ids(path, rows_per_file=limit), batch_rows)
    assert {name: content.replace("\n", "") for name, content in files().items()} == expected


def test_the_number_of_a_part_goes_before_every_ending():
    run(ids("a.txt.gz", rows_per_file=9))
    assert listing() == ["a_1.txt.gz"]


def test_a_name_may_be_made_from_any_type():
    run(rm.Rows(day=[date(2024, 1, 2)], part=[7]) >> rm.WriteCsv("{day}_{part}.csv"))
    assert files() == {"2024-01-02_7.csv": "day,part\n2024-01-02,7\n"}


@pytest.mark.parametrize("value", [None, "", ".", "..", "../up", "a/b", "a\\b", "a\nb"])
def test_a_value_cannot_lead_out_of_its_folder(value):
    [reason] = refused(rm.Rows(k=[value, "ok"]) >> rm.WriteCsv("out/{k}/a.csv"))
    assert reason.endswith("cannot be in a file name")
    assert list(files()) == ["out/ok/a.csv"]


def test_a_value_is_never_taken_for_standard_output(capsys):
    run(rm.Rows(k=["-"]) >> rm.WriteCsv("{k}"))
    assert (files(), capsys.readouterr().out) == ({"-": "k\n-\n"}, "")


@pytest.mark.parametrize(
    ("path", "options", "expected"),
    [
        ("a.csv", {}, {"a.csv": "n\n"}),
        ("a.csv", {"rows_per_file": 2}, {"a_1.csv": "n\n"}),
        ("{n}.csv", {}, {}),
    ],
)
def test_with_no_rows_a_fixed_name_still_gets_its_header(path, options, expected):
    run(rm.Generate(0) >> rm.WriteCsv(path, **options))
    assert files() == expected


def test_parts_of_an_earlier_run_are_not_deleted():
    run(ids("a.txt", rows_per_file=2))
    run(ids("a.txt", rows_per_file=5))
    assert files() == {"a_1.txt": "1\n2\n3\n4\n5\n", "a_2.txt": "3\n4\n", "a_3.txt": "5\n"}


@at_any_batch_size
def test_two_groups_never_overwrite_each_other(batch_rows):
    data = rm.Rows(k=["a1", *["a"] * 11])
    with pytest.raises(rm.RunError, match=r"would both go to a11\.csv"):
        run(data >> rm.WriteCsv("{k}{part}.csv", rows_per_file=1), batch_rows)
    assert listing() == []


@pytest.mark.parametrize(
    ("flow", "message"),
    [
        (ids("{regoin}.txt"), "no column 'regoin'; did you mean 'region'"),
        (ids("-", rows_per_file=2), "standard output cannot be split"),
        ([ids("a.txt"), ids("./a.txt")], "also writes a.txt"),
        ([ids("n.txt"), ids("{region}.txt")], "also writes n.txt"),
        (ids("."), "is a folder"),
    ],
)
def test_a_path_that_cannot_work_is_refused(flow, message):
    with pytest.raises(rm.RowmillError, match=message):
        run(flow)
    assert listing() == []


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({"b": "decimal(9,2)"}, "a,b\n1,2.00\n"),
        ({"B": "text", "a": "text"}, "B,a\n2,1\n"),
    ],
)
def test_declared_columns_set_types_and_if_complete_the_order(declared, expected):
    run(rm.Rows(a=[1], b=[2]) >> rm.WriteCsv("a.csv", columns=declared))
    assert text("a.csv") == expected


def test_a_value_is_never_rounded_to_fit():
    sink = rm.Rows(v=[1.5, 1.255]) >> rm.WriteCsv("a.csv", columns={"v": "decimal(9,2)"})
    assert refused(sink) == ["column v: '1.255' is not a decimal(9,2)"]
    assert text("a.csv") == "v\n1.50\n"


def test_a_file_may_be_replaced_by_what_is_read_from_it():
    write("a.csv", "n\n" + "1\n" * 200)
    run(rm.ReadCsv("a.csv") >> rm.Derive(n="n + 1") >> rm.WriteCsv("a.csv"), batch_rows=1)
    assert files() == {"a.csv": "n\n" + "2\n" * 200}


def test_two_values_that_name_one_file_fail_the_run():
    write("n.csv", "from before\n")
    Path("s.csv").symlink_to("n.csv")
    with pytest.raises(rm.RunError, match=r"s\.csv and n\.csv are the same file"):
        rm.run(SALES >> rm.WriteCsv("{region}.csv"))
    assert Path("n.csv").read_text() == "from before\n"


def test_rows_that_another_process_adds_during_an_append_are_not_lost():
    write("log.csv", "n\n0\n")
    meanwhile = rm.PythonRows(dict, adds={}, teardown=lambda: write("log.csv", "n\n0\n9\n"))
    with pytest.raises(rm.RunError, match="changed while rows were being added"):
        rm.run(rm.Generate(1) >> rm.WriteCsv("log.csv", append=True) >> meanwhile)
    assert Path("log.csv").read_text() == "n\n0\n9\n"


def test_a_column_gives_a_whole_path_and_is_not_written():
    rows = rm.Rows(to=["deep/er/a", None], n=[1, 2])
    sink = rows >> rm.WriteCsv("{to:path}_{part:0}.csv", rows_per_file=5)
    rm.run([sink, sink.rejects >> rm.WriteCsv("bad.csv")])
    assert Path("deep/er/a_0.csv").read_text() == "n\n1\n"
    assert "column to names no file" in Path("bad.csv").read_text()


@pytest.mark.parametrize("sink", [rm.WriteCsv, rm.WriteExcel])
def test_with_skip_empty_no_rows_leave_an_earlier_file(sink):
    Path("out.xlsx").write_text("earlier")
    rm.run(rm.Generate(0) >> sink("out.xlsx", skip_empty=True))
    assert Path("out.xlsx").read_text() == "earlier"
