import random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from rowmill.model import batches


def test_columns_that_share_their_memory_keep_their_own_values_when_taken():
    numbers = pa.array([1, 2, 3], pa.int32())
    lists = pa.array([[1], [2], [3]])
    arrays = {
        "first": numbers[:2],
        "again": numbers[:2],
        "later": numbers[1:],
        "days": numbers[:2].view(pa.date32()),
        "lists": lists[:2],
        "nothing": pa.nulls(2),
    }
    batch, rows = pa.table(arrays), pa.array([1, 0, 1])
    taken = batches.taken({name: batch[name] for name in arrays}, rows)
    assert pa.table(taken).equals(batch.take(rows))
    assert taken["first"] is taken["again"]


@pytest.mark.parametrize("seed", range(20))
def test_values_are_found_where_arrow_finds_them(seed):
    chance = random.Random(seed)
    least = chance.choice([0, -5, -(2**63), 2**63 - 10])
    distinct = pa.array(chance.sample(range(least, least + 10), chance.randint(1, 6)))
    pool = [*range(least, least + 10), 0, -1, 2**63 - 1, -(2**63), *[None] * (seed % 3 == 0)]
    values = pa.chunked_array([chance.choices(pool, k=30), chance.choices(pool, k=5)])[2:]
    found = batches.index_in(values, distinct)
    assert found.to_pylist() == pc.index_in(values, distinct).to_pylist()
