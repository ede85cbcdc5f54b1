import json
from pathlib import Path

from lxml import etree
from support import write
from talend_files import columns, described, item

import rowmill as rm

SCHEMA = "id:Integer, name, day:Date:dd/MM/yyyy"
ROW = {"id": 7, "name": "007", "day": "2024-03-01"}


def metadata(name, tag, within="", **attributes):
    root = etree.Element("XMI")
    etree.SubElement(root, tag, attributes).extend(etree.fromstring(f"<a>{within}</a>"))
    table = etree.SubElement(root, "ownedElement")
    for each in columns(SCHEMA):
        given = {"label": each["name"], "talendType": each["type"], "pattern": each["pattern"]}
        etree.SubElement(table, "feature", given)
    item(path="old/process/job_0.1.item")
    write(f"old/metadata/{tag}/{name}_0.1.item", etree.tostring(root).decode())


def rows(cli, words):
    return [json.loads(line) for line in cli(f"preview {words} --json").out.splitlines()]


def test_each_kind_of_file_becomes_a_definition_that_reads_it(cli):
    titled = {"UseHeader": "true", "HeaderValue": "1"}
    write("a.txt", "Id\tName\tDay\n7\t007\t01/03/2024\n")
    metadata(
        "a", "DelimitedFileConnection", FilePath="a.txt", FieldSeparatorValue=r'"\t"', **titled
    )
    write("b.txt", " 700701/03/2024\n")
    metadata("b", "PositionalFileConnection", FilePath="b.txt", FieldSeparatorValue='"2,3,10"')
    cells = rm.Rows(x=[0], A=[7], B=["007"], C=["01/03/2024"], y=[0])
    rm.run(cells >> rm.WriteExcel("c.xlsx", sheet="S"))
    sheet = {"sheetList": "S:w\n", "firstColumn": "2", **titled}
    metadata("a", "FileExcelConnection", FilePath="c.xlsx", **sheet)
    write("d.xml", '<r><o n="7"><a>007</a><b>01/03/2024</b></o></r>')
    targets = "".join(f'<schemaTargets RelativeXPathQuery="{p}"/>' for p in ("@n", "a", "b"))
    loop = f'<schema AbsoluteXPathQuery="/r/o">{targets}</schema>'
    metadata("d", "XmlFileConnection", loop, XmlFilePath="d.xml")
    cli("import old --out .")
    assert [rows(cli, name) for name in ("a", "b", "a_2", "d")] == [[ROW]] * 4


def test_a_definition_in_context_mode_has_a_path_in_each_environment(cli):
    contexts = "".join(
        f'<ContextType name="{n}"><contextParameter name="file" value="{n}.csv"/></ContextType>'
        for n in ("Dev", "Prod")
    )
    described(write("old/context/group_0.1.item", f"<XMI>{contexts}</XMI>"), kind="ContextItem")
    own = {"ContextMode": "true", "ContextId": "_group", "contextName": "Dev"}
    metadata("a", "DelimitedFileConnection", FilePath="context.file", **own)
    write("Dev.csv", "1;;\n")
    write("Prod.csv", "7;007;01/03/2024\n")
    cli("import old --out .")
    first = Path("rowmill.yaml").read_text()
    assert (rows(cli, "a")[0]["id"], rows(cli, "a --env Prod")) == (1, [ROW])
    cli("import old --out .")
    assert Path("rowmill.yaml").read_text() == first


def test_metadata_that_cannot_be_a_definition_is_told_of(cli):
    metadata("a", "DelimitedFileConnection", FilePath="a.txt", RowSeparatorValue='"|"')
    code, _, err = cli("import old --out new")
    assert code == 0
    assert "a_0.1.item: its row separator is not supported" in err


def test_a_database_becomes_a_connection_without_its_password(cli):
    place = {"ServerName": "db", "Port": "5432", "SID": "shop", "Username": "etl"}
    metadata("shop", "DatabaseConnection", DatabaseType="PostgreSQL", Password="hunter2", **place)
    assert "variables to set: SHOP_PASSWORD" in cli("import old --out .").err
    project = Path("rowmill.yaml").read_text()
    assert "url: postgresql://db:5432/shop" in project
    assert "hunter2" not in project
    assert cli("check rowmill.yaml").code == 0
