from pathlib import Path

import pytest
from connectors.file_support import table

import rowmill as rm
from rowmill.connectors.backslashes import requoted


@pytest.mark.parametrize("size", [1, 2, 3, 7, 99])
def test_only_quoted_fields_are_unescaped_wherever_the_chunks_end(size):
    text = b'"a\\"||\\\\"||c\\n"\\t\n"\\t\n\\x"||"open\\n'
    chunks = [text[at : at + size] for at in range(0, len(text), size)]
    expected = b'"a""||\\"||c\\n"\\t\n"\t\nx"||"open\\n'
    assert b"".join(requoted(chunks, "||", '"', "\n")) == expected


@pytest.mark.parametrize("end", ["\n", "|"])
def test_a_file_with_backslashes_is_read(end):
    Path("a.csv").write_text(end.join(["a,b", r'"\"x\",\né",C:\new', r'"y\\",z']))
    source = rm.ReadCsv("a.csv", backslashes=True, line_end=end)
    assert table(source) == [('"x",\né', "C:\\new"), ("y\\", "z")]


def test_backslashes_need_a_quote():
    with pytest.raises(rm.CheckError, match="needs a `quote`"):
        rm.ReadCsv("a.csv", backslashes=True, quote="")
