"""The columns of a query, as the fields that Kettle would make of them."""

import re

from rowmill.dialects.kettle_values import as_its_kind, cast
from rowmill.model import schema
from rowmill.model.built_ins import Argument, built_in


@built_in
def kettle_field(value: Argument, keep_empty: Argument | None = None) -> str:
    """Any time as a timestamp, a short whole decimal as an integer, and empty text as null.

    A date stays one, as only its type tells that Kettle prints it as a Date.
    """
    if schema.is_nested(value.type) or value.type in ("UBIGINT", schema.DATE):
        return str(value)
    if (whole := re.fullmatch(r"DECIMAL\((\d+),0\)", value.type)) and int(whole[1]) <= 18:
        return cast(str(value), "integer")
    if value.type == schema.TIMESTAMPTZ:
        return f"timezone('UTC', {value})"
    if value.type == schema.TEXT and not (keep_empty and keep_empty.constant):
        return f"nullif({value}, '')"
    return as_its_kind(value)


@built_in
def kettle_quoted(value: Argument, backslashes: Argument | None = None) -> str:
    """A field as it is pasted into SQL: text in quotes, and any other value as it prints."""
    if value.type not in (schema.TEXT, schema.NOTHING):
        return f"kettle_text({value})"
    text = f"coalesce({cast(str(value), 'text')}, '')"
    if backslashes and backslashes.constant:
        text = f"replace({text}, chr(92), repeat(chr(92), 2))"
    return f"concat(chr(39), replace({text}, chr(39), repeat(chr(39), 2)), chr(39))"
