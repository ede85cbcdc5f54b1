"""The routines StringHandling and TalendString."""

from rowmill.importers.java.arithmetic import concatenated
from rowmill.importers.java.conversions import as_text, to_string
from rowmill.importers.java.forms import PLACES, fixed, forms, forms_for_null
from rowmill.importers.java.library.patterns import checked
from rowmill.importers.java.methods import method
from rowmill.importers.java.values import BOOLEAN, INT, STRING, Kind, Type, Value, constant

forms_for_null(
    STRING,
    {
        "StringHandling.UPCASE(String)": "java_upper({0})",
        "StringHandling.DOWNCASE(String)": "java_lower({0})",
        "StringHandling.DQUOTE(String)": "'\"' || {0} || '\"'",
        "StringHandling.SQUOTE(String)": "'''' || {0} || ''''",
        "StringHandling.LEFT(String, int)": "java_left({0}, {1})",
        "StringHandling.RIGHT(String, int)": "java_right({0}, {1})",
        "StringHandling.SPACE(int)": "repeat(' ', {0})",
        "StringHandling.STR(char, int)": "repeat({0}, {1})",
        "StringHandling.TRIM(String)": "java_trim({0})",
        "StringHandling.BTRIM(String)": "java_rtrim({0})",
        "StringHandling.FTRIM(String)": "java_ltrim({0})",
    },
)
forms_for_null(
    STRING,
    {
        "StringHandling.SUBSTR(String, int, Integer)": "talend_substr({0}, {1}, {2})",
        "StringHandling.LTRIM(String)": "talend_ltrim({0})",
        "StringHandling.LTRIM(String, String)": "talend_ltrim({0}, {1})",
        "StringHandling.RTRIM(String)": "talend_rtrim({0})",
        "StringHandling.RTRIM(String, String)": "talend_rtrim({0}, {1})",
        "StringHandling.LPAD(String, int, String)": "talend_lpad({0}, {1}, {2})",
        "StringHandling.RPAD(String, int)": "talend_rpad({0}, {1}, ' ')",
        "StringHandling.RPAD(String, int, String)": "talend_rpad({0}, {1}, {2})",
    },
    makes_null=True,
)
forms_for_null(
    BOOLEAN,
    {
        "StringHandling.ALPHA(String)": "talend_is_sorted({0})",
        "StringHandling.IS_ALPHA(String)": r"regexp_full_match({0}, '[^\PL\x{10000}-\x{10ffff}]*')",
    },
    instead="false",
)
forms_for_null(
    INT,
    {
        "StringHandling.LEN(String)": "java_length({0})",
        "StringHandling.INDEX(String, String)": "java_index_of({0}, {1})",
    },
    instead="-1",
    bounds=PLACES,
)
forms_for_null(
    INT, {"StringHandling.COUNT(String, String)": "talend_count({0}, {1})"}, bounds=PLACES
)
forms_for_null(
    Type(Kind.INT),
    {
        "StringHandling.INSTR(String, String, Integer, Integer)": (
            "talend_instr({0}, {1}, coalesce({2}, 1), coalesce({3}, 1))"
        )
    },
    makes_null=True,
)
forms(
    STRING,
    {
        "TalendString.replaceSpecialCharForXML(String)": "talend_xml_text({0})",
        "TalendString.checkCDATAForXML(String)": "talend_xml_or_cdata({0})",
        "TalendString.removeAccents(String)": "talend_unaccented({0})",
        "TalendString.getAsciiRandomString(int)": "talend_random_text({0})",
        "TalendString.addEscapeChars(String, char)": "talend_escaped({0}, {1})",
    },
)


@method("StringHandling.CHANGE(String, String, String)")
@method("StringHandling.EREPLACE(String, String, String)")
def changed(text: Value, pattern: Value, replacement: Value) -> Value:
    is_sure = not (checked(pattern).may_be_null or replacement.may_be_null)
    function = "java_replace" if is_sure else "talend_change"
    sql = f"{function}({text.sql}, {pattern.sql}, {replacement.sql})"
    return Value(sql, STRING, never_null=not text.may_be_null)


@method("StringHandling.TO_CHAR(Object)")
def number_text(number: Value) -> Value:
    return Value(f"talend_number_text({to_string(number).sql})", STRING)


@method("TalendString.talendTrim(String, char, int)")
def trimmed(text: Value, filler: Value, alignment: Value) -> Value:
    side = fixed(alignment, "an alignment")
    function = "ltrim" if side > 0 else "rtrim" if side < 0 else "trim"
    return Value(f"{function}({text.sql}, {filler.sql})", STRING, never_null=not text.may_be_null)


@method("TalendString.unionString(String, Object...)")
def union(separator: Value, *items: Value) -> Value:
    parts = [part for item in items for part in (separator, as_text(item))]
    return concatenated([constant("", STRING), *parts[1:]])
