from pathlib import Path

import pytest
from kettle_files import grid, ktr, rows_of, step, through
from support import write

import rowmill as rm


@pytest.fixture(autouse=True)
def _files():
    for name, text in {"b.txt": " b\n", "a.csv": "", "sub/c.txt": "c"}.items():
        write(f"in/{name}", text)


def column(rows, name):
    return [row[name] for row in rows]


def names(*paths):
    return grid({"f": "String"}, *([path] for path in paths))


@pytest.mark.parametrize(
    ("file", "settings", "expected"),
    [
        ({}, {"filter": {"filterfiletype": "all_files"}}, ["a.csv", "b.txt", "sub"]),
        ({"filemask": ".*txt", "include_subfolders": True}, {}, ["b.txt", "c.txt"]),
        ({"name": ["in/sub", "gone", "in/a.csv"]}, {}, ["c.txt", "a.csv"]),
        (
            {"name": ["in/sub/", "in/"]},
            {"rownum": True, "rownum_field": "n"},
            ["a.csv", "b.txt", "c.txt"],
        ),
        ({"name": "gone", "file_required": True}, {"doNotFailIfNoFile": True}, []),
    ],
)
def test_file_names_are_listed(file, settings, expected):
    rows = through(step("GetFileNames", file={"name": "in", **file}, **settings))
    assert column(rows, "short_filename") == expected


def test_a_listed_file_has_all_of_kettle_s_fields():
    [row] = through(step("GetFileNames", file={"name": "in\\b.txt"}))
    path = Path.cwd() / "in/b.txt"
    del row["lastmodifiedtime"]
    assert list(row.values()) == [
        *(str(path), "b.txt", str(path.parent), "file", True, False, True, True),
        *(3, "txt", f"file://{path}", "file:///"),
    ]


def test_folders_and_masks_come_from_fields():
    rows = grid({"f": "String", "m": "String"}, ["in", ".*csv"], ["in/sub", ""], ["in/b.txt", "x"])
    listing = step("GetFileNames", filefield=True, filename_Field="f", wildcard_Field="m")
    assert column(through(rows, listing), "short_filename") == ["a.csv", "c.txt", "b.txt"]


def test_subfolders_are_listed_at_any_depth():
    write("in/sub/deep/d.txt", "")
    rows = through(step("GetSubFolders", file={"name": "in"}))
    assert [(row["short_folderName"], row["childrens"]) for row in rows] == [
        ("sub", 2),
        ("deep", 1),
    ]


def test_file_exists_tells_the_type():
    tags = {"resultfieldname": "is", "includefiletype": True, "filetypefieldname": "type"}
    rows = through(names("in", "gone", ""), step("FileExists", filenamefield="f", **tags))
    assert [(r["is"], r["type"]) for r in rows] == [(True, "folder"), (False, None), (False, None)]


@pytest.mark.parametrize(
    ("settings", "contents"),
    [
        ({"operation_type": "move"}, [" b\n", "c"]),
        ({"operation_type": "move", "overwritetargetfile": True}, [None, " b\n"]),
        ({"operation_type": "copy", "overwritetargetfile": True}, [" b\n", " b\n"]),
        ({"operation_type": "delete"}, [None, "c"]),
        ({"operation_type": "delete", "simulate": True}, [" b\n", "c"]),
    ],
)
def test_files_are_processed(settings, contents):
    paths = ["in/b.txt", "in/sub/c.txt"]
    process = step("ProcessFiles", sourcefilenamefield="f", targetfilenamefield="t", **settings)
    rm.run(ktr(grid({"f": "String", "t": "String"}, paths), process))
    assert [Path(p).read_text() if Path(p).exists() else None for p in paths] == contents


def test_a_missing_source_takes_the_error_hop():
    process = step("ProcessFiles", sourcefilenamefield="f", operation_type="delete")
    steps = names("in/b.txt", "gone"), process, step("Dummy")
    flow = ktr(*steps, hops=[("grid", "ProcessFiles")], errors=[("ProcessFiles", "Dummy")])
    assert column(rows_of(flow, "Dummy"), "f") == ["gone"]
