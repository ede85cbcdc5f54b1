from datetime import datetime
from pathlib import Path

import pytest
from talend_files import chain, columns, fixed, gaps, java, kept, node, row, tables, through

import rowmill as rm

ORDER = """<?xml version="1.0"?>
<order xmlns="urn:o" xmlns:p="urn:p" id="7">
  <item><name>nuts</name><name>figs</name><p:count>3</p:count><day>01/02/2020</day></item>
  <item><name/></item>
  <item><p:count>x</p:count></item>
</order>"""
SHOP = """{"shop": "a", "items": [
  {"id": 1, "price": 1.50, "tags": ["x", "y"], "size": {"w": 2}},
  {"id": null, "price": "", "tags": []}
]}"""


def mapping(nodes=(), **paths):
    return [
        {"SCHEMA_COLUMN": name, "QUERY": java(path) if path else "", "NODECHECK": name in nodes}
        for name, path in paths.items()
    ]


def xml_file(schema, loop, paths, **settings):
    Path("a.xml").write_text(ORDER)
    given = {"FILENAME": '"a.xml"', "LOOP_QUERY": java(loop), "MAPPING": paths}
    return node("tFileInputXML_1", schema, **given | settings)


def json_file(schema, text=SHOP, **settings):
    Path("a.json").write_text(text)
    return node("tFileInputJSON_1", schema, FILENAME='"a.json"', **settings)


@pytest.mark.parametrize("ignores", [False, True])
def test_an_xpath_gives_its_first_value_and_nothing_is_null_or_zero(ignores):
    paths = mapping(id="../@id", name="name", count="p:count", day="day")
    schema = "id:Integer, name, count:int, day:Date:dd/MM/yyyy"
    assert through(xml_file(schema, "order/item", paths, IGNORE_NS=ignores)) == [
        (7, "nuts", 3, datetime(2020, 2, 1)),
        (7, "", 0, None),
    ]


def test_a_loop_over_the_document_gives_it_whole():
    paths = mapping(["all"], all=".", id="order/@id")
    [(whole, number)] = through(xml_file("all:Document, id", "/", paths))
    assert whole.startswith('<?xml version="1.0" encoding="UTF-8"?>\n<order xmlns="urn:o"')
    assert number == "7"


def test_a_jsonpath_gives_text_as_java_prints_it():
    paths = mapping(shop="$.shop", id="id", price="price", tags="tags[*]", size="size", no="no[*]")
    source = json_file(
        "shop, id:int, price:BigDecimal, tags, size, no",
        READ_BY="JSONPATH",
        JSON_LOOP_QUERY='"$.items"',
        MAPPING_JSONPATH=paths,
        USE_LOOP_AS_ROOT=False,
    )
    assert through(source) == [
        ("a", 1, "1.5", '["x","y"]', '{"w":2}', None),
        ("a", 0, None, "[]", None, None),
    ]


def test_without_a_loop_the_values_of_the_paths_go_side_by_side():
    paths = mapping(shop="$.shop", tag="$..tags[*]")
    assert through(json_file("shop, tag", MAPPING=paths)) == [("a", "x"), (None, "y")]


@pytest.mark.parametrize(
    ("text", "loop", "shop"),
    [(SHOP, "/items", "a"), (SHOP[SHOP.index("[") : -1], "/", None)],
    ids=["object", "array"],
)
def test_json_is_read_by_xpath(text, loop, shop):
    paths = mapping(shop="../shop", id="id", price="price", tag="tags", size="size/w")
    given = {"READ_BY": "XPATH", "LOOP_QUERY": java(loop), "MAPPINGXPATH": paths}
    assert through(json_file("shop, id, price:Double, tag, size:Integer", text, **given)) == [
        (shop, "1", 1.5, "x", 2),
        (shop, "", None, None, None),
    ]


def test_a_node_of_json_is_json_again():
    given = {"LOOP_QUERY": '"/items[1]"', "MAPPINGXPATH": mapping(["size"], size="size")}
    assert through(json_file("size", READ_BY_XPATH=True, **given)) == [('{"size":{"w":"2"}}',)]


@pytest.mark.parametrize(
    ("kind", "texts", "settings"),
    [
        (
            "JSON",
            ['{"a": [{"n": 1}, {"n": "x"}]}', "{", '{"a": []}', None, '{"a": [{"n": 5}]}'],
            {"READ_BY": "JSONPATH", "JSON_LOOP_QUERY": '"$.a[*]"'},
        ),
        (
            "JSON",
            ['{"a": [{"n": 1}, {"n": "x"}]}', "{", '{"a": []}', None, '{"a": {"n": 5}}'],
            {"READ_BY": "XPATH", "LOOP_QUERY": '"/a"'},
        ),
        (
            "XML",
            ["<r><a><n>1</n></a><a><n>x</n></a></r>", "<", "<r/>", None, "<r><a><n>5</n></a></r>"],
            {"LOOP_QUERY": '"/r/a"'},
        ),
    ],
    ids=["jsonpath", "json by xpath", "xml"],
)
def test_bad_documents_and_bad_values_are_rejected_in_their_order(kind, texts, settings):
    paths, schema = mapping(id="", doc="n"), "id:int, doc:Integer"
    rejects = [*columns(schema), *columns(f"error{kind}Field, errorCode, errorMessage")]
    extract = node(
        "tExtractJSONFields_1" if kind == "JSON" else "tExtractXMLField_1",
        schema,
        schemas={"REJECT": rejects},
        **{f"{kind}FIELD": "doc", "MAPPING": paths, "MAPPING_4_JSONPATH": paths} | settings,
    )
    source = fixed("id:int, doc", *enumerate(texts))
    found = tables(
        chain(source, extract, kept(schema)),
        kept(rejects, 2),
        row(extract.name, "tHashOutput_2", connector="REJECT"),
    )
    assert found[1] == [(0, 1), (4, 5)]
    assert [each[:4] for each in found[2]] == [(0, None, texts[0], None), (1, None, texts[1], None)]
    assert 'For input string: "x"' in found[2][0][4]


def test_a_loop_that_finds_no_start_fails_a_job_that_is_to_die():
    given = {"JSON_LOOP_QUERY": '"$.no[*]"', "MAPPING_JSONPATH": mapping(a="a")}
    with pytest.raises(rm.RunError, match=r"No results for path: \$\.no"):
        through(json_file("a", READ_BY="JSONPATH", DIE_ON_ERROR=True, **given))


def test_a_path_that_is_not_understood_is_a_gap():
    source = json_file("a", READ_BY="JSONPATH", MAPPING_JSONPATH=mapping(a="a[(@.length-1)]"))
    assert "is not understood" in gaps(chain(source, kept("a")))["tFileInputJSON_1"]
