"""JSON Schemas of the YAML formats, for editors and forms."""

import inspect
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from rowmill.files.flow_format import FlowFile, ParamEntry, StepEntry, all_steps
from rowmill.files.project_file import Environment, ProjectFile
from rowmill.model.configured import option_model
from rowmill.model.options import descriptions
from rowmill.model.step import STEPS, Step

_PLACEHOLDER = {"type": "string", "pattern": r"\$\{"}


def summary(cls: type) -> str:
    """The first paragraph of a class's docstring."""
    return " ".join((inspect.getdoc(cls) or "").split("\n\n")[0].split())


def yaml_steps() -> dict[str, type[Step]]:
    return {kind: cls for kind, cls in sorted(all_steps().items()) if cls.in_yaml}


class _Generator(GenerateJsonSchema):
    """Adds the docstring of each option, and lets a parameter stand for any option of a step."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        made, model = super().model_schema(schema), schema["cls"]
        owner = next((cls for cls in STEPS.values() if option_model(cls) is model), model)
        texts = descriptions(owner)
        made["description"] = summary(owner)
        for name, field in model.model_fields.items():
            option = made["properties"][field.alias or name]
            option.pop("title", None)
            if not issubclass(model, FlowFile | ParamEntry | StepEntry | Environment):
                option = _or_placeholder(option)
            made["properties"][field.alias or name] = option | {"description": texts.get(name, "")}
        return made


def _or_placeholder(option: dict[str, Any]) -> dict[str, Any]:
    default = {"default": option.pop("default")} if "default" in option else {}
    if option == {"type": "string"}:
        return option | default
    if isinstance(values := option.get("additionalProperties"), dict):
        option["additionalProperties"] = _or_placeholder(values)
    return {"anyOf": [*option.get("anyOf", [option]), _PLACEHOLDER], **default}


def _schema_of(root: type[BaseModel], others: list[type[BaseModel]]) -> dict[str, Any]:
    models: Any = [(model, "validation") for model in (root, *others)]
    definitions = models_json_schema(models, schema_generator=_Generator)[1]["$defs"]
    top = definitions.pop(root.__name__)
    return {"$schema": GenerateJsonSchema.schema_dialect, **top, "$defs": definitions}


def flow_schema() -> dict[str, Any]:
    steps = yaml_steps()
    schema = _schema_of(FlowFile, [StepEntry, *map(option_model, steps.values())])
    entry = schema["$defs"]["StepEntry"]
    for kind, cls in steps.items():
        forms = _forms(cls, schema["$defs"][cls.__name__])
        entry["properties"][kind] = {"description": summary(cls), "anyOf": forms}
    entry |= {"additionalProperties": False, "oneOf": [{"required": [kind]} for kind in steps]}
    schema["properties"]["flow"]["items"] = {"$ref": "#/$defs/StepEntry"}
    return schema


def _forms(cls: type[Step], options: dict[str, Any]) -> list[dict[str, Any]]:
    """What may follow a step's kind: its options by name, the first of them alone, or nothing."""
    first = list(options["properties"].values())[:1]
    if cls.bare:
        return first
    return [
        {"$ref": f"#/$defs/{cls.__name__}"},
        *({"allOf": [each, {"not": {"type": "object"}}]} for each in first),
        *([] if options.get("required") else [{"type": "null"}]),
    ]


def project_schema() -> dict[str, Any]:
    return _schema_of(ProjectFile, [])
