"""What the tests of remote files use."""

import json
import random

import pytest
from support import write

import rowmill as rm

ONE = rm.Rows(n=[1])


def connect(**connections):
    """Give the working folder a project with these connections."""
    write("rowmill.yaml", json.dumps({"rowmill": 1, "connections": connections}))


def through(line, remote, **options):
    """The place's url, for a project that reaches it over a line that can be made to fail."""
    connect(files=(connection := remote.connection(line.port, **options)))
    return connection["url"]


def cause(work, params=None):
    """Why a flow or a job fails."""
    with pytest.raises(rm.RowmillError) as caught:
        rm.run(work, params)
    return caught.value.cause


def unreadable(path):
    return cause(rm.ReadCsv(path) >> rm.WriteCsv("never.csv"))


def noise(size):
    """Lines that do not pack."""
    return random.Random(size).randbytes(size // 2).hex("\n", 50).encode() + b"\n"
