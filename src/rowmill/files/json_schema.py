"""JSON Schemas of the YAML formats, for editors and forms."""

import inspect
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from rowmill.files.flow_format import FlowFile, StepEntry, all_steps
from rowmill.files.project_file import ProjectFile
from rowmill.model.options import descriptions
from rowmill.model.step import Step, option_model

_PLACEHOLDER = {"type": "string", "pattern": r"\$\{"}


def summary(cls: type) -> str:
    """The first paragraph of a class's docstring."""
    return " ".join((inspect.getdoc(cls) or "").split("\n\n")[0].split())


def yaml_steps() -> dict[str, type[Step]]:
    return {kind: cls for kind, cls in sorted(all_steps().items()) if cls.in_yaml}


class _Generator(GenerateJsonSchema):
    """Adds the docstring of each option, and lets a parameter stand for any of them."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        made, model = super().model_schema(schema), schema["cls"]
        step = next((cls for cls in all_steps().values() if option_model(cls) is model), None)
        texts = descriptions(step or model)
        made["description"] = summary(step or model)
        for name, field in model.model_fields.items():
            option = made["properties"][field.alias or name]
            option.pop("title", None)
            if step and option.get("type") != "string":
                default = {"default": option.pop("default")} if "default" in option else {}
                option = {"anyOf": [*option.get("anyOf", [option]), _PLACEHOLDER], **default}
            made["properties"][field.alias or name] = option | {"description": texts.get(name, "")}
        return made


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
        full = schema["$defs"][cls.__name__]
        short = list(full["properties"].values())[:1]
        forms = short if cls.bare else [{"$ref": f"#/$defs/{cls.__name__}"}]
        forms += (
            [] if cls.bare else [{"allOf": [each, {"not": {"type": "object"}}]} for each in short]
        )
        forms += [] if full.get("required") else [{"type": "null"}]
        entry["properties"][kind] = {"description": summary(cls), "anyOf": forms}
    entry |= {"additionalProperties": False, "oneOf": [{"required": [kind]} for kind in steps]}
    schema["properties"]["flow"]["items"] = {"$ref": "#/$defs/StepEntry"}
    return schema


def project_schema() -> dict[str, Any]:
    return _schema_of(ProjectFile, [])
