"""Kettle's database connections, as rowmill's."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from rowmill.importers import jdbc
from rowmill.importers.kettle import connection_search
from rowmill.importers.kettle.connection_search import Described
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import has_variables, names_in
from rowmill.importers.marks import marked_names
from rowmill.importers.translated import Untranslatable

_SCHEMES = {
    **dict.fromkeys(["MYSQL", "INFINIDB", "INFOBRIGHT", "SINGLESTORE"], "mysql"),
    **dict.fromkeys(["POSTGRESQL", "GREENPLUM", "REDSHIFT", "COCKROACHDB"], "postgresql"),
    **dict.fromkeys(["MSSQL", "MSSQLNATIVE", "AZURESQLDB"], "mssql"),
    **{name.upper(): name for name in ("mariadb", "sqlite", "duckdb", "oracle")},
}
_QUOTES = {"mysql": "`{}`", "mssql": "[{}]"}


def connection(file: SourceFile, name: str) -> Any:
    """The value of a `connection` option. What the files do not tell is the user's to define."""
    if not name:
        raise Untranslatable("it names no connection")
    found = connection_search.described(file, name)
    if found and found.access == "JNDI" and found.name not in file.library.defined:
        name = found.database or name
        found = connection_search.by_jndi(file, name)
    if not found:
        return (
            file.variables.option(name) if has_variables(name) else file.library.connect(name, {})
        )
    file.variables.passwords.update(names_in(found.password))
    is_defined = found.name in file.library.defined
    return file.library.connect(found.name, {} if is_defined else _definition(file, found))


def _definition(file: SourceFile, found: Described) -> dict[str, Any]:
    if found.is_on("IS_CLUSTERED"):
        raise Untranslatable("its connection is to a cluster of databases")
    address = _address(file, found)
    if address is None:
        return {}
    for key, value in found.attributes.items():
        if value and key.startswith(f"EXTRA_OPTION_{found.type}."):
            address.settings[key.partition(".")[2]] = file.variables.option(value)
    options = address.options | _opening(file, found, address)
    if address.is_file:
        return {"url": address.url}
    user = file.variables.option(found.user) or address.settings.get("user")
    stored = found.password or address.password
    if names := marked_names(stored):
        stored = f"${{{names[0]}}}"
    password = file.password(found.name, stored)
    return {"url": address.url, "user": user, "password": password, "options": options}


def _address(file: SourceFile, found: Described) -> jdbc.Address | None:
    option = file.variables.option
    if found.url:
        return jdbc.parsed(option(found.url))
    if found.type not in _SCHEMES or found.access != "NATIVE":
        return None
    port = "" if found.port.strip() in ("0", "-1") else option(found.port.strip())
    address = jdbc.address(_SCHEMES[found.type], option(found.host), port, option(found.database))
    if instance := found.attributes.get("instanceName"):
        address.settings["instance"] = option(instance)
    return address


def _opening(file: SourceFile, found: Described, address: jdbc.Address) -> dict[str, str]:
    """The driver's options for the statements that Kettle runs once it has connected."""
    statements = [each.strip() for each in found.attributes.get("SQL_CONNECT", "").split(";")]
    settings = [
        re.fullmatch(r"(?is)set\s+(?:session\s+)?([\w.]+)\s*(?:=|\sto\s)\s*(.+)", each)
        for each in map(file.variables.option, statements)
        if each and not re.match(r"(?i)set\s+(names|character set|client_encoding)\b", each)
    ]
    pairs = [(each[1], each[2]) for each in settings if each]
    if not settings:
        return {}
    if len(pairs) == len(settings) and address.kind == "mysql":
        return {"init_command": "SET " + ", ".join(f"{name} = {to}" for name, to in pairs)}
    if len(pairs) == len(settings) and address.kind == "postgresql":
        plain = [(name, re.sub(r"'|(?<=,) +", "", to).replace(" ", "\\ ")) for name, to in pairs]
        return {"options": " ".join(f"-c {name}={to}" for name, to in plain)}
    raise Untranslatable("its connection runs statements of its own as it opens")


@dataclass(frozen=True)
class Dialect:
    """How Kettle writes names and values for a connection."""

    kind: str
    """As `Database.kind`. Empty if only a run can tell."""
    found: Described

    @classmethod
    def of(cls, file: SourceFile, name: str) -> "Dialect":
        found = connection_search.described(file, name) or Described(name)
        address = jdbc.parsed(found.url) or jdbc.Address(_SCHEMES.get(found.type, ""))
        return cls(address.kind, found)

    @property
    def schema(self) -> str:
        """Of a table for which a step names none."""
        return self.found.attributes.get("PREFERRED_SCHEMA_NAME", "")

    def may_share_tables(self, other: "Dialect") -> bool:
        """Whether two connections could lead to the same tables, as far as the files tell."""
        if self.kind and other.kind and self.kind != other.kind:
            return False
        pair = self.found.database, other.found.database
        are_apart = all(pair) and pair[0] != pair[1] and not any(map(has_variables, pair))
        return self.kind == "mysql" or not are_apart

    def quoted(self, name: str) -> str:
        """A name in SQL, in quotes only if it needs them. It may have marked variables."""
        if not marked_names(name):
            name = name.lower() if self.found.is_on("FORCE_IDENTIFIERS_TO_LOWERCASE") else name
            name = name.upper() if self.found.is_on("FORCE_IDENTIFIERS_TO_UPPERCASE") else name
        if re.search(r'["`\[]', name):
            return name
        is_plain = re.fullmatch(r"(?!\d)[\w$#.]*", re.sub("\0[^\0]+\0", "_", name))
        needs_quotes = not is_plain or name.lower() in _reserved(self.kind)
        if not (needs_quotes or self.found.is_on("QUOTE_ALL_FIELDS")):
            return name
        return _QUOTES.get(self.kind, '"{}"').format(name)


@cache
def _reserved(kind: str) -> set[str]:
    from sqlalchemy.dialects import registry

    dialect = registry.load("postgresql" if kind in ("", "duckdb") else kind)
    return {word.lower() for word in dialect.preparer.reserved_words}
