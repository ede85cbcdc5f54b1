"""Read a flow from a YAML or Python file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from rowmill.files import yaml_text
from rowmill.files.flow_format import ENTRY_KEYS, FlowFile, ParamEntry, StepEntry, all_steps
from rowmill.files.yaml_text import Document
from rowmill.model import code, options, templates
from rowmill.model.errors import CheckError, unknown
from rowmill.model.flow import Flow, Graph, Node, Template, name_steps
from rowmill.model.functions import Function
from rowmill.model.options import OptionError
from rowmill.model.params import PARAM_TYPES, REQUIRED, Param
from rowmill.model.step import MAIN, STEPS, Ref, Source, Step, option_model

M = TypeVar("M", bound=BaseModel)


def load(path: str | Path) -> Flow:
    file, _, name = str(path).rpartition(".py:")
    if file:
        return _python_flow(Path(file + ".py"), name)
    path = Path(path)
    if not path.is_file():
        beside = [str(each) for each in path.parent.glob("*") if each.suffix == path.suffix]
        raise CheckError(unknown("flow", str(path), beside) if beside else f"no flow {str(path)!r}")
    if path.suffix == ".py":
        return _python_flow(path, None)
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise CheckError(f"{path} is no flow: a flow's name ends in .yaml or .py")
    with code.beside(path):
        return _yaml_flow(yaml_text.read(path))


def _python_flow(path: Path, name: str | None) -> Flow:
    module = code.import_file(path)
    flows = {key: each for key, each in vars(module).items() if isinstance(each, Flow)}
    if name is not None:
        if name not in flows:
            raise CheckError(f"{path} has {unknown('flow', name, flows)}")
        return flows[name]
    own = [
        each for each in flows.values() if each.file == path.resolve() and not each.receives_rows
    ]
    if len(found := own or list(flows.values())) == 1:
        return found[0]
    if not found:
        raise CheckError(f"{path} has no function marked @rm.flow")
    raise CheckError(f"{path} has several flows; pick one, as in {path}:{found[-1].name}")


@contextmanager
def located(document: Document, route: Sequence[Any]) -> Iterator[None]:
    """Give an error the line of the value that it is about."""
    try:
        yield
    except CheckError as error:
        deeper = error.path if isinstance(error, OptionError) else ()
        error.where = error.where or document.where([*route, *deeper])
        raise


def validated(model: type[M], given: Mapping[str, Any]) -> M:
    checked = options.validate(model, given)
    assert isinstance(checked, model)
    return checked


def _yaml_flow(document: Document) -> Flow:
    with located(document, []):
        file = validated(FlowFile, document.content)
    params = {name: _param(entry) for name, entry in file.params.items()}
    with located(document, ["functions"]):
        functions = [_function(reference) for reference in file.functions]
    nodes = _nodes(document, file.flow, params)
    outputs = {name: Ref(ref) for name, ref in (file.outputs or {MAIN: nodes[-1].name}).items()}
    graph = Graph(nodes, outputs, {each.name.lower(): each for each in functions})
    return Flow(document.path.stem, params, lambda _: graph, file.description, document.path)


def _param(entry: str | ParamEntry) -> Param:
    if isinstance(entry, str):
        return Param(PARAM_TYPES[entry])
    default = entry.default if "default" in entry.model_fields_set else REQUIRED
    return Param(PARAM_TYPES[entry.type], default, entry.description, templated=True)


def _function(reference: str) -> Function:
    found = code.find(reference)
    return found if isinstance(found, Function) else Function(found)


def _nodes(
    document: Document, given: list[dict[str, Any]], params: Mapping[str, Param]
) -> list[Node]:
    entries, classes = [], []
    for number, each in enumerate(given):
        with located(document, ["flow", number]):
            entries.append(validated(StepEntry, each))
            classes.append(_step_class(list(entries[-1].model_extra or {})))
    places = [document.where(["flow", number]) for number in range(len(given))]
    names = name_steps(
        [(e.name, c.kind, p) for e, c, p in zip(entries, classes, places, strict=True)]
    )

    nodes = []
    for number, (entry, cls, name) in enumerate(zip(entries, classes, names, strict=True)):
        try:
            with located(document, ["flow", number, cls.kind]):
                step = _step(cls, given[number][cls.kind], params, document.path)
                source = _source(cls, entry, names[number - 1] if number else None)
        except CheckError as error:
            error.step = name
            raise
        settings = entry.enabled, entry.max_rejects, entry.note, entry.position
        nodes.append(Node(name, step, source, *settings, places[number]))
    return nodes


def _step_class(keys: list[str]) -> type[Step]:
    known = STEPS if all(key in STEPS for key in keys) else all_steps()
    kinds = [key for key in keys if key in known]
    for key in (key for key in keys if key not in known):
        if kinds and key in option_model(known[kinds[0]]).model_fields:
            raise OptionError(f"{key} is an option of {kinds[0]}, so indent it under that", (key,))
        names = ENTRY_KEYS if kinds else [*known, *ENTRY_KEYS]
        raise OptionError(unknown("setting" if kinds else "step", key, names), (key,))
    if len(kinds) != 1:
        raise CheckError(f"each `-` starts one step, but this has {' and '.join(kinds) or 'none'}")
    return known[kinds[0]]


def _step(cls: type[Step], given: Any, params: Mapping[str, Param], file: Path) -> Step | Template:
    fields = list(option_model(cls).model_fields)
    if given is None:
        given = {}
    elif cls.bare or not isinstance(given, dict):
        if not fields:
            raise CheckError("it takes no options")
        given = {fields[0]: given}
    needed = templates.placeholders(given)
    if not needed:
        return cls.from_options(templates.fill(given, {}, {}))
    for name in sorted(needed - set(params)):
        if not name.startswith("env."):
            raise CheckError(unknown("parameter", name, params))
    for name in (name for name in given if name not in fields):
        raise OptionError(unknown("option", str(name), fields), (name,))
    return Template(cls, given, file)


def _source(cls: type[Step], entry: StepEntry, above: str | None) -> Ref | None:
    if issubclass(cls, Source):
        if entry.source:
            raise CheckError("it is a source, so it takes no `from`")
        return None
    if (name := entry.source or above) is None:
        raise CheckError("the first step must be a source, or say `from`")
    return Ref(name)
