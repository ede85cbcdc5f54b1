"""Exact arithmetic on arrays: in 64 bits where that is sure to do, else in Python's integers."""

import numpy as np
import pyarrow as pa

from rowmill.model import batches
from rowmill.model.errors import RunError

_ROOM = 2**63


def reach(numbers: np.ndarray) -> int:
    """The greatest magnitude."""
    return max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))


def _able(numbers: np.ndarray, to_reach: int) -> np.ndarray:
    return numbers if to_reach < _ROOM else numbers.astype(object)


def add(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    total: np.ndarray = _able(left, reach(left) + reach(right)) + right
    return total


def multiply(left: np.ndarray, right: np.ndarray | int) -> np.ndarray:
    product: np.ndarray = _able(left, max(reach(left), 1) * reach(np.array(right))) * right
    return product


def cumulative(numbers: np.ndarray) -> np.ndarray:
    return np.cumsum(_able(numbers, 2 * reach(numbers) * len(numbers)))


def units(column: pa.Array) -> np.ndarray:
    """Integers, or decimals in units of their last place. Null is 0."""
    if column.type == pa.int64():
        return batches.numbers(column, 0)
    words = np.frombuffer(column.buffers()[1], np.int64, 2 * len(column), 16 * column.offset)
    present = batches.truths(column.is_valid())
    low, high = np.where(present, words[::2], 0), np.where(present, words[1::2], 0)
    if (high == low >> 63).all():
        return low
    wide: np.ndarray = (high.astype(object) << 64) + low.view(np.uint64).astype(object)
    return wide


def decimals(numbers: np.ndarray, scale: int) -> pa.Array:
    """The reverse of `units`."""
    words = np.empty((len(numbers), 2), np.int64)
    if numbers.dtype != object:
        words[:, 0], words[:, 1] = numbers, numbers >> 63
    elif reach(numbers) >= 10**38:
        raise RunError("a total has outgrown 38 digits")
    else:
        words[:, 0], words[:, 1] = (numbers % 2**64).astype(np.uint64), numbers >> 64
    return pa.Array.from_buffers(pa.decimal128(38, scale), len(words), [None, pa.py_buffer(words)])
