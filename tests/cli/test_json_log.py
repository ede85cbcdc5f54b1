import json

from support import write

JOB = """rowmill: 1
job:
  - name: make
    flow: [{generate: 2}, {log: seen}, {write_csv: out.csv}]
  - log: "two\\nlines ${env.TOKEN}"
  - fail: no luck
    retries: 1
    retry_wait: 0.01
"""


def events(result):
    return [json.loads(line) for line in result.err.splitlines()]


def test_every_line_is_an_object_that_names_the_run_and_holds_no_secret(cli, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter22")
    result = cli(f"run {write('job.yaml', JOB)} --log-format json")
    told = events(result)
    assert (result.code, result.out) == (1, "")
    assert {(each["name"], each["run"]) for each in told} == {("job", 1)}
    assert [(e.get("task"), e["event"], e["level"]) for e in told if e["event"] != "message"] == [
        (None, "started", "info"),
        *[(task, event, "info") for task in ("make", "log") for event in ("started", "ok")],
        ("fail", "started", "info"),
        ("fail", "retrying", "warning"),
        ("fail", "failed", "error"),
        (None, "failed", "error"),
    ]
    assert "two\nlines ${env.TOKEN}" in [each["message"] for each in told]
    assert (told[-1]["failed_task"], told[-1]["where"]) == ("fail", "job.yaml:6")


def test_a_flow_ends_with_its_counts(cli):
    write("a.yaml", "rowmill: 1\nflow: [{generate: 2}, {write_csv: out.csv}]")
    last = events(cli("run a.yaml --log-format json"))[-1]
    assert (last["event"], [each["rows"] for each in last["counts"]]) == ("ok", [2, 2])


def test_a_file_that_does_not_load_is_told_in_json_too(cli):
    (only,) = events(cli("run absent.yaml --log-format json"))
    assert (only["level"], only["message"]) == ("error", "no flow 'absent.yaml'")
