import json
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from support import perform

import rowmill as rm
from rowmill.tasks import Program


def python(code, *arguments, **options):
    return Program([sys.executable, "-c", code, *arguments], **options)


def test_each_argument_arrives_as_it_is_written():
    words = ["a b", "; touch x", "$HOME", "*", "", "'\"", "zoë"]
    echo = python(
        "import json, sys; print(json.dumps(sys.argv[1:]))",
        *[*words, rm.Template("${text}"), rm.Template("${n}")],
        into="out",
    )
    assert json.loads(perform(echo, text="`x` y", n=7)["out"]) == [*words, "`x` y", "7"]


def test_it_gets_its_folder_and_environment_and_may_accept_other_codes():
    Path("work").mkdir()
    code = "import os; print(os.environ['A'], os.path.basename(os.getcwd())); exit(3)"
    task = python(
        code, folder="work", environment={"A": 1}, accept=[0, 3], into="out", exit_code_into="code"
    )
    assert perform(task) == {"out": "1 work", "code": 3}


def test_its_standard_error_reaches_the_log_without_secrets(capsys, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter22")
    task = python("import sys; exit('bad ' + sys.argv[1])", rm.Template("${env.TOKEN}"))
    with pytest.raises(rm.RunError, match=r"exited with 1: bad \$\{env.TOKEN\}"):
        rm.run(task)
    assert capsys.readouterr().err == "program: bad ${env.TOKEN}\n"


def test_a_time_out_ends_the_programs_children_too():
    child = (
        "import filelock, time; lock = filelock.FileLock('held'); lock.acquire();"
        "open('ready', 'w'); time.sleep(9999)"
    )
    parent = python("import subprocess, sys; subprocess.run(sys.argv[1:])", *python(child).command)
    for seconds in (1, 5, 25):  # Until the child has had time to start.
        with pytest.raises(rm.RunError, match="timed out"):
            rm.run(parent.timeout(seconds))
        if Path("ready").exists():
            break
    with FileLock("held", timeout=30):
        assert Path("ready").exists()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Program("ls -l"), "it should be a list"),
        (lambda: Program(["ls -l"]), "give each argument as an item"),
        (lambda: Program(["no-such-program"]), "cannot run no-such-program: No such file"),
        (lambda: python("", folder="absent"), "there is no folder absent"),
        (lambda: python("", "a\0b"), "null byte"),
        (lambda: python("import os; os.kill(os.getpid(), 9)"), "ended by signal 9"),
        (lambda: python("print('x' * 1000001)", into="out"), "over 1 MB"),
        (lambda: python("import os; os.write(1, b'\\xff')", into="out"), "not UTF-8"),
    ],
)
def test_a_failure_names_its_cause(make, cause):
    with pytest.raises(rm.RowmillError, match=cause):
        perform(make())
