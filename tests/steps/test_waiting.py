import time
from pathlib import Path

import pytest
from steps.outcomes import body, refusal

import rowmill as rm
from rowmill.steps.waiting import Delay, WaitFor


def noting(seen, look):
    """A step that notes what `look` gives as each row passes."""

    def note(row):
        seen.append(look())
        return row

    return rm.PythonRows(note, columns={"n": "integer"})


def test_rows_go_on_only_when_the_others_have_ended():
    seen = []
    both = rm.Generate(3)
    other = both >> rm.Sort("n desc") >> noting(seen, lambda: "other")
    rm.run(both >> WaitFor(other) >> noting(seen, lambda: "own") >> rm.WriteCsv("out.csv"))
    assert seen == ["other"] * 3 + ["own"] * 3


@pytest.mark.parametrize("commit", [True, False])
@pytest.mark.parametrize("then", [rm.PassThrough(), rm.Lookup(rm.Generate(1), "n")])
def test_a_file_shows_early_only_if_committed(commit, then):
    seen, saved = [], rm.Generate(2) >> rm.WriteCsv("saved.csv")
    table = rm.Generate(1) >> WaitFor(saved, commit=commit) >> then
    table >>= noting(seen, Path("saved.csv").exists)
    rm.run(rm.Generate(1) >> rm.Lookup(table, "n") >> rm.WriteCsv("out.csv"))
    assert (seen, Path("saved.csv").read_text()) == ([commit], "n\n1\n2\n")


def test_later_steps_read_what_is_committed_and_write_again(database):
    rm.run(rm.Rows(n=[0]) >> rm.WriteDatabase(database, "t", create=True))
    written = rm.Generate(3) >> rm.WriteDatabase(database, "t")
    counted = written >> WaitFor(commit=True) >> rm.Limit(1) >> rm.Drop("n")
    counted >>= rm.QueryDatabase(database, "select count(*) * 10 as n from t")
    rm.run(counted >> rm.WriteDatabase(database, "t"))
    assert body(rm.ReadDatabase(database, "select n from t order by n"))[-1] == (40,)


def test_a_later_failure_takes_a_file_back_and_leaves_a_database(sqlite):
    written = rm.Generate(1) >> rm.WriteDatabase(sqlite, "t", create=True) >> rm.WriteCsv("t.csv")
    with pytest.raises(rm.RunError):
        rm.run(written >> WaitFor(commit=True) >> WaitFor(commit=True) >> rm.Abort())
    assert (body(rm.ReadDatabase(sqlite, table="t")), Path("t.csv").exists()) == ([(1,)], False)


def test_delayed_rows_go_on_one_at_a_time():
    times = []
    paced = rm.Generate(3) >> Delay("if(n > 1, 0.2, null)") >> noting(times, time.monotonic)
    rm.run(paced >> rm.WriteCsv("out.csv"))
    assert times[2] - times[0] > 0.2


def test_the_time_passes_though_nothing_reads_the_rows():
    assert rm.run(rm.Generate(2) >> Delay(0.1)).seconds >= 0.2


def test_a_delay_must_be_a_number():
    assert refusal(rm.Generate(1) >> Delay("'1'")) == "the seconds must be a number, not text"
