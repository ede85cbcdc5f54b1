from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.connectors.file_moving import ProcessFiles


def moved(*pairs, **options):
    rows = rm.Rows([{"old": old, "new": new} for old, new in pairs])
    return rows >> ProcessFiles("move", "old", "new", **options)


def contents():
    return {path.name: path.read_text() for path in Path().glob("*.txt")}


@pytest.fixture(autouse=True)
def _files():
    write("a.txt", "a")
    write("b.txt", "b")


def test_files_move_in_the_order_of_the_rows():
    rm.run(moved(("b.txt", "c.txt"), ("a.txt", "b.txt")))
    assert contents() == {"b.txt": "a", "c.txt": "b"}


def test_a_file_that_is_moved_onto_itself_stays():
    rm.run(moved(("a.txt", str(Path("a.txt").absolute())), existing="replace"))
    assert contents() == {"a.txt": "a", "b.txt": "b"}


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("a.txt", "b.txt")], "exists already"),
        ([("a.txt", "c.txt"), ("gone", "d.txt")], "no file 'gone'"),
        ([("a.txt", ".")], "is no file"),
        ([("a.txt", None)], "column new names no file"),
    ],
)
def test_a_fault_moves_nothing(pairs, message):
    with pytest.raises(rm.RunError, match=message):
        rm.run(moved(*pairs))
    assert contents() == {"a.txt": "a", "b.txt": "b"}
