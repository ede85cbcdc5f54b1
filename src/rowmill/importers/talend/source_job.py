"""One job while it is translated."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rowmill.importers.java.values import Kind, Value
from rowmill.importers.talend.contexts import Contexts
from rowmill.importers.talend.items import read_process
from rowmill.importers.talend.repository import item_at
from rowmill.importers.talend.variables import CONTEXT, Learned, Variables, reference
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

    def __post_init__(self) -> None:
        self.process, self.result = read_process(self.path), Translated(self.path)
        self.contexts = Contexts(self.process.root)
        self.item = item_at(self.path)
        self.name, self.repository = self.item.name, self.library.repository(self.item)
        self.constants = {"jobName": self.name, "jobVersion": self.item.version}
        if (project := self.repository.project) is not None:
            self.constants["projectName"] = project.get("technicalLabel", "")
        self.start_pass(None)

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.process)

    def start_pass(self, known: Learned | None) -> None:
        self.variables = Variables(self.contexts.names, known)
        for each in (self.result.gaps, self.result.children, self.functions, self.contexts.used):
            each.clear()

    def context(self, name: str) -> Value:
        if not (variable := self.contexts.variables.get(name)):
            raise Untranslatable(f"the context has no {name}", "its Java names a missing variable")
        self.contexts.used.add(name)
        changes = self.variables.known.of(CONTEXT + name)
        never_null = variable.type.kind is Kind.STRING and all(e.never_null for e in changes)
        return reference(self.contexts.names[name], variable.type, never_null=never_null)

    def note_gap(self, name: str, kind: str, error: CheckError) -> None:
        summary = error.kind if isinstance(error, Untranslatable) else error.cause
        self.variables.learning.gaps.add(name)
        self.result.children.pop(name, None)
        if (gap := Missing(name, kind, error.cause, summary)) not in self.result.gaps:
            self.result.gaps.append(gap)
