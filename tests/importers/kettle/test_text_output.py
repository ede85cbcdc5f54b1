import gzip
from datetime import datetime
from pathlib import Path

import pytest
from kettle_files import fields, gaps, grid, ktr, rows_of, step, translated

import rowmill as rm
from rowmill.importers.kettle.draft import TRANSLATORS, Translator
from rowmill.importers.kettle.fields import UNKNOWN

ROWS = grid({"a": "String", "n": "Number"}, ['x;"y', "1.5"], ["p\nq", ""])
USUAL = {"separator": ";", "enclosure": '"', "header": True, "format": "UNIX"}


def output(*columns, file=None, **settings):
    file = {"name": "out", "extention": "txt", **(file or {})}
    return step("TextFileOutput", file=file, fields=fields(*columns), **(USUAL | settings))


def written(*steps):
    rm.run(ktr(*steps))
    return {path.name: path.read_bytes().decode() for path in Path().glob("out*")}


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({}, 'a;n\nx;"y;1.5\np\nq;\n'),
        ({"enclosure_fix_disabled": False}, 'a;n\n"x;""y";1.5\np\nq;\n'),
        ({"enclosure_forced": True, "header": False}, '"x;""y";"1.5"\n"p\nq";\n'),
        ({"separator": "", "format": "None", "endedLine": "."}, 'anx;"y1.5p\nq.'),
        ({"header": False, "footer": True, "format": "DOS"}, 'x;"y;1.5\r\np\nq;\r\na;n\r\n'),
    ],
)
def test_values_are_enclosed_only_as_the_settings_say(settings, text):
    assert written(ROWS, output(**settings)) == {"out.txt": text}


LISTED = (
    {"name": "N", "format": "0.00", "decimal": ",", "nullif": "-"},
    {"name": "a", "length": 3, "trim_type": "both"},
)


def test_listed_fields_have_their_masks_and_lengths_and_the_rows_pass_on_as_they_were():
    rows = grid({"a": "String", "n": "Number"}, [" x", "1.5"], ["long", ""])
    flow = [rows, output(*LISTED), step("Dummy")]
    assert written(*flow) == {"out.txt": "N;a\n1,50;x  \n-;lon\n"}
    assert rows_of(ktr(*flow), "Dummy")[0] == {"a": " x", "n": 1.5}


@pytest.mark.parametrize(
    ("sink", "text"),
    [
        (output(), "a;n;ok\n x;1.5;Y\n"),
        (output(*LISTED), "N;a\n1,50;x  \n"),
        (output(file={"fast_dump": True}), "a;n;ok\n x;1.5;true\n"),
    ],
)
def test_fields_that_only_a_run_can_tell_are_written_alike(monkeypatch, sink, text):
    def query(draft):
        draft.add("rows", {"data": [{"a": " x", "n": 1.5, "ok": True}]}, UNKNOWN)

    monkeypatch.setitem(TRANSLATORS, "Query", Translator(query, row_by_row=False))
    assert written(step("Query"), sink) == {"out.txt": text}


LETTERS = grid({"a": "String"}, ["x"], ["y"], ["z"])


def test_a_split_counts_the_header_and_numbers_from_zero():
    files = written(LETTERS, output(file={"splitevery": 3, "split": True}))
    assert files == {"out_0_0.txt": "a\nx\ny\n", "out_0_1.txt": "a\nz\n"}


def test_appending_writes_one_header():
    written(LETTERS, output(file={"append": True}))
    assert written(LETTERS, output(file={"append": True})) == {"out.txt": "a\n" + "x\ny\nz\n" * 2}


def test_the_name_takes_the_date_and_the_ending_of_gzip():
    dated = {"SpecifyFormat": True, "date_time_format": "-yyyy'%'"}
    rm.run(ktr(LETTERS, output(file=dated, compression="GZip")))
    packed = Path(f"out-{datetime.now().year}%.txt.gz").read_bytes()
    assert gzip.decompress(packed) == b"a\nx\ny\nz\n"


def test_a_field_names_each_row_s_file():
    rows = grid({"f": "String"}, [f"{Path.cwd()}/out1"], ["sub/out2"])
    files = written(rows, output(fileNameInField=True, fileNameField="f", header=False))
    assert files == {"out1.txt": f"{Path.cwd()}/out1\n"}
    assert Path("sub/out2.txt").read_text() == "sub/out2\n"


def test_no_rows_make_no_file_unless_it_is_opened_at_the_start():
    assert written(grid({"a": "String"}), output(file={"do_not_open_new_file_init": True})) == {}


def test_a_password_in_a_name_is_not_copied():
    flow = ktr(LETTERS, output(file={"name": "sftp://ann:hunter2@files/out"}))
    path = translated(flow).content["flow"][-1]["write_csv"]["path"]
    assert path == "sftp://ann:${env.SFTP_PASSWORD}@files/~/out.txt"


@pytest.mark.parametrize(
    ("sink", "reason"),
    [
        (output(compression="Zip"), "compression is 'Zip'"),
        (output(file={"is_command": True}), "is_command"),
        (output(endedLine="end", file={"splitevery": 5}), "only the last"),
    ],
)
def test_what_is_not_honoured_is_a_gap(sink, reason):
    assert reason in gaps(LETTERS, sink)[0]
