from pathlib import Path

import pytest
from talend_files import chain, fixed, node, on, run, through


def reader(kind, text, schema="", **settings):
    Path("in").write_bytes(text.encode())
    return node(f"{kind}_1", schema, FILENAME='"in"', **settings)


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        ({}, ["a|b", "c"]),
        ({"REMOVE_EMPTY_ROW": False, "HEADER": 1}, ["", "c"]),
        ({"ROWSEPARATOR": '"|"'}, ["a", "b\r\n\nc"]),
        ({"ROWSEPARATOR": r'"\r\n"'}, ["a|b", "\nc"]),
    ],
    ids=range(4),
)
def test_full_rows_end_at_their_separator(settings, lines):
    source = reader("tFileInputFullRow", "a|b\r\n\nc", "line", **settings)
    assert through(source) == [(each,) for each in lines]


@pytest.mark.parametrize(("ignores", "count"), [(False, 3), (True, 2)])
def test_the_rows_of_a_file_are_counted(ignores, count):
    counter = reader("tFileRowCount", "a\n\nb", IGNORE_EMPTY_ROW=ignores)
    put = [{"KEY": '"n"', "VALUE": 'globalMap.get("tFileRowCount_1_COUNT")'}]
    later = node("tSetGlobalVar_1", VARIABLES=put)
    assert run(counter, later, on("SUBJOB_OK", counter.name, later.name)).variables["n"] == count


@pytest.mark.parametrize("dies", [False, True])
def test_the_groups_of_a_pattern_are_columns_and_other_lines_are_passed_over(dies):
    given = {"REGEX": r'"(\\w*)=" + "(\\d+)"', "DIE_ON_ERROR": dies}
    source = reader("tFileInputRegex", "x a=1 b=2\nno\n=3\n", "a, n:int, more", **given)
    assert through(source) == [("a", 1, None), (None, 3, None)]


FORMATS = [
    {"SIZE": 4, "PADDING_CHAR": "'.'", "ALIGN": "'C'", "KEEP": "'M'"},
    {"SIZE": 3, "PADDING_CHAR": "'0'", "ALIGN": "'R'", "KEEP": "'A'"},
]


def test_fields_are_cut_by_position():
    text = " ab  12 rest\nc\n"
    source = reader("tFileInputPositional", text, "a, n:Integer, b", PATTERN='"4,3,*"')
    assert through(source) == [("ab", 12, "rest"), ("c", None, "")]
    given = {"ADVANCED_OPTION": True, "FORMATS": FORMATS}
    assert through(reader("tFileInputPositional", ".a..010", "a, n:int", **given)) == [("a", 10)]


def test_fields_are_padded_or_cut_to_their_sizes():
    rows = fixed("a, n:Integer", ("x", 7), ("abcdefg", 1234), (None, None))
    given = {"FILENAME": '"out"', "FORMATS": FORMATS, "INCLUDEHEADER": True}
    run(chain(rows, node("tFileOutputPositional_1", "a, n:Integer", **given)))
    assert Path("out").read_text() == ".a..00n\n.x..007\nbcde1234\n....000\n"


def test_a_file_is_read_and_written_whole():
    source = reader("tFileInputRaw", "a\r\nb", "content:Object", AS_STRING=True)
    run(chain(source, node("tFileOutputRaw_1", "content:Object", FILENAME='"out"')))
    assert Path("out").read_bytes() == b"a\r\nb"


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("PROPERTIES", "# note\na : 1\n"),
        ("INI", "[t]\nb=2\n[s]\na=1\n"),
        ("XML", '<properties><entry key="a">1</entry></properties>'),
    ],
    ids=["properties", "ini", "xml"],
)
def test_properties_are_keys_and_values(form, text):
    given = {"FILE_FORMAT": f"{form}_FORMAT", "RETRIVE_MODE": "RETRIVE_BY_SECTION"}
    source = reader("tFileInputProperties", text, "key, value", SECTION_NAME='"s"', **given)
    assert through(source) == [("a", "1")]
