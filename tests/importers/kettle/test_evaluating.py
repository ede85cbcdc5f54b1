import pytest
from kettle_jobs import entry, kjb, leaving, log, outcome

import rowmill as rm


def answer(*before, params=None, **settings):
    hops = "start > rows.ktr, rows.ktr > test" if before else "start > test"
    entries = entry("SIMPLE_EVAL", "test", **settings), log("yes"), log("no")
    job = kjb(*before, *entries, hops=f"{hops}, test + yes, test - no", params=params)
    rm.check(job)
    return outcome(job)


@pytest.mark.parametrize(
    ("value", "kind", "condition", "other", "said"),
    [
        ("a", "string", "equal", "a", "yes"),
        ("a", "string", "equal", "A", "no"),
        (None, "string", "equal", "", "yes"),
        (None, "string", "different", "", "yes"),
        ("it's", "string", "contains", "'", "yes"),
        ("abc", "string", "notcontains", "b", "no"),
        ("abc", "string", "startswith", "ab", "yes"),
        ("abc", "string", "notstatwith", "b", "yes"),
        ("abc", "string", "endswith", "b", "no"),
        ("abc", "string", "notendwith", "c", "no"),
        ("abc", "string", "regexp", "b", "no"),
        ("abc", "string", "regexp", r"\w+", "yes"),
        ("b", "string", "inlist", "a, b", "yes"),
        ("b", "string", "notinlist", "a,bc", "yes"),
        ("10", "number", "greater", "9", "yes"),
        (" 1.0", "number", "equal", "${ONE}", "yes"),
        ("2", "number", "smallequal", "1e0", "no"),
        ("2", "number", "between", ("1", "2"), "yes"),
        ("2", "number", "inlist", "1, 2.0", "yes"),
        ("2", "number", "notinlist", "1,2", "no"),
        ("two", "number", "different", "1", "no !"),
        ("02.01.2024", "datetime", "greater", "31.12.2023", "yes"),
        ("02.01.2024", "datetime", "between", ("03.01.2024", "04.01.2024"), "no"),
        ("yes", "boolean", "true", "", "yes"),
        ("no", "boolean", "false", "", "yes"),
    ],
)
def test_a_variable_is_compared(value, kind, condition, other, said):
    tag = {"string": "", "boolean": "boolean"}.get(kind, "number")
    settings = {"fieldtype": kind, f"success{tag}condition": condition, "mask": "dd.MM.yyyy"}
    tags = ("minvalue", "maxvalue") if condition == "between" else ("comparevalue",)
    settings |= dict(zip(tags, other if condition == "between" else [other], strict=True))
    params = {"ONE": "1"} | ({} if value is None else {"X": value})
    assert answer(params=params, valuetype="variable", variablename="${X}", **settings) == said


@pytest.mark.parametrize(("params", "said"), [({"X": ""}, "yes"), ({}, "no")])
def test_whether_a_variable_is_set(params, said):
    settings = {"valuetype": "variable", "variablename": "X", "successwhenvarset": True}
    assert answer(params=params, **settings) == said


@pytest.mark.parametrize(("lines", "said"), [("75", "yes"), ("57", "no"), ("", "no !")])
def test_a_field_is_that_of_the_first_result_row(lines, said):
    rows = leaving("rows.ktr", {"n": "Integer"}, *([each] for each in lines))
    assert answer(rows, valuetype="field", fieldname="N", comparevalue="7") == said
