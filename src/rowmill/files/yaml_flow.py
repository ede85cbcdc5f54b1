"""Make a flow of a YAML file."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rowmill.files.flow_format import ENTRY_KEYS, FlowFile, ParamEntry, StepEntry, all_steps
from rowmill.files.yaml_text import Document, Route, validated
from rowmill.jobs.task import TASKS
from rowmill.model import code, options, templates
from rowmill.model.configured import option_model
from rowmill.model.errors import CheckError, ParamError, unknown
from rowmill.model.flow import Flow, Graph, Node, Template, name_steps
from rowmill.model.functions import Function
from rowmill.model.options import OptionError
from rowmill.model.params import NAME, PARAM_TYPES, REQUIRED, Param, as_written, converted
from rowmill.model.resolve import blamed, split
from rowmill.model.step import MAIN, STEPS, Ref, Source, Step


def read_flow(document: Document) -> Flow:
    path = document.path
    with document.at():
        check_list(document.content.get("flow"), ("flow",), "step")
        file = validated(FlowFile, document.content)
    params = read_params(document, file.params)
    with code.beside(path):
        functions = read_functions(document, file.functions)
        nodes = read_nodes(document, ("flow",), file.flow, params)
    graph = Graph(nodes, _outputs(document, file.outputs, nodes), functions)
    return Flow(path.stem, params, lambda _: graph, file.description, path)


def check_list(entries: object, route: Route, noun: str) -> None:
    if isinstance(entries, dict):
        key = "job" if noun == "task" else "flow"
        raise OptionError(f"`{key}` is a list: start each {noun} with `- `", route)
    for number, entry in enumerate(entries if isinstance(entries, list) else []):
        if not isinstance(entry, dict):
            cause = f"write a {noun} as `- kind: options`, or as `- kind:` if it needs none"
            raise OptionError(cause, (*route, number))


def read_params(document: Document, entries: Mapping[str, str | ParamEntry]) -> dict[str, Param]:
    params: dict[str, Param] = {}
    for name, entry in entries.items():
        with document.at("params", name):
            params[name] = _param(name, entry, params)
    return params


def _param(name: str, entry: str | ParamEntry, earlier: Mapping[str, Param]) -> Param:
    if not re.fullmatch(NAME, name):
        raise CheckError(f"a parameter's name has only letters, digits and _.-, unlike {name!r}")
    if isinstance(entry, str):
        return Param(PARAM_TYPES[entry])
    default = entry.default if "default" in entry.model_fields_set else REQUIRED
    param = Param(PARAM_TYPES[entry.type], default, entry.description, templated=True)
    _check_placeholders(entry.default, earlier, "earlier parameter")
    if entry.type == "secret" and entry.default is not None:
        raise CheckError(f"a secret has no default but null; it comes from ${name.upper()}")
    if entry.type != "connection" and not templates.placeholders(entry.default):
        try:
            converted(name, param, as_written(name, param, entry.default))
        except ParamError as error:
            raise CheckError(error.cause) from None
    return param


def _check_placeholders(given: Any, params: Mapping[str, Param], what: str) -> None:
    for name in sorted(templates.placeholders(given) - set(params)):
        if not name.startswith(templates.ENVIRONMENT):
            raise CheckError(unknown(what, name, params))


def read_functions(document: Document, references: list[str]) -> dict[str, Function]:
    functions = {}
    for number, reference in enumerate(references):
        with document.at("functions", number):
            found = code.find(reference)
            if not callable(found):
                raise CheckError(f"{reference} is no function")
            function = found if isinstance(found, Function) else Function(found)
            functions[function.name.lower()] = function
    return functions


def _outputs(document: Document, given: Mapping[str, str], nodes: list[Node]) -> dict[str, Ref]:
    for port, reference in given.items():
        with document.at("outputs", port):
            split(reference, {node.name: node for node in nodes})
    return {port: Ref(each) for port, each in (given or {MAIN: nodes[-1].name}).items()}


def read_nodes(
    document: Document, route: Route, listed: Any, params: Mapping[str, Param] | None
) -> list[Node]:
    """`params` is None for a flow within a job, whose variables come and go as it runs."""
    entries = [_Entry.of(document, (*route, n), each) for n, each in enumerate(listed)]
    names = name_steps([(each.settings.name, each.cls.kind, each.where) for each in entries])
    return [
        entry.node(name, above, params)
        for entry, name, above in zip(entries, names, [None, *names], strict=False)
    ]


@dataclass
class _Entry:
    """One item of `flow`."""

    document: Document
    route: Route
    settings: StepEntry
    cls: type[Step]
    given: Any

    @classmethod
    def of(cls, document: Document, route: Route, item: dict[str, Any]) -> "_Entry":
        with document.at(*route):
            settings = validated(StepEntry, item)
            kind = _step_class(list(settings.model_extra or {}))
        return cls(document, route, settings, kind, item[kind.kind])

    @property
    def where(self) -> str:
        return self.document.where(self.route)

    def node(self, name: str, above: str | None, params: Mapping[str, Param] | None) -> Node:
        route = [*self.route, self.cls.kind]
        with blamed(name, self.where):
            source = self._source(above)
            template = Template(
                self.cls, self._options(), self.document.path, lambda p: self._line_of(route, p)
            )
            step = _ready(template, params)
        own = self.settings
        beside = own.enabled, own.max_rejects, own.note, own.position
        return Node(name, step, source, *beside, self.where, own.reject_prefix, own.new)

    @property
    def _is_short(self) -> bool:
        """Whether it gives the first option alone, without naming it."""
        return self.given is not None and (self.cls.bare or not isinstance(self.given, dict))

    def _line_of(self, route: list[Any], option: Any) -> str:
        return self.document.where([*route, *option[self._is_short :]])

    def _options(self) -> dict[str, Any]:
        if not self._is_short:
            for name in (self.given or {}).keys() - option_model(self.cls).model_fields.keys():
                if name in ENTRY_KEYS:
                    raise CheckError(f"{name} goes beside `{self.cls.kind}:`, and not under it")
            return self.given or {}
        if not (names := list(option_model(self.cls).model_fields)):
            raise CheckError("it takes no options")
        return {names[0]: self.given}

    def _source(self, above: str | None) -> Ref | None:
        if issubclass(self.cls, Source):
            if self.settings.source:
                raise CheckError("it is a source, so it takes no `from`")
            return None
        if self.settings.source == "":
            raise CheckError("it has no input; name a step in `from`")
        if (name := self.settings.source or above) is None:
            raise CheckError("the first step must be a source, or say `from`")
        return Ref(name)


def _step_class(keys: list[str]) -> type[Step]:
    known = STEPS if all(key in STEPS for key in keys) else all_steps()
    kinds = [key for key in keys if key in known]
    for key in (key for key in keys if key not in kinds[:1]):
        if kinds and key in option_model(known[kinds[0]]).model_fields:
            raise OptionError(f"{key} is an option of {kinds[0]}, so indent it under that", (key,))
        if kinds and key == "when":
            raise OptionError("a step is switched by `enabled`; `when` is a step itself", (key,))
        if not kinds and key in TASKS:
            raise OptionError(_misplaced_task(key, known), (key,))
        if key not in known:
            names = ENTRY_KEYS if kinds else [*known, *ENTRY_KEYS]
            raise OptionError(unknown("setting" if kinds else "step", key, names), (key,))
    if len(kinds) != 1:
        raise CheckError(f"each `-` starts one step, but this has {' and '.join(kinds) or 'none'}")
    if not known[kinds[0]].in_yaml:
        raise CheckError(f"{kinds[0]} is a step for Python only")
    return known[kinds[0]]


def _misplaced_task(kind: str, steps: Iterable[str]) -> str:
    like = next((f", or use {each}" for each in steps if each.endswith(f"_{kind}")), "")
    return f"{kind} is a task, so put it in a `job`{like}"


def _ready(template: Template, params: Mapping[str, Param] | None) -> Step | Template:
    """The step itself if it waits for no value; else its template, checked as far as can be."""
    if not templates.placeholders(template.options):
        return template.fill({}, {})
    model = option_model(template.cls)
    with template.locating():
        for name, value in template.options.items():
            if name not in model.model_fields:
                raise OptionError(unknown("option", str(name), model.model_fields), (name,))
            try:
                if params is not None:
                    _check_placeholders(value, params, "parameter")
            except CheckError as error:
                raise OptionError(error.cause, (name,)) from None
        options.refuse_pasted_sql(model, templates.marked(template.options))
    return template
