"""Write a flow as YAML."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rowmill.files import yaml_text
from rowmill.files.yaml_text import FORMAT_VERSION, Block
from rowmill.model import code, params, templates
from rowmill.model.errors import CheckError
from rowmill.model.flow import Flow, Graph, Incoming, Node, PythonFlow, Template, name_steps
from rowmill.model.params import REQUIRED, Param, Secret
from rowmill.model.project import Project
from rowmill.model.resolve import blamed
from rowmill.model.step import MAIN, Ref, option_model

_MARK = "\0"
"""Stands for the `${` of a parameter while the text around it is escaped."""


def save(flow: Flow, path: Path, given: Mapping[str, Any]) -> None:
    path.write_text(yaml_text.text_of(document(flow, path.parent, given)), encoding="utf-8")


def document(flow: Flow, folder: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(flow, PythonFlow):
        graph, kept = _from_function(flow, given, folder)
    else:
        graph, kept = flow.build({}), dict(flow.params)
    steps = _steps(graph, folder)
    text = repr(steps).lower()
    called = [each for name, each in graph.functions.items() if re.search(rf"\b{name}\s*\(", text)]
    content = {
        "rowmill": FORMAT_VERSION,
        "description": flow.description,
        "params": Block({name: _param(name, each) for name, each in kept.items()}),
        "functions": [code.reference_to(each, folder) for each in called],
        "flow": steps,
        "outputs": _outputs(graph),
    }
    return {key: value for key, value in content.items() if value}


def _outputs(graph: Graph) -> dict[str, str]:
    """The outputs, if they need saying: unless it is a subflow, any end serves as its main one."""
    is_subflow = any(node.cls is Incoming for node in graph.nodes)
    implied = graph.outputs == {MAIN: graph.nodes[-1].name}
    if implied or (list(graph.outputs) == [MAIN] and graph.nodes[-1].cls.acts and not is_subflow):
        return {}
    return {name: str(ref) for name, ref in graph.outputs.items()}


def _from_function(
    flow: Flow, given: Mapping[str, Any], folder: Path
) -> tuple[Graph, dict[str, Param]]:
    paths = [name for name, param in flow.params.items() if param.type_name == "path"]
    probes = {
        name: Path(f"/probe/{name}.x") for name in paths if flow.params[name].default is REQUIRED
    }
    hidden = [name for name, param in flow.params.items() if param.type_name == "secret"]
    secrets = {name: Secret(f"{_MARK}{name}}}") for name in hidden}
    values = params.bind(flow.params, {**probes, **given, **secrets}, Project(), {})
    graph = flow.build(values)

    kept = []
    for name in (name for name in paths if values[name] is not None):
        marked = flow.build({**values, name: Path(f"{_MARK}{name}}}")})
        if _with_value(_steps(marked, folder), name, values[name]) == _steps(graph, folder):
            kept.append(name)
        elif name in probes and name not in given:
            raise CheckError(f"the graph depends on {name}, so give its value in `params`")
    graph = flow.build({**values, **{name: Path(f"{_MARK}{name}}}") for name in kept}})
    text = repr(_steps(graph, folder))
    used = [n for n in flow.params if n in (*kept, *hidden) or re.search(rf"\${n}\b", text)]
    defaults = {name: value for name, value in given.items() if name not in hidden}
    return graph, {
        name: replace(flow.params[name], default=defaults.get(name, flow.params[name].default))
        for name in used
    }


def _with_value(steps: Any, name: str, value: Path) -> Any:
    def filled(text: str) -> str:
        return (
            str(Path(text.replace(f"${{{name}}}", str(value)))) if f"${{{name}}}" in text else text
        )

    return templates.map_text(steps, filled)


def _param(name: str, param: Param) -> Any:
    if param.type_name is None:
        raise CheckError(f"YAML has no type for the parameter {name}")
    entry: dict[str, Any] = {"type": param.type_name}
    if param.default is not REQUIRED:
        entry["default"] = param.default if param.templated else _plain(param.default, Path())
    if param.description:
        entry["description"] = param.description
    return entry if len(entry) > 1 else param.type_name


def _steps(graph: Graph, folder: Path) -> list[Any]:
    above = [None, *(node.name for node in graph.nodes)]
    sources = [
        n.source if n.source != name else None for n, name in zip(graph.nodes, above, strict=False)
    ]
    options = [_options(node, folder) for node in graph.nodes]
    mentioned = {ref for ref in sources if ref} | _texts([options, _outputs(graph)])
    mentioned |= {ref.rpartition(".")[0] for ref in mentioned}
    automatic = name_steps([(None, node.cls.kind, None) for node in graph.nodes])
    entries = []
    for node, source, given, default in zip(graph.nodes, sources, options, automatic, strict=True):
        named = node.name != default or node.name in mentioned
        entry = Block({"name": node.name if named else None, "from": source and str(source)})
        entry |= {node.cls.kind: given, "enabled": None if node.enabled is True else node.enabled}
        entry |= {"max_rejects": node.max_rejects, "note": node.note}
        entry["position"] = node.position and [int(n) if n == int(n) else n for n in node.position]
        entries.append(Block({key: value for key, value in entry.items() if value is not None}))
    return entries


def _texts(options: Any) -> set[str]:
    found: set[str] = set()
    templates.map_text(options, found.add)
    return found


def _options(node: Node, folder: Path) -> Any:
    if isinstance(node.step, Template):
        options = _moved(dict(node.step.options), node.step, folder)
    else:
        with blamed(node.name, node.where):
            if not node.cls.in_yaml:
                raise CheckError("YAML cannot hold this step")
            options = _plain(node.step.options(), folder, nested=node.cls.kind == "subflow")
    first = next(iter(option_model(node.cls).model_fields), None)
    if list(options) == [first] and (node.cls.bare or not isinstance(options[first], dict | None)):
        return options[first]
    return options


def _moved(options: dict[str, Any], template: Template, folder: Path) -> dict[str, Any]:
    """A template's options, with the files that they name as seen from another folder."""
    for name, text in options.items():
        file = (
            re.fullmatch(r"([^$]+\.(?:py|ya?ml))(:\w+)?", text) if isinstance(text, str) else None
        )
        if file and template.file and name in ("flow", "function", "setup", "teardown"):
            options[name] = code.relative(template.file.parent / file[1], folder) + (file[2] or "")
    return options


def _plain(value: Any, folder: Path, *, nested: bool = False) -> Any:
    """Options as YAML holds them. `nested` marks those of a subflow, whose path is to a flow."""
    if isinstance(value, dict):
        return {
            _plain(key, folder): _plain(item, folder, nested=nested and key == "flow")
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_plain(item, folder) for item in value]
    if isinstance(value, Flow):
        if value.file is None:
            raise CheckError("its flow has no file that YAML could name")
        name = f":{value.name}" if isinstance(value, PythonFlow) else ""
        return code.relative(value.file, folder) + name
    if isinstance(value, Path) and nested:
        return code.relative(value, folder)
    if isinstance(value, Ref):
        return str(value)
    if isinstance(value, str | Path):
        return re.sub(f"{_MARK}(\\w+}})", r"${\1", templates.escape(str(value)))
    return code.reference_to(value, folder) if callable(value) else value
