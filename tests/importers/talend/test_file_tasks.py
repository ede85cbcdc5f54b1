import sys
import zipfile
from pathlib import Path

import pytest
from support import write
from talend_files import chain, fixed, get, java, node, on, run, say

import rowmill as rm


@pytest.fixture
def printed(capsys):
    def printed(*parts):
        run(*parts)
        return capsys.readouterr().out.split()

    return printed


@pytest.fixture(autouse=True)
def files():
    for name, text in {
        "b.txt": "1",
        "A.TXT": "333",
        ".c.txt": "22",
        "sub/d.txt": "",
        "e": "",
    }.items():
        write(f"in [1]/{name}", text)


def listing(*masks, shown="CURRENT_FILE", **settings):
    settings = {"DIRECTORY": '"in [1]"', "FILES": [{"FILEMASK": java(e)} for e in masks]} | settings
    body = say(1, f'globalMap.get("tFileList_1_{shown}")')
    return node("tFileList_1", **settings), body, on("ITERATE", "tFileList_1", "tJava_1")


@pytest.mark.parametrize(
    ("masks", "settings", "names"),
    [
        ([], {}, ".c.txt A.TXT b.txt e"),
        (["*.txt", "b*"], {"INCLUDSUBDIR": True}, ".c.txt b.txt d.txt"),
        (["?.txt"], {"CASE_SENSITIVE": "NO"}, "A.TXT b.txt"),
        (["*.*"], {"ORDER_BY_FILESIZE": True, "ORDER_ACTION_DESC": True}, "A.TXT .c.txt b.txt"),
        ([r"\w+"], {"GLOBEXPRESSIONS": False, "LIST_MODE": "BOTH"}, "e sub"),
        ([], {"IFEXCLUDE": True, "EXCLUDEFILEMASK": '"*.txt,e"'}, "A.TXT"),
        ([], {"DIRECTORY": '"absent"'}, ""),
    ],
)
def test_a_file_list_iterates_over_what_its_masks_take(printed, masks, settings, names):
    assert printed(*listing(*masks, **settings)) == names.split()


def test_a_file_list_counts_as_it_goes_and_gives_whole_paths(printed):
    total = say(2, get("tFileList_1_NB_FILE", "Integer"))
    assert printed(*listing("*.txt", shown="NB_FILE"), total) == ["1", "2", "2"]
    path = " ".join(printed(*listing("e", shown="CURRENT_FILEPATH")))
    assert path == str(Path("in [1]/e").absolute())


def test_a_file_list_may_fail_if_it_finds_nothing():
    with pytest.raises(rm.RunError, match="No file found"):
        run(*listing("*.csv", ERROR=True))


def test_a_copy_may_rename_move_and_spare_what_is_there(printed):
    write("out/b.txt", "old")
    given = {"FILENAME": '"in [1]/b.txt"', "DESTINATION": '"out"', "REMOVE_FILE": True}
    renamed = {"RENAME": True, "DESTINATION_RENAME": '"new"', "REPLACE_FILE": True}
    shown = say(1, get("tFileCopy_2_DESTINATION_FILEPATH"))
    copies = node("tFileCopy_1", **given), node("tFileCopy_2", **given, **renamed)
    assert printed(*copies, shown) == ["out/new"]
    assert {e.name: e.read_text() for e in Path("out").iterdir()} == {"b.txt": "old", "new": "1"}
    assert not Path("in [1]/b.txt").exists()


def test_a_folder_is_copied_into_another_and_deleted():
    folder = '"in [1]"'
    run(
        node("tFileCopy_1", ENABLE_COPY_DIRECTORY=True, SOURCE_DERECTORY=folder, DESTINATION='"o"'),
        node("tFileDelete_1", FOLDER=True, DIRECTORY=folder),
    )
    assert Path("o/sub/d.txt").exists()
    assert Path("o/b.txt").exists()
    assert not Path("in [1]").exists()


def test_files_that_rows_name_are_deleted_if_they_exist(printed):
    exists = node("tFileExist_1", FILE_NAME='"in [1]/" + row1.name')
    assert printed(
        chain(fixed("name", ["e"], ["f"]), node("tFlowToIterate_1")),
        exists,
        node("tFileDelete_1", FILENAME=get("tFileExist_1_FILENAME"), FAILON=True),
        say(1, '"gone"'),
        on("ITERATE", "tFlowToIterate_1", "tFileExist_1"),
        on("RUN_IF", "tFileExist_1", "tFileDelete_1", get("tFileExist_1_EXISTS", "Boolean")),
        on("SUBJOB_OK", "tFileDelete_1", "tJava_1"),
    ) == ["gone"]
    assert not Path("in [1]/e").exists()


def test_an_archive_has_what_its_masks_take_and_unpacks():
    masks = {"ALL_FILES": False, "MASK": [{"FILEMASK": '"?.txt"'}], "SUB_DIRECTROY": True}
    run(
        node("tFileArchive_1", SOURCE='"in [1]"', TARGET='"a.zip"', **masks),
        node("tFileUnarchive_1", ZIPFILE='"a.zip"', DIRECTORY='"out"', EXTRACTPATH=True),
    )
    assert zipfile.ZipFile("a.zip").namelist() == ["b.txt", "sub/d.txt"]
    assert Path("out/b.txt").read_text() == "1"


def test_a_temporary_file_is_there_until_the_job_ends(printed):
    settings = {"USE_DEFAULT_DIR": False, "DIRECTORY": '"t"', "TEMPLATE": '"x_XXXX"'}
    schema = "basename, size:Long"
    [line] = printed(
        node("tCreateTemporaryFile_1", REMOVE=True, SUFFIX='"tmp"', **settings),
        chain(
            node("tFileProperties_1", schema, FILENAME=get("tCreateTemporaryFile_1_FILEPATH")),
            node("tLogRow_1", schema),
        ),
    )
    assert line.startswith("x_")
    assert line.endswith(".tmp|0")
    assert not list(Path("t").iterdir())


def test_a_program_that_fails_gives_its_output_and_code(printed):
    words = [sys.executable, "-c", "print('said'); raise SystemExit(3)"]
    command = {"USE_ARRAY_COMMAND": True, "ARRAY_COMMAND": [{"VALUE": java(e)} for e in words]}
    results = f"{get('tSystem_1_OUTPUT')} + {get('tSystem_1_EXIT_VALUE', 'Integer')}"
    system = node("tSystem_1", OUTPUT="OUTPUT_TO_CONSOLE_AND_RETRIEVE_OUTPUT", **command)
    assert printed(system, say(1, results)) == ["said", "said3"]
    with pytest.raises(rm.RunError, match="cannot be run"):
        run(node("tSystem_1", COMMAND='"no-such-program -x"'))


def test_a_chronometer_measures_from_its_start(printed):
    words = printed(
        node("tChronometerStart_1"),
        node("tSleep_1", PAUSE=1),
        node("tChronometerStop_1", SINCE_STARTER=True, STARTER="tChronometerStart_1"),
    )
    assert int(words[0]) >= 1000
    assert words[1] == "milliseconds"
