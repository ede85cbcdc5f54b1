from pathlib import Path

import pytest
from connectors.databases.database_support import load, table
from servers.databases import execute
from support import rows, write

import rowmill as rm
from rowmill.api import Launch

FAMILY = [
    "create table parents (id integer primary key)",
    "create table children (id integer, foreign key (id) references parents (id){})",
    "insert into parents values (0)",
    "insert into children values (0)",
]


def test_a_late_failure_undoes_every_table_and_removes_a_new_one(database):
    execute(database, "create table t (n integer)", "insert into t values (0)")
    emptied = rm.Generate(500) >> rm.WriteDatabase(database, "t", truncate=True)
    made = emptied >> rm.WriteDatabase(database, "fresh", create=True)
    with pytest.raises(rm.RunError, match="too late"):
        Launch(made >> rm.Abort("too late", condition="n = 500"), batch_rows=50).run()
    assert table(database) == [(0,)]
    with pytest.raises(rm.CheckError, match="fresh"):
        table(database, "fresh")


def test_a_check_or_a_preview_makes_nothing():
    loading = rm.Rows(n=[1]) >> rm.WriteDatabase("sqlite:///new.db", "t", create=True)
    rm.check(loading)
    assert (rows(loading), Path("new.db").exists()) == ([{"n": 1}], False)


def test_no_rows_still_make_and_empty_a_table(database):
    nothing = rm.Rows(n=[1]) >> rm.Filter("false")
    rm.run(nothing >> rm.WriteDatabase(database, "t", create=True))
    execute(database, "insert into t values (1)")
    rm.run(nothing >> rm.WriteDatabase(database, "t", truncate=True))
    assert table(database) == []


def test_children_may_refer_to_parents_of_the_same_run(database):
    execute(database, *(each.format("") for each in FAMILY))
    parents = rm.Generate(300) >> rm.Rename(n="id") >> rm.WriteDatabase(database, "parents")
    children = rm.Rows(id=[300, 301, 1]) >> rm.WriteDatabase(database, "children")
    outputs = [parents, children, children.rejects >> rm.WriteMemory("bad")]
    assert Launch(outputs, batch_rows=20).run().tables["bad"]["id"].to_pylist() == [301]
    assert table(database, "children") == [(0,), (1,), (300,)]


def test_a_row_that_others_refer_to_is_not_deleted(database):
    execute(database, *(each.format("") for each in FAMILY), "insert into parents values (1)")
    kept, bad = load(rm.Rows(id=[0, 1]) >> rm.WriteDatabase(database, "parents", mode="delete"))
    assert (kept, len(bad), table(database, "parents")) == ([{"id": 1}], 1, [(0,)])


@pytest.mark.parametrize("kind", ["sqlite", "postgres", "mariadb"])
def test_emptying_a_table_never_empties_another_unasked(request, kind):
    url = request.getfixturevalue(kind)
    execute(url, *(each.format(" on delete cascade") for each in FAMILY))
    parents = rm.Rows(id=[1]) >> rm.WriteDatabase(url, "parents", truncate=True)
    with pytest.raises(rm.RunError, match=r"would also change .*children"):
        rm.run(parents)
    assert table(url, "children") == [(0,)]
    rm.run(parents >> rm.WriteDatabase(url, "children", truncate=True))
    assert table(url, "parents") == table(url, "children") == [(1,)]


@pytest.mark.parametrize("truncate", [False, True])
def test_a_flow_may_write_the_table_that_it_reads(database, truncate):
    rm.run(rm.Generate(3000) >> rm.WriteDatabase(database, "t", create=True))
    negated = rm.ReadDatabase(database, table="t") >> rm.Derive(n="-n")
    Launch(negated >> rm.WriteDatabase(database, "t", truncate=truncate), batch_rows=100).run()
    expected = [*range(-3000, 0), *([] if truncate else range(1, 3001))]
    assert table(database) == [(n,) for n in expected]


def test_a_run_that_starts_again_for_a_wider_type_loads_each_row_once(database):
    write("in.csv", "v\n" + "1\n" * 70_000 + "1.5\n")
    Launch(
        rm.ReadCsv("in.csv") >> rm.WriteDatabase(database, "t", create=True), batch_rows=5000
    ).run()
    assert execute(database, "select v, count(*) from t group by v order by v") == [
        (1, 70_000),
        (1.5, 1),
    ]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_deferred_constraint_fails_before_any_file_appears(request, kind):
    url = request.getfixturevalue(kind)
    execute(url, *(each.format(" deferrable initially deferred") for each in FAMILY))
    with pytest.raises(rm.RunError, match=r"(?i)foreign key"):
        rm.run(rm.Rows(id=[5]) >> rm.WriteDatabase(url, "children") >> rm.WriteCsv("out.csv"))
    assert (table(url, "children"), Path("out.csv").exists()) == ([(0,)], False)


def test_a_table_that_cannot_undo_a_load_is_refused(mariadb):
    execute(mariadb, "create table t (n integer) engine = MyISAM")
    with pytest.raises(rm.CheckError, match="could not be undone"):
        rm.run(rm.Generate(1) >> rm.WriteDatabase(mariadb, "t"))


@pytest.mark.parametrize("kind", ["postgres", "mariadb"])
def test_a_server_killed_mid_load_leaves_no_rows_and_a_resume_finishes(
    request, kind, cli, monkeypatch
):
    url, server = request.getfixturevalue(kind), request.getfixturevalue(f"{kind}_server")
    execute(url, "create table t (n integer)", "insert into t values (0)")
    write("watch.py", "import rowmill\ndef watch(rows):\n    return rowmill.on_batch(rows)\n")
    write(
        "job.yaml",
        f"""
        rowmill: 1
        job:
          - sql: {{connection: "{url}", statements: create table begun (n integer)}}
          - name: load
            flow:
              - generate: 600000
              - write_database: {{connection: "{url}", table: t, truncate: true}}
              - python_batches: watch.py:watch
          - sql: {{connection: "{url}", statements: insert into begun select count(*) from t}}
        """,
    )

    def kill_once_rows_are_in(batch):
        if len(batch) and server.process.poll() is None:
            server.kill()
        return batch

    monkeypatch.setattr(rm, "on_batch", kill_once_rows_are_in, raising=False)
    try:
        failed = cli("run job.yaml")
    finally:
        if server.process.poll() is not None:
            server.start()
    assert failed.code == 1
    assert f"lost the connection to {url}" in failed.err
    assert "--resume" in failed.err
    assert "Traceback" not in failed.err
    assert table(url) == [(0,)]

    monkeypatch.setattr(rm, "on_batch", lambda batch: batch)
    assert cli("run job.yaml --resume").code == 0
    assert execute(url, "select count(distinct n), min(n) from t") == [(600_000, 1)]
    assert table(url, "begun") == [(600_000,)]
