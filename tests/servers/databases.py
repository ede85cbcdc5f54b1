"""PostgreSQL and MariaDB, and an empty database for each test."""

import itertools
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import sqlalchemy
from servers.processes import Server, free_port, own_folder, program

_names = (f"test_{number}" for number in itertools.count(1))


def execute(url, *statements):
    """Run statements as they are written, and give the rows of the last as tuples."""
    if url.startswith("duckdb"):
        import duckdb

        with duckdb.connect(url.removeprefix("duckdb:///")) as database:
            return [database.execute(each).fetchall() for each in statements][-1]
    url = url.replace("mariadb:", "mariadb+pymysql:").replace("postgresql:", "postgresql+psycopg:")
    engine = sqlalchemy.create_engine(
        url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )
    with engine.connect().execution_options(no_parameters=True) as connection:
        for each in statements:
            result = connection.exec_driver_sql(each)
        return [tuple(row) for row in result] if result.returns_rows else []


class _DatabaseServer(Server):
    def url(self, database):
        return f"{self.login}@127.0.0.1:{self.port}/{database}"

    def ready(self):
        with suppress(sqlalchemy.exc.OperationalError):
            return bool(execute(self.url(self.first_database), "select 1"))
        return False

    def new_database(self):
        name = next(_names)
        execute(self.url(self.first_database), f"create database {name}")
        return self.url(name)


class _Postgres(_DatabaseServer):
    login, first_database = "postgresql://postgres", "postgres"

    def kill(self):
        # Its children are in sessions of their own. On this signal it ends them as in a crash.
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()


class _MariaDb(_DatabaseServer):
    login, first_database = "mariadb://root", "mysql"


@contextmanager
def postgres_running():
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, postgres = (program(name, *versions) for name in ("initdb", "postgres"))
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with own_folder(user) as folder:
        data, port = folder / "data", free_port()
        setup = [initdb, "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [*setup, "--no-locale"], user=user, cwd=folder, capture_output=True, check=True
        )
        command = [postgres, "-D", data, "-p", port, "-h", "127.0.0.1", "-k", folder, "-F"]
        with _Postgres(command, port, folder, user=user) as server:
            yield server


@pytest.fixture(scope="session")
def postgres_server():
    with postgres_running() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    install, mariadbd = program("mariadb-install-db"), program("mariadbd")
    with own_folder() as folder:
        port = free_port()
        common = ["--no-defaults", f"--datadir={folder / 'data'}", "--innodb-log-file-size=16M"]
        setup = [install, *common, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(setup, capture_output=True, check=True)
        listening = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder / 'socket'}"]
        user = ["--user=root"] if os.geteuid() == 0 else []
        command = [mariadbd, *common, *listening, *user, "--character-set-server=utf8mb4"]
        with _MariaDb(command, port, folder) as server:
            yield server


@pytest.fixture
def postgres(postgres_server):
    """The URL of an empty database."""
    yield (url := postgres_server.new_database())
    # Each is 300 files, which are slow to remove once they have reached the disk.
    execute(postgres_server.url("postgres"), f"drop database {url.rpartition('/')[2]} with (force)")


@pytest.fixture
def mariadb(mariadb_server):
    return mariadb_server.new_database()


@pytest.fixture
def sqlite(tmp_path):
    execute(url := f"sqlite:///{tmp_path / 'test.db'}", "vacuum")
    return url


@pytest.fixture
def duck(tmp_path):
    execute(url := f"duckdb:///{tmp_path / 'test.duckdb'}", "select 1")
    return url


@pytest.fixture(params=["sqlite", "duck", "postgres", "mariadb"])
def database(request):
    """The URL of an empty database of each kind in turn."""
    return request.getfixturevalue(request.param)
