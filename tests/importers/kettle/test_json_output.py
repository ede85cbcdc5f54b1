from pathlib import Path

import pytest
from kettle_files import fields, grid, ktr, rows_of, step, through

import rowmill as rm

ROWS = grid({"n": "Integer", "s": "String"}, ["1", "a"], ["2", ""], ["3", "c"])
A, B, C = '{"id":1,"t":"a"}', '{"id":2,"t":null}', '{"id":3,"t":"c"}'


def writer(size, **settings):
    members = fields({"name": "n", "element": "id"}, {"name": "s", "element": "t"})
    own = {"operation_type": "outputvalue", "outputValue": "doc", "jsonBloc": "data"}
    return step("JsonOutput", nrRowsInBloc=size, **own | {"fields": members} | settings)


def block(*items):
    return f'{{"data":[{",".join(items)}]}}'


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (1, [(1, block(A)), (2, block(B)), (3, block(C))]),
        (2, [(2, block(A, B)), (None, block(C))]),
        ("${SIZE}", [(3, block(A, B, C))]),
        (0, [(None, block(A, B, C))]),
    ],
)
def test_a_block_comes_in_the_row_that_fills_it(size, expected):
    found = through(ROWS, writer(size), params={"SIZE": "3"})
    assert list(found[0]) == ["n", "s", "doc"]
    assert [(row["n"], row["doc"]) for row in found] == expected


@pytest.mark.parametrize("size", [1, 2])
def test_compatibility_mode_makes_an_object_of_each_value(size):
    found = through(ROWS, writer(size, compatibility_mode=True))
    assert found[-1]["doc"] == block('{"id":3}', '{"t":"c"}')


def test_no_rows_make_no_block():
    assert through(grid({"n": "Integer", "s": "String"}), writer(0)) == []


def test_dates_are_text_and_big_numbers_have_no_spare_zeros():
    columns = {"n": "BigNumber", "s": {"type": "Date", "format": "yyyy-MM"}}
    [row] = through(grid(columns, ["10.50", "2024-02"]), writer(1))
    assert row["doc"] == block('{"id":10.5,"t":"2024-02"}')


@pytest.mark.parametrize(
    ("size", "settings", "expected"),
    [
        (0, {"file": {"name": "out/a", "extention": "js"}}, {"a.js": block(A, B, C)}),
        (2, {"fileName": "out/a", "extension": "js"}, {"a_0.js": block(A, B), "a_1.js": block(C)}),
    ],
)
def test_each_block_has_a_file_and_the_rows_go_on(size, settings, expected):
    path = ktr(ROWS, writer(size, operation_type="writetofile", **settings), step("Dummy"))
    rm.run(path)
    assert {each.name: each.read_text() for each in Path("out").iterdir()} == expected
    assert rows_of(path, "Dummy") == through(ROWS)
