"""The files that are translated together, and what they share."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.importers.kettle import properties
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import marked_names
from rowmill.model import templates


@dataclass
class Library:
    output: Callable[[Path], Path] | None = None
    """Where the YAML for a file goes. None if the files are run as they are."""
    defined: Collection[str] = ()
    """The connections that the project has, which a file that is run as it is prefers."""
    roots: Collection[Path] = ()
    """Folders that stand for a repository."""
    files: dict[Path, SourceFile] = field(default_factory=dict)
    connections: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    """The variables that those connections use, with their values."""

    def translate(self, path: Path) -> SourceFile:
        """A file that runs itself is given before it is finished."""
        from rowmill.importers.kettle import job, transformation

        if (key := path.resolve()) not in self.files:
            file = self.files[key] = SourceFile(path, self)
            (job if file.is_job else transformation).translate(file)
        return self.files[key]

    def link(self, parent: SourceFile, child: SourceFile) -> str:
        """How one file names another."""
        place = self.output or Path.resolve
        return Path(os.path.relpath(place(child.path), place(parent.path).parent)).as_posix()

    def properties(self, path: Path) -> dict[str, str]:
        return properties.around(path)

    def connect(self, file: SourceFile, name: str, definition: Mapping[str, Any]) -> Any:
        if not self.output:
            return name if name in self.defined or not definition else dict(definition)
        found, number = name, 1
        while definition and self.connections.get(found) not in (None, {}, definition):
            number += 1
            found = f"{name}_{number}"
        self.connections[found] = definition or self.connections.get(found, {})
        pending = [
            each for text in templates.texts(dict(definition)) for each in marked_names(text)
        ]
        for variable in pending:
            if variable not in self.params and not variable.startswith(templates.ENVIRONMENT):
                self.params[variable] = file.variables.default(variable)
                pending += marked_names(self.params[variable])
        return found
