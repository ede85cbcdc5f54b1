import pytest
from kettle_files import fields, grid, step, through
from support import write

FEED = """<?xml version="1.0" encoding="ISO-8859-1"?>
<feed xmlns="urn:a" xmlns:m="urn:m" by="é">
  <item id="1"><m:title>other</m:title><title> x </title><title>y</title><ref>b</ref></item>
  <item id="2"><ref>a</ref></item>
  <note key="a">first</note><note key="b">second</note>
</feed>"""


def reader(wanted, **settings):
    described = [
        {"name": name, "type": "String", **({"xpath": it} if isinstance(it, str) else it)}
        for name, it in wanted.items()
    ]
    return step("getXMLData", **{"loopxpath": "feed/item"} | settings, fields=fields(*described))


def from_file(wanted, **settings):
    write("f.xml", FEED.encode("latin-1"))
    return through(reader(wanted, file={"name": "f.xml"}, **settings))


def from_field(wanted, document=FEED, **settings):
    own = {"IsInFields": True, "XmlField": "doc", **settings}
    found = through(grid({"doc": "String"}, [document]), reader(wanted, **own))
    assert all(row.pop("doc") == document for row in found)
    return found


def from_named_file(wanted, **settings):
    write("f.xml", FEED.encode("latin-1"))
    return from_field(wanted, "f.xml", IsAFile=True, **settings)


@pytest.mark.parametrize("read", [from_file, from_field, from_named_file])
def test_each_source_gives_the_first_value_of_each_path(read):
    wanted = {
        "id": {"xpath": "id", "element_type": "attribut", "type": "Integer"},
        "by": {"xpath": "../by", "element_type": "Attribute"},
        "title": {"xpath": "title", "trim_type": "both", "repeat": True},
        "other": "m:title",
        "titles": "count(title)",
        "ref": "ref",
        "note": "../note[@key=@_ref-]",
    }
    found = read(wanted, usetoken=True, rownum=True, rownum_field="n")
    assert [tuple(row.values()) for row in found] == [
        (1, "é", "x", "other", "2", "b", "second", 1),
        (2, "é", "x", None, "0", "a", "first", 2),
    ]


def test_a_single_node_is_its_markup():
    wanted = {"b": {"xpath": "b", "result_type": "singlenode"}}
    found = from_field(wanted, "<a><b c='1'>x<d/></b>y<b/></a>", loopxpath="/a")
    assert found == [{"b": '<b c="1">x<d/></b>'}]


def test_a_document_in_which_the_loop_finds_nothing_gives_no_row():
    assert from_field({"b": "."}, "<a/>") == []


def test_a_field_may_hold_a_url(web):
    api = web(lambda _: b"<feed><item>1</item><item>2</item></feed>")
    assert from_field({"v": "."}, api.url, readurl=True, limit=1) == [{"v": "1"}]


def events(*parts, **settings):
    write("e.xml", '<a xmlns:p="urn:p">\n<p:b c="1"> x &amp; y </p:b><d/></a>')
    for part in parts:
        settings |= {f"include{part}Field": True, f"{part[0].lower()}{part[1:]}Field": f"x_{part}"}
    found = through(step("XMLInputStream", filename="e.xml", enableTrim=True, **settings))
    return [tuple(row.values()) for row in found]


def test_a_stream_gives_a_row_for_each_event():
    parts = "XmlElementID", "XmlParentElementID", "XmlParentPath", "XmlDataName", "XmlDataValue"
    assert events("DataTypeNumeric", *parts) == [
        (7, 0, None, None, None, None),
        (1, 1, 0, None, "a", None),
        (1, 2, 1, "/a", "b", None),
        (10, 2, 1, "/a", "c", "1"),
        (4, 2, 1, "/a", "b", "x & y"),
        (2, 2, 1, "/a", "b", None),
        (1, 3, 1, "/a", "d", None),
        (2, 3, 1, "/a", "d", None),
        (2, 1, 0, None, "a", None),
        (8, 0, None, None, None, None),
    ]


def test_a_stream_may_skip_rows_and_keep_namespaces():
    parts = "RowNumber", "DataTypeDescription", "XmlLocationLine", "XmlPath"
    assert events(*parts, enableNamespaces=True, nrRowsToSkip=2, rowLimit=2) == [
        (3, "NAMESPACE", 1, "/a"),
        (4, "START_ELEMENT", 2, "/a/p:b"),
    ]
