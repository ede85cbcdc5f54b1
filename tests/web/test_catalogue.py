import json
import re

import pytest

import rowmill as rm
from rowmill.files.json_schema import yaml_steps
from rowmill.jobs.task import TASKS
from rowmill.model.configured import option_model
from rowmill.model.step import Input
from rowmill.web import aliases, usual
from rowmill.web.catalogue import catalogue
from rowmill.web.groups import group_of


def kind(name, among="steps"):
    return next(each for each in catalogue()[among] if each["kind"] == name)


def meanings(schema):
    """Every format in a schema, with the option that names its stream."""
    if isinstance(schema, list):
        return {found for each in schema for found in meanings(each)}
    if not isinstance(schema, dict):
        return set()
    own = {(schema["format"], schema.get("x-of"))} if "format" in schema else set()
    return own | meanings(list(schema.values()))


def test_every_kind_is_there_with_its_options_and_a_group():
    for among, classes in {"steps": yaml_steps(), "tasks": TASKS}.items():
        assert {each["kind"] for each in catalogue()[among]} >= set(classes)
        for name, cls in classes.items():
            if cls.__module__.startswith("rowmill."):
                entry = kind(name, among)
                assert list(entry["schema"]["properties"]) == list(option_model(cls).model_fields)
                assert entry["group"] != "Other", name


def test_a_kind_is_described():
    entry = catalogue()["steps"][0]
    assert (entry["title"], entry["role"], entry["group"]) == ("Read CSV", "source", "Read files")
    assert {"tool": "Kettle", "name": "CSV file input"} in entry["aliases"]
    assert {"tool": "Talend", "name": "tRunJob"} in kind("run", "tasks")["aliases"]
    assert "lookup.column" in kind("map")["help"]
    assert ">>>" not in kind("map")["help"]


def test_every_reference_leads_somewhere():
    named = set(re.findall(r'"#/\$defs/(\w+)"', json.dumps(catalogue())))
    assert "MapLookup" in named
    assert named <= set(catalogue()["$defs"])


def test_aliases_are_of_kinds_that_exist():
    for table, kinds in [(aliases.OF_STEPS, yaml_steps()), (aliases.OF_TASKS, TASKS)]:
        for names in table.values():
            assert set(names) <= set(kinds)


def test_another_packages_step_is_grouped_under_its_name():
    assert group_of(type("Locate", (rm.Select,), {"__module__": "rowmill_geo.steps"})) == "Geo"


@pytest.mark.parametrize(
    ("name", "option", "expected"),
    [
        ("filter", "condition", {("expression", None)}),
        ("select", "columns", {("column", None)}),
        ("cast", "columns", {("column", None), ("type", None)}),
        ("lookup", "take", {("column", "table")}),
        ("join", "key", {("expression", None), ("column", None), ("column", "other")}),
        ("read_database", "sql", {("sql", None)}),
        ("read_database", "connection", {("connection", None)}),
        ("sequence", "into", set()),
    ],
)
def test_an_option_says_what_its_texts_mean(name, option, expected):
    assert meanings(kind(name)["schema"]["properties"][option]) == expected


def test_every_option_that_takes_a_stream_says_so():
    marker = repr(Input.__metadata__[-1])
    found = [
        (name, option)
        for name, cls in yaml_steps().items()
        if cls.__module__.startswith("rowmill.")
        for option, field in option_model(cls).model_fields.items()
        if marker in repr([field.annotation, field.metadata])
    ]
    assert {("union", "others"), ("write_database", "after"), ("sql", "tables")} <= set(found)
    for name, option in found:
        assert meanings(kind(name)["schema"]["properties"][option]) == {("stream", None)}


def test_functions_are_duckdbs_and_rowmills():
    signatures = {each["name"]: each["signature"] for each in catalogue()["functions"]}
    assert signatures["substring"] == "substring(string, start, length)"
    assert signatures["java_number"] == "java_number(text, mask, ...)"
    assert {"coalesce", "sum", "row_number"} <= set(signatures)


def test_the_usual_options_of_a_kind_are_options_that_it_has():
    whole = catalogue()
    entries = {"StepEntry": "step", "TaskEntry": "task", "JobFile": "job"}
    schemas = [(each["kind"], each["schema"]) for each in (*whole["steps"], *whole["tasks"])]
    schemas += [*whole["$defs"].items(), *((n, whole["settings"][s]) for n, s in entries.items())]
    for name, listed in usual._USUAL.items():
        shown = {option for each, schema in schemas if each == name for option in schema["x-usual"]}
        assert shown == set(listed.split()), name
