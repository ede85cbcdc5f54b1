import json
from datetime import date, datetime
from decimal import Decimal

import pytest
from steps.outcomes import body, kept, reasons, refusal, types, values
from support import SHARED, needs_shared, with_rejects, write

import rowmill as rm

DOCUMENT = (
    '{"s": "Zoë", "n": 12345678901234567890.10, "no": null, "t": true, "l": [{"a": 1}, {"a": 2}]}'
)


@pytest.mark.parametrize(
    ("path", "declared", "expected"),
    [
        ("$.s", None, "Zoë"),
        ("$.s", "json", '"Zoë"'),
        ("$.n", "decimal(38,2)", Decimal("12345678901234567890.10")),
        ("$.t", None, "true"),
        ("$.t", "boolean", True),
        ("$.no", None, None),
        ("$.absent", "integer", None),
        ("$.l[-1]", None, '{"a":2}'),
        ("$.l[*].a", None, "[1,2]"),
        ("$..a", "integer[]", [1, 2]),
        ("$.l[?@.a > 5]", None, "[]"),
    ],
)
def test_a_path_makes_a_column(path, declared, expected):
    step = rm.ExtractJson("doc", {"v": path}, columns={"v": declared} if declared else {})
    assert values(rm.Rows(doc=[DOCUMENT, None]) >> step, "v") == [expected, None]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [(1, "x", "1"), (1, "y", None), (2, None, None), (3, None, None), (4, "0", "3")]),
        ({"keep_empty": False}, [(1, "x", "1"), (1, "y", None), (4, "0", "3")]),
    ],
)
def test_a_loop_makes_a_row_of_each_value(options, expected):
    source = rm.Rows(id=[1, 2, 3, 4], doc=[{"x": {"a": 1}, "y": {}}, {}, None, [{"a": 3}]])
    step = rm.ExtractJson("doc", {"a": "$.a"}, loop="$.*", key_into="name", **options)
    assert body(source >> step >> rm.Drop("doc")) == expected


def test_a_parent_with_an_empty_array_keeps_its_row_with_a_null_child():
    parents = '[{"id":1,"kids":[{"a":"x"}]}, {"id":2,"kids":[]}, {"id":3,"kids":[{"a":"y"}]}]'
    source = rm.ReadJson(write("parents.json", parents))
    flat = source >> rm.ExtractJson("kids", {"a": "$.a"}, loop="$[*]") >> rm.Drop("kids")
    assert body(flat) == [(1, "x"), (2, None), (3, "y")]


def test_bad_json_and_values_of_the_wrong_type_are_rejected():
    source = rm.Rows(doc=['{"n": 1.5}', "{", '{"n": 2}'])
    extracted = source >> rm.ExtractJson("doc", {"doc": "$.n"}, columns={"doc": "integer"})
    assert kept(extracted) == [(2,)]
    assert reasons(extracted) == [
        (1, "column doc: '1.5' is not an integer"),
        (2, "column doc: '{' is not JSON: Input data was truncated"),
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"paths": {"a": "a.b"}}, "'a.b' is not a JSONPath"),
        ({"key_into": "k"}, "`key_into` needs a `loop`"),
    ],
)
def test_wrong_options_are_refused_at_once(options, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rm.ExtractJson("doc", **options)


def test_a_type_must_be_for_one_of_the_new_columns():
    step = rm.ExtractJson("doc", {"count": "$"}, columns={"cuont": "integer"})
    assert refusal(rm.Rows(doc=["1"]) >> step) == "no column 'cuont'; did you mean 'count'?"


def compliance_cases(*, valid):
    cases = json.loads((SHARED / "corpus/jsonpath/cts.json").read_bytes())["tests"]
    return [case for case in cases if case.get("invalid_selector", False) != valid]


@needs_shared
def test_every_invalid_path_of_the_compliance_suite_is_refused():
    for case in compliance_cases(valid=False):
        with pytest.raises(rm.CheckError, match="is not a JSONPath"):
            rm.ExtractJson("doc", loop=case["selector"])


@needs_shared
def test_every_valid_path_of_the_compliance_suite_finds_its_values():
    wrong = []
    for case in compliance_cases(valid=True):
        step = rm.ExtractJson(
            "doc", {"v": "$"}, loop=case["selector"], columns={"v": "json"}, keep_empty=False
        )
        found = rm.to_arrow(rm.Rows(doc=[json.dumps(case["document"])]) >> step)["v"].to_pylist()
        allowed = case["results"] if "results" in case else [case["result"]]
        if [json.loads(each or "null") for each in found] not in allowed:
            wrong.append(case["name"])
    assert wrong == []


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ('a"\n', r'"a\"\n"'),
        (None, "null"),
        (True, "true"),
        (Decimal("12345678901234567890.10"), "12345678901234567890.10"),
        (date(2024, 1, 2), '"2024-01-02"'),
        (datetime(2024, 1, 2, 3, 4), '"2024-01-02T03:04:00"'),
        ([1, None], "[1,null]"),
        ({"a": [1]}, '{"a":[1]}'),
    ],
)
def test_build_json_writes_each_type(value, text):
    assert values(rm.Rows(v=[value]) >> rm.BuildJson("doc"), "doc") == [f'{{"v":{text}}}']


@pytest.mark.parametrize(
    ("members", "text"),
    [
        ("2024", '{"2024":"x"}'),
        ({'a "b"': "n + 1", "c": "'text'"}, r'{"a \"b\"":2,"c":"text"}'),
        ({"o": {"l": ["n", None, 2, {}], "e": []}}, '{"o":{"l":[1,null,2,{}],"e":[]}}'),
    ],
)
def test_build_json_follows_a_shape(members, text):
    built = rm.Rows([{"n": 1, "2024": "x"}]) >> rm.BuildJson("doc", members)
    assert values(built, "doc") == [text]
    assert types(built)["doc"] == "json"


def test_build_json_rejects_a_row_on_which_a_member_fails():
    built = rm.Rows(n=[0, 2]) >> rm.BuildJson("doc", {"half": "4 // n"})
    assert kept(built) == [(2, '{"half":2}')]


def test_two_values_for_a_key_reject_the_row():
    docs = rm.Rows(doc=['{"a": {"b": 1, "b": 2}}', '{"a": {"b": 3, "b": 3}}'])
    kept, [reject] = with_rejects(docs >> rm.ExtractJson("doc", {"b": "$.a.b"}))
    assert [row["b"] for row in kept] == ["3"]
    assert reject["reason"] == "column doc: an object has two values for the key 'b'"
