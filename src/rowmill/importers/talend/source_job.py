"""One job while it is translated."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rowmill.importers.drafting import Work
from rowmill.importers.java.python.module import Module
from rowmill.importers.java.values import STRING, Kind, Value
from rowmill.importers.talend import implicit_load
from rowmill.importers.talend.contexts import CONTEXT_NAME, Contexts
from rowmill.importers.talend.items import read_process
from rowmill.importers.talend.repository import item_at
from rowmill.importers.talend.variables import CONTEXT, Learned, PassedOn, Variables, reference
from rowmill.importers.talend.wiring import Wiring
from rowmill.importers.translated import Missing, Translated, Untranslatable
from rowmill.model.errors import CheckError

if TYPE_CHECKING:
    from rowmill.importers.talend.library import Library


@dataclass
class SourceJob:
    path: Path
    library: "Library"
    functions: dict[str, str] = field(default_factory=dict)
    """The Python functions that its expressions call, as under `functions` in YAML."""
    at_end: dict[str, Work] = field(default_factory=dict)
    """Tasks for when all else has ended, by their names."""
    refusals: dict[str, CheckError] = field(default_factory=dict)
    """Why each node is a gap in this pass."""
    lasting_gaps: dict[str, CheckError] = field(default_factory=dict)
    """Those that stay so, since passes would otherwise take turns for ever."""

    def __post_init__(self) -> None:
        self.process, self.result = read_process(self.path), Translated(self.path)
        self.contexts = Contexts(self.process.root)
        self.item = item_at(self.path)
        self.name, self.repository = self.item.name, self.library.repository(self.item)
        implicit_load.add_to(self.process, self.repository.project)
        self.constants = {"jobName": self.name, "jobVersion": self.item.version}
        if (project := self.repository.project) is not None:
            self.constants["projectName"] = project.get("technicalLabel", "")
        self.start_pass(None)

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.process)

    @property
    def passed_on(self) -> list[str]:
        """The variables that it lacks, and that the children which get its whole context have."""
        return sorted(e.name for e in self.variables.known.notes if isinstance(e, PassedOn))

    @property
    def keeps_logs(self) -> bool:
        flag = self.process.settings.flag
        catches = any(flag(f"ON_{each}CATCHER_FLAG") for each in ("STAT", "LOG", "METER"))
        return catches and (flag("ON_FILES_FLAG") or flag("ON_DATABASE_FLAG"))

    @property
    def inherits(self) -> bool:
        return bool(self.passed_on) and self.repository.is_child(self.item)

    def start_pass(self, known: Learned | None) -> None:
        self.variables = Variables({CONTEXT_NAME: CONTEXT_NAME} | self.contexts.names, known)
        self.refusals.clear()
        self.python = Module(f"The Java of the Talend job {self.name}.")
        for each in (self.result.gaps, self.result.children, self.functions, self.contexts.used):
            each.clear()

    def python_path(self) -> Path:
        """Beside its YAML."""
        files, output = self.library.python, self.library.output
        own = output(self.path) if output and files.out else files.folder / self.path.name
        return files.path(self.path.resolve(), own.with_name(f"{own.stem}_java.py"))

    def python_reference(self, function: str, file: Path | None = None) -> str:
        own = self.python_path()
        return self.library.python.reference(file or own, function, own)

    def context(self, name: str) -> Value:
        if not (variable := self.contexts.variables.get(name)):
            raise Untranslatable(f"the context has no {name}", "its Java names a missing variable")
        self.contexts.used.add(name)
        self.variables.learning.read.add(CONTEXT + name)
        changes = self.variables.known.of(CONTEXT + name)
        never_null = variable.type.kind is Kind.STRING and all(e.never_null for e in changes)
        never_null = never_null and self._starts_with_values
        return reference(self.contexts.names[name], variable.type, never_null=never_null)

    def context_name(self) -> Value:
        self.contexts.used.add(CONTEXT_NAME)
        return reference(CONTEXT_NAME, STRING, never_null=True)

    @cached_property
    def _starts_with_values(self) -> bool:
        """A parent may pass a null."""
        contexts, asked = self.contexts, self.library.context
        is_known = contexts.is_whole and (asked is None or asked in contexts.all)
        return is_known and not self.repository.is_child(self.item)

    def note_gap(self, name: str, kind: str, error: CheckError) -> None:
        summary = error.kind if isinstance(error, Untranslatable) else error.cause
        self.variables.learning.gaps.add(name)
        self.refusals[name] = error
        self.result.children.pop(name, None)
        if (gap := Missing(name, kind, error.cause, summary)) not in self.result.gaps:
            self.result.gaps.append(gap)
