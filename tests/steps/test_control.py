import pytest
from steps.outcomes import body, failure
from support import rows

import rowmill as rm

NOTES = rm.Rows(n=[1, 2, 3], note=["a\nb", None, ""])


@pytest.mark.parametrize(
    ("step", "lines"),
    [
        (rm.Log(), ["n=1, note='a\\nb'", "n=2, note=null", "n=3, note=''"]),
        (rm.Log("seen", columns="n", limit=None), ["seen n=1", "seen n=2", "seen n=3"]),
        (rm.Log(columns="n", limit=1), ["n=1", "and 2 more rows"]),
        (rm.Log(limit=0), ["and 3 more rows"]),
    ],
    ids=repr,
)
def test_log_prints_a_line_for_each_row_and_passes_all_on(step, lines, capsys):
    assert len(rows(NOTES >> step, batch_rows=2)) == 3
    assert capsys.readouterr() == ("", "".join(f"log: {line}\n" for line in lines))


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (rm.Abort(), "row 1: a row reached this step"),
        (rm.Abort("it's too large", condition="n > 1"), "row 2: it's too large"),
    ],
    ids=repr,
)
def test_abort_fails_the_run_at_the_first_row_for_which_it_holds(step, cause):
    assert failure(NOTES >> step) == cause


def test_abort_passes_rows_for_which_its_condition_is_false_or_null():
    assert body(rm.Rows(n=[1, None]) >> rm.Abort(condition="n > 1")) == [(1,), (None,)]


def test_abort_with_no_rows_does_nothing():
    assert body(NOTES >> rm.Filter("n > 3") >> rm.Abort()) == []
