"""Two of Hop's tests read what other pipelines leave in the temporary folder.

Those pipelines are not among the public files, so ones like them run first. `.ci/run` has the rest.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from kettle_files import fields, grid, ktr, step
from support import SHARED, needs_shared

import rowmill as rm

COLORS = {"White": "0xFFFFFF", "Black": "0x000000"}
MORE_COLORS = {"Red": "0xFF0000", "Green": "0x00FF00", "Blue": "0X0000FF"}


def write_colors():
    lines = [(n, *pair) for n, each in (("1", COLORS), ("2", MORE_COLORS)) for pair in each.items()]
    targets = [
        {"field_name": "code", "key_value": key, "target_name": key, "target_type": "String"}
        for key in COLORS | MORE_COLORS
    ]
    turn = step(
        "Denormaliser", key_field="key", group=fields({"name": "id"}), fields=fields(*targets)
    )
    file = {"name": "0021/colors", "extention": "csv"}
    output = step("TextFileOutput", separator=",", header=False, format="UNIX", file=file)
    rm.run(ktr(grid({"id": "Integer", "key": "String", "code": "String"}, *lines), turn, output))


def write_xml():
    lines = [
        (w, d * 3, f"{d * 3}.{d * 2}") for w, d in zip(["One", "Two", "Three"], "123", strict=True)
    ]
    rows = grid({"one": "String", "two": "Integer", "three": "Number"}, *lines)
    names = {"xml_main_element": "Rows", "xml_repeat_element": "Row"}
    file = {"name": "xml-output-file", "extention": "xml"}
    rm.run(ktr(rows, step("XMLOutput", file=file, **names)))


@needs_shared
def test_hop_s_tests_of_written_files_pass():
    write_colors()
    write_xml()
    folder = SHARED / "corpus/hop/transforms/metadata/unit-test"
    tests = [*folder.glob("0021-*"), *folder.glob("0094-*")]
    own = {"TMPDIR": str(Path.cwd()), "ROWMILL": shlex.join([sys.executable, "-m", "rowmill"])}
    command = [sys.executable, SHARED / "acceptance/check_hop", *tests]
    done = subprocess.run(command, env=os.environ | own, capture_output=True, text=True)
    assert done.stdout == "2 passed, 0 failed\n"
