"""What the tests of the HTTP steps share."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

import rowmill as rm
from rowmill.api import Launch


def outcome(stream, *, batch_rows=65_536):
    """The rows and the rejects of a real run, which unlike a preview may send."""
    ends = [stream >> rm.WriteParquet("kept.pq"), stream.rejects >> rm.WriteParquet("bad.pq")]
    Launch(ends, batch_rows=batch_rows).run()
    return tuple(pq.read_table(Path(name)).to_pylist() for name in ("kept.pq", "bad.pq"))


def failure(flow, *, batch_rows=65_536):
    """Why a run fails."""
    with pytest.raises(rm.RowmillError) as caught:
        Launch(flow, batch_rows=batch_rows).run()
    return caught.value.cause


def numbered(first, last):
    return [{"n": n} for n in range(first, last + 1)]
