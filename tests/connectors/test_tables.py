from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from connectors.file_support import at_any_batch_size, failure, outcome, table, types
from support import column, rows

import rowmill as rm

MIXED = {
    "n": [2**53 + 1, None],
    "s": ["", None],
    "price": [Decimal("1.50"), None],
    "day": [date(2024, 2, 29), None],
    "at": [datetime(2024, 2, 29, 8, 30), None],
    "tags": [["a", None], None],
}


@at_any_batch_size
@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, None, -(2**63)], "integer"),
        (["007", "", None, " "], "text"),
        ([0.1, 1e300, float("inf")], "float"),
        ([Decimal("1.5"), Decimal("-2.25")], "decimal(18,2)"),
        ([True, False], "boolean"),
        ([date(2024, 2, 29)], "date"),
        ([datetime(2024, 2, 29, 8, 30, 0, 1)], "timestamp"),
        ([datetime(2024, 2, 29, 8, 30, tzinfo=UTC)], "timestamptz"),
        ([b"\x00\\\xff", b""], "binary"),
        ([[1, None], []], "integer[]"),
        ([None], "nothing"),
    ],
)
def test_literal_values_keep_their_type(values, kind, batch_rows):
    assert types(rm.Rows(v=values)) == {"v": kind}
    assert column(rm.Rows(v=values), "v", batch_rows=batch_rows) == values


def test_literal_values_of_several_types_are_text():
    assert column(rm.Rows(v=[1, "a", True]), "v") == ["1", "a", "true"]


def test_literal_rows_may_lack_columns():
    assert rows(rm.Rows([{"a": 1}, {"b": 2}])) == [{"a": 1, "b": None}, {"a": None, "b": 2}]


def test_no_literal_rows_still_give_the_columns():
    assert types(rm.Rows(a=[], columns={"b": "date"})) == {"a": "nothing", "b": "date"}


def test_a_literal_that_does_not_fit_is_rejected():
    assert outcome(rm.Rows(v=["1", 1.5, 2], columns={"v": "integer"})) == (
        [(1,), (2,)],
        [(2, "column v: '1.5' is not an integer")],
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"a": [1], "b": [1, 2]}, "differ in length"),
        ({"a": "text"}, "a list for each column"),
        ({"a": 1}, "a list for each column"),
        ({"data": [{"a": 1}], "b": [1]}, "a list for each column"),
    ],
)
def test_malformed_literal_rows_are_refused(options, message):
    with pytest.raises(rm.CheckError, match=message):
        rm.Rows(**options)


@at_any_batch_size
def test_generated_rows_count_from_one_and_may_be_rejected(batch_rows):
    made = rm.Generate(3, {"a": "6 // (i - 2)", "b": "a + 1"}, into="i")
    kept, rejected = outcome(made, batch_rows=batch_rows)
    assert (kept, [line for line, _ in rejected]) == ([(1, -6, -5), (3, 6, 7)], [2])


@at_any_batch_size
@pytest.mark.parametrize(
    "make",
    [
        pa.table,
        pa.record_batch,
        lambda data: pa.table(data).to_reader(),
        pl.DataFrame,
        lambda data: pd.DataFrame(data, dtype=object),
    ],
    ids=["table", "batch", "reader", "polars", "pandas"],
)
def test_a_table_of_any_library_comes_in_unchanged(make, batch_rows):
    assert rows(rm.Table(make(MIXED)), batch_rows=batch_rows) == pa.table(MIXED).to_pylist()


def test_rows_go_out_to_any_library_unchanged():
    source = rm.Rows(**MIXED)
    assert rm.to_arrow(source).to_pydict() == MIXED
    assert rm.to_polars(source).to_dict(as_series=False) == MIXED
    assert pa.Table.from_pandas(rm.to_pandas(source)).to_pydict() == MIXED


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (pd.DataFrame({"v": [1, 2]}).iloc[[1]], [{"v": 2}]),
        (pd.DataFrame({"id": ["a"], "v": [1]}).set_index("id"), [{"v": 1, "id": "a"}]),
        (pd.DataFrame({"v": [1.5, float("nan")]}), [{"v": 1.5}, {"v": None}]),
        (pd.DataFrame({"v": pd.Categorical(["a", None])}), [{"v": "a"}, {"v": None}]),
        (pd.DataFrame([[1, 2]]), [{"0": 1, "1": 2}]),
        (pl.DataFrame({"v": ["a"]}, {"v": pl.Categorical}), [{"v": "a"}]),
        (pl.DataFrame({"v": ["a"]}, {"v": pl.Enum(["b", "a"])}), [{"v": "a"}]),
        (pl.DataFrame({"v": [None]}), [{"v": None}]),
        (pa.table([[1], [2]], ["a", "A"]), [{"a": 1, "A_2": 2}]),
        (pa.table({"v": pa.chunked_array([[1], [], [2]])}), [{"v": 1}, {"v": 2}]),
        (pd.DataFrame(), []),
    ],
)
def test_the_habits_of_each_library(frame, expected):
    assert rows(rm.Table(frame)) == expected


def test_a_sliced_table_gives_only_its_rows():
    sliced = pa.table({"v": ["a", "b", None, "d"]}).slice(1, 2)
    assert table(rm.Table(sliced) >> rm.Derive(w="upper(v)")) == [("b", "B"), (None, None)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1, 2], "list is no Arrow, pandas or Polars table"),
        (pd.DataFrame({"mixed": [1, "a"]}), "mixed"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "Duplicate column names"),
        (pd.Series([1]), "Series is no Arrow, pandas or Polars table"),
        (pl.Series([1]), "Series is no Arrow, pandas or Polars table"),
    ],
)
def test_what_is_no_table_is_refused(data, message):
    assert message in failure(rm.Table(data))
