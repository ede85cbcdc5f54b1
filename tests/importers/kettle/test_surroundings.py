import pytest
from kettle_files import gaps, grid, ktr, step
from support import write

import rowmill as rm

PRICES = grid({"price": "Number"}, ["1,5"])


@pytest.mark.parametrize(
    ("line", "is_gap"),
    [
        ("KETTLE_DEFAULT_DATE_FORMAT=yyyy-MM-dd", True),
        ("KETTLE_DEFAULT_DATE_FORMAT=", False),
        ("KETTLE_LENIENT_STRING_TO_NUMBER_CONVERSION=N", False),
        ("KETTLE_COMPATIBILITY_JSON_INPUT_LEGACY_MODE=Y", False),
    ],
)
def test_a_property_that_would_change_results_is_a_gap(line, is_gap, monkeypatch, tmp_path):
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path))
    write(".kettle/kettle.properties", line)
    assert gaps(PRICES) == [f"the property {line.partition('=')[0]} is not supported"] * is_gap


def test_a_number_needs_its_decimal_symbol_where_that_is_a_comma(monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    assert gaps(PRICES) == []
    monkeypatch.delenv("PENTAHO_DI_JAVA_OPTIONS")
    with pytest.raises(rm.CheckError, match="no decimal symbol, which in de_DE is a comma"):
        rm.run(ktr(PRICES, step("Dummy")))
    assert gaps(grid({"price": {"type": "Number", "decimal": ",", "group": "."}}, ["1,5"])) == []
