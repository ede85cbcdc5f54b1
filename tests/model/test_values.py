from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pytest
from support import column

import rowmill as rm
from rowmill.model import conversion, schema, values


@pytest.mark.parametrize(
    ("given", "kind", "kept"),
    [
        ([1, None], "integer", None),
        ([1, 2.5], "float", None),
        ([2**70], "decimal(38,0)", None),
        ([2**60 + 1, 0.5], "text", [str(2**60 + 1), "0.5"]),
        ([Decimal("1.50"), 2], "decimal(18,2)", None),
        ([np.int64(3)], "integer", None),
        ([np.float64(0.5)], "float", None),
        ([np.array([1, 2])], "integer[]", [[1, 2]]),
        ([True, 1], "text", ["true", "1"]),
        (["007", 7], "text", ["007", "7"]),
        (
            [date(2024, 1, 2), datetime(2024, 1, 2, 3)],
            "timestamp",
            [datetime(2024, 1, 2), datetime(2024, 1, 2, 3)],
        ),
        ([datetime(2024, 1, 2, tzinfo=UTC)], "timestamptz", None),
        ([["a"], []], "text[]", None),
        ([[1, "a"]], "json", ['[1,"a"]']),
        ([{"a": Decimal("1.10")}], "json", ['{"a":1.10}']),
        ([b"\x00\xff"], "binary", None),
        ([float("inf"), 1e-7], "float", None),
    ],
)
def test_python_values_get_a_type_that_holds_them_all(given, kind, kept):
    assert schema.type_name(values.infer(given)) == kind
    typed, reasons = values.typed("v", given, conversion.column(kind))
    assert (typed.to_pylist(), reasons.null_count) == (kept or given, len(given))
    assert column(rm.Rows(v=given), "v") == (kept or given)


def test_text_that_is_not_unicode_gets_a_reason():
    typed, reasons = values.typed("v", ["a", "\ud800"], conversion.column("text"))
    assert typed.to_pylist() == ["a", None]
    assert reasons.to_pylist() == [None, "column v: the text has half of a surrogate pair"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ([2**53 + 1, 0.5], [str(2**53 + 1), "0.5"]),
        ([Decimal("0.12345678901234567891"), 0.5], ["0.12345678901234567891", "0.5"]),
        ([[1], [0.5]], [[1.0], [0.5]]),
        (["hi", {"a": 1}], ["hi", '{"a":1}']),
        ([10**30, Decimal("1e-20")], [str(10**30), "0." + "0" * 19 + "1"]),
    ],
)
@pytest.mark.parametrize("batch_rows", [1, 9])
def test_the_type_of_a_functions_values_does_not_depend_on_the_batches(given, kept, batch_rows):
    flow = rm.Generate(2) >> rm.PythonRows(lambda row: {"v": given[row["n"] - 1]})
    assert column(flow, "v", batch_rows=batch_rows) == kept


def test_json_that_a_function_leaves_alone_is_not_quoted_again():
    documents = rm.Generate(2, {"j": "'[1]'::json"})
    first_changed = rm.PythonRows(lambda row: {"j": {"b": 2}} if row["n"] == 1 else row, adds={})
    assert column(documents >> first_changed, "j") == ['{"b":2}', "[1]"]
