from datetime import date
from decimal import Decimal

import pytest
from servers.databases import execute
from support import perform, write

import rowmill as rm
from rowmill import tasks


@pytest.fixture
def shop(database):
    execute(database, "create table t (n integer primary key, s varchar(40))")
    return database


def test_variables_are_bound_as_values_and_changes_are_counted(shop):
    script = """
        insert into t values (1, $text), (2, '100% $text;');
        -- a comment; with a semicolon
        update t set n = n + $step where n = 2;
        select max(n) as top, count(*) as Total from t;
    """
    task = tasks.Sql(shop, script, take=["top", "total"], count_into="changed")
    assert perform(task, text="'); drop table t; --", step=5) == {
        "changed": 3,
        "top": 7,
        "total": 2,
    }
    assert execute(shop, "select s from t order by n") == [
        ("'); drop table t; --",),
        ("100% $text;",),
    ]


@pytest.mark.parametrize("kind", ["sqlite", "duck", "postgres"])
def test_changes_are_counted_whatever_the_statement_returns(request, kind):
    script = """
        create table t (n integer);
        with two as (select 1 union all select 2) insert into t select * from two;
        delete from t returning n
    """
    assert perform(tasks.Sql(request.getfixturevalue(kind), script, count_into="n")) == {"n": 4}


def test_taken_values_keep_their_types_and_no_row_gives_nulls(postgres):
    query = "select date '2024-02-29' as day, 1.50 as price where $found"
    task = tasks.Sql(postgres, query, take=["day", "price"])
    assert perform(task, found=True) == {"day": date(2024, 2, 29), "price": Decimal("1.50")}
    assert perform(task, found=False) == {"day": None, "price": None}


@pytest.mark.parametrize("wrapper", ["{}", "begin; {}; commit;", "{}; commit"])
def test_a_failure_names_its_line_and_undoes_the_statements_before_it(shop, wrapper):
    script = "insert into t values (1, 'a');\n\ninsert into t values (1, 'b')"
    write("load.sql", "\ufeff" + wrapper.format(script).replace("\n", "\r\n"))
    with pytest.raises(rm.RunError, match=r"load\.sql, line 3: "):
        perform(tasks.Sql(shop, file="load.sql"))
    assert execute(shop, "select * from t") == []


@pytest.mark.parametrize(
    ("last", "message"),
    [("select n from t", "several rows"), ("select 1 as m", "no column 'n'")],
)
def test_a_result_that_cannot_be_taken_undoes_the_statements(shop, last, message):
    with pytest.raises(rm.RunError, match=message):
        perform(tasks.Sql(shop, ["insert into t values (1, 'a'), (2, 'b')", last], take="n"))
    assert execute(shop, "select * from t") == []


def test_with_no_transaction_each_statement_counts_and_none_is_left_open(shop):
    with pytest.raises(rm.RunError, match="line 1"):
        perform(tasks.Sql(shop, "insert into t values (1, 'a'); nonsense", transaction=False))
    perform(tasks.Sql(shop, "begin; insert into t values (2, 'b')", transaction=False))
    assert execute(shop, "select n from t order by n") == [(1,), (2,)]


@pytest.mark.parametrize("kind", ["sqlite", "mariadb"])
def test_a_script_may_make_a_trigger(request, kind):
    script = """
        create table t (n integer); create table seen (n integer);
        create trigger noting after insert on t for each row begin
            insert into seen values (new.n); insert into seen values (-new.n);
        end;
        insert into t values (4);
        select count(*) as seen from seen
    """
    assert perform(tasks.Sql(request.getfixturevalue(kind), script, take="seen")) == {"seen": 2}


def test_a_time_out_interrupts_the_database_and_undoes_the_rest(postgres):
    execute(postgres, "create table t (n integer)")
    with pytest.raises(rm.RunError, match="timed out"):
        rm.run(tasks.Sql(postgres, "insert into t values (1); select pg_sleep(600)").timeout(0.5))
    assert execute(postgres, "select * from t") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("statements: select $dya", "line 1: no variable 'dya'"),
        ("statements: 'select ${day}'", "write $name in SQL"),
        ("statements: ['select ${day}']", "write $name in SQL"),
        ("statements: select 1; commit; select 2", "set `transaction` to false"),
        ("statements: '-- nothing'", "there is no statement"),
        ("file: latin.sql", "latin.sql is not in utf-8"),
        ("count_into: n", "give either `statements` or a `file`"),
    ],
)
def test_the_check_finds_a_wrong_script_without_connecting(cli, options, message):
    write("latin.sql", b"select '\xe9'")
    task = f"sql: {{connection: 'sqlite:///no/such/folder.db', {options}}}"
    write("job.yaml", f"rowmill: 1\nparams: {{day: {{default: x}}}}\njob:\n  - {task}\n")
    result = cli("check job.yaml")
    assert (result.code, message in result.err) == (1, True), result.err


def test_json_from_postgres_is_taken_as_text_with_all_its_digits(postgres):
    query = """select '{"n": 1234567890.0987654321}'::jsonb as c"""
    taken = perform(tasks.Sql(postgres, query, take="c"))
    assert taken == {"c": '{"n": 1234567890.0987654321}'}
