"""Random Java gives the same values through rowmill as on a JDK, and throws in the same rows.

It needs JDK 17, since later ones print some floats with fewer digits.
To try other draws: JAVA_SEED=2 pytest tests/importers/java/test_against_a_jdk.py
"""

import base64
import math
import os
import subprocess
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import unquote_plus

from java_draws import ROWS, Draws, literal
from java_expressions import THROWS, RowScope, computed, table
from servers.processes import program

from rowmill.model import session

SEED = int(os.environ.get("JAVA_SEED", "1"))
OPERATORS, NESTED_CALLS, MASKS = 80, 10, 10
CORNERS = [
    "Math.min(Float.NaN, row1.aFloat)",
    '"a".startsWith(row1.numeral, -1)',
    '"a".replaceFirst("b", row1.aString)',
    'new DecimalFormat("#").format(2e23 + row1.small)',
    'new DecimalFormat("0.0E0").format(5e-324)',
]
"""Few seeds draw these."""
_READ = {
    **dict.fromkeys(("Byte", "Short", "Integer", "Long"), int),
    **dict.fromkeys(("Float", "Double"), float.fromhex),
    "Boolean": "true".__eq__,
    "Date": lambda text: datetime(1970, 1, 1) + timedelta(milliseconds=int(text)),
    "byte[]": base64.b64decode,
    "String[]": lambda text: [unquote_plus(each) for each in text.split(",")[:-1]],
}


def on_a_jdk(bodies, columns):
    """For each body, which returns a value: its class and that value in each row."""
    kinds, methods = RowScope(list(columns)).types, []
    for row in range(ROWS):
        cells = zip(kinds.items(), columns.values(), strict=True)
        sets = (f"row.{name} = {literal(each[row], kind.kind)};" for (name, kind), each in cells)
        methods.append(f"Row row = new Row(); {' '.join(sets)} rows.add(row);")
    methods += [f"answer(row1 -> {{ {body} }});" for body in bodies]
    source = Path(__file__).with_name("Answers.java").read_text("utf-8")
    for place, lines in {
        "FIELDS": [f"{each};" for each in columns],
        "METHODS": [f"static void m{n}() {{ {code} }}" for n, code in enumerate(methods)],
        "CALLS": [f"m{n}();" for n in range(len(methods))],
    }.items():
        source = source.replace(f"/*{place}*/", "\n".join(lines))
    Path("Answers.java").write_text(source, "utf-8")
    command = [program("java"), "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "Answers.java"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stderr
    return [[_answer(each) for each in line.split("\t")] for line in ended.stdout.splitlines()]


def _answer(shown):
    kind, _, text = shown.partition(" ")
    if kind in ("!", "null"):
        return None, THROWS if kind == "!" else None
    return kind, _READ.get(kind, unquote_plus)(text)


def agree(ours, theirs, *, is_inexact=False):
    are_floats = isinstance(ours, float) and isinstance(theirs, float)
    is_close = are_floats and is_inexact and math.isclose(ours, theirs, rel_tol=1e-15)
    return is_close or repr(ours) == repr(theirs)


def differences(draws):
    bodies = [f"return shown({each.code});" for each in draws.cases]
    batch, types = table(draws.columns)
    found = []
    for case, answers in zip(draws.cases, on_a_jdk(bodies, draws.columns), strict=True):
        values = computed(case.value.sql, batch, types)
        for row, ours, (kind, theirs) in zip(batch.to_pylist(), values, answers, strict=True):
            if kind not in (None, case.value.kind) or not agree(
                ours, theirs, is_inexact=case.is_inexact
            ):
                read = {name: cell for name, cell in row.items() if f"row1.{name}" in case.code}
                found.append(
                    f"{case.code} for {read}: {ours!r}, not {kind} {theirs!r}, by {case.value.sql}"
                )
                break
    return found


def drawn(seed):
    draws = Draws(seed)
    draws.cases += map(draws.of, CORNERS)
    for _ in range(MASKS):
        draws.mask()
    for _ in range(OPERATORS):
        draws.operator()
    draws.nests, untried = False, draws.to_compare()
    for _ in range(20):
        untried = [each for each in untried if not draws.call(each)]
    assert not untried, f"give the arguments of these their SHAPES: {untried}"
    draws.nests = True
    for each in draws.to_compare()[:NESTED_CALLS]:
        draws.call(each)
    return draws


def test_expressions_give_what_a_jdk_gives(monkeypatch):
    monkeypatch.setattr(session, "own_zone", lambda: "UTC")
    assert differences(drawn(SEED)) == []
