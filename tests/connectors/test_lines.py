import pytest
from connectors.file_support import at_any_batch_size, run, text
from support import column, rows, write

import rowmill as rm


@at_any_batch_size
@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('a,"b\n\n 007 \n', {}, ['a,"b', "", " 007 "]),
        ("\ufeffa\r\nb\rc\nd", {}, ["a", "b", "c", "d"]),
        ("a\x0cb\u2028c\n", {}, ["a\x0cb\u2028c"]),
        ("", {}, []),
        ("\n", {}, [""]),
        ("x" * 999 + "\ny\n", {}, ["x" * 999, "y"]),
        ("title\n\na\nend\n", {"skip": 2, "footer": 1}, ["a"]),
        ("é\n".encode("mac-roman"), {"encoding": "mac-roman"}, ["é"]),
    ],
    ids=range(8),
)
def test_each_line_is_a_row_as_written(content, options, expected, batch_rows):
    source = rm.ReadLines(write("a.txt", content), **options)
    assert column(source, "text", batch_rows=batch_rows) == expected


def test_the_column_can_be_named():
    assert rows(rm.ReadLines(write("a.txt", "1\n"), column="id")) == [{"id": "1"}]


def test_the_column_cannot_have_a_reserved_name():
    with pytest.raises(rm.CheckError, match="reserved"):
        rows(rm.ReadLines(write("a.txt", "1\n"), column="__rm_origin"))


def test_one_column_is_written_as_it_is():
    data = rm.Rows(n=[1, 2, 3], v=['a,"b', None, "c\nd"])
    run(data >> rm.WriteLines("a.txt", column="v", line_end="\r\n"))
    assert text("a.txt") == 'a,"b\r\n\r\nc\nd\r\n'


def test_of_several_columns_one_must_be_chosen():
    with pytest.raises(rm.CheckError, match="set `column` to one of a, b"):
        run(rm.Rows(a=[1], b=[2]) >> rm.WriteLines("a.txt"))
