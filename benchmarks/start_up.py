"""Time a flow of three steps on ten rows, beside a Python that only imports DuckDB and Arrow.

They run in pairs, and the pair with the median ratio counts. The exit code is 1 if the output is
wrong or the target is missed.
"""

import os
import sys
import tempfile
from pathlib import Path

from measuring import ROWMILL, measure

MOST_TIMES_IMPORTS = 2.5
PAIRS = 31
FLOW = """rowmill: 1
flow:
  - read_csv: in.csv
  - filter: n > 7
  - write_csv: out/large.csv
"""


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="rowmill-bench-") as scratch:
        os.chdir(scratch)
        Path("rowmill.yaml").write_text("rowmill: 1\n")
        Path("flow.yaml").write_text(FLOW)
        Path("in.csv").write_text("n,item\n" + "".join(f"{n},nuts\n" for n in range(10)))
        commands = (
            [sys.executable, "-c", "import duckdb, pyarrow"],
            [*ROWMILL, "run", "flow.yaml", "--quiet"],
        )
        pairs = [[measure(each, Path("out")).seconds for each in commands] for _ in range(PAIRS)]
        is_right = Path("out/large.csv").read_text() == "n,item\n8,nuts\n9,nuts\n"
    imports, flow = sorted(pairs, key=lambda pair: pair[1] / pair[0])[PAIRS // 2]
    print(f"The imports take {imports:.3f} s, and the flow with its history {flow:.3f} s")
    print(f"That is {flow / imports:.2f} times; the target is at most {MOST_TIMES_IMPORTS}")
    return int(not is_right or flow / imports > MOST_TIMES_IMPORTS)


if __name__ == "__main__":
    sys.exit(main())
