import pytest
from servers.databases import execute

import rowmill as rm
from rowmill import tasks
from rowmill.model.errors import RowmillError


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def shop(request):
    execute(url := request.getfixturevalue(request.param), "create table t (n int primary key)")
    return url


def adding(url, *numbers, transaction="load"):
    writing = rm.WriteDatabase(url, "t", transaction=transaction)
    return tasks.Run(rm.Rows(n=list(numbers)) >> writing)


def stored(url):
    return [n for (n,) in execute(url, "select n from t order by n")]


def test_tasks_see_each_others_work_and_others_only_after_the_commit(shop):
    def reading(transaction):
        return rm.ReadDatabase(shop, "select n + 10 as n from t", transaction=transaction)

    both = reading("load") >> rm.Union(reading("load") >> rm.Derive(n="n + 10"))
    summary = rm.run(
        tasks.Begin(shop, "load")
        >> tasks.Sql(shop, "insert into t values (1)", transaction="load")
        >> tasks.Run(both >> rm.WriteDatabase(shop, "t", transaction="load"))
        >> tasks.Run(reading(None) >> rm.WriteMemory("outside"))
        >> tasks.Commit("load")
    )
    assert len(summary.tables["outside"]) == 0
    assert stored(shop) == [1, 11, 21]


def test_a_rollback_undoes_all_since_the_last_commit(shop):
    rm.run(
        tasks.Begin(shop, "load")
        >> adding(shop, 1)
        >> tasks.Commit("load", close=False)
        >> adding(shop, 2)
        >> adding(shop, 3)
        >> tasks.Rollback("load", close=False)
        >> adding(shop, 4)
        >> tasks.Commit("load")
    )
    assert stored(shop) == [1, 4]


def test_a_task_that_fails_leaves_only_the_work_before_it(shop):
    failing = tasks.Begin(shop, "load") >> adding(shop, 1) >> (second := adding(shop, 2, 1))
    script = "insert into t values (3); insert into t values (1)"
    refused = tasks.Sql(shop, script, transaction="load", must_succeed=False, error_into="why")
    summary = rm.run([failing, second.on_error >> refused.recovers() >> tasks.Commit("load")])
    assert "line 1" in summary.variables["why"]
    assert stored(shop) == [1]


def test_work_that_nothing_commits_is_undone_with_a_warning(sqlite, capsys):
    execute(sqlite, "create table t (n int)")
    again = tasks.Begin(sqlite, "load") >> adding(sqlite, 2) >> tasks.Commit("load", close=False)
    rm.run(tasks.Begin(sqlite, "load") >> adding(sqlite, 1) >> again >> adding(sqlite, 3))
    assert capsys.readouterr().err.count("nothing committed load") == 2
    assert stored(sqlite) == [2]


def test_a_statement_that_commits_by_itself_does_not_spoil_the_transaction(mariadb):
    make = "create table t (n int)"
    rm.run(
        tasks.Begin(mariadb, "load")
        >> tasks.Sql(mariadb, make, transaction="load")
        >> adding(mariadb, 1)
        >> tasks.Sql(mariadb, make, transaction="load", must_succeed=False)
        >> adding(mariadb, 2)
        >> tasks.Commit("load")
    )
    assert stored(mariadb) == [1, 2]


def test_a_lost_connection_fails_the_commit(postgres):
    execute(postgres, "create table t (n int)")
    ending = tasks.Sql(
        postgres, "select pg_terminate_backend(pg_backend_pid())", transaction="load"
    )
    start = tasks.Begin(postgres, "load") >> adding(postgres, 1) >> ending
    with pytest.raises(RowmillError, match="undone all of the transaction load"):
        rm.run([start, ending.on_error >> tasks.Pass().recovers() >> tasks.Commit("load")])


def test_a_transaction_must_have_begun(sqlite):
    with pytest.raises(RowmillError, match="load is not open"):
        rm.run(adding(sqlite, 1))


def test_a_cursor_cannot_move_ahead_of_the_commit(sqlite):
    execute(sqlite, "create table t (n int)", "create table s as select 1 as n")
    new = rm.ReadDatabase(sqlite, table="s", cursor={"name": "new", "column": "n"})
    loading = tasks.Run(new >> rm.WriteDatabase(sqlite, "t", transaction="load"))
    with pytest.raises(RowmillError, match="a cursor would move on"):
        rm.run(tasks.Begin(sqlite, "load") >> loading)


def test_a_run_that_began_a_transaction_is_not_resumed(sqlite, cli, tmp_path):
    rm.save(tasks.Begin(sqlite, "load") >> tasks.Fail("halt"), tmp_path / "job.yaml")
    assert "halt" in cli("run job.yaml").err
    assert "run the job afresh" in cli("run job.yaml --resume").err
