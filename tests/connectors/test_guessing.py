import pyarrow as pa
import pytest

from rowmill.connectors.guessing import TEXT_SHAPES, Profile, profile
from rowmill.model.schema import type_name

CASES = [
    (["1", "-20", "0", " 3 ", None, ""], "integer"),
    (["9223372036854775807", "-9223372036854775808"], "integer"),
    (["1", "9223372036854775808"], "text"),
    (["1", "2", "007"], "text"),
    (["1", "2", "+4420"], "text"),
    (["1", "2", "12A"], "text"),
    (["90210", "10001", "90210-1234"], "text"),
    (["1", "2", "1987-03-01"], "text"),
    (["1", "2", "12 kg"], "integer"),
    (["1", "2", "#N/A"], "integer"),
    (["1", "n/a"], "text"),
    (["1.5", "2", "-.25"], "decimal(18,2)"),
    (["1234567890.0987654321"], "decimal(38,10)"),
    (["0.1", "0.30000000000000004"], "float"),
    (["1.5", "-0"], "decimal(18,1)"),
    (["1.5e3", "2"], "float"),
    (["1012.3", "1e3"], "float"),
    (["369", "370", "1e3"], "text"),
    (["1e-3", "12345678901234567"], "text"),
    (["1", "1.0e999"], "text"),
    (["1", "1.0e-999"], "text"),
    (["1." + "1" * 40], "text"),
    (["1,5", "2,5"], "text"),
    (["true", "FALSE"], "boolean"),
    (["yes", "no"], "text"),
    (["2024-02-29"], "date"),
    (["2024-02-29", "2024-03-01", "2025-05-55"], "date"),
    (["03/04/2024"], "text"),
    (["2024-02-29", "2024-02-29T08:30"], "timestamp"),
    (["2024-02-29T08:30:00Z"], "timestamptz"),
    (["2024-02-29T08:30:00+02:00"], "text"),
    (["2024-02-29T08:30:00Z", "2024-02-29T08:30:00"], "text"),
    (["2024-02-29 08:30:00.123456789"], "text"),
    ([None], "nothing"),
]


def profiled(values):
    return profile(pa.chunked_array([values], pa.string()), TEXT_SHAPES)


@pytest.mark.parametrize(("values", "expected"), CASES)
def test_the_guess_is_the_same_for_values_seen_together_or_one_by_one(values, expected):
    assert type_name(profiled(values).type) == expected
    one_by_one = sum((profiled([value]) for value in reversed(values)), Profile())
    assert type_name(one_by_one.type) == expected
