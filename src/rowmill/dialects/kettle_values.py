"""Kettle's types, and how it converts between them."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    STRING = "String"
    INTEGER = "Integer"
    NUMBER = "Number"
    BIG_NUMBER = "BigNumber"
    DATE = "Date"
    TIMESTAMP = "Timestamp"
    BOOLEAN = "Boolean"
    BINARY = "Binary"


@dataclass(frozen=True)
class Style:
    """A field's type, with all that decides how it is read from text and printed."""

    kind: Kind | None = None
    """None if only a run can tell, as for the columns of a query."""
    length: int = -1
    precision: int = -1
    mask: str = ""
    decimal: str = ""
    group: str = ""
    currency: str = ""
    trim: str = "none"
    lenient: bool = False
    """Whether a date such as 31 February is taken, and a number that other text follows."""
    locale: str = ""
    zone: str = ""

    @property
    def type(self) -> str:
        """rowmill's name for it."""
        assert self.kind
        if self.kind is Kind.BIG_NUMBER:
            return f"decimal(38,{min(max(self.precision, 12), 24)})"
        return _TYPES[self.kind]


_TYPES = {
    Kind.STRING: "text",
    Kind.INTEGER: "integer",
    Kind.NUMBER: "float",
    Kind.DATE: "timestamp",
    Kind.TIMESTAMP: "timestamp",
    Kind.BOOLEAN: "boolean",
    Kind.BINARY: "binary",
}


def converted(value: str, source: Style, target: Kind) -> str:
    """An expression for a value as another kind. `source` has the mask, whichever way it goes."""
    return value if source.kind is target else f"({value})::{Style(target).type}"
