from pathlib import Path

import pytest

import rowmill as rm
from rowmill.connectors.content_writing import WriteContent


def test_values_are_written_with_nothing_between_them():
    rm.run(rm.Rows(content=["é", None, "b"]) >> WriteContent("out/a.gz"))
    assert Path("out/a.gz").read_bytes() == "éb".encode()


def test_no_rows_make_an_empty_file():
    rm.run(rm.Rows(content=["a"]) >> rm.Limit(0) >> WriteContent("a"))
    assert Path("a").read_bytes() == b""


def test_a_check_writes_nothing_and_a_column_of_numbers_fails_it():
    rm.check(rm.Rows(content=["a"]) >> WriteContent("a"))
    with pytest.raises(rm.CheckError):
        rm.check(rm.Rows(content=[1]) >> WriteContent("a"))
    assert not [*Path().iterdir()]
