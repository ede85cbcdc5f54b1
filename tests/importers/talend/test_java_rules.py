"""Where Java differs from SQL and from Python. A loop in the code makes it Python."""

import math

import pytest
from talend_files import chain, fixed, kept, node, tables, through, yaml_of
from talend_maps import around, output, source, tmap

import rowmill as rm


@pytest.fixture(params=["tMap", "tJavaRow", "Python"])
def computed(request):
    """The value of an expression of `r.a` and `r.b` in each row."""

    def run(kind, code, schema, *rows):
        if request.param == "tMap":
            mapper = tmap(source("r"), output("out", {f"x:{kind}": code}))
            [found] = tables(around(mapper, r=(schema, *rows))).values()
        else:
            is_python = request.param == "Python"
            body = f"output_row.x = {code.replace('r.a', 'row1.a').replace('r.b', 'row1.b')};"
            body += " do {} while (false);" * is_python
            nodes = fixed(schema, *rows), node("tJavaRow_1", f"x:{kind}", CODE=body)
            assert ("python_rows" in yaml_of(chain(*nodes, kept(f"x:{kind}")))) == is_python
            found = through(*nodes)
        return [value for (value,) in found]

    return run


def test_rule_5_whole_numbers_truncate_and_wrap(computed):
    pairs = "a:int, b:int", (-7, 2), (2**31 - 1, 2)
    assert computed("int", "r.a / r.b", *pairs) == [-3, 2**30 - 1]
    assert computed("int", "r.a % r.b", *pairs) == [-1, 1]
    assert computed("long", "r.a * r.b", *pairs) == [-14, -2]


def test_rule_5_only_whole_numbers_cannot_be_divided_by_zero(computed):
    pairs = "a:int, b:int", (1, 0), (-1, 0)
    assert computed("double", "(double) r.a / r.b", *pairs) == [math.inf, -math.inf]
    with pytest.raises(rm.RunError, match="by zero"):
        computed("int", "r.a / r.b", *pairs)


def test_rule_6_a_tie_rounds_up_and_nan_to_zero(computed):
    rows = (2.5,), (-2.5,), (-2.6,), (["Double.NaN"],)
    assert computed("long", "Math.round(r.a)", "a:double", *rows) == [3, -2, -3, 0]


def test_rule_7_a_pattern_matches_the_whole_text(computed):
    rows = ("12",), ("a12",), ("12\n",)
    assert computed("boolean", r'r.a.matches("\\d+")', "a", *rows) == [True, False, False]


def test_rule_7_null_is_spelt_out_in_text_and_cannot_be_compared(computed):
    assert computed("String", '"x" + r.a + r.b', "a, b:Integer", (None, None)) == ["xnullnull"]
    assert computed("boolean", "r.a > 1", "a:Integer", (2,)) == [True]
    with pytest.raises(rm.RunError, match=r"NullPointerException|NoneType"):
        computed("boolean", "r.a > 1", "a:Integer", (2,), (None,))
