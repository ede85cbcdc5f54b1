from pathlib import Path

import pytest
from kettle_entries import make, tree
from support import perform

import rowmill as rm
from rowmill.jobs.file_making import WriteFile
from rowmill.jobs.file_questions import IfFile
from rowmill.tasks import Delete, Move, WaitForFile, Zip

ALL = "in/a.txt in/sub/b.txt out/b.txt"


@pytest.fixture(autouse=True)
def _files():
    make(ALL)


def test_an_empty_pattern_matches_nothing():
    perform(Delete("in", pattern="", subfolders=True, missing="fail"))
    assert tree() == ALL


def test_a_search_neither_enters_nor_deletes_a_link_to_a_folder():
    Path("in/link").symlink_to(Path("out").absolute())
    perform(Delete("in", subfolders=True))
    assert sorted(map(str, Path().glob("*/*"))) == ["in/link", "in/sub", "out/b.txt"]


def test_no_search_starts_at_the_top_of_the_disk():
    with pytest.raises(rm.RunError, match="top of the disk"):
        perform(IfFile("/", pattern="none"))


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (Move("in", "out/", pattern=".*", rename="../{name}"), "not within the target"),
        (Move("in", "out/", subfolders=True, rename="same"), "would both become"),
        (Move("in", "new/", make_folder=False), "there is no folder new"),
        (Zip("in", "a.zip", pattern="none", remove=True), "no file has a name like none"),
        (IfFile("in", state="missing", required=True), "in already exists"),
        (WriteFile("in/a.txt", existing="fail"), "exists already"),
        (WriteFile("new", "€", encoding="ascii"), "a character that ascii lacks"),
    ],
)
def test_what_is_refused_changes_nothing(task, cause):
    with pytest.raises(rm.RunError, match=cause):
        perform(task)
    assert tree() == ALL


def test_only_a_name_that_is_taken_is_changed():
    perform(Move("in", "out", subfolders=True, rename="{name}", rename_if_taken="{stem}2{suffix}"))
    assert tree() == "in/sub/ out/a.txt out/b.txt out/b2.txt"


def test_a_wait_that_gives_up_ends_well_with_a_null():
    assert rm.run(WaitForFile("none", give_up="10ms", into="found")).variables == {"found": None}
