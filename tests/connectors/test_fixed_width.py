from datetime import date
from decimal import Decimal

import pytest
from connectors.file_support import at_any_batch_size, outcome, refused, run, table, text
from support import write

import rowmill as rm

WIDTHS = {"item": 5, "count": 3}


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("nuts  12\r\n figs7  \rcafé😀  1", {}, [("nuts", 12), ("figs", 7), ("café😀", 1)]),
        ("nuts\n       7\n", {}, [("nuts", None), (None, 7)]),
        ("\n   \nnuts  12      \n", {}, [("nuts", 12)]),
        ("nuts 007\n", {}, [("nuts", "007")]),
        ("nuts 007\n", {"columns": {"count": "integer"}}, [("nuts", 7)]),
        ("nuts  12\n", {"guess": False}, [("nuts", "12")]),
        (" a    12\n", {"trim": False}, [(" a   ", 12)]),
        ("NA    NA\nb      1\n", {"nulls": "NA"}, [(None, None), ("b", 1)]),
        (" a    NA\nb      1\n", {"nulls": "NA", "trim": False}, [(" a   ", None), ("b    ", 1)]),
        ("A title\nitem  n\na      1\nend", {"skip": 1, "header": True, "footer": 1}, [("a", 1)]),
        ("café   1".encode("cp500"), {"encoding": "cp500"}, [("café", 1)]),
        ("", {}, []),
    ],
)
def test_columns_are_cut_by_characters(content, options, expected):
    assert table(rm.ReadFixedWidth(write("a.txt", content), WIDTHS, **options)) == expected


@at_any_batch_size
def test_long_lines_and_bad_values_are_rejected_with_their_lines(batch_rows):
    write("a.txt", "a      1\n\n" * 30 + "b      2 more\nc    1.5\n")
    source = rm.ReadFixedWidth("a.txt", WIDTHS, columns={"count": "integer"})
    assert outcome(source, batch_rows=batch_rows) == (
        [("a", 1)] * 30,
        [
            (61, "the line goes on past character 8: more"),
            (62, "column count: '1.5' is not an integer"),
        ],
    )


def test_numbers_are_written_to_the_right_and_all_else_to_the_left():
    data = rm.Rows(item=["é", None], price=[Decimal("1.50"), None], day=[date(2024, 1, 2)] * 2)
    day = rm.Column(type="date", format="%Y%m%d")
    widths = {"day": 9, "item": 3, "price": 6}
    run(data >> rm.WriteFixedWidth("a.txt", widths, header=True, columns={"day": day}))
    assert text("a.txt") == "day      iteprice \n20240102 é    1.50\n20240102          \n"


def test_a_value_is_never_cut_to_fit():
    data = rm.Rows(item=["walnuts", "a\nb", "figs", "figs"], count=[1, 1, 1000, 100])
    assert refused(data >> rm.WriteFixedWidth("a.txt", WIDTHS)) == [
        "column item: 'walnuts' does not fit on one line in 5 characters",
        "column item: 'a\nb' does not fit on one line in 5 characters",
        "column count: '1000' does not fit on one line in 3 characters",
    ]
    assert text("a.txt") == "figs 100\n"


@pytest.mark.parametrize("step", [rm.ReadFixedWidth, rm.WriteFixedWidth])
def test_widths_must_name_a_column(step):
    with pytest.raises(rm.CheckError, match="widths"):
        step("a.txt", {})
