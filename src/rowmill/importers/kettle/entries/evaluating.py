"""The entry that compares a variable, or a field of the first result row."""

import re
from collections.abc import Callable

from rowmill.dialects.kettle_values import Kind, Style, operand
from rowmill.importers.kettle.entries.draft import RESULT_ROWS, EntryDraft, translates
from rowmill.importers.kettle.fields import TEXT, Value
from rowmill.importers.kettle.variables import has_variables, names_in, placeholder
from rowmill.importers.marks import parameter
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_OF_TEXT = {
    "equal": "{0} = {1}",
    "different": "{0} <> {1}",
    "contains": "contains({0}, {1})",
    "notcontains": "NOT contains({0}, {1})",
    "startswith": "starts_with({0}, {1})",
    "notstatwith": "NOT starts_with({0}, {1})",
    "endswith": "ends_with({0}, {1})",
    "notendwith": "NOT ends_with({0}, {1})",
    "regexp": "java_matches({0}, {1})",
    "inlist": "list_contains([trim(item) FOR item IN string_split({1}, ',')], {0})",
    "notinlist": "NOT list_contains([trim(item) FOR item IN string_split({1}, ',')], {0})",
}
_SIGNS = {"equal": "=", "different": "<>", "smaller": "<", "smallequal": "<=", "greater": ">"}
_SIGNS |= {"greaterequal": ">=", "between": "BETWEEN", "inlist": "IN", "notinlist": "NOT IN"}
_TAGS = (
    *("fieldname", "variablename", "fieldtype", "mask", "comparevalue", "minvalue", "maxvalue"),
    *("successcondition", "successnumbercondition", "successbooleancondition", "successwhenvarset"),
)
_FIELD = "evaluated"


@translates("SIMPLE_EVAL")
def simple_evaluation(entry: EntryDraft) -> None:
    """`if`, after a flow that fetches the field if it is one of the result rows."""
    settings = entry.settings
    settings.ignore(*_TAGS)
    is_field = settings.choice("valuetype", {"field": True, "variable": False}, "field")
    if not is_field and settings.flag("successwhenvarset"):
        entry.holds(f"NOT ({_is_unset(entry)})")
        entry.can_fail = False
        return
    value = _field(entry) if is_field else entry.file.variables.sql(_variable(entry))
    tests = {"string": _text, "number": _number, "datetime": _date, "boolean": _boolean}
    test = settings.choice("fieldtype", tests, "string")
    entry.holds(test(entry, value))
    entry.can_fail = is_field or test in (_number, _date)


def _variable(entry: EntryDraft) -> str:
    if not (text := entry.settings.text("variablename")):
        raise Untranslatable("it names no variable")
    return text if has_variables(text) else placeholder(text)


def _is_unset(entry: EntryDraft) -> str:
    name = names_in(_variable(entry))[0]
    return f"{entry.file.variables.sql(placeholder(name))} = {sql.literal(placeholder(name))}"


def _field(entry: EntryDraft) -> str:
    if has_variables(name := entry.settings.text("fieldname")) or not name:
        raise Untranslatable("the name of its field is missing, or is a variable")
    entry.flow(
        ("read_memory", {"table": RESULT_ROWS, "if_missing": {name: "text"}}),
        ("limit", {"count": 1}),
        ("set_variables", {"values": {_FIELD: entry.field_text(name)}}),
    )
    return f"coalesce({parameter(_FIELD)}, error('there are no result rows'))"


def _setting(entry: EntryDraft, tag: str) -> str:
    return entry.file.variables.sql(entry.settings.text(tag))


def _text(entry: EntryDraft, value: str) -> str:
    form = entry.settings.choice("successcondition", _OF_TEXT, "equal")
    other = _setting(entry, "comparevalue")
    test = form.format(value, other)
    is_variable = entry.settings.text("valuetype").lower() == "variable"
    if form != _OF_TEXT["equal"] or not is_variable or (other != "''" and other[0] == "'"):
        return test
    is_blank = "" if other == "''" else f"{other} = '' AND "
    return f"{test} OR {is_blank}{_is_unset(entry)}"


def _number(entry: EntryDraft, value: str) -> str:
    def number(text: str) -> str:
        is_plain = re.fullmatch(r"'-?\d{1,15}(\.\d+)?'", text)
        return text.strip("'") if is_plain else f"{operand(text)}::double"

    sign = entry.settings.choice("successnumbercondition", _SIGNS, "equal")
    if sign.endswith("IN"):
        items = f"string_split({_setting(entry, 'comparevalue')}, ',')"
        return f"{number(value)} {sign} [item::double FOR item IN {items}]"
    return _compared(entry, value, sign, number)


def _date(entry: EntryDraft, value: str) -> str:
    style = Style(Kind.DATE, mask=entry.option("mask", "M/d/yy h:mm a"), lenient=True)
    sign = entry.settings.choice("successnumbercondition", _SIGNS, "equal")
    sign = {"IN": "=", "NOT IN": "<>"}.get(sign, sign)  # Kettle reads only the first of a list.
    return _compared(entry, value, sign, lambda text: Value(text, TEXT).read_as(style).sql)


def _compared(entry: EntryDraft, value: str, sign: str, read: Callable[[str], str]) -> str:
    tags = ("minvalue", "maxvalue") if sign == "BETWEEN" else ("comparevalue",)
    return f"{read(value)} {sign} {' AND '.join(read(_setting(entry, tag)) for tag in tags)}"


def _boolean(entry: EntryDraft, value: str) -> str:
    sign = entry.settings.choice(
        "successbooleancondition", {"true": "IN", "false": "NOT IN"}, "true"
    )
    return f"upper({value}) {sign} ('Y', 'YES', 'TRUE', '1')"
