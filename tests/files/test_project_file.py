from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.testing import Trial

PROJECT = """\
rowmill: 1
params:
  root: data
  today: ${root}/today
  out: out
files:
  orders:
    path: ${today}/orders.txt
    delimiter: ";"
    columns: {id: text}
  report: {path: "${out}/report.csv", delimiter: "|"}
connections:
  db: {url: "postgresql://live/shop", user: etl, password: "${env.SHOP_PASSWORD}"}
environments:
  empty:
  test:
    params: {root: samples, out: out/test}
    files:
      report: {delimiter: ":"}
    connections:
      db: {url: "postgresql://test/shop"}
"""
FLOW = "rowmill: 1\nparams: {out: path}\nflow:\n  - read: orders\n  - write: report\n"


@pytest.fixture(autouse=True)
def project():
    write("shop/rowmill.yaml", PROJECT)
    write("shop/data/today/orders.txt", "id;n\n7;1\n")
    write("shop/samples/today/orders.txt", "id;n\n8;2\n")
    write("shop/flows/copy.yaml", FLOW)


@pytest.mark.parametrize(
    ("env", "params", "path", "text"),
    [
        (None, {}, "shop/out/report.csv", "id|n\n7|1\n"),
        ("empty", {}, "shop/out/report.csv", "id|n\n7|1\n"),
        ("test", {}, "shop/out/test/report.csv", "id:n\n8:2\n"),
        ("test", {"out": "here"}, "here/report.csv", "id:n\n8:2\n"),
    ],
)
def test_an_environment_changes_the_project_option_by_option(env, params, path, text):
    rm.run("shop/flows/copy.yaml", params, env=env)
    assert Path(path).read_text() == text


@pytest.mark.parametrize(
    ("folder", "flow"), [("shop", "flows/copy.yaml"), ("shop/flows", "copy.yaml")]
)
def test_paths_of_the_project_do_not_depend_on_the_working_folder(folder, flow, monkeypatch):
    report = Path("shop/out/report.csv").resolve()
    monkeypatch.chdir(folder)
    rm.run(flow)
    assert report.read_text() == "id|n\n7|1\n"


def test_streams_use_the_project_above_the_working_folder(monkeypatch):
    monkeypatch.chdir("shop/flows")
    assert rm.to_arrow(rm.Read("orders")).to_pylist() == [{"id": "7", "n": 1}]


def test_a_path_made_from_another_is_not_joined_to_the_project_twice():
    write(
        "shop/flows/b.yaml",
        "rowmill: 1\nparams: {root: path, today: path}\nflow:\n  - read: ${today}/orders.txt\n",
    )
    assert Trial("shop/flows/b.yaml")["read"] == [{"id": 7, "n": 1}]


@pytest.mark.parametrize(
    ("env", "url"), [(None, "postgresql://live/shop"), ("test", "postgresql://test/shop")]
)
def test_a_connection_parameter_gets_the_connection_of_its_name(env, url, monkeypatch):
    monkeypatch.chdir("shop")
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2")
    seen = []

    @rm.flow
    def example(db: rm.Connection):
        seen.append(db)
        return rm.Generate(1)

    rm.check(example, env=env)
    assert (seen[0].url, seen[0].user) == (url, "etl")
    assert seen[0].password.get_secret_value() == "hunter2"
    assert "hunter2" not in repr(seen)
    with pytest.raises(rm.ParamError, match="no connection 'dbs'; did you mean 'db'"):
        rm.check(example, {"db": "dbs"})


def test_an_unknown_environment_is_refused():
    with pytest.raises(rm.ParamError, match="no environment 'tset'; did you mean 'test'"):
        rm.check("shop/flows/copy.yaml", env="tset")
    with pytest.raises(rm.ParamError, match=r"no rowmill\.yaml to define the environment 'a'"):
        rm.check(rm.Generate(1), env="a")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file: {}", "shop/rowmill.yaml:2: no option 'file'; did you mean 'files'?"),
        ("environments:\n  a:\n    param: {}", "shop/rowmill.yaml:4: no option 'param'; did you"),
        ("connections:\n  a: {usr: b}", "shop/rowmill.yaml:3: no option 'usr'; did you mean"),
        ("connections:\n  a: {password: hunter2}", "shop/rowmill.yaml:3: a password must come"),
        ("connections:\n  a: {password: [hunter2]}", "shop/rowmill.yaml:3: a password must come"),
        ("connections:\n  a: {url: 'x://a:hunter2@b'}", "shop/rowmill.yaml:3: a password must"),
        ("connections:\n  a: {url: 'x://b?password=hunter2'}", "shop/rowmill.yaml:3: a password"),
        ("params: {out: '${out}'}", "the parameter out is defined by itself"),
        ("params: {out: a}\nfiles: {order: {}}", "no file definition 'orders'; did you mean"),
        (
            "params: {out: a}\nfiles:\n  orders: {path: a.csv, delimter: x}",
            "in the definition at shop/rowmill.yaml:4: no option 'delimter'; did you mean",
        ),
    ],
)
def test_a_wrong_project_file_is_refused(text, message):
    write("shop/rowmill.yaml", f"rowmill: 1\n{text}\n")
    with pytest.raises(rm.CheckError) as caught:
        rm.check("shop/flows/copy.yaml")
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)
