"""A Kettle job as a rowmill job: a translator for each of its entries, and links for its hops."""

from contextlib import nullcontext
from typing import Any

from rowmill.files.entries import remarks
from rowmill.files.task_entries import alone
from rowmill.files.yaml_writing import Block
from rowmill.importers.drafting import Work
from rowmill.importers.kettle import entries
from rowmill.importers.kettle.entries.draft import READ_ROWS, RESULT_ROWS, EntryDraft
from rowmill.importers.kettle.job_hops import Station, reached, stations
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Missing, Untranslatable
from rowmill.jobs.job import PARALLEL
from rowmill.model.errors import CheckError

_OF_EVERY_ENTRY = (
    *("name", "type", "description", "attributes", "attributes_kjc", "attributes_hac"),
    *("parallel", "draw", "nr", "xloc", "yloc"),
)
_NO_START = "the job has no start entry"


def translate(file: SourceFile) -> None:
    _Job(file).translate()


class _Job:
    def __init__(self, file: SourceFile) -> None:
        self.file, self.stations = file, stations(file)
        self.live = reached([each for each in self.stations if each.is_start][:1])
        self.drafts: dict[Station, EntryDraft] = {}
        self.after_error = self.live[1:]
        self.branches = any(
            len(each.if_true) > 1
            or len(each.if_false) > 1
            or each.repeats
            or (each.type == "ABORT" and each.following)
            for each in self.live
        )

    def translate(self) -> None:
        self._draft_all()  # This finds the job's variables, which some entries must know.
        self.file.result.gaps.clear()
        self.after_error = self._after_error()
        self._draft_all()
        self._provide_rows()
        listed = [] if self.live else [self._no_start()]
        for station, draft in self.drafts.items():
            for task in self._tasks(station, draft):
                self.file.result.lines["job", len(listed)] = station.settings.line
                listed.append(task)
        self.file.finish(**self._settings(), job=_without_implied_links(listed))

    def _draft_all(self) -> None:
        for station in reached([*self.live, *self.stations]):
            is_live, used = station in self.live, dict(self.file.variables.used)
            with nullcontext() if is_live else self.file.without_effects():
                self.drafts[station] = self._drafted(station)
            if not is_live:  # Its options are never filled in.
                self.file.variables.used = used

    def _drafted(self, station: Station) -> EntryDraft:
        settings, follows_error = station.settings, station in self.after_error
        draft = EntryDraft(station.name, settings, self.file, follows_error, self.branches)
        try:
            if not (translator := entries.translators().get(station.type)):
                raise Untranslatable("this type of entry is not supported")
            translator.translate(draft)
            settings.ignore(*_OF_EVERY_ENTRY)
            if unread := list(dict.fromkeys(settings.unread())):
                raise Untranslatable(f"the setting {', '.join(unread)} is not supported")
        except CheckError as error:
            self._gap(draft, error)
        if station.stays_false:
            draft.tasks.clear()
            draft.holds("false")
        if not draft.tasks or (station.repeats and settings.flag("parallel")):
            draft.add("pass", {})
        return draft

    def _gap(self, draft: EntryDraft, error: CheckError) -> None:
        kind = draft.settings.text("type")
        settings = {k: v for k, v in draft.settings.plain().items() if k not in _OF_EVERY_ENTRY}
        draft.tasks.clear()
        draft.add("gap", {"reason": error.cause, "type": kind, "settings": settings})
        summary = error.kind if isinstance(error, Untranslatable) else error.cause
        self.file.result.gaps.append(Missing(draft.name, kind, error.cause, summary))
        self.file.result.children.pop(draft.name, None)

    def _no_start(self) -> Block:
        self.file.result.gaps.append(Missing("start", "SPECIAL", _NO_START, _NO_START))
        return Block(name="(start)", gap=_NO_START, then=[])

    def _after_error(self) -> list[Station]:
        failing = [each for each in self.live if self.drafts[each].can_fail]
        handlers = [handler for each in failing for handler in each.if_false]
        return reached(handlers, lambda each: each.following if _keeps_errors(each) else [])

    def _provide_rows(self) -> None:
        """A loop needs its table, even if no entry has left rows."""
        drafts = self.drafts
        rowless = reached(
            self.live[:1], lambda s: s.if_false if drafts[s].leaves_rows else s.following
        )
        loops = (task.beside.get("for_each_row") for each in rowless for task in drafts[each].tasks)
        if RESULT_ROWS in loops:
            drafts[self.live[0]].flow(READ_ROWS, ("write_memory", {"table": RESULT_ROWS}))

    def _tasks(self, station: Station, draft: EntryDraft) -> list[Block]:
        names, settings = _names(draft), station.settings
        then = [*([name] for name in names[1:]), [each.name for each in station.if_true]]
        then[0] += names[:1] * station.repeats
        otherwise = [each.name for each in station.if_false]
        tasks = []
        for name, work, following in zip(names, draft.tasks, then, strict=True):
            forks = len(otherwise) > 1 or (len(following) > 1 and name == names[-1])
            beside = {
                "enabled": None if station in self.live else False,
                "recovers": (self._recovers(station) and name == names[0]) or None,
                "then": following,
                "otherwise": otherwise or None,
                "together": (settings.flag("parallel") and forks) or None,
            }
            given = {key: value for key, value in beside.items() if value is not None}
            tasks.append(Block(name=name, **work.entry() | given))
        place = settings.number("xloc", 0), settings.number("yloc", 0)
        tasks[0].update(remarks(_note(station), place))
        return tasks

    def _recovers(self, station: Station) -> bool:
        return station in self.after_error and not _keeps_errors(station)

    def _settings(self) -> dict[str, Any]:
        tasks = [task for each in self.live for task in self.drafts[each].tasks]
        kinds = {task.kind for task in tasks}
        forks = [each for each in self.live if each.settings.flag("parallel")]
        width = 1 + sum(max(len(each.if_true), len(each.if_false), 1) - 1 for each in forks)
        defaults = [default for default, _ in self.file.variables.declared.values()]
        is_open = "read_variables" in kinds or self.file.variables.is_open
        return {
            "parallel": width > PARALLEL and width,
            "inherit": any(map(_may_use_any_variable, tasks)),
            "expand": bool(is_open or self.file.sets or any(map(has_variables, defaults))),
        }


def _may_use_any_variable(task: Work) -> bool:
    is_pasted = task.kind == "sql" and isinstance(task.content.get("file"), dict)
    return is_pasted or task.kind in ("run", "read_variables", "shell")


def _keeps_errors(station: Station) -> bool:
    translator = entries.translators().get(station.type)
    return bool(translator and translator.keeps_errors)


def _names(draft: EntryDraft) -> list[str]:
    """The first task has the entry's name, and the others are named after it."""
    kinds = [task.kind for task in draft.tasks[1:]]
    numbers = [kinds[: n + 1].count(kind) for n, kind in enumerate(kinds)]
    labels = [kind if n == 1 else f"{kind} {n}" for kind, n in zip(kinds, numbers, strict=True)]
    return [draft.name, *(f"{draft.name} ({label})" for label in labels)]


def _note(station: Station) -> str | None:
    hops = [f"The hop to {name} is disabled." for name in station.disabled]
    return "\n".join([station.settings.text("description").strip(), *hops]).strip() or None


def _without_implied_links(tasks: list[Block]) -> list[Block]:
    """A plain chain has no links, unless it can end on what is false."""
    asks = any("if" in task or "when" in task for task in tasks)
    for task, below in zip(tasks, [*([each["name"]] for each in tasks[1:]), []], strict=True):
        if task["then"] == below and (below or not asks):
            del task["then"]
        task.update({key: alone(task[key]) for key in ("then", "otherwise") if key in task})
    return tasks
