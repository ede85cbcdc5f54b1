import math
from datetime import datetime

import pytest
from java_expressions import THROWS, RowScope, answer, translated

from rowmill.importers.java.expressions import translate
from rowmill.importers.translated import Untranslatable

ROW = {
    "int i": -7,
    "int most": 2**31 - 1,
    "int zero": 0,
    "long l": 2**63 - 1,
    "double d": 2.5,
    "double nan": math.nan,
    "float f": 0.1,
    "char c": "a",
    "boolean yes": True,
    "Integer n": 1000,
    "Integer small": 5,
    "Integer none": None,
    "String s": "x",
    "String nothing": None,
    "String[] words": ["a", "b"],
    "Date day": datetime(2024, 2, 9, 8, 5, 3),
    "BigDecimal tiny": "0.00000010",
    "Object o": "12",
}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (r'"a\tb\u00e9\101\\u0041\uD83D\uDE00\0"', "a\tbéA\\u0041😀\0"),
        (r"'\'' + 0x7fffFFFF + 017 + 0b11 + 1_0L", -(2**31) + 66),
        ("-2147483648", -(2**31)),
        ('1e3 + " " + 1.1f + " " + 0x1p-1 + " " + 2d + " " + .5', "1000.0 1.1 0.5 2.0 0.5"),
        ("row1.i / 2", -3),
        ("row1.i % 2", -1),
        ("row1.i / row1.zero", THROWS),
        ("row1.most + 1", -(2**31)),
        ("row1.most + 1L", 2**31),
        ("row1.most * row1.most * row1.most", 2**31 - 1),
        ("row1.l * 2", -2),
        ("row1.d / row1.zero", math.inf),
        ("row1.d / -0.0", -math.inf),
        ('row1.d % 0 + ""', "NaN"),
        ('row1.f * 3 + " " + row1.f * 3.0', "0.3 0.30000000447034836"),
        ("row1.i >>> 28", 15),
        ("row1.i << 33", -14),
        ("~row1.i ^ 3 & 6 | 8", 12),
        ("row1.nan > 1 || row1.nan == row1.nan || 1 <= row1.nan * 2", False),
        ("row1.nan != row1.nan", True),
        ("(int) (row1.d * 1e20) + (int) row1.nan", 2**31 - 1),
        ("(byte) row1.most", -1),
        ("(char) (row1.c + 1)", "b"),
        ("row1.none > 1", THROWS),
        ("row1.none != null && row1.none > 1", False),
        ("row1.zero == 0 || 1 / row1.zero > 0", True),
        ("row1.zero == 0 | 1 / row1.zero > 0", THROWS),
        ("row1.yes ? row1.none : 0", THROWS),
        ("row1.yes ? row1.none : row1.n", None),
        ('"" + (row1.yes ? 1 : 2.0) + (row1.yes ? 98 : row1.c)', "1.0b"),
        ('"" + (row1.yes ? row1.d : "none")', "2.5"),
        ("1 + 2 + row1.s + 1 + 2 + row1.nothing + null + row1.yes", "3x12nullnulltrue"),
        ('row1.day + " " + row1.tiny', "Fri Feb 09 08:05:03 UTC 2024 1.0E-7"),
        ('row1.d * 1e7 + " " + row1.f / 1000', "2.5E7 1.00000005E-4"),
        ('row1.nothing == ""', False),
        ("row1.small == row1.small && row1.n != row1.small && row1.n == 1000", True),
        ("row1.n == row1.n", THROWS),
        ("row1.words[row1.words.length - 1]", "b"),
        ("row1.words[2]", THROWS),
        ('new String[] {"p", null}[1]', None),
        ("row1.s instanceof String && !(row1.nothing instanceof String)", True),
        ('(Integer) globalMap.get("sm" + "all") + (int) row1.o', 17),
        ('globalMap.containsKey("s") && !globalMap.containsKey("other")', True),
        ('(String) globalMap.getOrDefault("nothing", "else")', "else"),
        ('context.getProperty("small")', "5"),
        (
            'new java.text.DecimalFormat("0.0").format(row1.tiny.add(row1.tiny).setScale(2, 0))',
            "0.0",
        ),
        ('row1.d * 8e22 + " " + (row1.f * 10 + 2460770.75f)', "1.9999999999999998E23 2460771.8"),
    ],
)
def test_an_operator_gives_what_java_gives(code, expected):
    assert answer(code, ROW) == expected


@pytest.mark.parametrize(
    ("code", "sql"),
    [
        ("60 * 60 * 1000L", "3600000"),
        ("(row1.i + 1) * row1.zero % 10 + 1", "java_int((i + 1) * zero) % 10 + 1"),
        ("row1.i + row1.zero - 1", "java_int(i + zero - 1)"),
        ("row1.i * 1000L", "i::bigint * 1000"),
        ("row1.d * 1.2 + row1.i / 100.0", "d * 1.2 + i::double / 100"),
        ("row1.d < 5", "d < 5"),
        ("row1.d > 5", "d > 5 and not isnan(d)"),
        ("row1.n != null && row1.n > 1", "n is not null and n > 1"),
        ("!(row1.n == null || row1.n < 1)", "not (n is null or n < 1)"),
        ("row1.n == null ? 0 : row1.n", "coalesce(n, 0)"),
        (
            'row1.i < 0 ? "low" : row1.i > 9 ? "high" : null',
            "case when i < 0 then 'low' when i > 9 then 'high' end",
        ),
        ('row1.s + "-" + 1 + row1.i', "coalesce(s, 'null') || '-1' || i::text"),
    ],
)
def test_sql_is_plain_where_the_types_allow(code, sql):
    assert translated(code, *ROW).sql == sql


def test_constants_and_variables_make_a_template():
    code = 'context.s + "/a" + (1 + 1) + ((Integer) globalMap.get("n")) + \'.\' + "csv"'
    assert translated(code, *ROW).template == "${s}/a2${n}.csv"
    assert translated('context.s + row1.s + ""', *ROW).template is None


def test_a_sequence_knows_which_rows_reach_it():
    scope, call = RowScope(list(ROW)), 'Numeric.sequence("s", 1, 1)'
    translate(f"{call} + (row1.yes ? 0 : row1.i > 0 && {call} > 1 ? 1 : 2)", scope)
    assert scope.guards == [None, "not yes and i > 0"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ('row1.s == "x"', "use equals"),
        ("row1.s * 2", "no arithmetic on a String"),
        ("(String) row1.n", "cannot cast"),
        ("2147483648", "too large"),
        (r'"\d"', "not valid|an escape"),
        (r'"\uD83D"', "surrogate"),
        ("row1.o instanceof String", "unknown class"),
        ("globalMap.get(row1.s)", "only known in a run"),
        ("row1.i +", "not valid Java"),
    ],
)
def test_what_has_no_exact_translation_is_refused(code, cause):
    with pytest.raises(Untranslatable, match=cause):
        translated(code, *ROW)
