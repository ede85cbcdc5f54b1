import subprocess
import sys

from rowmill.model import built_ins, functions

PROGRAM = """
import sys, rowmill as rm, rowmill.cli
print("rowmill.dialects" in sys.modules)
print(rm.to_arrow(rm.Rows(n=[7]) >> rm.Derive(n="java_format(n, '000')"))["n"][0])
print("rowmill.dialects.talend_strings" in sys.modules)
print(rm.to_arrow(rm.Rows(t=["ab"]) >> rm.Derive(n="java_index_of(t, 'b')"))["n"][0])
print("rowmill.dialects.talend_strings" in sys.modules)
"""
TWO_THREADS = """
import threading, time, rowmill as rm
from rowmill.model import built_ins

class Pausing(dict):
    def __setitem__(self, name, function):
        super().__setitem__(name, function)
        if name == "java_format":
            half_loaded.set()
            time.sleep(1)

half_loaded, built_ins.BUILT_IN = threading.Event(), Pausing()
threading.Thread(target=built_ins.load_for, args=["java_format"]).start()
assert half_loaded.wait(30)
print(rm.to_arrow(rm.Rows(n=[7]) >> rm.Derive(n="java_format(n, '000')"))["n"][0])
"""


def test_the_dialects_are_loaded_when_an_expression_first_calls_one():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.stdout.split() == ["False", "007", "False", "1", "True"]


def test_a_call_waits_for_a_dialect_that_another_thread_is_loading():
    done = subprocess.run([sys.executable, "-c", TWO_THREADS], capture_output=True, text=True)
    assert done.stdout == "007\n", done.stderr


def test_every_function_has_a_name_that_loads_it():
    built_ins.load_all()
    names = [name for name in (*built_ins.BUILT_IN, *functions.IN_PYTHON) if name[0] != "_"]
    assert "kettle_text" in names
    assert [name for name in names if not name.startswith(built_ins.PREFIXES)] == []
