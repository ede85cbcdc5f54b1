"""What Java can do with any object: print it, compare it, and take its hash code."""

import struct
import sys
from collections.abc import Collection, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from rowmill.dialects.java_objects import ONE_OBJECT
from rowmill.dialects.java_strings import units
from rowmill.java import dates
from rowmill.java.errors import ClassCastException, error_text, not_null
from rowmill.java.numbers import Float, Long, float_text, int32
from rowmill.model.errors import RunError


def text(value: object) -> str:
    """As `"" + value`."""
    match value:
        case str():
            return value
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case float():
            return float_text(value)
        case Decimal():
            return str(value if value else value.copy_abs())
        case datetime():
            return dates.DateFormat("EEE MMM dd HH:mm:ss zzz yyyy").format(value)
        case BaseException():
            return error_text(value)
        case Mapping():
            return f"{{{', '.join(map(text, value.items()))}}}"
        case Collection():
            return f"[{', '.join(map(text, value))}]"
    return str(value)


def whole(halves: str) -> str:
    """Java cuts an emoji into two characters, and this puts such pairs together again."""
    if halves.isascii():
        return halves
    return halves.encode("utf-16-be", "surrogatepass").decode("utf-16-be", "surrogatepass")


def write(value: object = "", end: str = "\n", *, error: bool = False) -> None:
    """As System.out.println."""
    stream = sys.stderr if error else sys.stdout
    stream.write(whole(text(value)).encode(errors="replace").decode() + end)
    stream.flush()


def equals(a: object, b: object) -> bool:
    """Unlike `==`, it fails if the first is null, and tells 1.0 from 1.00 and from 1."""
    return same(not_null(a), b)


def same(a: object, b: object) -> bool:
    """As Objects.equals."""
    if isinstance(a, float | Decimal | bool) or isinstance(b, float | Decimal | bool):
        return type(a) is type(b) and text(a) == text(b)
    return a == b


def identical(a: int | None, b: int | None) -> bool:
    """As == between boxed numbers. Java has one object for each from -128 to 127."""
    if a == b and a is not None and not -128 <= a <= 127:
        raise RunError(ONE_OBJECT)
    return a == b


def compare(a: Any, b: Any) -> int:
    """As compareTo."""
    if isinstance(a, str):
        a, b = units(a), units(not_null(b))
        differences = (ord(x) - ord(y) for x, y in zip(a, b, strict=False) if x != y)
        return next(differences, len(a) - len(b))
    a, b = natural(a), natural(b)
    return int(a > b) - int(a < b)


def natural(value: Any) -> Any:
    """A key that sorts as Java does: text by its units of UTF-16, and NaN last."""
    if isinstance(value, float):
        bits = _bits(value, "d")
        return bits if bits >= 0 else bits ^ (2**63 - 1)
    return units(value) if isinstance(value, str) else not_null(value)


def _bits(number: float, form: str) -> int:
    plain = number if number == number else float("nan")
    return int.from_bytes(struct.pack(f">{form}", plain), signed=True)


def hash_code(value: object) -> int:
    match value:
        case None:
            return 0
        case str():
            return _combined(0, map(ord, units(value)))
        case bool():
            return 1231 if value else 1237
        case Float():
            return _bits(value, "f")
        case float():
            return hash_code(Long(_bits(value, "d")))
        case datetime():
            return hash_code(Long(dates.millis(value)))
        case int() if isinstance(value, Long) or int32(value) != value:
            return int32(value ^ value >> 32)
        case int():
            return value
        case list():
            return _combined(1, map(hash_code, value))
    raise NotImplementedError(f"the hash code of a {type(value).__name__} is not known")


def _combined(code: int, parts: Any) -> int:
    for part in parts:
        code = (code * 31 + part) % 2**32
    return int32(code)


def cast(value: Any, kind: type) -> Any:
    """As `(String) value`, for an Object."""
    if value is None or (isinstance(value, kind) and isinstance(value, bool) == (kind is bool)):
        return value
    raise ClassCastException(f"{type(value).__name__} cannot be cast to {kind.__name__}")
