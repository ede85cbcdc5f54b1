from pathlib import Path

import pytest
from connectors.file_support import table

import rowmill as rm
from rowmill.connectors import line_ends


@pytest.mark.parametrize("size", [1, 2, 3, 50])
def test_a_record_end_may_lie_across_chunks(size):
    text = b"a\r\nb\n<<>>c<>\r<>"
    chunks = [text[at : at + size] for at in range(0, len(text), size)]
    assert b"".join(line_ends.usual(chunks, "<>", Path("a"))) == b"a\x1c\x1db\x1d<\n>c\n\x1c\n"


def test_line_breaks_and_quoted_record_ends_are_text():
    Path("a.csv").write_bytes(b'a,b|1\r\n2,"x|y"|3,4|')
    assert table(rm.ReadCsv("a.csv", line_end="|")) == [("1\r\n2", "x|y"), ("3", "4")]


def test_a_file_that_holds_a_stand_in_is_refused():
    Path("a.txt").write_bytes(b"a\x1d")
    with pytest.raises(rm.RunError, match=r"U\+001D cannot be read"):
        rm.run(rm.ReadLines("a.txt", line_end="|") >> rm.WriteLines("b.txt"))


@pytest.mark.parametrize("written", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_byte_order_mark_overrules_an_encoding_of_single_bytes(written):
    Path("a.txt").write_bytes("é€".encode(written))
    assert table(rm.ReadLines("a.txt", encoding="cp1252")) == [("é€",)]
