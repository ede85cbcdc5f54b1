import re
import zipfile
from pathlib import Path

import pytest
from kettle_entries import ending, gap, make, tree
from kettle_files import fields
from kettle_jobs import leaving

ALL = "in/.h.txt in/a.txt in/b.csv in/e/ in/sub/c.txt"


@pytest.fixture(autouse=True)
def _files():
    make(ALL)


def names(*each):
    """Each is a name, or a name and a mask."""
    lines = [dict(zip(("name", "filemask"), line.split(), strict=False)) for line in each]
    return {"fields": fields(*lines)}


def line(source, target, mask="", **more):
    places = {"source_filefolder": source, "destination_filefolder": target, "wildcard": mask}
    return {"fields": fields(places), "create_destination_folder": True, **more}


def rows(*lines):
    return leaving("rows.ktr", {f"f{n}": "String" for n in range(len(lines[0]))}, *lines)


def changes():
    before, after = set(ALL.split()), set(tree().split())
    found = [f"-{each}" for each in before - after] + [f"+{each}" for each in after - before]
    return re.sub(r"\d{6,}", lambda digits: "9" * len(digits[0]), " ".join(sorted(found)))


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("FILE_EXISTS", {"filename": "in/a.txt"}, "true"),
        ("FILE_EXISTS", {"filename": "in/*.txt"}, "false"),
        ("FILE_EXISTS", {"filename": "${unset}"}, "false"),
        ("FILES_EXIST", names("in", "in/a.txt"), "true"),
        ("FILES_EXIST", names("in", "in/z.txt"), "false"),
        ("FOLDER_IS_EMPTY", {"foldername": "in/e"}, "true"),
        ("FOLDER_IS_EMPTY", {"foldername": "in", "wildcard": "c.*"}, "false"),
        (
            "FOLDER_IS_EMPTY",
            {"foldername": "in", "wildcard": "c.*", "specify_wildcard": "Y"},
            "true",
        ),
        ("FOLDER_IS_EMPTY", {"foldername": "none"}, "error"),
        ("WAIT_FOR_FILE", {"filename": "in/a.txt", "maximum_timeout": "${unset}"}, "true"),
        ("WAIT_FOR_FILE", {"filename": "in/*.txt", "maximum_timeout": 1}, "false"),
        (
            "WAIT_FOR_FILE",
            {"filename": "z", "maximum_timeout": 1, "success_on_timeout": "Y"},
            "true",
        ),
        ("CREATE_FOLDER", {"foldername": "in"}, "true"),
        ("CREATE_FOLDER", {"foldername": "in", "fail_of_folder_exists": "Y"}, "false"),
        ("CREATE_FILE", {"filename": "in/a.txt", "fail_if_file_exists": "Y"}, "false"),
        ("DELETE_FILE", {"filename": "in/*.txt"}, "true"),
        ("DELETE_FILE", {"filename": "${glob}", "fail_if_file_not_exists": "Y"}, "false"),
        ("ADD_RESULT_FILENAMES", names("in .*"), "true"),
        ("DELETE_FILE", {"filename": "in"}, "error"),
        ("DELETE_FILES", names("${empty} .*", "${unset} .*", "in ${unset}", "${glob}"), "true"),
        ("DELETE_FOLDERS", names("${empty}", "${unset}", "i*"), "true"),
        ("DELETE_FOLDERS", names("in/a.txt"), "error"),
        ("COPY_FILES", line("none", "out"), "error"),
        ("COPY_FILES", line("in", "out", create_destination_folder=False), "error"),
        ("MOVE_FILES", line("in", "${unset}", create_destination_folder=False), "error"),
        ("MOVE_FILES", line("in", "${empty}"), "error"),
        ("MOVE_FILES", line("${empty}", "out"), "error"),
        ("MOVE_FILES", line("${glob}", "out"), "error"),
        ("MOVE_FILES", line("in", "out", destination_is_a_file=True), "error"),
        ("MOVE_FILES", line("in", "in/e", "z"), "true"),
        ("MOVE_FILES", line("in/a.txt", "in/b.csv", destination_is_a_file=True), "true"),
        ("ZIP_FILE", {"sourcedirectory": "in/e", "zipfilename": "a.zip"}, "error"),
    ],
)
def test_an_entry_that_touches_nothing_is_true_false_or_an_error(kind, settings, expected):
    assert ending(kind, settings, empty="", glob="in/*.txt") == expected
    assert (changes(), Path("in/b.csv").read_text()) == ("", "in/b.csv")


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("CREATE_FOLDER", {"foldername": "x/y", "fail_of_folder_exists": "Y"}, "+x/y/"),
        ("CREATE_FOLDER", {"foldername": "~"}, "+~/"),
        ("CREATE_FILE", {"filename": "x/y"}, "+x/y"),
        ("DELETE_FILE", {"filename": "in/a.txt", "fail_if_file_not_exists": "Y"}, "-in/a.txt"),
        ("DELETE_FILES", names(r"in .*\.txt"), "-in/.h.txt -in/a.txt"),
        ("DELETE_FILES", names("in ${empty}"), "-in/.h.txt -in/a.txt -in/b.csv"),
        ("DELETE_FILES", names("in/b.csv z", "in a"), "-in/b.csv"),
        ("DELETE_FILES", {**names("in c.*"), "include_subfolders": "Y"}, "+in/sub/ -in/sub/c.txt"),
        ("DELETE_FOLDERS", names("in/sub", "in/e"), "-in/e/ -in/sub/c.txt"),
        ("COPY_FILES", line("EMPTY_SOURCE_URL-0-in", "o.d", "[ac].*"), "+o.d/a.txt"),
        ("COPY_FILES", line("in/a.txt", "o", destination_is_a_file=True), "+o"),
        ("COPY_FILES", line("in", "o", "c.*", include_subfolders=True), "+o/sub/c.txt"),
        (
            "COPY_FILES",
            line("in", "o", include_subfolders=True, copy_empty_folders=True),
            "+o/.h.txt +o/a.txt +o/b.csv +o/e/ +o/sub/c.txt",
        ),
        ("COPY_FILES", line("in/a.txt", "o", remove_source_files=True), "+o/a.txt -in/a.txt"),
        ("MOVE_FILES", line("in", "o", "z"), "+o/"),
        ("MOVE_FILES", line("in", "in/done", "b.*"), "+in/done/b.csv -in/b.csv"),
        ("MOVE_FILES", line("in/a.txt", "o", add_date=True), "+o/a.txt_99999999 -in/a.txt"),
        (
            "MOVE_FILES",
            line("in/a.txt", "o", add_time=True, AddDateBeforeExtension=True),
            "+o/a_999999999.txt -in/a.txt",
        ),
        (
            "MOVE_FILES",
            line("in", "o", "c.*", include_subfolders=True, DoNotKeepFolderStructure=True),
            "+in/sub/ +o/c.txt -in/sub/c.txt",
        ),
        (
            "MOVE_FILES",
            line("in/a.txt", "in/b.csv", destination_is_a_file=True, iffileexists="unique_name"),
            "+in/b.csv99999999_999999999 -in/a.txt",
        ),
    ],
)
def test_an_entry_touches_the_files_that_kettle_does(kind, settings, expected):
    assert (ending(kind, settings, empty=""), changes()) == ("true", expected)


def test_a_class_of_characters_holds_only_ascii():
    make("in/é.txt")
    ending("DELETE_FILES", names(r"in \w\.txt"))
    assert changes() == "+in/é.txt -in/a.txt"


@pytest.mark.parametrize(
    ("kind", "lines", "expected"),
    [
        (
            "DELETE_FILES",
            [("in", "a.*"), ("in/sub", None)],
            "true +in/sub/ -in/a.txt -in/sub/c.txt",
        ),
        ("DELETE_FILES", [("in",)], "error "),
        ("DELETE_FILES", [(None, ".*")], "error "),
        ("DELETE_FOLDERS", [("in/e",)], "true -in/e/"),
        ("COPY_FILES", [("in", "in/e", "a.*")], "true +in/e/a.txt -in/e/"),
        ("MOVE_FILES", [("in", "in/e")], "error "),
    ],
)
def test_names_come_from_result_rows_by_position(kind, lines, expected):
    assert f"{ending(kind, {'arg_from_previous': True}, rows(*lines))} {changes()}" == expected


def test_text_is_written_and_appended():
    settings = {"filename": "in/a.txt", "content": " ${n}é", "encoding": "ISO-8859-1"}
    ending("WRITE_TO_FILE", {**settings, "appendFile": True}, n="1")
    ending("CREATE_FILE", {"filename": "in/a.txt"})
    assert Path("in/a.txt").read_bytes() == b"in/a.txt 1\xe9"


def zipping(**settings):
    return ending("ZIP_FILE", {"sourcedirectory": "in", "zipfilename": "a.zip", **settings})


def members():
    with zipfile.ZipFile("a.zip") as archive:
        return archive.namelist()


def test_only_what_was_packed_is_deleted():
    zipping(wildcard=r".*\.txt", wildcardexclude=r"\..*", include_subfolders=True, afterzip=1)
    assert members() == ["a.txt", "sub/c.txt"]
    assert changes() == "+a.zip +in/sub/ -in/a.txt -in/sub/c.txt"


@pytest.mark.parametrize(
    ("rule", "held", "expected"),
    [
        (0, ["a.txt"], "true +a.zip +a_99999999_999999999.zip -in/a.txt -in/b.csv"),
        (1, ["a.txt", "b.csv"], "true +a.zip -in/b.csv"),
        (2, ["a.txt"], "true +a.zip"),
        (3, ["a.txt"], "error +a.zip"),
    ],
)
def test_an_archive_that_exists_is_kept_by_each_rule(rule, held, expected):
    zipping(wildcard="a.*")
    result = zipping(wildcard="[ab].*", ifzipfileexists=rule, afterzip=1)
    assert (members(), f"{result} {changes()}") == (held, expected)


def test_an_archive_is_unpacked_and_moved():
    zipping(wildcard="a.*", zipfilename="in/e/a.zip", adddate=True)
    settings = {"zipfilename": "in/e", "wildcardSource": r".*\.zip", "targetdirectory": "o"}
    settings |= {"afterunzip": 2, "movetodirectory": "in", "iffileexists": "OVERWRITE"}
    assert ending("UNZIP", settings) == "error"
    assert ending("UNZIP", {**settings, "createfolder": True}) == "true"
    assert changes() == "+in/a_99999999.zip +o/a.txt"


def test_what_is_not_honoured_is_a_gap():
    assert "simulate" in gap("MOVE_FILES", **line("in", "o"), simulate=True)
    assert "delete_file" in gap("MOVE_FILES", **line("in", "o"), iffileexists="delete_file")
    assert "success_condition" in gap("DELETE_FOLDERS", success_condition="success_when_at_least")
    zipped = {"sourcedirectory": "in", "zipfilename": "a.zip", "include_subfolders": True}
    assert "whole paths" in gap("ZIP_FILE", **zipped, wildcard="a.*", afterzip=1)
