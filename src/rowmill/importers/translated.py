"""What becomes of one file of another tool."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.files.yaml_text import Document, Route
from rowmill.model.errors import CheckError


class Untranslatable(CheckError):
    """Raised for a step that cannot be translated exactly, which then becomes a gap."""

    def __init__(self, cause: str, kind: str | None = None) -> None:
        """`kind` is the cause without its particulars, by which a summary counts gaps."""
        super().__init__(cause)
        self.kind = kind or cause


@dataclass(frozen=True)
class Missing:
    """A gap, as the report tells of it."""

    step: str
    type: str
    reason: str
    kind: str


@dataclass
class Translated:
    source: Path
    content: dict[str, Any] = field(default_factory=dict)
    """What its YAML file holds."""
    lines: dict[Route, int] = field(default_factory=dict)
    """The line of the source that each part of that comes from."""
    gaps: list[Missing] = field(default_factory=list)
    children: dict[str, "Translated"] = field(default_factory=dict)
    """The files that it runs, by the steps that run them."""

    @property
    def document(self) -> Document:
        return Document(self.source, self.content, dict(self.lines))

    def all_gaps(self, above: tuple[Path, ...] = ()) -> list[Missing]:
        """Its own, and one for each file that it runs and that is not whole."""
        above = (*above, self.source)
        inherited = [
            Missing(step, "", f"{child.source.name} has a gap", "a file that it runs has a gap")
            for step, child in self.children.items()
            if child.source not in above and child.all_gaps(above)
        ]
        return [*self.gaps, *inherited]
