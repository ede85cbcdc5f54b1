"""Steps that pass rows on, with some of their fields."""

from dataclasses import dataclass, replace

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import Value, style_of
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.translated import Untranslatable
from rowmill.model import schema, sql
from rowmill.model.errors import unknown


@translates("Dummy", row_by_row=True)
def dummy(step: Draft) -> None:
    """`pass_through`"""


@dataclass
class _Chosen:
    source: str
    name: str
    value: Value


@translates("SelectValues", row_by_row=True)
def select_values(step: Draft) -> None:
    """`derive`, `select`, `drop` and `rename`"""
    settings, fields = step.settings, step.fields
    chosen = [_selected(step, each) for each in settings.each("fields/field")]
    others = [name for name in fields if not schema.find(name, (each.source for each in chosen))]
    takes_others = settings.flag("fields/select_unspecified") or not chosen
    is_open = fields.is_open and takes_others
    if is_open and chosen:
        raise Untranslatable("it sorts fields by name that only a run can tell")
    if takes_others:
        chosen += [_Chosen(n, n, fields[n]) for n in (sorted(others) if chosen else others)]

    def find(name: str) -> _Chosen:
        if not schema.find(name, names := [each.name for each in chosen]):
            if not is_open:
                raise Untranslatable(unknown("field", name, names), "a field is not in the stream")
            chosen.append(_Chosen(name, name, fields[name]))
        return next(each for each in chosen if each.name.lower() == name.lower())

    removed = [find(each.text("name")) for each in settings.each("fields/remove")]
    changes = [(find(each.text("name")), each) for each in settings.each("fields/meta")]
    for each, change in changes:
        each.name, each.value = change.text("rename", each.name), _changed(each.value, change)
    kept = [each for each in chosen if not any(each is gone for gone in removed)]
    converted = [each for each, _ in changes if each.value.sql != fields[each.source].sql]
    _compute(step, kept)
    if step.failing and converted:
        step.blame(_first_unfit(converted))
    if settings.has("fields/field"):
        step.select(each.source for each in kept)
    else:
        step.drop(each.source for each in removed)
    _rename(step, kept)


def _selected(step: Draft, field: Settings) -> _Chosen:
    source = step.fields.name(field.text("name"))
    value = step.fields[source]
    value = Value(value.sql, _sized(value.style, field))
    return _Chosen(source, field.text("rename", source), value)


def _sized(style: Style, settings: Settings) -> Style:
    sizes = {tag: settings.number(tag, -2) for tag in ("length", "precision")}
    length, precision = (getattr(style, tag) if n == -2 else n for tag, n in sizes.items())
    return replace(style, length=length, precision=precision)


def _changed(value: Value, change: Settings) -> Value:
    """The value is converted by its old style, with the masks that the change gives."""
    new, old = style_of(change), value.style
    change.ignore("storage_type")
    if change.text("encoding") and Kind.BINARY in (new.kind, old.kind):
        raise Untranslatable("it converts binary data with an encoding")
    lenient = {Kind.DATE: "date_format_lenient", Kind.TIMESTAMP: "date_format_lenient"}
    change.ignore("date_format_lenient", "lenient_string_to_number")
    by = replace(
        old,
        mask=new.mask or old.mask,
        words=new.words if new.mask else old.words,
        rounding=new.rounding or old.rounding,
        decimal=new.decimal or old.decimal,
        group=new.group or old.group,
        currency=new.currency or old.currency,
        lenient=change.flag(lenient.get(new.kind or Kind.STRING, "lenient_string_to_number")),
        locale=change.text("date_format_locale"),
        zone=change.text("date_format_timezone"),
    )
    if new.kind in (None, old.kind):
        return Value(value.sql, _sized(by, change))
    converted = Value(value.sql, _sized(by, change) if new.kind is Kind.BIG_NUMBER else by)
    converted = converted.to(new.kind)
    style = replace(by, kind=new.kind, mask=new.mask, words=new.words)
    return Value(converted.sql, _sized(style, change))


def _compute(step: Draft, kept: list[_Chosen]) -> None:
    """All that can fail is one step on the rows as they came, for the sake of an error hop."""
    copies: dict[str, Value] = {}
    in_place: dict[str, Value] = {}
    for each in kept:
        if each.source in in_place:
            taken = step.fields.plus({name: value.style for name, value in copies.items()})
            each.source = taken.unused(each.name)
            copies[each.source] = each.value
        else:
            in_place[each.source] = each.value
    same = {n: v.style for n, v in in_place.items() if v.sql == step.fields[n].sql}
    step.derive(
        copies | {n: v for n, v in in_place.items() if n not in same}, error_code="SELECT001"
    )
    step.fields = step.fields.plus(same)


def _first_unfit(changed: list[_Chosen]) -> str:
    cases = (f"when try([{each.value}]) is null then {sql.literal(each.name)}" for each in changed)
    return f"case {' '.join(cases)} end"


def _rename(step: Draft, kept: list[_Chosen]) -> None:
    schema.ensure_distinct(each.name for each in kept)
    step.rename({each.source: each.name for each in kept})
