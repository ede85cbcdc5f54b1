"""What the files that are translated together share, whichever tool made them."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.model.errors import CheckError


def read_xml(path: Path) -> Any:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(path.read_bytes(), parser)
    except OSError as error:
        raise CheckError(f"{path}: {error.strerror}") from None
    except etree.XMLSyntaxError as error:
        raise CheckError(f"{path} is not well-formed XML: {error.msg}") from None


@dataclass
class Shared:
    output: Callable[[Path], Path] | None = None
    """Where the YAML for a file goes. None if the files are run as they are."""
    defined: Collection[str] = ()
    """The connections that the project has, which a file that is run as it is prefers."""
    roots: Collection[Path] = ()
    """Folders that stand for a repository."""
    connections: dict[str, Mapping[str, Any]] = field(default_factory=dict)

    def link(self, parent: Path, child: Path) -> str:
        """How one file names another."""
        place = self.output or Path.resolve
        return Path(os.path.relpath(place(child), place(parent).parent)).as_posix()

    def connect(self, name: str, definition: Mapping[str, Any]) -> Any:
        """For a `connection` option. The definition is as in rowmill.yaml, variables marked."""
        definition = {key: value for key, value in definition.items() if value}
        if not self.output:
            return name if name in self.defined or not definition else dict(definition)
        found, number = name, 1
        while definition and self.connections.get(found) not in (None, {}, definition):
            number += 1
            found = f"{name}_{number}"
        self.connections[found] = definition or self.connections.get(found, {})
        return found
