"""Logging in to an SSH server, which must first prove who it is."""

import os
import shlex
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

import asyncssh

from rowmill.connectors.remote.access import Login, Settings
from rowmill.connectors.stores import Unreachable
from rowmill.model.connections import HIDDEN_PASSWORD
from rowmill.model.errors import CheckError
from rowmill.model.locations import location

_USUAL_KNOWN_HOSTS = ("~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts")
_KINDS_OF_KEY = (
    "ssh-ed25519",
    "rsa-sha2-512,rsa-sha2-256",
    "ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521",
)


class _Untrusted(Unreachable):
    pass


class SshSettings(Settings):
    key_file: str | None = None
    passphrase: str | None = None
    known_hosts: str | None = None
    host_key: str | None = None


class _HostCheck(asyncssh.SSHClient):
    """Knows the keys that are trusted, and remembers one that was not, for the message."""

    def __init__(self, login: Login, settings: SshSettings) -> None:
        self.login, self.pinned = login, (settings.host_key or "").strip()
        self.files = [login.file(settings.known_hosts)] if settings.known_hosts else []
        self.files = self.files or [location(each) for each in _USUAL_KNOWN_HOSTS]
        self.offered: asyncssh.SSHKey | None = None
        self.is_known = bool(self.pinned)
        self.reached = ""
        """The server as ssh-keyscan takes it, which ssh's config may have had a say in."""
        self.keys: list[asyncssh.SSHKey] = []
        self.known = asyncssh.SSHKnownHosts()
        if not self.pinned:
            for file in filter(Path.is_file, self.files):
                self._load(file)
        elif not self.pinned.startswith("SHA256:"):
            try:
                self.keys = [asyncssh.import_public_key(self.pinned)]
            except asyncssh.KeyImportError:
                raise CheckError(
                    f"the host_key of the connection {login.connection} should be a public key, "
                    "as in `ssh-ed25519 AAAA...`, or its fingerprint, as in `SHA256:...`"
                ) from None

    def _load(self, file: Path) -> None:
        for line in file.read_text("utf-8", errors="replace").splitlines():
            with suppress(ValueError):  # As ssh does, so that one bad line bars no other host.
                self.known.load(line)

    def trusted(self, host: str, address: str, port: int | None) -> Any:
        self.reached = f"-p {port} {host}" if port else host
        if self.pinned:
            return self.keys, [], []
        keys, authorities, revoked, *_ = self.known.match(host, address, port)
        self.is_known = bool(keys or authorities or revoked)
        return keys, authorities, revoked

    def validate_host_public_key(self, host: str, addr: str, port: int, key: Any) -> bool:
        self.offered = key
        return bool(key.get_fingerprint() == self.pinned)

    def refusal(self, name: str) -> _Untrusted:
        offered = f" ({self.offered.get_fingerprint()})" if self.offered else ""
        if self.pinned:
            source, fix = f"the connection {self.login.connection}", "change its host_key"
        else:
            source, fix = str(self.files[0]), "replace its line there"
        if self.is_known:
            return _Untrusted(
                f"the host key of {name}{offered} is not the one that {source} trusts. Someone may "
                f"be posing as the server; only if its owner confirms the new key, {fix}"
            )
        return _Untrusted(
            f"the host key of {name}{offered} is unknown. Confirm it with the server's owner; "
            "then give it as the host_key option of a connection, or run: "
            f"ssh-keyscan {self.reached} >> {shlex.quote(source)}"
        )


class Ssh:
    """How to connect. Making one reads keys and checks options, and sends nothing."""

    def __init__(self, login: Login) -> None:
        self.login, self.settings = login, login.settings(SshSettings)
        host, port = login.address.host, login.address.port
        self.name = f"{f'[{host}]' if ':' in host else host}{f':{port}' if port else ''}"
        if self.settings.passphrase:
            login.run.secrets.setdefault(self.settings.passphrase, HIDDEN_PASSWORD)
        self._check = _HostCheck(login, self.settings)
        self._identity = self._keys()

    def _keys(self) -> dict[str, Any]:
        if self.settings.key_file is None:
            # Each key that is tried counts against the few attempts that a server allows.
            return {"client_keys": None} if self.login.password else {}
        file = self.login.file(self.settings.key_file)
        try:
            keys = asyncssh.load_keypairs([str(file)], self.settings.passphrase)
        except OSError as error:
            raise CheckError(f"cannot read the key_file {file}: {error.strerror}") from None
        except ValueError as error:
            cause = str(error)
            cause = "its passphrase option is missing or wrong" if "assphrase" in cause else cause
            raise CheckError(f"cannot use the key_file {file}: {cause}") from None
        return {"client_keys": keys, "agent_path": None}

    async def connect(self) -> asyncssh.SSHClientConnection:
        if not self._check.pinned or self._check.keys:
            return await self._connect()
        # A server has a key of each kind, and a fingerprint does not tell which it is of.
        refusals: dict[bool, _Untrusted] = {}
        for kind in _KINDS_OF_KEY:
            self._check.offered = None
            try:
                return await self._connect(server_host_key_algs=kind)
            except _Untrusted as refusal:
                refusals.setdefault(self._check.offered is not None, refusal)
        raise refusals[max(refusals)]

    async def _connect(self, **choices: Any) -> asyncssh.SSHClientConnection:
        address = self.login.address
        try:
            return await asyncssh.connect(
                address.host,
                address.port or (),
                username=self.login.user or (),
                password=self.login.password,
                known_hosts=self._check.trusted,
                client_factory=lambda: self._check,
                x509_trusted_certs=None,
                gss_host=None,
                agent_forwarding=False,
                keepalive_interval=30,
                # The library prefers ChaCha20, which is several times slower in Python.
                encryption_algs="^aes128-gcm@openssh.com,aes256-gcm@openssh.com,aes128-ctr",
                compression_algs=["none", "zlib@openssh.com", "zlib"],
                **self._identity,
                **choices,
            )
        except asyncssh.HostKeyNotVerifiable:
            raise self._check.refusal(self.name) from None
        except asyncssh.KeyExchangeFailed as error:
            if "host key" in error.reason and self._check.is_known:
                raise self._check.refusal(self.name) from None
            raise Unreachable(f"{self.name} shares no secure method with rowmill") from None
        except asyncssh.PermissionDenied:
            raise Unreachable(self._refused()) from None
        except socket.gaierror:
            raise Unreachable(f"no server is called {address.host}") from None
        except OSError as error:
            cause = f": {os.strerror(error.errno).lower()}" if error.errno else ""
            raise Unreachable(f"{self.name} cannot be reached{cause}") from None

    def _refused(self) -> str:
        who = f" of {self.login.user}" if self.login.user else ""
        if self.login.connection:
            fix = f"check the user, password and key_file of the connection {self.login.connection}"
        elif self.login.password:
            fix = "check the user and the password"
        else:
            fix = "no connection covers this path, so ssh's usual keys were tried"
        return f"{self.name} refused the login{who}; {fix}"
