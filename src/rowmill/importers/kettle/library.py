"""The files that are translated together, and what they share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.importers.kettle import properties
from rowmill.importers.kettle.fields import Fields
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.library import Shared


@dataclass
class Library(Shared):
    files: dict[Path, SourceFile] = field(default_factory=dict)

    def translate(self, path: Path) -> SourceFile:
        """A file that runs itself is given before it is finished."""
        from rowmill.importers.kettle import job, transformation

        if (key := path.resolve()) not in self.files:
            file = self.files[key] = SourceFile(path, self)
            try:
                (job if file.is_job else transformation).translate(file)
            except Exception:
                del self.files[key]
                raise
        return self.files[key]

    def given(self, mapping: SourceFile, fields: Fields) -> SourceFile:
        """A transformation as it would be if it were only ever called with these fields."""
        from rowmill.importers.kettle import transformation

        transformation.translate(file := SourceFile(mapping.path, self, received=fields))
        return file

    def properties(self, path: Path) -> dict[str, str]:
        return properties.around(path)

    def shared_values(self) -> dict[str, Any]:
        """For the project file: what kettle.properties gives, where all the files agree on it."""
        defaults: dict[str, set[str]] = {}
        given = set()
        for file in self.files.values():
            given |= self.properties(file.path).keys() - file.variables.declared.keys()
            for name, param in file.result.content.get("params", {}).items():
                defaults.setdefault(name, set()).add(param["default"])
        agreed = {n: min(each) for n, each in defaults.items() if n in given and len(each) == 1}
        return {name: value for name, value in agreed.items() if "${" not in value}
