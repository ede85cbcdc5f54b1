import pytest
from kettle_files import gaps, grid, ktr, step, through, translated

LETTERS = grid({"letter": "String"}, *"abc")


def waiting_for(name):
    return step("BlockUntilStepsFinish", "wait", steps={"step": {"name": name, "CopyNr": 1}})


@pytest.mark.parametrize(("passes_all", "expected"), [(True, "abc"), (False, "c")])
def test_a_blocking_step_passes_all_rows_or_the_last(passes_all, expected):
    rows = through(LETTERS, step("BlockingStep", pass_all_rows=passes_all, cache_size=5000))
    assert "".join(row["letter"] for row in rows) == expected


def test_rows_wait_for_a_step_that_comes_later_in_the_file():
    steps = LETTERS, step("Dummy", "other.one"), grid({"n": "Integer"}, name="more")
    hops = [("grid", "wait"), ("more", "other.one")]
    assert len(through(*steps, waiting_for("other.one"), hops=hops)) == 3


@pytest.mark.parametrize(
    ("kind", "commits"), [("TableInput", False), ("Update", True), ("TextFileOutput", True)]
)
def test_only_a_wait_for_a_step_that_writes_commits(kind, commits):
    steps = LETTERS, step(kind, "other", connection="db" * ("File" not in kind))
    path = ktr(*steps, waiting_for("other"), hops=[("grid", "other"), ("grid", "wait")])
    assert ("commit" in translated(path).content["flow"][-1]["wait_for"]) is commits


@pytest.mark.parametrize("name", ["wait", "Dummy", "nobody"])
def test_a_wait_that_could_never_end_is_a_gap(name):
    assert gaps(LETTERS, waiting_for(name), step("Dummy"))


@pytest.mark.parametrize("timeout", ["2", "${ms}", "${unset}", "0"])
def test_delayed_rows_pass_unchanged(timeout):
    delay = step("Delay", timeout=timeout, scaletime="milliseconds")
    assert through(LETTERS, delay, params={"ms": "2"}) == through(LETTERS)
