"""What comes of a step, in forms that are short to write out."""

import pytest

import rowmill as rm
from rowmill.api import Launch
from rowmill.model.schema import type_name


def table(stream):
    """The column names and then each row, as tuples. Batches of two must give the same."""
    whole, in_pairs = (_tuples(stream, size) for size in (65_536, 2))
    assert in_pairs == whole
    return whole


def _tuples(stream, batch_rows):
    found = Launch(stream, batch_rows=batch_rows).rows([None])[0].table
    return [tuple(found.column_names), *(tuple(row.values()) for row in found.to_pylist())]


def body(stream):
    return table(stream)[1:]


def values(stream, name):
    names, *rows = table(stream)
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
