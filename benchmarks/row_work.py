"""Time imported flows, a rule lookup and a Python function, each beside what it should match.

Each contender is a process of its own, timed from start to exit. They take turns, and the best
time of each counts. The exit code is 1 if outputs differ or a target is missed.
"""

import argparse
import csv
import filecmp
import random
import re
import string
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import FLIGHTS_A_COPY, ROWMILL, Measure, best, make_data, measure

HERE = Path(__file__).parent
FLIGHTS = HERE / "flights"
NATIVE = HERE.parent / "examples" / "flight_delays" / "flow.py"
IMPORTED = {"Kettle": "flight_delays.ktr", "Talend": "flight_delays_0.1.item"}
MOST_TIMES_NATIVE = 1.2
MOST_TIMES_EQUALITY = 2
PATTERNS, PAYEES = 1000, 20_000
SHAPES = (r"{} .*", r"(?i){} (inc|ltd)\.? \d+", r".*\b{}\b.*", r"(THE )?{} [A-Z]+\.? \d{{1,5}}")

Command = Callable[[Path], list[object]]
"""Given the folder for its outputs."""


def running(flow: Path, data: Path) -> Command:
    return lambda out: [*ROWMILL, "run", flow, "-p", f"data={data}", "-p", f"out={out}", "--quiet"]


def same_bytes(one: Path, other: Path, names: tuple[str, ...] = ()) -> bool:
    names = names or tuple(path.name for path in one.iterdir())
    return bool(names) and all(filecmp.cmp(one / n, other / n, shallow=False) for n in names)


def race(
    scratch: Path,
    commands: dict[str, Command],
    rounds: int,
    agree: Callable[[Path, Path], bool] = same_bytes,
) -> tuple[dict[str, float], bool]:
    """Each one's time as a multiple of the first one's, and whether all the outputs agree."""
    runs: dict[str, list[Measure]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            runs[name].append(measure(command(scratch / name), scratch / name))
    first = next(iter(commands))
    ratios = {name: best(each).seconds / best(runs[first]).seconds for name, each in runs.items()}
    same = {name: name == first or agree(scratch / first, scratch / name) for name in runs}
    print(f"{'':12}{'seconds':>9}{'/ ' + first:>12}{'peak MB':>9}  outputs")
    for name, measures in runs.items():
        seconds, peak = best(measures)
        verdict = "" if name == first else "agree" if same[name] else "DIFFER"
        print(f"{name:12}{seconds:9.2f}{ratios[name]:12.2f}{peak:9.0f}  {verdict}")
    return ratios, all(same.values())


def same_flights(one: Path, other: Path) -> bool:
    """Talend's job prints each mean with all its digits."""

    def summary(out: Path) -> list[tuple[str, int, float]]:
        with (out / "by_airline.csv").open(newline="") as file:
            rows = list(csv.reader(file))[1:]
        return [(name, int(count), round(float(mean), 2)) for name, count, mean in rows]

    names = ("flights.csv", "unknown_planes.csv")
    return same_bytes(one, other, names) and summary(one) == summary(other)


def imported(scratch: Path, copies: int, rounds: int) -> bool:
    data = make_data(scratch / "data", copies)
    commands = {"native": running(NATIVE, data)}
    for tool, name in IMPORTED.items():
        folder = scratch / f"from_{tool}"
        importing = [*ROWMILL, "import", FLIGHTS / name, "--out", folder]
        subprocess.run(importing, check=True, capture_output=True)
        commands[tool] = running(next(folder.rglob("flight_delays*.yaml")), data)
    print(f"The imported flight job on {copies * FLIGHTS_A_COPY:,} rows, best of {rounds}")
    ratios, agree = race(scratch, commands, rounds, same_flights)
    print(f"The target is at most {MOST_TIMES_NATIVE} times the native flow")
    return agree and max(ratios.values()) <= MOST_TIMES_NATIVE


def make_payments(folder: Path, count: int) -> Path:
    """Payments, rules for their payees, and the class that Python's `re` finds for each payee."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_uppercase, k=7)) for _ in range(PATTERNS + 100)]
    rules = [
        (chance.choice(SHAPES).format(w), f"class {n}") for n, w in enumerate(words[:PATTERNS])
    ]
    endings = ("INC", "Ltd.", "STORE", "ONLINE")
    payees = [f"{chance.choice(words)} {chance.choice(endings)} {n}" for n in range(PAYEES)]
    tests = [(re.compile(pattern).fullmatch, name) for pattern, name in rules]
    classes = [(each, next((n for test, n in tests if test(each)), None)) for each in payees]
    drawn = enumerate(chance.choices(payees, k=count))
    tables = {
        "rules": (("pattern", "class"), rules),
        "payees": (("payee", "class"), classes),
        "payments": (("id", "payee", "cents"), ((n, each, n % 9973) for n, each in drawn)),
    }
    folder.mkdir()
    for name, (header, rows) in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(header)
            writer.writerows(rows)
    return folder


def rules(scratch: Path, copies: int, rounds: int) -> bool:
    data = make_payments(scratch / "data", count := copies * FLIGHTS_A_COPY)
    print(f"{PATTERNS:,} patterns over {count:,} rows with {PAYEES:,} values, best of {rounds}")
    commands = {by: running(HERE / "rules" / f"by_{by}.yaml", data) for by in ("equality", "rule")}
    ratios, agree = race(scratch, commands, rounds)
    print(f"The target is at most {MOST_TIMES_EQUALITY} times the equality lookup")
    return agree and ratios["rule"] <= MOST_TIMES_EQUALITY


def function(scratch: Path, copies: int, rounds: int) -> bool:
    data = make_data(scratch / "data", copies)

    def looping(rows: str) -> Command:
        return lambda out: [sys.executable, FLIGHTS / "with_csv_module.py", rows, data, out]

    print(f"A Python function on {copies * FLIGHTS_A_COPY:,} flights, best of {rounds}")
    own = running(FLIGHTS / "row_function.py", data)
    commands = {"rowmill": own, "whole rows": lambda out: [*own(out), "-p", "whole=true"]}
    commands |= {"DictReader": looping("dicts"), "reader": looping("lists")}
    ratios, agree = race(scratch, commands, rounds)
    print("The target is that neither loop is faster, nor DictReader than with whole rows")
    return agree and ratios["reader"] >= 1 and ratios["DictReader"] >= max(1, ratios["whole rows"])


BENCHMARKS = {"imported": (imported, 15), "rules": (rules, 15), "function": (function, 6)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=BENCHMARKS)
    parser.add_argument("--copies", type=int, help=f"of {FLIGHTS_A_COPY:,} rows")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    bench, copies = BENCHMARKS[args.which]
    with tempfile.TemporaryDirectory(prefix="rowmill-bench-") as scratch:
        return 0 if bench(Path(scratch), args.copies or copies, args.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
