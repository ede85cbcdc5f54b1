"""The steps for JSON, XML and HTTP, where only a run can tell the fields."""

import sqlite3
from pathlib import Path

import pytest
from kettle_files import fields, ktr, step, through
from servers.web import Response
from support import write

import rowmill as rm

QUERY = step(
    "TableInput",
    connection="db",
    sql="""select 1234 as status, 1.5 as x, '{"a": [1, 2]}' as j, '<a>b</a>' as m""",
)


@pytest.fixture(autouse=True)
def _database():
    sqlite3.connect("a.db").close()
    write("rowmill.yaml", "rowmill: 1\nconnections:\n  db: {url: 'sqlite:///a.db'}\n")


@pytest.mark.parametrize(
    ("kind", "settings", "field", "expected"),
    [
        ("JsonInput", {"valueField": "j"}, {"name": "v", "path": "a[*]"}, ["1", "2"]),
        ("getXMLData", {"XmlField": "m", "loopxpath": "a"}, {"name": "v", "xpath": "."}, ["b"]),
    ],
)
def test_documents_are_read(kind, settings, field, expected):
    found = through(QUERY, step(kind, IsInFields=True, fields=fields(field), **settings))
    assert [row["v"] for row in found] == expected


def test_json_keeps_the_types_of_values():
    listed = fields(*({"name": name, "element": name} for name in ("status", "x", "m")))
    [row] = through(QUERY, step("JsonOutput", outputValue="v", jsonBloc="d", fields=listed))
    assert row["v"] == '{"d":[{"status":1234,"x":1.5,"m":"<a>b</a>"}]}'


def test_xml_has_every_field():
    names = {"xml_main_element": "Rows", "xml_repeat_element": "Row"}
    rm.run(ktr(QUERY, step("XMLOutput", file={"name": "a.xml"}, **names)))
    assert "<Row><status>1234</status><x>1.5</x><j>" in Path("a.xml").read_text()


def test_the_error_row_of_a_call_has_only_the_fields_that_came(web):
    call = step("HTTP", url=web(lambda _: Response(401)).url, result={"name": "v"})
    routes = {"hops": [("TableInput", "HTTP")], "errors": [("HTTP", "Dummy")]}
    [row] = through(QUERY, call, step("Dummy"), **routes)
    assert list(row) == ["status", "x", "j", "m", "errors", "why", "where", "code"]
    assert row["status"] == 1234
