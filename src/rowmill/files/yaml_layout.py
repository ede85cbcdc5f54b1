"""What stands between the entries of a list or mapping, when entries come, go and move."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from rowmill.files.yaml_matching import Origins
from rowmill.files.yaml_spans import Entry, Span, column_at

_DIRECTLY_ABOVE = re.compile(r"(?m)(^ *#.*\n)*\Z")


def last_line_end(span: Span, entry: Entry) -> int:
    """The comments below an entry are its own as long as they are indented further."""
    found = re.compile(rf".*\n( {{{span.column + 1},}}#.*\n)*").match(span.text, entry.end)
    return found.end() if found else len(span.text)


def in_lines(span: Span, start: int, origins: Origins, bodies: Sequence[str]) -> str:
    """The text from `start` to the end of the last entry. Each body ends with its line.

    A comment directly above an entry moves with it, and goes with it unless that is a key on one
    line. A comment with a blank line below is never removed.
    """
    ends = [start, *(last_line_end(span, entry) for entry in span.entries)]
    aboves = [
        span.text[end : entry.start - span.column]
        for end, entry in zip(ends, span.entries, strict=False)
    ]
    gaps = [_DIRECTLY_ABOVE.sub("", above) for above in aboves]
    usual = _commonest([_blank_lines(gap) for gap in gaps[1:]], "")
    left, staying = "", set(origins)
    for was, entry in enumerate(span.entries):
        if was in staying:
            aboves[was], left = (left + aboves[was].lstrip("\n") if left else aboves[was]), ""
        else:
            is_option = entry.key and "\n" not in span.text[entry.start : entry.end]
            remains = aboves[was] if is_option else gaps[was]
            left += remains if "#" in remains else ""
    parts = []
    for n, (origin, body) in enumerate(zip(origins, bodies, strict=True)):
        above = usual if origin is None else aboves[origin]
        if n == 0 or origin == 0:
            above = (usual if n else _blank_lines(gaps[0])) + above[len(_blank_lines(above)) :]
        parts += [above, " " * span.column, body]
    return "".join(parts) + left


def in_brackets(span: Span, origins: Origins, bodies: Sequence[str]) -> str:
    """The whole text of the span. A comment at the end of a line moves with the entry before it."""
    edges = [span.opening + 1, *(e for each in span.entries for e in (each.start, each.end))]
    edges.append(span.end - 1)
    betweens = [span.text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    remarks, leads = zip(*map(_around_comma, betweens), strict=True)
    count = len(span.entries)
    next_line = "\n" + " " * column_at(span.text, span.entries[0].start)
    bare = [lead[max(lead.rfind("\n"), 0) :] for lead in leads]
    usual = _commonest(bare[1:count], bare[0] if "\n" in bare[0] else " ")

    def between(before: int | None, after: int | None) -> str:
        if before is not None and after == before + 1:
            return betweens[before + 1]
        if after == count:
            comma, lead = "," if re.match(r"\s*,", betweens[count]) else "", leads[count]
        else:
            comma, lead = "" if before == -1 else ",", bare[0] if before == -1 else usual
            lead = leads[after] if after is not None and "#" in leads[after] else lead
        remark = "" if before is None else remarks[before + 1]
        return comma + remark + (next_line if remark and "\n" not in lead else lead)

    joints = [between(*pair) for pair in pairwise([-1, *origins, count])]
    inner = "".join(joint + body for joint, body in zip(joints, [*bodies, ""], strict=True))
    return span.text[span.start : span.opening + 1] + inner + span.text[span.end - 1]


def realigned(text: str, start: int, end: int, line: str) -> str:
    """`line` replaces text[start:end]. It gets the rest of the old line, with its comment.

    The comment stays in its column if it seems to have been put there.
    """
    rest = text[end : text.index("\n", end)]
    comment = rest.lstrip(" ")
    column = column_at(text, end) + len(rest) - len(comment)
    if not comment.startswith("#") or "\n" in line + text[start:end]:
        return line + rest
    neighbours = (
        text[: text.rfind("\n", 0, start) + 1].splitlines()[-1:]
        + text[end + len(rest) + 1 :].split("\n", 1)[:1]
    )
    if rest.startswith("   ") or any(near.startswith(" #", column - 1) for near in neighbours):
        return (line + " ").ljust(column - column_at(text, start)) + comment
    return line + rest


def _around_comma(between: str) -> tuple[str, str]:
    """The comment that ends the line before, and the space and comments that lead to the next."""
    line, newline, rest = re.sub(r"\A\s*,", "", between).partition("\n")
    return (line if "#" in line else "", newline + rest) if newline else ("", line)


def _blank_lines(text: str) -> str:
    return text[: text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1]


def _commonest(texts: Sequence[str], otherwise: str) -> str:
    return Counter(texts).most_common(1)[0][0] if texts else otherwise
