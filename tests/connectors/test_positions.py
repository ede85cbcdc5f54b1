import pytest
from support import write

import rowmill as rm

LENIENT = {"skip_blank": "lines", "keep_empty": True}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x,b,a\n1,2,3\n", {}, [(3, 2)]),
        ("x,a,y\n1,2,3\n", {}, [(2, 1)]),
        ("a\n1\n", {}, [(1, None)]),
        ("b,a\n1,2,3\n4,5\n", {"header": "ignore"}, [(1, 2), (4, 5)]),
        ("1,2,3\n4\n5,6,7,8\n", {"header": False, "pad": True}, [(1, 2), (4, None), (5, 6)]),
        ("\r\n,\r\n\r\n1,2\r\n", {"header": False, "skip_blank": "lines"}, [(None, None), (1, 2)]),
        ("a,b\nx,y\n\nz\n", {**LENIENT, "pad": "empty"}, [("x", "y"), ("z", "")]),
        ("a,b\nx,y\n\nz\n", {**LENIENT, "pad": True}, [("x", "y"), ("z", None)]),
        ("a,b\nTotal,2\n", {}, [("Total", 2)]),
        ("a,b\n,\nx\n,y\n", {"keep_empty": True, "pad": True}, [("x", None), ("", "y")]),
        ("a,b\n,1\nx\n", {"keep_empty": True, "pad": "empty"}, [("", 1), ("x", None)]),
        ('a,b\n"1,",2,3\nx\n', {"width_column": "n", "pad": True}, [("1,", 2, 3), ("x", None, 1)]),
    ],
)
def test_fields_go_by_the_header_or_by_place(text, options, expected):
    table = rm.to_arrow(rm.ReadCsv(write("in.csv", text), fields=["a", "b"], **options))
    assert [tuple(row.values()) for row in table.to_pylist()] == expected


def test_a_short_record_is_still_rejected():
    read = rm.ReadCsv(write("in.csv", "a,b\n1\n"), fields=["a", "b"], delimiter=",")
    assert rm.to_arrow(read.rejects)["line"].to_pylist() == [2]
