import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, write

import rowmill as rm
from rowmill import api
from rowmill.cli import COMMANDS, command, invoke, state

NAMES = [name for name in COMMANDS if name != "state"]


@pytest.mark.parametrize("line", ["", "--help", "-h"])
def test_help_lists_every_command(cli, line):
    code, out, err = cli(line)
    assert (code, err) == (0, "")
    assert all(re.search(rf"\b{name}  ", out) for name in NAMES)
    assert "--debug" in out


def test_the_version_is_printed(cli):
    assert re.fullmatch(r"\d+\.\d+\.\d+\n", cli("--version").out)


@pytest.mark.parametrize("name", NAMES)
def test_every_command_and_flag_is_in_the_help_and_the_docs(cli, name):
    page = (ROOT / "docs/command-line.md").read_text()
    section = page.partition(f"\n## rowmill {name}\n")[2].partition("\n## ")[0]
    if section and name in ("run", "check", "preview"):
        section += page.partition("\n## Parameters\n")[2].partition("\n## ")[0]
    parameters = inspect.signature(command(name)).parameters.values()
    flags = {"--" + p.name.replace("_", "-") for p in parameters if p.kind is p.KEYWORD_ONLY}
    flags.discard("--watcher")  # The web server gives that one; it is not parsed.
    code, out, _ = cli(f"{name} --help")
    assert section
    assert code == 0
    assert flags <= set(re.findall(r"--[a-z-]+", out))
    assert flags == set(re.findall(r"^\| .*?(--[a-z][a-z-]*)", section, re.MULTILINE))


@pytest.mark.parametrize("name", [name for name in state.app if not name.startswith("-")])
def test_every_command_on_state_is_in_the_docs_with_its_flags(name):
    page = (ROOT / "docs/command-line.md").read_text()
    [row] = re.findall(rf"^\| `{name} STATE.*", page, re.MULTILINE)
    parameters = inspect.signature(getattr(state, name)).parameters.values()
    flags = {f"--{p.name}" for p in parameters if p.kind is p.KEYWORD_ONLY}
    assert flags - {"--env"} == set(re.findall(r"--[a-z]+", row))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rnu", 'Unknown command "rnu"'),
        ("run", "FILE requires an argument.\n  rowmill run --help shows the usage"),
        ("run a.yaml 1 --fast", "Unknown option: --fast"),
        ("run a.yaml 1 --version", "Unknown option: --version"),
        ("run a.yaml", "the parameter n needs a value, as in -p n=..."),
        ("run a.yaml x", "the parameter n cannot be 'x'"),
        ("run a.yaml 1 2", "too many arguments; the parameters are: n"),
        ("run a.yaml 1 -p n=2", "the parameter n is given twice"),
        ("run a.yaml -p n", "write -p n=VALUE"),
        ("run a.yaml 1 -p m=2", "no parameter 'm'; choose from n"),
        ("run a.yaml 1 --env live", "there is no rowmill.yaml"),
        ("run a.yaml 1 --memory lots", "write the memory limit like 500MB"),
        ("run a.yaml 1 --quiet --trace", "--quiet would hide what --trace counts"),
        ("check", "name at least one flow"),
        ("check a.yaml", "the parameter n needs a value"),
        ("check a.yaml a.yaml -p n=1 -p m=2", "no parameter 'm'"),
        ("preview a.yaml 1 --limit x", "--limit"),
        ("preview a.yaml 1 --limit -1", "--limit cannot be negative"),
        ("preview a.csv --step a", "a.csv is no flow, so it takes no --step"),
        ("schema a.csv --sheet a", "no option 'sheet'"),
        ("steps filtre", "no step 'filtre'; did you mean 'filter'"),
        ("steps --json-schema step", "--json-schema"),
    ],
)
def test_wrong_usage_exits_with_2_and_a_plain_message(cli, line, message):
    write("a.yaml", "rowmill: 1\nparams: {n: integer}\nflow:\n  - generate: ${n}\n")
    write("a.csv", "n\n1\n")
    code, out, err = cli(line)
    assert (code, out) == (2, "")
    assert err.splitlines()[-1].startswith(("error: ", "  "))
    assert message in err


@pytest.mark.parametrize(
    "line", ["run a.yaml", "check a.py", "preview a.yaml", "preview a.csv", "schema a.csv"]
)
def test_a_missing_file_exits_with_1(cli, line):
    code, out, err = cli(line)
    assert (code, out) == (1, "")
    assert re.fullmatch(r"error: no (flow|file) 'a\.\w+'\n", err)


def test_only_debug_lets_a_traceback_through(cli, monkeypatch):
    with pytest.raises(rm.CheckError):
        invoke(["run", "--debug", "absent.yaml"])
    monkeypatch.setattr(api, "load", lambda _: 1 / 0)
    assert cli("run a.yaml") == (
        1,
        "",
        "error: unexpected ZeroDivisionError: division by zero\n  --debug shows where\n",
    )


def test_a_small_flow_imports_nothing_that_it_does_not_use():
    Path("a.csv").write_text("n\n1\n")
    Path("a.yaml").write_text(
        "rowmill: 1\nflow: [read_csv: a.csv, filter: n > 0, write_csv: b.csv]\n"
    )
    command = [sys.executable, "-X", "importtime", "-m", "rowmill", "run", "a.yaml"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "rowmill.connectors.csv_parsing" in imported
    unused = [
        "rowmill.connectors.databases",
        "rowmill.feeds.source",
        "rowmill.jobs.checking",
        "pandas",
    ]
    assert [each for each in unused if each in imported] == []
