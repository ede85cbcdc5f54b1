"""A flow: parameters, and a graph of steps. Python builds it, and YAML stores it."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.model import code, functions, schema, session, templates
from rowmill.model.configured import place
from rowmill.model.errors import CheckError
from rowmill.model.functions import Function
from rowmill.model.options import OptionError, TypeName
from rowmill.model.params import Param
from rowmill.model.query import Query, StepContext
from rowmill.model.step import MAIN, Link, Ref, Source, Step, Stream, acting_links, step

Outputs = Stream | Source | Sequence[Stream | Source] | Mapping[str, Stream | Source]
"""What a flow's function returns: the ends of its branches. A subflow may name them."""


@step
class Incoming(Source):
    """The rows that a flow receives when it is used as a step; see `subflow`.

    In Python, a parameter annotated `rm.Stream` takes its place.

    >>> @flow
    ... def shout(rows: Stream) -> Outputs:
    ...     return rows >> Derive(word="upper(word)")
    >>> show(Rows(word=["hi"]) >> Subflow(shout))
    word
    HI
    """

    columns: dict[str, TypeName] | None = None
    """The types of the columns that it uses. With them it can be checked alone, on no rows."""

    def read(self, context: StepContext) -> Query:
        if self.columns is None:
            raise CheckError("this flow takes rows from another, so it runs only as a subflow")
        types = {name: schema.parse_type(kind) for name, kind in self.columns.items()}
        return context.gather([], f"FROM {session.empty(types)}")


@dataclass(frozen=True)
class Template:
    """A step whose options wait for the values of parameters."""

    cls: type[Step]
    options: Mapping[str, Any]
    file: Path | None
    where: Callable[[Sequence[Any]], str | None] = field(default=lambda _: None, compare=False)
    """The file and line of an option, from the keys that lead to it."""

    def fill(self, params: Mapping[str, object], secrets: dict[str, str]) -> Step:
        with self.locating(), code.beside(self.file):
            return self.cls.from_options(templates.fill(dict(self.options), params, secrets))

    @contextmanager
    def locating(self) -> Iterator[None]:
        try:
            yield
        except OptionError as error:
            error.where = self.where(error.path)
            raise


@dataclass(frozen=True)
class Node:
    name: str
    step: Step | Template
    source: Ref | None = None
    enabled: bool | str = True
    max_rejects: int | str | None = None
    note: str | None = None
    position: tuple[float, float] | None = None
    where: str | None = None
    reject_prefix: str = ""
    new: Sequence[str] = ()

    @property
    def cls(self) -> type[Step]:
        return self.step.cls if isinstance(self.step, Template) else type(self.step)


@dataclass(frozen=True)
class Graph:
    nodes: Sequence[Node]
    outputs: Mapping[str, Ref] = field(default_factory=dict)
    """The streams that it gives when used as a step. If none is `main`, the first is that too."""
    functions: Mapping[str, Function] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Flow:
    """A graph of steps that runs once, all or nothing. Make one with `@flow` or `load`."""

    name: str
    params: Mapping[str, Param]
    build: Callable[[Mapping[str, Any]], Graph] = field(repr=False)
    description: str | None = None
    file: Path | None = None
    receives_rows: bool = False
    """Whether its function takes a stream, and so can only be a subflow."""


class PythonFlow(Flow):
    """A flow made from a function. Called, it gives its streams, to build on in another flow."""

    __wrapped__: Callable[..., Outputs]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)


def flow(function: Callable[..., Outputs]) -> PythonFlow:
    """Make a flow of a function that links steps and returns the ends of its branches.

    The function's parameters are the flow's, and their annotations convert `-p name=value`.
    """
    if not inspect.isfunction(inspect.unwrap(function)):
        raise CheckError("write @rm.flow above a function, with no arguments")
    body = inspect.unwrap(function).__code__
    file, where = Path(body.co_filename), place(body.co_filename, body.co_firstlineno)
    params = params_of(function, where)
    receiving = [name for name, each in params.items() if each.annotation is Stream]
    params = {name: each for name, each in params.items() if name not in receiving}

    def build(values: Mapping[str, Any]) -> Graph:
        with acting_links() as acting, code.users_code(file):
            outputs = function(**values, **dict.fromkeys(receiving, Incoming().stream))
        try:
            return graph_of(outputs, acting)
        except CheckError as error:
            error.where = error.where or where
            raise

    made = PythonFlow(
        function.__name__, params, build, inspect.getdoc(function), file, bool(receiving)
    )
    made.__dict__.update(__wrapped__=function, __module__=function.__module__)
    return made


def params_of(function: Callable[..., Any], where: str | None) -> dict[str, Param]:
    parameters = inspect.signature(function, eval_str=True).parameters
    for each in parameters.values():
        if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise CheckError(f"parameters are set by name, and {each} is not", where=where)
    return {name: Param(_annotation(each), each.default) for name, each in parameters.items()}


def _annotation(parameter: inspect.Parameter) -> Any:
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    if parameter.default in (parameter.empty, None):
        return str
    return Path if isinstance(parameter.default, Path) else type(parameter.default)


def as_flow(given: Flow | Outputs) -> Flow:
    return given if isinstance(given, Flow) else Flow("flow", {}, lambda _: graph_of(given))


def graph_of(outputs: Outputs, acting: Iterable[Link] = ()) -> Graph:
    """The graph that leads to these streams, which must include every link in `acting`."""
    ends = _ends(outputs)
    links = _upstream([stream._link for _, stream in ends])
    for link in acting:
        if link not in links:
            cause = "the flow's function does not return this step, so it would never run"
            raise CheckError(cause, step=link.step.kind, where=link.step._where)
    given = [(link.step._settings.name, link.step.kind, link.step._where) for link in links]
    names = dict(zip(links, name_steps(given), strict=True))

    def refer(stream: Any) -> Ref:
        if isinstance(stream, Ref):
            return stream
        return Ref(names[stream._link] + ("" if stream._port == MAIN else f".{stream._port}"))

    nodes = [
        Node(
            name,
            link.step.map_inputs(refer),
            refer(link.source) if link.source else None,
            link.step._settings.enabled,
            link.step._settings.max_rejects,
            where=link.step._where,
        )
        for link, name in names.items()
    ]
    offered: dict[str, Ref] = {}
    for port, stream in ends:
        offered.setdefault(port, refer(stream))
    return Graph(nodes, offered, dict(functions.REGISTERED))


def _ends(outputs: Any) -> list[tuple[str, Stream]]:
    if isinstance(outputs, Mapping) and outputs:
        return [(name, stream) for name, each in outputs.items() for _, stream in _ends(each)]
    if isinstance(outputs, list | tuple) and outputs:
        return [end for each in outputs for end in _ends(each)]
    if isinstance(outputs, Stream | Source):
        return [(MAIN, outputs.stream if isinstance(outputs, Source) else outputs)]
    if outputs is None:
        raise CheckError("the flow's function returns nothing; return the ends of its branches")
    raise CheckError(f"a flow is a stream or a list of streams, not {outputs!r}")


def _upstream(ends: list[Link]) -> dict[Link, None]:
    """Every link that leads to these, each after those it reads; side inputs come first."""

    @functools.cache
    def read_by(link: Link) -> tuple[list[Link], list[Link]]:
        sides = [each._link for each in link.step.inputs() if isinstance(each, Stream)]
        return sides, [link.source._link] if link.source else []

    done: dict[Link, None] = {}
    pending = list(reversed(ends))
    while pending:
        sides, main = read_by(pending[-1])
        if waiting := [link for link in (*sides, *main) if link not in done]:
            pending.append(waiting[0])
        else:
            done[pending.pop()] = None
    return done


def name_steps(
    steps: Sequence[tuple[str | None, str, str | None]], noun: str = "steps"
) -> list[str]:
    """Names for steps given as name, kind and place. The third filter, if unnamed, is filter_3."""
    taken: set[str] = set()
    for name, _, where in steps:
        if name in taken:
            raise CheckError(f"two {noun} are named {name!r}", where=where)
        taken.update([name] if name else [])
    names, seen = [], Counter[str]()
    for name, kind, _ in steps:
        seen[kind] += 1
        number = seen[kind]
        while not name:
            candidate = kind if number == 1 else f"{kind}_{number}"
            name, number = None if candidate in taken else candidate, number + 1
        taken.add(name)
        names.append(name)
    return names
