import csv
import io
import random

import pytest
from connectors.file_support import at_any_batch_size, failure, outcome, table
from support import write

import rowmill as rm

PIECES = ["a", "é", "😀", " ", ",", ";", "|", '"', '""', "'", "\n", "\r", "\r\n", "\\", "\ufeff"]


def read(content, **options):
    return rm.ReadCsv(write("a.csv", content), **{"guess": False, **options})


@pytest.mark.parametrize(
    ("record", "options", "expected"),
    [
        (',""', {}, (None, "")),
        ('NA,"NA"', {"nulls": "NA"}, (None, "NA")),
        ("NA,NA", {"nulls": "NA"}, (None, None)),
        ('"a\r\nb","c\rd\ne"', {}, ("a\r\nb", "c\rd\ne")),
        ('"""",""""""', {}, ('"', '""')),
        ('5" nail,a""b', {}, ('5" nail', 'a""b')),
        ("a\\,b\0", {}, ("a\\", "b\0")),
        (" a , b ", {}, (" a ", " b ")),
        ('"a,b"', {"quote": ""}, ('"a', 'b"')),
        ("\ufeffa,b", {}, ("\ufeffa", "b")),
        ("x", {"pad": True}, ("x", None)),
        ('""', {"pad": True}, ("", None)),
        ('"NA"', {"pad": True, "nulls": "NA"}, ("NA", None)),
        ("NA", {"pad": True, "nulls": "NA"}, (None, None)),
        (f'"{"x,y" * 50_000}"', {"pad": True}, ("x,y" * 50_000, None)),
        ('"",""', {}, ("", "")),
        (",", {"skip_blank": False}, (None, None)),
        ("", {"skip_blank": False}, (None, None)),
    ],
    ids=range(18),
)
def test_fields_are_read_as_written(record, options, expected):
    assert table(read(f"a,b\n{record}\n", **options)) == [expected]


def test_a_long_delimiter_within_quotes_is_text():
    assert table(read('a::b\n"x::y"::z:w\n', delimiter="::")) == [("x::y", "z:w")]


def test_in_a_file_of_one_column_an_empty_line_may_be_kept_as_null():
    assert table(read("a\nx\n\ny\n", skip_blank=False)) == [("x",), (None,), ("y",)]


@at_any_batch_size
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_ragged_records_are_rejected_with_their_true_lines(end, batch_rows):
    lines = ["title", "a,b", *['"x', 'y",1', ""] * 20, "short", '"p', 'q",2,3', "z,4", "x,1,"]
    kept, rejected = outcome(read(end.join(lines), skip=1), batch_rows=batch_rows)
    assert kept == [*[(f"x{end}y", "1")] * 20, ("z", "4")]
    assert rejected == [
        (63, "the record has 1 field, not 2 (`pad` fills short records with nulls)"),
        (64, "the record has 3 fields, not 2"),
        (67, "the record has 3 fields, not 2"),
    ]


def test_padding_does_not_drop_surplus_fields():
    assert outcome(read("a,b\n1,2,3\n", pad=True)) == ([], [(2, "the record has 3 fields, not 2")])


@at_any_batch_size
@pytest.mark.parametrize("bad", ['"open,1', '"a"b,1', '"a" ,1'])
def test_a_stray_quote_fails_the_run_rather_than_swallow_rows(bad, batch_rows):
    source = read("a,b\n" + "x,1\n" * 50 + f"{bad}\n" + 'y,2\n"z",3\n' * 50)
    assert failure(source, batch_rows).startswith('a.csv, line 52: a field opens with "')


def test_a_row_is_not_taken_for_blank_when_only_its_empty_column_is_read():
    assert table(read("a,b\n,1\n,\nx,2\n") >> rm.Select(["a"])) == [(None,), ("x",)]


@pytest.mark.parametrize("seed", range(40))
def test_random_files_are_read_as_pythons_csv_module_reads_them(seed):
    choose = random.Random(seed)
    width, marks = choose.randint(2, 4), {"delimiter": choose.choice(",;\t|")}
    quote, encoding = choose.choice("\"'"), choose.choice(["utf-8", "utf-8", "utf-16"])
    content = marks["delimiter"].join("abcd"[:width]) + "\n"
    for _ in range(60):
        size = choose.choice([width] * 8 + [0, 1, width + 1])
        fields = ["".join(choose.choices(PIECES, k=choose.randint(0, 5))) for _ in range(size)]
        record = io.StringIO()
        quoting = choose.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(record, quotechar=quote, quoting=quoting, **marks).writerow(
            [field + "x" * (place == 0) for place, field in enumerate(fields)]
        )
        content += record.getvalue()[:-2] + choose.choice(["\n", "\r\n", "\r"])

    reader = csv.reader(io.StringIO(content, newline=""), quotechar=quote, **marks)
    next(reader)
    good, bad, line = [], [], 2
    for fields in reader:
        if len(fields) == width:
            good.append(fields)
        elif fields:
            bad.append(line)
        line = reader.line_num + 1

    source = read(content.encode(encoding), quote=quote, encoding=encoding, **marks)
    kept, rejected = outcome(source, batch_rows=choose.choice([1, 1, 2, 3, 999]))
    assert [[value or "" for value in row] for row in kept] == good
    assert [line for line, _ in rejected] == bad
