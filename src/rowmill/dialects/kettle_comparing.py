"""What Kettle's conditions do to their operands."""

from rowmill.dialects.kettle_values import (
    MOMENTS,
    NUMBERS,
    Kind,
    Style,
    as_its_kind,
    converted,
    kind_of,
)
from rowmill.model import schema
from rowmill.model.built_ins import Argument, built_in


@built_in
def kettle_like(value: Argument, other: Argument) -> str:
    """The value, converted to the type of the other. Numbers compare as they are."""
    own, wanted = kind_of(value.type), kind_of(other.type)
    if own is None or wanted is None or (own in NUMBERS and wanted in NUMBERS):
        return str(value)
    return converted(as_its_kind(value), Style(own), Kind.DATE if wanted in MOMENTS else wanted)


@built_in
def kettle_plain_text(value: Argument) -> str:
    """The value as text, with no mask for a number."""
    kind = kind_of(value.type)
    if kind is Kind.BIG_NUMBER and value.type.endswith(",0)"):
        kind = Kind.INTEGER  # As JDBC gives a decimal with no places.
    if kind in (None, Kind.INTEGER, Kind.NUMBER):
        return f"CAST({value} AS VARCHAR)"
    return converted(as_its_kind(value), Style(Kind.DATE if kind in MOMENTS else kind), Kind.STRING)


@built_in
def kettle_folded(value: Argument) -> str:
    """Text in lower case, and any other value as it is."""
    return f"lower({value})" if value.type == schema.TEXT else str(value)
