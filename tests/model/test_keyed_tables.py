import hashlib
from datetime import datetime
from itertools import product
from random import Random

import numpy as np
import pyarrow as pa
import pytest

from rowmill.model import keyed_tables, session
from rowmill.model.digests import Digests, Segments
from rowmill.model.key_texts import _Joining, digest_sql
from rowmill.model.keyed_tables import STAMP, KeyedTable


def digests(pairs):
    return Digests(*(np.array([pair[half] for pair in pairs], np.uint64) for half in (0, 1)))


def digest_of(*values):
    table = pa.table({f"c{n}": [value] for n, value in enumerate(values)})
    types = dict(zip(table.column_names, session.types_of(table.schema), strict=True))
    return session.query(f"SELECT {digest_sql(types)} FROM batch", table)[0][0].as_py()


@pytest.mark.parametrize(
    ("key", "text"),
    [
        (("né", 7), "né\x1f7"),
        (("a", datetime(1969, 12, 31, 23, 59)), "a\x1f-60"),
        (("a", datetime(1970, 1, 1, 0, 0, 0, 5)), "\x1f\x1f1:a,5,"),
        (("né\x1f", 7), "\x1f\x1f4:né\x1f,7,"),
        (("né", True), "3:né,4:true,"),
    ],
)
def test_the_digest_of_several_columns_is_what_stored_state_has(key, text):
    assert digest_of(*key) == hashlib.md5(text.encode()).hexdigest()


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_a_key_is_known_again_whatever_else_is_in_its_batch(zone):
    most = 2**63 - 1
    times = [0, 10**6, -(10**6), 1, -1, None, most, -most]
    keys = list(product(["", "a", "\x1f", "a\x1f1", None], [1, -1, most, None], times))
    kinds = {"t": pa.string(), "n": pa.int64(), "at": pa.timestamp("us", zone)}
    table = pa.table(list(map(list, zip(*keys, strict=True))), pa.schema(kinds))
    types = session.named_types(table.schema)
    by_sql = session.query(f"SELECT {digest_sql(types)} FROM batch", table)[0].to_pylist()
    assert len(set(by_sql)) == len(keys)
    quick = [_Joining(types).values(table.slice(n, 1), are_read=True) for n in range(len(keys))]
    pairs = [(each[0].as_py(), slow) for each, slow in zip(quick, by_sql, strict=True) if each]
    assert len(pairs) == 2 * 3 * 3
    assert all(one == other for one, other in pairs)


def digests_of(values):
    table = pa.table({"key": values})
    query = f"SELECT {digest_sql(session.named_types(table.schema))} FROM batch"
    found = Digests.of(session.query(query, table)[0])
    return list(zip(found.high.tolist(), found.low.tolist(), strict=True))


@pytest.mark.parametrize(
    "keys",
    [
        [None, "", "\0", "\0\0", "a", "a\0", "é" * 7, "é" * 8, *("x" * n for n in range(1, 40))],
        [None, 0, 1, -1, 10, 10**15 - 1, 10**15, 2**63 - 1, -(2**63)],
    ],
)
def test_short_and_long_keys_have_digests_of_their_own_whatever_is_beside_them(keys):
    together = digests_of(pa.array(keys))
    assert len(set(together)) == len(keys)
    assert together == [digests_of(pa.array(keys).slice(n, 1))[0] for n in range(len(keys))]


def test_the_digest_of_a_short_key_is_what_stored_state_has():
    def stirred(word):
        word %= 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        return word ^ word >> 31

    first, second = (int.from_bytes(half, "little") for half in (b"41400000", b"123456\0\x0e"))
    high = stirred(first + stirred(second))
    expected = [(high, stirred(second + high))]
    assert digests_of(["41400000123456"]) == digests_of([41400000123456]) == expected


def test_keys_that_count_upwards_are_spread_evenly():
    tops = np.array([pair[0] >> 60 for pair in digests_of(range(16_000))])
    assert np.ptp(np.bincount(tops, minlength=16)) < 200


def test_keys_that_read_alike_have_different_digests():
    keys = [("ab", "c"), ("a", "bc"), ("", "abc"), ("a,", "c"), ("a", ",c"), ("1:a,", "")]
    assert len({digest_of(*key) for key in keys}) == len(keys)
    assert digest_of(-0.0) == digest_of(0.0)


@pytest.mark.parametrize("seed", range(12))
def test_a_table_agrees_with_a_dict_though_digests_share_their_high_halves(seed, monkeypatch):
    monkeypatch.setattr(keyed_tables, "_PAGE_ROWS", 16)
    rng, table, model = Random(seed), KeyedTable(pa.schema({"value": pa.int64()})), {}
    highs = [0, 1, 2, 2**64 - 1, *(rng.getrandbits(64) for _ in range(40))]
    every = [(high, low) for high in highs for low in (0, 5, 2**64 - 1)]
    for now in range(60):
        keys = Segments(digests(rng.choices(every, k=rng.choice([1, 5, 60])))).keys
        pairs = list(zip(keys.high.tolist(), keys.low.tolist(), strict=True))
        assert pairs == sorted(set(pairs))
        values = [rng.randrange(1000) for _ in pairs]
        new = table.get(keys)[STAMP].null_count
        table.put(keys, np.full(len(keys), now), {"value": pa.array(values)}, new=new)
        model |= {pair: (value, now) for pair, value in zip(pairs, values, strict=True)}
        horizon = now - 8
        table.tidy(horizon, rng.choice([0, 50, float("inf")]))

        rng.shuffle(every)
        found = table.get(digests(every), "value").to_pylist()
        alive = {pair: held for pair, held in model.items() if held[1] >= horizon}
        rows = {pair: (row["value"], row[STAMP]) for pair, row in zip(every, found, strict=True)}
        assert {p: r for p, r in rows.items() if r[1] is not None and r[1] >= horizon} == alive
        assert table.held == sum(row[STAMP] is not None for row in found)
        assert len(table.runs) <= 13
    table.tidy(1000)
    assert (table.held, table.runs) == (0, ())
