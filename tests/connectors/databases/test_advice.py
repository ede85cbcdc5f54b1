import pytest
from servers.databases import execute
from support import rows

import rowmill as rm


@pytest.mark.parametrize(("table", "ending"), [("ordres", "did you mean 'orders'?"), ("zzz", "")])
def test_a_missing_table_brings_up_the_nearest(database, table, ending):
    execute(database, "create table orders (n int)")
    lookup = rm.Rows(n=[1]) >> rm.LookupDatabase(database, table, "n")
    for stream in (rm.ReadDatabase(database, table=table), lookup):
        with pytest.raises(rm.CheckError, match=table) as raised:
            rows(stream)
        assert str(raised.value).endswith(ending)
        assert str(raised.value).lower().count("did you mean 'o") == bool(ending)


def test_the_nearest_table_is_of_the_same_schema_and_spelt_as_stored(postgres):
    execute(postgres, "create schema sales", 'create table sales."Orders" (n int)')
    with pytest.raises(rm.CheckError, match=r"did you mean 'sales\.Orders'"):
        rows(rm.ReadDatabase(postgres, table="sales.orders"))


def test_a_query_given_as_a_table_is_pointed_out(sqlite):
    with pytest.raises(rm.CheckError, match="give it as `sql`"):
        rows(rm.ReadDatabase(sqlite, table="select * from orders"))


@pytest.mark.parametrize("mark", ["?", ":n", "%s", "$1"])
def test_the_marks_of_other_tools_are_pointed_out(database, mark):
    with pytest.raises(rm.CheckError, match=r"to bind a value, write \$name"):
        rows(rm.Rows(n=[1]) >> rm.QueryDatabase(database, f"select 1 as m where 1 = {mark}"))


def test_a_cast_or_a_quoted_sign_is_no_such_mark(postgres):
    with pytest.raises(rm.CheckError, match=r"does not exist$"):
        rows(rm.ReadDatabase(postgres, "select '?', nmae::text -- why?"))


def test_a_name_within_quotes_stays_text_and_brings_one_warning(sqlite, capsys):
    query = rm.QueryDatabase(sqlite, "select '$cost' as a, '$who' as b")
    assert rows(rm.Rows(who=["ann"]) >> query) == [{"who": "ann", "a": "$cost", "b": "$who"}]
    assert capsys.readouterr().err.splitlines() == [
        "query_database: within quotes $who is mere text; to bind its value, leave them out"
    ]
