from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.api import Launch

NUMBERS = rm.Rows(n=[1, None])


def test_a_run_reports_rows_read_written_and_rejected():
    cast = rm.ReadCsv(write("in.csv", "n\n1\nx\n"), guess=False) >> rm.Cast(n="integer")
    summary = rm.run([cast >> rm.WriteCsv("a.csv"), cast.rejects >> rm.Limit(0)], trace=True)
    assert summary.read == {"read_csv": 2}
    assert summary.written == {"write_csv": 1}
    assert summary.rejected == {"cast": 1}
    assert summary.trace["cast.rejects"] == 1
    assert summary.paths == {"read_csv": "in.csv", "write_csv": "a.csv"}


@pytest.mark.parametrize("look", [rm.check, rm.to_arrow, rm.to_pandas, rm.to_polars])
def test_only_a_run_writes(look):
    look(NUMBERS >> rm.WriteCsv("out/a.csv"))
    assert list(Path().iterdir()) == []


def test_an_integer_with_nulls_stays_an_integer_in_every_library():
    assert str(rm.to_arrow(NUMBERS)["n"].type) == "int64"
    assert str(rm.to_pandas(NUMBERS)["n"].dtype) == "int64[pyarrow]"
    assert str(rm.to_polars(NUMBERS)["n"].dtype) == "Int64"


@pytest.mark.parametrize("memory", ["500MB", "1.5 gb", "400MiB", "1G", 500_000_000])
def test_a_memory_limit_is_written_as_people_do(memory):
    assert rm.run(NUMBERS >> rm.WriteCsv("a.csv"), memory=memory).written == {"write_csv": 2}


@pytest.mark.parametrize(
    ("memory", "message"), [("lots", "like 500MB or 4GB, not 'lots'"), ("500", "must be at least")]
)
def test_a_wrong_memory_limit_is_refused(memory, message):
    with pytest.raises(rm.ParamError, match=message):
        rm.run(NUMBERS, memory=memory)


def test_columns_that_depend_on_the_rows_cannot_be_listed():
    with pytest.raises(rm.CheckError, match="'python_rows': its columns are known only once"):
        Launch(NUMBERS >> rm.PythonRows(lambda row: row) >> rm.Limit(1)).columns()
