"""Steps that change text: by replacing, cutting, and a fixed list of operations."""

import re
from collections.abc import Callable

from rowmill.dialects import kettle_strings
from rowmill.dialects.kettle_values import Kind, Style, trimmed
from rowmill.importers.kettle import empty_text, operands
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import TEXT, Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.marks import marked_names


def _result(step: Draft, field: Settings, added: list[str], new: Style) -> tuple[str, Style]:
    """The field that gets the result: a new one, or else the one that is read."""
    if name := operands.field_name(step, field.text("out_stream_name")):
        return step.fields.plus(dict.fromkeys(added, TEXT)).unused(name), new
    name = step.fields.name(field.text("in_stream_name"))
    return name, step.fields[name].style if step.fields[name].kind else TEXT


@translates("ReplaceString", row_by_row=True)
def replace_in_string(step: Draft) -> None:
    """`derive`"""
    pending: dict[str, Value] = {}
    rules, changed = step.settings.each("fields/field"), []
    for number, rule in enumerate(rules, 1):
        name, style = _result(step, rule, list(pending), TEXT)
        if name in pending:
            step.derive(pending)
            pending = {}
        replaced, may_be_empty = _replaced(step, rule)
        value = Value(replaced, style)
        # The next rule for this field can tell empty text from null.
        is_final = not any(_changes(later, name) for later in rules[number:])
        was_changed = any(
            _changes(earlier, rule.text("in_stream_name")) for earlier in rules[: number - 1]
        )
        if is_final and (may_be_empty or was_changed):
            value = empty_text.or_null(step, value)
            changed.append(name)
        pending[name] = value
    step.derive(pending)
    empty_text.hand_on(step, changed)


def _changes(rule: Settings, name: str) -> bool:
    return not rule.text("out_stream_name") and rule.text("in_stream_name").lower() == name.lower()


def _replaced(step: Draft, rule: Settings) -> tuple[str, bool]:
    """The expression, and whether it may give empty text."""
    variables, text = step.file.variables, operands.text_field(step, rule.text("in_stream_name"))
    written, source = rule.text("replace_by_string"), rule.text("replace_field_by_string")
    if rule.flag("set_empty_string"):
        written = source = ""
    pattern, is_literal = _pattern(step, rule)
    if source:
        other = step.fields[source].to(Kind.STRING)
        return f"kettle_replace({text}, {pattern}, {_template(step, other.sql)})", True
    replacement = variables.sql(written)
    is_plain = not re.search(r"[\0$\\]", variables.option(written))
    if is_literal and is_plain:
        return (
            f"replace({text}, {variables.sql(rule.text('replace_string'))}, {replacement})",
            not written,
        )
    template = replacement if is_plain else _template(step, replacement)
    return f"java_replace({text}, {pattern}, {template})", not (written and is_plain)


def _template(step: Draft, replacement: str) -> str:
    """`$1` is a group even after a literal search. In Hop a backslash stands for itself."""
    return rf"replace({replacement}, '\', '\\')" if step.file.is_hop else replacement


def _pattern(step: Draft, rule: Settings) -> tuple[str, bool]:
    """An expression for the pattern, and whether it finds what a search for its text would."""
    variables, sought = step.file.variables, rule.text("replace_string")
    is_regex, is_word = rule.flag("use_regex"), rule.flag("whole_word")
    is_unicode, filled = rule.flag("is_unicode"), variables.option(sought)
    has_case = is_regex or bool(marked_names(filled)) or filled.lower() != filled.upper()
    ignores_case = not rule.flag("case_sensitive") and has_case
    flags = "i" * ignores_case + "U" * (is_unicode and (is_regex or is_word or ignores_case))
    pattern = sought if is_regex or filled.isalnum() else rf"\Q{sought}\E"
    pattern = rf"\b{pattern}\b" if is_word else pattern
    is_literal = bool(filled) and not (is_regex or is_word or flags or marked_names(filled))
    return variables.sql(f"(?{flags}){pattern}" if flags else pattern), is_literal


def _change_each(step: Draft, change: Callable[[Draft, Settings, str], str]) -> None:
    """Every change starts from the row as it came."""
    added: dict[str, Value] = {}
    replaced: dict[str, Value] = {}
    for field in step.settings.each("fields/field"):
        name, style = _result(step, field, list(added), Style(Kind.STRING, 100))
        text = operands.text_field(step, field.text("in_stream_name")).sql
        value = Value(change(step, field, text), style)
        chosen = added if field.text("out_stream_name") else replaced
        chosen[name] = value if value.sql == text else empty_text.or_null(step, value)
    step.derive(added | replaced)
    empty_text.hand_on(step, added | replaced)


@translates("StringCut", row_by_row=True)
def cut_strings(step: Draft) -> None:
    """`derive`"""
    _change_each(step, _cut)


def _cut(step: Draft, field: Settings, text: str) -> str:
    start, end = (operands.whole_number(step, field.text(tag), 0) for tag in ("cut_from", "cut_to"))
    if isinstance(start, int) and isinstance(end, int):
        return kettle_strings.cut(text, start, end)
    return f"kettle_cut({text}, {start}, {end})"


def _forms(forms: dict[str, str]) -> dict[str, str]:
    """Some releases store an operation's code, and others its description."""
    spelt = {name: form for names, form in forms.items() for name in names.split("|")}
    return dict.fromkeys(["", "none", "no", "N"], "{}") | spelt


_TRIMS = _forms({sides: trimmed("{}", sides) for sides in ("left", "right", "both")})
_CASES = _forms({"lower": "lower({})", "upper": "kettle_upper({})"})
_PADDINGS = _forms({"left": "kettle_lpad({}, {}, {})", "right": "kettle_rpad({}, {}, {})"})
_AFTER_PADDING = {
    "init_cap": _forms({"yes|Y": "java_capitalize({}, ' _,:;-')"}),
    "mask_xml": _forms(
        {
            "escapexml|Escape XML": "java_encode({}, 'xml')",
            "unescapexml|Unescape XML": "java_decode({}, 'xml')",
            "escapehtml|Escape HTML": "java_encode({}, 'html')",
            "unescapehtml|Unescape HTML": "java_decode({}, 'html')",
            "escapesql|Escape SQL": "replace({}, '''', '''''')",
            "cdata|Use CDATA": r"regexp_replace({}, '(?s).+', '<![CDATA[\0]]>')",
        }
    ),
    "digits": _forms(
        {
            "digits_only|only": r"regexp_replace({}, '\P{{Nd}}', '', 'g')",
            "remove_digits|remove": r"regexp_replace({}, '\p{{Nd}}', '', 'g')",
        }
    ),
    "remove_special_characters": _forms(
        {
            "cr|carriage return (CR)": r"replace({}, E'\r', '')",
            "lf|line feed (LF)": r"replace({}, E'\n', '')",
            "crlf|carriage return & line feed": r"translate({}, E'\r\n', '')",
            "tab|horizontal tab": r"replace({}, E'\t', '')",
            "espace|space": "replace({}, ' ', '')",
        }
    ),
}


@translates("StringOperations", row_by_row=True)
def string_operations(step: Draft) -> None:
    """`derive`"""
    _change_each(step, _operated_on)


def _operated_on(step: Draft, field: Settings, text: str) -> str:
    text = field.choice("lower_upper", _CASES).format(
        field.choice("trim_type", _TRIMS).format(text)
    )
    padding, filler = field.choice("padding_type", _PADDINGS), field.text("pad_char")
    field.ignore("pad_len")
    if (
        padding != "{}"
        and filler
        and (size := operands.whole_number(step, field.text("pad_len"), 0))
    ):
        text = padding.format(text, size, step.file.variables.sql(filler))
    for tag, forms in _AFTER_PADDING.items():
        text = field.choice(tag, forms).format(text)
    return text
