from datetime import datetime
from pathlib import Path

import pytest
from kettle_files import grid, ktr
from support import write
from talend_files import chain, fixed, item, kept, node, run, yaml_of

import rowmill as rm

READINGS = {
    "bare": (" a\\tb ${x}", " a\\tb ${x}"),
    "quoted": (r'"C:\\temp\t\"x\""', 'C:\\temp\t"x"'),
    "word": ("null", "null"),
    "digits": ("007", "007"),
    "whole:Integer": ("-12", -12),
    "spaced:Integer": (" 12", None),
    "huge:Integer": ("3000000000", None),
    "large:Long": ("3000000000", 3_000_000_000),
    "none:Integer": ("null", None),
    "blank:Double": ("", None),
    "real:Double": ("2.5d", 2.5),
    "tiny:Double": ("1e-30", 1e-30),
    "exact:BigDecimal": ("1.50", "1.50"),
    "wrong:BigDecimal": ("1,50", None),
    "yes:Boolean": ("TRUE", True),
    "no:Boolean": ("yes", False),
    "letter:Character": ("'xy'", "x"),
    "moment:Date": ("2024-02-29 13:05:00", datetime(2024, 2, 29, 13, 5)),
    "masked:Date": ("dd/MM/yyyy;31/12/2024", datetime(2024, 12, 31)),
    "short:Date": ("2024-02-29", None),
}
CONTEXTS = {"Dev": {"dir": "dev", "n:Integer": 1}, "Prod": {"dir": "prod", "n:Integer": 2}}


def showing(code, **options):
    """A job that keeps the value of some Java."""
    return item(chain(fixed("seen", [[code]]), kept("seen")), **options)


def seen(path, env=None):
    return rm.run(path, env=env).tables["tHashOutput_1"]["seen"][0].as_py()


def previewed(cli, flags):
    return cli(f"preview job_0.1.item --step tFixedFlowInput_1 --json {flags}")


def putting(code):
    return node("tSetGlobalVar_1", VARIABLES=[{"KEY": '"seen"', "VALUE": code}])


def test_values_are_read_as_talend_reads_their_types():
    names = {key: key.partition(":")[0] for key in READINGS}
    copies = [{"KEY": f'"got_{name}"', "VALUE": f"context.{name}"} for name in names.values()]
    context = {key: text for key, (text, _) in READINGS.items()}
    got = run(node("tSetGlobalVar_1", VARIABLES=copies), contexts={"Default": context}).variables
    assert {k: got[f"got_{n}"] for k, n in names.items()} == {
        k: v for k, (_, v) in READINGS.items()
    }


def test_a_password_comes_from_the_environment_and_only_if_it_is_used(monkeypatch):
    secrets = {"key:Password": "hunter2", "api_token": "hunter3", "url": "ftp://a:hunter4@b/"}
    contexts = {"Default": secrets | {"blank:Password": ""}}
    text = yaml_of(putting("context.key + context.url + context.blank"), contexts=contexts)
    assert "hunter" not in text
    assert "API_TOKEN" not in text
    monkeypatch.setenv("KEY", "k")
    monkeypatch.setenv("URL", "u")
    assert rm.run("job_0.1.item").variables["seen"] == "ku"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "Dev dev 1"),
        ("--context=Prod", "Prod prod 2"),
        (
            r"--context Prod --context_param dir=x --context_param dir=a=b\\c\tx",
            r"Prod a=b\\c\tx 2",
        ),
        ("--context_param n=5 -p dir=p --context_param dir=c", "Dev p 5"),
    ],
)
def test_rule_15_a_context_is_picked_and_a_context_param_overrides_it(cli, flags, expected):
    showing('contextStr + " " + context.dir + " " + context.n', contexts=CONTEXTS)
    assert previewed(cli, flags).out == f'{{"seen":"{expected}"}}\n'


def test_rule_15_an_unknown_context_a_stray_name_and_a_bad_number_only_warn(cli):
    showing('context.dir + " " + context.n', contexts=CONTEXTS)
    flags = "--context Prd --context_param n=x --context_param dri=a"
    assert previewed(cli, flags).out == '{"seen":"null null"}\n'
    for command in ("run", "check"):
        code, _, err = cli(f"{command} job_0.1.item {flags}")
        assert (code, err.count("warning: ")) == (0, 3)
        assert "'Prod'" in err


def test_talends_flags_are_refused_where_they_would_do_nothing(cli):
    showing('"a"')
    assert "write --context_param dir=VALUE" in cli("run job_0.1.item --context_param dir").err
    assert "use --env" in cli(f"run {ktr(grid({'n': 'Integer'}, ['7']))} --context Prod").err


def test_a_password_on_the_command_line_stays_out_of_the_history(cli):
    showing("context.key", contexts={"Default": {"key:Password": "old"}})
    assert cli("run job_0.1.item --context_param key=hunter2").code == 0
    assert "hunter2" not in cli("runs --json").out
    assert "job" in cli("runs --json").out


def test_contexts_become_environments_in_which_no_job_gets_anothers_value(cli):
    code = 'context.dir + " " + context.n'
    showing(code, contexts=CONTEXTS, path="old/a_0.1.item")
    other = {"Dev": {"dir": "mine", "n:Integer": 1}, "Prod": {"dir": "mine", "n:Integer": 2}}
    showing(code, contexts=other, path="old/b_0.1.item")
    cli("import old --out new")
    project = Path("new/rowmill.yaml").read_text()
    assert "params: {n: 2}" in project
    showing(code, contexts={"Test": {"dir": "c", "n:Double": 3.5}}, path="later/c_0.1.item")
    cli("import later --out new")
    found = {job: [seen(f"new/{job}.yaml", env) for env in (None, "Prod", "Test")] for job in "abc"}
    assert found == {
        "a": ["dev 1", "prod 2", "dev 1"],
        "b": ["mine 1", "mine 2", "mine 1"],
        "c": ["c 3.5"] * 3,
    }


def test_a_context_group_is_defined_once_and_edits_to_it_outlive_another_import(cli):
    for name in "ab":
        path = showing("context.dir", contexts=CONTEXTS, path=f"old/{name}_0.1.item")
        write(path, path.read_text().replace('name="dir"', 'name="dir" repositoryContextId="_g"'))
    cli("import old --out new")
    project = Path("new/rowmill.yaml")
    write(project, project.read_text().replace("dir: dev", "dir: edited"))
    assert cli("import old --out new").code == 0
    assert [seen("new/a.yaml"), seen("new/b.yaml", "Dev")] == ["edited", "edited"]
    assert seen("new/b.yaml", "Prod") == "prod"


def test_a_connection_may_take_its_password_from_the_context_but_not_from_the_project(cli):
    login = {"HOST": '"db"', "DBNAME": '"shop"', "USER": '"etl"', "PASS": "context.key"}
    source = node("tMysqlInput_1", "a", QUERY='"select 1"', **login)
    item(chain(source, kept("a")), contexts={"Dev": {"key:Password": ""}, "Prod": {"key": "x"}})
    cli("import . --out new")
    assert cli("check new/rowmill.yaml --env Prod").code == 0
    project = Path("new/rowmill.yaml")
    write(project, project.read_text().replace("${env.KEY}", "hunter2"))
    assert "must come from the environment" in cli("check new/rowmill.yaml").err


def test_one_name_for_different_passwords_is_warned_of(cli):
    for name in "ab":
        showing("context.token", contexts={"Default": {"token": name}}, path=f"{name}_0.1.item")
    assert "warning: TOKEN had different values in a, b" in cli("import . --out new").err
