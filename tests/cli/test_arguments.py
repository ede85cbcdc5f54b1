import json

import pytest
from support import write

from rowmill.cli import invoke


@pytest.fixture
def run(capsys):
    def given(kind, *arguments):
        steps = "- generate: 1\n- derive: {v: $value}\n- write_json: {path: '-', lines: true}"
        params = f"{{value: {kind}, other: {{type: text, default: x}}}}"
        write("flow.yaml", f"rowmill: 1\nparams: {params}\nflow:\n{steps}")
        return invoke(["run", "flow.yaml", "--quiet", *arguments]), *capsys.readouterr()

    return given


@pytest.mark.parametrize(
    "text", ["a b", " a ", "a=b=c", "", "007", "1,5", "03/04/2024", "-x", "'a'", "it's", "${other}"]
)
def test_text_arrives_as_given(run, text):
    code, out, _ = run("text", "-p", f"value={text}")
    assert (code, json.loads(out)["v"]) == (0, text)


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("text", ["-p", "vaule=a"], "no parameter 'vaule'; did you mean 'value'?"),
        ("text", ["-p", "value=a", "-p", "value=b"], "the parameter value is given twice"),
        ("text", ["-p", "value=a", "b"], "put double quotes around a value with spaces"),
        ("text", ["-p", "value", "=", "a"], "write -p value=VALUE"),
        ("text", ["-p", "=a"], "write -p NAME=VALUE"),
        ("text", ["value=a"], "to give a parameter by name, write -p value=a"),
        ("text", ["-p", "value=caf\udce9"], "it is not UTF-8"),
        ("text", ["-p", "'value=a'"], "use double quotes, as cmd.exe"),
        ("text", ["-p", "other='a", "b'"], "was split at a space; use double quotes"),
        ("path", ["-p", "value='a.csv'"], "use double quotes, as cmd.exe"),
        ("path", ["-p", 'value=C:\\my data"'], "leave out the last backslash"),
        ("integer", ["-p", "value="], "it should be a whole number"),
        ("integer", ["-p", "value=1.000"], "with no mark between thousands"),
        ("decimal", ["-p", "value=1,5"], "it should be a number such as 12.50"),
        ("date", ["-p", "value=03/04/2024"], "it should be a date such as 2024-12-31"),
    ],
)
def test_what_would_be_misread_is_wrong_usage(run, kind, arguments, message):
    code, out, err = run(kind, *arguments)
    assert (code, out) == (2, "")
    assert message in err
