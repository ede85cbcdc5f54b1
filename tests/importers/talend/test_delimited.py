import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from talend_files import (
    chain,
    columns,
    fixed,
    gaps,
    kept,
    node,
    on,
    row,
    run,
    tables,
    through,
)

from rowmill import RunError

PEOPLE = "name, age:Integer, born:Date:dd/MM/yyyy"


def reader(text, schema=PEOPLE, **settings):
    Path("in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    rejects = {"REJECT": [*columns(schema), *columns("errorCode, errorMessage")]}
    settings = {"FILENAME": '"in.csv"'} | settings
    return node("tFileInputDelimited_1", schema, schemas=rejects, **settings)


def writer(schema, **settings):
    return node("tFileOutputDelimited_1", schema, **{"FILENAME": '"out/a.csv"'} | settings)


def with_rejects(source):
    found = tables(
        chain(source, kept(source.schemas["FLOW"])),
        kept(source.schemas["REJECT"], 2),
        row(source.name, "tHashOutput_2", connector="REJECT"),
    )
    return found[1], found[2]


@pytest.mark.parametrize(
    ("text", "settings", "rows"),
    [
        ('"a;b";c\nd\n;;\n\n', {}, [('"a', 'b"'), ("d", ""), ("", "")]),
        ('"a;b";\nd\n"";"x\n""y"', {"CSV_OPTION": True}, [("a;b", ""), ("d", None), ("", 'x\n"y')]),
        ("a;b\r\n\r\nc;d\r", {"REMOVE_EMPTY_ROW": False}, [("a", "b"), ("", ""), ("c", "d")]),
        ("h\n\n1;2\n3;4\nend\n", {"HEADER": 2, "FOOTER": 1}, [("1", "2"), ("3", "4")]),
        ("1;2\n3;4\n", {"LIMIT": 1}, [("1", "2")]),
        ("1;2\n3;4\n", {"LIMIT": 0}, []),
        ("a||b|c\n", {"FIELDSEPARATOR": '"||"'}, [("a", "b|c")]),
        (" a ; b \n", {"TRIMALL": True}, [("a", "b")]),
        (" a ; b \n", {"TRIMSELECT": [{"TRIM": False}, {"TRIM": True}]}, [(" a ", "b")]),
        (b"\xa4;\xe9\n", {}, [("€", "é")]),
        ("", {"FILENAME": '"absent.csv"'}, []),
    ],
    ids=range(11),
)
def test_text_is_split_as_talend_splits_it(text, settings, rows):
    assert through(reader(text, "a, b", **settings)) == rows


def test_a_rejected_row_keeps_the_values_that_could_be_read():
    good, bad = with_rejects(reader("ann;;32/01/2020\nbob; 28;02/03/2001\ncy;3000000000;\n"))
    assert good == [("ann", None, datetime(2020, 2, 1))]
    assert [each[:4] for each in bad] == [
        ("bob", None, datetime(2001, 3, 2), None),
        ("cy", None, None, None),
    ]
    assert 'For input string: " 28"' in bad[0][4]
    assert bad[0][4].endswith(" - Line: 2")


def test_checking_the_fields_rejects_short_and_long_rows_and_loose_dates():
    text = 'a;1\n"b;";2;\nc;3;;\nd;4;32/01/2020\n'
    good, bad = with_rejects(reader(text, CHECK_FIELDS_NUM=True, CSV_OPTION=True))
    assert good == [("b;", 2, None)]
    assert [each[:2] for each in bad] == [("a", 1), ("c", 3), ("d", 4)]
    assert "Column(s) missing" in bad[0][4]
    assert "Too many columns" in bad[1][4]


def test_a_bad_row_is_dropped_but_counted_unless_the_job_is_to_die():
    count = node(
        "tSetGlobalVar_1",
        VARIABLES=[{"KEY": '"n"', "VALUE": 'globalMap.get("tFileInputDelimited_1_NB_LINE")'}],
    )
    source = reader("1\nx\n\n3\n", "n:int", REMOVE_EMPTY_ROW=False)
    done = run(chain(source, kept("n:int")), count, on("SUBJOB_OK", source.name, count.name))
    assert done.tables["tHashOutput_1"]["n"].to_pylist() == [1, 3]
    assert done.variables["n"] == 4
    for name, cause in [('"in.csv"', "For input string"), ('"absent.csv"', "no file")]:
        with pytest.raises(Exception, match=cause):
            through(reader("x\n", "n:int", DIE_ON_ERROR=True, FILENAME=name))


@pytest.mark.parametrize(
    ("other", "shown"), [("note", "skipped file=in.csv, line=2, reason="), ("Line", "n=x, Line=b")]
)
def test_the_log_says_where_a_dropped_row_is(other, shown, capsys):
    through(reader("1;a\nx;b\n", f"n:int, {other}"))
    log = capsys.readouterr().err
    assert shown in log
    assert "For input string" in log


def test_empty_fields_take_defaults_and_numbers_have_their_own_marks():
    schema = columns("a, n:int, x:Double, price:BigDecimal")
    for column, default in zip(schema, ['"none"', "7", "2", "0.50"], strict=True):
        column["defaultValue"] = default
    marks = {"ADVANCED_SEPARATOR": True, "THOUSANDS_SEPARATOR": '"."', "DECIMAL_SEPARATOR": '","'}
    assert through(reader(";;;\nb;1.000;2,5;1.234,50\n", schema, **marks)) == [
        ("none", 7, 2.0, "0.50"),
        ("b", 1000, 2.5, "1234.50"),
    ]


ROWS = fixed("a, n:Integer, ok:Boolean", ('x;"y"', 1200, True), ("", None, None), (None, -3, False))


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({}, 'x;"y";1200;true\n;;\n;-3;false\n'),
        (
            {"CSV_OPTION": True, "INCLUDEHEADER": True},
            'a;n;ok\n"x;""y""";"1200";"true"\n"";;\n;"-3";"false"\n',
        ),
        (
            {"ADVANCED_SEPARATOR": True, "ROWSEPARATOR": r'"\r\n"', "FIELDSEPARATOR": r'"\t"'},
            'x;"y"\t1,200\ttrue\r\n\t\t\r\n\t-3\tfalse\r\n',
        ),
    ],
    ids=["plain", "csv", "marks"],
)
def test_rows_are_written_as_talend_writes_them(settings, text):
    run(chain(ROWS, writer(ROWS.schemas["FLOW"], **settings)))
    assert Path("out/a.csv").read_bytes().decode() == text


def test_values_are_printed_as_java_prints_them_and_pass_on_unchanged():
    schema = columns("x:Double, y:Float, price:BigDecimal, day:Date:dd/MM/yyyy")
    printed = [*schema[:2], schema[2] | {"precision": "1"}, schema[3] | {"pattern": '"d MMM yy"'}]
    source = reader("12345678;1.1;2.25;01/02/2003\n5;;;\n", schema)
    rows = through(source, writer(printed, FILENAME=r'"out\\{b}.csv"'))
    assert Path("out/{b}.csv").read_text() == "1.2345678E7;1.1;2.3;1 Feb 03\n5.0;;;\n"
    assert rows[0][2:] == ("2.25", datetime(2003, 2, 1))


def test_a_file_is_appended_to_split_packed_or_protected():
    def write(**settings):
        job = chain(fixed("n:int", (1,), (2,), (3,)), writer("n:int", **settings))
        run(job, contexts={"Default": {"file": "out/b.txt"}})

    for _ in range(2):
        write(APPEND=True, INCLUDEHEADER=True, FILE_EXIST_EXCEPTION=True)
    assert Path("out/a.csv").read_text() == "n\n1\n2\n3\n1\n2\n3\n"
    with pytest.raises(RunError, match=r"a\.csv"):
        write(FILE_EXIST_EXCEPTION=True)
    write(SPLIT=True, SPLIT_EVERY=2, FILENAME="context.file")
    assert [Path(f"out/b{n}.txt").read_text() for n in (0, 1)] == ["1\n2\n", "3\n"]
    write(COMPRESS=True, FILENAME='"out/c.csv"')
    assert zipfile.ZipFile("out/c.zip").read("c.csv") == b"1\n2\n3\n"
    assert not Path("out/c.csv").exists()
    zipped = reader("", "n:int", UNCOMPRESS=True, FILENAME='"out/c.zip"')
    assert through(zipped) == [(1,), (2,), (3,)]


def test_no_file_is_left_for_no_rows_if_the_job_asks():
    run(chain(reader("1\n", "a"), writer("a", DELETE_EMPTYFILE=True)))
    assert Path("out/a.csv").exists()
    run(chain(reader("", "a"), writer("a", DELETE_EMPTYFILE=True)))
    assert not Path("out/a.csv").exists()


def test_random_rows_and_streams_are_gaps():
    found = gaps(chain(reader("", RANDOM=True), writer(PEOPLE, USESTREAM=True, STREAMNAME="out")))
    assert list(found) == ["tFileInputDelimited_1", "tFileOutputDelimited_1"]


def test_a_backslash_may_be_the_escape_character():
    source = reader(r'"a\";\\";b\t', "a, b", CSV_OPTION=True, ESCAPE_CHAR=r'"\\"')
    assert through(source) == [('a";\\', r"b\t")]
