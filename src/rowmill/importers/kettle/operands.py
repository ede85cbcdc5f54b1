"""The fields and the constants that a step's settings name, as values to compute with."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle import hops
from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import TEXT, Fields, Value, constant
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.marks import marked_names
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql


def call(function: str, *arguments: object, **options: object) -> str:
    """Arguments are expressions, and those that are None are left out."""
    named = [f"{name} := {option}" for name, option in options.items() if option is not None]
    return f"{function}({', '.join([*(str(a) for a in arguments if a is not None), *named])})"


def field_name(step: Draft, text: str) -> str:
    """The name of a field, from a setting in which Kettle fills in variables."""
    if marked_names(name := step.file.variables.option(text)):
        raise Untranslatable("the name of a field comes from a variable")
    return name


def text_field(step: Draft, name: str) -> Value:
    """A field that must be text."""
    value = step.fields[name]
    if value.kind not in (Kind.STRING, None):
        raise Untranslatable(f"the field {name} is no String", "a field is not of the right type")
    return value.to(Kind.STRING)


def every_field(fields: Fields) -> list[str]:
    if fields.is_open:
        raise Untranslatable("it takes all fields, which only a run can tell")
    return list(fields)


def new_names(fields: Fields, wanted: Iterable[str]) -> list[str]:
    """What Kettle calls these fields when it adds one after the other."""
    names = []
    for name in wanted:
        names.append(fields.unused(name))
        fields = fields.plus({names[-1]: TEXT})
    return names


def whole_number(step: Draft, text: str, default: int) -> int | str:
    """The number or, if the text has variables, an expression for it."""
    if has_variables(text):
        return f"coalesce(try_cast({step.file.variables.sql(text)} as integer), {default})"
    return int(text) if re.fullmatch(r"[-+]?\d{1,9}", text) else default


def text_value(step: Draft, text: str, *, filled: bool = True) -> Value:
    """Text from a setting. `filled` is whether Kettle fills in its variables."""
    if not text:
        return Value("null::text", TEXT)
    value = Value(step.file.variables.sql(text) if filled else sql.literal(text), TEXT)
    is_never_empty = not filled or re.sub("\0.*?\0", "", step.file.variables.option(text))
    return value if is_never_empty else step.or_null(value)


def typed_value(step: Draft, text: str, style: Style, *, filled: bool = True) -> Value:
    """Text from a setting, read by a style. If it does not fit, the rows that need it fail."""
    if style.kind is not Kind.STRING and not (filled and has_variables(text)):
        try:
            return constant(text, style)
        except Untranslatable:
            pass
    return text_value(step, text, filled=filled).read_as(style)


def like_field(
    step: Draft, text: str, field: Value, mask: str = "", *, filled: bool = True
) -> Value:
    """Text from a setting, read as a value of this field. `mask` takes the place of its own."""
    if field.kind is None:
        given = text_value(step, text, filled=filled)
        return Value(
            call("kettle_as", given, field, sql.literal(mask) if mask else None), field.style
        )
    style = replace(field.style, mask=mask or field.style.mask)
    return Value(typed_value(step, text, style, filled=filled).sql, field.style)


def bare(value: Value) -> str:
    """A whole number without its cast, for where the other operand gives the type."""
    return re.sub(r"^\(?(-?\d+)\)?::(integer|bigint)$", r"\1", value.sql)


def derive_at_once(step: Draft, values: Mapping[str, Value]) -> None:
    """As `step.derive`, but each value sees the row as it came."""
    names = list(values)
    if not any(sql.mentioned(values[name].sql, names[:n]) for n, name in enumerate(names)):
        step.derive(values)
        return
    held = new_names(step.fields.plus(dict.fromkeys(names, TEXT)), names)
    step.derive(dict(zip(held, values.values(), strict=True)))
    step.derive({name: step.fields[each] for name, each in zip(names, held, strict=True)})
    step.drop(held)


def require_one_copy(step: Draft) -> None:
    """For a step that is row by row only with some of its settings."""
    if hops.copies(step.settings) != "1":
        raise Untranslatable("each of its copies would give other rows than a single one")


def java_text(field: Value) -> Value:
    """A field as Java prints it, with no mask."""
    if field.kind in (Kind.DATE, Kind.BIG_NUMBER):
        raise Untranslatable(f"it takes a {field.kind} as Java prints it")
    return field if field.kind is Kind.STRING else Value(f"java_text({field})", TEXT)
