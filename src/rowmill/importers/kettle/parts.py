"""What a step and a job entry have in common while they are translated."""

import re
from dataclasses import dataclass

from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.marks import marked_names


@dataclass
class Part:
    name: str
    settings: Settings
    file: SourceFile

    def option(self, path: str, default: str = "") -> str:
        """A setting in which Kettle fills in variables, for an option."""
        return self.file.variables.option(self.settings.text(path, default))

    def count(self, path: str, default: int) -> int | str:
        """As `option`, for a whole number."""
        text = self.option(path)
        if marked_names(text):
            return text
        return int(text) if re.fullmatch(r"\s*[-+]?\d{1,18}\s*", text) else default
