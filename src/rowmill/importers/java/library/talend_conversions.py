"""ParserUtils and FormatterUtils, which Talend's components use, and some jobs too."""

from rowmill.importers.java import cells
from rowmill.importers.java.conversions import to_string
from rowmill.importers.java.forms import fixed, text_or
from rowmill.importers.java.library.masks import date_pattern
from rowmill.importers.java.methods import method
from rowmill.importers.java.rewritten import rewritten
from rowmill.importers.java.values import DATE, PRIMITIVES, STRING, Kind, Value, constant

_READ = {
    **{kind: f"{kind}.valueOf(a)" for kind in (Kind.SHORT, Kind.INT, Kind.LONG)},
    **{kind: f"{kind}.valueOf(a)" for kind in (Kind.FLOAT, Kind.DOUBLE)},
    Kind.DECIMAL: "new BigDecimal(a)",
    Kind.CHAR: "a.charAt(0)",
    Kind.BOOLEAN: 'a.equals("1") || Boolean.parseBoolean(a)',
}

rewritten(
    {
        "ParserUtils.parseTo_String(String)": "a",
        **{
            f"ParserUtils.parseTo_{kind}(String)": f"a == null ? null : {code}"
            for kind, code in _READ.items()
        },
        **{
            f"ParserUtils.parseTo_{word}(String)": f"({word}) ({_READ[kind]})"
            for word, kind in PRIMITIVES.items()
            if kind in _READ
        },
    }
)


def _mask(pattern: Value) -> Value:
    return date_pattern(text_or(pattern, cells.DEFAULT_PATTERN))


@method("ParserUtils.parseTo_Date(String, String)")
@method("ParserUtils.parseTo_Date(String, String, boolean)")
def parsed_date(text: Value, pattern: Value, lenient: Value | None = None) -> Value:
    options = ", lenient := false" if lenient and not fixed(lenient, "a leniency") else ""
    return Value(f"talend_date({text.sql}, {_mask(pattern).sql}{options})", DATE)


@method("FormatterUtils.format_Date(Date, String)", "FormatterUtils.format(Date, String)")
def printed_date(date: Value, pattern: Value) -> Value:
    return Value(f"java_date_text({date.sql}, {_mask(pattern).sql})", STRING)


@method("FormatterUtils.format(Object, String)", "FormatterUtils.fm(Object, String)")
def printed(value: Value, pattern: Value) -> Value:
    return printed_date(value, pattern) if value.kind is Kind.DATE else cells.formatted(value, None)


@method("FormatterUtils.formatUnwithE(Object)")
def without_exponent(number: Value) -> Value:
    sql = f"coalesce(java_without_exponent({to_string(number).sql}), 'null')"
    return Value(sql, STRING, never_null=True)


def _mark(mark: Value, none: str) -> Value:
    return constant(
        none if mark.constant is None else fixed(mark, "a separator")[:1] or none, STRING
    )


@method("ParserUtils.parseTo_Number(String, Character, Character)")
def without_marks(text: Value, thousands: Value, point: Value) -> Value:
    return cells.without_marks(text, _mark(thousands, ""), _mark(point, "."))


@method("FormatterUtils.format_Number(String, Character, Character)")
@method("FormatterUtils.format_Number(String, String, String)")
def with_marks(text: Value, thousands: Value, point: Value) -> Value:
    return cells.with_marks(text, _mark(thousands, ""), _mark(point, "."))
