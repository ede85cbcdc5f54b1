import random
from datetime import date, timedelta

import pyarrow as pa
import pytest

from rowmill.connectors.csv_writing import _Joiner
from rowmill.connectors.text_writer import printed

PLAIN = [None, "a", "é😀", " b ", "\0", "NA", "\\"]
ODD = ["", ",", ";", "\t", '"', "'", "\n", "\r"]


def test_lines_that_need_no_quotes_are_written_as_any_are(monkeypatch):
    chance, bare = random.Random(1), 0
    for _ in range(600):
        marks = chance.choice([",", ";", "\t", "::"]), chance.choice(['"', '"', "", "'"])
        nulls = chance.choice([[""], [""], ["", "NA"], ["NA"], ["\u2205", "NA"]])
        end = chance.choice(["\n", "\r\n", "\r"])
        joiner = _Joiner(*marks, nulls, end, chance.choice(["needed", "marks", "never"]))
        values, length = PLAIN + chance.sample(ODD, chance.randint(0, 1)), chance.randint(1, 6)
        columns = [
            pa.chunked_array([chance.choices(values, k=length) for _ in "ab"], pa.string())[1:]
            for _ in range(chance.randint(1, 3))
        ]
        quick = joiner.lines(columns, [False] * len(columns))
        bare += joiner._bare(columns) is not None
        monkeypatch.setattr(joiner, "_bare", lambda _: None)
        assert quick.to_pylist() == joiner.lines(columns, [False] * len(columns)).to_pylist()
    assert bare > 100


@pytest.mark.parametrize("least", [-3, -(2**63), 2**63 - 7, date(1, 1, 1), date(9999, 12, 25)])
def test_values_of_a_narrow_range_are_printed_as_any_are(least):
    step = timedelta(1) if isinstance(least, date) else 1
    values = [None, *(least + step * (n * 5 % 7) for n in range(40))]
    assert printed(pa.chunked_array([values, values])).to_pylist() == 2 * [
        None if each is None else str(each) for each in values
    ]
