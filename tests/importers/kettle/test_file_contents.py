import pytest
from kettle_files import fields, grid, step, through
from support import write


@pytest.fixture(autouse=True)
def _files():
    write("in/a.csv", "")
    write("in/b.txt", " b\n")


def test_content_and_size_follow_the_row_that_names_the_file():
    text = {"name": "text", "type": "String", "element_type": "content", "trim_type": "both"}
    size = {"name": "size", "type": "Integer", "element_type": "size"}
    tags = {"IsInFields": True, "DynamicFilenameField": "f", "IsIgnoreEmptyFile": True}
    load = step("LoadFileInput", fields=fields(text, size), extensionFieldName="ends", **tags)
    rows = through(grid({"f": "String"}, ["in/a.csv"], ["in/b.txt"]), load)
    assert rows == [{"f": "in/b.txt", "text": "b", "size": 3, "ends": "txt"}]


def test_content_may_be_bytes():
    content = fields({"name": "c", "type": "Binary"})
    assert through(step("LoadFileInput", file={"name": "in/b.txt"}, fields=content)) == [
        {"c": b" b\n"}
    ]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("# c\nK\\u00e9 = 1\n", {}, [("Ké", 1)]),
        (
            "[x]\nA=1\n[y]\nB=2\n",
            {"file_type": "ini", "section": "y", "ini_section": True, "ini_section_field": "s"},
            [("B", 2, "y")],
        ),
    ],
)
def test_properties_become_keys_and_values(text, settings, expected):
    key = {"name": "key", "column": "key", "type": "String"}
    columns = fields(key, {"name": "value", "column": "value", "type": "Integer"})
    read = step("PropertyInput", file={"name": write("p.cfg", text)}, fields=columns, **settings)
    assert [tuple(row.values()) for row in through(read)] == expected
