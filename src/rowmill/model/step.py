"""Steps, and the streams that join them."""

import contextlib
import inspect
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, NoReturn, Self, TypeVar, dataclass_transform

from pydantic import BeforeValidator, Field

from rowmill.model import operations as ops
from rowmill.model import options
from rowmill.model.configured import Configured, caller, kind_of, option_model
from rowmill.model.errors import CheckError, unknown
from rowmill.model.kinds import Kinds
from rowmill.model.options import Options
from rowmill.model.query import Query, StepContext

Ports = Query | Mapping[str, Query]
"""A step's output, or all of them by name, with the main one under MAIN."""
MAIN = "main"
REJECTS = "rejects"
ANY_PORT = "*"
"""Among the ports of a step that cannot list them."""

_SHARE = r"^\d+(\.\d+)?%$"


def _limit(value: object) -> object:
    if value is None or re.match(rf"\d+$|{_SHARE}", str(value)):
        return value
    raise ValueError(f"it should be a count, or a share such as 1%, not {value!r}")


class Settings(Options):
    """What can be set on any step."""

    name: str | None = None
    """What messages and other steps call it. By default its kind, with a number if need be."""
    enabled: bool | Annotated[str, options.Means("expression")] = True
    """False, or an expression over parameters, switches the step off: rows pass it unchanged."""
    max_rejects: Annotated[
        options.Count | Annotated[str, Field(pattern=_SHARE)] | None, BeforeValidator(_limit)
    ] = None
    """The run fails with more rejects than this count, or than a share such as `1%`."""


class Step(Configured):
    """A frozen description of one operation on rows."""

    acts: ClassVar[bool] = False
    """Whether it is worth running when nothing reads its rows."""
    repeatable: ClassVar[bool] = True
    """False if running it a second time would show, as with a message or a user's function."""
    asides: ClassVar[tuple[str, ...]] = ()
    """Its outputs for rows that it turns away. A feed's ledger counts those as filtered."""

    _setters: ClassVar[Mapping[str, str]] = {
        "name": ".named(...)",
        "enabled": ".enabled(...)",
        "max_rejects": ".max_rejects(...)",
    }
    _settings: Settings = Settings.model_construct()

    def _blame(self, error: CheckError) -> None:
        error.step = self._settings.name or self.kind

    @property
    def ports(self) -> tuple[str, ...]:
        """The names of its outputs, apart from the main one and `rejects`."""
        return ()

    def named(self, name: str) -> Self:
        """A copy of the step with a name, for messages, `preview --step` and tests."""
        return self._with(name=name)

    def enabled(self, condition: bool | str) -> Self:
        """A copy that is switched off unless this holds; an expression may use `$parameters`."""
        return self._with(enabled=condition)

    def max_rejects(self, limit: int | str) -> Self:
        """A copy that fails the run with more rejects than a count, or a share such as "1%"."""
        return self._with(max_rejects=limit)

    def _with(self, **settings: Any) -> Self:
        with self._at_caller():
            return self._copy(_settings=options.validate(Settings, dict(self._settings) | settings))

    def _copy(self, **attributes: Any) -> Self:
        changed = super()._copy(**attributes)
        changed.__dict__.pop("stream", None)
        return changed

    def map_inputs(self, change: Callable[["Stream | Ref"], "Stream | Ref"]) -> Self:
        """A copy in which each stream that an option names is changed."""
        names = option_model(type(self)).model_fields
        return self._copy(**{name: _map_inputs(getattr(self, name), change) for name in names})

    def inputs(self) -> list[Any]:
        """The streams that its options name."""
        found: list[Any] = []

        def note(stream: Stream | Ref) -> Stream | Ref:
            found.append(stream)
            return stream

        self.map_inputs(note)
        return found

    def without(self, live: list["Ref"]) -> Self | None:
        """For a step that can do without inputs that are off: itself, reading only `live`.

        The first of `live` becomes its main input.
        """
        return None


class Source(Step):
    """A step with no main input. It stands for its own stream."""

    never_ends: ClassVar[bool] = False
    """Whether it makes its flow a feed."""

    @abstractmethod
    def read(self, context: StepContext) -> Query: ...

    @cached_property
    def stream(self) -> "Stream":
        return Stream(Link(self, None))

    @property
    def rejects(self) -> "Stream":
        return self.stream[REJECTS]

    def __rshift__(self, following: "Transform") -> "Stream":
        return self.stream >> following


class Transform(Step):
    """A step that makes rows from rows."""

    @abstractmethod
    def query(self, rows: Query) -> Ports: ...

    def __rshift__(self, following: NoReturn) -> NoReturn:
        with self._at_caller():
            raise CheckError("it has no rows to read; start the chain with a source or a stream")


class Sink(Transform):
    """A step that writes rows, and passes them on."""

    acts = True

    @abstractmethod
    def write(self, rows: Query) -> None:
        """Shape the rows as need be, and hand them to `write_with`."""

    def query(self, rows: Query) -> Ports:
        self.write(rows)
        return rows


def check_port_names(names: Iterable[str]) -> None:
    for name in names:
        if name == REJECTS or not re.fullmatch(r"[^._*][^.]*", name):
            raise CheckError(f"an output cannot be named {name!r}")


def write_with(writer: ops.Writer, rows: Query, columns: list[str]) -> None:
    types = {column: rows.types[column] for column in columns}
    if rows.context.writes:
        rows.context.add(ops.Write(rows.context.owner, (rows.operation,), types, writer))


@dataclass(frozen=True, eq=False)
class Link:
    """One use of a step, with the stream that it reads."""

    step: Step
    source: "Stream | None"


@dataclass(frozen=True, repr=False)
class Stream:
    """One output of a step. `stream >> step` feeds it on; `stream.rejects` is another output."""

    _link: Link
    _port: str = MAIN

    def __rshift__(self, following: Transform) -> "Stream":
        if not isinstance(following, Transform):
            raise CheckError(_no_transform(following), where=caller())
        link = Link(following, self)
        if following.acts and (acting := _acting.get()) is not None:
            acting.append(link)
        return Stream(link)

    def __getitem__(self, port: str) -> "Stream":
        step = self._link.step
        # A subflow's outputs are known only once it has its parameters.
        if port not in (MAIN, REJECTS, *step.ports) and ANY_PORT not in step.ports:
            with step._at_caller():
                raise _NoOutput(unknown("output", str(port), (*step.ports, REJECTS)))
        return replace(self, _port=port)

    def __getattr__(self, port: str) -> "Stream":
        if port.startswith("_"):
            raise AttributeError(port)
        if f".{port}(...)" in Step._setters.values() and port not in self._link.step.ports:
            cause = f".{port}() belongs on a step, as in rows >> Filter(...).{port}(...)"
            raise _NoOutput(cause, where=caller())
        return self[port]

    def __repr__(self) -> str:
        port = "" if self._port == MAIN else f".{self._port}"
        return f"<Stream {self._link.step.kind}{port}>"


class _NoOutput(CheckError, AttributeError):
    """An AttributeError too, so that `hasattr` and debuggers can look at a stream."""


def _no_transform(following: object) -> str:
    if isinstance(following, type) and issubclass(following, Step):
        return f"{following.__name__} needs brackets: {following.__name__}(...)"
    if isinstance(following, Source | Stream):
        return "rows cannot flow into a source or a stream; Union, Join and Lookup combine two"
    return f"rows can flow only into a step, not a {type(following).__name__}"


_acting: ContextVar[list[Link] | None] = ContextVar("acting", default=None)


@contextlib.contextmanager
def acting_links() -> Iterator[list[Link]]:
    """Gathers the steps linked meanwhile that would act, to catch one that a flow forgets."""
    links: list[Link] = []
    token = _acting.set(links)
    try:
        yield links
    finally:
        _acting.reset(token)


class Ref(str):
    """A stream by name: `step` or `step.output`."""


def _input(value: object) -> Stream | Ref:
    if isinstance(value, Source):
        return value.stream
    if isinstance(value, Stream | str):
        return value if isinstance(value, Stream) else Ref(value)
    raise ValueError("it should be a stream: a source, or the result of >>")


Input = Annotated[Stream | Source | str, options.named_in_text(_input), options.Means("stream")]
"""An option that names another stream."""
Inputs = Annotated[list[Input] | Input, options.one_or_more(Input)]

STEPS = Kinds[type[Step]]("rowmill")
S = TypeVar("S", bound=Step)


@dataclass_transform(field_specifiers=(Field, field))
def step(cls: type[S]) -> type[S]:
    """Make a class a step. Its YAML form, JSON Schema and reference entry follow from it."""
    cls.kind = kind_of(cls)
    if not inspect.isabstract(cls) and not cls.__name__.startswith("_"):
        known = STEPS.data if cls.__module__.startswith("rowmill.") else STEPS
        earlier = known.get(cls.kind, cls).__module__
        if earlier != cls.__module__ and earlier.startswith("rowmill."):
            raise CheckError(f"rowmill has a step named {cls.kind} already", where=caller())
        STEPS[cls.kind] = cls
    return cls


def _map_inputs(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, Stream | Ref):
        return change(value)
    if isinstance(value, Options):
        return value.model_copy(update={name: _map_inputs(item, change) for name, item in value})
    # Literal rows can be many, and hold no streams.
    if isinstance(value, dict) and any(
        isinstance(v, Stream | Ref | Options) for v in value.values()
    ):
        return {key: _map_inputs(item, change) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], Stream | Ref | Options):
        return [_map_inputs(item, change) for item in value]
    return value
