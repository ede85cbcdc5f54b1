"""The vocabulary of step options, and what users are told when one is wrong."""

import ast
import inspect
import itertools
import re
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    GetPydanticSchema,
    TypeAdapter,
    ValidationError,
)
from pydantic_core import ErrorDetails, core_schema

from rowmill.model import python_trees, sql
from rowmill.model.errors import CheckError, unknown
from rowmill.model.schema import parse_type


class Filled(str):
    """Text into which a parameter's value was pasted."""

    escaped: str | None = None
    """The same with the pasted braces doubled, if other braces in it are the author's."""


COLUMN_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")
"""`{column}`, or a doubled brace, which stands for a plain one."""


def escape_braces(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def unescape_braces(text: str) -> str:
    return text.replace("{{", "{").replace("}}", "}")


def pasted_as_text(value: object) -> object:
    if isinstance(value, list):
        return list(map(pasted_as_text, value))
    return (value.escaped or escape_braces(value)) if isinstance(value, Filled) else value


NAMES_COLUMNS = BeforeValidator(pasted_as_text)
"""Marks an option that takes `{column}`, so that braces in a pasted value name none."""

_PASTED_IN_SQL = "write $name in SQL, not ${name}, so that the value stays a value"


def _expression(value: object) -> object:
    if isinstance(value, Filled):
        raise ValueError(_PASTED_IN_SQL)
    if isinstance(value, date):
        raise ValueError(f"in SQL a date is written date '{value}'")
    if isinstance(value, bool | float | None):
        return "null" if value is None else sql.literal(value)
    return value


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
        "a".encode(name)  # Unlike codecs.lookup, this refuses such as hex and rot13.
    except LookupError:
        raise ValueError(f"Python has no encoding {name!r}") from None
    return name


_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds_of(value: object) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(ms|s|m|h|d)?", str(value))
    if not found:
        raise ValueError(f"it should be seconds, or a time such as 30s, 5m or 2h, not {value!r}")
    return float(found[1]) * _UNITS[found[2] or "s"]


def size_of(text: str) -> int | None:
    """The bytes in a size, if the text is one.

    >>> size_of("1.5kB"), size_of("2 MiB"), size_of("5m")
    (1500, 2097152, None)
    """
    found = re.fullmatch(r"(?i)(\d+(?:\.\d+)?) *([kmgt]?)(i?)b", text)
    if not found:
        return None
    power = "bkmgt".index(found[2].lower() or "b")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** power)


def bytes_of(size: object) -> int:
    try:
        return int(TypeAdapter(ByteSize).validate_python(size))
    except ValidationError:
        raise ValueError(f"it should be bytes, or a size such as 500MB, not {size!r}") from None


def one_or_more(item: Any) -> BeforeValidator:
    """Lets a list option be given a single item."""
    return BeforeValidator(_several, json_schema_input_type=item | list[item])


def named_in_text(convert: Callable[[object], object]) -> GetPydanticSchema:
    """For an option that is an object in Python and its name in YAML. `convert` takes either."""
    schema = core_schema.no_info_plain_validator_function(
        convert, json_schema_input_schema=core_schema.str_schema()
    )
    return GetPydanticSchema(lambda *_: {**schema})


@dataclass(frozen=True)
class Means:
    """Tells forms what the texts of an option are, as `format` in its JSON Schema."""

    format: Literal[
        "stream", "task", "expression", "column", "type", "path", "connection", "definition",
        "flow", "function", "sql", "code", "multiline",
    ]  # fmt: skip
    of: str | None = None
    """For a column that is not the main input's: the option beside it that names the stream."""

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        return self._marked(handler(core))

    def _marked(self, schema: dict[str, Any]) -> dict[str, Any]:
        if "anyOf" in schema:
            return schema | {"anyOf": list(map(self._marked, schema["anyOf"]))}
        if "items" in schema:
            return schema | {"items": self._marked(schema["items"])}
        if schema.get("type") == "string":
            return schema | {"format": self.format} | ({"x-of": self.of} if self.of else {})
        return schema


Expression = Annotated[
    str,
    BeforeValidator(_expression, json_schema_input_type=str | float | bool),
    Means("expression"),
]
Expressions = Annotated[list[Expression] | Expression, one_or_more(Expression)]
Names = Annotated[list[str] | str, one_or_more(str | float)]
ColumnName = Annotated[str, Means("column")]
"""One of the input's columns. The name for a new column is a plain `str`."""
ColumnNames = Annotated[Names, Means("column")]
TableColumn = Annotated[str, Means("column", of="table")]
TableColumns = Annotated[Names, Means("column", of="table")]
Prose = Annotated[str, Means("multiline")]
Count = Annotated[int, Field(ge=0)]
ExitCode = Annotated[int, Field(ge=0, le=255)]
Positive = Annotated[int, Field(gt=0)]
Duration = Annotated[float | str, BeforeValidator(seconds_of)]
"""Given as seconds or as text such as `5m`, and held as seconds: read it with `float`."""
Size = Annotated[int | str, BeforeValidator(bytes_of)]
"""Given as bytes or as text such as `500MB`, and held as bytes: read it with `int`."""
TypeName = Annotated[str, AfterValidator(_type_name), Means("type")]
Encoding = Annotated[
    str, AfterValidator(_encoding), Field(examples=["utf-8", "utf-16", "latin-1", "cp1252"])
]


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


def refuse_pasted_sql(model: type[BaseModel], options: Mapping[str, Any]) -> None:
    """Raise if `Filled` text stands where SQL is wanted. Any other fault is let pass."""
    try:
        model.model_validate(options)
    except CheckError:
        return
    except ValidationError as error:
        for problem in error.errors():
            if problem["msg"].endswith(_PASTED_IN_SQL):
                raise _wrong_value(problem, _trace(problem["loc"], options)) from None


def _explain(error: ValidationError, model: type[BaseModel], given: object) -> OptionError:
    # Every member of a union reports its own failure; the one that got furthest says most.
    def depth(problem: ErrorDetails) -> tuple[bool, int, bool, bool]:
        kind, path = problem["type"], _trace(problem["loc"], given)
        return kind == "extra_forbidden", len(path), kind == "value_error", kind == "missing"

    problem = max(error.errors(), key=depth)
    path = _trace(problem["loc"], given)
    last = str(problem["loc"][-1]) if problem["loc"] else ""
    if problem["type"] in ("extra_forbidden", "invalid_key"):
        known = _nested_names(model, str(path[0])) if len(path) > 1 else model.model_fields
        advice = _as_a_choice(model, last) if len(path) == 1 else None
        return OptionError(advice or unknown("option", last, known), path)
    if problem["type"] == "missing":
        return OptionError(f"the option {_dotted((*path, last))} is missing", path)
    return _wrong_value(problem, path)


def _as_a_choice(model: type[BaseModel], word: str) -> str | None:
    """For a word that is given as a flag, but is a value of one option."""
    takers = [
        name
        for name, field in model.model_fields.items()
        if get_origin(field.annotation) is Literal and word in get_args(field.annotation)
    ]
    return f"no option {word!r}; set `{takers[0]}` to {word!r}" if len(takers) == 1 else None


_KINDS = {
    "dictionary": "a mapping",
    "list": "a list",
    "string": "text",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
}
"""The manual's words for pydantic's."""


def _wrong_value(problem: ErrorDetails, path: tuple[str | int, ...]) -> OptionError:
    message = re.sub(r"^(Input|String|List|Dictionary) should", "it should", problem["msg"])
    message = re.sub(
        r"^Value error, | after validation.*|, unable to .*| or instance .*", "", message
    )
    message = re.sub(r"a valid (\w+)", lambda found: _KINDS.get(found[1], found[0]), message)
    message = "it should be a path" if problem["type"] == "path_type" else message
    value = problem["input"]
    if problem["type"] not in ("value_error", "too_short"):
        message += f", not {_quoted(value)}"
    unquoted = {"string_type": bool | date | None, "path_type": bool | date}
    if isinstance(value, unquoted.get(problem["type"], ())):
        message += "; put quotes around it"
    return OptionError(f"{_dotted(path)}: {message}" if path else message, path)


def _quoted(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    shown = str(value) if isinstance(value, date | Decimal) else repr(value)
    # What was pasted may be a secret, which is masked only where it stands whole.
    return shown if len(shown) <= 60 or isinstance(value, Filled) else shown[:57] + "..."


def _dotted(path: tuple[str | int, ...]) -> str:
    return ".".join(map(str, path))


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
    bases = [b for b in reversed(cls.__mro__) if inspect.get_annotations(b) and b is not BaseModel]
    return {name: text for base in bases for name, text in _own_descriptions(base).items()}


@cache
def _classes_in(source: str) -> dict[str, ast.ClassDef]:
    return {
        each.name: each
        for each in python_trees.parsed(source).body
        if isinstance(each, ast.ClassDef)
    }


@cache
def _own_descriptions(cls: type) -> dict[str, str]:
    try:
        # To find one class, `inspect` parses all of its module, and does so again for the next.
        at_top = _classes_in(inspect.getsource(sys.modules[cls.__module__])).get(cls.__qualname__)
        definition: Any = (
            at_top or python_trees.parsed(textwrap.dedent(inspect.getsource(cls))).body[0]
        )
    except (OSError, TypeError, KeyError):
        return {}  # A class typed at a prompt has no source.
    found = {}
    for statement, following in itertools.pairwise(definition.body):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found
