import jsonschema
import pytest
from kettle_files import grid, ktr, step, translated, xml
from kettle_jobs import entry, equals, kjb, log, outcome, run, setting
from support import write

import rowmill as rm
from rowmill.files.json_schema import job_schema
from rowmill.files.yaml_writing import text_of


def cast():
    """`bad` is an error, `no` is false without one, and the letters log their names."""
    return {
        **{name: log(name) for name in "abcd"},
        "bad": entry("SET_VARIABLES", "bad", filename="absent.properties"),
        "no": equals("no", "x", "1"),
        "reset": setting("reset", x="2"),
        "ok": entry("SUCCESS", "ok"),
        "abort": entry("ABORT", "abort", message="stop"),
        "dummy": entry("SPECIAL", "dummy", dummy=True),
        "fork": entry("SPECIAL", "fork", dummy=True, parallel=True),
    }


def staged(hops, path="job.kjb"):
    names = hops.replace(",", " ").split()
    return kjb(*(each for name, each in cast().items() if name in names), hops=hops, path=path)


@pytest.mark.parametrize(
    ("hops", "said", "parent_sees"),
    [
        ("start > a, a + b, a - c", "a b", "true"),
        ("start > a, start > b, a > c, b > c, c > d", "a c d b c d", "true"),
        ("start > b, start > a", "b a", "true"),
        ("start > a, a x b, b > c", "a", "true"),
        ("start > bad, bad + a", "!", "false"),
        ("start > bad, bad + a, bad - b", "b !", "false"),
        ("start > bad, bad > a, a + b, a - c", "a b !", "false"),
        ("start > bad, bad - a, a > ok", "a", "true"),
        ("start > bad, bad - reset, reset + a", "a", "true"),
        ("start > bad, bad - reset, bad - a", "a", "true"),
        ("start > bad, bad - a, a > ok, bad - b", "a b !", "false"),
        ("start > bad, start > a", "a", "true"),
        ("start > a, start > bad", "a !", "false"),
        ("start > no, no + a", "", "false"),
        ("start > no, no + a, no - b", "b", "true"),
        ("start > no, no + dummy, no - dummy", "", "false"),
        ("start > bad, bad - dummy", "", "false"),
        ("start > bad, bad - no", "", "false"),
        ("start > a, a > abort, abort > c, start > b", "a !", "false"),
        ("start > fork, fork > bad, fork > a", "a !", "false"),
        ("start > fork, fork > a, fork > no", "a", "true"),
        ("start > fork, fork > ok, fork > reset, ok > a, reset > a, start > b", "a a b", "true"),
    ],
)
def test_hops_are_followed_depth_first_and_the_last_entry_decides(hops, said, parent_sees):
    job = staged(hops)
    rm.check(job)
    assert outcome(job) == said
    hops = "start > job.kjb, job.kjb + true, job.kjb - false"
    parent = kjb(run("job.kjb"), log("true"), log("false"), hops=hops, path="parent.kjb")
    assert outcome(parent).removesuffix(" !").split()[-1] == parent_sees


USUAL = """rowmill: 1
inherit: true
job:
  - name: start
    pass: {}
    position: [0, 0]
  - name: extract
    run: flow.ktr
    otherwise: abort
    note: Reads the shop.
    position: [10, 20]
  - name: load-save
    run: flow.ktr
    otherwise: abort
    note: The hop to extract is disabled.
    position: [0, 0]
  - name: ok
    pass: {}
    then: []
    position: [0, 0]
  - name: abort
    fail: stop
    position: [0, 0]
"""


def test_the_usual_job_is_plain_yaml_that_saves_and_fits_the_schema():
    ktr(grid({"n": "Integer"}, ["1"]))
    first = run("flow.ktr", "extract", description="Reads the shop.", xloc=10, yloc=20)
    hops = "start > extract, extract - abort, extract + load/save, load/save - abort"
    hops += ", load/save + ok, load/save x extract"
    job = kjb(cast()["abort"], cast()["ok"], first, run("flow.ktr", "load/save"), hops=hops)
    content = translated(job).content
    assert text_of(content) == USUAL
    jsonschema.validate(content, job_schema())
    rm.save(write("job.yaml", USUAL), "again.yaml")
    assert set(rm.run("again.yaml").tasks) == {"start", "extract", "load-save", "ok"}


def test_a_loop_goes_round_until_its_test_is_true():
    hops = "start > first, first > grow, grow > a, a > full, full - grow, full + b"
    entries = setting("first", x="."), setting("grow", x="${x}."), log("a", "${x}"), log("b")
    job = kjb(*entries, equals("full", "x", "...."), hops=hops)
    rm.check(job)
    assert outcome(job) == ".. ... .... b"


@pytest.mark.parametrize("parallel", [False, True])
def test_a_start_that_repeats_goes_on_until_the_job_is_aborted(parallel):
    start = {"repeat": True, "schedulerType": 1, "intervalMinutes": 0, "parallel": parallel}
    entries = setting("grow", x="${x}."), log("a", "${x}"), equals("full", "x", "-..")
    hops = "start > grow, grow > a, a > full, full + abort" + ", start > ok" * parallel
    job = kjb(*entries, cast()["abort"], cast()["ok"], hops=hops, start=start, params={"x": "-"})
    assert outcome(job) == "-. -.. !"


@pytest.mark.parametrize(
    ("settings", "wait"),
    [
        ({"schedulerType": 1, "intervalMinutes": 2, "intervalSeconds": 5}, "125s"),
        ({"schedulerType": 2, "hour": 6, "minutes": 5}, {"until": "06:05"}),
        ({"schedulerType": 3, "hour": 18, "weekDay": 0}, {"until": "18:00", "day": "sunday"}),
        ({"schedulerType": 4, "hour": 1, "DayOfMonth": 15}, {"until": "01:00", "day": 15}),
    ],
)
def test_a_schedule_is_a_wait(settings, wait):
    assert translated(kjb(start=settings)).content["job"][0]["wait"] == wait


def test_delays_message_boxes_and_fine_log_levels():
    delay = entry("DELAY", maximumTimeout="${pause}", scaletime=1)
    box = entry("MSGBOX_INFO", titremessage="Note", bodymessage="${who} %%who%% ${nobody}")
    job = kjb(delay, box, log("fine", loglevel="Debug"), log("a"), params={"who": "me"})
    rm.check(job)
    assert outcome(job) == "Note: me me ${nobody} a"
    assert translated(kjb(delay | {"maximumTimeout": 3})).content["job"][1]["wait"] == "3m"


def test_two_copies_of_an_entry_have_their_own_hops():
    entries = [entry("SPECIAL", "start"), log("a", nr=0), log("a", nr=1), log("b")]
    ends = [("start", 0, "a", 0), ("a", 0, "b", 0), ("b", 0, "a", 1)]
    hops = [dict(zip(("from", "from_nr", "to", "to_nr"), each, strict=True)) for each in ends]
    content = {"entries": {"entry": entries}, "hops": {"hop": hops}}
    assert outcome(write("job.kjb", xml("job", content))) == "a b a"


def test_a_hop_workflow_runs_pipelines_of_its_project():
    write("project-config.json", "{}")
    transforms = [grid({"n": "Integer"}, ["7"]), step("RowsToResult")]
    order = {"hop": {"from": "grid", "to": "RowsToResult"}}
    write("lib/a.hpl", xml("pipeline", {"order": order, "transform": transforms}))
    child = entry("PIPELINE", filename="${PROJECT_HOME}/lib/a.hpl", run_configuration="local")
    hops = [{"from": "SPECIAL", "to": "PIPELINE"}, {"from": "PIPELINE", "to": "DUMMY"}]
    content = {
        "actions": {"action": [entry("SPECIAL"), child, entry("DUMMY")]},
        "hops": {"hop": hops},
    }
    summary = rm.run(write("main/job.hwf", xml("workflow", content)))
    assert summary.tables["result_rows"].to_pylist() == [{"n": 7}]


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        (entry("TELEPATHY", password="hush"), "this type of entry is not supported"),
        (log("b", colour="red"), "the setting colour is not supported"),
        (run("absent.ktr"), "there is no file for absent.ktr"),
        (
            run("flow.ktr", slave_server_name="far"),
            "the setting slave_server_name is not supported",
        ),
        (run("flow.ktr"), "flow.ktr has a gap"),
        (run("inner.kjb"), "inner.kjb has a gap"),
    ],
)
def test_a_gap_at_any_depth_stops_the_job_before_anything_runs(last, reason):
    ktr(grid({"n": "Integer"}, ["1"]), step("Telepathy"))
    kjb(run("flow.ktr"), path="inner.kjb")
    job = kjb(log("a"), last)
    assert [each.reason for each in translated(job).all_gaps()] == [reason]
    assert "hush" not in text_of(translated(job).content)
    assert outcome(job) == "!"
    with pytest.raises(rm.CheckError, match=r"\.(kjb|ktr):\d+\): it could not be imported"):
        rm.check(job)


def test_a_gap_in_a_file_that_only_the_run_names_ends_the_job_whatever_its_hops():
    ktr(grid({"n": "Integer"}, ["1"]), step("Telepathy"))
    kjb(run("${FILE}", "any"), cast()["ok"], hops="start > any, any > ok", path="inner.kjb")
    hops = "start > a, a > inner.kjb, inner.kjb > ok, ok > b"
    job = kjb(log("a"), run("inner.kjb"), cast()["ok"], log("b"), hops=hops, params={"FILE": ""})
    assert outcome(job, FILE="flow.ktr") == "a !"


def test_an_entry_that_no_hop_reaches_is_kept_and_is_no_gap():
    ktr(step("Telepathy"))
    job = kjb(log("a"), entry("TELEPATHY"), run("flow.ktr"), hops="start > a, a x TELEPATHY")
    result = translated(job)
    assert [each.get("enabled") for each in result.content["job"]] == [None, None, False, False]
    assert (result.all_gaps(), outcome(job)) == ([], "a")


def test_a_job_with_no_start_is_a_gap():
    job = write("job.kjb", xml("job", {"entries": {"entry": [log("a")]}}))
    assert (translated(job).gaps[0].reason, outcome(job)) == ("the job has no start entry", "!")
