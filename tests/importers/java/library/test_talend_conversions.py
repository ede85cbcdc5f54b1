"""The values are worked out from the source of Talend's classes."""

from datetime import datetime

import pytest
from java_expressions import THROWS, answers

CALLS = {
    "ParserUtils.parseTo_Integer(row1.s)": {"7": 7, "": THROWS, None: None},
    "ParserUtils.parseTo_double(row1.s)": {"7": 7.0, None: THROWS},
    "ParserUtils.parseTo_Boolean(row1.s)": {"1": True, "no": False, None: None},
    "ParserUtils.parseTo_Date(row1.s, null)": {" 1-3-2024": datetime(2024, 3, 1), "": None},
    "ParserUtils.parseTo_Number(row1.s, '.', ',')": {"1.234,5": "1234.5", None: None},
    "FormatterUtils.format_Number(row1.s, ' ', null)": {"-123456.7": "-123 456.7"},
    'FormatterUtils.format(ParserUtils.parseTo_Date(row1.s, "yyyy"), null)': {
        "2024": "01-01-2024",
        None: None,
    },
    "FormatterUtils.format(ParserUtils.parseTo_BigDecimal(row1.s), null)": {"1e-7": "0.0000001"},
    "FormatterUtils.formatUnwithE(ParserUtils.parseTo_Double(row1.s))": {
        "1e8": "100000000",
        None: "null",
    },
}


@pytest.mark.parametrize("call", CALLS)
def test_a_conversion_gives_what_it_does_in_talend(call):
    assert answers(call, {"String s": [*CALLS[call]]}) == [*CALLS[call].values()]
