"""The values that imported files have in each environment, as a project file gives them."""

from collections.abc import Collection, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

_Values = Mapping[str, Any]


@dataclass(frozen=True)
class Wants:
    """The values of one file's parameters, as YAML holds them."""

    file: str
    """Relative to the project file."""
    defaults: _Values
    environments: Mapping[str, _Values]
    shared: Collection[str] = ()
    """The parameters whose defaults are meant to be kept in one place."""
    is_new: bool = True

    def of(self, environment: str | None) -> _Values:
        return self.environments.get(environment or "", self.defaults)


def agreed(files: Sequence[Wants], barred: Collection[str]) -> dict[str, Any]:
    """For a new project file: each value on which all the files with that parameter agree."""

    def common(environment: str | None, names: Collection[str]) -> dict[str, Any]:
        found: dict[str, dict[str, Any]] = {}
        for each in files:
            for name, value in each.of(environment).items():
                found.setdefault(name, {})[repr(value)] = value
        alike = {name: each.popitem()[1] for name, each in found.items() if len(each) == 1}
        return {name: alike[name] for name in alike if name in names and name not in barred}

    def changed(environment: str) -> set[str]:
        return {
            n for e in files for n, value in e.of(environment).items() if value != e.defaults[n]
        }

    names = dict.fromkeys(name for each in files for name in each.environments)
    return {
        "params": common(None, {name for each in files for name in each.shared}),
        "environments": {name: {"params": common(name, changed(name))} for name in names},
    }


def add_own_values(project: MutableMapping[str, Any], files: Sequence[Wants]) -> None:
    """Give each file what it would otherwise lack, or get of another's.

    A file that was imported before keeps what the project says, since someone may have edited it.
    """
    for name in (name for each in files for name in each.environments):
        _section(project, "environments").setdefault(name, {})
    for each in files:
        base = _add_to(project, each, None, each.defaults)
        environments = project.get("environments") or {}
        for name in environments:
            layer = environments[name] or {}
            _add_to(layer, each, name, base)
            environments[name] = layer or environments[name]


def _add_to(
    layer: MutableMapping[str, Any], wants: Wants, environment: str | None, below: _Values
) -> _Values:
    """Gives the values that the file then has."""
    said = {**(layer.get("params") or {}), **((layer.get("params_of") or {}).get(wants.file) or {})}
    has = {name: said.get(name, value) for name, value in below.items()}
    for name, value in wants.of(environment).items():
        is_free = wants.is_new or (name not in said and value != wants.defaults[name])
        if is_free and str(has[name]) != str(value):
            has[name] = _section(_section(layer, "params_of"), wants.file)[name] = value
    return has


def _section(layer: MutableMapping[str, Any], name: str) -> Any:
    layer[name] = layer.get(name) or {}
    return layer[name]
