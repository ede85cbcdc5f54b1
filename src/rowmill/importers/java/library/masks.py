"""SimpleDateFormat and DecimalFormat, each of which is held as its mask."""

from dataclasses import replace

from rowmill.dialects.java_date_masks import date_mask
from rowmill.dialects.java_number_masks import number_mask
from rowmill.importers.java.cells import checked_mask
from rowmill.importers.java.conversions import dereferenced
from rowmill.importers.java.forms import fixed, forms
from rowmill.importers.java.methods import FIELDS, method
from rowmill.importers.java.values import DATE, STRING, Kind, Type, Value, constant
from rowmill.importers.translated import Untranslatable
from rowmill.model.errors import CheckError

DEFAULT_LOCALE = "en_US"
_LOCALE = Type(Kind.LOCALE)
_LOCALES = {
    **dict.fromkeys(["US", "ENGLISH"], DEFAULT_LOCALE),
    "ROOT": "root",
    "UK": "en_GB",
    "CANADA": "en_CA",
    "FRENCH": "fr",
    "FRANCE": "fr_FR",
    "GERMAN": "de",
    "GERMANY": "de_DE",
    "ITALIAN": "it",
    "ITALY": "it_IT",
}

FIELDS.update({f"Locale.{name}": constant(code, _LOCALE) for name, code in _LOCALES.items()})
forms(DATE, {"SimpleDateFormat#parse(String)": "java_parse_date({1}, {0})"})
forms(
    STRING,
    {
        "SimpleDateFormat#format(Date)": "java_date_text({1}, {0})",
        "SimpleDateFormat#format(long)": "java_date_text(java_date_at({1}), {0})",
        "SimpleDateFormat#toPattern()": "{0}",
        "DecimalFormat#format(long)": "java_format({1}, {0})",
        "DecimalFormat#format(double)": "java_format({1}, {0})",
        "DecimalFormat#format(BigDecimal)": "java_decimal_format({1}, {0})",
    },
)


@method("Locale.getDefault()")
def default_locale() -> Value:
    return constant(DEFAULT_LOCALE, _LOCALE)


def date_pattern(mask: Value) -> Value:
    """It fails its row if it is null, and is a gap if it is a constant that Java refuses."""
    if isinstance(mask.constant, str):
        checked_mask(mask.constant)
    return dereferenced(mask)


def is_only_numbers(mask: Value) -> bool:
    """Whether it means the same in any locale that has our digits."""
    fields = date_mask(checked_mask(fixed(mask, "a date mask"))).fields
    return not any(each.is_name or each.letter in "YwWz" for each in fields)


@method("SimpleDateFormat.new(String)", "SimpleDateFormat.new(String, Locale)")
def date_format(mask: Value, locale: Value | None = None) -> Value:
    if locale and fixed(locale, "a locale") != DEFAULT_LOCALE and not is_only_numbers(mask):
        raise Untranslatable("a SimpleDateFormat with the names of another locale is not supported")
    return replace(date_pattern(mask), type=Type(Kind.DATE_FORMAT), template=None)


@method("DecimalFormat.new()", "DecimalFormat.new(String)")
def number_format(mask: Value | None = None) -> Value:
    mask = dereferenced(mask or constant("#,##0.###", STRING))
    if mask.constant == "":
        raise Untranslatable("an empty number mask is not supported")
    if mask.is_constant:
        try:
            number_mask(mask.constant)
        except CheckError as error:
            raise Untranslatable(error.cause, "a number mask that is not supported") from None
    return replace(mask, type=Type(Kind.NUMBER_FORMAT), template=None)
