"""The Formula step."""

import re
from dataclasses import replace

from rowmill.dialects.formulas import Formula
from rowmill.dialects.kettle_values import Style
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import KINDS, Fields, Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_EACH = "formula|formulas/formula"


@translates("Formula", row_by_row=True)
def formula(step: Draft) -> None:
    """`derive`. A function that [expressions.md](expressions.md) does not list is a gap."""
    values: dict[str, Value] = {}
    for each in step.settings.each(_EACH):
        written = _formula(step, each)
        fields = step.fields.plus({name: value.style for name, value in values.items()})
        name, style = _target(each, fields)
        is_late = step.file.is_hop and has_variables(written.text)
        reads = list(fields) if is_late else [fields.name(field) for field in written.fields]
        plain = None if is_late else _plain(written, fields, style)
        # `derive` cannot see which columns the text of a formula names.
        if name in values or (plain is None and values.keys() & reads):
            step.derive(values, error_code="Formula001")
            values = {}
        value = Value(plain or _call(step, written, style, fields, name), style)
        values[name] = step.or_null(value)
    step.derive(values, error_code="Formula001")


def _formula(step: Draft, settings: Settings) -> Formula:
    """In Hop, the name of a formula that replaces a field stands for that field."""
    text = settings.text("formula_string|formula")
    for other in step.settings.each(_EACH) if step.file.is_hop else ():
        if replaced := other.text("replace_field"):
            text = text.replace(f"[{other.text('field_name')}]", f"[{replaced}]")
    return Formula(text, step.file.is_hop, settings.flag("set_na"))


def _target(settings: Settings, fields: Fields) -> tuple[str, Style]:
    """A field that is replaced keeps its type."""
    name, kind = settings.text("field_name"), settings.choice("value_type", KINDS)
    if replaced := settings.text("replace_field"):
        name, style = fields.name(replaced), fields[replaced].style
    elif kind is None:
        raise Untranslatable("a formula has no type")
    else:
        name, style = fields.unused(name), Style(kind)
    length, precision = settings.number("value_length"), settings.number("value_precision")
    return name, replace(style, length=length, precision=precision)


def _plain(written: Formula, fields: Fields, style: Style) -> str | None:
    """Its SQL, if all types are known and that is about as easy to read as the formula."""
    if not all([style.kind, *(fields[name].kind for name in written.fields)]):
        return None
    found = written.sql(lambda name: (fields[name].sql, fields[name].kind), style)
    is_clear = len(found) <= 2 * len(written.text) + 40 and not re.search(r"\b_|#VALUE", found)
    return found if is_clear else None


def _call(step: Draft, written: Formula, style: Style, fields: Fields, name: str) -> str:
    kind = sql.literal(style.type) if style.kind else fields[name].sql
    if not written.is_excel:
        return f"kettle_formula({sql.literal(written.text)}, {kind})"
    more = ", null_is_na := true" * written.blank_is_na
    return f"hop_formula({step.file.variables.sql(written.text)}, {kind}{more})"
