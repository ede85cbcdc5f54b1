"""Write a flow or a job as YAML."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from rowmill.files import entries, probing
from rowmill.files.loading import YAML_SUFFIXES
from rowmill.files.yaml_text import FORMAT_VERSION
from rowmill.files.yaml_writing import Block, text_of
from rowmill.jobs.job import PARALLEL, Job, PythonJob, TaskGraph
from rowmill.model import code, templates
from rowmill.model.errors import CheckError, ParamError, unknown
from rowmill.model.flow import Flow, Graph, PythonFlow
from rowmill.model.params import REQUIRED, Param, converted


def save(work: Flow | Job, path: Path, given: Mapping[str, Any]) -> None:
    if path.suffix.lower() not in YAML_SUFFIXES:
        raise CheckError(f"a flow is saved as YAML, so end the name {path} in .yaml")
    text = text_of(document(work, path.parent, given))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def document(work: Flow | Job, folder: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """What a file in the folder would hold. The values given become defaults."""
    for name in set(given) - set(work.params):
        raise ParamError(unknown("parameter", name, work.params))
    if isinstance(work, PythonFlow | PythonJob):
        graph, kept = probing.graph_with_params(work, given, folder)
    else:
        graph, kept = work.build({}), list(work.params)
    listed = probing.entries_of(work, graph, folder)
    content: dict[str, Any] = {
        "rowmill": FORMAT_VERSION,
        "description": work.description,
        "params": Block({name: _param(name, work.params[name], given) for name in kept}),
        "functions": _functions_called(graph, listed, folder),
    }
    if isinstance(work, Job):
        content |= {"parallel": work.parallel != PARALLEL and work.parallel}
        content |= {"inherit": work.inherit, "expand": work.expand, "job": listed}
    elif isinstance(graph, Graph):
        content |= {"flow": listed, "outputs": entries.outputs(graph)}
    return {key: value for key, value in content.items() if value}


def _param(name: str, param: Param, given: Mapping[str, Any]) -> Any:
    if param.type_name is None:
        raise CheckError(f"YAML has no type for the parameter {name}")
    if name in given and param.type_name != "secret":
        value = given[name]
        value = value if param.type_name == "connection" else converted(name, param, value)
        param = replace(param, default=value, templated=False)
    entry: dict[str, Any] = {"type": param.type_name}
    if param.default is None or (param.default is not REQUIRED and param.type_name != "secret"):
        entry["default"] = _default(param)
    if param.description:
        entry["description"] = param.description
    return entry if len(entry) > 1 else param.type_name


def _default(param: Param) -> Any:
    value = param.default
    if isinstance(value, Decimal) and value.as_tuple().exponent == 0:
        return int(value)  # The type stands beside it, so it needs no tag.
    return value if param.templated else entries.plain(value, Path())


def _functions_called(graph: Graph | TaskGraph, steps: list[Block], folder: Path) -> list[str]:
    text = " ".join(templates.texts(steps))
    called = set(re.findall(r'(\w+)"?\s*\(', text.lower()))
    return [code.reference_to(f, folder) for name, f in graph.functions.items() if name in called]
