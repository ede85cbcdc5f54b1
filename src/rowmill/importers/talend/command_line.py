"""The flags by which a job that Talend has built is given its context."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from rowmill.importers.marks import marked_names
from rowmill.importers.talend.contexts import Contexts, unescaped
from rowmill.model import templates
from rowmill.model.errors import ParamError, unknown
from rowmill.model.params import Secret


def given_texts(pairs: Sequence[str]) -> dict[str, str]:
    """Of `--context_param`. The last for a name counts."""
    if lacking := [each for each in pairs if not all(each.partition("=")[:2])]:
        raise ParamError(f"write --context_param {lacking[0].partition('=')[0] or 'NAME'}=VALUE")
    return {name: unescaped(text, "'") for name, _, text in (e.partition("=") for e in pairs)}


def chosen_values(
    contexts: Contexts, name: str | None, texts: dict[str, str], warn: Callable[[str], None]
) -> dict[str, Any]:
    """By parameter."""
    values = {} if name is None else contexts.values(name)
    if name is not None and name not in contexts.all:
        warn(f"{unknown('context', name, contexts.all)}; as in Talend, the variables are null")
    wanted = contexts.wanted()
    for key, text in texts.items():
        if variable := wanted.get(param := contexts.names.get(key, "")):
            given = replace(variable, text=text)
            values[param] = Secret(text) if given.is_secret else given.read()
            if text and values[param] is None:
                warn(f"{key} cannot be {text!r}; as in Talend, it is null")
    return {param: _from_environment(value) for param, value in values.items()}


def _from_environment(value: Any) -> Any:
    for name in marked_names(value) if isinstance(value, str) else ():
        return Secret(templates.from_environment(name.removeprefix(templates.ENVIRONMENT), {}))
    return value
