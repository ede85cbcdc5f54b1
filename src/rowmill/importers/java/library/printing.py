"""String.format, for a format that is a constant."""

from collections.abc import Iterator, Sequence

from rowmill.dialects.java_printing import SPECIFIER, specifier
from rowmill.importers.java.arithmetic import concatenated
from rowmill.importers.java.conversions import to_string
from rowmill.importers.java.forms import fixed, left_out
from rowmill.importers.java.library.masks import DEFAULT_LOCALE
from rowmill.importers.java.logic import is_null, negated
from rowmill.importers.java.methods import method
from rowmill.importers.java.values import BITS, FLOATING, STRING, WHOLE, Kind, Value, constant
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.errors import CheckError

_PLAIN = {"%%": "%", "%n": "\n"}
_TAKES = {"d": WHOLE, "x": WHOLE, "f": (*FLOATING, Kind.DECIMAL), "c": (Kind.CHAR,)}
_MASKS = {
    "Y": "yyyy",
    "y": "yy",
    "m": "MM",
    "d": "dd",
    "e": "d",
    "j": "DDD",
    "B": "MMMM",
    "b": "MMM",
    "A": "EEEE",
    "a": "EEE",
    "H": "HH",
    "k": "H",
    "I": "hh",
    "l": "h",
    "M": "mm",
    "S": "ss",
    "L": "SSS",
    "F": "yyyy-MM-dd",
    "D": "MM/dd/yy",
    "T": "HH:mm:ss",
    "R": "HH:mm",
}
"""By the letter after %t."""


@method("String.format(String, Object...)", "String#formatted(Object...)")
def formatted(form: Value, *values: Value) -> Value:
    if any(each.kind is Kind.STRINGS for each in values):
        raise Untranslatable("an array as the values of a format is not supported")
    return concatenated([constant("", STRING), *_pieces(fixed(form, "a format"), values)])


@method("String.format(Locale, String, Object...)")
def formatted_in(locale: Value, form: Value, *values: Value) -> Value:
    fixed(locale, "the locale of a format", (DEFAULT_LOCALE, "root", "en_GB"))
    return formatted(form, *values)


def _pieces(form: str, values: Sequence[Value]) -> Iterator[Value]:
    at = following = index = 0
    unused = dict(enumerate(values, 1))
    for found in SPECIFIER.finditer(form):
        yield constant(form[at : found.start()] + _PLAIN.get(found[0], ""), STRING)
        at = found.end()
        if found[0] in _PLAIN:
            continue
        place, flags, width, precision, letter = found.groups("")
        if "<" not in flags:
            following += not place
            index = int(place or following)
        if not 1 <= index <= len(values):
            raise Untranslatable(f"the format {found[0]} has no value", "a format has no value")
        unused.pop(index, None)
        layout = flags.replace("<", "") + width + (precision and f".{precision}")
        yield _piece(layout, letter, values[index - 1])
    left_out(*unused.values())
    yield constant(form[at:], STRING)


def _piece(layout: str, letter: str, value: Value) -> Value:
    lower, as_text = letter[:1].lower(), "S" if letter[:1].isupper() else "s"
    takes = (Kind.DATE,) if lower == "t" else _TAKES.get(lower, (value.kind,))
    if value.kind not in takes or (lower == "t" and letter[1:] not in _MASKS):
        raise Untranslatable(
            f"the format %{letter} is not supported for a {value.kind}", "a format is not supported"
        )
    if lower == "t":
        value = Value(f"java_date_text({value.sql}, '{_MASKS[letter[1:]]}')", STRING)
    elif lower == "b" and value.kind is Kind.BOOLEAN:
        value = Value(f"coalesce({value.sql}, false)::text", STRING, never_null=True)
    elif lower == "b":
        value = negated(is_null(value))
    elif lower == "x" and value.kind is not Kind.LONG:
        value = Value(f"{value}::bigint & {2 ** BITS[value.kind] - 1}", value.type)
    if lower in ("s", "c", "b", "t") or (letter, layout) == ("d", ""):
        value, letter = to_string(value), as_text
    if (letter, layout) == ("s", ""):
        return value
    try:
        specifier(written := f"%{layout}{letter}")
    except CheckError as error:
        raise Untranslatable(error.cause, "a format is not supported") from None
    return Value(f"java_printf({sql.literal(written)}, {value.sql})", STRING, never_null=True)
