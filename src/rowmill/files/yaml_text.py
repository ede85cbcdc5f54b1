"""YAML as plain values that remember their lines, with no value changed by the way it is read."""

import base64
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel
from ruamel.yaml import YAML, nodes
from ruamel.yaml.error import YAMLError

from rowmill.model import options
from rowmill.model.configured import place
from rowmill.model.errors import CheckError
from rowmill.model.options import OptionError

FORMAT_VERSION = 1
TAG = "tag:yaml.org,2002:"
_MAX_DEPTH = 100
_MAX_VALUES = 1_000_000

Route = tuple[Any, ...]
"""The keys and indexes that lead to a value."""
M = TypeVar("M", bound=BaseModel)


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

    @contextmanager
    def at(self, *route: Any) -> Iterator[None]:
        """Give an error the line of the value that it is about."""
        try:
            yield
        except CheckError as error:
            deeper = error.path if isinstance(error, OptionError) else ()
            error.where = error.where or self.where([*route, *deeper])
            raise


def validated(model: type[M], given: Mapping[str, Any]) -> M:
    """The values as a model. A key with nothing after it counts as absent."""
    present = {k: v for k, v in given.items() if v is not None or k not in model.model_fields}
    checked = options.validate(model, present)
    assert isinstance(checked, model)
    return checked


def read(path: Path) -> Document:
    """A file of rowmill's, whose format version is one that this release knows."""
    document, root = Document(path), _composed(path)
    content = _value(root, (), document) if root else None
    with document.at("rowmill"):
        _check_version(content.get("rowmill") if isinstance(content, dict) else None)
    document.content = content or {}
    return document


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise CheckError(f"the file must start with `rowmill: {FORMAT_VERSION}`")
    if version > FORMAT_VERSION:
        cause = f"this release reads format {FORMAT_VERSION}, not {version}; upgrade rowmill"
        raise CheckError(cause)


def _composed(path: Path) -> nodes.Node | None:
    try:
        text = path.read_text(encoding="utf-8-sig")
        root: nodes.Node | None = YAML(typ="safe", pure=True).compose(text)
    except OSError as error:
        raise CheckError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise CheckError(f"{path} is not UTF-8") from None
    except RecursionError:
        raise CheckError(f"{path} is nested more than {_MAX_DEPTH} deep") from None
    except YAMLError as error:
        raise _syntax_error(error, path) from None
    return root


def _syntax_error(error: YAMLError, path: Path) -> CheckError:
    problem = str(getattr(error, "problem", None) or error).splitlines()[0]
    mark = getattr(error, "problem_mark", None)
    if "<stream end>" in problem or "end of stream" in problem:
        problem, mark = "a quote or a bracket is never closed", getattr(error, "context_mark", mark)
    elif "but got '{'" in problem or "mapping values are not allowed" in problem:
        problem += '; put quotes around a value that holds "${...}" or ": "'
    elif "'\\t'" in problem:
        problem = "YAML is indented with spaces, not tabs"
    elif "but found '<scalar>'" in problem or "expected a comment" in problem:
        problem = "a value that starts with a quote, > or | must be quoted as a whole"
    elif "expected <block end>" in problem:
        problem = "this line is not indented like those before it"
    return CheckError(problem, where=place(path, mark.line + 1 if mark else 1))


def _value(node: nodes.Node, route: Route, document: Document) -> Any:
    document.lines.setdefault(route, node.start_mark.line + 1)
    # Aliases can make a short file endless.
    if len(route) > _MAX_DEPTH or len(document.lines) > _MAX_VALUES:
        raise CheckError("the YAML is too deep or too large", where=document.where(route))
    if isinstance(node, nodes.SequenceNode):
        return [_value(item, (*route, n), document) for n, item in enumerate(node.value)]
    if isinstance(node, nodes.MappingNode):
        return _mapping(node, route, document)
    return _scalar(node, document)


def _mapping(node: nodes.MappingNode, route: Route, document: Document) -> dict[Any, Any]:
    own: dict[Any, Any] = {}
    merged: dict[Any, Any] = {}
    for key_node, item in node.value:
        if not isinstance(key_node, nodes.ScalarNode):
            raise _fault("a key must be a plain value; is a quote missing?", key_node, document)
        if key_node.tag == TAG + "merge":
            merged |= _merged(item, (*route, "<<"), document)
            continue
        key = _scalar(key_node, document)
        if key in own:
            raise _fault(f"{key!r} is given twice", key_node, document)
        document.lines[*route, key] = key_node.start_mark.line + 1
        own[key] = _value(item, (*route, key), document)
    return merged | own


def _merged(node: nodes.Node, route: Route, document: Document) -> dict[Any, Any]:
    shared = _value(node, route, document)
    mappings = shared if isinstance(shared, list) else [shared]
    if not all(isinstance(each, dict) for each in mappings):
        raise _fault("<< takes a mapping, or a list of them", node, document)
    return {key: value for each in reversed(mappings) for key, value in each.items()}


def _fault(cause: str, node: nodes.Node, document: Document) -> CheckError:
    return CheckError(cause, where=place(document.path, node.start_mark.line + 1))


_TAGGED: dict[str, Callable[[str], object]] = {
    "!decimal": Decimal,
    "!time": time.fromisoformat,
    TAG + "binary": base64.b64decode,
}


def _scalar(node: nodes.Node, document: Document) -> Any:
    tag = str(node.tag)
    if tag in _TAGGED:
        with suppress(ValueError, ArithmeticError):
            return _TAGGED[tag](node.value)
    if tag in _TAGGED or not tag.startswith(TAG):
        raise _fault(f"YAML takes {tag} for a tag; put quotes around the value", node, document)
    return _plain(node.value, tag.removeprefix(TAG))


def _plain(text: str, tag: str) -> Any:
    """As in SQL, 1.50 is a decimal and 1.5e0 a float. 007, 0x1F and 1_000 stay text."""
    if tag == "null":
        return None
    if tag == "bool":
        return text.lower() == "true"
    if tag == "int" and re.fullmatch(r"0|-?[1-9]\d*", text):
        return int(text)
    if tag == "float" and re.fullmatch(r"-?(0|[1-9]\d*)\.\d+", text):
        return Decimal(text)
    if tag == "float" and re.fullmatch(r"(?i)-?(\d(\.\d+)?e[-+]?\d{1,3}|\.inf|\.nan)", text):
        return float(re.sub(r"(?i)\.(inf|nan)", r"\1", text))
    if tag == "timestamp":
        with suppress(ValueError):  # 2024-02-30 stays text, which a declared type will reject.
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    return text
