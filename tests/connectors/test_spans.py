"""A file that is read in shares must give what it gives whole. No Spark is needed to see that."""

import random
from pathlib import Path

import pyarrow as pa
import pytest

import rowmill as rm
from rowmill.api import Launch
from rowmill.connectors import delimited
from rowmill.engine import execution
from rowmill.model.context import Notes
from rowmill.model.operations import Scan

CELLS = ["a", "", '"x,y"', '"two\nlines"', '"\n\n"', '5" pipe', '"say ""\n"""', "é", "\ufeffa"]


def both_ways(source, size):
    launch = Launch([source, source.rejects >> rm.PassThrough()], reporter=Notes())
    with launch._resolved() as (resolved, run):
        plan = execution.settled(resolved.steps, run)
        reader = next(each.reader for each in plan.operations if isinstance(each, Scan))

        def rows(*readers):
            parts = (part.load() for each in readers for part in each.parts(reader.types))
            return pa.concat_tables(parts).to_pylist()

        shares = reader.shares(size, lambda function, items: list(map(function, items)))
        return rows(reader), rows(*map(reader.narrowed, shares)), len(shares)


@pytest.mark.parametrize("seed", range(40))
def test_a_csv_file_is_cut_only_between_records_and_keeps_its_line_numbers(seed, monkeypatch):
    monkeypatch.setattr(delimited, "_HEAD_BYTES", 120)
    draw = random.Random(seed)
    end, encoding = draw.choice(["\n", "\r\n"]), draw.choice(["utf-8", "utf-8-sig", "cp1252"])
    cells = CELLS[:-1] if encoding == "cp1252" else CELLS
    widths = (draw.choice([0, 1, *[2] * 20]) for _ in range(150))
    lines = [
        ",".join([*draw.choices(cells, k=n), str(draw.randrange(99))][: n * 2]) for n in widths
    ]
    head = draw.choice([[], ["Report", ""], [""] * 200])
    tail = draw.choice([[], ["Total,,7"], ["Total,,7", *[",,"] * 200]])
    Path("a.csv").write_bytes(end.join([*head, "a,b,n", *lines, *tail]).encode(encoding))
    source = rm.ReadCsv("a.csv", delimiter=",", encoding=encoding.removesuffix("-sig"))
    whole, shared, shares = both_ways(source, draw.choice([7, 60, 300]))
    assert shared == whole
    assert shares > 2


def test_json_lines_are_cut_and_a_packed_file_is_not():
    rows = rm.Generate(300, {"text": "repeat('a', n % 9)"})
    rm.run([rows >> rm.WriteJson("a.jsonl"), rows >> rm.WriteJson("a.jsonl.gz")])
    for name, count in {"a.jsonl": range(9, 20), "a.jsonl.gz": [1]}.items():
        whole, shared, shares = both_ways(rm.ReadJson(name), 500)
        assert (shared, shares in count) == (whole, True)
