"""Where Kettle and Hop keep what they know of a connection."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rowmill.importers.kettle import properties
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.library import read_xml
from rowmill.model.errors import CheckError


@dataclass(frozen=True)
class Described:
    """A connection as it is written, with any variables still in it."""

    name: str
    type: str = ""
    access: str = "NATIVE"
    host: str = ""
    port: str = ""
    database: str = ""
    user: str = ""
    password: str = field(default="", repr=False)
    url: str = field(default="", repr=False)
    """JDBC's, which stands for the type, the host, the port and the database."""
    attributes: Mapping[str, str] = field(default_factory=dict, repr=False)

    def is_on(self, attribute: str) -> bool:
        return self.attributes.get(attribute, "").upper() == "Y"


def described(file: SourceFile, name: str) -> Described | None:
    """A shared connection comes before the file's own copy of it."""
    known = _of_hop(file) if file.is_hop else map(_of_kettle, _blocks(file))
    return next((each for each in known if each.name.lower() == name.lower()), None)


def by_jndi(file: SourceFile, name: str) -> Described | None:
    roots = [Path(root) for root in [os.environ.get("KETTLE_JNDI_ROOT")] if root]
    roots += [folder / "simple-jndi" for folder in file.path.resolve().parents]
    for path in filter(Path.is_file, (root / "jdbc.properties" for root in roots)):
        known = properties.read(path)
        url, user, password = (
            known.get(f"{name}/{key}", "") for key in ("url", "user", "password")
        )
        if url:
            return Described(name, user=user, password=password, url=url)
    return None


def _blocks(file: SourceFile) -> Iterator[Settings]:
    folders = file.path.resolve().parents
    homes = [Path(os.environ.get("KETTLE_HOME") or Path.home()), *folders]
    shared = [home / ".kettle" / "shared.xml" for home in homes]
    if own := file.root.text("info/shared_objects_file|shared_objects_file"):
        shared = [folders[0] / own.rpartition("}")[2].lstrip("/") if "}" in own else Path(own)]
    for path in filter(Path.is_file, shared):
        yield from Settings(read_xml(path)).each("connection")
    yield from file.root.each("connection")
    for folder in (*folders, *file.library.roots):
        if (folder / "shared.xml").is_file():
            yield from Settings(read_xml(folder / "shared.xml")).each("connection")
        yield from (Settings(read_xml(path)) for path in sorted(folder.glob("*.kdb")))


def _of_kettle(block: Settings) -> Described:
    pairs = block.each("attributes/attribute")
    attributes = {each.text("code"): each.text("attribute") for each in pairs}
    kind = block.text("type").upper()
    tags = ("name", "server", "port", "database", "username", "password")
    name, host, port, database, user, password = map(block.text, tags)
    access = block.text("access", "Native").upper()
    url = attributes.get("CUSTOM_URL", "") if kind == "GENERIC" else ""
    return Described(name, kind, access, host, port, database, user, password, url, attributes)


def _of_hop(file: SourceFile) -> Iterator[Described]:
    for folder in file.path.resolve().parents:
        for path in sorted(folder.glob("metadata/rdbms/*.json")):
            try:
                content = json.loads(path.read_bytes())
                ((kind, given),) = content["rdbms"].items()
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise CheckError(f"{path} cannot be read: {error}") from None
            keys = ("hostname", "port", "databaseName", "username", "password", "manualUrl")
            host, port, database, user, password, url = (str(given.get(k) or "") for k in keys)
            attributes = {k: str(v or "") for k, v in (given.get("attributes") or {}).items()}
            attributes["instanceName"] = given.get("instanceName") or ""
            name = content.get("name") or path.stem
            yield Described(
                name, kind, "NATIVE", host, port, database, user, password, url, attributes
            )
