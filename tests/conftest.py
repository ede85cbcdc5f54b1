from typing import NamedTuple

import pytest

from rowmill.cli import invoke


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command line, split at spaces, in this process."""

    def run(line):
        capsys.readouterr()
        return Result(invoke(line.split()), *capsys.readouterr())

    return run
