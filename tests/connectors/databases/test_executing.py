import pytest
from connectors.databases.database_support import load, table
from feeding import watch
from servers.databases import execute
from support import rows, write

import rowmill as rm
from rowmill.connectors.databases.executing import ExecuteDatabase
from rowmill.connectors.databases.statements import Statement


@pytest.fixture
def shop(sqlite):
    execute(
        sqlite, "create table t (id int primary key, name text)", "insert into t values (1, 'a')"
    )
    return sqlite


def test_only_a_lone_question_mark_outside_quotes_takes_an_argument():
    statement, names = Statement(
        """a ?? '?' and b=? -- ?\n or $"x.y" = ?""", "postgresql"
    ).numbered()
    assert statement.names == [names[0], "x.y", names[1]]
    assert statement.text.startswith("a ? '?'")


def test_a_failed_row_is_undone_and_the_others_are_counted(shop):
    both = "update t set name = $name; insert into t values ($id, '100%')"
    step = ExecuteDatabase(shop, both, counts={"n": "updated"})
    kept, bad = load(rm.Rows(id=[2, 1], name=["b", "c"]) >> step)
    assert kept == [{"id": 2, "name": "b", "n": 1}]
    assert "UNIQUE" in bad[0]["reason"]
    assert table(shop) == [(1, "b"), (2, "100%")]


def test_neither_a_check_nor_a_preview_runs_a_statement(shop):
    stream = rm.Rows(n=[1]) >> ExecuteDatabase(shop, "drop table t")
    rm.check(stream)
    assert rows(stream) == [{"n": 1}]
    assert table(shop) == [(1, "a")]


def test_mariadb_can_undo_what_follows_a_statement_that_commits(mariadb):
    made = rm.Rows(n=[1]) >> ExecuteDatabase(mariadb, "create table t (n int)")
    failing = made >> ExecuteDatabase(mariadb, "insert into t values ($n); select no from t")
    with pytest.raises(rm.RunError, match="Unknown column"):
        rm.run(failing)
    assert table(mariadb) == []


def test_a_limited_read_within_the_transaction_leaves_it_usable(database):
    written = rm.Generate(300) >> rm.WriteDatabase(database, "t", create=True)
    first = rm.ReadDatabase(database, "select n from t order by n", limit=2, after=written)
    execute(database, "create table t (n bigint)")
    kept, _ = load(first >> rm.WriteDatabase(database, "t", mode="delete", key="n"), batch_rows=64)
    assert (kept, len(table(database))) == ([{"n": 1}, {"n": 2}], 298)


def test_a_job_sets_its_connection_and_pastes_only_where_it_says_so(shop):
    write(
        "rowmill.yaml",
        "rowmill: 1\nparams: {file: no.db}\nconnections: {db: {url: 'sqlite:///${file}'}}",
    )
    write("more.sql", "insert into ${name} values (3, $name)")
    job = """
        rowmill: 1
        job:
          - set: {file: "'test.db'", name: "'t'"}
          - sql: {connection: db, statements: {paste: "insert into ${name} values (2, $name)"}}
          - sql: {connection: db, file: {paste: more.sql}}
          - flow:
              - read_database: {connection: db, sql: {paste: "select id from ${name}"}}
              - write_memory: ids
    """
    rm.check(write("job.yaml", job))
    assert rm.run("job.yaml").tables["ids"]["id"].to_pylist() == [1, 2, 3]
    with pytest.raises(rm.CheckError, match="SQL"):
        rm.check(write("job.yaml", job.replace('{paste: "select id from ${name}"}', '"${name} "')))


def test_what_no_database_would_store_is_rejected_even_if_not_strict(shop):
    execute(shop, "create table u (id int, d decimal(3,1))")
    given = rm.Rows(id=[1.0, 1.5, 2.0], d=[0.25, 1.0, 1e6])
    _, bad = load(given >> rm.WriteDatabase(shop, "u", mode="upsert", key="id", strict=False))
    assert ([row["id"] for row in bad], str(table(shop, "u")[0][1])) == ([1.5, 2.0], "0.3")


def test_a_feed_refuses_to_wait_or_to_pass_on_what_only_the_writing_tells(shop):
    feed = watch()
    with pytest.raises(rm.CheckError, match="none can come `after`"):
        rm.check(feed >> ExecuteDatabase(shop, "delete from t", after=rm.Rows(n=[1])))
    counting = ExecuteDatabase(shop, "delete from t", counts={"n": "deleted"})
    with pytest.raises(rm.CheckError, match="must come last"):
        rm.check(feed >> counting >> rm.Filter("n > 0"))
