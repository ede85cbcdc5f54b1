"""Java's regular expressions, in the methods of String, Pattern and Matcher."""

from dataclasses import dataclass, replace

from rowmill.dialects.java_regex_syntax import translated
from rowmill.importers.java.arithmetic import concatenated
from rowmill.importers.java.conversions import dereferenced
from rowmill.importers.java.forms import fixed, forms
from rowmill.importers.java.methods import FIELDS, method
from rowmill.importers.java.values import BOOLEAN, INT, STRING, Kind, Type, Value, constant
from rowmill.importers.translated import Untranslatable
from rowmill.model.errors import CheckError

_FLAGS = {
    "UNIX_LINES": (1, "d"),
    "CASE_INSENSITIVE": (2, "i"),
    "COMMENTS": (4, "x"),
    "MULTILINE": (8, "m"),
    "DOTALL": (32, "s"),
    "UNICODE_CASE": (64, "u"),
    "UNICODE_CHARACTER_CLASS": (256, "U"),
}
_STRINGS = Type(Kind.STRINGS)
_MATCHER = Kind.MATCHER

FIELDS.update({f"Pattern.{name}": constant(bit, INT) for name, (bit, _) in _FLAGS.items()})
forms(
    STRING,
    {
        "Pattern.quote(String)": r"'\Q' || replace({0}, '\E', '\E\\E\Q') || '\E'",
        "Matcher.quoteReplacement(String)": r"regexp_replace({0}, '[\\$]', '\\\0', 'g')",
    },
)


def checked(pattern: Value) -> Value:
    if isinstance(pattern.constant, str):
        try:
            translated(pattern.constant)
        except CheckError as error:
            raise Untranslatable(error.cause, "a pattern that is not supported") from None
    return pattern


def _call(function: str, returns: Type, text: Value, pattern: Value, *more: Value) -> Value:
    given = ", ".join(dereferenced(each).sql for each in (text, checked(pattern), *more))
    return Value(f"{function}({given})", returns, never_null=True)


@method("String#matches(String)")
def matches(text: Value, pattern: Value) -> Value:
    return _call("java_matches", BOOLEAN, text, pattern)


@method("Pattern.matches(String, String)")
def pattern_matches(pattern: Value, text: Value) -> Value:
    return matches(text, pattern)


@method("String#replaceAll(String, String)")
def replace_all(text: Value, pattern: Value, replacement: Value) -> Value:
    """Java minds a null replacement only if there is a match, as it does a stray $."""
    if replacement.may_be_null:
        replacement = Value(f"coalesce({replacement.sql}, '$null')", STRING, never_null=True)
    return _call("java_replace", STRING, text, pattern, replacement)


@method("String#replaceFirst(String, String)")
def replace_first(text: Value, pattern: Value, replacement: Value) -> Value:
    return _call("java_replace_first", STRING, text, pattern, replacement)


@method("String#split(String)", "String#split(String, int)")
def split(text: Value, pattern: Value, *limit: Value) -> Value:
    return _call("java_split", _STRINGS, text, pattern, *limit)


@method("Pattern#split(String)", "Pattern#split(String, int)")
def pattern_split(pattern: Value, text: Value, *limit: Value) -> Value:
    return split(text, pattern, *limit)


@method("Pattern.compile(String)", "Pattern.compile(String, int)")
def compiled(pattern: Value, flags: Value | None = None) -> Value:
    pattern = dereferenced(pattern)
    if flags and (bits := fixed(flags, "the flags of a pattern")):
        if bits & ~sum(bit for bit, _ in _FLAGS.values()):
            raise Untranslatable("the flags LITERAL and CANON_EQ are not supported")
        letters = "".join(letter for bit, letter in _FLAGS.values() if bits & bit)
        pattern = concatenated([constant(f"(?{letters})", STRING), pattern])
    return replace(checked(pattern), type=Type(Kind.PATTERN), template=None)


@dataclass(frozen=True)
class _Matcher(Value):
    """Its SQL is the text. The pattern is kept apart, so that a constant one stays so."""

    pattern: Value | None = None


@method("Pattern#matcher(String)")
def matcher(pattern: Value, text: Value) -> Value:
    return _Matcher(dereferenced(text).sql, Type(_MATCHER), never_null=True, pattern=pattern)


def _pattern_of(value: Value) -> Value:
    if not (isinstance(value, _Matcher) and value.pattern):
        raise Untranslatable("a Matcher that is chosen in a run is not supported")
    return value.pattern


@method(f"{_MATCHER}#matches()")
def matcher_matches(text: Value) -> Value:
    return matches(text, _pattern_of(text))


@method(f"{_MATCHER}#find()")
def find(text: Value) -> Value:
    return _call("java_find", BOOLEAN, text, _pattern_of(text))


@method(f"{_MATCHER}#replaceAll(String)")
def matcher_replace_all(text: Value, replacement: Value) -> Value:
    return replace_all(text, _pattern_of(text), replacement)


@method(f"{_MATCHER}#replaceFirst(String)")
def matcher_replace_first(text: Value, replacement: Value) -> Value:
    return replace_first(text, _pattern_of(text), replacement)
