"""What the tests of readers and writers use."""

from pathlib import Path

import pytest
from support import rows, with_rejects

import rowmill as rm
from rowmill.api import Launch
from rowmill.model.schema import type_name

at_any_batch_size = pytest.mark.parametrize("batch_rows", [1, 65_536])


def table(stream, **options):
    """A stream's rows as tuples."""
    return [tuple(row.values()) for row in rows(stream, **options)]


def types(stream):
    return {name: type_name(kind) for name, kind in Launch(stream).columns().items()}


def outcome(stream, **options):
    """The rows that are kept as tuples, and the line and reason of each one that is not."""
    kept, rejected = with_rejects(stream, **options)
    return [tuple(row.values()) for row in kept], [(r["line"], r["reason"]) for r in rejected]


def run(flow, batch_rows=65_536):
    return Launch(flow, batch_rows=batch_rows).run()


def refused(sink):
    """Run a sink, and give the reason for each row that it rejects."""
    run([sink, sink.rejects >> rm.WriteParquet("rejects.parquet")])
    reasons = [row["reason"] for row in rows(rm.ReadParquet("rejects.parquet"))]
    Path("rejects.parquet").unlink()
    return reasons


def failure(stream, batch_rows=65_536):
    """The cause for which a run fails."""
    with pytest.raises(rm.RowmillError) as caught:
        run(stream >> rm.WriteJson("never.jsonl"), batch_rows)
    return caught.value.cause


def text(name):
    """A file's content, with its line ends as they are."""
    return Path(name).read_bytes().decode()


def listing():
    """Every file and folder under the working folder, hidden ones too."""
    return sorted(path.as_posix() for path in Path().rglob("*"))


def files():
    return {name: text(name) for name in listing() if Path(name).is_file()}
