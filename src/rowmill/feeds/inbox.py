"""What becomes of each file in a watched folder: it is read, set aside, or a duplicate."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, count
from pathlib import Path

from rowmill.connectors.stores import failing
from rowmill.engine.failures import cause_of
from rowmill.feeds import ledger
from rowmill.feeds.file_reading import Arrival, FileReader
from rowmill.feeds.intake import Batch, Intake, Reading, Stretch, in_batches
from rowmill.feeds.ledger import UNREAD, Line, Outcome, tagged
from rowmill.feeds.listing import Found
from rowmill.feeds.store import sync
from rowmill.feeds.watching import Watch
from rowmill.model.errors import counted
from rowmill.model.memory import clock, microseconds

_MOST_FILES = 1000
"""How many are taken before the folder is listed again."""


class Inbox(Intake):
    def __init__(self, source: Watch, reading: Reading) -> None:
        self.source, self.reading, self.listing = source, reading, source.listing()
        self._at_start: set[Path] | None = None
        self._backlog = Counter[str]()
        self._is_expecting = True

    @property
    def is_expecting(self) -> bool:
        return self._is_expecting

    def backlog(self) -> Mapping[str, int]:
        return self._backlog

    def needs(self, line: Line) -> bool:
        is_recent = line.arrived > clock() - microseconds(self.source.repeats)
        return is_recent or (self.source.folder / line.name).exists()

    def batches(self) -> Iterator[Batch]:
        files = [file for file in self._listed() if not self._is_done(file)]
        ready = self.listing.complete(files, float(self.source.settle))
        self._backlog.clear()
        self._backlog.update(group for file in files for group in self._own_readers(file))
        self._is_expecting = bool(ready if self.source.marker else files)
        if self.reading.once and files and not self.is_expecting:
            waiting = f"{counted(len(files), 'file')} left, with no {self.source.marker}"
            self.reading.run.log("warning", self.reading.step, waiting)
        arrivals = [self._arrival(file) for file in ready[:_MOST_FILES]]
        arrivals.sort(key=lambda each: not each.is_begun)
        return in_batches(FileReader(self.reading).read(arrivals), self.reading.run.batch_rows)

    def _listed(self) -> list[Found]:
        try:
            files = [file for file in self.listing.files() if self._own_readers(file)]
        except OSError as error:
            if self.reading.once:
                raise
            self.reading.outage(cause_of(error))
            return []
        self.reading.outage(None)
        if self.reading.once:
            paths = {file.path for file in files}
            self._at_start = paths if self._at_start is None else self._at_start & paths
        return [file for file in files if self._at_start is None or file.path in self._at_start]

    def _readers(self, file: Found) -> list[str]:
        """The first group accounts for a file that is none's."""
        grouping = self.reading.grouping
        return grouping.readers(file.name) or grouping.names[:1]

    def _own_readers(self, file: Found) -> list[str]:
        return [group for group in self._readers(file) if group in self.reading.served]

    def _outcome(self, file: Found, group: str) -> str | None:
        line = ledger.latest(self.reading.state.store(group), file.name)
        is_this = line and (line.size, line.modified, line.changed) == file.stamps
        return line.outcome if line and is_this else None

    def _is_done(self, file: Found) -> bool:
        if done := all(self._outcome(file, group) for group in self._own_readers(file)):
            self._put_away(file)
        return done

    def _arrival(self, file: Found) -> Arrival:
        lines, verdicts = {}, []
        for group in self._own_readers(file):
            if self._outcome(file, group):
                continue
            line, outcome, note = self._judged(file, group)
            line.size, line.modified, line.changed = file.stamps
            line.inode, line.sample = file.inode, file.sample(file.size)
            if outcome:
                verdicts.append(Stretch(file.shown, {group: line}, outcome=outcome, note=note))
            else:
                lines[group] = line
        return Arrival(file, lines, verdicts, partial(self._finished, file))

    def _judged(self, file: Found, group: str) -> tuple[Line, Outcome | None, str | None]:
        store = self.reading.state.store(group)
        last = ledger.latest(store, file.name)
        line = last.following() if last else Line(file.name)
        if not self.reading.grouping.readers(file.name):
            return line, Outcome.FAILED, "its name matches no group"
        is_begun = last is not None and last.outcome is None
        if last and is_begun and (last.size, last.modified) == (file.size, file.modified):
            return last, None, None
        if file.name in store.orders("force"):
            return line, None, None
        if last and (is_begun or _has_grown(file, last)):
            cause = f"it changed after it had been read up to line {last.position}"
            return last if is_begun else line, Outcome.FAILED, cause
        since = clock() - microseconds(self.source.repeats)
        alike = "name = ? AND position > ? AND (arrived > ? OR (size = ? AND modified = ?))"
        if ledger.lines(store, alike, file.name, UNREAD, since, file.size, file.modified):
            return line, Outcome.DUPLICATE, "a file of this name was read before"
        return line, None, None

    def _finished(self, file: Found) -> None:
        self._backlog.subtract(self._own_readers(file))
        self._put_away(file)

    def _put_away(self, file: Found) -> None:
        """Once every group is done with it, be that here or in another process."""
        outcomes = [self._outcome(file, group) for group in self._readers(file)]
        if not all(outcomes) or not file.is_as_it_was():
            return
        folder = next(to for name, to in self.source.destinations.items() if name in outcomes)
        names = chain([file.path.name], (tagged(file.path.name, n) for n in count(2)))
        target = next(folder / name for name in names if not (folder / name).exists())
        with failing("move", file.path), suppress(FileNotFoundError):
            # A marker that outlived its file would vouch for the next of that name.
            for marker in self.listing.markers(file):
                marker.unlink(missing_ok=True)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.move(file.path, target, _copy_to_disk)
        if self._at_start:
            self._at_start.discard(file.path)


def _has_grown(file: Found, last: Line) -> bool:
    """Whether this is the very file that was read, written to since."""
    is_same = last.position > UNREAD and last.inode == file.inode and file.size > (last.size or 0)
    return is_same and last.sample == file.sample(last.size or 0)


def _copy_to_disk(source: str, target: str) -> None:
    """For a move to another disk, which deletes the source next."""
    sync(Path(shutil.copy2(source, target)))
