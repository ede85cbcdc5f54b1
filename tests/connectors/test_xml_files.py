import gzip
from datetime import date
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from connectors.file_support import (
    at_any_batch_size,
    failure,
    outcome,
    refused,
    run,
    table,
    text,
)
from support import column, rows, write

import rowmill as rm

NIL = 'xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil'
FEED = """<feed xmlns="urn:feed" xmlns:x="urn:extra">
  <entry x:id="7" xml:lang="en"><title>a</title><x:price>1.50</x:price></entry>
</feed>"""


def read(content, **options):
    return rm.ReadXml(write("a.xml", content), **options)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ('<r id="007"><n>3</n></r>', {"id": "007", "n": 3}),
        ('<r><p unit="kg">1.50</p></r>', {"p_unit": "kg", "p": Decimal("1.50")}),
        ("<r><a><b>x</b><c>y</c></a></r>", {"a_b": "x", "a_c": "y"}),
        ('<r id="1">text</r>', {"id": 1, "r": "text"}),
        ("<r><a/><b> x </b></r>", {"a": "", "b": " x "}),
        (f'<r><a {NIL}="true"/><b {NIL}="1"/></r>', {"a": None, "b": None}),
        ("<r><a>&lt;&amp;&#233;<![CDATA[<b>&]]></a></r>", {"a": "<&é<b>&"}),
        ("<r><a>x<!-- no -->y<?skip this?>z</a></r>", {"a": "xyz"}),
        ("<r><p>a <b>bold</b> word</p></r>", {"p": "a bold word", "p_b": "bold"}),
        ("<r><n>\n\t5\n</n></r>", {"n": 5}),
    ],
)
def test_by_default_a_record_gives_all_its_attributes_and_elements(record, expected):
    assert rows(read(f"<rows>{record}</rows>")) == [expected]


def test_a_missing_element_is_null_and_an_empty_one_is_empty_text():
    source = read("<t><r><s>x</s><n>1</n></r><r><s/><n/></r><r/></t>")
    assert table(source) == [("x", 1), ("", None), (None, None)]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("name", "nuts"),
        ("name/text()", "nuts"),
        ("../@id", 7),
        ("tag[2]", "b"),
        ("count(tag)", 2),
        ("tag = 'a'", True),
        ("concat(name, '!')", "nuts!"),
        ("absent", None),
    ],
)
def test_a_path_is_any_xpath_from_the_record(path, expected):
    content = '<o id="7"><item><name>nuts</name><tag>a</tag><tag>b</tag></item></o>'
    assert rows(read(content, loop="//item", paths={"v": path})) == [{"v": expected}]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loop": "/feed/entry"},
        {"loop": "//entry", "paths": {"id": "@id", "lang": "@xml:lang", "price": "price"}},
        {
            "loop": "//f:entry",
            "paths": {"id": "@e:id", "lang": "@xml:lang", "price": "e:price"},
            "namespaces": {"f": "urn:feed", "e": "urn:extra"},
        },
    ],
)
def test_namespaces_are_ignored_unless_they_are_listed(options):
    found = read(FEED, **options) >> rm.Select(["id", "lang", "price"])
    assert table(found) == [(7, "en", Decimal("1.50"))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loop": "//["}, "the XPath '//[' is wrong"),
        ({"loop": "//x:entry"}, "list its prefixes in `namespaces`"),
        ({"loop": "//entry[x:price]"}, "list its prefixes in `namespaces`"),
        ({"paths": {"v": "title[nothing()]"}}, "the XPath 'title[nothing()]' is wrong"),
        ({"loop": "//@*"}, "must find elements"),
        ({"loop": "count(*)"}, "must find elements"),
    ],
)
def test_a_wrong_path_is_named(options, message):
    assert message in failure(read(FEED, **options))


def test_a_namespace_needs_a_prefix():
    with pytest.raises(rm.CheckError, match="needs a URI and a prefix"):
        read(FEED, namespaces={"": "urn:feed"})


def test_a_loop_that_finds_nothing_is_reported_once(capsys):
    assert rows(read(FEED, loop="//entri")) == []
    assert capsys.readouterr().err == "read_xml: the loop //entri finds nothing in a.xml\n"


@pytest.mark.parametrize("content", ["", "\ufeff\n", "<rows/>", "<rows>\n</rows>"])
def test_a_file_with_no_records_is_no_error(content, capsys):
    assert rows(read(content)) == []
    assert capsys.readouterr().err == ""


@at_any_batch_size
def test_repeated_elements_and_bad_values_are_rejected_with_their_lines(batch_rows):
    content = "<t>\n<r><n>1</n></r>\n<r><n>2</n>\n<n>3</n></r>\n<r><n>x</n></r>\n</t>"
    assert outcome(read(content, columns={"n": "integer"}), batch_rows=batch_rows) == (
        [(1,)],
        [
            (3, "column n has several values, ['2', '3']; loop over them, or pick one in `paths`"),
            (5, "column n: 'x' is not an integer"),
        ],
    )


def test_lines_stay_true_in_a_long_file():
    content = "<t>" + "\n" * 70_000 + "<r><n>x</n></r></t>"
    assert failure(read(content, columns={"n": "integer"})).startswith("a.xml, line 70001:")


def test_a_late_element_becomes_a_column():
    source = read("<t>" + "<r><a>1</a></r>" * 1200 + "<r><a>007</a><b>2</b></r></t>")
    assert table(source, batch_rows=50) == [*[("1", None)] * 1200, ("007", 2)]


def test_nulls_declared_types_and_guess():
    content = "<t><r><d>\n2024-01-02\n</d><n>1</n></r><r><d>NA</d><n>NA</n></r></t>"
    source = read(content, nulls="NA", columns={"d": "date"}, guess=False)
    assert table(source) == [(date(2024, 1, 2), "1"), (None, None)]


def test_internal_entities_are_expanded():
    assert table(read('<!DOCTYPE t [<!ENTITY co "Acme">]><t><r>&co; Ltd</r></t>')) == [
        ("Acme Ltd",)
    ]


def test_an_external_entity_is_not_loaded():
    write("other.txt", "private")
    cause = failure(read('<!DOCTYPE t [<!ENTITY e SYSTEM "other.txt">]><t><r>&e;</r></t>'))
    assert cause.startswith("a.xml, line 1: ")
    assert "private" not in cause


@pytest.mark.parametrize(
    "content", ["<t>\n<r></t>", "<t>\n<r>R&D</r></t>", "<t>\n<r>", b"<t>\n\xe9"]
)
def test_malformed_xml_fails_with_its_line(content):
    assert failure(read(content)).startswith("a.xml, line 2: ")


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "windows-1252"])
def test_the_declaration_gives_the_encoding(encoding):
    content = f'<?xml version="1.0" encoding="{encoding}"?><t xmlns="urn:a"><r>é</r></t>'
    write("a.xml.gz", gzip.compress(content.encode(encoding)))
    assert table(rm.ReadXml("a.xml.gz", loop="//r")) == [("é",)]


def test_rows_are_written_escaped_and_nulls_are_left_out():
    data = rm.Rows(id=['"1"\t\n', None], note=["<a & b>\r", ""], n=[None, 2])
    run(data >> rm.WriteXml("a.xml", root="list", row="item", attributes="ID", line_end="\r\n"))
    assert text("a.xml").split("\r\n") == [
        '<?xml version="1.0" encoding="utf-8"?>',
        "<list>",
        '  <item id="&quot;1&quot;&#9;&#10;"><note>&lt;a &amp; b&gt;&#13;</note></item>',
        "  <item><note/><n>2</n></item>",
        "</list>",
        "",
    ]


@pytest.mark.parametrize(
    ("encoding", "declared"),
    [
        ("utf8", "utf-8"),
        ("utf-8-sig", "utf-8"),
        ("latin_1", "iso-8859-1"),
        ("cp1252", "windows-1252"),
        ("utf_16", "utf-16"),
        ("utf-16-be", "utf-16be"),
    ],
)
def test_the_declared_encoding_is_one_that_parsers_know(encoding, declared):
    run(rm.Rows(v=["é"]) >> rm.WriteXml("a.xml", encoding=encoding))
    assert f'encoding="{declared}"' in Path("a.xml").read_text(encoding)
    assert column(rm.ReadXml("a.xml"), "v") == ["é"]


def test_a_control_character_rejects_its_row():
    reasons = refused(rm.Rows(v=["a\x01", "b"]) >> rm.WriteXml("a.xml"))
    assert reasons == ["column v holds a character that XML does not allow"]
    assert table(rm.ReadXml("a.xml")) == [("b",)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("unit price", {}),
        ("1st", {}),
        ("a:b", {}),
        ("{a}b", {}),
        ("v", {"row": "a b"}),
        ("v", {"root": ""}),
        ("xmlns", {"attributes": "xmlns"}),
    ],
)
def test_a_name_that_xml_forbids_is_refused(name, options):
    with pytest.raises(rm.CheckError, match="cannot be a name in XML"):
        run(rm.Rows([{name: 1}]) >> rm.WriteXml("a.xml", **options))


@pytest.mark.parametrize(("count", "sizes"), [(0, [0]), (3, [2, 1])])
def test_each_part_is_a_whole_document(count, sizes):
    run(rm.Generate(count) >> rm.WriteXml("a.xml", rows_per_file=2))
    assert [len(ElementTree.parse(path).getroot()) for path in sorted(Path().iterdir())] == sizes


@pytest.mark.parametrize(
    ("declared", "actual"),
    [("", "cp1252"), ("utf-8", "mac-roman"), ("utf-16", "utf-8"), ("", "utf-16-le")],
)
def test_an_encoding_that_is_not_the_declared_one_must_be_stated(declared, actual):
    head = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    path = write("a.xml", f"{head}<a><b>é</b></a>".encode(actual))
    expected = f"a.xml, line 1: the text is not {declared or 'utf-8'}; set `encoding`"
    assert failure(rm.ReadXml(path)).startswith(expected)
    assert table(rm.ReadXml(path, encoding=actual)) == [("é",)]
