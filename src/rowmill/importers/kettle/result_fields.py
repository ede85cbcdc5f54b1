"""The fields that a step's settings name for its results."""

from collections.abc import Mapping

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import Fields, Value
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Untranslatable


def new_name(fields: Fields, name: str) -> str:
    if has_variables(name):
        raise Untranslatable("the name of a new field is a variable")
    return fields.unused(name)


def named(step: Draft, results: Mapping[str, tuple[str, Style]]) -> tuple[dict[str, str], Fields]:
    """The options whose settings name a field, with those names; and all the fields then."""
    names, fields = {}, step.fields
    for option, (path, style) in results.items():
        if name := step.settings.text(path):
            names[option] = new_name(fields, name)
            fields = fields.plus({names[option]: style})
    return names, fields


def text_in(step: Draft, name: str) -> Value:
    """A field, as Kettle prints it."""
    return step.fields[name].to(Kind.STRING)
