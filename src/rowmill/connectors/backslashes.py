"""Delimited text in whose quoted fields a backslash escapes the next character."""

import re
from collections.abc import Iterable, Iterator

from rowmill.connectors.blocks import MAX_RECORD_BYTES

_CONTROLS = dict(zip(b"abefnrtv", b"\a\b\x1b\f\n\r\t\v", strict=True))
_ESCAPED = re.compile(rb"(?s)\\(.)")


def requoted(chunks: Iterable[bytes], delimiter: str, quote: str, line_end: str) -> Iterator[bytes]:
    """The text with each such character as it is, and each such quote doubled."""
    ends = ("\r", "\n") if line_end == "\n" else (line_end,)
    starts = [each.encode() for each in (delimiter, *ends) if each]
    mark = re.escape(quote.encode())
    opens = b"|".join(b"(?<=%b%b)" % (re.escape(each), mark) for each in starts)
    field = re.compile(rb"(?s)%b(?:%b)(?:[^%b\\]++|\\.)*+(%b)?" % (mark, opens, mark, mark))

    def plain(found: re.Match[bytes]) -> bytes:
        is_quote = found[1] == quote.encode()
        return found[1] * 2 if is_quote else bytes([_CONTROLS.get(found[1][0], found[1][0])])

    # The bytes before `done` have been given, and tell whether a field starts there.
    text, done = starts[0], len(starts[0])
    for chunk in chunks:
        text += chunk
        parts, whole = [], len(text)
        for found in field.finditer(text, done):
            if not found[1]:
                whole = found.start() if whole - found.start() <= MAX_RECORD_BYTES else whole
                break
            if b"\\" in found[0]:
                parts += [text[done : found.start()], _ESCAPED.sub(plain, found[0])]
                done = found.end()
        yield from filter(None, [b"".join([*parts, text[done:whole]])])
        dropped = max(whole - max(map(len, starts)), 0)
        text, done = text[dropped:], whole - dropped
    yield from filter(None, [text[done:]])
