import gzip
import io
import random
from contextlib import closing
from pathlib import Path

import pytest
from connectors.file_support import table
from connectors.remote.remote_support import cause, noise, through, unreadable
from support import column, rows, with_rejects

import rowmill as rm
from rowmill.connectors.stores import store_of
from rowmill.model.context import RunContext
from rowmill.model.locations import location

PEOPLE = rm.Rows(code=["007", "042"], name=["Zoë", "a,b"])
WIDTHS = {"code": 3, "name": 5}
FORMATS = {
    "a.csv": (rm.WriteCsv, rm.ReadCsv),
    "a.csv.gz": (rm.WriteCsv, rm.ReadCsv),
    "a.json": (rm.WriteJson, rm.ReadJson),
    "a.jsonl.gz": (rm.WriteJson, rm.ReadJson),
    "a.xml": (rm.WriteXml, lambda path: rm.ReadXml(path, loop="/*/*")),
    "a.xlsx": (rm.WriteExcel, rm.ReadExcel),
    "a.parquet": (rm.WriteParquet, rm.ReadParquet),
    "a.fw": (lambda p: rm.WriteFixedWidth(p, WIDTHS), lambda p: rm.ReadFixedWidth(p, WIDTHS)),
    "a b+é#%20?.tsv": (rm.Write, rm.Read),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_has_the_bytes_that_it_has_on_a_disk_and_reads_back(remote, name):
    writer, reader = FORMATS[name]
    rm.run([PEOPLE >> writer(f"{remote.url}/new/{name}"), PEOPLE >> writer(name)])
    assert remote.files() == {f"new/{name}": Path(name).read_bytes()}
    assert rows(reader(f"{remote.url}/new/{name}")) == rows(PEOPLE)


def test_globs_match_alike_everywhere(place):
    names = ["9.csv", "10.csv", "a/1.csv", "a/b/2.csv", "c/3.csv.gz", "[x].csv", "x.txt"]
    for name in [*names, ".hidden.csv", ".git/4.csv", "~$lock.csv"]:
        text = f"name\n{name}\n".encode()
        place.put(name, gzip.compress(text) if name.endswith(".gz") else text)
    expected = {
        "*.csv": ["10.csv", "9.csv", "[x].csv"],
        "?.csv": ["9.csv"],
        "[x].csv": ["[x].csv"],
        "1*": ["10.csv"],
        "*/*.csv*": ["a/1.csv", "c/3.csv.gz"],
        "**/*.csv": ["10.csv", "9.csv", "[x].csv", "a/1.csv", "a/b/2.csv"],
        "a/**": ["a/1.csv", "a/b/2.csv"],
        ".*.csv": [".hidden.csv"],
    }
    assert {g: column(rm.ReadCsv(f"{place.url}/{g}"), "name") for g in expected} == expected


def test_rows_and_rejects_name_their_file(remote):
    url = remote.put("a.csv", "n\n1\nx\n")
    kept, bad = with_rejects(rm.ReadCsv(url, columns={"n": "integer"}, file_column="source"))
    assert kept == [{"n": 1, "source": url}]
    assert [(row["file"], row["line"]) for row in bad] == [(url, 3)]


def test_an_empty_file_has_no_rows(remote):
    assert rows(rm.ReadCsv(remote.put("a.csv", ""), columns={"n": "integer"})) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("in/order.csv", "did you mean '{url}/in/orders.csv'"),
        ("other/x.csv", "no file '{url}/other/x.csv'"),
        ("in/orders.csv/x.csv", "no file '{url}/in/orders.csv/x.csv'"),
        ("in/*.txt", "no file matches {url}/in/*.txt"),
        ("in", "{url}/in is a folder; name its files"),
    ],
)
def test_a_path_that_gives_no_file_says_why(remote, name, expected):
    remote.put("in/orders.csv", "n\n1\n")
    assert expected.format(url=remote.url) in unreadable(f"{remote.url}/{name}")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a.csv.gz", "whole gzip"), ("a.parquet", "whole Parquet"), ("a.xlsx", "workbook")],
)
def test_a_damaged_file_is_named(remote, name, expected):
    found = cause(rm.Read(url := remote.put(name, "n\n1\n")) >> rm.WriteCsv("never.csv"))
    assert url in found
    assert expected in found


def test_a_download_gives_the_bytes_of_a_file_however_it_is_read(remote):
    content, choose = noise(3_000_000), random.Random(1)
    path = location(remote.put("a", content))
    with closing(RunContext()) as run:
        store, model = store_of(path, run), io.BytesIO(content)
        with store.open(store.entry(path)) as download:
            for _ in range(60):
                if choose.random() < 0.3:
                    at = choose.randint(0, len(content) + 9)
                    assert download.seek(at) == model.seek(at)
                size = choose.choice([0, 1, 70_000, 262_144, 900_000])
                assert download.read(size) == model.read(size)


def test_only_the_columns_that_are_used_of_a_parquet_file_are_fetched(remote, line):
    wide = rm.Generate(300_000, {"text": "sha256(n::varchar)"})
    rm.run(wide >> rm.WriteParquet("a.parquet", compression="none"))
    remote.put("a.parquet", content := Path("a.parquet").read_bytes())
    source = rm.ReadParquet(f"{through(line, remote)}/a.parquet")
    assert table(source >> rm.GroupBy([], total="sum(n)")) == [(45_000_150_000,)]
    assert line.passed < len(content) / 2


def test_a_file_that_is_replaced_while_it_is_read_fails_the_run(remote, line):
    # One range is always of one version, so the file needs two.
    remote.put("a.txt", noise(9_000_000))
    line.after(100_000, lambda: remote.put("a.txt", noise(10_000_000)))
    url = f"{through(line, remote)}/a.txt"
    found = cause(rm.ReadLines(url) >> rm.WriteCsv("never.csv"))
    assert found == f"cannot read {url}: it changed while it was being read"


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_server_that_is_lost_during_a_read_is_named(remote, line, name):
    rm.run(rm.Generate(100_000, {"text": "sha256(n::varchar)"}) >> rm.Write(name))
    remote.put(name, Path(name).read_bytes())
    line.after(1_500_000, line.cut)
    url = f"{through(line, remote)}/{name}"
    found = cause(rm.Read(url) >> rm.WriteCsv("never.csv"))
    assert found.startswith(f"cannot read {url}: ")
    assert found.endswith((f"127.0.0.1:{line.port} was lost", "cannot be reached"))
    assert not Path("never.csv").exists()


def test_a_server_that_falls_silent_times_out(remote, line):
    remote.put("a.txt", noise(3_000_000))
    url = through(line, remote, timeout=1)
    line.after(1_000_000, line.stall)
    assert "did not answer within 1 s" in unreadable(f"{url}/a.txt")
