import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT

from rowmill.files.json_schema import flow_schema, project_schema

TEMPLATE = ROOT / "src/rowmill/cli/template"


@pytest.fixture(scope="module")
def validator():
    return jsonschema.Draft202012Validator(flow_schema())


@pytest.mark.parametrize(
    ("make", "file"), [(flow_schema, "flows/totals.yaml"), (project_schema, "rowmill.yaml")]
)
def test_the_schemas_are_valid_and_accept_a_new_project(make, file):
    jsonschema.validate(YAML(typ="safe").load(TEMPLATE / file), make())


@pytest.mark.parametrize(
    ("entry", "valid"),
    [
        ("filter: n > 1", True),
        ("unique:", True),
        ("limit: ${n}", True),
        ("lookup: {table: a, key: b, missing: '${how}'}", True),
        ("read_fixed_width: {path: a, widths: {b: '${n}'}}", True),
        ("map: {outputs: {a: {takes: '${which}'}}}", True),
        ("{name: a, from: b, enabled: $x, max_rejects: 1%, position: [1, 2], sort: n}", True),
        ("filtre: n > 1", False),
        ("filter:", False),
        ("limit: few", False),
        ("limit: {count: 1, skp: 1}", False),
        ("lookup: {table: a, key: b, missing: lose}", False),
        ("{sort: n, limit: 1}", False),
        ("name: a", False),
        ("table: a", False),
    ],
)
def test_the_schema_accepts_what_the_loader_does(validator, entry, valid):
    document = YAML(typ="safe").load(f"rowmill: 1\nflow:\n  - {entry}")
    assert validator.is_valid(document) is valid


def test_every_option_is_described(validator):
    bare = [
        f"{name}.{option}"
        for name, definition in validator.schema["$defs"].items()
        for option, schema in definition["properties"].items()
        if not schema["description"]
    ]
    assert bare == []
