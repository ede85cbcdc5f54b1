import gzip
import os

import pytest
from connectors.file_support import at_any_batch_size, failure, table
from support import column, write

import rowmill as rm
from rowmill.connectors.file_source import column_names, headless_names


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("in/*.txt", ["in/10.txt", "in/9.txt", "in/[a].txt", "in/a.txt"]),
        ("in/?.txt", ["in/9.txt", "in/a.txt"]),
        ("in/[0-9].txt", ["in/9.txt"]),
        ("in/[a].txt", ["in/[a].txt"]),
        ("**/a.txt", ["in/a.txt", "in/sub.txt/a.txt", "odd [1]/a.txt"]),
        ("in/**/**/a.txt", ["in/a.txt", "in/sub.txt/a.txt"]),
        ("odd [1]/*.txt", ["odd [1]/a.txt"]),
    ],
)
def test_a_glob_reads_each_visible_file_once_in_name_order(pattern, expected):
    for name in ("a", "9", "10", "[a]", ".hidden", "sub.txt/a", "../odd [1]/a"):
        write(f"in/{name}.txt", "x\n")
    assert column(rm.ReadLines(pattern, file_column="path"), "path") == expected


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write("home/a.txt", "x\n")
    assert table(rm.ReadLines("~/*.txt")) == [("x",)]


def test_a_name_may_start_with_a_tilde():
    rm.run(rm.Generate(1) >> rm.WriteCsv("~draft.csv"))
    assert table(rm.ReadCsv("~draft.csv")) == [(1,)]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("in/order.csv", "no file 'in/order.csv'; did you mean 'in/orders.csv'?"),
        ("elsewhere/a.csv", "no file 'elsewhere/a.csv'"),
        ("in/*.tsv", "no file matches in/*.tsv"),
        ("in", "in is a folder; name its files, as in in/*.csv"),
    ],
)
def test_a_path_with_no_file_is_explained(path, message):
    write("in/orders.csv", "a\n")
    assert failure(rm.ReadCsv(path)) == message


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes here")
def test_a_pipe_is_refused_rather_than_half_read():
    os.mkfifo("pipe")
    assert "can be read only once" in failure(rm.ReadCsv("pipe"))


@at_any_batch_size
def test_packed_and_plain_files_are_read_together(batch_rows):
    write("1.csv.gz", gzip.compress(b"n\n1\n") + gzip.compress(b"2\n"))
    write("2.csv", "n\n3\n")
    write("3.csv.GZ", gzip.compress(b""))
    write("4.csv.gz", b"")
    assert column(rm.ReadCsv("*.csv*"), "n", batch_rows=batch_rows) == [1, 2, 3]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "content", [b"n\n1\n", gzip.compress(b"n\n1\n" * 99)[:-9]], ids=["plain", "cut short"]
)
def test_a_broken_gzip_file_fails_the_run(content, encoding):
    source = rm.ReadCsv(write("a.csv.gz", content), encoding=encoding)
    assert failure(source).startswith("a.csv.gz is not a whole gzip file")


def test_the_file_column_cannot_replace_another():
    source = rm.ReadCsv(write("a.csv", "name\nx\n"), file_column="Name")
    assert "two columns would be named 'Name'" in failure(source)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ([" a ", "b c"], ["a", "b c"]),
        (["a", "A", "a"], ["a", "A_2", "a_3"]),
        (["a", "a", "a_2"], ["a", "a_3", "a_2"]),
        (["", None, "column_1"], ["column_1_2", "column_2", "column_1"]),
    ],
)
def test_a_name_that_the_file_gives_once_is_never_changed(header, expected):
    assert column_names(header) == expected


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ([], ["column_1", "column_2"]),
        (["a"], ["a", "column_2"]),
        (["a", "b", "c"], ["a", "b", "c"]),
        (["column_2"], ["column_1", "column_2"]),
    ],
)
def test_columns_with_no_header_are_named_in_order(declared, expected):
    assert headless_names(declared, 2) == expected
