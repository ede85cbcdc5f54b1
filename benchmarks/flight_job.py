"""Time the flight job beside its peers, or at ten times the size under a memory limit.

Each contender is a process of its own, timed from start to exit. They take turns, and the best
time of each counts. The exit code is 1 if outputs differ or a target is missed.
"""

import argparse
import csv
import filecmp
import sys
import tempfile
from functools import partial
from pathlib import Path

from measuring import FLIGHTS_A_COPY, ROWMILL, Measure, best, make_data, measure

HERE = Path(__file__).parent
FLOW = HERE.parent / "examples" / "flight_delays" / "flow.py"
LEAST_TIMES_ROWMILL = {"duckdb": 1.0, "polars": 0.9, "duckle": 2.5, "petl": 10}
"""How long each peer must take. Within a tenth is level, since runs differ by that much."""
MOST_MB = 600
MEMORY_LIMIT_MB = 500
MOST_GROWTH = 12


def command(contender: str, data: Path, out: Path, environments: Path = Path()) -> list[object]:
    if contender == "rowmill":
        return [*ROWMILL, "run", FLOW, data, out, "--quiet"]
    python = environments.absolute() / contender / "bin" / "python"
    return [python, HERE / "flights" / f"with_{contender}.py", data, out]


def summary(out: Path) -> list[tuple[str, int, float]]:
    with (out / "by_airline.csv").open(newline="") as file:
        return [(name, int(n), float(mean)) for name, n, mean in list(csv.reader(file))[1:]]


def agree(one: Path, other: Path) -> bool:
    names = ("flights.csv", "unknown_planes.csv")
    same = all(filecmp.cmp(one / name, other / name, shallow=False) for name in names)
    return same and summary(one) == summary(other)


def against_peers(scratch: Path, copies: int, rounds: int, environments: Path) -> bool:
    data = make_data(scratch / "data", copies)
    runs: dict[str, list[Measure]] = {name: [] for name in ("rowmill", *LEAST_TIMES_ROWMILL)}
    for turn in range(rounds):
        for name, measures in runs.items():
            if name != "petl" or not turn:  # petl takes too long to repeat.
                out = scratch / name
                measures.append(measure(command(name, data, out, environments), out))
    seconds = {name: best(measures).seconds for name, measures in runs.items()}
    same = {name: agree(scratch / "rowmill", scratch / name) for name in runs}
    print(f"The flight job on {copies * FLIGHTS_A_COPY:,} rows, best of {rounds}")
    print(f"{'':10}{'seconds':>9}{'/ rowmill':>11}{'target':>8}{'peak MB':>9}  outputs")
    for name, measures in runs.items():
        peak, ratio = best(measures).peak_mb, seconds[name] / seconds["rowmill"]
        verdict = "" if name == "rowmill" else "agree" if same[name] else "DIFFER"
        target = LEAST_TIMES_ROWMILL.get(name, "")
        print(f"{name:10}{seconds[name]:9.2f}{ratio:11.2f}{target:8}{peak:9.0f}  {verdict}")
    missed = [n for n, t in LEAST_TIMES_ROWMILL.items() if seconds[n] < t * seconds["rowmill"]]
    missed += [f"under {MOST_MB} MB"] if best(runs["rowmill"]).peak_mb >= MOST_MB else []
    print(f"MISSED: {', '.join(missed)}" if missed else "every target is met")
    return all(same.values()) and not missed


def at_scale(scratch: Path, copies: int, rounds: int) -> bool:
    print(f"The flight job with --memory {MEMORY_LIMIT_MB}MB, best of {rounds}")
    print(f"{'rows':>12}{'seconds':>9}{'peak MB':>9}")
    results, summaries = [], []
    for size in (copies, copies * 10):
        data, out = make_data(scratch / f"data_{size}", size), scratch / "out"
        arguments = [*command("rowmill", data, out), "--memory", f"{MEMORY_LIMIT_MB}MB"]
        results.append(best([measure(arguments, out) for _ in range(rounds)]))
        summaries.append(summary(out))
        print(f"{size * FLIGHTS_A_COPY:12,}{results[-1].seconds:9.2f}{results[-1].peak_mb:9.0f}")
    growth = results[1].seconds / results[0].seconds
    right = [(name, n * 10, mean) for name, n, mean in summaries[0]] == summaries[1]
    verdict = "agree" if right else "DIFFER"
    print(f"ten times the rows take {growth:.1f} times as long; the totals {verdict}")
    return right and growth <= MOST_GROWTH and results[1].peak_mb <= MEMORY_LIMIT_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=["peers", "scale"])
    parser.add_argument("--copies", type=int, default=15)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--environments", type=Path, default=Path(".services"), help="has one for each peer"
    )
    args = parser.parse_args()
    peers = partial(against_peers, environments=args.environments)
    with tempfile.TemporaryDirectory(prefix="rowmill-bench-") as scratch:
        bench = peers if args.which == "peers" else at_scale
        return 0 if bench(Path(scratch), args.copies, args.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
