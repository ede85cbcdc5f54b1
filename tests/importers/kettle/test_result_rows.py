import pytest
from kettle_files import fields, ktr, step, translated
from kettle_jobs import entry, kjb, leaving, log, outcome, run

DAY = {"type": "Date", "format": "dd.MM.yyyy"}
PRINTING = step(
    "SetVariable", use_formatting=True, fields=fields({"field_name": "day", "variable_name": "v"})
)


def days(path="days.ktr", style=DAY, text="31.01.2024"):
    return leaving(path, {"day": style}, [text])


def loop():
    kjb(log("show", "${P}"), params={"P": ""}, path="each.kjb")
    return run("each.kjb", given=[("P", "", "day")], exec_per_row=True)


def reasons(*entries):
    return [gap.reason for gap in translated(kjb(*entries)).all_gaps()]


def test_a_parameter_from_a_row_is_printed_by_its_mask():
    assert outcome(kjb(days(), loop())) == "31.01.2024"


def test_a_field_with_two_masks_is_a_gap():
    other = days("other.ktr", "Date", "2024/01/31 00:00:00.000")
    assert reasons(days(), other, loop()) == ["the result rows have day with several masks"]


@pytest.mark.parametrize(("last", "count"), [(PRINTING, 1), (step("Dummy"), 0)])
def test_a_transformation_that_would_print_without_the_mask_is_a_gap(last, count):
    ktr(step("RowsFromResult"), last, path="next.ktr")
    assert reasons(days(), run("next.ktr")) == ["next.ktr needs the masks of result rows"] * count


def test_a_job_or_a_script_that_would_print_without_the_mask_is_a_gap():
    kjb(loop(), path="inner.kjb")
    shell = entry("SHELL", insertScript=True, script="echo $1", arg_from_previous=True)
    assert reasons(days(), run("inner.kjb"), shell) == [
        "it would print day without its mask",
        "its arguments would lose the masks of the result rows",
    ]
