import json
from pathlib import Path

import pytest
from importers.kettle.one_step import last_column, table
from kettle_files import fields, step
from support import write


def as_text(**settings):
    return step("SelectValues", fields={"meta": {"name": "v", "type": "String", **settings}})


@pytest.mark.parametrize(("rounding", "expected"), [("half_even", "2"), ("half_up", "3")])
def test_a_number_is_printed_by_its_rounding_type(source, rounding, expected):
    printed = as_text(conversion_mask="0", roundingType=rounding)
    assert last_column(*source({"v": "Number"}, ["2.5"]), printed, hop=True) == [expected]


def test_only_hop_reads_and_prints_a_boolean_by_its_mask(source):
    flags = source({"v": {"type": "Boolean", "format": "on/off"}}, ["ON"], ["off"], [""])
    printed = as_text(conversion_mask="ja / nee")
    assert last_column(*flags, printed, hop=True) == ["ja", "nee", None]
    assert last_column(*flags, printed) == ["N", "N", None]


def test_a_project_gives_its_folders_and_its_variables():
    config = {"config": {"variables": [{"name": "IN", "value": "${HOP_DATASETS_FOLDER}/in"}]}}
    write("project-config.json", json.dumps(config))
    read = step("GetVariable", fields=fields({"name": "v", "variable": "${IN}", "type": "String"}))
    assert table(read, hop=True)[1] == (f"{Path.cwd()}/datasets/in",)
