import json
from pathlib import Path

from kettle_files import grid, ktr, step
from support import write

NUMBERS = grid({"n": "Integer"}, ["7"])
SHOP = {"name": "shop", "type": "POSTGRESQL", "server": "db", "database": "shop", "port": 5432}
SHOP |= {"access": "Native", "username": "etl", "password": "Encrypted 2be98afc86aa7f2e4"}
QUERY = step("TableInput", connection="shop", sql="select 1")


def test_a_folder_is_imported_with_a_report_and_a_summary(cli):
    ktr(NUMBERS, step("Dummy"), path="old/a/whole.ktr")
    for name in ("one", "two"):
        ktr(NUMBERS, step("Unheard", "odd"), path=f"old/{name}.KTR")
    code, out, err = cli("import old --out new")
    assert (code, out) == (0, "")
    assert "old/one.KTR: 'odd' (Unheard): this type of step is not supported" in err
    assert "1 of 3 files imported whole" in err
    assert "2  Unheard: this type of step is not supported" in err
    assert cli("preview new/a/whole.yaml --json").out == '{"n":7}\n'
    assert "step 'odd' (new/one.yaml:" in cli("run new/one.yaml").err


def test_json_has_a_line_for_each_file_and_one_that_is_damaged_stops_no_other(cli):
    ktr(NUMBERS, path="old/a.ktr")
    ktr(step("Unheard", "odd"), path="old/b.ktr")
    write("old/c.ktr", "<transformation>")
    code, out, _ = cli("import old --out new --json")
    a, b, c = map(json.loads, out.splitlines())
    assert a == {"source": "old/a.ktr", "output": "new/a.yaml", "whole": True, "gaps": []}
    assert (b["whole"], b["gaps"][0]["step"], b["gaps"][0]["type"]) == (False, "odd", "Unheard")
    assert (code, c["whole"], c["output"]) == (1, False, None)


def test_files_of_one_name_get_outputs_of_their_own(cli):
    for name in ("a.ktr", "A.ktr", "rowmill.ktr"):
        ktr(NUMBERS, path=f"old/{name}")
    cli("import old --out new")
    names = {each.name for each in Path("new").iterdir()}
    assert names == {"A.yaml", "a_2.yaml", "rowmill_2.yaml", "rowmill.yaml"}


def test_an_edited_file_is_replaced_only_by_force(cli):
    ktr(NUMBERS)
    assert cli("import flow.ktr --out new").code == cli("import flow.ktr --out new").code == 0
    write("new/flow.yaml", "mine")
    assert cli("import flow.ktr --out new").code == 2
    assert Path("new/flow.yaml").read_text() == "mine"
    assert cli("import flow.ktr --out new --force").code == cli("run new/flow.yaml").code == 0


def test_connections_join_the_project_file_without_their_passwords(cli):
    write("new/rowmill.yaml", "rowmill: 1\nconnections:\n  mine: {url: 'sqlite:///a'}  # Keep.\n")
    ktr(QUERY, connection=SHOP)
    assert "environment variables to set: SHOP_PASSWORD" in cli("import flow.ktr --out new").err
    project = Path("new/rowmill.yaml").read_text()
    assert "# Keep." in project
    assert "password: ${env.SHOP_PASSWORD}" in project
    assert "2be98" not in project + Path("new/flow.yaml").read_text()
    assert cli("check new/rowmill.yaml").code == 0


def test_values_of_kettle_properties_go_to_the_project_file(cli):
    write("old/kettle.properties", "greeting=hello\nunused=1\napi_token=hunter2")
    ktr(NUMBERS, step("WriteToLog", logmessage="${greeting} ${api_token}"), path="old/a.ktr")
    cli("import old --out new")
    assert Path("new/rowmill.yaml").read_text() == "rowmill: 1\nparams:\n  greeting: hello\n"
    assert "hunter2" not in Path("new/a.yaml").read_text()


def test_a_path_with_nothing_to_import_is_wrong_usage(cli):
    write("old/a.txt", "")
    assert cli("import old --out new").code == cli("import absent --out new").code == 2
    assert not Path("new").exists()
