"""A value from the environment reaches no message, plan or saved file."""

import traceback
from pathlib import Path

import pytest
from support import write

import rowmill as rm

SECRET = "it's hunter2 " + "x" * 70


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)


def flow(step):
    head = "rowmill: 1\nparams: {token: secret}\nflow:\n  - generate: 1\n"
    return write("flow.yaml", f"{head}  - {step}\n")


@pytest.mark.parametrize("command", ["run", "check --sql", "run --trace"])
@pytest.mark.parametrize(
    "step",
    [
        "read_csv: ${env.TOKEN}",
        "write_csv: ${token}.csv",
        "limit: ${token}",
        "select: ${env.TOKEN}",
        "log: sent ${token}",
        "abort: failed with ${token}",
        "derive: {m: $token}\n  - write_csv: a.csv",
        "derive: {m: 'cast($token as date)'}\n  - write_csv: a.csv",
        "derive: {m: $token + 1}",
        "derive: {m: $token}\n  - cast: {m: integer}\n  - write_csv: a.csv",
        "replace: {columns: n, find: '(${token}', regex: true}",
        "subflow: {flow: '${token}.yaml'}",
    ],
)
def test_a_secret_is_masked_in_all_that_is_printed(cli, command, step):
    _, out, err = cli(f"{command} {flow(step)}")
    assert "hunter2" not in out + err
    assert "unexpected" not in err


def test_the_name_of_the_variable_stands_in_its_place(cli):
    assert "sent ${env.TOKEN}" in cli(f"run {flow('log: sent ${token}')}").err


def test_a_subflow_can_be_handed_a_secret():
    write(
        "inner.yaml",
        "rowmill: 1\nparams: {key: secret}\nflow:\n  - incoming:\n  - derive: {m: $key}\n"
        "  - write_lines: {path: a.txt, column: m}\n",
    )
    rm.run(flow("subflow: {flow: inner.yaml, params: {key: '${token}'}}"))
    assert Path("a.txt").read_text() == SECRET + "\n"


class Failing(rm.PassThrough):
    def query(self, rows):
        raise ValueError(rows.context.bindings.params["token"])


def fail(value):
    raise ValueError(value)


@pytest.mark.parametrize("given", [{}, {"token": rm.Secret("also hunter2")}])
@pytest.mark.parametrize("body", [fail, lambda _: rm.Generate(1) >> Failing()])
def test_a_traceback_does_not_hold_it(body, given):
    @rm.flow
    def example(token: rm.Secret):
        return body(token)

    with pytest.raises(rm.RowmillError) as caught:
        rm.run(example, given)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_saved_file_has_only_its_name():
    @rm.flow
    def example(token: rm.Secret = "hunter2"):
        return rm.Generate(1) >> rm.Log(f"key {token}")

    rm.save(example, "a.yaml", {"token": rm.Secret(SECRET)})
    rm.save(flow("log: ${env.TOKEN}"), "b.yaml")
    head = "rowmill: 1\nparams:\n  token: secret\nflow:\n  - generate: 1\n"
    assert Path("a.yaml").read_text() == head + "  - log: key ${token}\n"
    assert Path("b.yaml").read_text() == head + "  - log: ${env.TOKEN}\n"
