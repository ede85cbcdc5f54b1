"""The database that a node works in: its connection, and whether that holds a transaction."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rowmill.importers import jdbc
from rowmill.importers.marks import MARKED
from rowmill.importers.talend.draft import Draft
from rowmill.importers.talend.items import Node
from rowmill.importers.talend.repository import item_at
from rowmill.importers.translated import Untranslatable

_SCHEMES = {
    **dict.fromkeys(("Mysql", "AmazonMysql", "AmazonAurora", "SingleStore"), "mysql"),
    **dict.fromkeys(("Postgresql", "PostgresPlus", "Greenplum", "Redshift"), "postgresql"),
    **dict.fromkeys(("MSSql", "AzureSynapse"), "mssql"),
    **dict.fromkeys(("Oracle", "AmazonOracle"), "oracle"),
    "SQLite": "sqlite",
    "Snowflake": "snowflake",
    **dict.fromkeys(("JDBC", "DB", "HSQLDb", "DB2", "Teradata", "Sybase", "Vertica"), ""),
}
_DRIVERS = {"sqlserver": "mssql", "jtds": "mssql", "mariadb": "mysql"} | {
    each: each for each in ("mysql", "postgresql", "sqlite", "oracle", "snowflake")
}
_WITHOUT_EFFECT = (
    *("SPECIFY_DATASOURCE_ALIAS", "USE_CURSOR", "ENABLE_STREAM", "ENABLE_MAPPING", "PARALLELIZE"),
    *("USE_BATCH_SIZE", "USE_BATCH", "EXTENDINSERT", "USE_SAVEPOINT", "USE_TRANSACTION"),
    *("SET_QUERY_TIMEOUT", "USE_TIMESTAMP_FOR_DATE_TYPE", "TRIM_CHAR", "ENABLE_DEBUG_MODE"),
)
_OF_THE_SESSION = re.compile(
    r"(?i)(^\W*|;\W*)(set|use|pragma|lock|alter\s+session)\b|\btemp(orary)?\s+table\b|\s#\w"
)


def family(role: str) -> list[str]:
    """The components of every database that do one thing, such as Input."""
    return [f"t{product}{role}" for product in _SCHEMES]


@dataclass
class Database:
    draft: Draft

    def __post_init__(self) -> None:
        node, settings = self.draft.node, self.draft.settings
        settings.ignore(*_WITHOUT_EFFECT)
        if _refers(node):
            name = settings.text("CONNECTION")
            found = [each for each in self.draft.job.process.nodes if each.name == name]
            if not found:
                raise Untranslatable("it names no connection of its job")
            node = found[0]
        self.owner = replace(self.draft, node=node)
        """The node that has the settings of the connection."""
        self._product = re.sub(r"^t|[A-Z][a-z]+$", "", node.type)

    @cached_property
    def kind(self) -> str:
        """As rowmill calls it. Empty if it has no driver for it."""
        own = _SCHEMES.get(self._product, "")
        told = "" if own else self.known("URL") + self.known("DRIVER_CLASS")
        return own or next((kind for word, kind in _DRIVERS.items() if word in told), "")

    @property
    def is_generic(self) -> bool:
        """Whether Talend knows nothing of the database's own ways."""
        return not _SCHEMES.get(self._product)

    def known(self, setting: str) -> str:
        """A setting of the connection, with the values that the job's own context has."""
        contexts = self.owner.job.contexts
        values = {contexts.names[name]: each.text for name, each in contexts.variables.items()}
        text = self.owner.value(setting).template or ""
        return MARKED.sub(lambda name: values.get(name[1], "").strip('"'), text)

    def options(self) -> dict[str, Any]:
        """Those of a step or a task that say where it works."""
        return {"connection": self.connection(), "transaction": self.transaction}

    # The connection

    def connection(self) -> Any:
        """What the job does not tell, or rowmill has no driver for, is the user's to define."""
        owner = self.owner
        name, address = self._name(), self._address()
        definition: dict[str, Any] = {"url": address.url} if address else {}
        if address and not address.is_file:
            definition |= {
                "user": owner.option("USER") or address.settings.get("user"),
                "password": owner.password("PASS", name, also=address.password),
                "options": address.options,
            }
        return self.draft.connect(name, definition)

    def _name(self) -> str:
        settings, job = self.owner.settings, self.owner.job
        if settings.text("PROPERTY:PROPERTY_TYPE") == "REPOSITORY":
            wanted = settings.text("PROPERTY:REPOSITORY_PROPERTY_TYPE").rpartition(":")[2]
            for item in job.library.repository(item_at(job.path)).items:
                if wanted and item.id == wanted:
                    return item.name
        own = re.sub(r".*[/\\]|\.\w+$|[?;].*", "", self.known("DBNAME"))
        return own or self.kind or self._product.lower()

    def _address(self) -> jdbc.Address | None:
        owner, scheme = self.owner, _SCHEMES.get(self._product)
        way = owner.settings.text("CONNECTION_TYPE")
        if scheme == "oracle" and way in ("ORACLE_RAC", "ORACLE_WALLET"):
            return jdbc.parsed(owner.option("RAC_URL" if way == "ORACLE_RAC" else "JDBC_URL"))
        if scheme == "oracle" and way == "ORACLE_OCI":
            return jdbc.Address(scheme, name=owner.option("LOCAL_SERVICE_NAME"))
        if not scheme:
            return jdbc.parsed(owner.option("URL"))
        name = owner.option("DBNAME")
        if scheme == "sqlite":
            return jdbc.Address(scheme, name=name.replace("\\", "/"))
        if scheme == "snowflake":
            return self._snowflake(name)
        name = f"/{name}" if way == "ORACLE_SERVICE_NAME" else name
        scheme = "mariadb" if owner.settings.text("DB_VERSION") == "MARIADB" else scheme
        host, port = owner.option("HOST"), owner.option("PORT")
        return jdbc.address(scheme, host, port, f"{name}?{self.known('PROPERTIES')}")

    def _snowflake(self, name: str) -> jdbc.Address | None:
        option = self.owner.option
        if self.owner.settings.text("AUTHENTICATION", "BASIC") != "BASIC":
            return None
        given = {each.lower(): option(each) for each in ("WAREHOUSE", "ROLE")}
        query = "&".join(f"{key}={value}" for key, value in given.items() if value)
        account = ".".join(filter(None, [option("ACCOUNT"), option("REGION")]))
        place = f"{name}/{option('SCHEMA_DB')}?{query}".rstrip("/?")
        return jdbc.Address("snowflake", account, name=place)

    # The transaction

    @property
    def is_shared(self) -> bool:
        return self.owner.settings.flag("USE_SHARED_CONNECTION")

    @property
    def commits_by_itself(self) -> bool:
        settings = self.owner.settings
        is_asked = settings.flag("USE_TRANSACTION", default=True) or not self.is_generic
        return settings.flag("AUTO_COMMIT", default=self.kind == "snowflake") or not is_asked

    @property
    def users(self) -> list[Node]:
        nodes = self.owner.job.process.nodes
        return [n for n in nodes if _refers(n) and n.settings.text("CONNECTION") == self.owner.name]

    @cached_property
    def transaction(self) -> str | None:
        """The name of the job's, if it matters that several nodes have one session."""
        owner = self.owner
        if not owner.node.type.endswith("Connection"):
            return None
        writers = [each for each in self.users if each.type.endswith(("Output", "Row"))]
        has_state = any(_OF_THE_SESSION.search(each.settings.text("QUERY")) for each in writers)
        if not (self.is_shared or has_state or (writers and not self.commits_by_itself)):
            return None
        if self.kind == "snowflake":
            raise Untranslatable("a Snowflake session that outlasts a subjob is not supported")
        if self.is_shared:
            return owner.option("SHARED_CONNECTION_NAME") or "shared"
        return f"{owner.job.name}.{owner.name}"

    def end_work(self) -> None:
        """For a node that has changed something."""
        if self.transaction and self.commits_by_itself:
            self.draft.after("commit", {"transaction": self.transaction, "close": False})


def _refers(node: Node) -> bool:
    ends = node.type.endswith(("Commit", "Rollback", "Close"))
    return node.settings.flag("USE_EXISTING_CONNECTION") or ends
