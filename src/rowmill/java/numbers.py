"""Java's numbers. Whole ones are ints that are wrapped after each operation."""

import decimal
import math
import re
import struct
from decimal import Decimal

from rowmill.dialects.java_number_masks import number_mask
from rowmill.java.errors import NumberFormatException, ParseException, as_in_java, not_null
from rowmill.java.queries import dialect

EXACT = decimal.Context(decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
"""For BigDecimal's sums and products, which are never rounded."""
_FLOAT = re.compile(r"[-+]?(NaN|Infinity|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?[fFdD]?)")
BLANKS = "".join(map(chr, range(33)))


class Long(int):
    """A long in a collection, where its hash code differs from that of an Integer."""


class Float(float):
    """Has 32 bits, and prints with fewer digits than a double."""


def int32(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


def int64(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def wrapped(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half


def float32(number: float | None) -> Float | None:
    if number is None:
        return None
    try:
        return Float(struct.unpack("f", struct.pack("f", number))[0])
    except OverflowError:
        return Float(math.copysign(math.inf, number))


def long(number: int | None) -> Long | None:
    return None if number is None else Long(number)


def truncated(number: float | Decimal, bits: int) -> int:
    """As a cast: a double that is too large gives the largest value, and any other wraps."""
    if not isinstance(number, float):
        return wrapped(int(number), bits)
    half = 1 << bits - 1
    return 0 if math.isnan(number) else int(max(-half, min(number, half - 1)))


def quotient(a: int, b: int) -> int:
    """Rounded towards zero."""
    if not_null(b) == 0:
        raise ArithmeticError("/ by zero")
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def remainder(a: int, b: int) -> int:
    """With the sign of the dividend."""
    return a - b * quotient(a, b)


def divide(a: float, b: float) -> float:
    return a * math.copysign(math.inf, b) if b == 0 else a / b


def fmod(a: float, b: float) -> float:
    return math.nan if b == 0 or math.isinf(a) else math.fmod(a, b)


def rounded(number: float, bits: int = 64) -> int:
    """As Math.round, which sends a tie up."""
    if math.isfinite(number):
        below = math.floor(number)
        number = float(below + (number - below >= 0.5))
    return truncated(number, bits)


def floor(number: float) -> float:
    return math.copysign(math.floor(number), number) if math.isfinite(number) else number


def ceil(number: float) -> float:
    return -floor(-number)


def power(base: float, exponent: float) -> float:
    import numpy as np

    if abs(base) == 1 and not math.isfinite(exponent):
        return math.nan
    with np.errstate(all="ignore"):
        return float(np.float64(base) ** np.float64(exponent))


def root(number: float) -> float:
    return math.nan if number < 0 else math.sqrt(number)


def max_of(a: float, b: float) -> float:
    """NaN beats any number, and 0.0 beats -0.0."""
    return max(a, b, key=lambda each: (math.isnan(each), each, math.copysign(1, each)))


def min_of(a: float, b: float) -> float:
    return max(a, b, key=lambda each: (math.isnan(each), -each, -math.copysign(1, each)))


def parse_int(text: str | None, bits: int = 32) -> int:
    is_whole = text is not None and re.fullmatch(r"[-+]?0*\d{1,19}", text)
    if not is_whole or wrapped(number := int(is_whole[0]), bits) != number:
        raise NumberFormatException(f'For input string: "{text}"')
    return number


def parse_double(text: str) -> float:
    if not _FLOAT.fullmatch(plain := text.strip(BLANKS)):
        raise NumberFormatException(f'For input string: "{plain}"' if plain else "empty String")
    return float(plain.rstrip("fFdD"))


def big_decimal(value: object) -> Decimal | None:
    """From the digits that a column or a variable holds."""
    if isinstance(value, float) and not math.isfinite(value):
        raise NumberFormatException("Infinite or NaN")
    if not isinstance(value, str | int | float):
        return value if isinstance(value, Decimal) else None
    return Decimal(dialect("_decimal", value) if isinstance(value, str) else value)


def digits(value: object) -> object:
    """A BigDecimal as a variable holds it. Any other value stays as it is."""
    if not isinstance(value, Decimal):
        return value
    return f"{value if value else value.copy_abs():f}"


def scaled_quotient(a: Decimal, b: Decimal, places: int, rounding: str | int) -> Decimal:
    return Decimal(dialect("_rounded_quotient", f"{a:f}", f"{b:f}", places, rounding))


def scaled(number: Decimal, places: int, rounding: str | int) -> Decimal:
    return scaled_quotient(number, Decimal(1), places, rounding)


class NumberFormat:
    """As DecimalFormat."""

    def __init__(self, mask: str) -> None:
        with as_in_java():
            self._mask = number_mask(mask)
        self.rounding = "half_even"

    def format(self, number: float | Decimal) -> str:
        exact = float(number) if isinstance(number, float) else Decimal(number)
        return self._mask.printed(exact, self.rounding.lower())

    def parse(self, text: str) -> float:
        """A Long if it can be one."""
        try:
            number = self._mask.read(not_null(text), lenient=True)
        except ValueError:
            raise ParseException(f'Unparseable number: "{text}"') from None
        is_whole = number.is_finite() and number == number.to_integral_value()
        is_long = is_whole and -(2**63) <= number < 2**63 and (number or not number.is_signed())
        return Long(number) if is_long else float(number)


def big_integer(text: str, radix: int = 10) -> int:
    plain = re.fullmatch(r"[-+]?([^\W_]+)", text)
    if not plain or not all(each.isdecimal() or each.isascii() for each in plain[1]):
        raise NumberFormatException(f'For input string: "{text}"')
    if max(int(each, 36) for each in plain[1]) >= radix:
        raise NumberFormatException(f'For input string: "{text}"')
    return int(text, radix)


def modulo(number: int, by: int) -> int:
    """As BigInteger.mod."""
    if by <= 0:
        raise ArithmeticError("BigInteger: modulus not positive")
    return number % by


def in_radix(number: int, radix: int) -> str:
    import numpy as np

    return np.base_repr(not_null(number), radix if 2 <= radix <= 36 else 10).lower()


def from_bytes(sign: int, data: list[int]) -> int:
    size = int.from_bytes(bytes(each % 256 for each in data))
    if abs(sign) > 1 or (size and not sign):
        raise NumberFormatException("signum-magnitude mismatch")
    return sign * size


def float_text(number: float) -> str:
    is_single = isinstance(number, Float)
    if number and not 1e-30 < abs(number) < (2**24 if is_single else 1e15):
        return str(dialect("_float_text", number, is_single))
    if is_single:
        import numpy as np

        shortest = Decimal(str(np.float32(number)))
    else:
        shortest = Decimal(repr(number))
    is_plain = not number or Decimal("0.001") <= abs(shortest) < 10**7
    digits, mark, exponent = format(shortest.normalize(), "f" if is_plain else "E").partition("E")
    return digits + ".0" * ("." not in digits) + mark + exponent.removeprefix("+")
