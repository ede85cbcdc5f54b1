"""What steps and tasks share: options that are declared as a class's annotated attributes."""

import contextlib
import copy
import inspect
import os
import re
import sys
import typing
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, create_model

from rowmill.model import options
from rowmill.model.errors import CheckError
from rowmill.model.options import Options

_PACKAGE = str(Path(__file__).parent.parent) + os.sep


class Configured(ABC):
    """A frozen description. Its annotated attributes are its options."""

    kind: ClassVar[str]
    """Its name in YAML."""
    bare: ClassVar[bool] = False
    """Whether YAML gives its only option, a mapping, without naming it."""
    in_yaml: ClassVar[bool] = True
    """False if only Python can give its options."""

    _setters: ClassVar[Mapping[str, str]] = {}
    """Names that look like options, and the methods to use instead."""
    _suffix: ClassVar[str] = ""
    """Tells a task from a step of the same name, in a JSON Schema."""
    _where: str | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        names = positional_options(type(self))
        object.__setattr__(self, "_where", caller())
        with self._at_caller():
            if len(args) > len(names):
                raise CheckError(f"give its options by name, but for {', '.join(names) or 'none'}")
            if twice := [name for name in names[: len(args)] if name in kwargs]:
                raise CheckError(f"the option {twice[0]} is given twice")
            for name in set(kwargs) - set(option_model(type(self)).model_fields):
                if method := self._setters.get(name):
                    raise CheckError(
                        f"{name} is no option; write {type(self).__name__}(...){method}"
                    )
            self._accept({**dict(zip(names, args, strict=False)), **kwargs})

    @abstractmethod
    def _blame(self, error: CheckError) -> None:
        """Put its own name in the error."""

    @contextlib.contextmanager
    def _at_caller(self) -> Iterator[None]:
        where = caller()
        try:
            yield
        except CheckError as error:
            self._blame(error)
            error.where = where
            raise

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> Self:
        made = cls.__new__(cls)
        made._accept(given)
        return made

    def _accept(self, given: Mapping[str, Any]) -> None:
        self.__dict__.update(options.validate(option_model(type(self)), given))
        self.validate()

    def validate(self) -> None:  # noqa: B027
        """Raise CheckError for options that are each valid but do not go together."""

    def options(self) -> dict[str, Any]:
        """The options that differ from their defaults, as plain dicts and lists."""
        return _changed(self, option_model(type(self)))

    def _copy(self, **attributes: Any) -> Self:
        changed = copy.copy(self)
        changed.__dict__.update(attributes)
        return changed

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; make a new one")

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in self.options().items())
        return f"{type(self).__name__}({given})"


def kind_of(cls: type) -> str:
    """A class's name in YAML: `group_by` for GroupBy, unless it sets its own `kind`."""
    return vars(cls).get("kind") or re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()


@cache
def option_model(cls: type[Configured]) -> type[BaseModel]:
    """The options as a pydantic model. As in a dataclass, those after KW_ONLY come last."""
    leading = positional_options(cls)
    hints = {
        name: hint
        for base in reversed(cls.__mro__)
        for name, hint in inspect.get_annotations(base, eval_str=True).items()
    }
    names = [n for n in hints if n[0] != "_" and typing.get_origin(hints[n]) is not ClassVar]
    fields: dict[str, Any] = {n: (hints[n], getattr(cls, n, ...)) for n in (*leading, *names)}
    return create_model(cls.__name__ + cls._suffix, __config__=options.CONFIG, **fields)


@cache
def positional_options(cls: type[Configured]) -> list[str]:
    names: list[str] = []
    for base in reversed(cls.__mro__[: cls.__mro__.index(Configured)]):
        hints: dict[str, object] = inspect.get_annotations(base, eval_str=True)
        for name, hint in hints.items():
            if hint is KW_ONLY:
                break
            if name[0] != "_" and typing.get_origin(hint) is not ClassVar and name not in names:
                names.append(name)
    return names


def _changed(values: object, model: type[BaseModel]) -> dict[str, Any]:
    def is_default(value: object, default: object) -> bool:
        return type(value) is type(default) and value == default  # In Python, 1 == True.

    return {
        name: _plain(getattr(values, name))
        for name, info in model.model_fields.items()
        if not is_default(getattr(values, name), info.get_default(call_default_factory=True))
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Options):
        return _changed(value, type(value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def caller() -> str | None:
    """The file and line of the user's code that is running."""
    frame: Any = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith((_PACKAGE, contextlib.__file__)):
        frame = frame.f_back
    return place(frame.f_code.co_filename, frame.f_lineno) if frame else None


def place(file: str | Path, line: int) -> str:
    path = Path(file)
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{line}"
