"""YAML as plain values that remember their lines, with no value changed by the way it is read."""

import base64
import math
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
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import YAMLError
from ruamel.yaml.reader import ReaderError

from rowmill.files.yaml_faults import lookalike_in, syntax_error
from rowmill.model import options
from rowmill.model.configured import place
from rowmill.model.errors import CheckError
from rowmill.model.options import OptionError
from rowmill.model.values import SmallDecimal

FORMAT_VERSION = 1
TAG = "tag:yaml.org,2002:"
_MAX_DEPTH = 100
_MAX_VALUES = 1_000_000
_TOO_DEEP = f"the YAML is nested more than {_MAX_DEPTH} deep"
_TOO_LARGE = f"the YAML has more than {_MAX_VALUES:,} values once its aliases are expanded"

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
    return parse(_text(path), path)


def parse(text: str, path: Path) -> Document:
    """What `read` would give if the file had this text."""
    document, root = Document(path), composed(text, path)
    content = _value(root, (), document) if root else None
    with document.at("rowmill"):
        _check_version(content.get("rowmill") if isinstance(content, dict) else None)
    document.content = content or {}
    return document


def value_of(text: str) -> Any:
    """Any piece of YAML, by the rules of a file.

    >>> value_of("[1.50, 007, 2024-02-29]")
    [Decimal('1.50'), '007', datetime.date(2024, 2, 29)]
    """
    try:
        root = composed(text, Path())
        return value_at(root) if root else None
    except CheckError as error:
        error.where = None
        raise


def value_at(node: nodes.Node) -> Any:
    return _value(node, (), Document(Path()))


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise CheckError(f"the file must start with `rowmill: {FORMAT_VERSION}`")
    if version > FORMAT_VERSION:
        cause = f"this release reads format {FORMAT_VERSION}, not {version}; upgrade rowmill"
        raise CheckError(cause)


def composed(text: str, path: Path, composer: type[Composer] = Composer) -> nodes.Node | None:
    parser = YAML(typ="safe", pure=True)
    parser.Composer = composer
    parser.composer.warn_double_anchors = False
    try:
        root: nodes.Node | None = parser.compose(text)
    except RecursionError:
        raise CheckError(_TOO_DEEP, where=str(path)) from None
    except AssertionError:
        raise CheckError("the %YAML version should be 1.2", where=place(path, 1)) from None
    except ReaderError as error:
        cause = f"YAML cannot hold the control character {text[error.position]!r}"
        raise CheckError(cause, where=place(path, _line_at(text, error.position))) from None
    except YAMLError as error:
        raise syntax_error(error, path, text) from None
    return root


def _text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise CheckError(f"{path}: {error.strerror}") from None
    if foreign := re.search("[\0\udc80-\udcff]", text):
        where = place(path, _line_at(text, foreign.start()))
        raise CheckError("the file is not UTF-8; save it with that encoding", where=where)
    return text


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _value(node: nodes.Node, route: Route, document: Document) -> Any:
    document.lines.setdefault(route, node.start_mark.line + 1)
    # Aliases can make a short file endless.
    if len(route) > _MAX_DEPTH or len(document.lines) > _MAX_VALUES:
        cause = _TOO_DEEP if len(route) > _MAX_DEPTH else _TOO_LARGE
        raise CheckError(cause, where=document.where(route[:1]))
    if isinstance(node, nodes.SequenceNode):
        return [_value(item, (*route, n), document) for n, item in enumerate(node.value)]
    if isinstance(node, nodes.MappingNode):
        return _mapping(node, route, document)
    return _scalar(node, document)


def _mapping(node: nodes.MappingNode, route: Route, document: Document) -> dict[Any, Any]:
    own: dict[Any, Any] = {}
    merged: dict[Any, Any] = {}
    for number, (key_node, item) in enumerate(node.value):
        if not isinstance(key_node, nodes.ScalarNode):
            raise _fault("a key must be a plain value; is a quote missing?", key_node, document)
        if key_node.tag == TAG + "merge":
            merged |= _merged(item, (*route, f"<<{number}"), document)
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
    if not getattr(node, "style", None) and (cause := lookalike_in(node.value)):
        raise _fault(cause, node, document)
    if tag in _TAGGED:
        with suppress(ValueError, ArithmeticError):
            return _TAGGED[tag](node.value)
    if tag in _TAGGED or not tag.startswith(TAG):
        raise _fault(f"YAML takes {tag} for a tag; put quotes around the value", node, document)
    return _plain(node.value, tag.removeprefix(TAG))


def _plain(text: str, tag: str) -> Any:
    """As in SQL, 1.50 is a decimal and 1.5e0 a float. 007, 2E5, 0x1F and 1_000 stay text."""
    if tag == "null":
        return None
    if tag == "bool" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if tag == "int" and re.fullmatch(r"0|-?[1-9]\d{0,999}", text):
        return int(text)
    if tag == "float" and re.fullmatch(r"-?(0|[1-9]\d*)\.\d+", text):
        return Decimal(text) if str(Decimal(text)) == text else SmallDecimal(text)
    if tag == "float" and re.fullmatch(r"(?i)-?\.(inf|nan)", text):
        return float(text.replace(".", ""))
    if tag == "float" and re.fullmatch(r"(?i)-?\d\.\d+e[-+]?\d{1,3}", text):
        return float(text) if math.isfinite(float(text)) else text
    if tag == "timestamp":
        with suppress(ValueError):  # 2024-02-30 stays text, which a declared type will reject.
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    return text
