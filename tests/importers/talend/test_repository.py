import json
import shutil
import zipfile
from pathlib import Path

from kettle_files import grid, ktr
from support import write
from talend_files import chain, described, fixed, item, kept, node

import rowmill as rm


def job(path, value=1, **properties):
    return described(item(chain(fixed("n:int", [value]), kept("n:int")), path=path), **properties)


def project():
    write("old/talend.project", '<XMI><Project technicalLabel="SHOP"/></XMI>')
    job("old/process/sales/load_0.9.item", 9)
    job("old/process/sales/load_0.10.item", 10, purpose="Loads.", description="Each night.")
    job("old/process/binned_0.1.item", deleted=True)
    write("old/code/routines/Mine_0.1.item", "package routines;")
    write("old/metadata/sqlPatterns/empty_0.1.item", "")
    write("old/context/shared_0.1.item", "<ContextType/>")


def reported(cli, words):
    lines = cli(f"import {words} --out new --json").out.splitlines()
    return {each["source"]: each["output"] for each in map(json.loads, lines)}


def test_of_a_project_the_highest_version_of_each_job_outside_the_bin_is_imported(cli):
    project()
    ktr(grid({"n": "Integer"}, ["7"]), path="old/kettle.ktr")
    assert reported(cli, "old") == {
        "old/kettle.ktr": "new/kettle.yaml",
        "old/process/sales/load_0.10.item": "new/process/sales/load.yaml",
    }
    loaded = rm.load("new/process/sales/load.yaml")
    assert loaded.description == "Loads.\n\nEach night."
    assert rm.run(loaded).tables["tHashOutput_1"].to_pylist() == [{"n": 10}]


def test_a_job_that_is_named_is_imported_whatever_its_version(cli):
    project()
    assert list(reported(cli, "old/process/sales/load_0.9.item").values()) == ["new/load.yaml"]


def test_an_export_is_imported_as_its_folder_would_be(cli):
    project()
    shutil.make_archive("export[1]", "zip", "old")
    found = reported(cli, "export[1].zip")
    assert found == {"export[1].zip/process/sales/load_0.10.item": "new/process/sales/load.yaml"}
    assert "new/export[1]/process/sales/load.yaml" in reported(cli, "export[1].zip old").values()


def test_an_archive_that_leads_outside_or_has_no_job_is_refused(cli):
    for name, member in {"out.zip": "../a_0.1.item", "none.zip": "a.txt"}.items():
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr(member, "x")
    assert "leads outside" in cli("import out.zip --out new").err
    assert "none.zip has no Talend job" in cli("import none.zip --out new").err
    assert "not a whole zip" in cli(f"import {write('cut.zip', 'PK')} --out new").err
    assert not Path("new").exists()


def test_a_damaged_job_is_told_of_by_its_place_in_the_archive(cli):
    project()
    described(write("old/process/cut_0.1.item", ""))
    shutil.make_archive("export", "zip", "old")
    code, _, err = cli("import export.zip --out new")
    assert code == 1
    assert ": export.zip/process/cut_0.1.item is not well-formed XML" in err
    assert "1 of 2 files imported whole" in err


def test_an_item_that_is_no_job_says_so(cli):
    project()
    assert "is no Talend job" in cli("import old/context/shared_0.1.item --out new").err


def test_java_knows_the_names_of_its_job_and_project():
    project()
    code = 'projectName + "/" + jobName + " " + jobVersion'
    names = node("tSetGlobalVar_1", VARIABLES=[{"KEY": '"all"', "VALUE": code}])
    path = item(names, path="old/process/names_1.2.item")
    assert rm.run(path).variables["all"] == "SHOP/names 1.2"
