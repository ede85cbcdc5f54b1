"""Steps that take text apart, into fields or into rows."""

from dataclasses import replace

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle import operands
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import BOOLEAN, INTEGER, TEXT, Fields, Value, style_of
from rowmill.importers.kettle.operands import call
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_TRIMS = {"left": "ltrim({})", "right": "rtrim({})", "both": "trim({})", "none": "{}"}
_FLAGS = {
    "caseinsensitive": "i",
    "comment": "x",
    "dotall": "s",
    "multiline": "m",
    "unicode": "u",
    "unix": "d",
}


def _part(step: Draft, text: str, field: Settings) -> Value:
    """A piece of text as the field that takes it."""
    style = style_of(field)
    style = replace(style, kind=style.kind or Kind.STRING)
    given = {tag: sql.literal(each) for tag in ("nullif", "ifnull") if (each := field.text(tag))}
    null_if, if_null = given.get("nullif"), given.get("ifnull")
    text = call("kettle_part", text, null_if=null_if, if_null=if_null)
    if style.kind is not Kind.STRING:
        return Value(text, TEXT).read_as(style)
    value = Value(_TRIMS[style.trim].format(text), style)
    if step.file.keeps_empty_text:
        return Value(f"coalesce({value}, '')", style)
    return step.or_null(value) if null_if and style.trim != "none" else value


def _delimiter(step: Draft) -> str:
    if not (written := step.settings.text("delimiter")):
        raise Untranslatable("it has no delimiter")
    return step.file.variables.sql(written)


@translates("FieldSplitter", row_by_row=True)
def split_fields(step: Draft) -> None:
    """`derive`, `move` and `drop`"""
    settings, fields = step.settings, step.settings.each("fields/field")
    source, keeps = step.fields.name(settings.text("splitfield")), settings.flag("keep_split_field")
    others = step.fields if keeps else step.fields.without([source])
    names = operands.new_names(others, (field.text("name") for field in fields))
    taken = step.fields.plus(dict.fromkeys([*names, source], TEXT))
    if source in Fields(dict.fromkeys(names, TEXT)):
        step.rename({source: (source := taken.unused(source))})
    is_last = not step.fields.is_open and list(step.fields)[-1] == source
    held, by_id = taken.unused("split_parts"), bool(fields and fields[0].text("id"))
    values = {held: Value(_parts(step, operands.text_field(step, source)))}
    for number, (name, field) in enumerate(zip(names, fields, strict=True), 1):
        field.ignore("id", "idrem")
        values[name] = _part(
            step, _identified(held, field) if by_id else f"{held}[{number}]", field
        )
    step.derive(values)
    if names and not (keeps or is_last):
        step.add("move", {"columns": names, "after": source}, _moved(step.fields, names, source))
    step.drop([held] if keeps else [source, held])


def _parts(step: Draft, text: Value) -> str:
    enclosure, escape = (step.settings.text(tag) for tag in ("enclosure", "escape_string"))
    if not (enclosure or escape):
        return f"string_split({text}, {_delimiter(step)})"
    variables = step.file.variables
    unwraps = step.file.switch("SPLIT_FIELDS_REMOVE_ENCLOSURE").lower() in ("true", "y")
    marks = (variables.sql(enclosure), variables.sql(escape))
    return call("kettle_split", text, _delimiter(step), *marks, sql.literal(unwraps))


def _identified(parts: str, field: Settings) -> str:
    mark = field.text("id")
    found = f"list_filter({parts}, lambda part: starts_with(part, {sql.literal(mark)}))[1]"
    return f"substr({found}, {len(mark) + 1})" if field.flag("idrem") else found


def _moved(fields: Fields, names: list[str], after: str) -> Fields:
    others = list(fields.without(names))
    place = others.index(after) + 1 if after in others else 0
    return Fields(fields.only([*others[:place], *names, *others[place:]]).styles, fields.is_open)


@translates("SplitFieldToRows3", "SplitFieldToRows", row_by_row=True)
def split_to_rows(step: Draft) -> None:
    """`derive` and `normalize`, and `sequence` for numbers that go on from row to row"""
    settings = step.settings
    text = operands.text_field(step, operands.field_name(step, settings.text("splitfield")))
    name = step.fields.unused(settings.text("newfield"))
    is_numbered, restarts = settings.flag("rownum"), settings.flag("resetrownumber")
    counter, items = settings.text("rownum_field"), _items(step, text)
    if is_numbered and restarts:
        items = f"list_transform({items}, lambda item, n: {{item: item, n: n}})"
    step.derive({name: Value(items, TEXT)})
    step.add("normalize", {"column": name})
    item = Value(quoted(name), TEXT)
    if is_numbered:
        counter = step.fields.unused(operands.field_name(step, counter))
        if restarts:
            number, item = (
                Value(f"{item}['{member}']", style)
                for member, style in (("n", INTEGER), ("item", TEXT))
            )
            step.derive({counter: number, name: step.or_null(item)})
            return
        operands.require_one_copy(step)
        step.add("sequence", {"into": counter}, step.fields.plus({counter: INTEGER}))
    step.derive({name: step.or_null(item)})


def _items(step: Draft, field: Value) -> str:
    """Null is one empty item."""
    text, delimiter = f"coalesce({field}, '')", _delimiter(step)
    if step.settings.flag("delimiter_is_regex"):
        return f"java_split({text}, {delimiter}, -1)"
    if enclosure := step.settings.text("enclosure"):
        return f"kettle_split({text}, {delimiter}, {step.file.variables.sql(enclosure)}, '', true)"
    return f"string_split({text}, {delimiter})"


@translates("RegexEval", row_by_row=True)
def evaluate_regex(step: Draft) -> None:
    """`derive`. Canonical equivalence is a gap."""
    settings, matcher = step.settings, step.settings.text("matcher")
    text, pattern = step.fields[matcher].to(Kind.STRING), _pattern(step)
    settings.ignore("fields")
    groups = settings.each("fields/field") if settings.flag("allowcapturegroups") else []
    result = operands.field_name(step, settings.text("resultfieldname"))
    names = [*filter(None, [result]), *(group.text("name") for group in groups)]
    fields = step.fields.plus({step.fields.name(matcher): step.fields[matcher].style})
    if not settings.flag("replacefields"):
        names = operands.new_names(fields, names)
    held = fields.plus(dict.fromkeys(names, TEXT)).unused("regex_groups")
    values = {held: Value(f"java_groups({text}, {pattern}, {len(groups)})")} if groups else {}
    if result:
        values[names.pop(0)] = Value(f"java_matches({text}, {pattern}) is true", BOOLEAN)
    for number, (name, group) in enumerate(zip(names, groups, strict=True), 1):
        is_new = name not in fields
        values[name] = _captured(step, held, number, group, None if is_new else fields[name])
    step.derive(values, error_code="REGEX001")
    step.drop([held] if groups else [])


def _pattern(step: Draft) -> str:
    settings = step.settings
    flags = "".join(letter for tag, letter in _FLAGS.items() if settings.flag(tag))
    pattern = f"(?{flags})" * bool(flags) + settings.text("script")
    return step.file.variables.sql(pattern) if settings.flag("usevar") else sql.literal(pattern)


def _captured(step: Draft, held: str, number: int, group: Settings, old: Value | None) -> Value:
    """A group that took no part leaves a field as it was, and so does text that is null."""
    text = f"{held}[{number}]"
    if old:
        style = style_of(group)
        text = f"coalesce({text}, {Value(old.sql, replace(style, kind=old.kind)).to(Kind.STRING)})"
    value = _part(step, text, group)
    if not group.text("ifnull"):
        return value
    return Value(
        f"if({held} is null, {old.to(value.kind) if old else 'null'}, {value})", value.style
    )
