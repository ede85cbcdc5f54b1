"""Values as Talend's components read them from the fields of a file, and write them there."""

from rowmill.dialects.java_date_masks import date_mask
from rowmill.importers.java.conversions import dereferenced, to_string
from rowmill.importers.java.values import FLOATING, STRING, WHOLE, Kind, Type, Value
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.errors import CheckError

DEFAULT_PATTERN = "dd-MM-yyyy"


def parsed(
    text: Value, wanted: Type, pattern: str | None, *, lenient: bool = True, decodes: bool = False
) -> Value:
    """An empty field is null, or fails its row if `wanted` is primitive. Text stays as it is.

    `pattern` has no quotes. "Check date" is not `lenient`, and `decodes` takes hex and octal.
    """
    kind = wanted.kind
    if kind in (Kind.STRING, Kind.OBJECT):
        return Value(text.sql, wanted, text.constant, text.template, not text.may_be_null)
    if kind in (*WHOLE, *FLOATING):
        options = ", decode := true" * (decodes and kind in WHOLE)
        options += ", required := true" * wanted.is_primitive
        return Value(f"talend_{kind.lower()}({text.sql}{options})", wanted)
    if kind is Kind.DATE:
        options = "" if lenient else ", lenient := false"
        return Value(f"talend_date({text.sql}, {_mask(pattern)}{options})", wanted)
    forms = {
        Kind.DECIMAL: f"talend_decimal({text.sql})",
        Kind.BOOLEAN: f"talend_boolean({text.sql})",
        Kind.CHAR: f"java_left(nullif({text.sql}, ''), 1)",
        Kind.BYTES: f"encode({text.sql})",
        Kind.DOCUMENT: f"nullif({text.sql}, '')",
    }
    if kind not in forms:
        raise Untranslatable(f"reading a field as a {kind} is not supported")
    value = Value(forms[kind], Type(kind))
    return Value(dereferenced(value).sql, wanted) if wanted.is_primitive else value


def formatted(
    value: Value, pattern: str | None, *, places: int | None = None, exponent: bool = True
) -> Value:
    """Null stays null. `places` rounds a BigDecimal, and tLogRow prints with no `exponent`."""
    if value.kind is Kind.DATE:
        text = f"java_date_text({value.sql}, {_mask(pattern)})"
    elif value.kind is Kind.DECIMAL:
        rounded = f"java_decimal_round({value.sql}, {places}, 'half_up')"
        text = value.sql if places is None else rounded
    elif value.kind is Kind.BYTES:
        text = f"java_decoded({value.sql}, 'utf-8')"
    elif value.kind in FLOATING and not exponent:
        text = f"java_without_exponent({to_string(value).sql})"
    else:
        return to_string(value)
    return Value(text, STRING, never_null=not value.may_be_null)


def without_marks(text: Value, thousands: Value, point: Value) -> Value:
    """A number's text as `parsed` takes it, for a component's "advanced separator"."""
    return Value(f"replace(replace({text.sql}, {thousands.sql}, ''), {point.sql}, '.')", STRING)


def with_marks(text: Value, thousands: Value, point: Value) -> Value:
    """The reverse, for what `formatted` gives."""
    return Value(f"talend_grouped({text.sql}, {thousands.sql}, {point.sql})", STRING)


def checked_mask(mask: str, locale: str = "") -> str:
    try:
        return date_mask(mask, locale).text
    except CheckError as error:
        raise Untranslatable(error.cause, "a date mask that is not supported") from None


def _mask(pattern: str | None) -> str:
    return sql.literal(checked_mask(pattern or DEFAULT_PATTERN))
