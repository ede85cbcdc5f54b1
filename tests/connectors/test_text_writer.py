import gzip
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from connectors.file_support import at_any_batch_size, files, listing, run, text
from support import write

import rowmill as rm

ACCENTS = rm.Rows(v=["é", "ü"])


@at_any_batch_size
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252", "cp500"]
)
def test_text_is_encoded_with_one_mark_at_most(encoding, batch_rows):
    for _ in range(2):
        run(ACCENTS >> rm.WriteCsv("a.csv", encoding=encoding, append=True), batch_rows)
    assert Path("a.csv").read_bytes() == "v\né\nü\né\nü\n".encode(encoding)


def test_a_character_that_the_encoding_lacks_fails_the_run():
    with pytest.raises(rm.RunError, match="ascii has no 'é'"):
        run(ACCENTS >> rm.WriteCsv("a.csv", encoding="ascii"))
    assert listing() == []


@pytest.mark.parametrize(
    ("existing", "options", "expected"),
    [
        ("n\n0\n", {}, "n\n0\n1\n"),
        ("n\n0", {}, "n\n0\n1\n"),
        ("n", {}, "n\n1\n"),
        ("", {}, "n\n1\n"),
        ("\ufeff", {"encoding": "utf-8-sig"}, "\ufeffn\n1\n"),
        ("\ufeffn\r\n0", {"line_end": "\r\n"}, "\ufeffn\r\n0\r\n1\r\n"),
        ("0\n", {"header": False}, "0\n1\n"),
    ],
)
def test_appended_rows_start_on_a_line_of_their_own(existing, options, expected):
    run(rm.Generate(1) >> rm.WriteCsv(write("a.csv", existing), append=True, **options))
    assert text("a.csv") == expected


def test_appending_follows_the_byte_order_of_the_file():
    write("a.csv", "\ufeffv\nx\n".encode("utf-16-be"))
    run(ACCENTS >> rm.WriteCsv("a.csv", encoding="utf-16", append=True))
    assert Path("a.csv").read_bytes() == "\ufeffv\nx\né\nü\n".encode("utf-16-be")


@pytest.mark.parametrize("existing", ["b,a\n1,2\n", "a,b,c\n", "a;b\n"])
def test_rows_are_not_appended_under_another_header(existing):
    with pytest.raises(rm.RunError, match=r"cannot append to a\.csv: its header is not a,b"):
        run(rm.Rows(a=[1], b=[2]) >> rm.WriteCsv(write("a.csv", existing), append=True))
    assert files() == {"a.csv": existing}


def test_each_file_of_a_name_made_from_columns_is_appended_to():
    write("1.csv", "n\n0\n")
    run(rm.Generate(2) >> rm.WriteCsv("{n}.csv", append=True))
    assert files() == {"1.csv": "n\n0\n1\n", "2.csv": "n\n2\n"}


def test_appending_does_not_go_with_splitting_by_count():
    with pytest.raises(rm.CheckError, match="choose one"):
        run(ACCENTS >> rm.WriteCsv("a.csv", append=True, rows_per_file=1))


@at_any_batch_size
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_gz_file_is_packed_and_can_be_appended_to(encoding, batch_rows):
    for _ in range(2):
        run(ACCENTS >> rm.WriteCsv("a.csv.gz", append=True, encoding=encoding), batch_rows)
    assert gzip.decompress(Path("a.csv.gz").read_bytes()) == "v\né\nü\né\nü\n".encode(encoding)


@pytest.mark.parametrize(
    ("value", "style", "expected"),
    [
        (date(2024, 4, 3), {"type": "date", "format": "%d.%m.%Y"}, "03.04.2024"),
        (Decimal("-1234.5"), {"type": "decimal(9,2)", "decimal": ","}, "-1234,50"),
        (1234567.5, {"type": "float", "decimal": ",", "thousands": "."}, "1.234.567,5"),
        (-123456, {"type": "integer", "thousands": " "}, "-123 456"),
    ],
)
def test_a_declared_format_says_how_a_value_is_written(value, style, expected):
    run(rm.Rows(v=[value]) >> rm.WriteCsv("a.csv", delimiter=";", columns={"V": style}))
    assert text("a.csv") == f"V\n{expected}\n"


@at_any_batch_size
def test_dates_beyond_the_usual_years_are_written_whole(batch_rows):
    days = "['9999-12-31', null, 'infinity', '-infinity'][n]::date"
    run(rm.Generate(4, {"day": days}) >> rm.WriteCsv("a.csv"), batch_rows)
    assert text("a.csv") == "n,day\n1,9999-12-31\n2,\n3,infinity\n4,-infinity\n"
