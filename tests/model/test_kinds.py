"""Each runs in a new Python, as the tests have imported every step."""

import subprocess
import sys

import pytest
from support import write

from rowmill.jobs.task import TASKS
from rowmill.model.step import STEPS

START = """
import sys
import rowmill as rm
from rowmill.jobs.task import TASKS
from rowmill.model.step import STEPS
"""


def printed(code):
    done = subprocess.run([sys.executable, "-c", START + code], capture_output=True, text=True)
    return done.stdout.strip() or done.stderr.splitlines()[-1]


def test_a_flow_imports_only_its_own_steps():
    write("a.yaml", "rowmill: 1\nflow:\n  - generate: 3\n  - unpivot: [n]\n  - write_csv: a.csv\n")
    loaded = "print([f'rowmill.steps.{e}' in sys.modules for e in ('reshape', 'rules')])"
    assert printed(f"rm.run(rm.load('a.yaml')); {loaded}") == "[True, False]"


def test_all_steps_and_tasks_are_there_when_they_are_listed():
    own = [kind for kind, cls in STEPS.items() if cls.__module__.startswith("rowmill.")]
    assert printed("print([*STEPS], [*TASKS])") == f"{own} {[*TASKS]}"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("STEPS['no_such']", "KeyError: 'no_such'"),
        ("@rm.step\nclass RuleLookup(rm.Transform):\n  def query(self, rows): ...", "already"),
    ],
)
def test_a_kind_is_known_or_not_before_its_module_is_imported(code, message):
    assert message in printed(code)


def test_a_flow_file_does_not_hide_a_module_that_its_steps_import():
    steps = "rm.Generate(1) >> rm.WriteXml('a.xml')"
    write("flows/xml.py", f"import rowmill as rm\n@rm.flow\ndef one():\n    return {steps}\n")
    assert "<n>1</n>" in printed("rm.run(rm.load('flows/xml.py')); print(open('a.xml').read())")
