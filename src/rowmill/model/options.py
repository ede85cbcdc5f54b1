"""The vocabulary of step options, and what users are told when one is wrong."""

import ast
import codecs
import inspect
import itertools
import textwrap
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from rowmill.model.errors import CheckError, unknown
from rowmill.model.schema import parse_type


class Filled(str):
    """Text into which a parameter's value was pasted."""


def _expression(value: object) -> object:
    if isinstance(value, Filled):
        raise ValueError("write $name in SQL, not ${name}, so that the value stays a value")
    if isinstance(value, date):
        raise ValueError(f"in SQL a date is written date '{value}'")
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else value


def _several(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _type_name(name: str) -> str:
    try:
        parse_type(name)
    except CheckError as error:
        raise ValueError(error.cause) from None
    return name


def _encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise ValueError(f"Python has no encoding {name!r}") from None
    return name


def one_or_more(item: Any) -> BeforeValidator:
    """Lets a list option be given a single item."""
    return BeforeValidator(_several, json_schema_input_type=item | list[item])


Expression = Annotated[str, BeforeValidator(_expression, json_schema_input_type=str | float | bool)]
Expressions = Annotated[list[Expression] | Expression, one_or_more(Expression)]
Names = Annotated[list[str] | str, one_or_more(str | float)]
Count = Annotated[int, Field(ge=0)]
Positive = Annotated[int, Field(gt=0)]
TypeName = Annotated[str, AfterValidator(_type_name)]
Encoding = Annotated[str, AfterValidator(_encoding)]


def each(option: list[str] | str) -> list[str]:
    """The items of a `Names` or `Expressions` option."""
    return [option] if isinstance(option, str) else option


CONFIG = ConfigDict(
    frozen=True,
    extra="forbid",
    defer_build=True,
    coerce_numbers_to_str=True,
    arbitrary_types_allowed=True,
    protected_namespaces=(),
)


class Options(BaseModel):
    """A group of options within a step."""

    model_config = CONFIG


class OptionError(CheckError):
    """A wrong option. `path` leads to it, so that a loader can find its line."""

    def __init__(self, cause: str, path: tuple[str | int, ...] = ()) -> None:
        super().__init__(cause)
        self.path = path


def validate(model: type[BaseModel], options: Mapping[str, Any]) -> BaseModel:
    try:
        return model.model_validate(options)
    except ValidationError as error:
        raise _explain(error, model, options) from None


def _explain(error: ValidationError, model: type[BaseModel], given: object) -> OptionError:
    # Every member of a union reports its own failure; the one that got furthest says most.
    def depth(problem: Any) -> tuple[bool, int, bool]:
        path = _trace(problem["loc"], given)
        return problem["type"] == "extra_forbidden", len(path), problem["type"] == "value_error"

    problem = max(error.errors(), key=depth)
    path = _trace(problem["loc"], given)
    last = str(problem["loc"][-1]) if problem["loc"] else ""
    if problem["type"] == "extra_forbidden":
        known = model.model_fields if len(path) == 1 else _nested_names(model, str(path[0]))
        return OptionError(unknown("option", last, known), path)
    if problem["type"] == "missing":
        return OptionError(f"the option {'.'.join(map(str, (*path, last)))} is missing", path)
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] != "value_error":
        message += f", not {textwrap.shorten(repr(problem['input']), 60)}"
    return OptionError(f"{'.'.join(map(str, path))}: {message}" if path else message, path)


def _trace(location: tuple[str | int, ...], given: Any) -> tuple[str | int, ...]:
    """The parts of pydantic's location that lead into the input, without its names for types."""
    path = []
    for part in location:
        if (isinstance(given, Mapping) and part in given) or (
            isinstance(given, list | tuple) and isinstance(part, int)
        ):
            path.append(part)
            given = given[part]  # type: ignore[index]
    return tuple(path)


def _nested_names(model: type[BaseModel], option: str) -> Iterator[str]:
    pending = [model.model_fields[option].annotation]
    while pending:
        kind = pending.pop()
        pending.extend(get_args(kind))
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield from kind.model_fields
            pending.extend(field.annotation for field in kind.model_fields.values())


def descriptions(cls: type) -> dict[str, str]:
    """The docstring under each attribute of a class. Slow, so read only for the reference."""
    found = {}
    for base in reversed(cls.__mro__):
        if not inspect.get_annotations(base) or base is BaseModel:
            continue
        definition: Any = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0]
        for statement, following in itertools.pairwise(definition.body):
            match statement, following:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return found
