from itertools import pairwise

import pytest
from importers.kettle.one_step import table
from kettle_files import fields, step
from support import write

DOCUMENTS = ["<r><a>p</a><n>1</n></r>", "<r>", "<r><a>q</a><n>x</n></r>", ""]
WANTED = fields(
    {"name": "line", "type": "String", "xpath": "a"}, {"name": "n", "type": "Integer", "xpath": "n"}
)
FILES = {"name": "in", "filemask": ".*"}


def error_rows(*steps, hop=True):
    """Of the last step, without the descriptions."""
    names = [each["name"] for each in steps]
    hops, errors = list(pairwise(names)), [(names[-1], "bad")]
    found = table(*steps, step("Dummy", "bad"), hop=hop, hops=hops, errors=errors)
    return [(*row[:-4], *row[-2:]) for row in found]


@pytest.mark.parametrize("ignores_empty", [False, True])
def test_hop_sets_aside_a_file_that_is_not_xml(ignores_empty):
    for number, text in enumerate(DOCUMENTS):
        write(f"in/{number}.xml", text)
    settings = {"file": FILES, "shortFileFieldName": "f", "IsIgnoreEmptyFile": ignores_empty}
    read = step("getXMLData", loopxpath="/r", fields=WANTED, **settings)
    assert error_rows(read) == [
        ("line", "n", "f", "where", "code"),
        *[(None, None, None, None, "GetXMLData002")] * (2 - ignores_empty),
        ("q", None, None, None, "GetXMLData001"),
    ]


def test_an_error_row_of_xml_in_a_field_has_the_steps_own_fields_too(source):
    read = step("getXMLData", loopxpath="/r", fields=WANTED, IsInFields=True, XmlField="doc")
    assert error_rows(*source({"doc": "String"}, *([each] for each in DOCUMENTS)), read) == [
        ("doc", "line", "n", "where", "code"),
        (None, None, None, "doc", "GetXMLData002"),
        ("<r>", None, None, "doc", "GetXMLData002"),
        (DOCUMENTS[2], "q", None, None, "GetXMLData001"),
    ]


def test_kettle_sets_aside_a_value_of_an_xml_file():
    write("in/a.xml", DOCUMENTS[2])
    read = step("getXMLData", loopxpath="/r", fields=WANTED, file=FILES)
    assert error_rows(read, hop=False)[1:] == [("q", None, None, "GetXMLData001")]


def test_an_error_row_of_a_json_file_has_only_the_error_fields():
    write("in/a.json", '{"n":'), write("in/b.json", '{"n": "x"}')
    wanted = fields({"name": "n", "type": "Integer", "path": "$.n"})
    assert error_rows(step("JsonInput", file=FILES, fields=wanted)) == [
        ("where", "code"),
        *[(None, "JsonInput001")] * 2,
    ]
