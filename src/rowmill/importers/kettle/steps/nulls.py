"""Steps that put a value in the place of null, or null in the place of a value."""

from dataclasses import dataclass

from rowmill.dialects.kettle_values import MOMENTS, NUMBERS, Kind, Style
from rowmill.importers.kettle import operands
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import KINDS, TEXT, Value
from rowmill.importers.kettle.operands import bare, call
from rowmill.importers.kettle.settings import Settings


@dataclass(frozen=True)
class _Filling:
    """What takes the place of null, as it is written."""

    step: Draft
    text: str
    mask: str
    is_empty_text: bool

    @property
    def changes_nothing(self) -> bool:
        return not self.step.file.keeps_empty_text if self.is_empty_text else not self.text

    def of(self, field: Value, only: Kind | None = None) -> Value:
        """`only` is the one type to fill, for a field whose type is not known."""
        step, variables = self.step, self.step.file.variables
        if self.changes_nothing:
            return field
        if self.is_empty_text:
            text, only = Value("''", TEXT), Kind.STRING
        else:
            text = operands.text_value(step, self.text)
        if field.kind is None:
            mask = variables.sql(self.mask) if self.mask else None
            filled = call("kettle_if_null", field, text, mask, type=only and f"'{only}'")
            return Value(filled, field.style)
        if field.kind is not Kind.STRING:
            text = operands.like_field(step, self.text, field, variables.option(self.mask))
        return Value(f"coalesce({field}, {bare(text)})", field.style)


def _filling(step: Draft, settings: Settings) -> _Filling:
    is_empty = settings.flag("set_empty_string|set_type_empty_string")
    return _Filling(step, settings.text("value"), settings.text("mask"), is_empty)


@translates("IfNull", row_by_row=True)
def if_null(step: Draft) -> None:
    """`derive`, or `derive_each` for fields that only a run can tell"""
    settings = step.settings
    by_name, by_type = settings.flag("selectFields"), settings.flag("selectValuesType")
    text, mask = settings.text("replaceAllByValue"), settings.text("replaceAllMask")
    of_others = _Filling(step, text, "", settings.flag("setEmptyStringAll"))
    settings.ignore("fields", "valuetypes")
    if by_name:
        named = [
            (step.fields.name(each.text("name")), each) for each in settings.each("fields/field")
        ]
        # Of two values for one field, the second finds no null.
        fillings = {name: _filling(step, each) for name, each in reversed(named)}
        values = {name: fillings[name].of(step.fields[name]) for name, _ in named}
        step.derive(values, error_code="IFNULL001")
    elif by_type:
        types = settings.each("valuetypes/valuetype")
        _fill_types(step, {each.choice("name", KINDS): _filling(step, each) for each in types})
    else:
        of_dates = _Filling(step, text, mask, is_empty_text=False)
        _fill_types(
            step, {} if of_dates == of_others else dict.fromkeys(MOMENTS, of_dates), of_others
        )


def _fill_types(
    step: Draft, fillings: dict[Kind | None, _Filling], others: _Filling | None = None
) -> None:
    fields = step.fields
    known = {name: fields[name] for name in fields if fields[name].kind}
    chosen = {name: fillings.get(value.kind, others) for name, value in known.items()}
    values = {name: filling.of(known[name]) for name, filling in chosen.items() if filling}
    step.derive(values, error_code="IFNULL001")
    if fields.is_open or len(known) < len(fields.styles):
        each = Value("value")
        for kind, filling in [*(pair for pair in fillings.items() if pair[0]), (None, others)]:
            each = filling.of(each, kind) if filling else each
        if each.sql != "value":
            step.add(
                "derive_each",
                {"expression": each.sql, "but": list(known) or None},
                error_code="IFNULL001",
            )


@translates("NullIf", row_by_row=True)
def null_if(step: Draft) -> None:
    """`derive`"""
    values: dict[str, Value] = {}
    for each in step.settings.each("fields/field"):
        name, text = step.fields.name(each.text("name")), each.text("value")
        field = step.fields[name]
        if text:
            marker = operands.like_field(step, text, field, filled=False)
            values[name] = Value(f"nullif({values.get(name, field)}, {bare(marker)})", field.style)
    step.derive(values)


@translates("Coalesce", row_by_row=True)
def coalesce(step: Draft) -> None:
    """`derive` and `drop`"""
    values, removed = {}, []
    skips_empty = step.settings.flag("empty_is_null") and step.file.keeps_empty_text
    for each in step.settings.each("fields/field"):
        names = [name.strip() for name in each.text("input").split(",") if name.strip()]
        fields = [step.fields[name] for name in names]
        kind = each.choice("type", KINDS) or _common_kind({field.kind for field in fields})
        if skips_empty:
            fields = [_unless_empty(field) for field in fields]
        first = call("coalesce", *(field.to(kind) for field in fields))
        name = operands.field_name(step, each.text("name"))
        values[name] = Value(first if fields else "null::text", Style(kind))
        removed += [field for field in names if field != name] * each.flag("remove")
    operands.derive_at_once(step, values)
    step.drop(name for name in removed if name not in values)


def _unless_empty(field: Value) -> Value:
    if field.kind is None:
        return Value(f"if({field}::text = '', null, {field})", field.style)
    return Value(f"nullif({field}, '')", field.style) if field.kind is Kind.STRING else field


def _common_kind(kinds: set[Kind | None]) -> Kind | None:
    if None in kinds:
        return Kind.STRING if Kind.STRING in kinds else None
    for family in (NUMBERS, MOMENTS):
        if kinds and kinds <= set(family):
            return [kind for kind in family if kind in kinds][-1]
    return next(iter(kinds)) if len(kinds) == 1 else Kind.STRING
