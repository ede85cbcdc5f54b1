"""YAML as plain values that remember their lines, with no value changed by the way it is read."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError, nodes
from ruamel.yaml.representer import SafeRepresenter

from rowmill.model.errors import CheckError
from rowmill.model.step import place

FORMAT_VERSION = 1
_TAG = "tag:yaml.org,2002:"

Route = tuple[Any, ...]
"""The keys and indexes that lead to a value."""


@dataclass
class Document:
    path: Path
    content: dict[str, Any] = field(default_factory=dict)
    lines: dict[Route, int] = field(default_factory=dict)

    def where(self, route: Sequence[Any]) -> str:
        """The file and line of a value, or of the nearest one that holds it."""
        route = tuple(route)
        while route and route not in self.lines:
            route = route[:-1]
        return place(self.path, self.lines.get(route, 1))


def read(path: Path) -> Document:
    """A file of rowmill's, whose format version is one that this release knows."""
    document = Document(path)
    try:
        root = YAML(typ="safe", pure=True).compose(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CheckError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise CheckError(f"{path} is not UTF-8") from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = place(path, mark.line + 1 if mark else 1)
        raise CheckError(_problem(error), where=where) from None
    content = _value(root, (), document) if root else None
    version = content.get("rowmill") if isinstance(content, dict) else None
    if version is None:
        raise CheckError(
            f"the file must start with `rowmill: {FORMAT_VERSION}`", where=place(path, 1)
        )
    if version != FORMAT_VERSION:
        cause = f"this release reads format {FORMAT_VERSION}, not {version}; upgrade rowmill"
        raise CheckError(cause, where=document.where(["rowmill"]))
    document.content = content
    return document


def _problem(error: YAMLError) -> str:
    problem = str(getattr(error, "problem", None) or error)
    if "but got '{'" in problem or "mapping values are not allowed" in problem:
        return problem + '; put quotes around a value that holds "${...}" or ": "'
    return problem


def _value(node: nodes.Node, route: Route, document: Document) -> Any:
    document.lines.setdefault(route, node.start_mark.line + 1)
    if len(route) > 100:
        raise CheckError("the YAML is nested more than 100 deep", where=document.where(route))
    if isinstance(node, nodes.SequenceNode):
        return [_value(item, (*route, n), document) for n, item in enumerate(node.value)]
    if not isinstance(node, nodes.MappingNode):
        return _scalar(node.value, str(node.tag).removeprefix(_TAG))
    mapping: dict[Any, Any] = {}
    merged: dict[Any, Any] = {}
    for key_node, item in node.value:
        where = place(document.path, key_node.start_mark.line + 1)
        if not isinstance(key_node, nodes.ScalarNode):
            raise CheckError("a key must be a plain value; is a quote missing?", where=where)
        if key_node.tag == _TAG + "merge":
            shared = _value(item, route, document)
            for each in reversed(shared) if isinstance(shared, list) else [shared]:
                merged |= each
            continue
        key = _scalar(key_node.value, str(key_node.tag).removeprefix(_TAG))
        if key in mapping:
            raise CheckError(f"{key!r} is given twice", where=where)
        document.lines[*route, key] = key_node.start_mark.line + 1
        mapping[key] = _value(item, (*route, key), document)
    return merged | mapping


def _scalar(text: str, tag: str) -> Any:
    """As in SQL, 1.50 is a decimal and 1.5e0 a float. 007, 0x1F and 1_000 stay text."""
    if tag == "null":
        return None
    if tag == "bool":
        return text.lower() == "true"
    if tag == "int" and re.fullmatch(r"0|-?[1-9]\d*", text):
        return int(text)
    if tag == "float" and re.fullmatch(r"-?(0|[1-9]\d*)\.\d+", text):
        return Decimal(text)
    if tag == "float" and re.fullmatch(r"(?i)-?(\d+\.?\d*e[-+]?\d+|\.inf|\.nan)", text):
        return float(re.sub(r"(?i)\.(inf|nan)", r"\1", text))
    try:
        if tag == "timestamp":
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    except ValueError:
        pass  # Such as 2024-02-30, which is text that a declared type will reject.
    return text


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_data(self, data: Any) -> Any:
        match data:
            case str() | Path() | time():
                style = "|" if re.search(r"\S\n", str(data)) and "\r" not in str(data) else None
                return self.represent_scalar(_TAG + "str", str(data), style)
            case Decimal():
                text = f"{data:f}"
                return self.represent_scalar(_TAG + ("float" if "." in text else "int"), text)
            case float():
                text = {"inf": ".inf", "-inf": "-.inf", "nan": ".nan"}.get(repr(data), repr(data))
                return self.represent_scalar(
                    _TAG + "float", text + "e0" * bool(_PLAIN.fullmatch(text))
                )
            case list() | tuple():
                short = _is_short(data)
                return self.represent_sequence(_TAG + "seq", data, flow_style=short)
            case dict():
                short = _is_short([*data, *data.values()]) and not isinstance(data, Block)
                return self.represent_mapping(_TAG + "map", list(data.items()), flow_style=short)
            case None | int() | date():
                return super().represent_data(data)
        raise CheckError(f"YAML cannot hold a value of type {type(data).__name__}")


_PLAIN = re.compile(r"-?\d+\.\d+")


class Block(dict[str, Any]):
    """A mapping that is written a key to a line, however short."""


def _is_short(items: Sequence[Any]) -> bool:
    flat = not any(isinstance(item, dict | list) or "\n" in str(item) for item in items)
    return flat and sum(len(str(item)) + 3 for item in items) <= 70


def text_of(content: dict[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width, yaml.allow_unicode = 1_000_000, True
    text = io.StringIO()
    yaml.dump(Block(content), text)
    return text.getvalue()
