import pytest
from feeding import drop, lines, once, records, watch

import rowmill as rm

TABLE = rm.Rows(id=["a", "a", "b"], tag=["x", "y", "z"])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (rm.Sort("n"), "it cannot take a feed's rows"),
        (rm.Limit(3), "it cannot take a feed's rows"),
        (rm.Unique("id"), "use deduplicate"),
        (rm.GroupBy("id", t="sum(n)"), "use aggregate"),
        (rm.Sequence("s"), "use aggregate"),
        (rm.Join(TABLE, "id", how="full"), "it cannot take a feed's rows"),
        (rm.PythonRows(dict), "with `adds` or `columns`"),
        (rm.PythonBatches(print, adds={}), "use python_rows"),
        (rm.CallHttp("http://127.0.0.1:1"), "use lookup_profile"),
        (rm.Union(TABLE), "only branches of the feed's own rows"),
        (rm.Derive(at="now()"), "give its source an `arrival_column`"),
        (rm.Derive(x="1").max_rejects("1%"), "a count of the rejects"),
        (rm.WriteParquet("a.parquet"), "a feed adds to its files"),
        (rm.WriteJson("{group}.json"), "write JSON Lines"),
        (rm.WriteCsv("in/{group}.csv"), "would read its own output"),
        (rm.WriteCsv("one.csv"), "put {group} in the path"),
        (rm.WriteCsv("s3://bucket/{group}.csv"), "must be on this machine"),
        (rm.WriteDatabase("sqlite:///a.db", "t", create=True, truncate=True), "for every batch"),
        (rm.WriteDatabase("sqlite:///a.db", "t"), "has no table 't'"),
    ],
)
def test_a_step_that_would_depend_on_batches_or_restarts_fails_the_check(step, message):
    with pytest.raises(rm.CheckError, match=message):
        rm.check(watch(groups=2, group_by="id") >> step)


def test_a_feed_has_one_source_and_declares_its_columns():
    with pytest.raises(rm.CheckError, match="a feed has one source that never ends"):
        rm.check([watch(), watch()])
    with pytest.raises(rm.CheckError, match="cannot guess its `columns`"):
        rm.check(watch(columns={}))
    with pytest.raises(rm.CheckError, match="`roll` is for a feed"):
        rm.check(TABLE >> rm.WriteCsv("a.csv", roll="5m"))
    with pytest.raises(rm.ParamError, match="is no feed"):
        rm.run(TABLE, once=True)


@rm.flow
def doubled(rows: rm.Stream):
    return rows >> rm.Derive(n="n * 2")


@pytest.mark.parametrize("batch_rows", [1, 100])
def test_the_steps_of_flows_work_in_a_feed_and_branches_merge_in_source_order(batch_rows):
    @rm.function
    def loud(text: str) -> str:
        return text.upper()

    drop("a.csv", "a,1", "b,2", "c,3", "b,4")
    odd = watch(arrival_column="came") >> rm.Filter("n % 2 = 1")
    merged = (
        odd
        >> rm.Subflow(doubled)
        >> rm.Union(odd.otherwise >> rm.Derive(even=True))
        >> rm.Join(TABLE, "id", how="left")
        >> rm.Lookup(rm.Rows(tag=["z"], last=[True]), "tag")
        >> rm.PythonRows(lambda row: {"id": row["id"] * 2}, adds={})
        >> rm.Derive(id="loud(id)", recent="year(came) > 2020")
        >> rm.Filter("n > 100").enabled(False)
        >> rm.Drop("came")
    )
    once(
        [merged >> rm.Write("out.csv"), TABLE >> rm.WriteJson("table.jsonl")], batch_rows=batch_rows
    )
    assert lines("out.csv") == [
        "id,n,even,tag,last,recent",
        "AA,2,,x,,true",
        "AA,2,,y,,true",
        "BB,2,true,z,true,true",
        "CC,6,,,,true",
        "BB,4,true,z,true,true",
    ]
    assert len(records("table.jsonl")) == 3
