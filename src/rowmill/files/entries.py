"""A graph as the entries under `flow`, with nothing written that the loader would assume."""

import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from rowmill.files.yaml_writing import Block
from rowmill.jobs.job import Job, PythonJob
from rowmill.model import code, templates
from rowmill.model.configured import Configured, option_model
from rowmill.model.connections import without_password
from rowmill.model.errors import CheckError
from rowmill.model.flow import Flow, Graph, Node, PythonFlow, Template, name_steps
from rowmill.model.locations import is_remote, location
from rowmill.model.params import Secret
from rowmill.model.resolve import blamed
from rowmill.model.step import MAIN
from rowmill.model.structure import Subflow

_MARKER = re.compile(r"\0([\w.-]+)\0")
_PYTHON_FILE = re.compile(r"[^$].*\.py:\w+")


def marker(name: str) -> str:
    """Text that is saved as `${name}`, while a `${` in any other text is escaped."""
    return f"\0{name}\0"


def unmarked(text: str) -> str:
    return _MARKER.sub(r"${\1}", text)


def of(graph: Graph, folder: Path) -> list[Block]:
    """The entries for a file in the folder."""
    nodes = graph.nodes
    above = [None, *(node.name for node in nodes)]
    automatic = name_steps([(None, node.cls.kind, None) for node in nodes])
    entries = [_entry(node, last, folder) for node, last in zip(nodes, above, strict=False)]
    mentioned = templates.texts([[list(each.values()) for each in entries], outputs(graph)])
    mentioned |= {reference.rpartition(".")[0] for reference in mentioned}
    return [
        Block(name=node.name, **entry) if node.name != default or node.name in mentioned else entry
        for node, default, entry in zip(nodes, automatic, entries, strict=True)
    ]


def outputs(graph: Graph) -> dict[str, str]:
    if graph.outputs == {MAIN: graph.nodes[-1].name}:
        return {}
    return {port: str(reference) for port, reference in graph.outputs.items()}


def _entry(node: Node, above: str | None, folder: Path) -> Block:
    beside = settings(node, above)
    source = {"from": beside.pop("from")} if "from" in beside else {}
    return Block({**source, node.cls.kind: shortened(node.cls, options(node, folder)), **beside})


def settings(node: Node, above: str | None) -> dict[str, Any]:
    entry = {
        "from": str(node.source) if node.source and node.source != above else None,
        "enabled": None if node.enabled is True else node.enabled,
        "max_rejects": node.max_rejects,
        "new": list(node.new) or None,
        "reject_prefix": node.reject_prefix or None,
        **remarks(node.note, node.position),
    }
    return {key: value for key, value in entry.items() if value is not None}


def remarks(note: str | None, position: tuple[float, float] | None) -> dict[str, Any]:
    given = {"note": note, "position": position and list(map(number, position))}
    return {key: value for key, value in given.items() if value is not None}


def number(value: Any) -> Any:
    """A float in its shortest spelling, for a setting whose type is known."""
    if not isinstance(value, float):
        return value
    return int(value) if value.is_integer() else Decimal(repr(value))


def shortened(cls: type[Configured], given: dict[str, Any]) -> Any:
    """The first option alone, if there is no other and it cannot be taken for all of them."""
    first = next(iter(option_model(cls).model_fields), None)
    if list(given) != [first]:
        return given
    value = next(iter(given.values()))
    return value if cls.bare or not isinstance(value, dict | None) else given


def options(node: Node, folder: Path) -> dict[str, Any]:
    if isinstance(node.step, Template):
        return _moved(node.step, folder)
    with blamed(node.name, node.where):
        if not node.cls.in_yaml:
            raise CheckError("YAML cannot hold this step")
        given = node.step.options()
        if isinstance(node.step, Subflow):
            given["flow"] = reference(node.step.flow, folder)
        return dict(plain(given, folder))


def reference(work: Flow | Job | Path | str, folder: Path) -> str:
    """How a file in the folder would name a flow or a job."""
    file = work.file if isinstance(work, Flow | Job) else Path(work)
    if file and not isinstance(work, PythonFlow | PythonJob):
        return code.relative(file, folder)
    if file and isinstance(work, Flow | Job) and code.is_importable(work, work.name):
        return f"{code.relative(file, folder)}:{work.name}"
    noun = "job" if isinstance(work, Job) else "flow"
    raise CheckError(f"YAML can name only a {noun} at the top of a file")


def _moved(template: Template, folder: Path) -> dict[str, Any]:
    """A template's options, with the code and flows that they name as seen from the folder."""
    given = dict(template.options)
    for name, text in template.options.items():
        if template.file and isinstance(text, str) and not text.startswith("${"):
            is_flow = template.cls is Subflow and name == "flow"
            if is_flow or _PYTHON_FILE.fullmatch(text):
                given[name] = code.relative(template.file.parent / text, folder)
    return given


def plain(value: Any, folder: Path) -> Any:
    """A value as YAML holds it."""
    if isinstance(value, Mapping):
        return {plain(key, folder): plain(item, folder) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, folder) for item in value]
    if isinstance(value, Secret) and not _MARKER.fullmatch(value):
        raise CheckError("a secret is never saved; make it a parameter of the flow")
    if isinstance(value, str | Path):
        text = str(location(value) if isinstance(value, Path) and is_remote(value) else value)
        if without_password(text) != text and not _MARKER.search(text):
            raise CheckError("a password is never saved; name a connection of the project instead")
        return unmarked(templates.escape(text))
    return code.reference_to(value, folder) if callable(value) else value
