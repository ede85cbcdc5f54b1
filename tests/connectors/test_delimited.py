import json
from decimal import Decimal

import pytest
from connectors.file_support import at_any_batch_size, failure, refused, run, table, text, types
from support import SHARED, needs_shared, rows, write

import rowmill as rm

CLEAN = [{"item": "nuts", "count": 3}, {"item": "figs", "count": 7}]
SPECTRUM = SHARED / "corpus" / "csv-spectrum"


def read(content, **options):
    return rm.ReadCsv(write("a.csv", content), **options)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("item,count\nnuts,3\nfigs,7\n", {}),
        ("item;count\r\nnuts;3\r\nfigs;7\r\n", {}),
        ("item\tcount\rnuts\t3\rfigs\t7\r", {}),
        ("item|count\r\nnuts|3\rfigs|7", {}),
        ('\ufeff"item","count"\n"nuts","3"\n"figs","7"', {}),
        ("\n,\n item , count \n\nnuts, 3\n   \n,\n,,,\nfigs,7 \n\n", {}),
        (",,\n;;\nitem;count\nnuts;3\nfigs;7\n", {"skip": 1}),
        ("item\tcount\nnuts\t3\nfigs\t7\n", {"delimiter": "\\t"}),
        ("sep=:\r\nitem:count\nnuts:3\nfigs:7\n", {}),
        ("sep=,\nitem,count\nnuts,3\nfigs,7\n", {"delimiter": ","}),
        ("item||count\nnuts||3\nfigs||7\n", {"delimiter": "||"}),
        ("item§count\nnuts§3\nfigs§7\n", {"delimiter": "§"}),
        ("item,count\n'nuts',3\nfigs,'7'\n", {"quote": "'"}),
        ('Stock; "all\n\nitem,count\nnuts,3\nfigs,7\n', {"skip": 2}),
        ('item,count\nnuts,3\nfigs,7\n"Total\n2 rows\n\n', {"footer": 2}),
        ("nuts,3\nfigs,7\n", {"header": False, "columns": {"item": "text", "count": "integer"}}),
        (" COUNT ,Item\n3,nuts\n7,figs\n", {"columns": {"item": "text", "count": "integer"}}),
    ],
)
def test_every_way_to_write_a_table_gives_the_same_rows(content, options):
    assert rows(read(content, **options)) == CLEAN


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n1,5;2,5\n", [(1.5, 2.5)]),
        ("a,b;c\n1;2\n3;4\n", [(1, 2), (3, 4)]),
        ('"a,b,c";d\n"1,2,3";4\n', [("1,2,3", 4)]),
        ("a\nx;y\nz|w\n", [("x;y",), ("z|w",)]),
        ('size ("),kind;n\n5" x;1\n6;2\n7" y;3\n', [('5" x', 1), ("6", 2), ('7" y', 3)]),
    ],
)
def test_the_delimiter_is_the_one_that_splits_the_lines_alike(content, expected):
    assert table(read(content)) == expected


@pytest.mark.parametrize(
    ("content", "names"),
    [("", []), ("\n\n", []), ("\ufeff", []), ("a,b", ["a", "b"]), ("a,b\n\n", ["a", "b"])],
)
def test_a_file_with_no_rows_is_no_error(content, names):
    assert (list(types(read(content))), rows(read(content))) == (names, [])


def test_an_empty_file_has_the_declared_columns():
    assert types(read("", columns={"n": "integer"})) == {"n": "integer"}


@at_any_batch_size
def test_several_files_are_matched_by_name_and_typed_together(batch_rows):
    for number, content in enumerate(["", "a;b\n", "a;b\n1;x\n", "\ufeffB; a\r\ny;2.5"]):
        write(f"{number}.csv", content)
    expected = [(Decimal("1.0"), "x"), (Decimal("2.5"), "y")]
    assert table(rm.ReadCsv("*.csv"), batch_rows=batch_rows) == expected


def test_a_blank_first_file_does_not_settle_the_delimiter():
    write("1.csv", "\n")
    write("2.csv", "a;b\n1;2\n")
    assert table(rm.ReadCsv("*.csv")) == [(1, 2)]


def test_a_file_with_other_columns_fails_the_run():
    write("1.csv", "a,b\n1,2\n")
    write("2.csv", "a,c\n1,2\n")
    assert failure(rm.ReadCsv("*.csv")) == "unlike 1.csv, 2.csv has 'c', lacks 'b'"


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({}, {"column_1": 1, "column_2": 2}),
        ({"a": "text"}, {"a": "1", "column_2": 2}),
        ({"column_2": "text"}, {"column_1": 1, "column_2": "2"}),
    ],
)
def test_without_a_header_columns_are_named_by_place(declared, expected):
    assert rows(read("1,2\n", header=False, columns=declared)) == [expected]


def test_a_header_may_hold_quotes_and_line_breaks():
    assert list(types(read('"a\nb","c ""d""",,e,e\n'))) == ["a\nb", 'c "d"', "column_3", "e", "e_2"]


@pytest.mark.parametrize("step", [rm.ReadCsv, rm.WriteCsv])
@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ""},
        {"delimiter": "\0"},
        {"delimiter": "\n"},
        {"delimiter": '"'},
        {"quote": "''"},
    ],
)
def test_marks_that_cannot_work_are_refused(step, options):
    with pytest.raises(rm.CheckError, match=r"delimiter|quote"):
        step("a.csv", **options)


@needs_shared
@pytest.mark.parametrize("path", sorted(SPECTRUM.glob("*.csv")), ids=lambda path: path.stem)
def test_the_csv_spectrum(path):
    if path.stem.endswith("crlf"):  # A checkout may have changed its line ends.
        content = write("a.csv", path.read_text().replace("\n", "\r\n"))
    else:
        content = path
    expected = json.loads(path.with_suffix(".json").read_bytes())
    assert rows(rm.ReadCsv(content, guess=False)) == expected


@at_any_batch_size
@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (["x", "", None], {}, 'v,n\nx,1\n"",1\n,1\n'),
        (["a,b", 'a"b', "a\nb", "a\rb"], {}, 'v,n\n"a,b",1\n"a""b",1\n"a\nb",1\n"a\rb",1\n'),
        (["a,b", "a;b"], {"delimiter": ";"}, 'v;n\na,b;1\n"a;b";1\n'),
        (["a"], {"delimiter": "\\t", "line_end": "\r\n"}, "v\tn\r\na\t1\r\n"),
        (["a|", "b"], {"delimiter": "||"}, 'v||n\n"a|"||1\nb||1\n'),
        (["it's", '"'], {"quote": "'"}, "v,n\n'it''s',1\n\",1\n"),
        (["a", None], {"quote_all": True}, '"v","n"\n"a","1"\n,"1"\n'),
        (["NA", None, ""], {"nulls": "NA"}, 'v,n\n"NA",1\nNA,1\n"",1\n'),
        (["NA", "-", None], {"nulls": ["NA", "-"]}, 'v,n\n"NA",1\n"-",1\nNA,1\n'),
        (["a"], {"header": False}, "a,1\n"),
        (['"a'], {"quote": ""}, 'v,n\n"a,1\n'),
        ([1e21, 2.0, 0.1], {}, "v,n\n1e+21,1\n2,1\n0.1,1\n"),
        ([True, None], {}, "v,n\ntrue,1\n,1\n"),
        ([[1, 2]], {}, 'v,n\n"[1,2]",1\n'),
        ([None], {}, "v,n\n,1\n"),
    ],
)
def test_a_field_is_quoted_only_where_it_would_be_misread(values, options, expected, batch_rows):
    run(rm.Rows(v=values, n=[1] * len(values)) >> rm.WriteCsv("a.csv", **options), batch_rows)
    assert text("a.csv") == expected


def test_with_no_quote_a_field_that_needs_one_is_rejected():
    reasons = refused(rm.Rows(v=["a,b", "a\nb", "c"]) >> rm.WriteCsv("a.csv", quote=""))
    assert reasons == ["column v holds a delimiter or a line break"] * 2
    assert text("a.csv") == "v\nc\n"


def test_with_no_quote_a_part_of_a_long_delimiter_is_harmless():
    sink = rm.WriteCsv("a.csv", quote="", delimiter="||", header=False)
    assert len(refused(rm.Rows(v=["a|b", "a||b", "a|", "|a"], n=[1] * 4) >> sink)) == 3
    assert text("a.csv") == "a|b||1\n"


def test_the_text_for_null_cannot_hold_a_delimiter():
    with pytest.raises(rm.CheckError, match="`nulls`"):
        run(rm.Generate(1) >> rm.WriteCsv("a.csv", nulls="n,a"))


def test_an_empty_file_is_copied_as_an_empty_file():
    run(read("") >> rm.WriteCsv("b.csv"))
    assert text("b.csv") == ""
