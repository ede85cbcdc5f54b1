"""Entries that start, end, delay or comment on a job."""

from typing import get_args

from rowmill.files.entries import marker
from rowmill.importers.kettle.entries.draft import EntryDraft, translates
from rowmill.importers.translated import Untranslatable
from rowmill.jobs.waiting import Weekday

_SCHEDULE = ("intervalSeconds", "intervalMinutes", "interval", "hour", "minutes", "weekDay")
_SHOWN_LEVELS = ("error", "minimal", "basic")


@translates("SPECIAL")
def start(entry: EntryDraft) -> None:
    """`pass`, or `wait` for a schedule. One that repeats goes on with itself."""
    settings = entry.settings
    settings.ignore("start", "repeat", "DayOfMonth", *_SCHEDULE)
    schedule = settings.number("schedulerType", 0)
    if settings.flag("dummy") or not schedule:
        entry.add("pass", {})
    elif schedule == 1:
        minutes = settings.number("intervalMinutes|interval", 0)
        entry.add("wait", {"duration": f"{minutes * 60 + settings.number('intervalSeconds', 0)}s"})
    else:
        weekday = get_args(Weekday)[(settings.number("weekDay", 0) - 1) % 7]
        day = {3: weekday, 4: settings.number("DayOfMonth", 1)}.get(schedule)
        time = f"{settings.number('hour', 0):02}:{settings.number('minutes', 0):02}"
        entry.add("wait", {"until": time, "day": day})
    if settings.flag("doNotWaitOnFirstExecution") and schedule:
        raise Untranslatable("it does not wait the first time")


@translates("SUCCESS", "DUMMY")
def success(entry: EntryDraft) -> None:
    """`pass`, which makes up for an error before it."""
    entry.add("pass", {})
    entry.can_fail = False


@translates("ABORT", keeps_errors=True)
def abort(entry: EntryDraft) -> None:
    """`fail`."""
    entry.settings.ignore("always_log_rows", "loglevel")
    message = entry.option("message").strip() or "the job is aborted"
    entry.add("fail", {"message": message, "abort": entry.job_branches})


@translates("WRITE_TO_LOG", keeps_errors=True)
def write_to_log(entry: EntryDraft) -> None:
    """`log`, which is off at a level finer than Basic."""
    is_shown = entry.settings.text("loglevel", "Basic").lower() in _SHOWN_LEVELS
    message = _titled(entry.option("logsubject"), entry.option("logmessage"))
    entry.add("log", {"message": message}, enabled=None if is_shown else False)
    entry.can_fail = False


@translates("MSGBOX_INFO", keeps_errors=True)
def message_box(entry: EntryDraft) -> None:
    """`log`."""
    entry.add(
        "log", {"message": _titled(entry.option("titremessage"), entry.option("bodymessage"))}
    )
    entry.can_fail = False


def _titled(title: str, text: str) -> str:
    return ": ".join(filter(None, [title.strip(), text.replace("\r\n", "\n").strip()]))


@translates("DELAY")
def delay(entry: EntryDraft) -> None:
    """`wait`."""
    unit = entry.settings.choice("scaletime", {"0": "s", "1": "m", "2": "h"}, "0")
    amount, let = entry.count("maximumTimeout", 0), None
    if isinstance(amount, str):
        text = entry.file.variables.sql(entry.settings.text("maximumTimeout"))
        amount, let = marker("delay"), {"delay": f"coalesce(try_cast({text} AS bigint), 0)"}
    entry.add("wait", {"duration": f"{amount}{unit}"}, let=let)
    entry.can_fail = False
