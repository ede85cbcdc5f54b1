import gzip
import zipfile
from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.connectors.file_facts import DescribeFile, ListFiles


@pytest.fixture(autouse=True)
def _files():
    for number, name in enumerate(["b.csv", "a.csv", "a.txt", ".c.csv", "sub/d.csv"], 1):
        write(f"in/{name}", f"n\n{number}\n")


def rows(stream):
    return [tuple(row.values()) for row in rm.to_arrow(stream).to_pylist()]


@pytest.mark.parametrize(
    ("path", "options", "numbers"),
    [
        (["in/b.csv", "in/a.*", "in/b.csv"], {}, [1, 2, 3, 1]),
        ("in", {"pattern": r".*\.csv"}, [4, 2, 1]),
        ("in", {"pattern": r"\w\.csv", "exclude": "b.*", "subfolders": True}, [2, 5]),
        ("in/a.txt", {"pattern": r".*\.csv"}, [3]),
        (["gone.csv", "", "in/a.csv"], {"missing": "ignore"}, [2]),
        ("gone.csv", {"missing": "ignore", "columns": {"n": "integer"}}, []),
    ],
)
def test_files_are_chosen_by_list_and_by_pattern(path, options, numbers):
    assert rows(rm.ReadCsv(path, **options)) == [(n,) for n in numbers]


def test_a_file_url_is_a_path():
    assert rows(rm.ReadCsv(Path("in/a.csv").absolute().as_uri())) == [(2,)]


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        (["in/a.csv", "gone.csv"], {}, "no file 'gone.csv'"),
        ("in", {"pattern": "x"}, "no file in in is among those wanted"),
        ("in", {"pattern": "*.csv"}, "is no regular expression"),
        ("in/a.csv", {"unpack": "zip"}, "is not a whole zip file"),
    ],
)
def test_a_wrong_choice_is_named(path, options, message):
    with pytest.raises(rm.RowmillError, match=message):
        rows(rm.ReadCsv(path, **options))


def test_paths_come_from_a_stream_and_the_columns_from_its_files():
    names = rm.Rows(path=["in/b.csv", None, "in/a.csv"])
    assert rows(rm.ReadCsv({"stream": names}) >> rm.Derive(n="n * 2")) == [(2,), (4,)]


def test_a_kept_row_comes_before_each_row_of_its_files():
    names = rm.Rows(tag=["x", "y", "z"], file=["in/b.csv", "in/a.*", "in/b.csv"])
    read = rm.ReadCsv({"stream": names, "column": "file", "keep_columns": True}) >> rm.Drop("file")
    assert rows(read) == [("x", 1), ("y", 2), ("y", 3), ("z", 1)]


@pytest.mark.parametrize("reader", [rm.ReadParquet, rm.ReadExcel, rm.ReadJson, rm.ReadXml])
def test_no_file_gives_the_declared_columns(reader):
    table = rm.to_arrow(reader("gone.x", missing="ignore", columns={"n": "integer"}))
    assert (table.column_names, len(table)) == (["n"], 0)


def test_a_file_is_unpacked_whatever_its_name():
    Path("a.dat").write_bytes(gzip.compress(b"n\n1\n"))
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.csv", "n\n2\n")
    assert rows(rm.ReadCsv("a.dat", unpack="gzip")) == [(1,)]
    assert rows(rm.ReadCsv("a.zip", unpack="zip")) == [(2,)]


def test_a_folder_is_listed_with_its_folders():
    columns = {"name": "name", "kind": "kind", "size": "size", "hidden": "hidden"}
    listed = ListFiles("in", exclude="[ab].*", include="both", columns=columns)
    assert rows(listed) == [(".c.csv", "file", 4, True), ("sub", "folder", None, False)]


def test_each_folder_of_a_stream_is_listed_after_its_row():
    folders = rm.Rows(path=["in/sub", "gone", "in/sub"])
    listed = ListFiles(
        {"stream": folders, "keep_columns": True}, missing="ignore", columns={"n": "name"}
    )
    assert rows(listed) == [("in/sub", "d.csv")] * 2


def test_a_file_that_is_not_there_has_only_the_facts_of_its_name():
    facts = {"at": "path", "is": "exists", "ends": "extension", "size": "size"}
    described = rm.Rows(f=["in/../x.csv", None]) >> DescribeFile("f", facts) >> rm.Drop("f")
    assert rows(described) == [(str(Path.cwd() / "x.csv"), False, "csv", None), (None,) * 4]


def test_a_missing_file_can_be_told_of_and_passed_over(capsys):
    rm.run(rm.ReadCsv(["in/no.csv", "in/a.csv"], missing="warn") >> rm.WriteCsv("out.csv"))
    assert Path("out.csv").read_text() == "n\n2\n"
    assert capsys.readouterr().err.count("no file 'in/no.csv'") == 1
