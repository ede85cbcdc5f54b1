"""The values that variables may have: as JSON that keeps their types, and within each other."""

import base64
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa

from rowmill.model import templates
from rowmill.model.connections import Hidden
from rowmill.model.context import SHORTEST_SECRET
from rowmill.model.errors import RunError
from rowmill.model.locations import is_remote, location
from rowmill.model.variables import Held

_MICROSECOND = timedelta(microseconds=1)
_KINDS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "boolean": (bool, bool, bool),
    "integer": (int, str, int),
    "float": (float, str, float),
    "decimal": (Decimal, str, Decimal),
    "timestamp": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "duration": (timedelta, lambda span: span // _MICROSECOND, lambda n: n * _MICROSECOND),
    "interval": (pa.MonthDayNano, list, pa.MonthDayNano),
    "binary": (bytes, lambda data: base64.b64encode(data).decode(), base64.b64decode),
    "uuid": (UUID, str, UUID),
}


def expanded(variables: Mapping[str, Any]) -> dict[str, Any]:
    """With each `${name}` in their text replaced, unless it is unknown or leads back to itself."""

    def value(name: str, within: tuple[str, ...]) -> Any:
        def pasted(found: re.Match[str]) -> str:
            is_known = variables.get(found[1]) is not None and found[1] not in within
            return str(value(found[1], (*within, found[1]))) if is_known else found[0]

        own = variables[name]
        return re.sub(r"\$\{([^${}]+)\}", pasted, own) if type(own) is str and "${" in own else own

    return {name: value(name, (name,)) for name in variables}


def encode(value: object, secrets: Mapping[str, str]) -> Any:
    """A secret within it is replaced by where it came from. TypeError for a value of no kind."""
    if value is None:
        return None
    for name, (kind, written, _) in _KINDS.items():
        if isinstance(value, kind):
            return {name: written(value)}
    if isinstance(value, str | Path):
        return {"path" if isinstance(value, Path) else "text": _parts(str(value), secrets)}
    if isinstance(value, list | tuple):
        return {"list": [encode(item, secrets) for item in value]}
    if isinstance(value, dict):
        return {"map": [[encode(each, secrets) for each in pair] for pair in value.items()]}
    if isinstance(value, Held):
        return {"held": type(value.value).__name__}
    raise TypeError(f"a variable cannot hold a {type(value).__name__}")


def _parts(text: str, secrets: Mapping[str, str]) -> list[str]:
    """Plain pieces of the text, and between them the label of each secret."""
    known = sorted((each for each in list(secrets) if len(each) >= SHORTEST_SECRET), key=len)
    parts = re.split(f"({'|'.join(map(re.escape, reversed(known)))})", text) if known else [text]
    return [_source(secrets[part]) if n % 2 else part for n, part in enumerate(parts)]


def _source(label: str) -> str:
    return label.owner if isinstance(label, Hidden) else label


def decode(stored: Any, secrets: dict[str, str]) -> Any:
    if stored is None:
        return None
    ((name, content),) = stored.items()
    if name in _KINDS:
        return _KINDS[name][2](content)
    if name == "held":
        raise RunError(f"a variable held a {content}, which is never stored; run the job afresh")
    if name == "list":
        return [decode(item, secrets) for item in content]
    if name == "map":
        return {decode(key, secrets): decode(item, secrets) for key, item in content}
    text = "".join(_secret(part, secrets) if n % 2 else part for n, part in enumerate(content))
    return text if name == "text" else location(text) if is_remote(text) else Path(text)


def _secret(label: str, secrets: dict[str, str]) -> str:
    if label.startswith("${" + templates.ENVIRONMENT):
        return str(templates.fill(label, {}, secrets))
    values = [value for value, shown in list(secrets.items()) if _source(shown) == label]
    if len(values) != 1:
        raise RunError("a variable held a password, which is never stored; run the job afresh")
    return values[0]
