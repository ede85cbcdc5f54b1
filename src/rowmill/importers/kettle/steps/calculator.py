"""Kettle's Calculator."""

from dataclasses import replace

from rowmill.dialects import kettle_calculating
from rowmill.dialects.kettle_values import Kind, Style, operand
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import KINDS, Value, constant, style_of
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_PARTS = {
    "YEAR_OF_DATE": "year",
    "QUARTER_OF_DATE": "quarter",
    "MONTH_OF_DATE": "month",
    "DAY_OF_YEAR": "dayofyear",
    "DAY_OF_MONTH": "day",
    "WEEK_OF_YEAR_ISO8601": "week",
    "YEAR_OF_DATE_ISO8601": "isoyear",
    "HOUR_OF_DAY": "hour",
    "MINUTE_OF_HOUR": "minute",
    "SECOND_OF_MINUTE": "second",
}
_UNITS = {"": "day", "_HR": "hour", "_MN": "minute", "_SEC": "second", "_MSEC": "millisecond"}
_FORMS = {
    ("MASK_XML", "UNESCAPE_XML"): "xml",
    ("ESCAPE_HTML", "UNESCAPE_HTML"): "html",
    ("URL_ENCODE", "URL_DECODE"): "url",
    ("BYTE_TO_HEX_ENCODE", "HEX_TO_BYTE_DECODE"): "hex2",
    ("CHAR_TO_HEX_ENCODE", "HEX_TO_CHAR_DECODE"): "hex4",
}
_FILE = "kettle_file({text_a}, {required})"
_WEEKDAYS = "len([d FOR d IN generate_series({%s}, {%s}, INTERVAL 1 day) IF isodow(d) < 6])"
_TEMPLATES = {
    Kind.INTEGER: {
        **{code: f"{part}({{date_a}})" for code, part in _PARTS.items()},
        **{f"DATE_DIFF{c}": f"date_sub('{u}', {{date_b}}, {{date_a}})" for c, u in _UNITS.items()},
        "DAY_OF_WEEK": "dayofweek({date_a}) + 1",
        "WEEK_OF_YEAR": "(dayofyear({date_a} + to_days(6 - dayofweek({date_a}))) + 6) // 7",
        "DATE_WORKING_DIFF": f"if({{date_a}} < {{date_b}}, -{_WEEKDAYS % ('date_a', 'date_b')}, "
        f"{_WEEKDAYS % ('date_b', 'date_a')})",
        "DATE_TO_JDE_JULIAN": "(year({date_a}) - 1900) * 1000 + dayofyear({date_a})",
        "STRING_LEN": "coalesce(length({text_a}), 0)",
        "LEVENSHTEIN_DISTANCE": "kettle_edits({text_a}, {text_b}, false)",
        "DAMERAU_LEVENSHTEIN": "kettle_edits({text_a}, {text_b}, true)",
        **dict.fromkeys(
            ["NEEDLEMAN_WUNSH", "NEEDLEMAN_WUNSCH"],
            "-kettle_edits(lower({text_a}), lower({text_b}), false)",
        ),
        **{
            c: f"coalesce(kettle_content_digest({_FILE}, '{c.lower()}')::bigint, 0)"
            for c in ("CRC32", "ADLER32")
        },
    },
    Kind.NUMBER: {
        "JARO": "kettle_jaro({text_a}, {text_b}, false)",
        "JARO_WINKLER": "kettle_jaro({text_a}, {text_b}, true)",
    },
    Kind.DATE: {
        **{f"ADD_{u.upper()}": f"{{date_a}} + to_{u}({{whole_b}})" for u in ("months", "days")},
        **{
            f"ADD_{u.upper()}": f"host_from_utc(host_to_utc({{date_a}}) + to_{u}({{whole_b}}))"
            for u in ("hours", "minutes", "seconds")
        },
        "REMOVE_TIME_FROM_DATE": "date_trunc('day', {date_a})",
        "FIRST_DAY_OF_MONTH": "{date_a} - to_days(day({date_a}) - 1)",
        "LAST_DAY_OF_MONTH": "last_day({date_a}) + {date_a}::time",
        "JDE_JULIAN_TO_DATE": "java_date(({whole_a} + 1900000)::text, 'yyyyDDD')",
        "ADD_TIME_TO_DATE": "{date_a} + to_milliseconds(coalesce(epoch_ms("
        "java_date({string_b}, {time_mask}, lenient := true)), 0))",
    },
    Kind.STRING: {
        **{codes[0]: f"java_encode({{text_a}}, '{form}')" for codes, form in _FORMS.items()},
        **{codes[1]: f"java_decode({{text_a}}, '{form}')" for codes, form in _FORMS.items()},
        **{
            c: f"kettle_content_digest({_FILE}, '{c.lower()}')"
            for c in ("MD5", "SHA1", "SHA256", "SHA384", "SHA512")
        },
        "UPPER_CASE": "upper({text_a})",
        "LOWER_CASE": "lower({text_a})",
        "INIT_CAP": "java_capitalize({text_a}, ' _,:;-')",
        "USE_CDATA": "'<![CDATA[' || {text_a} || ']]>'",
        "ESCAPE_SQL": "replace({text_a}, '''', '''''')",
        "REMOVE_CR": "replace({text_a}, chr(13), '')",
        "REMOVE_LF": "replace({text_a}, chr(10), '')",
        "REMOVE_TAB": "replace({text_a}, chr(9), '')",
        "REMOVE_CRLF": r"regexp_replace({text_a}, '[\r\n]', '', 'g')",
        "GET_ONLY_DIGITS": r"regexp_replace({text_a}, '\P{{Nd}}', '', 'g')",
        "REMOVE_DIGITS": r"regexp_replace({text_a}, '\p{{Nd}}', '', 'g')",
        "SOUNDEX": "kettle_soundex({text_a}, false)",
        "REFINED_SOUNDEX": "kettle_soundex({text_a}, true)",
        "METAPHONE": "kettle_metaphone({text_a})",
        "BASE64_ENCODE": "rtrim(base64({bytes_a}), '=')",
        "BASE64_ENCODE_PADDED": "base64({bytes_a})",
    },
    Kind.BOOLEAN: {
        "CHECK_XML_WELL_FORMED": "coalesce(kettle_is_xml({bytes_a}), false)",
        "CHECK_XML_FILE_WELL_FORMED": f"coalesce(kettle_is_xml({_FILE}), false)",
    },
    Kind.BINARY: {
        "LOAD_FILE_CONTENT_BINARY": _FILE,
        "BASE64_DECODE": "from_base64({string_a} || repeat('=', 3 - (length({string_a}) + 3) % 4))",
    },
}
_FIXED = {code: (kind, text) for kind, each in _TEMPLATES.items() for code, text in each.items()}
_USUAL_KINDS = {
    **dict.fromkeys(kettle_calculating.CODES - {"NVL"}, Kind.NUMBER),
    **dict.fromkeys(["ROUND_1", "ROUND_STD_1", "CEIL", "FLOOR", "ABS"], Kind.INTEGER),
    **{code: kind for code, (kind, _) in _FIXED.items()},
    **dict.fromkeys(["CONSTANT", "BASE64_DECODE"], Kind.STRING),
}
_OLD_MASKS = {Kind.INTEGER: "0", Kind.NUMBER: "0.0"}
_NEVER_EMPTY = {"CONSTANT", "COPY_FIELD", "NVL", "ADD", "ADD3", "UPPER_CASE", "LOWER_CASE"}


@translates("Calculator", row_by_row=True)
def calculator(step: Draft) -> None:
    """`derive`. Double Metaphone, a file's encoding and variable substitution are gaps."""
    required = step.settings.flag("failIfNoFile")
    seen = kept = step.fields
    values: dict[str, Value] = {}
    constants: dict[str, Value] = {}
    names: dict[str, str] = {}
    for each in step.settings.each("calculation"):
        code, name = each.text("calc_type").upper(), seen.unused(each.text("field_name"))
        style, given = _style(each, code), [each.text(f"field_{letter}") for letter in "abc"]
        if code == "CONSTANT":
            value = constant(given[0], style)
        else:
            operands = [constants.get(seen.name(n)) or seen[n] if n else None for n in given]
            value = _result(code, operands, required)
            if code == "BASE64_DECODE" and style.kind is not Kind.BINARY:
                value = value.to(Kind.STRING)
            value = Value(value.read_as(replace(style, length=-1)).sql, style)
            value = value if code in _NEVER_EMPTY else step.or_null(value)
        seen = seen.plus({name: style})
        if not each.flag("remove"):
            names[name] = kept.unused(each.text("field_name"))
            kept = kept.plus({names[name]: style})
        (constants if code == "CONSTANT" and name not in names else values)[name] = value
    step.derive(values)
    step.drop(name for name in values if name not in names)
    step.rename(names)


def _style(calculation: Settings, code: str) -> Style:
    kind = calculation.choice("value_type", KINDS) or _USUAL_KINDS.get(code)
    if kind is None and code in ("COPY_FIELD", "NVL"):
        raise Untranslatable("a calculation has no type")
    sizes = calculation.number("value_length"), calculation.number("value_precision")
    style = replace(style_of(calculation), kind=kind, length=sizes[0], precision=sizes[1])
    is_old = not calculation.has("conversion_mask") and calculation.has("ancestor::transformation")
    return replace(style, mask=_OLD_MASKS[kind]) if is_old and kind in _OLD_MASKS else style


def _result(code: str, operands: list[Value | None], required: bool) -> Value:
    first = operands[0]
    if code not in (*_FIXED, *kettle_calculating.CODES, "COPY_FIELD"):
        raise Untranslatable(f"the calculation {code} is not supported")
    if first is None:
        raise Untranslatable("a calculation has no field")
    if code == "COPY_FIELD":
        return first
    if code in _FIXED:
        kind, template = _FIXED[code]
        return Value(template.format_map(_Operands(operands, required)), Style(kind))
    given = [each for each in operands if each]
    if first.kind:
        return Value(*kettle_calculating.calculated(code, [(v.sql, v.style) for v in given]))
    styles = [
        f"{letter} := {sql.literal(masks)}"
        for letter, value in zip("abc", given, strict=False)
        if (code in ("ADD", "ADD3", "NVL") or value.kind is Kind.STRING)
        and (masks := _masks(value))
    ]
    return Value(f"kettle_calculate('{code}', {', '.join([*map(str, given), *styles])})")


def _masks(value: Value) -> dict[str, object]:
    sizes = ("length", "precision") * (value.kind is not Kind.STRING and not value.style.mask)
    settings = {name: getattr(value.style, name) for name in ("mask", "decimal", "group", *sizes)}
    return {name: each for name, each in settings.items() if each != getattr(Style, name)}


class _Operands:
    """What a template may name: a form and a letter, such as `date_a`, or a setting."""

    def __init__(self, operands: list[Value | None], required: bool) -> None:
        self.operands = dict(zip("abc", operands, strict=True))
        mask = operands[2]
        self.settings = {
            "required": sql.literal(required),
            "time_mask": f"coalesce({mask.to(Kind.STRING)}, 'HH:mm:ss')" if mask else "'HH:mm:ss'",
        }

    def __getitem__(self, name: str) -> str:
        if name in self.settings:
            return self.settings[name]
        form, letter = name.split("_")
        if (value := self.operands[letter]) is None:
            raise Untranslatable("a calculation has too few fields")
        if form == "text" and value.kind is not Kind.STRING:
            return f"kettle_plain_text({value})"
        if form == "bytes" and value.kind not in (Kind.BINARY, None):
            value = value.to(Kind.STRING)
        kinds = {"date": Kind.DATE, "whole": Kind.INTEGER, "bytes": Kind.BINARY}
        return operand(value.to(kinds.get(form, Kind.STRING)).sql)
