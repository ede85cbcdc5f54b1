import subprocess
from pathlib import Path

import pytest
from kettle_files import fields, grid, ktr, step, xml
from support import write

ONE = grid({"n": "Integer"}, ["7"])
ABSENT = step(
    "CsvInput", filename="x", separator=",", fields=fields({"name": "a", "type": "String"})
)


def greeting():
    first = step("SystemInfo", fields=fields({"name": "a", "type": "command line argument 1"}))
    return ktr(first, step("WriteToLog", logmessage="to ${who}"), params={"who": "all"})


def job(file):
    entries = [{"name": "go", "type": "SPECIAL", "start": True}]
    entries.append({"name": "it", "type": "TRANS", "filename": file})
    hop = {"from": "go", "to": "it", "enabled": True, "unconditional": True}
    return write("job.kjb", xml("job", {"entries": {"entry": entries}, "hops": {"hop": hop}}))


@pytest.mark.parametrize(
    "words",
    [
        "-file=flow.ktr -norep -param:who=a=b /tmp/x",
        "/file:flow.ktr /tmp/x /param:who=a=b /level:Basic",
        "-file flow.ktr -param who=a=b -param:who=second /tmp/x more",
    ],
)
def test_flags_are_read_in_all_of_kettle_s_forms(cli, words):
    greeting()
    code, out, _ = cli(f"pan {words}")
    assert code == 0
    assert "to a=b a=/tmp/x" in out


def test_a_parameter_that_is_empty_or_not_declared_changes_nothing(cli):
    out = cli(f"pan -file={greeting()} -param:who= -param:other=1").out
    assert "to all" in out
    assert "declares no parameter other" in out


def test_the_log_file_is_added_to_and_the_level_quietens_it(cli):
    greeting()
    for level in ("Basic", "Minimal", "Error"):
        cli(f"pan -file=flow.ktr -level={level} -logfile=logs/a.log")
    log = Path("logs/a.log").read_text()
    assert (log.count("to all"), log.count("flow ran in")) == (1, 2)


@pytest.mark.parametrize(
    ("last", "pan", "kitchen"),
    [
        (step("Dummy"), 0, 0),
        (step("Abort"), 1, 1),
        (ABSENT, 3, 1),
        (step("Unheard"), 7, 7),
    ],
)
def test_the_exit_code_is_kettle_s(cli, last, pan, kitchen):
    ktr(*([] if last["type"] == "CsvInput" else [ONE]), last)
    assert cli("pan -file=flow.ktr").code == pan
    assert cli(f"kitchen -file={job('flow.ktr')}").code == kitchen


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("kitchen", 9),
        ("pan -file", 9),
        ("pan -file=flow.ktr -param:who", 9),
        ("pan -file=absent.ktr", 7),
        ("kitchen -file=flow.ktr", 7),
        ("kitchen -norep", 7),
        ("pan -file=flow.ktr -logfile=flow.ktr/a.log", 2),
    ],
)
def test_what_cannot_start_says_why(cli, line, code):
    ktr(ONE)
    result = cli(line)
    assert (result.code, "ERROR: " in result.err) == (code, True)


def test_a_repository_of_files_is_found_by_its_name(cli, monkeypatch):
    monkeypatch.setenv("KETTLE_HOME", ".")
    listed = {"repository": {"name": "ours", "base_directory": "files"}}
    write(".kettle/repositories.xml", xml("repositories", listed))
    ktr(ONE, step("WriteToLog"), path="files/daily/load.ktr")
    assert "n=7" in cli("pan -rep=ours -user=a -pass=b -dir=/daily -trans=load").out


def test_the_stand_ins_run_with_cron_s_bare_environment(cli):
    assert cli("stand-ins pdi").code == 0
    job(str(greeting()))
    done = subprocess.run(["pdi/kitchen.sh", "-file=job.kjb", "a b"], capture_output=True, env={})
    assert (done.returncode, b"a=a b" in done.stdout) == (0, True)
    write("pdi/pan.sh", "Kettle's own")
    assert cli("stand-ins pdi").code == 2
