import gzip
from datetime import datetime
from pathlib import Path

import pytest
from kettle_files import fields, gaps, grid, ktr, rows_of, step, through
from support import write

import rowmill as rm

A, B = {"name": "a", "type": "String"}, {"name": "b", "type": "Integer"}
MARKS = {"separator": ";", "enclosure": '"'}


def values(rows):
    return [tuple(row.values()) for row in rows]


def csv_input(*columns, **settings):
    given = {"filename": "in.txt", **MARKS, "header": True, **settings}
    return step("CsvInput", fields=fields(*columns or (A, B)), **given)


def text_input(*columns, file=None, **settings):
    given = {**MARKS, "noempty": True, "file": {"name": "in.txt", **(file or {})}, **settings}
    return step("TextFileInput", fields=fields(*columns or (A, B)), **given)


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("x;y\nTotal;1\n", {}, [("Total", 1)]),
        ("b;x;a\n1;2;3\n", {}, [("3", 1)]),
        ('x;y\n"";2;3\n\n;\n y\n', {}, [(None, 2), (None, None), (" y", None)]),
        ('"p\nq";1\n', {"header": False, "newline_possible": True}, [("p\nq", 1)]),
        ("x;y\np;1\nq;2\n", {"rownum_field": "n"}, [("p", 1, 1), ("q", 2, 2)]),
    ],
)
def test_csv_input_takes_fields_by_the_header_and_else_by_place(text, settings, expected):
    write("in.txt", text)
    assert values(through(csv_input(**settings))) == expected


def test_csv_input_reads_by_masks_and_trims():
    write("in.txt", "h;h;h\n 1.234,5 ;31/01/2024; x \n")
    number = {"name": "n", "type": "Number", "format": "#,##0.0", "decimal": ",", "group": "."}
    day = {"name": "d", "type": "Date", "format": "dd/MM/yyyy"}
    read = csv_input(number | {"trim_type": "both"}, day, A | {"trim_type": "left"})
    assert values(through(read)) == [(1234.5, datetime(2024, 1, 31), "x ")]


def test_csv_input_reads_the_files_that_rows_name():
    write("1.txt", "a;b\np;1\n"), write("2.txt", "a;b\nq;2\n")
    read = csv_input(filename_field="f", include_filename=True, rownum_field="n")
    names = grid({"f": "String"}, ["2.txt"], ["1.txt"])
    assert values(through(names, read)) == [("q", 2, "2.txt", 1), ("p", 1, "1.txt", 1)]


def test_a_row_that_does_not_fit_takes_the_error_hop_with_a_null():
    write("in.txt", "a;b\np;x\nq;2\n")
    steps = csv_input(), step("Dummy", "good"), step("Dummy", "bad")
    flow = ktr(*steps, hops=[("CsvInput", "good")], errors=[("CsvInput", "bad")])
    assert values(rows_of(flow, "good")) == [("q", 2)]
    assert values(rows_of(flow, "bad")) == [("p", None, 1, "cannot convert b", "b", "CSVINPUT001")]


def line_filter(text, position=-1, **flags):
    flags = {f"filter_is_{name}": value for name, value in flags.items()}
    return {"filter_string": text, "filter_position": position, **flags}


def filters(*each):
    return {"filters": {"filter": list(each)}}


LENIENT = {"error_ignored": True}
MARGINS = {"header": True, "nr_headerlines": 2, "footer": True, "nr_footerlines": 1}


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("\nb;a\np;1\n", {"header": True}, [("p", 1)]),
        ("t\nh\np;1\nend\n", MARGINS, [("p", 1)]),
        (";\n\n  ;1;2\n", {}, [(None, None), (None, 1)]),
        ("p\n\nq\n", {"noempty": False}, [("p", None), (None, None), ("q", None)]),
        ("h\np\nq\nr\n", {"header": True, "limit": 3}, [("p", None), ("q", None)]),
        ('p\\;q;1\n"r\\"";2\n', {"escapechar": "\\"}, [("p;q", 1), ('r"', 2)]),
        ('#x\n"p""";1\n', filters(line_filter("Base64: Iw==", 0)), [('p"', 1)]),
        ("p;1\nq;2\n", filters(line_filter("Q", 0, positive=True)), [("q", 2)]),
        ("p;1\nthe END\nq;2\n", filters(line_filter("END", last_line=True)), [("p", 1)]),
        ("p;x\nq;2\n", LENIENT | {"error_line_skipped": True}, [("q", 2)]),
        (
            "p;x\nq;\n",
            LENIENT | {"error_count_field": "n", "error_fields_field": "f"},
            [("p", None, 1, "b"), ("q", None, 0, None)],
        ),
    ],
)
def test_text_file_input_takes_the_lines_that_its_settings_choose(text, settings, expected):
    write("in.txt", text)
    assert values(through(text_input(**settings))) == expected


def test_nulls_defaults_and_repeats():
    write("in.txt", 'p;-\n"na ";\nq;5\n')
    read = text_input(A | {"nullif": "NA", "repeat": True}, B | {"nullif": "-", "ifnull": "7"})
    assert values(through(read)) == [("p", 7), ("p", 7), ("q", 5)]


@pytest.mark.parametrize(("unit", "text"), [("Characters", "xé 12\n"), ("Bytes", "xé12\n")])
def test_fixed_fields_are_cut_by_characters_or_by_bytes(unit, text):
    write("in.txt", text)
    first = A | {"position": 1, "length": 2, "trim_type": "right"}
    columns = first, B | {"position": 3, "length": 9}
    read = text_input(*columns, file={"type": "Fixed"}, length=unit, encoding="UTF-8")
    assert values(through(read)) == [("é", 12)]


def test_fixed_input_refuses_a_line_of_another_length():
    columns = fields(A | {"width": 3}, B | {"width": 2})
    read = step("FixedInput", filename="in.txt", line_feed=True, fields=columns)
    write("in.txt", "pé12\n")
    assert values(through(read)) == [("pé", 12)]
    write("in.txt", "p\n")
    with pytest.raises(rm.RunError, match="not 5 bytes long"):
        through(read)


def test_listed_folders_are_read_in_one_order_with_their_files_facts():
    for name in ("z/1.csv", "y/2.csv", "y/sub/3.csv", "y/old.csv"):
        write(name, f"{name}\n{name}\n")
    lines = {"name": ["z", f"file://{Path.cwd()}/y"], "filemask": [r".*\.csv"] * 2}
    lines |= {"exclude_filemask": ["", "old.*"], "include_subfolders": [False, True]}
    extras = {"rownum": True, "rownum_field": "n", "rownumByFile": True, "sizeFieldName": "size"}
    rows = values(through(text_input(A, file=lines, shortFileFieldName="short", **extras)))
    assert rows[1::2] == [
        ("y/2.csv", 2, "2.csv", 16),
        ("y/sub/3.csv", 2, "3.csv", 24),
        ("z/1.csv", 2, "1.csv", 16),
    ]


def test_only_a_required_file_must_be_there():
    assert through(text_input()) == []
    with pytest.raises(rm.RowmillError, match="no file"):
        through(text_input(file={"file_required": True}))


def test_a_packed_file_is_named_by_a_field_that_passes_through():
    Path("in.dat").write_bytes(gzip.compress(b"p;1\n"))
    accepting = {"accept_filenames": True, "accept_field": "F", "accept_stepname": "grid"}
    read = text_input(file={"compression": "GZip"}, passing_through_fields=True, **accepting)
    assert through(grid({"f": "String"}, ["in.dat"]), read) == [{"f": "in.dat", "a": "p", "b": 1}]


@pytest.mark.parametrize(
    ("read", "reason"),
    [
        (text_input(line_wrapped=True), "line_wrapped"),
        (text_input(file={"name": "hdfs://x/a.txt"}), "a file at hdfs:"),
        (text_input(file={"filemask": "*.txt"}), "the mask *.txt"),
        (text_input(**LENIENT, skip_bad_files=True), "skip_bad_files"),
        (csv_input(copies=2), "each of its copies"),
    ],
)
def test_what_is_not_honoured_is_a_gap(read, reason):
    assert reason in gaps(read)[0]


def test_a_quoted_field_goes_on_over_lines_that_have_escapes():
    write("in.txt", '"p\\"\n\nq";1\n\n"r\\\\";2\n')
    read = text_input(escapechar="\\", enclosure_breaks=True)
    assert values(through(read)) == [('p"\n\nq', 1), ("r\\", 2)]


def test_copies_that_share_a_file_read_each_line_once():
    write("in.txt", "p;1\nq;2\n")
    tuned = {"copies": 2, "chunk_size": "128MB", "read_ahead_blocks": 4}
    assert values(through(text_input(parallel=True, **tuned))) == [("p", 1), ("q", 2)]
    assert gaps(text_input(**tuned))
    assert gaps(text_input(parallel=True, limit=1, **tuned))


@pytest.mark.parametrize(("differs", "quoted"), [("N", None), ("Y", "")])
def test_only_an_empty_field_in_quotes_may_be_empty_text(differs, quoted):
    write("kettle.properties", f"KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL={differs}")
    write("in.txt", '"";1\n;2\n')
    assert values(through(text_input(null_if_not_enclosed=True))) == [(quoted, 1), (None, 2)]
