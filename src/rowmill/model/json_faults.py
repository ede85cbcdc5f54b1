"""What is wrong with a text that should be JSON, in plain words."""

import json
import re
from typing import Any

import numpy as np

from rowmill.model import jsonpath

_CAUSES = {
    rb"-?(?i:nan|inf)": "JSON has no NaN or Infinity; write null, or put it in quotes",
    rb"//|/\*|#": "JSON has no comments; remove them",
    rb"```|~~~": "a Markdown fence is not JSON; remove it",
    rb"'": "JSON takes double quotes, not single ones",
    rb"None|True|False": "JSON spells these null, true and false",
}


def too_deep(error: Exception) -> str | None:
    """The limit that a parser or a JSONPath has met, if that is the error."""
    from jsonpath_rfc9535 import JSONPathRecursionError

    if isinstance(error, JSONPathRecursionError):
        return "the JSON is nested deeper than the limit of 100 levels for a path with `..`"
    if isinstance(error, RecursionError):
        return "the JSON is nested deeper than the limit of about 1,000 levels"
    return None


def located(error: Exception, data: bytes) -> tuple[int, str]:
    """The offset and the cause of what msgspec raised for these bytes."""
    if limit := too_deep(error):
        return 0, limit
    cause, _, byte = str(error).partition(" (byte ")
    offset = int(byte.rstrip(")")) if byte else len(data.rstrip())
    if "trailing characters" in cause:
        offset -= 1  # It has taken the first of them.
    near = data[offset : offset + 20]
    for start, plain in _CAUSES.items():
        if re.match(start, near) and "escape" not in cause:
            cause = plain
    return offset, f"{cause}, at {near.decode(errors='ignore')!r}" if near else cause


def colons(data: bytes) -> int:
    """How many of its colons could follow a key. Those of a time or a URL could not."""
    codes = np.frombuffer(data, np.uint8)
    return int(np.count_nonzero((codes[1:] == ord(":")) & (codes[:-1] <= ord('"'))))


def lost_value(text: bytes, decoded: Any) -> str | None:
    """A complaint if decoding has dropped one of two values for a key."""
    is_whole = colons(text) == colons(jsonpath.encoder()(decoded))
    return None if is_whole else repeated_key(text, nested=True)


def repeated_key(text: bytes, *, nested: bool) -> str | None:
    """A complaint if the outer object, or any, gives two values for a key. This is slow."""
    complaints: list[str | None] = [None]

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        first: dict[str, Any] = {}
        keys = [key for key, value in pairs if first.setdefault(key, value) != value]
        complaints.append(f"an object has two values for the key {keys[0]!r}" if keys else None)
        return first

    try:
        outer = json.loads(text, object_pairs_hook=members, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return None
    if nested:
        return next(filter(None, complaints), None)
    return complaints[-1] if isinstance(outer, dict) else None
