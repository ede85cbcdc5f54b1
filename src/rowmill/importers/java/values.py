"""Java's types, and expressions that have one."""

import re
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import Any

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


WHOLE = (Kind.BYTE, Kind.SHORT, Kind.INT, Kind.LONG)
NUMBERS = (*WHOLE, Kind.FLOAT, Kind.DOUBLE)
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
    Kind.DATE: "timestamp",
    Kind.BYTES: "blob",
    Kind.STRINGS: "text[]",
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


def type_named(name: str) -> Type | None:
    """As source code writes it: `int`, `Integer` or `java.lang.Integer`."""
    if name in PRIMITIVES:
        return Type(PRIMITIVES[name], is_primitive=True)
    short = re.sub(r"^java\.(lang|util|math)\.|\s", "", name)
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

    def __str__(self) -> str:
        return self.sql if _is_operand(self.sql) else f"({self.sql})"

    @property
    def kind(self) -> Kind:
        return self.type.kind

    @property
    def is_constant(self) -> bool:
        return self.constant is not _Varies.VARIES

    @property
    def may_be_null(self) -> bool:
        return not (self.never_null or self.type.is_primitive)


def constant(value: object, kind: Type) -> Value:
    if value is None:
        return Value("null" if kind.kind is Kind.NULL else f"null::{kind.held_as}", kind, None)
    if kind.kind in (Kind.FLOAT, Kind.DOUBLE):
        return Value(f"'{value}'::{kind.held_as}", kind, value, never_null=True)
    written = str(value).lower() if isinstance(value, int) else sql.literal(value)
    is_plain = isinstance(value, int) or (isinstance(value, str) and "\0" not in value)
    template = (value if isinstance(value, str) else written) if is_plain else None
    return Value(written, kind, value, template, never_null=True)


def _is_operand(text: str) -> bool:
    bare = re.sub(r"'[^']*'|\"[^\"]*\"", "q", text)
    while (flatter := re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", bare)) != bare:
        bare = flatter
    return bool(re.fullmatch(r"[\w$.:]*", bare))
