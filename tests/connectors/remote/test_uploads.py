import gzip
import re
from contextlib import closing
from pathlib import Path

import pytest
from connectors.file_support import run
from connectors.remote.remote_support import ONE, cause, noise, through
from support import column, write

import rowmill as rm
from rowmill.connectors.remote.uploads import Upload
from rowmill.files.project_search import find_project
from rowmill.jobs.context import TaskContext
from rowmill.model.context import RunContext
from rowmill.model.stopping import Stopped


def copy_of_noise(target, size=6_000_000):
    return rm.ReadLines(write("noise.txt", noise(size))) >> rm.WriteLines(target)


def test_a_large_file_replaces_the_old_one_and_leaves_nothing_else(remote):
    rm.run(copy_of_noise(remote.put("a.txt", "old"), 18_000_000))
    assert remote.files() == {"a.txt": noise(18_000_000)}


def test_no_rows_make_an_empty_file(remote):
    rm.run(rm.Rows(line=["a"]) >> rm.Filter("false") >> rm.WriteLines(remote.put("a.txt", "old")))
    assert remote.files() == {"a.txt": b""}


def test_outputs_are_split_by_value_and_by_count(remote):
    rows = rm.Rows(kind=["a", "b", "a", "a"], n=[1, 2, 3, 4])
    run(rows >> rm.WriteCsv(f"{remote.url}/{{kind}}/x.csv", rows_per_file=2), batch_rows=1)
    assert remote.files() == {
        "a/x_1.csv": b"kind,n\na,1\na,3\n",
        "a/x_2.csv": b"kind,n\na,4\n",
        "b/x_1.csv": b"kind,n\nb,2\n",
    }


@pytest.mark.parametrize("value", ["..", "a/../../b", "/etc"])
def test_no_value_leads_out_of_its_folder(remote, value):
    assert "file name" in cause(rm.Rows(v=[value]) >> rm.WriteCsv(f"{remote.url}/in/{{v}}/a.csv"))
    assert remote.files() == {}


def test_no_value_chooses_the_server(s3):
    assert "cannot be made from columns" in cause(ONE >> rm.WriteCsv("s3://{n}/a.csv"))


@pytest.mark.parametrize(("name", "unpack"), [("a.csv", bytes), ("a.csv.gz", gzip.decompress)])
def test_rows_are_appended(remote, name, unpack):
    for n in (1, 2):
        rm.run(rm.Rows(n=[n]) >> rm.WriteCsv(f"{remote.url}/{name}", append=True))
    assert {key: unpack(value) for key, value in remote.files().items()} == {name: b"n\n1\n2\n"}


def test_an_append_needs_the_same_header(remote):
    assert "its header is not n" in cause(ONE >> rm.WriteCsv(remote.put("a", "x\n"), append=True))
    assert remote.files() == {"a": b"x\n"}


@pytest.mark.parametrize("before", [{}, {"a.csv": "n\n0\n"}])
def test_an_append_keeps_what_another_has_written_meanwhile(remote, monkeypatch, before):
    def prepare(self, usual=Upload.prepare):
        usual(self)
        remote.put("a.csv", "n\n0\n9\n")

    for name, content in before.items():
        remote.put(name, content)
    monkeypatch.setattr(Upload, "prepare", prepare)
    found = cause(ONE >> rm.WriteCsv(f"{remote.url}/a.csv", append=True))
    assert "changed while rows were being added" in found
    assert remote.files() == {"a.csv": b"n\n0\n9\n"}


def test_a_file_can_be_rewritten_from_itself(remote):
    url = remote.put("a.csv", "n\n1\n")
    rm.run(rm.ReadCsv(url) >> rm.Derive(n="n + 1") >> rm.WriteCsv(url))
    assert remote.files() == {"a.csv": b"n\n2\n"}


def test_sheets_share_a_workbook(remote):
    url = f"{remote.url}/a.xlsx"
    rm.run([rm.Rows(n=[n]) >> rm.WriteExcel(url, sheet=f"s{n}") for n in (1, 2)])
    assert column(rm.ReadExcel(url, sheet="*"), "n") == [1, 2]


def test_two_steps_cannot_write_one_file(remote):
    url = f"{remote.url}/a.csv"
    assert "also writes" in cause([ONE >> rm.WriteCsv(url), ONE >> rm.WriteJson(Path(url))])


def test_a_folder_is_not_replaced(remote):
    remote.put("out/a.csv", "n\n")
    assert cause(ONE >> rm.WriteCsv(f"{remote.url}/out")).endswith("/out is a folder, not a file")


def test_a_check_writes_nothing(remote):
    rm.check([ONE >> rm.Write(f"{remote.url}/new/{name}") for name in ("a.csv", "a.xlsx")])
    assert remote.files() == {}


def outputs(remote):
    remote.put("old.csv", "n\n0\n")
    remote.put("added.csv", "n\n0\n")
    return [
        ONE >> rm.WriteCsv(f"{remote.url}/old.csv"),
        ONE >> rm.WriteCsv(f"{remote.url}/added.csv", append=True),
        ONE >> rm.WriteParquet(f"{remote.url}/new/{{n}}/a.parquet"),
        ONE >> rm.WriteExcel(f"{remote.url}/new/a.xlsx"),
    ]


@pytest.mark.parametrize("moment", ["write", "prepare", "commit"])
def test_a_failed_run_leaves_the_old_files_and_nothing_else(remote, monkeypatch, moment):
    def fail(*_):
        raise rm.RunError("the disk is full")

    # Files on this machine go last, so that the server's have been sent, or even shown.
    monkeypatch.setattr(f"rowmill.connectors.staging._LocalFile.{moment}", fail)
    assert cause([*outputs(remote), ONE >> rm.WriteCsv("here.csv")]) == "the disk is full"
    assert remote.files() == {"old.csv": b"n\n0\n", "added.csv": b"n\n0\n"}


def test_nothing_shows_until_every_output_has_been_sent(remote, monkeypatch):
    seen = []
    monkeypatch.setattr(
        "rowmill.connectors.staging._LocalFile.prepare", lambda _: seen.append(remote.files())
    )
    rm.run([*outputs(remote), ONE >> rm.WriteCsv("here.csv")])
    shown = {name: data for name, data in seen[0].items() if "/." not in f"/{name}"}
    assert shown == {"old.csv": b"n\n0\n", "added.csv": b"n\n0\n"}
    assert sorted(remote.files()) == ["added.csv", "new/1/a.parquet", "new/a.xlsx", "old.csv"]


def test_a_server_that_is_lost_keeps_the_old_file_and_debris_is_reported(remote, line, capsys):
    remote.put("a.txt", "old")
    line.after(2_000_000, line.cut)
    url = f"{through(line, remote)}/a.txt"
    found = cause([copy_of_noise(url), ONE >> rm.WriteCsv("here.csv")])
    assert found.startswith(f"cannot write {url}: ")
    # Which of these comes depends on where each of the parts was when the line went.
    assert re.search(
        rf":{line.port} (was lost|cannot be reached|did not answer within \d+ s)$", found
    )
    assert (remote.files()["a.txt"], Path("here.csv").exists()) == (b"old", False)
    assert "left on the server" in capsys.readouterr().err


def test_a_time_out_interrupts_an_upload_to_a_silent_server(remote, line, monkeypatch):
    monkeypatch.setattr("rowmill.connectors.remote.server._TIDYING", 0.2)
    remote.put("a.txt", "old")
    line.after(500_000, line.stall)
    copy = rm.tasks.Copy(write("a.txt", noise(3_000_000)), through(line, remote, timeout="1h"))
    assert cause(copy.timeout(1)) == "it timed out after 1 s"
    assert remote.files()["a.txt"] == b"old"


def test_a_stop_during_an_upload_leaves_nothing(remote, line):
    remote.put("a.txt", "old")
    task = rm.tasks.Copy(write("a.txt", noise(30_000_000)), through(line, remote))
    context = TaskContext("copy", RunContext(find_project(None)))
    line.after(1_000_000, context.run.stopping.set)
    with pytest.raises(Stopped), closing(context.run):
        task.run(context)
    assert remote.files() == {"a.txt": b"old"}


def test_the_server_itself_refuses_a_name_that_is_taken_at_the_last_moment(remote, monkeypatch):
    def commit(self, usual=Upload.commit):
        async def show(usual=self.show):
            remote.put("a", "theirs")
            await usual()

        self.show = show
        usual(self)

    monkeypatch.setattr(Upload, "commit", commit)
    assert "has taken that name" in cause(rm.tasks.Move(write("a", "ours"), f"{remote.url}/"))
    assert (remote.files(), Path("a").read_text()) == ({"a": b"theirs"}, "ours")


@pytest.mark.parametrize("below", ["b.csv", "deep/er/b.csv"])
def test_a_file_does_not_become_a_folder(remote, below):
    url = remote.put("in/a", "a")
    found = cause(ONE >> rm.WriteCsv(f"{url}/{below}"))
    assert found.endswith(f"{url} is a file, where a folder should be")
    assert remote.files() == {"in/a": b"a"}
