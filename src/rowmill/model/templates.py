"""`${name}` and `${env.NAME}` in the options of YAML files. `$${` is a plain `${`."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from rowmill.model.errors import CheckError, ParamError, unknown
from rowmill.model.options import Filled

_PLACEHOLDER = re.compile(r"\$\$\{|\$\{([^}]*)\}")


def map_text(value: Any, change: Callable[[str], Any]) -> Any:
    """Change every piece of text in nested options, keys too."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {map_text(key, change): map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return value


def placeholders(options: Any) -> set[str]:
    found: set[str] = set()
    map_text(options, lambda text: found.update(filter(None, _PLACEHOLDER.findall(text))))
    return found


def escape(options: Any) -> Any:
    return map_text(options, lambda text: text.replace("${", "$${"))


def fill(options: Any, params: Mapping[str, object], secrets: dict[str, str]) -> Any:
    """The options with values in place. Those from the environment are added to `secrets`."""

    def value_of(name: str) -> object:
        if name.startswith("env."):
            return from_environment(name.removeprefix("env."), secrets)
        if name not in params:
            raise CheckError(unknown("parameter", name, params))
        return params[name]

    def text_of(found: re.Match[str]) -> str:
        if found[1] is None:
            return "${"
        value = value_of(found[1])
        if value is None:
            raise ParamError(f"the parameter {found[1]} has no value to put in {found.string}")
        return str(value).lower() if isinstance(value, bool) else str(value)

    def filled(text: str) -> object:
        whole = _PLACEHOLDER.fullmatch(text)
        if whole and whole[1] and isinstance(value := value_of(whole[1]), int | list | None):
            return map_text(value, Filled)
        result = _PLACEHOLDER.sub(text_of, text)
        return Filled(result) if placeholders(text) else result

    return map_text(options, filled)


def from_environment(variable: str, secrets: dict[str, str]) -> str:
    if variable not in os.environ:
        raise ParamError(f"the environment variable {variable} is not set")
    secrets[os.environ[variable]] = f"${{env.{variable}}}"
    return os.environ[variable]
