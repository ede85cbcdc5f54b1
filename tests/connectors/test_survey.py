from datetime import datetime
from decimal import Decimal

import pytest
from connectors.file_support import failure, files, outcome, run
from support import column, write

import rowmill as rm

BEYOND_THE_SAMPLE = 1500


def read(values, **options):
    lines = [f"{number};{value}\n" for number, value in enumerate(values)]
    return rm.ReadCsv(write("a.csv", "id;v\n" + "".join(lines)), **options)


@pytest.mark.parametrize("place", [2, BEYOND_THE_SAMPLE])
@pytest.mark.parametrize(
    ("usual", "odd", "expected_usual", "expected_odd"),
    [
        ("1", "2.5", Decimal("1.0"), Decimal("2.5")),
        ("1", "007", "1", "007"),
        ("1", "1" * 25, "1", "1" * 25),
        ("1.5", "0.125", Decimal("1.500"), Decimal("0.125")),
        ("1.5", "01.5", "1.5", "01.5"),
        ("1.5", "1.0e-7", 1.5, 1e-7),
        ("1.0e-7", "12345678901234567", "1.0e-7", "12345678901234567"),
        ("true", "1", "true", "1"),
        ("2024-01-02", "2024-01-02 03:04", datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4)),
        ("", "5", None, 5),
        ("", "x", None, "x"),
        (" ", "5", None, 5),
    ],
)
def test_a_wider_value_has_the_same_effect_late_as_early(
    usual, odd, expected_usual, expected_odd, place
):
    values, expected = [usual] * BEYOND_THE_SAMPLE, [expected_usual] * BEYOND_THE_SAMPLE
    values.insert(place, odd)
    expected.insert(place, expected_odd)
    assert list(map(repr, column(read(values), "v", batch_rows=16))) == list(map(repr, expected))


@pytest.mark.parametrize("place", [2, BEYOND_THE_SAMPLE])
@pytest.mark.parametrize(("usual", "bad"), [("1", "#N/A"), ("2024-01-02", "2025-05-55")])
def test_a_bad_value_is_rejected_late_as_early(usual, bad, place):
    values = [usual] * BEYOND_THE_SAMPLE
    values.insert(place, bad)
    kept, rejected = outcome(read(values), batch_rows=16)
    assert (len(kept), [line for line, _ in rejected]) == (BEYOND_THE_SAMPLE, [place + 2])
    assert failure(read(values), 16).startswith(f"a.csv, line {place + 2}: column v: '{bad}'")


@pytest.mark.parametrize("batch_rows", [16, 65_536])
def test_one_early_word_does_not_make_text_of_numbers_that_start_late(batch_rows):
    source = read(["n/a", *[""] * BEYOND_THE_SAMPLE, "1", "2", "3"])
    kept, rejected = outcome(source, batch_rows=batch_rows)
    assert (kept[-1][1], [line for line, _ in rejected]) == (3, [2])


def test_a_late_change_of_type_writes_each_row_once():
    source = read(["1"] * BEYOND_THE_SAMPLE + ["0.5"])
    write("b.txt", "0\n")
    summary = run(source >> rm.WriteLines("b.txt", column="v", append=True), batch_rows=16)
    assert files()["b.txt"] == "0\n" + "1.0\n" * BEYOND_THE_SAMPLE + "0.5\n"
    assert (list(files()), summary.read) == (["a.csv", "b.txt"], {"read_csv": 1501})
