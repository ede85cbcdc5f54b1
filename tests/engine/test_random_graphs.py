import random

import pytest
from random_graphs import COLUMNS, random_graph, values

import rowmill as rm
from rowmill.api import Launch


def collected(streams, batch_rows):
    ends = [stream >> rm.PassThrough().named(f"end {n}") for n, stream in enumerate(streams)]
    found = Launch(ends, batch_rows=batch_rows).rows([f"end {n}" for n in range(len(ends))])
    return [each.table.to_pylist() for each in found]


@pytest.mark.parametrize("seed", range(120))
def test_rows_order_and_rejects_equal_those_of_a_plain_interpreter(seed, tmp_path):
    rng = random.Random(seed)
    pool, steps = random_graph(rng, tmp_path)
    # Streams that nobody looks at are fused with their neighbours, and lose unused columns.
    watched = [*rng.sample(pool, 2), pool[-1]]
    columns = [rng.sample(COLUMNS, rng.randint(1, 3)) for _ in watched]
    rejecting = [step for step in steps if step.rejects or rng.random() < 0.2]

    streams = [
        both.stream >> rm.Select(names) for both, names in zip(watched, columns, strict=True)
    ]
    streams += [step.stream.rejects for step in rejecting]
    found = collected(streams, rng.choice([1, 3, 65_536]))

    for both, names, rows in zip(watched, columns, found, strict=False):
        assert rows == [{name: row[name] for name in names} for row in both.rows]
    for step, rows in zip(rejecting, found[len(watched) :], strict=True):
        assert [row["line"] for row in rows] == [row["line"] for row in step.rejects]
        assert all(row["reason"] for row in rows)
        if rows and "filler" not in rows[0]:
            assert list(map(values, rows)) == list(map(values, step.rejects))


@pytest.mark.parametrize("seed", range(40))
def test_a_run_fails_at_the_first_bad_row_of_a_step_whose_rejects_nobody_reads(seed, tmp_path):
    rng = random.Random(1000 + seed)
    steps = []
    while not any(step.rejects for step in steps):
        _, steps = random_graph(rng, tmp_path)
    unread = rng.choice([step for step in steps if step.rejects])
    read = [step.stream.rejects for step in steps if step.rejects and step is not unread]
    nothing_of_it = unread.stream >> rm.Filter("false") >> rm.Select("s")

    with pytest.raises(rm.RunError) as failure:
        collected([nothing_of_it, *read], rng.choice([1, 65_536]))

    line = unread.rejects[0]["line"]
    assert f", line {line}: " in failure.value.cause if line else "line" not in failure.value.cause
