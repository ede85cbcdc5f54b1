"""The values are worked out from the source of Talend's routines."""

import pytest
from java_expressions import THROWS, answers

HANDLING = {
    "UPCASE(row1.s)": {"straße": "STRASSE", None: None},
    "DOWNCASE(row1.s)": {"ÉA": "éa", None: None},
    "DQUOTE(row1.s)": {"a": '"a"', None: None},
    "SQUOTE(row1.s)": {"a": "'a'", None: None},
    "LEFT(row1.s, 2)": {"abc": "ab", "a": "a", "😀a": "😀", None: None},
    "LEFT(row1.s, -1)": {"abc": THROWS, None: None},
    "RIGHT(row1.s, 2)": {"abc": "bc", "": "", None: None},
    "LEN(row1.s)": {"a😀": 3, "": 0, None: -1},
    'INDEX(row1.s, "b")': {"abb": 1, "a": -1, None: -1},
    'COUNT(row1.s, "aa")': {"aaab": 2, None: 0},
    'COUNT("abab", row1.s)': {"ab": 2, "c": 0, "": THROWS, None: 0},
    "TRIM(row1.s)": {"\t a \n": "a", "\xa0a": "\xa0a", None: None},
    "BTRIM(row1.s)": {" a ": " a", None: None},
    "FTRIM(row1.s)": {" a ": "a ", None: None},
    "SPACE(row1.s.length() - 1)": {"abc": "  ", "": ""},
    "STR(row1.s.charAt(0), 3)": {"x": "xxx"},
    "ALPHA(row1.s)": {"abb": True, "ba": False, None: False},
    "IS_ALPHA(row1.s)": {"aé": True, "": True, "a1": False, None: False},
    'EREPLACE(row1.s, "(a)+", "<$1>")': {"baab": "b<a>b", None: None},
    'CHANGE("a.b", row1.s, "-")': {".": "---", "(": THROWS, None: "a.b"},
    "SUBSTR(row1.s, 2, 3)": {"abcdef": "bcd", "ab": "b", "a": "", "": None, None: None},
    "SUBSTR(row1.s, -2, null)": {"abc": "bc", "a": "a"},
    "SUBSTR(row1.s, 0, -1)": {"abc": ""},
    "LTRIM(row1.s)": {" a ": "a ", "": None},
    'LTRIM("baab ", row1.s)': {"ab": " ", "": "baab ", None: "baab "},
    'RTRIM(row1.s, "0.")': {"10.00": "1", "": None},
    'LPAD(row1.s, 4, "xy")': {"a": "xyxa", "abcde": "abcde", "": None, None: None},
    'RPAD("a", 4, row1.s)': {"xy": "axyx", "": "a   ", None: "a   "},
    'INSTR(row1.s, "t", 1, 2)': {"This is a test": 14, "to": 0, "t": None, None: None},
    'INSTR(row1.s, "t", -2, null)': {"a test": 3},
    "TO_CHAR(new BigDecimal(row1.s).doubleValue())": {"1e7": "10000000", "1e20": "1.0E20"},
}
OTHERS = {
    "removeAccents(row1.s)": {"Accès Æß Øž": "Acces AEB 0ž", None: THROWS},
    "replaceSpecialCharForXML(row1.s)": {"<a & 'b'\">": "&lt;a &amp; &apos;b&apos;&quot;&gt;"},
    "checkCDATAForXML(row1.s)": {"<![CDATA[&]]>": "<![CDATA[&]]>", "&": "&amp;"},
    "talendTrim(row1.s, '$', 0)": {"$$a$b$": "a$b", None: None},
    "talendTrim(row1.s, '0', 1)": {"0010": "10"},
    "talendTrim(row1.s, '0', -1)": {"0010": "001"},
    "addEscapeChars(row1.s, '#')": {"a_ b.c": "a_ b#.c"},
    'unionString("-", row1.s, 1, true)': {"a": "a-1-true", None: "null-1-true"},
}
CALLS = {
    **{f"StringHandling.{call}": cases for call, cases in HANDLING.items()},
    **{f"TalendString.{call}": cases for call, cases in OTHERS.items()},
}


@pytest.mark.parametrize("call", CALLS)
def test_a_routine_gives_what_it_does_in_talend(call):
    assert answers(call, {"String s": [*CALLS[call]]}) == [*CALLS[call].values()]
