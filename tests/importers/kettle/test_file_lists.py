from pathlib import Path

import pytest
from importers.kettle.one_step import table
from kettle_files import fields, grid, ktr, step
from support import write

from rowmill.api import Launch

NAMED = r"in\sub\a.txt"
NAMES = grid({"f": "String", "to": "String"}, [NAMED, r"in\b.txt"])
A = {"name": "a", "type": "String"}
IN_FIELD = {"IsInFields": True, "IsAFile": True}
ACCEPTED = {"accept_filenames": True, "accept_field": "f", "passing_through_fields": True}


@pytest.mark.parametrize(
    ("kind", "settings", "content", "field"),
    [
        ("JsonInput", IN_FIELD | {"valueField": "f"}, '{"a": "x"}', {"path": "$.a"}),
        ("getXMLData", IN_FIELD | {"XmlField": "f", "loopxpath": "r"}, "<r>x</r>", {"xpath": "."}),
        ("TextFileInput", ACCEPTED | {"separator": ";"}, "x\n", {}),
        ("LoadFileInput", {"IsInFields": True, "DynamicFilenameField": "f"}, "x", {}),
    ],
)
def test_a_backslash_in_a_field_is_a_slash_and_the_field_keeps_it(kind, settings, content, field):
    write("in/sub/a.txt", content)
    read = step(kind, fields=fields(A | field), **settings)
    assert table(NAMES, read) == [("f", "to", "a"), (NAMED, r"in\b.txt", "x")]


@pytest.mark.parametrize(
    ("kind", "settings", "name", "expected"),
    [
        ("FileExists", {"filenamefield": "f", "resultfieldname": "there"}, "there", True),
        ("GetFileNames", {"filefield": True, "filename_Field": "f"}, "short_filename", "a.txt"),
    ],
)
def test_a_file_is_found_by_a_path_with_backslashes(kind, settings, name, expected):
    write("in/sub/a.txt", "x")
    names, row = table(NAMES, step(kind, **settings))
    assert (row[names.index(name)], row[0]) == (expected, NAMED)
    assert "given_file_path" not in names


def test_files_are_copied_and_written_to_paths_with_backslashes():
    write("in/sub/a.txt", "x")
    copy = step("ProcessFiles", sourcefilenamefield="f", targetfilenamefield="to")
    target = {"fileNameInField": True, "fileNameField": "to", "file": {"extention": "log"}}
    log = step("TextFileOutput", separator=";", fields=fields({"name": "f"}), **target)
    Launch(ktr(NAMES, copy, log), {}).run()
    assert Path("in/b.txt").read_text() == "x"
    assert Path("in/b.txt.log").read_text() == NAMED + "\n"
