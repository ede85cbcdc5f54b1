from base64 import b64encode
from datetime import date
from pathlib import Path
from urllib.parse import unquote

import pytest
from support import write

import rowmill as rm
from rowmill.model import templates

PARAMS = {"n": 7, "on": True, "day": date(2024, 2, 29), "names": ["a", "b"], "none": None}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("${n}", 7),
        ("${names}", ["a", "b"]),
        ("${none}", None),
        ("${day}", "2024-02-29"),
        ("${n}-${on}-${names}", "7-true-a,b"),
        ("$${n} $n $ {n} ${}", "${n} $n $ {n} ${}"),
        ({"${n}": ["${on}"]}, {"7": [True]}),
    ],
)
def test_placeholders_are_filled(given, expected):
    assert templates.fill(given, PARAMS, {}) == expected


def test_a_value_is_not_filled_again():
    assert templates.fill("${a}", {"a": "${env.HOME}"}, {}) == "${env.HOME}"


@pytest.mark.parametrize("text", ["${a}", "$${a}", "$$${a}", "${", "$", "${a${b}}"])
def test_escaped_text_fills_to_itself(text):
    assert templates.fill(templates.escape(text), {}, {}) == text


def test_a_value_from_the_environment_is_noted_as_a_secret(monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    secrets = {}
    assert templates.fill("a ${env.KEY}", {}, secrets) == "a hunter2"
    assert secrets == {"hunter2": "${env.KEY}"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("${days}", "no parameter 'days'; did you mean 'day'?"),
        ("a/${none}", "the parameter none has no value to put in a/${none}"),
        ("${env.UNSET_VARIABLE}", "the environment variable UNSET_VARIABLE is not set"),
    ],
)
def test_a_placeholder_with_no_value_is_refused(given, message):
    with pytest.raises(rm.RowmillError) as caught:
        templates.fill(given, PARAMS, {})
    assert str(caught.value) == message


def run_with(step, value):
    steps = f"- rows: [{{id: 1}}]\n- {step}"
    rm.run(write("flow.yaml", f"rowmill: 1\nparams: {{p: text}}\nflow:\n{steps}"), {"p": value})


braced = pytest.mark.parametrize("value", ["{id}", "{{id}}", "}{"])


@braced
def test_pasted_braces_name_no_column_in_a_path(value):
    run_with("write_csv: ${p}/{id}${p}.csv", value)
    assert Path(f"{value}/1{value}.csv").exists()


@braced
def test_pasted_braces_name_no_column_in_a_mail(smtp, value):
    write(f"{value}.txt", "a")
    texts = "to: ['${p} <a@example.org>'], subject: '${p}', body: '{id} ${p}', attach: '${p}.txt'"
    run_with(f"send_mail: {{connection: '{smtp.url}', {texts}}}", value)
    [mail] = smtp.mails
    assert (mail.message["Subject"], mail.message["To"]) == (value, f"{value} <a@example.org>")
    assert mail.message.get_body().get_content().strip() == f"1 {value}"
    assert mail.attachments == [(f"{value}.txt", b"a")]


@braced
def test_pasted_braces_name_no_column_in_a_url_and_a_password_keeps_them(web, value):
    api = web()
    run_with(f"write_http: {api.url.replace('//', '//u:${p}@')}/{{id}}?q=${{p}}", value)
    [call] = api.requests
    assert unquote(call.target) == f"/1?q={value}"
    assert call.headers["Authorization"] == "Basic " + b64encode(f"u:{value}".encode()).decode()


def test_a_secret_is_masked_with_its_braces_doubled_too(monkeypatch):
    monkeypatch.setenv("KEY", "a{b}")
    secrets = {}
    assert secrets[templates.fill("${env.KEY}", {}, secrets).escaped] == "${env.KEY}"


def test_a_parameter_may_name_the_column_within_braces():
    run_with("write_csv: a{${p}}.csv", "id")
    assert Path("a1.csv").exists()
