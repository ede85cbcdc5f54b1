import pytest
from support import write

import rowmill as rm

HEAD = "import rowmill as rm\n"


def defined(name, arguments=""):
    return f"@rm.flow\ndef {name}({arguments}):\n    return rm.Generate(1)\n"


@pytest.mark.parametrize(
    ("text", "path", "name"),
    [
        (defined("a"), "f.py", "a"),
        (defined("a") + "alias = a\n", "f.py", "a"),
        (defined("a") + defined("b"), "f.py:b", "b"),
        (defined("part", "rows: rm.Stream") + defined("whole"), "f.py", "whole"),
    ],
)
def test_a_python_file_gives_its_one_flow_or_the_one_named(text, path, name):
    write("f.py", HEAD + text)
    assert rm.load(path).name == name


@pytest.mark.parametrize(
    ("text", "path", "message"),
    [
        ("", "f.py", "f.py has no function marked @rm.flow or @rm.job"),
        (defined("a") + defined("b"), "f.py", "f.py has several flows; pick one: f.py:a or f.py:b"),
        (defined("daily"), "f.py:dayly", "f.py has no flow or job 'dayly'; did you mean 'daily'?"),
        ("", "ff.py", "no flow 'ff.py'; did you mean 'f.py'?"),
        ("", "ff.py:a", "no flow 'ff.py'; did you mean 'f.py'?"),
        ("", "absent/a.yaml", "no flow 'absent/a.yaml'"),
        ("", "a.csv", "a.csv is no flow: a flow's name ends in .yaml, .py, .ktr or .hpl"),
        ("", "rowmill.yaml", "rowmill.yaml is the project file, not a flow"),
        ("def (", "f.py", "f.py:2: SyntaxError: invalid syntax"),
        ("\n1 / 0", "f.py", "f.py:3: ZeroDivisionError: division by zero"),
    ],
)
def test_a_flow_that_cannot_be_loaded_says_why(text, path, message):
    write("f.py", HEAD + text)
    write("a.csv", "")
    write("rowmill.yaml", "rowmill: 1")
    with pytest.raises(rm.CheckError) as caught:
        rm.load(path)
    assert str(caught.value) == message
