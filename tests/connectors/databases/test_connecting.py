import signal
import socket
import sqlite3
import subprocess
import sys
import time
import traceback
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from servers.databases import execute
from support import rows, write

import rowmill as rm
from rowmill import tasks
from rowmill.connectors.databases import connecting, drivers

PASSWORD = "hunter2-p@ss/word"
ENDLESS = {
    "postgresql": "select 1 as n from pg_sleep(600)",
    "mariadb": "select 1 as n from seq_1_to_9 where sleep(600 + seq)",
    "duckdb": "select sum(hash(range) % 2)::bigint as n from range(1000000000000000)",
    "sqlite": "with recursive r(i) as (select 1 union all select i + 1 from r)"
    " select n from one where n = (select count(*) from r)",
}
BUSY = {
    "postgresql": "select pid from pg_stat_activity"
    " where datname = current_database() and wait_event = 'PgSleep'",
    "mariadb": "select id from information_schema.processlist"
    " where db = database() and state = 'User sleep'",
}


def system(url):
    return url.partition(":")[0]


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def asking(how, url, query):
    source = rm.Rows(n=[1])
    return {
        "read": rm.ReadDatabase(url, query),
        "query": source >> rm.QueryDatabase(url, query, take={"n": "m"}),
        "lookup": source >> rm.LookupDatabase(url, sql=query, key="n"),
    }[how]


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def guarded(server, postgres_server):
    """The URL, with `{}` for the password, of a user who needs one."""
    place, user = server.partition("@")[2], "u_" + server.rpartition("/")[2]
    if system(server) == "mariadb":
        grant = f"grant select on *.* to {user}@localhost identified by '{PASSWORD}'"
        execute(server, grant)
    else:
        rules = postgres_server.folder / "data/pg_hba.conf"
        rules.write_text(f"host all {user} 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
        loaded = execute(server, "select pg_conf_load_time()")
        execute(server, f"create user {user} password '{PASSWORD}'", "select pg_reload_conf()")
        until(lambda: execute(server, "select pg_conf_load_time()") != loaded)
    return f"{system(server)}://{user}:{{}}@{place}"


def test_a_password_may_stand_in_the_url_or_come_from_the_environment(guarded, cli, monkeypatch):
    for written in (PASSWORD, "hunter2-p%40ss%2Fword"):
        assert rows(rm.ReadDatabase(guarded.format(written), "select 1 as n")) == [{"n": 1}]
    monkeypatch.setenv("PW", PASSWORD)
    shop = f"{{url: '{guarded.replace(':{}', '')}', password: '${{env.PW}}'}}"
    write("rowmill.yaml", f"rowmill: 1\nconnections:\n  shop: {shop}\n")
    write("f.yaml", "rowmill: 1\nflow:\n- read_database: {connection: shop, sql: select 1 as n}")
    assert cli("preview f.yaml --json").out == '{"n":1}\n'


def test_a_wrong_password_is_reported_and_never_shown_or_stored(guarded, cli, monkeypatch):
    monkeypatch.setenv("ROWMILL_STATE", "state")
    step = "read_database: {connection: '${db}', sql: select 1}"
    write("f.yaml", f"rowmill: 1\nparams: {{db: connection}}\nflow:\n- {step}\n- write_csv: o.csv")
    for flag in ("", " --log-format json"):
        result = cli(f"run f.yaml -p db={guarded.format('hunter3')}{flag}")
        assert result.code == 1
        assert f"cannot connect to {guarded.format('***')}: " in result.err
        assert "password" in result.err
        assert "hunter3" not in result.err
    with pytest.raises(rm.RunError) as raised:
        cli(f"run f.yaml -p db={guarded.format('hunter' + '3')} --debug")
    assert "hunter3" not in "".join(traceback.format_exception(raised.value))
    stored = [path.read_bytes() for path in Path("state").rglob("*") if path.is_file()]
    assert stored
    assert not any(b"hunter3" in content for content in stored)


@pytest.mark.parametrize("how", ["read", "query", "lookup"])
@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_a_server_that_is_down_fails_the_run(kind, how):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"{kind}://ann:hunter2@127.0.0.1:{deaf.getsockname()[1]}/shop"
        with pytest.raises(
            rm.RunError, match=r"cannot connect to .*ann:\*\*\*@.*refused"
        ) as raised:
            rows(asking(how, url, "select 1 as n"))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_a_server_that_never_answers_is_given_up(kind, monkeypatch):
    monkeypatch.setattr(drivers, "CONNECT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"{kind}://ann@127.0.0.1:{mute.getsockname()[1]}/shop"
        with pytest.raises(rm.RunError, match=r"cannot connect to .*(timeout|timed out)"):
            rows(rm.ReadDatabase(url, "select 1"))


@pytest.mark.parametrize(("ending", "said"), [("_not", "_not"), ("?colour=red", "colour")])
def test_an_unknown_database_or_setting_is_named(server, ending, said):
    with pytest.raises(rm.RunError, match=f"cannot connect to [^ ]*: .*{said}"):
        rows(rm.ReadDatabase(server + ending, "select 1"))


def test_an_unknown_kind_of_database_lists_the_known_ones():
    with pytest.raises(rm.CheckError, match="rowmill knows postgresql, mysql"):
        rows(rm.ReadDatabase("postgrse://127.0.0.1/shop", "select 1"))


@pytest.mark.parametrize(
    ("kind", "module", "extra"),
    [
        ("postgresql", "psycopg", "postgres"),
        ("mariadb", "pymysql", "mysql"),
        ("oracle", "oracledb", "oracle"),
        ("mssql", "pyodbc", "mssql"),
    ],
)
def test_a_missing_driver_names_its_extra(monkeypatch, kind, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(rm.CheckError, match=rf"rowmill\[{extra}\]"):
        rows(rm.ReadDatabase(f"{kind}://127.0.0.1/shop", "select 1"))


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_a_missing_file_is_not_made_and_a_foreign_one_is_not_read(kind):
    source = rm.ReadDatabase(f"{kind}:///shop.db", "select 1 as n")
    with pytest.raises(rm.CheckError, match=r"no such database file: .*shop\.db"):
        rows(source)
    assert not Path("shop.db").exists()
    write("shop.db", "id,name\n" * 2000)
    with pytest.raises(rm.RowmillError, match=r"not a (valid DuckDB )?database"):
        rows(source)


@contextmanager
def locked(url):
    path = url.partition(":///")[2]
    if system(url) == "sqlite":
        with closing(sqlite3.connect(path, check_same_thread=False)) as other:
            other.execute("begin exclusive")
            yield other.rollback
        return
    code = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, path], **pipes) as other:
        other.stdout.readline()
        yield other.kill
        other.kill()


@pytest.mark.parametrize("kind", ["sqlite", "duck"])
def test_a_locked_file_is_waited_for_but_not_for_ever(request, monkeypatch, kind):
    source = rm.ReadDatabase(url := request.getfixturevalue(kind), "select 1 as n")
    with locked(url) as release:
        with monkeypatch.context() as patch:
            patch.setattr(connecting, "LOCK_SECONDS", 0)
            with pytest.raises(rm.RunError, match="another program has kept it locked"):
                rows(source)
        monkeypatch.setattr("rowmill.model.stopping.Stop.sleep", lambda *_: release())
        assert rows(source) == [{"n": 1}]


@pytest.mark.parametrize("how", ["read", "query", "lookup"])
def test_a_time_out_interrupts_the_query(database, how):
    execute(database, "create table one (n integer)", "insert into one values (1)")
    flow = asking(how, database, ENDLESS[system(database)]) >> rm.WriteCsv("out.csv")
    with pytest.raises(rm.RunError, match="timed out") as raised:
        rm.run(tasks.Run(flow).timeout(0.5))
    assert "has not stopped" not in str(raised.value)
    assert not Path("out.csv").exists()
    if system(database) in BUSY:
        until(lambda: not execute(database, BUSY[system(database)]))


@contextmanager
def running(url, step="read_database"):
    """A flow on the command line, which has begun its endless query or is just about to."""
    execute(url, "create table one (n integer)", "insert into one values (1)")
    above = "- generate: 1\n- rename: {n: i}\n" if step == "query_database" else ""
    options = f"{{connection: '{url}', sql: '{ENDLESS[system(url)]}'}}"
    first = "- generate: 1\n- log: begun\n"
    write("f.yaml", f"rowmill: 1\nflow:\n{first}{above}- {step}: {options}\n- write_csv: out.csv")
    command = [sys.executable, "-m", "rowmill", "run", "f.yaml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "begun" in process.stderr.readline()
            if system(url) in BUSY:
                until(lambda: execute(url, BUSY[system(url)]))
            else:
                time.sleep(0.3)
            yield process
        finally:
            process.kill()


def test_a_signal_interrupts_the_query(database):
    with running(database) as process:
        process.send_signal(signal.SIGTERM)
        said = process.communicate(timeout=30)[1]
    assert process.returncode != 0
    assert "stopped" in said
    assert "Traceback" not in said
    assert not Path("out.csv").exists()
    if system(database) in BUSY:
        until(lambda: not execute(database, BUSY[system(database)]))


@pytest.mark.parametrize("step", ["read_database", "query_database"])
def test_a_connection_that_is_cut_fails_the_run_and_rejects_no_row(server, step):
    with running(server, step) as process:
        ((number,),) = execute(server, BUSY[system(server)])
        cut = "kill {}" if system(server) == "mariadb" else "select pg_terminate_backend({})"
        execute(server, cut.format(number))
        said = process.communicate(timeout=30)[1]
    assert process.returncode == 1
    assert f"lost the connection to {server}" in said
    assert not Path("out.csv").exists()
