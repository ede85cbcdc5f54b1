import errno
import os
import tempfile
import threading
from pathlib import Path

import pytest
from connectors.file_support import files, listing, run, text
from support import write

import rowmill as rm
from rowmill.connectors import staging

ONE = rm.Generate(1)


@pytest.mark.parametrize(
    "sink",
    [
        rm.WriteCsv("out"),
        rm.WriteCsv("out", append=True),
        rm.WriteCsv("new/deep/{n}.csv.gz"),
        rm.WriteJson("out", rows_per_file=2),
        rm.WriteXml("out"),
        rm.WriteLines("out", column="n"),
        rm.WriteFixedWidth("out", {"n": 3}),
        rm.WriteParquet("out"),
        rm.WriteExcel("new/book.xlsx"),
        rm.WriteCsv("-"),
    ],
)
def test_a_failed_run_leaves_everything_as_it_was(sink, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write("out", "n,v\n0,0\n")
    with pytest.raises(rm.RunError, match="row 9"):
        run([ONE >> rm.WriteCsv("good"), rm.Generate(9, {"v": "1 // (9 - n)"}) >> sink], 1)
    assert (listing(), text("out"), capsys.readouterr().out) == (["out"], "n,v\n0,0\n", "")


def test_a_full_disk_is_named_and_changes_nothing(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write("a.csv", "earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(rm.RunError, match=r"cannot write a\.csv: No space left on device"):
        run(ONE >> rm.WriteCsv("a.csv"))
    assert files() == {"a.csv": "earlier"}


def test_a_failed_rename_takes_back_the_earlier_ones(monkeypatch):
    def replace(self, target, usual=Path.replace):
        if target.name == "c.csv":
            raise OSError(errno.EACCES, "Permission denied")
        return usual(self, target)

    write("a.csv", "earlier")
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(rm.RunError, match=r"cannot write c\.csv"):
        run([ONE >> rm.WriteCsv(name) for name in ("a.csv", "new/b.csv", "c.csv")])
    assert (listing(), text("a.csv")) == (["a.csv"], "earlier")


@pytest.mark.parametrize("path", ["file/a.csv", "x" * 300])
def test_a_path_that_the_system_refuses_is_named(path):
    write("file", "")
    with pytest.raises(rm.RowmillError, match=path):
        run(ONE >> rm.WriteCsv(path))
    assert listing() == ["file"]


def test_a_replaced_file_keeps_its_mode_and_a_link_stays_a_link():
    write("real.csv", "earlier").chmod(0o640)
    Path("link.csv").symlink_to("real.csv")
    run(ONE >> rm.WriteCsv("link.csv"))
    assert files() == {"link.csv": "n\n1\n", "real.csv": "n\n1\n"}
    assert Path("link.csv").is_symlink()
    assert Path("real.csv").stat().st_mode & 0o777 == 0o640


def test_a_dash_is_standard_output(capsys):
    run([ONE >> rm.WriteCsv("-"), ONE >> rm.WriteJson("-", lines=True)])
    assert (capsys.readouterr().out, listing()) == ('n\n1\n{"n":1}\n', [])


def test_checking_and_previewing_write_nothing():
    flow = ONE >> rm.WriteCsv("new/a.csv")
    rm.check(flow)
    rm.to_arrow(flow)
    assert listing() == []


def test_an_earlier_file_that_cannot_be_put_back_is_kept_and_named(monkeypatch, capsys):
    def replace(self, target, usual=Path.replace):
        if target.name == "b.csv" or self.name.endswith(".old.rowmill"):
            raise OSError(errno.EIO, "Input/output error")
        return usual(self, target)

    write("a.csv", "earlier")
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(rm.RunError, match=r"cannot write b\.csv"):
        rm.run([ONE >> rm.WriteCsv(name) for name in ("a.csv", "b.csv")])
    [kept] = Path.cwd().glob(".a.csv.*")
    assert kept.read_text() == "earlier"
    assert f"though the run failed; the earlier file is {kept}" in capsys.readouterr().err


@pytest.mark.parametrize("rows", [3, 300])
def test_a_sync_that_fails_while_the_file_grows_fails_the_run(rows, monkeypatch):
    failures = [OSError(errno.EIO, "Input/output error")]

    def fails_once(_):
        if failures and threading.current_thread() is not threading.main_thread():
            raise failures.pop()

    monkeypatch.setattr(staging, "_SYNCED_EVERY", 4)
    monkeypatch.setattr(os, "fsync", fails_once)
    with pytest.raises(rm.RunError, match=r"cannot write a\.csv: Input/output error"):
        run(rm.Generate(rows) >> rm.WriteCsv("a.csv"), batch_rows=10)
    assert listing() == []
