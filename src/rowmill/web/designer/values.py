"""YAML's values in JSON, with nothing lost: ui/src/values.ts says how."""

from collections.abc import Hashable
from typing import Any

from rowmill.files import yaml_text, yaml_writing
from rowmill.model.errors import CheckError


def sent(value: Any) -> Any:
    """
    >>> sent({2: [True, "2"]})
    {'pairs': [[{'yaml': '2'}, [True, '2']]]}
    """
    if isinstance(value, dict):
        return {"pairs": [[sent(key), sent(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return list(map(sent, value))
    return value if isinstance(value, str | bool | None) else {"yaml": yaml_writing.spelt(value)}


def received(value: Any) -> Any:
    match value:
        case {"pairs": list(pairs)}:
            return _mapping(pairs)
        case {"yaml": str(text)}:
            return _read(text)
        case list():
            return list(map(received, value))
    return value


def as_mapping(value: Any) -> Any:
    if not (isinstance(value, dict) and isinstance(value.get("pairs"), list)):
        raise ValueError("it must be a mapping, as `pairs`")
    return value


def _mapping(pairs: list[Any]) -> dict[Any, Any]:
    mapping: dict[Any, Any] = {}
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise CheckError("a pair is a key and its value")
    for key, item in received(pairs):
        if not isinstance(key, Hashable):
            raise CheckError(f"a key must be a plain value, not {key}")
        if key in mapping:
            raise CheckError(f"{key!r} is given twice")
        mapping[key] = item
    return mapping


def _read(text: str) -> Any:
    try:
        return yaml_text.value_of(text)
    except CheckError as error:
        raise CheckError(f"{text} is no value; put quotes around it ({error.cause})") from None
