import math
from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.model import code


def test_a_file_runs_once_and_again_when_it_is_edited():
    path = write("own.py", "value = [1]")
    assert code.find("own.py:value") is code.find("own.py:value")
    write(path, "value = [2]")
    assert code.find("own.py:value") == [2]
    assert list(Path().iterdir()) == [path]


def test_a_file_imports_the_modules_beside_it():
    write("flows/beside_the_flow.py", "value = 1")
    write("flows/own.py", "from beside_the_flow import value")
    with code.beside(Path("flows/flow.yaml")):
        assert code.find("own.py:value") == 1


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("clean", "write 'clean' as file.py:name or package.module:name"),
        ("own.py:claen", "own.py has no function 'claen'; did you mean 'clean'?"),
        ("absent.py:a", "no file 'absent.py'"),
        ("absent_module:a", "No module named 'absent_module'"),
    ],
)
def test_a_wrong_reference_is_explained(reference, message):
    write("own.py", "def clean(): pass")
    with pytest.raises(rm.CheckError) as caught:
        code.find(reference)
    assert str(caught.value) == message


def test_a_function_is_named_by_its_module_if_installed_and_else_by_its_file():
    write("lib/own.py", "def clean(): pass")
    assert code.reference_to(math.sqrt, Path()) == "math:sqrt"
    assert code.reference_to(code.find("lib/own.py:clean"), Path("flows")) == "../lib/own.py:clean"
