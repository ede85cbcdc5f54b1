from datetime import datetime

import pytest
from support import with_rejects

import rowmill as rm
from rowmill.model import sql

ROW = rm.Rows(i=[7], x=[2.5], s=["Hello  big World"], t=["12"], d=[datetime(2024, 1, 31, 13, 45)])
BLANKS = rm.Derive(no_number="null::bigint", no_text="null::text", no_flag="null::boolean")
FAILS = "fails"
TYPES = {bool: "boolean", int: "integer", float: "float", datetime: "timestamp"}
ALIKE = {
    "1 + 2 * 3 & [i]": "77",
    "[i] / 2 + [t] + 50%": 16.0,
    "INT(1.15 * 100)": 115,
    "0.1 + 0.2 = 0.3": True,
    "[i] / 0": FAILS,
    "ISERROR([i] / 0)": True,
    "ISERR(NA())": False,
    'IFNA(NA(); "a""b")': 'a"b',
    'IF([i] > 1; 1; "0")': 1,
    "IF([i] > 1; 1; 1 / 0)": 1,
    'CHOOSE(2; "a"; "b")': "b",
    'CHOOSE(3; "a"; "b")': FAILS,
    "XOR(NOT([no_flag]); ISODD([i]))": False,
    '[no_text] <> "a"': True,
    "[no_number] <> [i]": True,
    "LEN([no_text]) + COUNT([i]; [no_number]; [s])": 1,
    'LEFT(TRIM([s]); 7) & MID([s]; 2; 1) & RIGHT([s]) & REPT("!"; 2)': "Hello bed!!",
    'SUBSTITUTE(REPLACE([s]; 2; 3; "_"); "o"; "0"; 2)': "H_o  big W0rld",
    'FIND("o"; [s]; 6)': 13,
    'FIND("z"; [s])': FAILS,
    "MOD(-[i]; 3) + MOD([x]; 2) + ABS(-[x]) + EVEN([x])": 9.0,
    "SUM([i]; [x]) + MAX([i]; [x]) + AVERAGE(1; 2)": 18.0,
    "DATE(YEAR([d]); MONTH([d]) + 2; 0)": datetime(2024, 2, 29),
    "DATEVALUE([d] + 1)": datetime(2024, 2, 1),
    'WEEKDAY(DATEVALUE("2024-02-04"); 2)': 7,
}
DIFFERENT = {
    "[i] - [no_number]": (None, 7),
    '[no_text] & "a"': (None, "a"),
    '[no_text] = ""': (None, True),
    "IF([no_number] > 1; 1; 2)": (None, 2),
    "ISNA([no_text])": (True, False),
    '"a" = "A"': (False, True),
    "[t] = 12": (True, False),
    "[s] + 1": (1, FAILS),
    "AND([i] > 9; 1 / 0 > 1)": (False, FAILS),
    "[i] / 2": (3, 4),
    '[x] * 2 & ""': ("5.0", "5"),
    'TEXT([d]; "dd/mm/yyyy")': ("31/45/2024", "31/01/2024"),
    'TEXT(1234.565; "#,##0.00")': ("1,234.56", "1,234.57"),
    "DAYS([d]; DATE(2024; 1; 1))": (-30, 30),
}
CASES = [
    *(("kettle", text, value) for text, value in ALIKE.items()),
    *(("hop", text.replace(";", ","), value) for text, value in ALIKE.items()),
    *(("kettle", text, values[0]) for text, values in DIFFERENT.items()),
    *(("hop", text, values[1]) for text, values in DIFFERENT.items()),
    ("kettle", 'DATEDIF(DATE(2021; 3; 15); [d]; "m")', 34),
    ("kettle", 'DATEDIF([d]; DATE(2021; 3; 15); "y")', -2),
    ("kettle", 'IF([i] > 9; "a"; [no_text])', "false"),
    ("hop", "ROUND(1.005, 2) & DOLLAR(-1234.567) & FIXED([x], 1)", "1.01($1,234.57)2.5"),
    ("hop", 'IFERROR(VALUE([s]), 2) + SWITCH([i], 7, 1, 0) + SEARCH("BIG", [s])', 11),
    ("hop", "EOMONTH([d], 1)", datetime(2024, 2, 29)),
    ("hop", 'TEXT([d], "mmm d, h:mm AM/PM") & PROPER(" o\'neil")', "Jan 31, 1:45 PM O'Neil"),
]


@pytest.mark.parametrize(("tool", "text", "expected"), CASES)
def test_a_formula_follows_the_rules_of_its_tool(tool, text, expected):
    call = f"{tool}_formula({sql.literal(text)}, '{TYPES.get(type(expected), 'text')}')"
    rows, _ = with_rejects(ROW >> BLANKS >> rm.Derive(found=call))
    assert (rows[0]["found"] if rows else FAILS) == expected
