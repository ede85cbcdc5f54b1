"""Java's String, and a StringBuilder that lives within one expression."""

from dataclasses import replace

from rowmill.importers.java.arithmetic import concatenated
from rowmill.importers.java.conversions import as_text, dereferenced
from rowmill.importers.java.forms import PLACES, fixed, forms
from rowmill.importers.java.logic import is_same
from rowmill.importers.java.methods import method
from rowmill.importers.java.values import (
    BOOLEAN,
    CHAR,
    INT,
    STRING,
    Kind,
    Type,
    Value,
    constant,
)

_BUILDER = Type(Kind.BUILDER)

forms(
    STRING,
    {
        "String.new()": "''",
        "String.new(String)": "{0}",
        "String#intern()": "{0}",
        "String#trim()": "java_trim({0})",
        "String#strip()": "java_strip({0})",
        "String#stripLeading()": "java_strip({0}, 'leading')",
        "String#stripTrailing()": "java_strip({0}, 'trailing')",
        "String#toUpperCase()": "java_upper({0})",
        "String#toLowerCase()": "java_lower({0})",
        "String#substring(int)": "java_substring({0}, {1})",
        "String#substring(int, int)": "java_substring({0}, {1}, {2})",
        "String#subSequence(int, int)": "java_substring({0}, {1}, {2})",
        "String#replace(char, char)": "replace({0}, {1}, {2})",
        "String#repeat(int)": "java_repeat({0}, {1})",
    },
)
forms(
    BOOLEAN,
    {
        "String#isEmpty()": "{0} = ''",
        "String#isBlank()": "java_strip({0}) = ''",
        "String#contains(String)": "contains({0}, {1})",
        "String#contentEquals(String)": "{0} = {1}",
        "String#startsWith(String)": "starts_with({0}, {1})",
        "String#startsWith(String, int)": "java_starts_at({0}, if({2} < 0, '', {1}), {2})",
        "String#endsWith(String)": "ends_with({0}, {1})",
    },
)
forms(
    INT,
    {
        "String#length()": "java_length({0})",
        f"{Kind.BUILDER}#length()": "java_length({0})",
        **{
            f"String#{name}({part}{start})": f"{function}({{0}}, {{1}}{start and ', {2}'})"
            for name, function in {
                "indexOf": "java_index_of",
                "lastIndexOf": "java_last_index_of",
            }.items()
            for part in ("String", "char")
            for start in ("", ", int")
        },
    },
    PLACES,
)
forms(
    INT,
    {
        "String#compareTo(String)": "java_compare_text({0}, {1})",
        "String#compareToIgnoreCase(String)": (
            "java_compare_text(java_folded({0}), java_folded({1}))"
        ),
        "String#hashCode()": "java_hash({0})",
    },
)
forms(CHAR, {"String#charAt(int)": "java_char_at({0}, {1})"})
forms(_BUILDER, {f"{Kind.BUILDER}#reverse()": "java_reverse({0})"})


@method("String#concat(String)")
def concat(text: Value, more: Value) -> Value:
    return concatenated([text, dereferenced(more)])


@method("String#toUpperCase(Locale)")
def upper(text: Value, locale: Value) -> Value:
    fixed(locale, "a locale")
    return Value(f"java_upper({text.sql})", STRING, never_null=True)


@method("String#toLowerCase(Locale)")
def lower(text: Value, locale: Value) -> Value:
    fixed(locale, "a locale")
    return Value(f"java_lower({text.sql})", STRING, never_null=True)


@method("String#equalsIgnoreCase(String)")
def equals_in_any_case(text: Value, other: Value) -> Value:
    return is_same(_folded(text), _folded(other))


def _folded(text: Value) -> Value:
    if isinstance(text.constant, str) and text.constant.isascii():
        return constant(text.constant.lower(), STRING)
    return Value(f"java_folded({text.sql})", STRING, never_null=not text.may_be_null)


@method("String#replace(String, String)")
def replaced(text: Value, old: Value, new: Value) -> Value:
    function = "replace" if old.is_constant and old.constant else "java_replace_text"
    given = ", ".join(dereferenced(each).sql for each in (text, old, new))
    return Value(f"{function}({given})", STRING, never_null=True)


@method("String.join(String, String...)")
def joined(separator: Value, *items: Value) -> Value:
    listed = ", ".join(as_text(each).sql for each in items) or "''"
    return Value(f"concat_ws({dereferenced(separator).sql}, {listed})", STRING, never_null=True)


@method("StringBuilder.new()", "StringBuilder.new(String)")
@method("StringBuffer.new()", "StringBuffer.new(String)")
def builder(text: Value | None = None) -> Value:
    return replace(dereferenced(text or constant("", STRING)), type=_BUILDER)


@method(f"{Kind.BUILDER}#append(Object)")
def appended(text: Value, more: Value) -> Value:
    return replace(concatenated([text, more]), type=_BUILDER)
