"""Flows, jobs and project files as people save them, through the command line."""

from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.files import yaml_text

FILES = {
    "flow.yaml": "rowmill: 1\nflow:\n  - read: items\n  - write_csv:\n      path: out.csv\n",
    "job.yaml": "rowmill: 1\njob:\n  - name: copy\n    run:\n      file: flow.yaml\n",
    "rowmill.yaml": "rowmill: 1\nfiles:\n  items:\n    format: csv\n    path: in.csv\n",
}
every_file = pytest.mark.parametrize("name", FILES)
NBSP = "\xa0"


@pytest.fixture(autouse=True)
def files():
    for name, text in {**FILES, "in.csv": "n\n1\n"}.items():
        write(name, text)


def in_last_line(old, new):
    return lambda text: new.join(text.rsplit(old, 1))


def last_value(value):
    return lambda text: f"{text.rpartition(': ')[0]}: {value}\n"


@every_file
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "  \n\n").rstrip(),
        lambda text: f"---\n{text}# \u201cZoë\u201d{NBSP}\n...\n",
    ],
    ids=["BOM and CRLF", "CR", "blanks", "markers"],
)
def test_ways_of_saving_change_nothing(cli, name, saved):
    write(name, saved(FILES[name]))
    assert cli("run job.yaml --quiet") == (0, "", "")
    assert Path("out.csv").read_text() == "n\n1\n"


@every_file
@pytest.mark.parametrize(
    ("saved", "line", "cause"),
    [
        (lambda text: "", 1, "must start with `rowmill: 1`"),
        (lambda text: text.encode("utf-16"), 1, "not UTF-8; save it with that encoding"),
        (lambda text: text.encode("utf-16-le"), 1, "not UTF-8"),
        (lambda text: f"{text}# Zoë".encode("cp1252"), 6, "not UTF-8"),
        (lambda text: f"{text}\x1a", 6, "the control character '\\x1a'"),
        (lambda text: text + text.splitlines()[-1], 6, "is given twice"),
        (lambda text: f"{text}---\n{text}", 6, "a file holds one document"),
        (lambda text: f"%YAML 1.3\n---\n{text}", 1, "version should be 1.2"),
        (in_last_line("\n    ", "\n\t"), 5, "spaces, not tabs"),
        (in_last_line(": ", ":\t"), 5, "spaces, not tabs"),
        (in_last_line("\n  ", f"\n{NBSP} "), 5, "non-breaking"),
        (in_last_line(": ", f":{NBSP}"), 5, "non-breaking"),
        (in_last_line("\n", f"{NBSP}\n"), 5, "non-breaking"),
        (in_last_line("\n", "\u200b\n"), 5, "invisible space"),
        (last_value("\u201ca.csv\u201d"), 5, "curly quotes"),
        (last_value("\u2018a.csv\u2019"), 5, "curly quotes"),
        (last_value(r'"C:\Users\a.csv"'), 5, "use single quotes, or / in a path"),
        (last_value("*.csv"), 5, "put quotes around a value that starts with a sign"),
        (last_value("-"), 5, "put quotes around a value that starts with a sign"),
        (last_value("{n}.csv"), 5, "must be quoted as a whole"),
        (last_value("[" * 101 + "]" * 101), 2, "nested more than 100 deep"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_at_its_line(cli, name, saved, line, cause):
    write(name, saved(FILES[name]))
    code, _, err = cli("run job.yaml --quiet")
    assert (code, f"{name}:{line}" in err, cause in err) == (1, True, True), err
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("name", "right", "wrong", "line"),
    [
        ("flow.yaml", "path", "pth", 5),
        ("job.yaml", "file", "fiel", 5),
        ("rowmill.yaml", "files", "fils", 2),
    ],
)
def test_a_misspelt_option_brings_its_line_and_the_nearest_name(cli, name, right, wrong, line):
    write(name, FILES[name].replace(right, wrong))
    err = cli("run job.yaml --quiet").err
    assert f"{name}:{line}" in err
    assert f"no option '{wrong}'; did you mean '{right}'?" in err


@pytest.mark.parametrize("value", ["no", "007", "1.10", "12:30", "9e999"])
@pytest.mark.parametrize("head", ["", "%YAML 1.1\n---\n"], ids=["1.2", "1.1"])
def test_a_value_stays_as_written_where_text_is_wanted(cli, head, value):
    params = f"params:\n  a:\n    type: text\n    default: {value}\n  b: text\n"
    steps = f"flow:\n- generate: 1\n- derive: {{a: $a, b: $b}}\n- write_csv: {value}\n"
    write("flow.yaml", f"{head}rowmill: 1\n{params}{steps}")
    write("rowmill.yaml", f"rowmill: 1\nparams:\n  b: {value}\n")
    assert cli("run flow.yaml --quiet") == (0, "", "")
    assert Path(value).read_text() == f"n,a,b\n1,{value},{value}\n"


@pytest.mark.parametrize(
    ("params", "project"),
    [
        ("{a: {type: text, default: 2024-01-01T10:00:00Z}}", "{}"),
        ("{a: {type: text, default: 1.5e3}}", "{}"),
        ("{a: text}", "{a: 1.5e3}"),
    ],
)
def test_a_text_parameter_whose_spelling_would_be_lost_needs_quotes(cli, params, project):
    write("flow.yaml", f"{FILES['flow.yaml']}params: {params}")
    write("rowmill.yaml", f"{FILES['rowmill.yaml']}params: {project}")
    assert "; put quotes around it" in cli("run flow.yaml").err


def test_a_path_that_yaml_takes_for_a_date_needs_quotes(cli):
    write("flow.yaml", last_value("2024-01-01")(FILES["flow.yaml"]))
    assert "; put quotes around it" in cli("run flow.yaml").err


def test_nesting_beyond_what_the_parser_can_follow_is_refused_too(cli):
    write("flow.yaml", "[" * 600 + "]" * 600)
    assert "flow.yaml: the YAML is nested more than 100 deep" in cli("run flow.yaml").err


def test_a_windows_path_in_double_quotes_makes_no_file_with_a_line_break(cli):
    write("flow.yaml", last_value(r'"out\new.csv"')(FILES["flow.yaml"]))
    assert "control character '\\n'; write / between folders" in cli("run flow.yaml").err


@pytest.mark.parametrize("text", ["\u201ca\u201d", "\u201ca\u201d is b", f"a{NBSP}", f"a{NBSP}: b"])
def test_odd_quotes_and_spaces_that_are_meant_are_saved_and_read_back(text):
    rm.save(rm.Rows(v=[text]) >> rm.WriteCsv("out.csv"), "saved.yaml")
    rm.run("saved.yaml")
    assert Path("out.csv").read_text(encoding="utf-8") == f"v\n{text}\n"


@pytest.mark.parametrize("shape", ["[*a{0}, *a{0}]", "{{<<: *a{0}, <<: *a{0}}}"])
def test_aliases_cannot_make_a_file_endless(cli, monkeypatch, shape):
    monkeypatch.setattr(yaml_text, "_MAX_VALUES", 1000)
    doublings = "".join(f"a{n + 1}: &a{n + 1} {shape.format(n)}\n" for n in range(60))
    write("flow.yaml", "rowmill: 1\na0: &a0 {b: 1}\n" + doublings)
    assert "more than 1,000,000 values once its aliases" in cli("run flow.yaml").err
