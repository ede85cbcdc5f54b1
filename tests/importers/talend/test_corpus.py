"""The jobs of two books, read in place and run in a copy of their data."""

import os
import re
import shutil

import pytest
from support import SHARED, needs_shared

import rowmill as rm
from rowmill.importers.importing import Import
from rowmill.importers.sources import Sources

pytestmark = [needs_shared, pytest.mark.skipif(os.name == "nt", reason="the jobs write to C:")]
BOOKS = SHARED / "corpus" / "talend"
DATA = {
    "C:/cookbookData": BOOKS / "cookbook" / "cookbookData",
    "C:/Talend/Workspace/GETTINGSTARTED/DataIn": BOOKS / "getting-started" / "SampleDataFiles",
}
"""Outside Windows, the drive is a folder like any other."""
OUTSIDE = re.compile(r"connection: |://|call_program")
DYING = {
    "jo_cook_ch03_0010_validationSubjobCompleted": "Rejects have been found",
    "jo_cook_ch08_0080_useHeaderAndTrailerInfoCompleted": "the end is near",  # 4 rows, not 5.
    "jo_cook_ch08_0130_controlFileCompleted": "Control File Missing",
    "jo_cook_ch11_0050_task1Completed": "the end is near",
}
"""These are written to end in a tDie."""
WITHOUT_INPUT = {"ExternalContextVariable"}
"""The books lack a file that these need."""


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    work = Import(Sources([BOOKS]), tmp_path_factory.mktemp("out"))
    outcomes = work.translate()
    work.write(force=False)
    return outcomes


def test_every_job_is_imported_and_most_are_whole(imported):
    assert len(imported) == 128
    assert [each for each in imported if not each.output] == []
    assert [g for each in imported for g in each.gaps if "does not load" in g.kind] == []
    assert sum(not each.gaps for each in imported) / len(imported) >= 0.7


def test_every_whole_job_that_needs_no_server_passes_the_check_and_runs(imported):
    whole = [each for each in imported if not (each.gaps or each.output.stem in WITHOUT_INPUT)]
    local = [each.output for each in whole if not OUTSIDE.search(each.output.read_text())]
    failures = {}
    for path in local:
        shutil.rmtree("C:", ignore_errors=True)
        for place, folder in DATA.items():
            shutil.copytree(folder, place, copy_function=shutil.copyfile)
        rm.check(job := rm.load(path))
        try:
            rm.run(job)
        except rm.RunError as error:
            failures[path.stem] = error.cause
    assert len(local) >= 70
    assert failures.keys() == DYING.keys()
    assert all(DYING[name] in cause for name, cause in failures.items())
