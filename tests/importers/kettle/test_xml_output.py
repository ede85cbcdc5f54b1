from pathlib import Path

import pytest
from kettle_files import fields, grid, ktr, step, through

import rowmill as rm

ROWS = grid({"n": "Integer", "s": "String", "none": "String"}, ["1234", "R&D", ""])


def added(*listed, **file):
    settings = {"valueName": "doc", "xml_repeat_element": "Row", "fields": fields(*listed)}
    return through(ROWS, step("AddXML", file={"omitXMLheader": True} | file, **settings))[0]["doc"]


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ([{"name": "n"}, {"name": "none"}], "<Row><n>1,234</n><none/></Row>"),
        (
            [{"name": "n", "format": "0.0"}, {"name": "s", "element": "n"}],
            "<Row><n>1234.0</n><n>R&amp;D</n></Row>",
        ),
        (
            [{"name": "s", "attribute": True}, {"name": "none", "attribute": True}],
            '<Row none="" s="R&amp;D"/>',
        ),
        ([{"name": "none", "nullif": "-", "element": "Row"}], "<Row>-</Row>"),
        (
            [{"name": "none"}, {"name": "s", "attribute": True, "attributeParentName": "none"}],
            '<Row><none s="R&amp;D"/></Row>',
        ),
    ],
)
def test_fields_become_elements_and_attributes(listed, expected):
    assert added(*listed) == expected


def test_nulls_may_be_left_out_and_a_declaration_added():
    found = added({"name": "none"}, omitXMLheader=False, omitNullValues=True)
    assert found == '<?xml version="1.0" encoding="UTF-8"?><Row/>'


def written(rows, *listed, namespace="", **file):
    names = {"xml_main_element": "Rows", "xml_repeat_element": "Row", "name_space": namespace}
    file = {"name": "out/a", "extention": "xml", **file}
    rm.run(ktr(rows, step("XMLOutput", file=file, fields=fields(*listed), **names)))
    return {each.name: each.read_text().splitlines()[1:] for each in Path("out").iterdir()}


def test_a_file_has_every_field_unless_some_are_listed():
    assert written(ROWS, namespace="urn:a")["a.xml"] == [
        '<Rows xmlns="urn:a">',
        "  <Row><n>1234</n><s>R&amp;D</s><none/></Row>",
        "</Rows>",
    ]


def test_listed_fields_have_their_formats_and_a_null_is_no_attribute():
    as_attribute = {"content_type": "Attribute"}
    listed = [{"name": "n", "format": "0.0", "element": "id"} | as_attribute, {"name": "none"}]
    listed.append({"name": "none", "element": "x"} | as_attribute)
    assert written(ROWS, *listed)["a.xml"][1] == '  <Row id="1234.0"><none/></Row>'
    assert written(ROWS, *listed, omit_null_values=True)["a.xml"][1] == '  <Row id="1234.0"/>'


def test_split_files_are_numbered_in_five_digits():
    found = written(grid({"n": "Integer"}, ["1"], ["2"], ["3"]), splitevery=2)
    assert {name: len(lines) - 2 for name, lines in found.items()} == {
        "a_00001.xml": 2,
        "a_00002.xml": 1,
    }
