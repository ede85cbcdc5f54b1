from pathlib import Path

import pytest
from talend_files import chain, fixed, node, run, through

SCHEMA = "shop, n:Integer, name"
ROWS = fixed(SCHEMA, ("a", 1, "R&D"), ("a", 2, None), ("b", 3, '{"x":1}'))


def table(*rows):
    """Of `path column kind order`, where a column in quotes is a value, and - is none."""
    keys = ("PATH", "COLUMN", "ATTRIBUTE", "ORDER")
    made = [dict(zip(keys, each.split(), strict=True)) for each in rows]
    return [
        each | {"VALUE": each["COLUMN"].strip("'") if "'" in each["COLUMN"] else ""}
        for each in made
    ]


ITEM = ("/r/item - main 2", "/r/item/n n branch 3", "/r/item/name name branch 4")
TREE = {"ROOT": table("/r - main 1", "/r/shop shop branch 5"), "LOOP": table(*ITEM)}
BY_SHOP = [{"INPUT_COLUMN": "shop", "OUTPUT_COLUMN": "key"}]


def test_a_run_of_rows_with_one_key_makes_a_document():
    writer = node("tWriteXMLField_1", "doc", XMLFIELD="doc", GROUPBYS=BY_SHOP, **TREE)
    first, _ = through(ROWS, writer)
    assert first[0].splitlines() == [
        '<?xml version="1.0" encoding="ISO-8859-15"?>',
        "",
        "<r>",
        *("  <item>", "    <n>1</n>", "    <name>R&amp;D</name>", "  </item>"),
        *("  <item>", "    <n>2</n>", "    <name/>", "  </item>"),
        "  <shop>a</shop>",
        "</r>",
    ]


def test_an_object_that_is_xml_is_nested_and_empty_elements_may_go():
    rows = fixed(
        "shop, n:Integer, name:Object", (None, 1, '<?xml version="1.0"?>\n<b>\n<c>1</c></b>')
    )
    layout = {"REMOVE_HEADER": True, "COMPACT_FORMAT": True, "CREATE_EMPTY_ELEMENT": False}
    writer = node("tWriteXMLField_1", "doc", XMLFIELD="doc", **TREE | layout)
    assert through(rows, writer) == [("<r><item><n>1</n><name><b><c>1</c></b></name></item></r>",)]


@pytest.mark.parametrize(
    ("settings", "first", "second"),
    [
        (
            {},
            '{"r":{"item":[{"n":"1","name":"R&D"},{"n":"2","name":[]}],"shop":"a"}}',
            '{"r":{"item":{"n":"3","name":{"x":1}},"shop":"b"}}',
        ),
        (
            {
                "ROOT": table("/r - main 1", "class 'array' attri 1"),
                "REMOVE_ROOT": True,
                "QUOTE_ALL_VALUES": False,
                "ALLOW_EMPTY_STRINGS": True,
            },
            '[{"n":1,"name":"R&D"},{"n":2,"name":null}]',
            '[{"n":3,"name":{"x":1}}]',
        ),
    ],
    ids=["as older versions", "with hints"],
)
def test_json_is_made_by_the_rules_of_its_library(settings, first, second):
    given = TREE | {"JSONFIELD": "doc", "GROUPBYS": BY_SHOP, "COMPACT_FORMAT": True} | settings
    writer = node("tWriteJSONField_1", "key, doc", **given)
    assert through(ROWS, writer) == [("a", first), ("b", second)]


def written(name, rows=ROWS, **settings):
    run(chain(rows, node(f"{name}_1", rows.schemas["FLOW"], FILENAME='"out"', **settings)))
    return "".join(line.strip() for line in Path("out").read_text().splitlines())


def test_groups_of_a_tree_nest():
    tree = {
        "ROOT": table("/r - main 1", "p 'urn:p' ns 1"),
        "GROUP": table("/r/p:s - main 2", "id shop attri 3"),
        "LOOP": table("/r/p:s/n n main 4"),
    }
    assert written("tAdvancedFileOutputXML", DTD_VALID=True, **tree).endswith(
        '<r xmlns:p="urn:p"><p:s id="a"><n>1</n><n>2</n></p:s><p:s id="b"><n>3</n></p:s></r>'
    )


def test_a_row_is_an_element_with_attributes_and_tags_of_its_own():
    tags = [{"AS_ATTRIBUTE": True, "SCHEMA_COLUMN_NAME": True, "LABEL": ""}] * 2
    tags += [{"AS_ATTRIBUTE": False, "SCHEMA_COLUMN_NAME": False, "LABEL": '"t"'}]
    flat = written("tFileOutputXML", MAPPING=tags, ROW_TAG='"i"')
    assert '<root><i shop="a" n="1"><t>R&amp;D</t></i><i shop="a" n="2"><t/></i>' in flat
    groups = {"USE_DYNAMIC_GROUPING": True, "GROUP_BY": [{"COLUMN": "shop", "LABEL": '"id"'}]}
    roots = [{"TAG": '"x"'}, {"TAG": '"y"'}]
    nested = written("tFileOutputXML", MAPPING=tags, ROOT_TAGS=roots, **groups)
    assert (
        '<x><y><shop id="a"><row n="1"><t>R&amp;D</t></row><row n="2"><t></t></row></shop>'
        in nested
    )


def test_a_document_is_written_in_the_encoding_of_the_file():
    rows = fixed("doc", ('<?xml version="1.0" encoding="UTF-16"?>\n<a/>',))
    given = {"INPUT_IS_DOCUMENT": True, "DOCUMENT_COL": "doc", "ENCODING": '"UTF-8"'}
    assert written("tFileOutputXML", rows, **given) == '<?xml version="1.0" encoding="UTF-8"?><a/>'


def test_json_rows_go_in_a_named_block_or_a_bare_array():
    rows = fixed("a, n:Integer, x:BigDecimal", ("é", None, ['new BigDecimal("1.50")']))
    assert written("tFileOutputJSON", rows) == '{"data":[{"a":"é","n":null,"x":1.50}]}'
    assert written("tFileOutputJSON", rows, GENERATE_JSON_ARRAY=True).startswith('[{"a"')
