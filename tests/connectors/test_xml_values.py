import pytest
from support import column, rows, with_rejects

import rowmill as rm
from rowmill.connectors.xml_values import BuildXml, ExtractXml


def test_paths_may_have_types_and_use_earlier_columns():
    source = rm.Rows(doc=['<a use="y"><x>1</x><y>2</y></a>', None])
    paths = {"use": "@use", "n": "*[name() = $use]"}
    found = rows(source >> ExtractXml("doc", paths, columns={"n": "integer"}) >> rm.Drop("doc"))
    assert found == [{"use": "y", "n": 2}, {"use": None, "n": None}]


def test_broken_text_and_several_values_reject_their_rows():
    source = rm.Rows(doc=["<a>", "<a><b/><b/></a>", "<a><b>1</b></a>"])
    good, bad = with_rejects(source >> ExtractXml("doc", {"b": "b"}))
    assert [each["b"] for each in good] == ["1"]
    assert bad[0]["reason"].startswith("column doc, line 1: ")
    assert "several values" in bad[1]["reason"]


@pytest.mark.parametrize(
    ("namespaces", "path", "expected"),
    [
        ({}, "count(b)", "2"),
        ("document", "b", "1"),
        ("document", "p:b", "2"),
        ("document", "q:b", None),
    ],
)
def test_prefixes_may_be_those_of_the_document(namespaces, path, expected):
    source = rm.Rows(doc=['<a xmlns="urn:a"><b>1</b><p:b xmlns:p="urn:p">2</p:b></a>'])
    assert column(source >> ExtractXml("doc", {"v": path}, namespaces=namespaces), "v") == [
        expected
    ]


def test_an_element_of_only_nulls_is_left_out():
    source = rm.Rows(a=["<", None, None], b=[1, 2, None])
    assert column(source >> BuildXml("doc", {"x/y": "a", "x/@n": "b", "x[2]": "a"}), "doc") == [
        '<row><x n="1"><y>&lt;</y></x><x>&lt;</x></row>',
        '<row><x n="2"/></row>',
        "<row/>",
    ]


@pytest.mark.parametrize("path", ["a b", "@a/b", "a//b", "./a"])
def test_a_path_that_is_no_name_fails_the_check(path):
    with pytest.raises(rm.CheckError, match="cannot be a name in XML"):
        rm.check(rm.Rows(a=[1]) >> BuildXml("doc", {path: "a"}))
