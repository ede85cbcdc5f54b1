"""The values are worked out from the source of Talend's routines."""

from math import e, log

import pytest
from java_expressions import THROWS, answers

CALLS = {
    "Mathematical.ABS(row1.i)": ([-2, None], [2.0, THROWS]),
    "Mathematical.LN(row1.i)": ([10], [pytest.approx(log(10) / e)]),
    "Mathematical.DIV(row1.i, 2) + Mathematical.MOD(row1.i, 2)": ([-7], [-4.0]),
    "Mathematical.SDIV(7, row1.i)": ([-2, 0], [-3, THROWS]),
    "Mathematical.BITXOR(Mathematical.BITNOT(row1.i), 1)": ([4], [-6]),
    "Mathematical.FFIX(row1.i / 3.0, 2)": ([2, 3], ["0.67", "1.0"]),
    "Mathematical.INT(row1.s)": (["-12", "1.0", None], [-12, THROWS, THROWS]),
    "Mathematical.NUM(row1.s)": (["12", "-12", "", None], [1, 0, 0, THROWS]),
    'Mathematical.SSUB(row1.s, "10")': (["20"], ["10.0"]),
    'Mathematical.SCMP(row1.s, "10")': (["9", "1e1", "11", "NaN"], [-1, 0, 1, -1]),
    "DataOperation.CHAR(row1.i)": ([0, 9, 10, -1], ["0", "9", "\0", "\0"]),
    "DataOperation.DTX(row1.i)": ([255, -1], ["ff", "ffffffff"]),
    "DataOperation.XTD(row1.s)": (["fF", "g"], [255, THROWS]),
    "DataOperation.FIX(row1.i / 2.0)": ([5, -5], [3, -2]),
    'Numeric.convertImpliedDecimalFormat("9V99", row1.s)': (["125", "x"], [1.25, THROWS]),
    'Numeric.convertString2BigDecimal("9V99", row1.s)': (["120", "100"], ["1.2", "1"]),
    "Relational.ISNULL(row1.s)": (["", None], [False, True]),
    "Relational.NOT(Relational.ISNULL(row1.i + 1))": ([1, None], [True, THROWS]),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_routine_gives_what_it_does_in_talend(call):
    given, expected = CALLS[call]
    assert answers(call, {"Integer i" if "row1.i" in call else "String s": given}) == expected
