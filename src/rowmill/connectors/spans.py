"""Share text files out among tasks, cutting large ones between records."""

import codecs
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

from rowmill.connectors.blocks import Cut, count_lines, extends_ascii
from rowmill.connectors.file_source import InputFile, Span
from rowmill.model.operations import Reach, Spread

T = TypeVar("T")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class Cutting:
    """What a format knows of where a file may be cut."""

    cut: Cut
    quote: bytes = b""
    blank: bytes = b" \t\r\n"
    """The bytes of a record that has no values."""
    head_lines: Callable[[InputFile], int] = lambda _: 0
    """How many lines must stay together at the start."""


@dataclass(frozen=True)
class _Stretch:
    """What a task has found between two line ends, not knowing whether a quote is open there."""

    start: int
    lines: int
    ends_open: dict[bool, bool]
    """By whether it starts within quotes."""
    is_blank: bool
    may_start: bool


def can_cut(file: InputFile, encoding: str) -> bool:
    if file.is_packed:
        return False
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        return True
    with file.raw() as raw:
        return extends_ascii(encoding) and not raw.read(3).startswith(_MARKS)


def reach(files: Sequence[InputFile], cuttable: Callable[[InputFile], bool]) -> Reach:
    if any(file.opener or not file.path.is_file() for file in files):
        return Reach.HOME
    return Reach.ANY if all(map(cuttable, files)) else Reach.ONE


def shares(
    files: Sequence[InputFile],
    cuttable: Callable[[InputFile], bool],
    how: Cutting,
    size: int,
    spread: Spread,
) -> list[list[InputFile]]:
    """Lists of whole files and of spans, each of about `size` bytes."""
    large = [file for file in files if file.size > size * 1.5 and cuttable(file)]
    asked = [(file, at) for file in large for at in range(0, file.size, size)]
    cut, quote, blank = how.cut, how.quote, how.blank
    found = spread(lambda ask: _stretch(ask[0], ask[1], size, cut, quote, blank), asked)
    stretches: dict[InputFile, list[_Stretch]] = {}
    for (file, _), stretch in zip(asked, found, strict=True):
        stretches.setdefault(file, []).append(stretch)
    spans = (
        part
        for file in files
        for part in (_spans(file, stretches[file], how) if file in stretches else [file])
    )
    return grouped(
        spans, lambda each: each.span.end - each.span.start if each.span else each.size, size
    )


def grouped(items: Iterable[T], size_of: Callable[[T], int], size: int) -> list[list[T]]:
    """
    >>> grouped([1, 1, 5, 4, 1], int, 4)
    [[1, 1], [5], [4, 1]]
    """
    groups: list[list[T]] = []
    filled = 0
    for item in items:
        if not groups or filled + size_of(item) > size * 1.5:
            groups.append([])
            filled = 0
        groups[-1].append(item)
        filled += size_of(item)
    return groups


def _stretch(file: InputFile, at: int, size: int, cut: Cut, quote: bytes, blank: bytes) -> _Stretch:
    with file.raw() as raw:
        start, end = _line_start(raw, at), _line_start(raw, at + size)
        raw.seek(start)
        data = raw.read(end - start)
    ends_open = {False: False, True: True}
    if quote and quote in data:
        opened = {False: data, True: quote + b"x" + data}
        ends_open = {within: cut(text, len(text)) != len(text) for within, text in opened.items()}
    may_start = bool(data) and not data.startswith(_MARKS)
    return _Stretch(start, count_lines(data), ends_open, not data.strip(blank), may_start)


def _line_start(raw: Any, at: int) -> int:
    """That of the first line from here on, or the end of the file."""
    end: int = raw.seek(0, 2)
    if at == 0 or at >= end:
        return min(at, end)
    raw.seek(at - 1)
    while (line := raw.readline(1 << 20)) and not line.endswith(b"\n"):
        pass
    return int(raw.tell())


def _spans(file: InputFile, stretches: list[_Stretch], how: Cutting) -> list[InputFile]:
    """The last span has the last record with values, which may be a total."""
    last = max((n for n, each in enumerate(stretches) if not each.is_blank), default=0)
    starts, line, is_open, head = [(0, 1)], 1, False, how.head_lines(file)
    for stretch in stretches[: last + 1]:
        if stretch.may_start and not is_open and line > max(head, 1):
            starts.append((stretch.start, line))
        line, is_open = line + stretch.lines, stretch.ends_open[is_open]
    bounds = pairwise([*starts, (file.size, 0)])
    return [replace(file, span=Span(start, end, line)) for (start, line), (end, _) in bounds]
