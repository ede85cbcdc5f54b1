import pytest
from kettle_files import fields, grid, step, through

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
