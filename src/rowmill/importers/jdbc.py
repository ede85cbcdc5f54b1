"""JDBC's addresses of databases, as rowmill's URLs. Any part may hold marked variables."""

import re
from dataclasses import dataclass, field
from typing import Any

from rowmill.model.locations import without_file_scheme

_SCHEMES = {
    **{name: name for name in ("mysql", "mariadb", "postgresql")},
    "redshift": "postgresql",
    "sqlserver": "mssql",
    "jtds:sqlserver": "mssql",
}
_SERVER = re.compile(
    r"jdbc:(?P<scheme>[\w:]+)://(?P<host>\[[^\]]+\]|[^:/;?,]*)(?::(?P<port>[^/;?,]*))?"
    r"(?:/(?P<name>[^;?]*))?(?P<settings>[;?].*)?"
)
_ORACLE = re.compile(
    r"jdbc:oracle:\w+:(?P<login>[^@]*)@"
    r"(?:(?://)?(?P<host>[^:/(]+)(?::(?P<port>[^:/]+))?(?P<name>[:/].+)|(?P<described>.+))"
)
_OF_LIBPQ = ("sslmode", "sslrootcert", "sslcert", "sslkey", "options")
_ODBC = "?driver=ODBC+Driver+18+for+SQL+Server"


@dataclass
class Address:
    scheme: str
    host: str = ""
    port: str = ""
    name: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    """Those of the JDBC driver."""

    @property
    def kind(self) -> str:
        return "mysql" if self.scheme == "mariadb" else self.scheme

    @property
    def is_file(self) -> bool:
        return self.scheme in ("sqlite", "duckdb")

    @property
    def password(self) -> str:
        return self._setting("password")

    @property
    def url(self) -> str:
        if self.is_file:
            return f"{self.scheme}:///{without_file_scheme(self.name)}"
        host, name = self.host.strip(), self.name.strip()
        server = f"{host}:{self.port}" if self.port else host
        if self.scheme == "mssql":
            instance = self._setting("instance") or self._setting("instanceName")
            server = f"{host}\\{instance}" if instance and not self.port else server
            return f"mssql://{server}/{name or self._setting('databaseName')}{_ODBC}{self._trust}"
        if self.scheme == "oracle":
            name = f"?service_name={name[1:]}" if name.startswith("/") else name.removeprefix(":")
            return f"oracle://{server}/{name}" if host else "oracle://"
        return f"{self.scheme}://{server}/{name}"

    @property
    def _trust(self) -> str:
        """ODBC's driver encrypts unless it is told not to, and JDBC's only if it is told to."""
        if self._setting("encrypt") != "true":
            return "&Encrypt=no"
        return "&TrustServerCertificate=yes" * (self._setting("trustServerCertificate") == "true")

    @property
    def options(self) -> dict[str, Any]:
        return self._of_values | self._of_the_way

    @property
    def _of_values(self) -> dict[str, bool]:
        """The options by which values come as JDBC gives them."""
        zero_dates = self._setting("zeroDateTimeBehavior").replace("_", "").lower()
        switches = {"local_time": self.kind in ("mysql", "postgresql")}
        if self.kind == "mysql":
            switches["booleans"] = self._setting("tinyInt1isBit").lower() != "false"
            switches["null_zero_dates"] = self.scheme == "mariadb" or zero_dates == "converttonull"
            switches["number_zeros"] = True
        return {name: True for name, is_on in switches.items() if is_on}

    @property
    def _of_the_way(self) -> dict[str, Any]:
        """For rowmill's driver: the settings that say where to go, and how safely."""
        if self.scheme == "oracle" and not self.host:
            return {"dsn": self.name}
        if self.kind == "mysql":
            mode = self._setting("sslMode").lower()
            if mode.startswith("verify") or self._setting("verifyServerCertificate") == "true":
                return {"ssl_verify_cert": True}
            is_required = mode == "required" or self._setting("requireSSL") == "true"
            return {"ssl": {"check_hostname": False}} if is_required else {}
        if self.scheme != "postgresql":
            return {}
        options = {"sslmode": "require"} if self._setting("ssl") == "true" else {}
        if schema := self._setting("currentSchema"):
            options["options"] = f"-c search_path={schema}"
        return options | {name: self._setting(name) for name in _OF_LIBPQ if self._setting(name)}

    def _setting(self, name: str) -> str:
        return next((v for key, v in self.settings.items() if key.lower() == name.lower()), "")


def address(scheme: str, host: str, port: str, name: str) -> Address:
    """`name` may end with settings, as it goes into JDBC's URL unchanged."""
    name, *settings = re.split(r"[?&;]", name)
    pairs = (each.partition("=") for each in settings)
    return Address(scheme, host, port, name, {key: value for key, _, value in pairs})


def parsed(url: str) -> Address | None:
    """None for a database that rowmill has no driver for."""
    url = url.strip()
    if found := re.fullmatch(r"jdbc:(sqlite|duckdb):(.+)", url):
        return address(found[1], "", "", found[2])
    if found := _ORACLE.fullmatch(url):
        user, _, password = found["login"].partition("/")
        place = found["host"] or "", found["port"] or "", found["name"] or found["described"]
        return Address("oracle", *place, {"user": user, "password": password})
    if (found := _SERVER.fullmatch(url)) and found["scheme"] in _SCHEMES:
        name = (found["name"] or "") + (found["settings"] or "")
        return address(_SCHEMES[found["scheme"]], found["host"], found["port"] or "", name)
    return None
