import json

import pytest
from feeding import ask, drop, once, records, running, until, watch
from servers.databases import execute
from support import write

import rowmill as rm


def enriching(**options):
    state = options.pop("state", "state")
    source = watch(state=state, profiles=options.pop("profiles", None))
    return source >> rm.LookupProfile("plans", "id", **options) >> rm.WriteJson("out.jsonl")


def plans():
    return ask("FROM plans ORDER BY id")


def test_a_profile_is_made_replaced_upserted_and_deleted_from(cli, sqlite):
    write("p.csv", "id,plan\n7,a\n8,b\n")
    assert "--key makes one" in cli("state load state plans p.csv").err
    assert (
        cli("state load state plans p.csv --key id --column id=text").err
        == "state is a new state folder\nplans has 2 rows in version 1\n"
    )
    write("u.csv", "plan,id,more\nc,8,\nd,9,\ne,9,")
    cli("state load state plans u.csv --mode upsert")
    assert plans() == [("7", "a"), ("8", "c"), ("9", "e")]
    write("d.csv", "id\n8\n99")
    cli("state load state plans d.csv --mode delete")
    assert plans() == [("7", "a"), ("9", "e")]
    execute(sqlite, "create table t (id int, plan text)", "insert into t values (1, 'z')")
    assert (
        cli(f"state load state plans --connection {sqlite} --sql select/**/*/**/from/**/t").code
        == 0
    )
    assert plans() == [("1", "z")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("id,plan\n1,a\n1,b", "would have id = '1' twice"),
        ("id,plan\n,a", "is null"),
        ("id\n1", "no column 'plan'"),
    ],
)
def test_rows_that_are_wrong_leave_a_profile_as_it_was(rows, message, cli):
    once(enriching(table=rm.Rows(id=["a"], plan=["gold"])))
    assert message in cli(f"state load state plans {write('p.csv', rows)}").err
    assert plans() == [("a", "gold")]


def test_an_operators_changes_stand_until_the_feeds_own_table_changes(cli):
    write("seed.csv", "id,plan\na,gold\n")
    once(feed := enriching(table=rm.ReadCsv("seed.csv")))
    write("more.csv", "id,plan\nb,basic\n")
    cli("state load state plans more.csv --mode upsert")
    once(feed)
    assert plans() == [("a", "gold"), ("b", "basic")]
    write("seed.csv", "id,plan\na,none\n")
    once(feed)
    assert plans() == [("a", "none")]


def test_feeds_share_a_profile_and_the_ledger_says_which_version_was_seen(cli):
    with pytest.raises(rm.CheckError, match="rowmill state load shared plans FILE --key"):
        once(enriching(profiles="shared"))
    write("p.csv", "id,plan\na,gold\n")
    cli("state load shared plans p.csv --key id")
    with running(enriching(profiles="shared")) as log:
        for number, text in enumerate(["id,plan\na,basic\n", "id,other\na,1\n"]):
            cli(f"state load state plans {write('p.csv', text)} --key id")
            drop(f"{number}.csv", "a,1")
            until(lambda number=number: len(records("out.jsonl")) > number)
    assert [each["plan"] for each in records("out.jsonl")] == ["basic", "basic"]
    assert "warning profile plans: version 3 has other columns, and waits for a restart" in log
    assert [json.loads(each) for (each,) in ask("SELECT profiles FROM ledger")] == [
        {"plans": {"2": 0}}
    ] * 2


def test_keys_match_by_value_and_a_null_matches_nothing():
    table = rm.Rows(price=["1.50"], band=["low"], columns={"price": "decimal(9,2)"})
    given = rm.Rows(p=["1.5000", "1.5001", None], columns={"p": "decimal(12,4)"})
    found = rm.to_arrow(given >> rm.LookupProfile("bands", {"p": "price"}, table=table))
    assert found["band"].to_pylist() == ["low", None, None]
    with pytest.raises(rm.CheckError, match="is text but the profile's price is decimal"):
        rm.check(rm.Rows(price=["1.50"]) >> rm.LookupProfile("bands", "price", table=table))
