"""JSON Schemas of the YAML formats, for editors and forms."""

import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from rowmill.files.flow_format import FlowFile, ParamEntry, StepEntry, all_steps
from rowmill.files.job_format import INLINE, INLINE_JOB, INLINE_OPTION, JobFile, TaskEntry
from rowmill.files.project_file import Environment, ProjectFile
from rowmill.jobs.nested import Run
from rowmill.jobs.task import TASKS
from rowmill.model.configured import Configured, option_model
from rowmill.model.options import descriptions
from rowmill.model.step import STEPS, Step

_PLACEHOLDER = {"type": "string", "pattern": r"\$\{"}
_LITERAL = (FlowFile, JobFile, ParamEntry, StepEntry, TaskEntry, Environment)


def summary(cls: type) -> str:
    """The first paragraph of a class's docstring."""
    return " ".join((inspect.getdoc(cls) or "").split("\n\n")[0].split())


def yaml_steps() -> dict[str, type[Step]]:
    return {kind: cls for kind, cls in sorted(all_steps().items()) if cls.in_yaml}


class _Generator(GenerateJsonSchema):
    """Adds the docstring of each option, and lets a parameter stand for any option of a step."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        made, model = super().model_schema(schema), schema["cls"]
        known = (*STEPS.values(), *TASKS.values())
        owner = next((cls for cls in known if option_model(cls) is model), model)
        texts = descriptions(owner)
        made["description"] = summary(owner)
        for name, field in model.model_fields.items():
            option = made["properties"][field.alias or name]
            option.pop("title", None)
            if not issubclass(model, _LITERAL):
                option = _or_placeholder(option)
            made["properties"][field.alias or name] = option | {"description": texts.get(name, "")}
        return made

    def dict_schema(self, schema: Any) -> dict[str, Any]:
        """Says what the keys mean, also where a key may be a number as well as text."""
        made = super().dict_schema(schema)
        keys = self.generate_inner(schema["keys_schema"]) if "keys_schema" in schema else {}
        for form in keys.get("anyOf", []):
            if "format" in form:
                made["propertyNames"] = {k: v for k, v in form.items() if k != "type"}
        return made


def _or_placeholder(option: dict[str, Any]) -> dict[str, Any]:
    default = {"default": option.pop("default")} if "default" in option else {}
    if option.get("type") == "string" and option.keys() <= {"type", "format", "x-of"}:
        return option | default
    if isinstance(values := option.get("additionalProperties"), dict):
        option["additionalProperties"] = _or_placeholder(values)
    return {"anyOf": [*option.get("anyOf", [option]), _PLACEHOLDER], **default}


def definitions_of(models: list[type[BaseModel]]) -> dict[str, Any]:
    """The schemas of these models, and of the groups of options within them, by name."""
    wanted: Any = [(model, "validation") for model in models]
    return dict(models_json_schema(wanted, schema_generator=_Generator)[1]["$defs"])


def _schema_of(root: type[BaseModel], others: list[type[BaseModel]]) -> dict[str, Any]:
    definitions = definitions_of([root, *others])
    top = definitions.pop(root.__name__)
    return {"$schema": GenerateJsonSchema.schema_dialect, **top, "$defs": definitions}


def flow_schema() -> dict[str, Any]:
    steps = yaml_steps()
    schema = _schema_of(FlowFile, [StepEntry, *map(option_model, steps.values())])
    schema["properties"]["flow"]["items"] = _entry(schema, StepEntry, steps)
    return schema


def job_schema() -> dict[str, Any]:
    steps = yaml_steps()
    kinds = map(option_model, [*steps.values(), *TASKS.values()])
    schema = _schema_of(JobFile, [StepEntry, TaskEntry, *kinds])
    schema["properties"]["job"]["items"] = _entry(schema, TaskEntry, TASKS)
    entry, run = schema["$defs"]["TaskEntry"], schema["$defs"][option_model(Run).__name__]
    listed = {"type": "array", "minItems": 1, "items": _entry(schema, StepEntry, steps)}
    entry["properties"][INLINE] = listed | {"description": "The steps of a flow to run."}
    entry["properties"][INLINE_OPTION] = run["properties"][INLINE_OPTION]
    entry["dependentRequired"] = {INLINE_OPTION: [INLINE]}
    tasks = listed | {"items": schema["properties"]["job"]["items"]}
    entry["properties"][INLINE_JOB] = tasks | {"description": "Tasks to run as one."}
    entry["oneOf"] += [{"required": [INLINE]}, {"required": [INLINE_JOB]}]
    return schema


def _entry(
    schema: dict[str, Any], model: type[BaseModel], kinds: Mapping[str, type[Configured]]
) -> dict[str, str]:
    """Let an entry have just one of the kinds, and refer to it."""
    entry = schema["$defs"][model.__name__]
    for kind, cls in kinds.items():
        entry["properties"][kind] = {"description": summary(cls), "anyOf": _forms(cls, schema)}
    entry |= {"additionalProperties": False, "oneOf": [{"required": [kind]} for kind in kinds]}
    return {"$ref": f"#/$defs/{model.__name__}"}


def _forms(cls: type[Configured], schema: dict[str, Any]) -> list[dict[str, Any]]:
    """What may follow a kind: its options by name, the first of them alone, or nothing."""
    name = option_model(cls).__name__
    options = schema["$defs"][name]
    first = list(options["properties"].values())[:1]
    if cls.bare:
        return first
    return [
        {"$ref": f"#/$defs/{name}"},
        *({"allOf": [each, {"not": {"type": "object"}}]} for each in first),
        *([] if options.get("required") else [{"type": "null"}]),
    ]


def project_schema() -> dict[str, Any]:
    return _schema_of(ProjectFile, [])


BY_KIND = {"flow": flow_schema, "job": job_schema, "project": project_schema}
