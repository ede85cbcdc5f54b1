from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.api import Launch


def job(*entries):
    lines = "".join(f"  - {entry}\n" for entry in entries)
    return write(
        "job.yaml", f"rowmill: 1\nparams: {{n: {{type: integer, default: 1}}}}\njob:\n{lines}"
    )


KEEP = "flow: [{rows: [{a: 1}]}, {write_memory: t}]"
SET = "flow: [{rows: [{newest: 2024-01-01}]}, {set_variables: }]"


def test_a_check_follows_variables_and_tables_and_runs_nothing(capsys):
    use = "flow: [{read_memory: t}, {filter: 'a > $n and $newest is null'}, {write_csv: out.csv}]"
    checked = job(KEEP, SET, use, "log: ${newest}", "fail: never", "program: [touch, x]")
    assert Launch(checked).check() == []
    assert (list(Path().iterdir()), capsys.readouterr().err) == ([checked], "")


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([KEEP, "flow: [{read_memory: t}, {filter: b > 1}]"], "no column 'b'"),
        ([SET, "flow: [{rows: [{a: 1}]}, {filter: b > 1}]"], "no column 'b'"),
        ([KEEP, "{flow: [{read_memory: t}], after: []}"], "no table 't'"),
        ([SET, "log: ${newst}"], "did you mean 'newest'"),
        ([SET, "{log: a, when: $newst is null}"], "did you mean 'newest'"),
        ([SET, "{log: '${newest}', after: []}"], "no variable 'newest'"),
        (["log: ${error}"], "no variable 'error'"),
        ([KEEP, "{log: '${b}', for_each_row: t}"], "no variable 'b'"),
        (["set: {a: 1 +}"], "1 +"),
        (["flow: [{read_csv: absent.csv}]"], "absent.csv"),
    ],
)
def test_a_check_finds_what_a_run_would_meet(entries, cause):
    with pytest.raises(rm.CheckError) as caught:
        rm.check(job(*entries))
    assert cause in caught.value.cause
    assert caught.value.task


@pytest.mark.parametrize(
    "entries",
    [
        ["program: [fetch]", "{name: late, flow: [{read_csv: fetched.csv}]}"],
        ["{name: late, for_each_file: '*.csv', flow: [{read_csv: '${file}'}]}"],
        ["call: gc:enable", "{name: late, flow: [{read_memory: t}]}"],
    ],
)
def test_what_only_a_run_can_tell_is_named_and_no_error(entries):
    assert Launch(job(*entries)).check()[-1] == "late"


def test_a_branch_that_the_parameters_switch_off_is_not_checked():
    checked = job("{flow: [{read_csv: absent.csv}], when: $n > 1}")
    rm.check(checked)
    with pytest.raises(rm.CheckError, match=r"absent\.csv"):
        rm.check(checked, {"n": 2})


def test_the_plan_of_a_job_is_that_of_each_of_its_flows(cli):
    job(KEEP, "{name: use, flow: [{read_memory: t}, {derive: {b: a * 7}}, {write_csv: b.csv}]}")
    result = cli("check job.yaml --sql")
    assert result.code == 0
    assert "* 7" in result.out.partition("Task use")[2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("connection: rely, to: ops@example.org", "rely"),
        ("connection: rely, to: '${failed_task}@example.org'", "rely"),
        ("connection: 'smtp://localhost', to: ops example.org", "to: "),
    ],
)
def test_a_mail_that_quotes_the_error_has_its_server_and_addresses_checked(options, cause):
    with pytest.raises(rm.RowmillError) as caught:
        rm.check(job("log: a", f"{{on_error: log, mail: {{{options}, body: '${{error}}'}}}}"))
    assert (cause in caught.value.cause, caught.value.task) == (True, "mail")


def test_a_mail_whose_server_and_recipient_only_a_run_can_tell_is_left_to_it():
    mail = "mail: {connection: '${server}', to: '${who}', cc: 'a${n}@example.org'}"
    assert Launch(job("set: {server: '1', who: '2'}", mail)).check() == ["mail"]
