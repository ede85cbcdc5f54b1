"""The lists of fields that a Hop project keeps apart from its pipelines."""

import json
from typing import Any

from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.translated import Untranslatable

NAME = "schemaDefinition|schema_definition"
"""By itself it changes nothing: the editor copies the definition's fields into the step."""
_TAGS = {
    "name": "name",
    "hopType": "type",
    "length": "length",
    "precision": "precision",
    "formatMask": "format",
    "decimalSymbol": "decimal",
    "groupingSymbol": "group",
    "currencySymbol": "currency",
    "trimType": "trim_type",
}


def fields_to_read(step: Draft) -> list[Settings]:
    """The step's own list, unless it is set to ignore that for a definition's."""
    settings, name = step.settings, step.settings.text(NAME)
    settings.ignore("namingScheme")
    if not settings.flag("ignoreFields|ignore_fields"):
        return settings.each("fields/field")
    settings.ignore("fields")
    return [_as_settings(settings, field) for field in _defined(step, name)]


def _defined(step: Draft, name: str) -> list[dict[str, Any]]:
    for folder in step.file.path.resolve().parents:
        if (path := folder / "metadata" / "schema-definition" / f"{name}.json").is_file():
            try:
                return list(map(dict, json.loads(path.read_bytes())["fieldDefinitions"]))
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise Untranslatable(f"{path} cannot be read: {error}") from None
    raise Untranslatable(f"there is no schema definition {name!r}", "a schema is missing")


def _as_settings(step: Settings, field: dict[str, Any]) -> Settings:
    if field.get("ifNullValue"):
        raise Untranslatable("its schema definition has a value for null")
    element = step.element.makeelement("field")
    for key, tag in _TAGS.items():
        if field.get(key) is not None:
            element.append(element.makeelement(tag))
            element[-1].text = str(field[key])
    return Settings(element)
