"""Find which parameters of a Python flow can stay parameters in YAML.

A function's graph is all that can be saved. So the function is called with a marker for each path,
which is trusted only if filling it in gives the graph that real values give.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rowmill.files import entries
from rowmill.model import options, params, templates
from rowmill.model.configured import option_model
from rowmill.model.errors import CheckError, RowmillError
from rowmill.model.flow import Flow, Graph
from rowmill.model.params import REQUIRED, Secret
from rowmill.model.project import Project


def graph_with_params(
    flow: Flow, given: Mapping[str, Any], folder: Path
) -> tuple[Graph, list[str]]:
    """The graph with markers in it, and the parameters that it still needs."""
    secrets, paths = _of_type(flow, "secret"), _of_type(flow, "path")
    lacking = [n for n in paths if n not in given and flow.params[n].default is REQUIRED]
    stand_ins = {name: Secret(entries.marker(name)) for name in secrets}
    values = _bound(flow, {**given, **stand_ins, **{name: _probe(name) for name in lacking}})

    kept = [name for name in paths if _is_only_passed_on(flow, values, name, folder)]
    for name in set(lacking) - set(kept):
        raise _needs_value(name)
    graph = flow.build({**values, **{name: Path(entries.marker(name)) for name in kept}})
    text = " ".join(templates.texts(entries.of(graph, folder)))
    used = set(re.findall(r"\$\{?(\w+)", text.lower()))
    return graph, [name for name in flow.params if name in kept or name.lower() in used]


def _of_type(flow: Flow, type_name: str) -> list[str]:
    return [name for name, param in flow.params.items() if param.type_name == type_name]


def _bound(flow: Flow, given: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return params.bind(flow.params, given, Project(), {})
    except params.MissingParam as error:
        raise _needs_value(error.name) from None


def _needs_value(name: str) -> CheckError:
    return CheckError(f"the graph may depend on {name}, so give its value in `params`")


def _probe(name: str) -> Path:
    """A path with every part, so that a function which takes one apart gives itself away."""
    return Path(f"/probe/{name}.x")


def _is_only_passed_on(flow: Flow, values: Mapping[str, Any], name: str, folder: Path) -> bool:
    def built(value: Path) -> Graph:
        return flow.build({**values, name: value})

    if values[name] is None:
        return False
    try:
        marked = built(Path(entries.marker(name)))
        _refuse_pasted_sql(marked, name, folder)
        steps = entries.of(marked, folder)
        return all(
            _filled(steps, name, value) == entries.of(built(value), folder)
            for value in (values[name], _probe(name))
        )
    except RowmillError:
        return False


def _refuse_pasted_sql(graph: Graph, name: str, folder: Path) -> None:
    for node in graph.nodes:
        given = entries.options(node, folder)
        if name in templates.placeholders(given):
            options.refuse_pasted_sql(option_model(node.cls), templates.marked(given))


def _filled(steps: Any, name: str, value: Path) -> Any:
    placeholder, text = f"${{{name}}}", templates.escape(str(value))

    def fill(each: str) -> str:
        # Python joins Path(".") and a name to just that name.
        each = each.replace(f"{placeholder}/", "") if text == "." else each
        return each.replace(placeholder, text)

    return templates.map_text(steps, fill)
