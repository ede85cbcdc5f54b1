import pyarrow as pa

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
