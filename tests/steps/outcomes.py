"""What comes of a step, in forms that are short to write out."""

import pytest

import rowmill as rm
from rowmill.api import Launch
from rowmill.model.schema import type_name


def table(stream, batch_rows=2):
    """The column names and then each row, as tuples. Small batches bring out faults of order."""
    found = Launch(stream, batch_rows=batch_rows).rows([None])[0].table
    return [tuple(found.column_names), *(tuple(row.values()) for row in found.to_pylist())]


def body(stream):
    return table(stream)[1:]


def values(stream, name, batch_rows=2):
    names, *rows = table(stream, batch_rows)
    return [row[names.index(name)] for row in rows]


def kept(stream):
    """The main output's rows, while something reads the rejects."""
    both = [stream >> rm.PassThrough().named("kept"), stream.rejects >> rm.PassThrough().named("x")]
    found = Launch(both, batch_rows=2).rows(["kept", "x"])[0].table
    return [tuple(row.values()) for row in found.to_pylist()]


def reasons(stream):
    """The line and the reason of each reject."""
    return body(stream.rejects >> rm.Select("line", "reason"))


def types(stream):
    return {name: type_name(kind) for name, kind in Launch(stream).columns().items()}


def refusal(stream):
    """Why the check fails."""
    with pytest.raises(rm.CheckError) as caught:
        rm.check(stream)
    return caught.value.cause


def failure(stream):
    """Why the run fails, with any advice."""
    with pytest.raises(rm.RowmillError) as caught:
        rm.to_arrow(stream)
    return caught.value.cause
