"""The paths, masks and dated names of the entries that work on files."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.files.entries import marker
from rowmill.importers.kettle.clock import local
from rowmill.importers.kettle.entries.draft import RESULT_ROWS, EntryDraft
from rowmill.importers.kettle.file_names import file_name, name_pattern
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.locations import without_file_scheme

ANY_NAME = ".*"
_WIDER_IN_PYTHON = re.compile(r"\\[bdswBDSW]|\(\?i|\0")


def path_of(entry: EntryDraft, text: str) -> str:
    if not text.strip():
        raise Untranslatable("it names no file")
    return file_name(entry.file, text)


def script_in(entry: EntryDraft, name: str) -> str:
    """The text of a file that a run will read, if it can be found already."""
    path = Path(without_file_scheme(entry.file.variables.presumed(name)))
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open(errors="replace") as file:
                return file.read(10_000_000)
    return ""


def take_properties(entry: EntryDraft) -> None:
    """For a file that only a run can find. No password is taken, as each would have to be set."""
    variables = entry.file.variables
    for name, value in variables.known.items():
        if not entry.file.variables.is_stored_secret(name, value):
            with suppress(Untranslatable):
                variables.use(name)


def is_exact(*paths: str) -> bool:
    """Whether rowmill could see a wildcard or a home folder in these, which Kettle never does."""
    return any(re.search(r"[*?[\0]|^~", path) for path in paths)


def may_be_blank(option: str) -> bool:
    """Whether it is nothing but variables."""
    return bool(re.fullmatch(r"(\s*\0[^\0]+\0\s*)+", option))


def require_no_errors(entry: EntryDraft, *limits: str) -> None:
    entry.settings.ignore(*limits)
    entry.settings.choice("success_condition", {"success_if_no_errors": 0}, "success_if_no_errors")


def date_mask(entry: EntryDraft, day: str, time: str) -> str:
    """For what the entry adds to a name, by these two flags or by a mask of its own."""
    settings = entry.settings
    own = settings.text("date_time_format")
    usual = "_yyyyMMdd" * settings.flag(day) + "_HHmmssSSS" * settings.flag(time)
    return own if settings.flag("SpecifyFormat") and own else usual


@dataclass
class FileWork:
    """One task on files, with the variables that only it has."""

    entry: EntryDraft
    per_row: bool = False
    let: dict[str, str] = field(default_factory=dict)

    def own(self, name: str, expression: str) -> str:
        """For an option."""
        self.let[f"this_{name}"] = expression
        return marker(f"this_{name}")

    def column(self, name: str, number: int) -> str:
        return self.own(name, self.entry.field_text(f"column_{number}"))

    def pattern(self, mask: str) -> str:
        """An empty mask takes all files, and so does a variable that is empty."""
        pattern = name_pattern(self.entry.file, mask) or ANY_NAME
        if may_be_blank(pattern):
            given = self.entry.file.variables.sql(mask)
            pattern = self.own("mask", f"coalesce(nullif({given}, ''), '{ANY_NAME}')")
        return _as_in_java(pattern)

    def pattern_in(self, number: int) -> str:
        """A null mask takes all files, but rows with no such field must not."""
        column, lacking = f"column_{number}", f"field {number} of the result rows is no mask"
        mask = f"coalesce(nullif({column}::text, ''), '{ANY_NAME}')"
        checked = f"if(typeof({column}) = 'VARCHAR', {mask}, error('{lacking}'))"
        return _as_in_java(self.own("mask", checked))

    def exclusion(self, mask: str) -> str | None:
        pattern = name_pattern(self.entry.file, mask)
        return pattern and _as_in_java(pattern)

    def now(self, name: str, mask: str) -> str:
        """For an option: the local time, or nothing if there is no mask."""
        if not mask:
            return ""
        now = local(self.entry.file, "now()")
        return self.own(name, f"java_format({now}, {sql.literal(mask)})")

    @property
    def beside(self) -> dict[str, Any]:
        if self.per_row:
            return {"for_each_row": RESULT_ROWS, "let": self.let}
        return {"let": self.let} if self.let else {}

    def add(self, kind: str, options: dict[str, Any], **beside: Any) -> None:
        paths = [options.get(name) for name in ("path", "source", "target", "move_to")]
        is_plain = not is_exact(*filter(None, paths))
        self.entry.add(kind, {**options, "exact": not is_plain}, **self.beside, **beside)


def _as_in_java(pattern: str) -> str:
    """There, classes such as `\\w` hold only ASCII."""
    return f"(?a){pattern}" if _WIDER_IN_PYTHON.search(pattern) else pattern
