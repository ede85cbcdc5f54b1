import random
from pathlib import Path

import pytest
from connectors.file_support import at_any_batch_size, failure, table
from support import write

import rowmill as rm
from rowmill.connectors import blocks
from rowmill.connectors.file_source import matching
from rowmill.model.context import RunContext


def numbered_lines(content, size, skip=0, footer=0, encoding="utf-8"):
    [file] = matching(write("a.txt", content.encode(encoding)), RunContext())
    return [
        (int(number), line)
        for block in blocks.blocks(file, encoding, size, skip, footer)
        for number, line in zip(block.numbers(), block.split().to_pylist(), strict=True)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_and_their_numbers_do_not_depend_on_where_a_file_is_cut(encoding):
    choose = random.Random(1)
    for _ in range(150):
        content = "".join(choose.choices(["a", "é", "\n", "\r", "\r\n"], k=12)) + "z"
        content += choose.choice(["", "\n", "\r\n", "\r"])
        size, skip, footer = choose.randint(1, 9), choose.randint(0, 3), choose.randint(0, 3)
        lines = list(enumerate(content.splitlines(), 1))
        expected = lines[skip : max(len(lines) - footer, 0)]
        assert numbered_lines(content, size, skip, footer, encoding) == expected


@pytest.mark.parametrize("size", [1, 99])
def test_blank_lines_at_the_end_do_not_count_as_the_footer(size):
    assert numbered_lines("a\nend\n\n  \n", size, footer=1) == [(1, "a")]


@at_any_batch_size
@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "€é"),
        ("mac-roman", "é"),
        ("utf-16", "😀Ċ"),
        ("utf-16-be", "😀"),
        ("utf-32", "é"),
        ("shift_jis", "表ポ"),
        ("cp500", "é"),
    ],
)
def test_any_encoding_is_read_when_it_is_named(encoding, word, batch_rows):
    write("a.csv", ("v|n\r\n" + f"{word}|1\r\n" * 99).encode(encoding))
    assert table(rm.ReadCsv("a.csv", encoding=encoding), batch_rows=batch_rows) == [(word, 1)] * 99


@pytest.mark.parametrize("step", [rm.ReadCsv, rm.ReadLines])
@pytest.mark.parametrize(
    ("content", "encoding", "place"),
    [
        (("v\n" * 200 + "é\n").encode("cp1252"), "utf-8", "a.csv, line 201"),
        ("v\n1\n".encode("utf-16"), "utf-8", "a.csv"),
        ("v\n1\n".encode("utf-16-le"), "utf-8", "a.csv"),
        ("v\n1\n".encode("utf-16-be"), "utf-8", "a.csv"),
        ("v\n1\n".encode("utf-16-le"), "cp1252", "a.csv"),
        (b"v\n\x81\n", "cp1252", "a.csv"),
    ],
    ids=range(6),
)
def test_a_wrong_encoding_names_the_file_and_the_option(step, content, encoding, place):
    cause = failure(step(write("a.csv", content), encoding=encoding), batch_rows=1)
    assert cause.startswith(place)
    assert f"the text is not {encoding}; set `encoding`" in cause


def test_a_record_with_no_end_is_not_held_without_limit(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_RECORD_BYTES", 1 << 16)
    Path("a.csv").write_text('v\n1\n"open\n' + "2\n" * (1 << 17))
    assert "line 3: a record is longer than" in failure(rm.ReadCsv("a.csv"), batch_rows=99)
