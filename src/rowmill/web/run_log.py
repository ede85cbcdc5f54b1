"""The end of a run's log."""

import threading
from collections import deque
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from rowmill.jobs.records import now

MOST_LINES = 2000
LONGEST_LINE = 1000


@dataclass(frozen=True)
class Line:
    number: int
    time: datetime
    level: str
    """One of a feed's levels, or `output` for what the run printed."""
    source: str
    text: str


class Log:
    def __init__(self) -> None:
        self._lines: deque[Line] = deque(maxlen=MOST_LINES)
        self._count = 0
        self._using = threading.Lock()

    def add(self, level: str, source: str, text: str) -> None:
        texts, time = text.split("\n"), now()
        with self._using:
            self._count += max(len(texts) - MOST_LINES, 0)
            for each in texts[-MOST_LINES:]:
                self._count += 1
                shown = each if len(each) <= LONGEST_LINE else each[:LONGEST_LINE] + "…"
                self._lines.append(Line(self._count, time, level, source, shown.rstrip("\r")))

    def after(self, number: int) -> list[Line]:
        with self._using:
            dropped = self._count - len(self._lines)
            return list(islice(self._lines, max(number - dropped, 0), None))
