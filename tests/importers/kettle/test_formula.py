import pytest
from kettle_files import gaps, grid, ktr, rows_of, step, through, translated, xml
from support import write

GRID = grid({"n": "Integer", "name": "String"}, ["7", "ann"], ["", ""])


def formula(name, text, kind="String", **more):
    return {"field_name": name, "formula_string": text, "value_type": kind, **more}


def test_formulas_use_those_before_them_and_a_replaced_field_keeps_its_type():
    formulas = [
        formula("half", "[N] / 2", "Number"),
        formula("label", 'IF(ISBLANK([half]); ""; UPPER([name]) & [half])'),
        formula("ignored", "[half] * 1.1", "Number", replace_field="n"),
    ]
    assert through(GRID, step("Formula", formula=formulas)) == [
        {"n": 3, "name": "ann", "half": 3.5, "label": "ANN3.5"},
        {"n": None, "name": None, "half": None, "label": None},
    ]


def test_a_simple_formula_becomes_plain_sql():
    path = ktr(GRID, step("Formula", formula=formula("big", "[n] + 1 > 5", "Boolean")))
    assert "(n + 1) > 5" in str(translated(path).content)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("BESSELJ([n]; 1)", "the function BESSELJ of a formula is not supported"),
        ("LEFT()", "LEFT does not take 0 arguments: LEFT()"),
        ("1 +", "the formula ends too soon: 1 +"),
        ("1 2", "the formula has 2 out of place: 1 2"),
    ],
)
def test_a_formula_that_cannot_be_translated_is_a_gap(text, reason):
    assert gaps(GRID, step("Formula", formula=formula("x", text))) == [reason]


def test_hop_takes_variables_and_aliases_and_may_take_null_for_na():
    formulas = [
        {"field_name": "next", "formula": "[n] ${STEP}", "value_type": 5},
        {"field_name": "strict", "formula": "[n] + 1", "value_type": 5, "set_na": True},
        {"field_name": "alias", "formula": '[name] & "!"', "replace_field": "name"},
        {"field_name": "size", "formula": "LEN([alias])", "value_type": 1},
    ]
    pipeline = {
        "order": {"hop": {"from": "grid", "to": "Formula", "enabled": True}},
        "transform": [GRID, step("Formula", formulas={"formula": formulas})],
    }
    assert rows_of(write("flow.hpl", xml("pipeline", pipeline)), "Formula", STEP="+ 2") == [
        {"n": 7, "name": "ann!", "next": 9, "strict": 8, "size": 4.0},
        {"n": None, "name": "!", "next": 2, "strict": None, "size": 1.0},
    ]
