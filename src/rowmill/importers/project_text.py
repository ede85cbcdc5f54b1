"""The project file for what is imported. What an existing one says stays, with its comments."""

from collections.abc import Collection, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any

from rowmill.files.project_file import load_project
from rowmill.files.yaml_patching import patched
from rowmill.files.yaml_text import FORMAT_VERSION, read
from rowmill.files.yaml_writing import Block
from rowmill.importers import environments

Layer = dict[str, Any]
"""Sections such as `files`, each with its entries by name."""


def fresh(top: Layer, wants: Sequence[environments.Wants], barred: Collection[str]) -> Layer:
    """`barred` has the parameters of other files, which must get no value by chance."""
    shared = environments.agreed(wants, barred)
    content = Block(rowmill=FORMAT_VERSION, params=Block(), params_of=None)
    _add(content, top)
    _add(content, shared)
    environments.add_own_values(content, wants)
    names = sorted(content, key=lambda name: name == "environments")
    return {name: content[name] for name in names if content[name]}


def extended(path: Path, top: Layer, wants: Sequence[environments.Wants]) -> tuple[Any, str]:
    """With its text."""
    load_project(path)  # Which says what is wrong with it.
    content = read(path).content
    _add(content, top)
    environments.add_own_values(content, wants)
    return content, patched(path.read_bytes().decode(), content)


def _add(layer: MutableMapping[str, Any], new: Mapping[str, Any]) -> None:
    for section, entries in new.items():
        if entries and not layer.get(section):
            layer[section] = type(entries)()
        for name, entry in entries.items():
            if section == "environments":
                _add(own := layer[section].get(name) or {}, entry)
                layer[section][name] = own
            else:
                layer[section].setdefault(name, entry)
