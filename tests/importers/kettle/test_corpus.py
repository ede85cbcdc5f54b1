"""Kettle's own samples, read in place."""

import shutil
from pathlib import Path

import pytest
from support import SHARED, needs_shared

import rowmill as rm
from rowmill.importers.importing import Import
from rowmill.importers.sources import Sources

pytestmark = needs_shared
SAMPLES = SHARED / "corpus" / "kettle"
SELF_CHECKING = ["Rounding", "Data Validator - all usecases with error handling"]
"""Each ends in an Abort step that a wrong result would reach."""


def test_every_file_is_imported_and_most_transformations_are_whole():
    work = Import(Sources([SAMPLES]), Path("out"))
    outcomes = work.translate()
    work.write(force=False)
    assert [each for each in outcomes if not each.output] == []
    assert [g for each in outcomes for g in each.gaps if "does not load" in g.kind] == []
    whole = [not each.gaps for each in outcomes if each.source.suffix == ".ktr"]
    assert sum(whole) / len(whole) >= 0.65
    for each in outcomes[::10]:
        assert type(rm.load(each.output)) is type(rm.load(each.source))


@pytest.mark.parametrize("name", SELF_CHECKING)
def test_a_sample_that_checks_its_own_results_ends_well(name):
    [source] = SAMPLES.rglob(f"{name}.ktr")
    shutil.copytree(source.parent / "files", "files")
    assert rm.run(shutil.copy(source, ".")).read
