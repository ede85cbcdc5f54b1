"""Time the flight job here and on Spark with the same cores, which shows what Spark costs.

The exit code is 1 if the outputs differ.
"""

import filecmp
import os
import sys
import tempfile
from pathlib import Path

from measuring import FLIGHTS_A_COPY, ROWMILL, make_data, measure

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "flight_delays"
COPIES = 15


def main() -> int:
    print(f"The flight job{'':8}{'here':>8}{'Spark':>8}  outputs")
    agree = []
    with tempfile.TemporaryDirectory(prefix="rowmill-bench-") as scratch:
        os.chdir(scratch)
        large = f"{COPIES * FLIGHTS_A_COPY:,} rows"
        for name, data in {
            "the sample": EXAMPLE / "data",
            large: make_data(Path("data"), COPIES),
        }.items():
            command = [*ROWMILL, "run", EXAMPLE / "flow.py", "--quiet", "--no-history", data]
            here = measure([*command, "here"], Path("here"))
            spark = measure([*command, "spark", "--spark", "local[*]"], Path("spark"))
            files = [each.name for each in Path("here").iterdir()]
            agree.append(filecmp.cmpfiles("here", "spark", files, shallow=False)[0] == files)
            verdict = "agree" if agree[-1] else "DIFFER"
            print(f"{name:22}{here.seconds:8.1f}{spark.seconds:8.1f}  {verdict}")
    return int(not all(agree))


if __name__ == "__main__":
    sys.exit(main())
