"""Java's types, and expressions that have one."""

import ctypes
import re
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import Any

from rowmill.importers.java.precedence import operand
from rowmill.model import sql


class Kind(StrEnum):
    """By the name of its class."""

    BOOLEAN = "Boolean"
    CHAR = "Character"
    BYTE = "Byte"
    SHORT = "Short"
    INT = "Integer"
    LONG = "Long"
    FLOAT = "Float"
    DOUBLE = "Double"
    DECIMAL = "BigDecimal"
    STRING = "String"
    DATE = "Date"
    BYTES = "byte[]"
    STRINGS = "String[]"
    DOCUMENT = "Document"
    OBJECT = "Object"
    NULL = "null"
    # No column has these.
    UUID = "UUID"
    ROUNDING = "RoundingMode"
    MATH_CONTEXT = "MathContext"
    LOCALE = "Locale"
    CHARSET = "Charset"
    PATTERN = "Pattern"
    DATE_FORMAT = "SimpleDateFormat"
    NUMBER_FORMAT = "DecimalFormat"
    RANDOM = "Random"
    FILE = "File"
    ENCODER = "Base64.Encoder"
    DECODER = "Base64.Decoder"
    NORMAL_FORM = "Normalizer.Form"
    FORMATTER = "DateTimeFormatter"
    LOCAL_DATE = "LocalDate"
    LOCAL_DATE_TIME = "LocalDateTime"
    # A call changes these, so they have no name by which a variable could be declared.
    BUILDER = "new StringBuilder"
    MATCHER = "new Matcher"
    CALENDAR = "new Calendar"
    LIST = "new List"


WHOLE = (Kind.BYTE, Kind.SHORT, Kind.INT, Kind.LONG)
FLOATING = (Kind.FLOAT, Kind.DOUBLE)
NUMBERS = (*WHOLE, *FLOATING)
BITS = {Kind.BYTE: 8, Kind.SHORT: 16, Kind.INT: 32, Kind.LONG: 64}
RANGES: dict[Kind, tuple[int, int]] = {
    **{kind: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for kind, bits in BITS.items()},
    Kind.CHAR: (0, 0xFFFF),
}
PRIMITIVES = {
    "boolean": Kind.BOOLEAN,
    "char": Kind.CHAR,
    "byte": Kind.BYTE,
    "short": Kind.SHORT,
    "int": Kind.INT,
    "long": Kind.LONG,
    "float": Kind.FLOAT,
    "double": Kind.DOUBLE,
}
_HELD_AS = {
    **dict.fromkeys(WHOLE, "bigint"),
    Kind.BOOLEAN: "boolean",
    Kind.FLOAT: "float4",
    Kind.DOUBLE: "double",
    **dict.fromkeys((Kind.DATE, Kind.CALENDAR, Kind.LOCAL_DATE, Kind.LOCAL_DATE_TIME), "timestamp"),
    Kind.BYTES: "blob",
    Kind.STRINGS: "text[]",
    Kind.LIST: "text[]",
}


@dataclass(frozen=True)
class Type:
    kind: Kind
    is_primitive: bool = False

    @property
    def held_as(self) -> str:
        """DuckDB's type. A BigDecimal is its plain digits as text, since each has its own scale.

        An Object is held as whatever it is, and as text if nothing tells that.
        """
        return _HELD_AS.get(self.kind, "text")

    @property
    def default(self) -> "Value":
        """What a field of this type starts with."""
        zero: dict[Kind, object] = {Kind.BOOLEAN: False, Kind.CHAR: "\0"}
        return constant(zero.get(self.kind, 0) if self.is_primitive else None, self)


STRING, DATE, DECIMAL, OBJECT = map(Type, (Kind.STRING, Kind.DATE, Kind.DECIMAL, Kind.OBJECT))
BOOLEAN, INT, LONG, DOUBLE = (
    Type(kind, is_primitive=True) for kind in (Kind.BOOLEAN, Kind.INT, Kind.LONG, Kind.DOUBLE)
)
NULL = Type(Kind.NULL)
CHAR, FLOAT = Type(Kind.CHAR, is_primitive=True), Type(Kind.FLOAT, is_primitive=True)


def type_named(name: str) -> Type | None:
    """As source code writes it: `int`, `Integer` or `java.lang.Integer`."""
    if name in PRIMITIVES:
        return Type(PRIMITIVES[name], is_primitive=True)
    short = re.sub(r"^java\.(?!sql)([a-z]+\.)+|\s", "", name)
    short = {"DateFormat": Kind.DATE_FORMAT, "NumberFormat": Kind.NUMBER_FORMAT}.get(short, short)
    return next((Type(kind) for kind in Kind if kind == short), None)


class _Varies(Enum):
    VARIES = 0


@dataclass(frozen=True)
class Value:
    """An expression of rowmill's. In an f-string it is fit to be an operand."""

    sql: str
    type: Type
    constant: Any = _Varies.VARIES
    template: str | None = None
    """The same as text for an option, if it is no more than constants and marked variables."""
    never_null: bool = False
    """Known of a value that is no primitive."""
    bounds: tuple[int, int] | None = None
    """The least and the most that a number can be. With these, a sum may need no wrapping."""

    def __str__(self) -> str:
        return operand(self.sql)

    @property
    def kind(self) -> Kind:
        return self.type.kind

    @property
    def is_constant(self) -> bool:
        return self.constant is not _Varies.VARIES

    @property
    def may_be_null(self) -> bool:
        return not (self.never_null or self.type.is_primitive)

    @property
    def range(self) -> tuple[int, int]:
        """The bounds of a whole number or a character."""
        if isinstance(self.constant, int):
            return self.constant, self.constant
        return self.bounds or RANGES[self.kind]


def constant(value: object, kind: Type) -> Value:
    if value is None:
        return Value("null" if kind.kind is Kind.NULL else f"null::{kind.held_as}", kind, None)
    if kind.kind in FLOATING:
        return _float_constant(float(str(value)), kind)
    written = str(value).lower() if isinstance(value, int) else sql.literal(value)
    is_plain = isinstance(value, int) or (isinstance(value, str) and "\0" not in value)
    template = (value if isinstance(value, str) else written) if is_plain else None
    return Value(written, kind, value, template, never_null=True)


def _float_constant(number: float, kind: Type) -> Value:
    is_single = kind.kind is Kind.FLOAT
    number = single(number) if is_single else number
    digits = shortest(number) if is_single else repr(number)
    # DuckDB reads bare digits as a decimal, of which only a short one is sure to convert exactly.
    is_short = re.fullmatch(rf"-?[\d.]{{1,{8 if is_single else 16}}}", digits)
    written = digits if is_short else sql.literal(digits)
    return Value(f"{written}::{kind.held_as}", kind, number, never_null=True)


def single(number: float) -> float:
    """The nearest of Java's floats."""
    return ctypes.c_float(number).value


def shortest(number: float) -> str:
    """The fewest digits that stand for one of Java's floats."""
    tried = (float(f"{number:.{places}e}") for places in range(9))
    return repr(next((each for each in tried if single(each) == number), number))
