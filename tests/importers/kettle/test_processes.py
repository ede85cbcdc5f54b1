import json
from pathlib import Path

import pytest
from kettle_files import grid, ktr, step

import rowmill as rm
from rowmill.files.yaml_writing import text_of
from rowmill.importers.kettle.library import Library

NAMES = {"resultfieldname": "out", "errorfieldname": "err", "exitvaluefieldname": "exit"}


def results(*command, **settings):
    """A preview runs no program, so the rows are written."""
    columns = dict.fromkeys("abc"[: len(command)], "String")
    path = ktr(grid(columns, command), step("ExecProcess", processfield="a", **NAMES, **settings))
    content = Library().translate(path).result.content
    content["flow"].append({"write_json": "out.json"})
    Path("flow.yaml").write_text(text_of(content))
    rm.run("flow.yaml")
    [row] = json.loads(Path("out.json").read_text())
    return row["out"], row["err"], row["exit"]


def test_a_command_line_is_split_at_spaces_whatever_its_quotes():
    assert results("echo  'a   b'") == ("'a b'", None, 0)


@pytest.mark.parametrize(("delimiter", "joined"), [("", "ab"), (";", "a;;b")])
def test_lines_are_joined_by_the_delimiter(delimiter, joined):
    arguments = {"argumentField": [{"argumentFieldName": name} for name in "bc"]}
    script = r"printf '\na\n\nb\n'; echo oh >&2; exit 3"
    settings = {"argumentsInFields": True, "argumentFields": arguments}
    found = results("sh", "-c", script, outputlinedelimiter=delimiter, **settings)
    assert found == (joined, "oh", 3)


def test_a_program_that_cannot_start_has_exit_code_1():
    out, err, code = results("./absent")
    assert (out, code) == (None, 1)
    assert "cannot run ./absent" in err


def test_it_fails_if_told_to():
    with pytest.raises(rm.RunError, match="false exited with 1"):
        results("false", failwhennotsuccess=True)
