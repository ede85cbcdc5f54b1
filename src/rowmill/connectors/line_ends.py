"""Files whose records end with a text of their own, and may hold line breaks."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model.errors import RunError

_STAND_INS = {b"\r": b"\x1c", b"\n": b"\x1d"}


def usual(chunks: Iterable[bytes], line_end: str, path: Path) -> Iterator[bytes]:
    """The text with a line feed for each `line_end`, and a stand-in for any other line break."""
    if line_end == "\n":
        yield from chunks
        return
    table, held = bytes.maketrans(b"".join(_STAND_INS), b"".join(_STAND_INS.values())), b""
    end = line_end.encode().translate(table)
    for chunk in chunks:
        if taken := [each for each in _STAND_INS.values() if each in chunk]:
            raise RunError(f"{path}: U+{taken[0][0]:04X} cannot be read with this `line_end`")
        text = held + chunk.translate(table)
        text = text.replace(end, b"\n") if end else text
        # The last bytes may be the start of a line end.
        whole = max(len(text) - max(len(end) - 1, 0), text.rfind(b"\n") + 1)
        held = text[whole:]
        yield from filter(None, [text[:whole]])
    yield from filter(None, [held])


def restored(texts: pa.Array, line_end: str) -> pa.Array:
    if line_end == "\n":
        return texts
    texts = pc.replace_substring(texts, "\n", line_end)
    for character, stand_in in _STAND_INS.items():
        texts = pc.replace_substring(texts, stand_in, character)
    return texts
