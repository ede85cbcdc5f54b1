from pathlib import Path
from random import Random

import pytest
from support import rows, with_rejects, write

import rowmill as rm
from rowmill.connectors import unquoted
from rowmill.connectors.blocks import Block, count_lines
from rowmill.connectors.csv_parsing import Dialect
from rowmill.connectors.layouts import Layouts
from rowmill.model.schema import REASON

LAYOUTS = {"V": ["kind", "id", "seconds"], "S": ["kind", "text", "id"]}


@pytest.mark.parametrize("batch_rows", [1, 100])
@pytest.mark.parametrize("delimiter", [",", "||"])
def test_each_record_is_read_by_its_layout_and_keeps_its_line(delimiter, batch_rows):
    text = 'V,1,30\r\n\r\nS,"a\r\nb",2\r\n"V",3,x\r\nX,4\r\nV,5\r\n,,\r\nS,,6'
    file = write("a.csv", text.replace(",", delimiter))
    types = {"seconds": "integer", "id": "integer"}
    source = rm.ReadCsv(file, layouts=LAYOUTS, delimiter=delimiter, columns=types)
    kept, bad = with_rejects(source, batch_rows=batch_rows)
    assert [tuple(row.values()) for row in kept] == [
        ("V", 1, 30, None),
        ("S", 2, None, "a\r\nb"),
        ("S", 6, None, None),
    ]
    assert [(row["line"], row["reason"][:36]) for row in bad] == [
        (5, "column seconds: 'x' is not an intege"),
        (6, "no layout is marked 'X'; there are V"),
        (7, "the record has 2 fields, not 3 (`pad"),
    ]


def test_the_mark_may_be_in_any_field():
    layouts = {"1": ["id", "kind", "a"], "10": ["id", "kind", "b"]}
    source = rm.ReadCsv(write("a.csv", '"1,1",10,x\n1,1,y\n'), layouts=layouts, layout_field=2)
    assert [(row["a"], row["b"]) for row in rows(source)] == [(None, "x"), ("y", None)]


@pytest.mark.parametrize("seed", range(40))
def test_fields_that_are_found_in_place_are_those_that_the_parser_gives(seed, monkeypatch):
    rng = Random(seed)
    monkeypatch.setattr(unquoted, "CACHED_BYTES", rng.choice([1, 50, 5000]))
    options = {name: rng.random() < 0.3 for name in ("pad", "skip_blank", "keeps_empty")}
    layouts = Layouts(Dialect(",", '"', rng.choice([[], ["NA"]]), **options), LAYOUTS, seed % 2)
    values = ["V", "S", "V", "S", " V", "", " ", "NA", "né", "12"]
    records = (",".join(rng.choices(values, k=rng.choice([1, 2, 3, 3, 5]))) for _ in range(60))
    data = "".join(each + rng.choice(["\n", "\r\n", "\r"]) for each in records).encode()
    block = Block(Path("a.csv"), data, 7, count_lines(data), 1)
    wanted = rng.sample(layouts.names, rng.randint(1, 4))

    def shown(table, lines):
        return table.select([*wanted, REASON]).to_pylist(), lines.tolist()

    assert shown(*layouts.parse(block, wanted)) == shown(*layouts._apart(block, wanted))


def test_integers_are_read_and_written_in_hexadecimal():
    hexadecimal = {"cause": rm.Column(type="integer", format="hex")}
    source = rm.ReadCsv(write("a.csv", "cause\n0000001F\nff\n1_0\n"), columns=hexadecimal)
    kept, bad = with_rejects(source)
    assert ([row["cause"] for row in kept], len(bad)) == ([31, 255], 1)
    rm.run(rm.Rows(cause=[255]) >> rm.WriteCsv("b.csv", columns=hexadecimal))
    assert Path("b.csv").read_text() == "cause\nFF\n"


def test_all_but_numbers_can_be_quoted():
    rm.run(rm.Rows(id=["7"], n=[7], gap=[None]) >> rm.WriteCsv("a.csv", quote_all="but numbers"))
    assert Path("a.csv").read_text() == '"id","n","gap"\n"7",7,\n'
