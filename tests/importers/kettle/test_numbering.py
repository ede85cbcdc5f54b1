import pytest
from importers.kettle.set_files import forgetting, named, table, through
from kettle_files import grid, step

LETTERS = grid({"letter": "String"}, *"aabaa")


def column(name, *steps, **options):
    return [row[name] for row in through(LETTERS, *steps, **options)]


def counter(name="Sequence", start=1, by=1, end=999999999, **more):
    given = {"start_at": start, "increment_by": by, "max_value": end, "seqname": "SEQ_"}
    return step("Sequence", name, **{"valuename": "n", "use_counter": True} | given | more)


@pytest.mark.parametrize(
    ("start", "by", "end", "expected"),
    [
        (1, 1, 999999999, [1, 2, 3, 4, 5]),
        (1, 2, 4, [1, 3, 1, 3, 1]),
        (3, -1, 1, [3, 2, 1, 3, 2]),
        (3, 1, 3, [3, 4, 5, 6, 7]),
        (3, 1, 1, [3, 4, 5, 6, 7]),
        (999999998, 1, 999999999, [999999998, 999999999] * 2 + [999999998]),
        ("${two}", "${two}", "1${two}", [2, 4, 6, 8, 10]),
        (0, 1, "${two}", [0, 1, 2, 0, 1]),
    ],
)
def test_a_counter_starts_again_after_its_maximum(start, by, end, expected):
    assert column("n", counter(start=start, by=by, end=end), params={"two": "2"}) == expected


@pytest.mark.parametrize(("name", "first"), [(None, 6), ("own", 1)])
def test_counters_of_one_name_are_one(name, first):
    assert column("n_1", counter("a"), counter("b", counter_name=name))[0] == first


@pytest.mark.parametrize("names", [["LETTER"], []])
def test_a_change_of_value_starts_the_numbers_again(names):
    options = {"start": 0, "increment": 5, "resultfieldName": "n", "fields": named(*names)}
    assert column("n", forgetting(), step("FieldsChangeSequence", **options)) == [0, 5, 0, 0, 5]


@pytest.mark.parametrize("ranges", ["1,3..4, 5", "1,${some}"])
def test_sampled_rows_are_those_in_well_formed_ranges(ranges):
    sample = step("SampleRows", linesrange=ranges, linenumfield="line")
    assert column("line", sample, params={"some": "3..4,x"}) == [1, 3, 4]


def test_sampled_rows_have_no_number_unless_asked():
    assert through(LETTERS, step("SampleRows", linesrange="3")) == [{"letter": "b"}]


def test_only_the_last_row_is_flagged():
    assert column("end", step("DetectLastRow", resultfieldname="end")) == [False] * 4 + [True]


def test_an_empty_stream_gives_a_row_of_nulls_and_any_other_none():
    detect = forgetting(), step("DetectEmptyStream")
    assert through(grid({"letter": "String"}), *detect) == [{"letter": None}]
    assert through(LETTERS, *detect) == []


def test_clones_follow_their_row_with_a_flag_and_a_number():
    marks = {"addcloneflag": True, "cloneflagfield": "is", "addclonenum": True}
    clone = step("CloneRow", nrcloneinfield=True, nrclonefield="n", clonenumfield="no", **marks)
    assert table(grid({"n": "Integer"}, ["1"], ["-4"]), clone) == [
        ("n", "is", "no"),
        *[(1, False, 0), (1, True, 1), (-4, False, 0)],
    ]


@pytest.mark.parametrize(("count", "rows"), [("2", 3), ("${one}", 2), ("${unset}", 1), ("", 1)])
def test_a_count_of_clones_that_is_no_number_is_none(count, rows):
    steps = grid({"a": "String"}, "x"), step("CloneRow", nrclones=count)
    assert through(*steps, params={"one": "1"}) == [{"a": "x"}] * rows
