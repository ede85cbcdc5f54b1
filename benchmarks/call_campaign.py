"""Time examples/call_campaign beside Bytewax and Flink SQL, then with ten times the state.

The records come from the generator of the acceptance scenario, in ../shared. The exit code is 1 if
outputs differ or a target is missed.
"""

import argparse
import csv
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from measuring import ROWMILL, Measure, measure

HERE = Path(__file__).resolve().parent
FEED = HERE.parent / "examples" / "call_campaign" / "feed.py"
ACCEPTANCE = HERE.parent.parent / "shared" / "acceptance"
SETTLE = 1
"""The seconds after which the feed knows that a file is complete."""
TIMES = 10


class Site:
    """One installation of the feed."""

    def __init__(self, root: Path, crm: Path) -> None:
        self.inbox, self.archive, self.out = root / "inbox", root / "archive", root / "out"
        self.inbox.mkdir(parents=True)
        places = {"inbox": self.inbox, "archive": self.archive, "state": root / "state"}
        pairs = (f"-p{name}={path}" for name, path in {**places, "crm": crm}.items())
        self.command = [*ROWMILL, "run", FEED, "--quiet", *pairs]

    def drain(self, files: list[Path], out: str = "out") -> Measure:
        for file in files:
            os.link(file, self.inbox / file.name)
        time.sleep(SETTLE)
        folder = self.out.with_name(out)
        taken = measure([*self.command, "--once", f"-pout={folder}"], folder)
        for file in self.archive.glob("*.csv"):
            file.unlink()
        return taken


def bytewax(python: str, data: Path, scratch: Path) -> Measure:
    (recovery := scratch / "recovery").mkdir()
    subprocess.run([python, "-m", "bytewax.recovery", recovery, "1"], check=True)
    places = {"INBOX": data / "files", "CRM": data / "crm.csv", "OUT": scratch / "bytewax"}
    settings = [f"{name}={path}" for name, path in places.items()]
    flow = [python, "-m", "bytewax.run", "with_bytewax:flow", "-r", recovery, "-s", 10, "-b", 0]
    return measure(["env", f"PYTHONPATH={HERE / 'campaign'}", *settings, *flow], places["OUT"])


def flink(python: str, data: Path, scratch: Path) -> float:
    """The seconds of its job, without the start-up."""
    folders = [scratch / "flink", scratch / "flink_work"]
    for folder in folders:
        folder.mkdir()
    job = [python, HERE / "campaign" / "with_flink.py", data / "files", data / "crm.csv", *folders]
    return float(subprocess.check_output(job).splitlines()[-1])


def outputs(folder: Path) -> dict[str, object]:
    """Events whole, and the code and line of each reject."""
    return {
        file.name: [(row[0], row[-1]) for row in csv.reader(file.read_text().splitlines())]
        if file.name.endswith(".rej.csv")
        else file.read_bytes()
        for file in folder.iterdir()
    }


def of_others(records: bytes, copy: int) -> bytes:
    """The same calls, between other subscribers and from other numbers."""
    return records.replace(b",14040000", b",1404%d000" % copy).replace(b",1961", b",2%d61" % copy)


def grown(data: Path, files: list[Path], scratch: Path) -> Site:
    """A site that has read nine times as much already."""
    head, *rows = (data / "crm.csv").read_text().splitlines(keepends=True)
    others = (f"41400{copy}{row[6:]}" for copy in range(TIMES) for row in rows)
    (scratch / "crm.csv").write_text(head + "".join(others))
    site = Site(scratch / "grown", scratch / "crm.csv")
    for copy in range(1, TIMES):
        for file in files:
            name = file.name.replace("_2", f"_copy{copy}_2")
            (site.inbox / name).write_bytes(of_others(file.read_bytes(), copy))
        site.drain([], f"earlier{copy}")
    return site


def latencies(site: Site, source: Path, count: int) -> list[float]:
    """From when each small file is known to be complete until it is archived, its events out."""
    lines, found = source.read_bytes().splitlines(keepends=True), []
    with subprocess.Popen(list(map(str, [*site.command, f"-pout={site.out}"]))) as feed:
        try:
            for number in range(count + 1):
                name = f"CDR_RGN1_small_{number}.csv"
                records = b"".join(lines[number * 1000 : (number + 1) * 1000])
                (site.inbox / ".coming").write_bytes(records.replace(b",1961", b",3961"))
                (site.inbox / ".coming").rename(site.inbox / name)
                complete = time.perf_counter() + SETTLE
                while not (site.archive / name).exists() and feed.poll() is None:
                    time.sleep(0.002)
                found.append(time.perf_counter() - complete)
                time.sleep(number % 7 / 70)  # So that files do not fall in step with its looks.
        finally:
            feed.terminate()
    if feed.returncode:
        sys.exit("the feed failed")
    return found[1:]  # The first came while the feed was starting.


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bytewax", help="the Python of an environment that has it")
    parser.add_argument("flink", help="likewise, for apache-flink; it needs a JDK")
    parser.add_argument("--rows", type=int, default=50_000, help="in each of the 40 files")
    args = parser.parse_args()
    if not ACCEPTANCE.exists():
        print(f"skipped: {ACCEPTANCE} is absent")
        return 0
    sys.path.append(str(ACCEPTANCE))
    generate = runpy.run_path(str(ACCEPTANCE / "scenarios" / "call_campaign.py"))["generate"]
    with tempfile.TemporaryDirectory(prefix="rowmill-bench-") as folder:
        scratch = Path(folder)
        (data := scratch / "data").mkdir()
        files = generate(data, Random(1), files=40, rows=args.rows, subscribers=4 * args.rows)
        sites = [Site(scratch / f"site{number}", data / "crm.csv") for number in range(3)]
        runs = [sites[0].drain(files)]
        theirs = bytewax(args.bytewax, data, scratch)
        runs.append(sites[1].drain(files))
        flinks = flink(args.flink, data, scratch)
        large = grown(data, files, scratch)
        later = large.drain(files)
        runs.append(sites[2].drain(files))
        expected = outputs(scratch / "bytewax")
        agree = all(outputs(site.out) == expected for site in (*sites, large))
        agree &= outputs(scratch / "flink") == expected
        restart = statistics.median(large.drain([], "none").seconds for _ in range(3))
        waits = latencies(large, files[-1], min(20, args.rows // 1000 - 1))
    ours = Measure(statistics.median(r.seconds for r in runs), max(r.peak_mb for r in runs))
    print(f"{40 * args.rows:,} records; outputs {'agree' if agree else 'DIFFER'}")
    for name, each in {"rowmill": ours, "Bytewax": theirs, "rowmill, tenfold state": later}.items():
        ratio = each.seconds / ours.seconds
        print(f"{name:24}{each.seconds:7.1f} s{ratio:7.2f}{each.peak_mb:7.0f} MB")
    print(f"{'Flink SQL, once started':24}{flinks:7.1f} s{flinks / ours.seconds:7.2f}")
    print(f"rowmill's three runs: {', '.join(f'{each.seconds:.1f} s' for each in runs)}")
    print(f"with tenfold state, a start and a stop take {restart:.2f} s")
    print(f"and 1,000 records {statistics.median(waits):.3f} s, at most {max(waits):.3f} s")
    targets = {
        "7 times as fast as Bytewax": theirs.seconds >= 7 * ours.seconds,
        "10 times as fast as Flink SQL": flinks >= 10 * ours.seconds,
        "under 1 GB": ours.peak_mb < 1000,
        "half the speed with tenfold state": later.seconds <= 2 * ours.seconds,
        "a restart within 3 s": restart < 3,
        "events within 250 ms": max(waits) < 0.25,
    }
    for target in [name for name, is_met in targets.items() if not is_met]:
        print(f"missed: {target}")
    return 0 if agree and all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
