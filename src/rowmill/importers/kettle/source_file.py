"""One file while it is translated."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rowmill.files.entries import marker
from rowmill.files.yaml_text import FORMAT_VERSION
from rowmill.importers.kettle import JOB_SUFFIXES
from rowmill.importers.kettle.fields import Fields, Stream
from rowmill.importers.kettle.result_rows import ResultRows
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.variables import Variables, has_variables, names_in
from rowmill.importers.library import read_xml
from rowmill.importers.marks import environment_name
from rowmill.importers.translated import Translated
from rowmill.model import templates
from rowmill.model.errors import CheckError
from rowmill.model.params import NAME

if TYPE_CHECKING:
    from rowmill.importers.kettle.library import Library

PARENT, GRANDPARENT, ROOT = 1, 2, 1000
"""How many jobs, from the one that runs a flow outwards, get a variable that it sets."""
_ROOTS = {".ktr": "transformation", ".kjb": "job", ".hpl": "pipeline", ".hwf": "workflow"}


@dataclass
class SourceFile:
    path: Path
    library: "Library"
    sets: dict[str, int] = field(default_factory=dict)
    """The variables that it sets for the jobs around it, and for how many of those."""
    outputs: dict[str, Stream] = field(default_factory=dict)
    """The streams that it gives as a mapping, by the names of its output steps."""
    received: Fields | None = None
    """The fields that one caller gives it, as a mapping or in the result rows."""
    result_rows: ResultRows = field(default_factory=ResultRows)

    def __post_init__(self) -> None:
        self.root, self.result = Settings(read_xml(self.path)), Translated(self.path)
        if self.root.element.tag != (wanted := _ROOTS[self.path.suffix.lower()]):
            raise CheckError(
                f"{self.path} is no {wanted}: it starts with <{self.root.element.tag}>"
            )
        self.is_hop = wanted in ("pipeline", "workflow")
        self.is_job = self.path.suffix.lower() in JOB_SUFFIXES
        self.name = self.root.text("info/name|name", self.path.stem)
        self.variables = self._variables()
        for each in self.root.each("info/parameters/parameter|parameters/parameter"):
            if re.fullmatch(NAME, name := each.text("name").strip()):  # To use another is a gap.
                self.variables.declared[name] = each.text("default_value"), each.text("description")

    def _variables(self) -> Variables:
        own, folder = "job_folder" if self.is_job else "flow_folder", self.path.resolve().parent
        aliases = {
            "Internal.Entry.Current.Directory": own,
            "Internal.Entry.Current.Folder": own,
            "Internal.Transformation.Filename.Directory": own,
            "Internal.Pipeline.Filename.Directory": own,
            "Internal.Job.Filename.Directory": "job_folder",
            "Internal.Workflow.Filename.Folder": "job_folder",
        }
        nouns = ("Job", "Workflow") if self.is_job else ("Transformation", "Pipeline")
        fixed = {f"Internal.{noun}.Name": self.name for noun in nouns}
        fixed |= {f"Internal.{noun}.Filename.Name": self.path.name for noun in nouns}
        fixed |= {f"Internal.{noun}.CopyNr": "0" for noun in ("Step", "Transform")}
        folders = {"job_folder": str(folder), own: str(folder)}
        known = folders | self.library.properties(self.path)
        return Variables(known, aliases, fixed)

    @property
    def keeps_empty_text(self) -> bool:
        """Whether an empty string differs from null."""
        return self.switch("EMPTY_STRING_DIFFERS_FROM_NULL").upper() == "Y"

    @property
    def tool(self) -> str:
        return "HOP" if self.is_hop else "KETTLE"

    def switch(self, name: str, default: str = "") -> str:
        """One of the tool's own properties, by its name without the tool's."""
        return self.variables.known.get(f"{self.tool}_{name}", default)

    def has_step(self, name: str) -> bool:
        return any(each.text("name") == name for each in self.root.each("step|transform"))

    def password(self, label: str, stored: str) -> str | None:
        """For an option: the environment variable to use in place of what the file stores."""
        if stored.strip() in ("", "Encrypted"):
            return None
        self.variables.passwords.update(names_in(stored))
        named = re.fullmatch(r"\W+(\w[\w. -]*)\W+", stored) if has_variables(stored) else None
        name = environment_name(named[1] if named else f"{label}_password")
        return marker(templates.ENVIRONMENT + name)

    @contextmanager
    def without_effects(self) -> Iterator[None]:
        """For a step that never runs, and so has no gap, sets no variable and runs no file."""
        before = list(self.result.gaps), dict(self.result.children), dict(self.sets)
        yield
        self.result.gaps, self.result.children, self.sets = before

    def finish(self, **body: Any) -> None:
        notes = [each.text("note").strip() for each in self.root.each("notepads/notepad")]
        about = self.root.text("info/description|description").strip()
        more = self.root.text("info/extended_description|extended_description").strip()
        text = "\n\n".join(filter(None, [about, more, *notes]))
        description = "\n".join(line.rstrip().expandtabs(4) for line in text.splitlines())
        if self.is_hop and not self.library.output:
            self.variables.use("PROJECT_HOME")  # Whoever runs a Hop file sets it, used or not.
        head = {"description": description, "params": self.variables.params()}
        content = {"rowmill": FORMAT_VERSION, **head, **body}
        self.result.content.update({key: value for key, value in content.items() if value})
