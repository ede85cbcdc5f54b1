"""The Kettle and Talend files of the benchmark do what the native flow does."""

from pathlib import Path

import pytest

import rowmill as rm

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "flight_delays"


@pytest.mark.parametrize("name", ["flight_delays.ktr", "flight_delays_0.1.item"])
def test_it_writes_the_same_flights(tmp_path, name):
    files = {"native": EXAMPLE / "flow.py", "imported": ROOT / "benchmarks" / "flights" / name}
    for out, path in files.items():
        rm.run(rm.load(path), {"data": str(EXAMPLE / "data"), "out": str(tmp_path / out)})
    for output in ("flights.csv", "unknown_planes.csv"):
        native, imported = ((tmp_path / out / output).read_text() for out in files)
        assert imported == native
        assert native.count("\n") > 10
