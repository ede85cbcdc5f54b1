"""The step that holds rows to a list of rules."""

from collections.abc import Iterator
from dataclasses import dataclass

from rowmill.dialects.kettle_values import NUMBERS, Kind, Style
from rowmill.importers.kettle import operands
from rowmill.importers.kettle.draft import ERROR_FIELDS, Draft, translates
from rowmill.importers.kettle.fields import BOOLEAN, INTEGER, KINDS, TEXT, Stream, Value
from rowmill.importers.kettle.operands import bare
from rowmill.importers.kettle.settings import Settings
from rowmill.model import sql

_OF_TEXT = {
    "start_string": (9, "not starts_with({}, {})", "does not start with"),
    "end_string": (10, "not ends_with({}, {})", "does not end with"),
    "start_string_not_allowed": (11, "starts_with({}, {})", "starts with"),
    "end_string_not_allowed": (12, "ends_with({}, {})", "ends with"),
    "regular_expression": (13, "not java_matches({}, {})", "does not match"),
    "regular_expression_not_allowed": (14, "java_matches({}, {})", "matches"),
}
_SOURCE = "sourcing_step|sourcing_transform"
Test = tuple[int, str, str]
"""The number of Kettle's code, a condition that is true for a bad row, and what is wrong."""


@dataclass(frozen=True)
class _Fault:
    condition: str
    description: str
    field: str
    code: str


@translates("Validator", row_by_row=True)
def validator(step: Draft) -> None:
    """`validate` or, with an error hop, `derive` and `filter`; `lookup` for sourced values"""
    settings, rules = step.settings, step.settings.each("validator_field")
    settings.ignore("validate_all", "concat_errors", "concat_separator")
    sourced = [rule for rule in rules if rule.flag("is_sourcing_values")]
    sides = {
        name: step.side(name) for name in dict.fromkeys(rule.text(_SOURCE) for rule in sourced)
    }
    listed = {rule.element: _look_up(step, rule, sourced, sides) for rule in sourced}
    faults = [fault for rule in rules for fault in _faults(step, rule, listed.get(rule.element))]
    if faults and step.has_error_hop:
        _set_aside(step, faults, list(listed.values()))
    elif faults:
        conditions: dict[str, list[str]] = {}
        for fault in faults:
            conditions.setdefault(fault.description, []).append(fault.condition)
        step.add(
            "validate",
            {
                "rules": {
                    why: f"({' or '.join(each)}) is not true" for why, each in conditions.items()
                }
            },
        )
        step.drop(listed.values())


def _look_up(step: Draft, rule: Settings, sourced: list[Settings], sides: dict[str, Stream]) -> str:
    """Adds a field that is null unless the other step has the value, and gives its name."""
    side, name = sides[rule.text(_SOURCE)], step.fields.name(rule.text("name"))
    # Kettle reads a step once, and only the field of the first rule that names it.
    first = next(each for each in sourced if each.text(_SOURCE) == rule.text(_SOURCE))
    allowed = side.fields[(rule if step.file.is_hop else first).text("sourcing_field")]
    found = step.fields.unused(f"{name}_allowed")
    values = {"columns": {found: allowed.to(step.fields[name].kind).sql}}
    table = step.branch(side, "derive", values)
    options = {"table": table.ref, "key": {name: found}, "take": [found], "match": "first"}
    step.add("lookup", options, step.fields.plus({found: BOOLEAN}))
    return found


def _faults(step: Draft, rule: Settings, found: str | None) -> Iterator[_Fault]:
    rule.ignore("validation_name", _SOURCE, "sourcing_field", "allowed_value")
    name, code, description = (
        rule.text(tag) for tag in ("name", "error_code", "error_description")
    )
    field = step.fields[name]
    style = Style(
        rule.choice("data_type", {"JSON": Kind.STRING} | KINDS),
        mask=rule.text("conversion_mask"),
        decimal=rule.text("decimal_symbol"),
        group=rule.text("grouping_symbol"),
    )
    tests = [
        *_of_presence(rule, field, style.kind),
        *_of_size(step, rule, field, style),
        *_of_list(step, rule, field, style, found),
        *_of_text(step, rule, field),
    ]
    for number, condition, wrong in tests:
        yield _Fault(condition, description or f"{name} {wrong}", name, code or f"KVD{number:03}")


def _of_presence(rule: Settings, field: Value, kind: Kind | None) -> Iterator[Test]:
    if not rule.flag("null_allowed"):
        yield 1, f"{field} is null", "is null"
    if rule.flag("only_null_allowed"):
        yield 15, f"{field} is not null", "is not null"
    if rule.flag("data_type_verified") and kind and kind is not field.kind:
        yield 4, "true" if field.kind else f"kettle_type({field}) <> '{kind}'", f"is no {kind}"


def _of_size(step: Draft, rule: Settings, field: Value, style: Style) -> Iterator[Test]:
    for tag, number, operator, wrong in (("min", 3, "<", "shorter"), ("max", 2, ">", "longer")):
        written = rule.text(f"{tag}_length")
        limit, length = operands.whole_number(step, written, -1), f"length({field.to(Kind.STRING)})"
        if isinstance(limit, str) or limit >= 0:
            limit = limit if isinstance(limit, int) else f"nullif({limit}, -1)"
            yield number, f"{length} {operator} {limit}", f"is {wrong} than {written}"
    for tag, number, operator, wrong in (("min", 5, "<", "below"), ("max", 6, ">", "above")):
        if written := rule.text(f"{tag}_value"):
            limit = _operand(step, written, style, field)
            yield number, f"{field} {operator} {limit}", f"is {wrong} {written}"


def _of_list(
    step: Draft, rule: Settings, field: Value, style: Style, found: str | None
) -> Iterator[Test]:
    if found:
        yield 7, f"{field} is not null and {step.fields[found]} is null", "is not an allowed value"
    elif texts := [each.text() for each in rule.each("allowed_value/value")]:
        allowed = ", ".join(_operand(step, text, style, field) for text in texts if text)
        yield (
            7,
            f"{field} not in ({allowed})" if allowed else f"{field} is not null",
            "is not an allowed value",
        )


def _of_text(step: Draft, rule: Settings, field: Value) -> Iterator[Test]:
    text = field.to(Kind.STRING)
    if rule.flag("only_numeric_allowed") and field.kind not in NUMBERS:
        kinds = ", ".join(f"'{kind}'" for kind in NUMBERS)
        is_text = "" if field.kind else f"kettle_type({field}) not in ({kinds}) and "
        yield 8, f"{is_text}regexp_matches({text}, '[^0-9]')", "is not only digits"
    for tag, (number, form, wrong) in _OF_TEXT.items():
        if written := rule.text(tag):
            yield (
                number,
                form.format(text, operands.text_value(step, written)),
                f"{wrong} {written}",
            )


def _operand(step: Draft, text: str, style: Style, field: Value) -> str:
    """A constant is read by the rule's style, and then takes the type of the field."""
    value = operands.typed_value(step, text, style if style.kind else TEXT)
    if field.kind is None:
        return f"kettle_like({value}, {field})"
    return bare(value if value.kind in NUMBERS and field.kind in NUMBERS else value.to(field.kind))


def _set_aside(step: Draft, faults: list[_Fault], working: list[str]) -> None:
    """Each row gets a list of its faults. Those that have any become the error rows."""
    held, is_all = step.fields.unused("faults_found"), step.settings.flag("validate_all")
    cases = [f"when {fault.condition} then {_reported(step, fault)}" for fault in faults]
    if is_all:
        every = ",\n".join(f"case {each} end" for each in cases)
        found = f"list_filter([\n{every}\n], lambda fault: fault is not null)"
    else:
        found = "\n".join(["case", *cases, "end"])
    step.derive({held: Value(found)})
    good = step.add("filter", {"condition": f"len({held}) = 0" if is_all else f"{held} is null"})
    step.stream = good.port("otherwise")
    _describe(step, held, is_all)
    step.drop([*working, held])
    step.errors, step.stream = step.stream, good
    step.drop([*working, held])


def _reported(step: Draft, fault: _Fault) -> str:
    filled = step.file.variables.sql
    return f"[{filled(fault.description)}, {sql.literal(fault.field)}, {filled(fault.code)}]"


def _describe(step: Draft, held: str, is_all: bool) -> None:
    count, form = "1", f"{held}[{{}}]"
    if is_all and step.settings.flag("concat_errors"):
        # Java joins by a missing separator as by the word.
        separator = sql.literal(step.settings.text("concat_separator", "null"))
        separator = separator.replace("{", "{{").replace("}", "}}")
        count = f"len({held})"
        form = f"array_to_string([fault[{{}}] for fault in {held}], {separator})"
    elif is_all:
        step.add("normalize", {"column": held})
    values = [Value(f"{count}::bigint", INTEGER), *(Value(form.format(n), TEXT) for n in (1, 2, 3))]
    step.derive(dict(zip(ERROR_FIELDS, values, strict=True)))
