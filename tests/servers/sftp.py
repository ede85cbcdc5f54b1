"""OpenSSH with throwaway keys, and a folder of its own for each test."""

import asyncio
import getpass
import os
import shutil
import subprocess
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from servers.processes import Server, free_port, own_folder, program

USER = getpass.getuser()
PASSWORD = "open/sesame@:%"


def new_key(path, passphrase="", kind="ed25519"):
    """Make a pair of keys, and give the public one."""
    command = [program("ssh-keygen"), "-q", "-t", kind, "-a", "1", "-N", passphrase, "-f", path]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
    return " ".join(Path(f"{path}.pub").read_text().split()[:2])


@contextmanager
def sshd(sftp_options="", more_host_keys=()):
    command = program("sshd")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Where it confines itself before a login.
    with own_folder() as folder:
        port, host_key = free_port(), new_key(folder / "host")
        keys = [new_key(folder / "user"), new_key(folder / "locked", "open sesame")]
        (folder / "authorized").write_text("\n".join(keys))
        (folder / "home").mkdir()
        settings = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": folder / "host",
            "AuthorizedKeysFile": folder / "authorized",
            "PidFile": "none",
            "StrictModes": "no",
            "UsePAM": "no",
            "PasswordAuthentication": "no",
            "KbdInteractiveAuthentication": "no",
            "PermitUserRC": "no",
            "DisableForwarding": "yes",
            "Subsystem": "sftp internal-sftp",
            "ForceCommand": f"internal-sftp -d {folder / 'home'} {sftp_options}",
        }
        (folder / "config").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
        more = [word for key in more_host_keys for word in ("-h", Path(key).absolute())]
        with Server([command, "-D", "-e", "-f", folder / "config", *more], port, folder) as server:
            server.host_key = host_key
            yield server


@pytest.fixture(scope="session")
def sftp_server():
    with sshd() as server:
        yield server


class Share:
    """A folder on the server, which tests can also look into directly."""

    def __init__(self, server):
        self.server, self.port = server, server.port
        self.folder = server.folder / "home" / uuid.uuid4().hex[:12]
        self.folder.mkdir()
        self.url = self.url_at(self.port)

    def url_at(self, port):
        return f"sftp://127.0.0.1:{port}{self.folder}"

    def connection(self, port=None, **options):
        """What a project file would say of it."""
        keys = {"key_file": str(self.server.folder / "user"), "host_key": self.server.host_key}
        return {"url": self.url_at(port or self.port), "user": USER, "options": keys | options}

    def put(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return f"{self.url}/{name}"

    def files(self):
        found = [path for path in self.folder.rglob("*") if path.is_file()]
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in found}


@pytest.fixture
def ssh_folder(monkeypatch, tmp_path_factory):
    """An empty ~/.ssh, in a home that is not the user's own."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    (home / ".ssh").mkdir()
    return home / ".ssh"


def trusted_share(server, ssh_folder):
    shutil.copy(server.folder / "user", ssh_folder / "id_ed25519")
    (ssh_folder / "known_hosts").write_text(f"[127.0.0.1]:{server.port} {server.host_key}\n")
    return Share(server)


@pytest.fixture
def sftp(sftp_server, ssh_folder):
    """An empty folder, which ssh's usual files give access to."""
    return trusted_share(sftp_server, ssh_folder)


@pytest.fixture
def sftp_by_password(ssh_folder):
    """AsyncSSH's server, as OpenSSH takes passwords only from the machine's own accounts."""
    import asyncssh

    class Door(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, user, password):
            server.passwords.append(password)
            return (user, password) == ("ann", PASSWORD)

    async def serve():
        options = {"server_host_keys": [str(folder / "host")], "gss_host": None}
        return await asyncssh.create_server(Door, "127.0.0.1", 0, sftp_factory=True, **options)

    with own_folder() as folder, asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        (folder / "home").mkdir()
        host_key, listener, loop = new_key(folder / "host"), runner.run(serve()), runner.get_loop()
        server = SimpleNamespace(port=listener.get_port(), folder=folder, passwords=[])
        (ssh_folder / "known_hosts").write_text(f"[127.0.0.1]:{server.port} {host_key}\n")
        (thread := threading.Thread(target=loop.run_forever)).start()
        yield Share(server)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        listener.close()
