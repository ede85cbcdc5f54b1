import math
from datetime import datetime
from decimal import Decimal

import pytest
from kettle_files import gaps, grid, ktr, step, through, translated
from support import column, write

import rowmill as rm
from rowmill.model.errors import RunError

DATE = {"type": "Date", "format": "yyyy-MM-dd HH:mm"}
FIELDS = {
    "seven": ("Integer", "7"),
    "two": ("Integer", "2"),
    "less": ("Integer", "-1"),
    "zero": ("Number", "0"),
    "half": ("Number", "-2.5"),
    "tie": ("Number", "1.005"),
    "big": ("BigNumber", "10.1"),
    "padded": ({"type": "Integer", "length": 3}, "5"),
    "none": ("Integer", ""),
    "yes": ("Boolean", "Y"),
    "name": ("String", "o'neil-ÉVA 42"),
    "tag": ("String", "<é&>"),
    "coded": ("String", "&lt;&#233;&eacute;"),
    "martha": ("String", "Martha"),
    "marhta": ("String", "Marhta"),
    "hex": ("String", "4142"),
    "base": ("String", "QUI"),
    "twelve": ("String", "MTI"),
    "clock": ("String", "01:30:00"),
    "file": ("String", "note.xml"),
    "absent": ("String", "absent.xml"),
    "january": (DATE, "2024-01-31 13:45"),
    "eve": (DATE, "2023-12-31 20:00"),
}
GRID = grid({name: kind for name, (kind, _) in FIELDS.items()}, [v for _, v in FIELDS.values()])
CASES = {
    "ADD seven half Integer": 5,
    "ADD half seven Number": 4.5,
    "ADD seven none Integer": None,
    "ADD martha padded String": "Martha 005",
    "ADD yes zero Boolean": True,
    "ADD3 seven two less None": 8.0,
    "SUBTRACT january eve Integer": 2_655_900_000,
    "MULTIPLY two hex String": "41424142",
    "MULTIPLY big big BigNumber": Decimal("102.01"),
    "DIVIDE seven two Number": 3.0,
    "DIVIDE half two Number": -1.25,
    "DIVIDE half zero Number": -math.inf,
    "DIVIDE big seven Number": 1.442857142857143,
    "SQUARE half Number": 6.25,
    "SQUARE_ROOT seven Number": 3.0,
    "PERCENT_1 two seven Integer": 28,
    "PERCENT_2 big two BigNumber": Decimal("9.898"),
    "PERCENT_3 half two Number": -2.55,
    "COMBINATION_1 seven two less Integer": 5,
    "COMBINATION_2 half zero Number": 2.5,
    "ROUND_1 half None": -2,
    "ROUND_STD_1 half None": -3,
    "ROUND_2 tie two Number": 1.01,
    "ROUND_2 half zero Number": -2.0,
    "ROUND_STD_2 seven less Integer": 10,
    "ROUND_CUSTOM_1 big two Number": 11.0,
    "ROUND_CUSTOM_2 tie two zero Number": 1.01,
    "CEIL half Integer": -2,
    "FLOOR big Integer": 10,
    "ABS half Number": 2.5,
    "REMAINDER less two Integer": -1,
    "NVL none hex Integer": 4142,
    "COPY_FIELD half String": "-2.5",
    "ADD_DAYS january two Date": datetime(2024, 2, 2, 13, 45),
    "ADD_MONTHS eve two Date": datetime(2024, 2, 29, 20),
    "ADD_SECONDS eve less Date": datetime(2023, 12, 31, 19, 59, 59),
    "ADD_TIME_TO_DATE eve clock Date": datetime(2023, 12, 31, 21, 30),
    "REMOVE_TIME_FROM_DATE eve Date": datetime(2023, 12, 31),
    "FIRST_DAY_OF_MONTH eve Date": datetime(2023, 12, 1, 20),
    "LAST_DAY_OF_MONTH eve Date": datetime(2023, 12, 31, 20),
    "JDE_JULIAN_TO_DATE seven Date": datetime(1900, 1, 7),
    "DATE_TO_JDE_JULIAN january None": 124031,
    "DATE_DIFF eve january None": -30,
    "DATE_DIFF_HR january eve None": 737,
    "DATE_WORKING_DIFF eve january None": -22,
    "DAY_OF_WEEK eve None": 1,
    "WEEK_OF_YEAR eve None": 1,
    "WEEK_OF_YEAR_ISO8601 eve None": 52,
    "INIT_CAP name None": "O'neil-Éva 42",
    "STRING_LEN none None": 0,
    "GET_ONLY_DIGITS name None": "42",
    "GET_ONLY_DIGITS martha None": None,
    "ESCAPE_SQL name None": "o''neil-ÉVA 42",
    "MASK_XML tag None": "&lt;&#233;&amp;&gt;",
    "ESCAPE_HTML tag None": "&lt;&eacute;&amp;&gt;",
    "UNESCAPE_XML coded None": "<é&eacute;",
    "UNESCAPE_HTML coded None": "<éé",
    "URL_ENCODE name None": "o%27neil-%C3%89VA+42",
    "CHAR_TO_HEX_ENCODE base None": "005100550049",
    "HEX_TO_BYTE_DECODE hex None": "AB",
    "BASE64_ENCODE hex None": "NDE0Mg",
    "BASE64_DECODE base None": "AB",
    "BASE64_DECODE twelve Integer": 12,
    "LEVENSHTEIN_DISTANCE martha marhta None": 2,
    "DAMERAU_LEVENSHTEIN martha marhta None": 1,
    "NEEDLEMAN_WUNSH martha marhta None": -2,
    "JARO_WINKLER martha marhta None": pytest.approx(0.961111),
    "SOUNDEX martha None": "M630",
    "REFINED_SOUNDEX martha None": "M80960",
    "METAPHONE martha None": "MR0",
    "MD5 file None": "f019ee9a03978aff9f9b78d0ddf3edb7",
    "MD5 absent None": None,
    "ADLER32 absent None": 0,
    "LOAD_FILE_CONTENT_BINARY file None": b"<a/>",
    "CHECK_XML_FILE_WELL_FORMED file None": True,
    "CHECK_XML_WELL_FORMED tag None": False,
}


def calculation(case, name=None, **more):
    code, *operands, kind = case.split()
    fields = {f"field_{letter}": each for letter, each in zip("abc", operands, strict=False)}
    named = {"field_name": name or case, "calc_type": code, "value_type": kind}
    return named | fields | {"conversion_mask": ""} | more


def calculator(*calculations, **settings):
    return step("Calculator", calculation=list(calculations), **settings)


def test_each_calculation_gives_what_kettle_gives():
    write("note.xml", "<a/>")
    [row] = through(GRID, calculator(*map(calculation, CASES)))
    assert {case: row[case] for case in CASES} == CASES


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'DIVIDE', 7, 2.4e0", 3),
        ("'DIVIDE', 7::decimal(9,0), 2", 3),
        ("'DIVIDE', 7::decimal(9,2), 2", 3.5),
        ("'ADD', 'n', 1.5e0, b := {mask: '0.00'}", "n1.50"),
        ("'NVL', null::date, '1.2.2024', b := {mask: 'd.M.y'}", datetime(2024, 2, 1)),
        ("'NVL', null, 5", 5),
    ],
)
def test_the_type_of_a_column_decides_where_only_a_run_can_tell(expression, expected):
    rows = rm.Rows(n=[1]) >> rm.Derive(found=f"kettle_calculate({expression})")
    assert column(rows, "found") == [expected]


def test_temporary_fields_are_gone_and_a_taken_name_gets_a_number():
    steps = (
        grid({"n": "Integer"}, ["4"]),
        calculator(
            calculation("CONSTANT 1,5 Number", "rate", remove=True, decimal_symbol=","),
            calculation("MULTIPLY rate n Number", "total", remove=True),
            calculation("COPY_FIELD total String", "total", conversion_mask="0.00"),
            calculation("SQUARE n Integer", "n"),
        ),
    )
    assert through(*steps) == [{"n": 4, "total": "6.00", "n_1": 16}]
    assert "rate" not in str(translated(ktr(*steps)).content)


def test_a_missing_file_fails_if_the_step_says_so():
    with pytest.raises(RunError, match=r"absent\.xml: No such file"):
        through(GRID, calculator(calculation("MD5 absent None"), failIfNoFile=True))


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("DOUBLE_METAPHONE name None", "the calculation DOUBLE_METAPHONE is not supported"),
        ("ADD eve two Date", "Kettle's ADD takes no Date"),
        ("ADD_DAYS eve Date", "a calculation has too few fields"),
        ("NVL none two None", "a calculation has no type"),
    ],
)
def test_what_cannot_be_calculated_is_a_gap(case, reason):
    assert gaps(GRID, calculator(calculation(case))) == [reason]
