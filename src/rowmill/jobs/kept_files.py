"""The flows and jobs that a run has loaded, which a loop would otherwise read in every turn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class KeptFiles:
    load: Callable[[Path], Any]
    _kept: dict[Path, tuple[bytes, Any]] = field(default_factory=dict)

    def __call__(self, path: Path) -> Any:
        if path.suffix.lower() == ".py" or not path.is_file():
            return self.load(path)
        content = path.read_bytes()  # A task may rewrite a file within one tick of its clock.
        if (kept := self._kept.get(path)) is None or kept[0] != content:
            kept = self._kept[path] = content, self.load(path)
        return kept[1]
