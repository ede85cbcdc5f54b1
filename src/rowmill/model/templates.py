"""`${name}` and `${env.NAME}` in the options of YAML files. `$${` is a plain `${`."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import pyarrow as pa

from rowmill.model.errors import CheckError, ParamError, Unknown, counted, unknown
from rowmill.model.options import Filled, Options, escape_braces

ENVIRONMENT = "env."
_PLACEHOLDER = re.compile(r"\$\$\{|\$\{([^}]+)\}")


class Unfilled(str):
    """A value of the project's, whose own placeholders are filled when something uses it."""


def map_text(value: Any, change: Callable[[str], Any]) -> Any:
    """Change every piece of text in nested options, keys too."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {map_text(key, change): map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return value


def each_text(options: Any) -> list[str]:
    found: list[str] = []
    map_text(options, found.append)
    return found


def texts(options: Any) -> set[str]:
    return set(each_text(options))


def placeholders(options: Any) -> set[str]:
    return {name for text in texts(options) for name in _PLACEHOLDER.findall(text) if name}


def escape(options: Any) -> Any:
    return map_text(options, lambda text: text.replace("${", "$${"))


def marked(options: Any) -> Any:
    """The options with their placeholders still in, and any text that has one marked `Filled`."""
    return map_text(options, lambda text: Filled(text) if placeholders(text) else text)


def fill(options: Any, params: Mapping[str, object], secrets: dict[str, str]) -> Any:
    """The options with values in place. Those from the environment are added to `secrets`."""
    return _Filler(params, secrets).fill(options)


@dataclass(frozen=True)
class _Filler:
    params: Mapping[str, object]
    secrets: dict[str, str]
    within: tuple[str, ...] = ()

    def fill(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {map_text(key, self._text): self.fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        return self._whole(value) if isinstance(value, str) else value

    def _whole(self, text: str) -> object:
        """A placeholder that stands alone keeps the type of a value that text would spoil."""
        alone = _PLACEHOLDER.fullmatch(text)
        if alone and alone[1]:
            value = self._value(alone[1])
            if isinstance(value, int | list | dict | Options | None):
                return map_text(value, Filled)
        return self._text(text)

    def _text(self, text: str) -> str:
        pasted = _PLACEHOLDER.sub(self._pasted, text)
        if not placeholders(text):
            return pasted
        filled = Filled(pasted)
        filled.escaped = _PLACEHOLDER.sub(self._escaped, text)
        return filled

    def _escaped(self, found: re.Match[str]) -> str:
        pasted = self._pasted(found)
        if found[1] is None:
            return pasted
        if pasted in self.secrets:
            self.secrets.setdefault(escape_braces(pasted), self.secrets[pasted])
        return escape_braces(pasted)

    def _pasted(self, found: re.Match[str]) -> str:
        if found[1] is None:
            return "${"
        value = self._value(found[1])
        if value is None:
            raise ParamError(f"the parameter {found[1]} has no value to put in {found.string}")
        if isinstance(value, pa.MonthDayNano):
            rest = timedelta(value.days, microseconds=value.nanoseconds // 1000)
            return f"{counted(value.months, 'month')}, {rest}" if value.months else str(rest)
        if isinstance(value, list):
            return ",".join(map(str, value))
        return str(value).lower() if isinstance(value, bool) else str(value)

    def _value(self, name: str) -> object:
        if name.startswith(ENVIRONMENT):
            return from_environment(name.removeprefix(ENVIRONMENT), self.secrets)
        if name not in self.params:
            raise Unknown(unknown("parameter", name, self.params))
        if name in self.within:
            raise CheckError(f"the parameter {name} is defined by itself")
        value = self.params[name]
        inner = replace(self, within=(*self.within, name))
        return map_text(value, lambda text: inner.fill(text) if type(text) is Unfilled else text)


def from_environment(variable: str, secrets: dict[str, str]) -> str:
    if variable not in os.environ:
        raise ParamError(f"the environment variable {variable} is not set")
    secrets[os.environ[variable]] = f"${{{ENVIRONMENT}{variable}}}"
    return os.environ[variable]
