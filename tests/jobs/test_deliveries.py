from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill import tasks

MOVE = tasks.Move("in/a.csv", "archive/")


def load(source=None):
    return tasks.Run((source or rm.ReadCsv("in/*.csv")) >> rm.WriteCsv("all.csv", append=True))


@pytest.fixture(autouse=True)
def delivered():
    write("in/a.csv", "n\n1\n")


@pytest.mark.parametrize("source", [rm.ReadCsv("in/*.csv"), rm.Read("in/a.csv")])
@pytest.mark.parametrize("tidy", [MOVE, tasks.Delete("in", folders=True)])
def test_a_file_that_was_delivered_again_is_not_taken_away_unread(trail, source, tidy, capsys):
    job = rm.job(lambda: load(source) >> trail.task("send") >> tidy)
    trail.run(job, failing="send")
    write("in/a.csv", "n\n22\n")
    for _ in range(2):
        trail.run(job, resume=True)
        assert "so it would go unread" in trail.error.cause
    assert "a.csv has changed since a finished task read it" in capsys.readouterr().err
    trail.run(job)
    assert (Path("all.csv").read_text(), Path("in/a.csv").exists()) == ("n\n1\n22\n", False)


def test_a_file_that_is_as_it_was_read_is_moved_with_no_warning(trail, capsys):
    job = rm.job(lambda: load() >> trail.task("send") >> MOVE)
    trail.run(job, failing="send")
    trail.run(job, resume=True)
    assert (trail.error, "warning" in capsys.readouterr().err) == (None, False)


def test_a_corrected_file_is_moved_once_a_later_flow_has_read_it(trail):
    strict = rm.ReadCsv("in/a.csv", columns={"n": "integer"})
    count = tasks.Run(rm.ReadCsv("in/a.csv") >> rm.WriteMemory("t"))
    job = rm.job(lambda: count >> load(strict) >> trail.task("send") >> MOVE)
    write("in/a.csv", "n\nx\n")
    trail.run(job)
    write("in/a.csv", "n\n22\n")
    assert trail.run(job, resume=True, failing="send") == "send"
    assert (trail.run(job, resume=True), trail.error) == ("send", None)


def test_a_file_that_a_flow_of_the_job_rewrote_may_go(trail):
    rewrite = tasks.Run(rm.Rows(n=[22]) >> rm.WriteCsv("in/a.csv"))
    job = rm.job(lambda: load() >> rewrite >> trail.task("send") >> MOVE)
    trail.run(job, failing="send")
    assert (trail.run(job, resume=True), trail.error) == ("send", None)


def test_a_working_copy_that_each_run_makes_anew_may_go(trail):
    fetch, tidy = tasks.Copy("in/a.csv", "work/"), tasks.Delete("work/*")
    main = load(rm.ReadCsv("work/a.csv")) >> trail.task("send")
    job = rm.job(lambda: [fetch.first(), main, tidy.last()])
    trail.run(job, failing="send")
    assert (trail.run(job, resume=True), trail.error) == ("send", None)


def test_the_same_holds_on_a_server(trail, remote):
    path = remote.put("a.csv", "n\n1\n")
    remote.put("b.csv", "n\n2\n")
    read = load(rm.ReadCsv(f"{remote.url}/*.csv"))
    tidy = tasks.Delete(f"{remote.url}/b.csv") >> tasks.Delete(path)
    job = rm.job(lambda: read >> trail.task("send") >> tidy)
    trail.run(job, failing="send")
    remote.put("a.csv", "n\n22\n")
    trail.run(job, resume=True)
    assert "so it would go unread" in trail.error.cause
    assert list(remote.files()) == ["a.csv"]
