"""Time rows out of PostgreSQL and into it, beside psql's \\copy.

The server is started here, with its default settings. The contenders run in pairs, one right after
the other, and the pair with the median ratio counts: a shared machine's speed drifts by more than
they differ. The exit code is 1 if results differ or a target is missed.
"""

import argparse
import filecmp
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measuring import FLIGHTS_A_COPY, ROWMILL, Measure, make_data, measure

FLOWS = Path(__file__).parent / "postgres"
MOST_TIMES_PSQL = 1.5
MOST_MB = 1000
COLUMNS = """
    year integer, month integer, day integer, dep_time integer, sched_dep_time integer,
    dep_delay integer, arr_time integer, sched_arr_time integer, arr_delay integer, carrier text,
    flight integer, tailnum text, origin text, dest text, air_time integer, distance integer,
    hour integer, minute integer, time_hour timestamptz
"""
DIFFERENCES = """
    select count(*) from
    ((table flights except all table loaded) union all (table loaded except all table flights)) q
"""
PARQUET_AS_CSV = """
import duckdb, sys
duckdb.sql("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
duckdb.read_parquet(sys.argv[1]).write_csv(sys.argv[2], header=False)
"""


@contextmanager
def postgres() -> Iterator[str]:
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    control = shutil.which("pg_ctl", path=os.pathsep.join(folders))
    if not control:
        sys.exit("PostgreSQL is not installed; run `make services`")
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="rowmill-bench-") as folder:

        def pg_ctl(*arguments: str) -> None:
            command = [control, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        pg_ctl("initdb", "-o", "-U postgres -A trust -E UTF8 --no-locale")
        pg_ctl("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -c timezone=UTC")
        try:
            yield f"postgresql://postgres@127.0.0.1:{port}/postgres"
        finally:
            pg_ctl("stop", "-m", "immediate")


def psql(url: str, *commands: str) -> list[str]:
    return ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", url, *(f"--command={c}" for c in commands)]


def ask(url: str, *commands: str) -> str:
    return subprocess.check_output(psql(url, *commands), text=True).strip()


def copy_in(table: str, source: Path) -> str:
    return f"\\copy {table} from '{source}' csv header null 'NA'"


def reading(url: str, scratch: Path, rounds: int) -> bool:
    ours, theirs = scratch / "rowmill" / "flights.parquet", scratch / "psql" / "flights.csv"
    flow = [*ROWMILL, "run", FLOWS / "to_parquet.yaml", url, ours, "--quiet"]
    copy = psql(url, f"\\copy flights to '{theirs}' csv")
    turns = [(measure(copy, theirs.parent), measure(flow, ours.parent)) for _ in range(rounds)]
    subprocess.run([sys.executable, "-c", PARQUET_AS_CSV, ours, scratch / "ours.csv"], check=True)
    same = filecmp.cmp(scratch / "ours.csv", theirs, shallow=False)
    return report("PostgreSQL to Parquet", turns, same)


def loading(url: str, source: Path, scratch: Path, rounds: int) -> bool:
    def into_empty_table(command: list) -> Measure:
        ask(url, "truncate loaded", "checkpoint")
        return measure(command, scratch / "out")

    flow = [*ROWMILL, "run", FLOWS / "from_csv.yaml", url, source, "--quiet"]
    copy = psql(url, copy_in("loaded", source))
    turns = [(into_empty_table(copy), into_empty_table(flow)) for _ in range(rounds)]
    return report("CSV to PostgreSQL", turns, ask(url, DIFFERENCES) == "0")


def report(work: str, turns: list[tuple[Measure, Measure]], same: bool) -> bool:
    pairs = sorted((b.seconds / a.seconds, a.seconds, b.seconds) for a, b in turns)
    ratio, theirs, ours = pairs[len(pairs) // 2]
    peak, spread = max(b.peak_mb for _, b in turns), f"{pairs[0][0]:.2f}-{pairs[-1][0]:.2f}"
    figures = f"{theirs:8.2f}{ours:9.2f}{ratio:7.2f}{spread:>11}{peak:9.0f}"
    print(f"{work:22}{figures}  {'agree' if same else 'DIFFER'}")
    return same and ratio <= MOST_TIMES_PSQL and peak < MOST_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=6)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="rowmill-bench-") as folder, postgres() as url:
        scratch = Path(folder)
        source = make_data(scratch / "data", args.copies) / "flights.csv"
        tables = [f"create table {name} ({COLUMNS})" for name in ("flights", "loaded")]
        ask(url, *tables, copy_in("flights", source), "vacuum freeze analyze", "checkpoint")
        print(
            f"{args.copies * FLIGHTS_A_COPY:,} rows, in seconds, the median of {args.rounds} pairs"
        )
        print(f"{'':22}{'psql':>8}{'rowmill':>9}{'ratio':>7}{'range':>11}{'peak MB':>9}  results")
        met = [reading(url, scratch, args.rounds), loading(url, source, scratch, args.rounds)]
    print(f"the target is at most {MOST_TIMES_PSQL} times psql, in under {MOST_MB} MB")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
