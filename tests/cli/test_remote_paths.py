"""Paths on a server, in every place where a user gives a path."""

import traceback
from pathlib import Path
from urllib.parse import quote

import pytest
from servers.sftp import PASSWORD
from support import write

import rowmill as rm

PYTHON_FLOW = """
from pathlib import Path
import rowmill as rm

@rm.flow
def copy(data: Path, out: Path = Path("{url}/default")):
    return rm.ReadCsv(data / "a.csv") >> rm.WriteJson(out / "a.jsonl")
"""
YAML_FLOW = """
rowmill: 1
params: {{data: path, out: {{type: path, default: "{url}/default"}}}}
flow:
  - read_csv: ${{data}}/a.csv
  - write_json: ${{out}}/a.jsonl
"""
JOB = """
rowmill: 1
params: {root: path}
job:
  - wait_for_file: {path: "${root}/in/*.zip", settle: 0, into: delivery}
  - unzip: {source: "${delivery}", target: "${root}/work"}
  - for_each_file: ${root}/work/*.csv
    flow:
      - read_csv: {path: "${file}", columns: {n: integer}}
      - write_csv: {path: "${root}/all.csv", append: true}
  - zip: {source: "${root}/all.csv", target: all.zip}
  - copy: {source: all.zip, target: "${root}/out/"}
  - move: {source: "${delivery}", target: "${root}/done/"}
  - delete: {path: "${root}/work", folders: true}
"""


@pytest.mark.parametrize(("name", "text"), [("f.py", PYTHON_FLOW), ("f.yaml", YAML_FLOW)], ids=len)
def test_a_path_parameter_may_be_a_url(cli, remote, name, text):
    remote.put("a.csv", "n\n1\n")
    write(name, text.format(url=remote.url))
    assert cli(f"run {name} {remote.url}").code == 0
    assert f"{remote.url}/b/a.jsonl" in cli(f"run {name} {remote.url}/ -p out={remote.url}/b").err
    made = dict.fromkeys(["default/a.jsonl", "b/a.jsonl"], b'{"n":1}\n')
    assert remote.files() == {"a.csv": b"n\n1\n", **made}


def test_the_project_file_may_hold_urls(cli, s3):
    s3.put("a.csv", "n\n1\n")
    project = f"params: {{data: '{s3.url}'}}\nfiles: {{orders: {{path: '${{data}}/a.csv'}}}}"
    write("rowmill.yaml", f"rowmill: 1\n{project}")
    write("flows/f.yaml", YAML_FLOW.format(url=s3.url))
    assert cli("preview orders --json").out == '{"n":1}\n'
    assert cli("run flows/f.yaml").code == 0
    assert s3.files()["default/a.jsonl"] == b'{"n":1}\n'


def test_a_remote_file_is_previewed_and_its_definition_proposed(cli, remote):
    url = remote.put("orders", "n;v\n1;a\n")
    assert cli(f"preview {url} --json").out == '{"n":1,"v":"a"}\n'
    proposal = cli(f"schema {url}").out
    assert f"path: {url}\n" in proposal
    write("rowmill.yaml", f"rowmill: 1\n{proposal}")
    assert cli("preview orders --json").out == '{"n":1,"v":"a"}\n'


def deliver(cli, place, last):
    write("new/1.csv", "n\n1\n")
    write("new/2.csv", f"n\n{last}\n")
    write("pack.yaml", f"rowmill: 1\njob: [zip: {{source: new, target: '{place.url}/in/a.zip'}}]")
    assert cli("run pack.yaml").code == 0
    write("job.yaml", JOB)


def test_a_job_of_file_tasks_is_resumed_with_its_paths(cli, place):
    deliver(cli, place, "x")
    assert cli(f"check job.yaml -p root={place.url}").code == 0
    failed = cli(f"run job.yaml {place.url}")
    assert (failed.code, f"{place.url}/work/2.csv" in failed.err) == (1, True)
    place.put("work/2.csv", "n\n2\n")
    resumed = cli(f"run job.yaml {place.url} --resume")
    assert resumed.code == 0, resumed.err
    assert sorted(place.files()) == ["all.csv", "done/a.zip", "out/all.zip"]
    assert place.files()["all.csv"] == b"n\n1\n2\n"


def test_a_resumed_path_is_still_a_url_in_text(cli, s3):
    wait = f"wait_for_file: {{path: '{s3.put('a', '')}', settle: 0, into: found}}"
    write(
        "job.yaml",
        f"rowmill: 1\njob:\n- {wait}\n- copy: {{source: a, target: b}}\n- log: ${{found}}",
    )
    assert cli("run job.yaml").code == 1
    write("a", "")
    assert f"log: {s3.url}/a\n" in cli("run job.yaml --resume").err


def test_a_password_in_a_parameter_is_neither_shown_nor_kept(cli, sftp_by_password, monkeypatch):
    monkeypatch.setenv("ROWMILL_STATE", str(state := Path("state").absolute()))
    share = sftp_by_password
    share.url = share.url.replace("//", f"//ann:{quote(PASSWORD, safe='')}@")
    deliver(cli, share, "x")
    lines = [f"run job.yaml {share.url}", f"run job.yaml {share.url} --resume"]
    lines += [f"{verb} {share.url}/work/1.csv" for verb in ("preview", "schema")]
    results = [cli(line) for line in [*lines, "runs", "runs 2"]]
    assert [each.code for each in results] == [1, 1, 0, 0, 0, 0]
    assert "2.csv" in results[1].err
    with pytest.raises(rm.RunError, match=r"2\.csv") as caught:
        cli(f"run job.yaml {share.url} --resume --debug")
    assert "sesame" not in repr([results, traceback.format_exception(caught.value)])
    assert [p for p in state.rglob("*") if p.is_file() and b"sesame" in p.read_bytes()] == []


@pytest.mark.parametrize("login", ["ann:wrong-sesame", "ann:open/sesame", "ann:sesame@"])
@pytest.mark.parametrize("line", ["preview {}/a.csv", "schema {}/a.csv", "run f.yaml {}"])
def test_no_traceback_of_a_refused_login_shows_the_password(cli, sftp_by_password, login, line):
    write("f.yaml", YAML_FLOW.format(url="out"))
    url = sftp_by_password.url.replace("//", f"//{login}@")
    with pytest.raises(rm.RowmillError, match=r"refused the login|not a valid address") as caught:
        cli(f"{line.format(url)} --debug")
    assert "sesame" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("url", ["ftp://127.0.0.1/in", "gs://lake", "s3a://lake"])
def test_another_kind_of_url_does_not_become_a_local_folder(cli, url):
    write("a.csv", "n\n1\n")
    write("f.yaml", YAML_FLOW.format(url="out"))
    write("move.yaml", f"rowmill: 1\njob: [move: {{source: a.csv, target: '{url}/'}}]")
    for line in (f"run f.yaml . {url}", "run move.yaml", f"preview {url}/a.csv"):
        assert f"but not with {url.partition(':')[0]}://" in cli(line).err
    assert (Path("a.csv").exists(), list(Path().glob("*:"))) == (True, [])
