from pathlib import Path

import pytest
from connectors.http.http_support import failure, outcome
from support import rows

import rowmill as rm
from rowmill.connectors.programs import CallProgram


def shell(script, **options):
    return CallProgram(["['sh', '-c']", f"'{script}'", "'sh'", "word"], **options)


def test_arguments_arrive_as_they_are_and_a_failure_rejects_its_row():
    source = rm.Rows(word=["a b; *", "bad", None])
    script = '[ "$1" = bad ] && echo no >&2 && exit 4; echo "$1$END"'
    good, bad = outcome(source >> shell(script, environment={"END": "!"}, exit_code_into="code"))
    assert good == [{"word": "a b; *", "output": "a b; *!", "code": 0}]
    assert [each["reason"] for each in bad] == [
        "sh exited with 4: no",
        "the command is empty, or a part of it is null",
    ]


def test_no_program_runs_after_one_that_fails_the_run():
    assert "exited with 1" in failure(rm.Rows(word=["a", "b"]) >> shell("touch $1; exit 1"))
    assert (Path("a").exists(), Path("b").exists()) == (True, False)


def test_it_runs_though_nothing_reads_its_rows_but_not_in_a_check_or_a_preview():
    touching = rm.Rows(word=["a"]) >> shell("touch $1")
    rm.check(touching)
    with pytest.raises(rm.CheckError, match="a preview runs no program"):
        rows(touching)
    assert not Path("a").exists()
    rm.run(touching)
    assert Path("a").exists()
