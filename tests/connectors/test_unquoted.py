import random
from pathlib import Path

import pyarrow as pa
import pytest
from connectors.file_support import failure, table
from support import write

import rowmill as rm
from rowmill.connectors import csv_parsing, unquoted
from rowmill.connectors.blocks import Block, count_lines
from rowmill.connectors.csv_parsing import Dialect

NAMES = list("abcdef")
ODD = ["", " ", "NA", "NA ", "N", "-", "-0", "007", "+1", "1-", "--1", "0x1F", "1e3", "1.0", " 1"]
ODD += ["é", "\ufeff", "\0", "1\0", ":", "/", "-999", "123456789", "-12345678", "a longer text"]


def block_of(text):
    return Block(Path("a.csv"), text.encode(), 7, count_lines(text.encode()), 1)


def random_text(chance):
    oddness, end = chance.choice([0, 0, 0.02, 0.3]), chance.choice(["\n", "\r\n"])
    widths = [chance.randint(1, 7) for _ in NAMES]

    def field(width):
        number = chance.randint(-(10 ** (width - 1)) + 1, 10**width - 1)
        if chance.random() < oddness:
            return chance.choice(ODD)
        return "" if chance.random() < 0.1 else str(number)

    lines = [",".join(map(field, widths)) + end for _ in range(chance.randint(1, 12))]
    if chance.random() < 0.3:
        odd = [end, f",,,,,{end}", f"1,2{end}3,4,5,6{end}", "1,2,3,4,5,6\r", "1,2,3,4,5,6\n"]
        odd += [f"1,2,3,4,5,6,7{end}1,2,3,4,5{end}", f"1,2\r3,4,5,6,7{end}", f'"1",,,,,{end}']
        lines.insert(chance.randint(0, len(lines)), chance.choice(odd))
    return "".join(lines)


def test_a_block_reads_as_it_does_by_arrow(monkeypatch):
    chance, typed = random.Random(1), 0
    monkeypatch.setattr(unquoted, "CACHED_BYTES", 50)
    for _ in range(800):
        block = block_of(random_text(chance))
        nulls = chance.choice([[], ["NA"], ["-999", "0", "é"], ["a longer text"]])
        flags = {name: chance.random() < 0.5 for name in ("skip_blank", "keeps_empty")}
        dialect, wanted = Dialect(",", '"', nulls, **flags), chance.sample(NAMES, 4)
        quick, lines = dialect.parse(block, NAMES, wanted, wanted[:3])
        with monkeypatch.context() as patch:
            patch.setattr(unquoted, "columns", lambda *_: None)
            slow, true_lines = dialect.parse(block, NAMES, wanted, wanted[:3])
        quick.validate(full=True)
        assert quick.cast(slow.schema).equals(slow), block.data
        assert lines.tolist() == true_lines.tolist()
        typed += pa.int64() in quick.schema.types
    assert typed > 200


def test_arrow_reads_a_block_in_pieces_as_it_does_whole(monkeypatch):
    chance, cut = random.Random(2), 0
    for _ in range(600):
        start = chance.choice(["", "", "\ufeff"])
        block = block_of(start + "".join(random_text(chance) for _ in range(3)))
        dialect = Dialect(",", '"', ["NA"], skip_blank=chance.random() < 0.5)
        whole, true_lines = dialect.parse(block, NAMES, NAMES)
        with monkeypatch.context() as patch:
            patch.setattr(csv_parsing, "CACHED_BYTES", chance.randint(15, 60))
            pieces, lines = dialect.parse(block, NAMES, NAMES)
            cut += csv_parsing._piece_size(block.data) < len(block.data)
        assert pieces.equals(whole), block.data
        assert lines.tolist() == true_lines.tolist()
    assert cut > 200


@pytest.mark.parametrize("number", [0, -1, 9, 99, -99, 9999, -9999, 99_999_999, -9_999_999])
def test_an_integer_is_read_to_the_last_byte_of_its_block(number):
    read = unquoted.columns(block_of(f"padding,{number}\n"), b",", 2, {"n": 1}, [], ["n"])
    assert read.to_pylist() == [{"n": number}]


@pytest.mark.parametrize(("late", "kind"), [("7", "integer"), ("007", "text")])
def test_a_late_value_still_decides_a_guess(late, kind):
    source = rm.ReadCsv(write("a.csv", "a,b\n" + "1,22\n" * 40_000 + f"{late},3\n"))
    assert table(source, batch_rows=512)[-1] == (late if kind == "text" else int(late), 3)


def test_a_declared_integer_is_still_tested():
    source = rm.ReadCsv(write("a.csv", "a,b\n1,2\n3,4\n0x1F,5\n"), columns={"a": "integer"})
    assert "line 4" in failure(source)
