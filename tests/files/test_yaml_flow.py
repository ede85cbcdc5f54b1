import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from support import write

import rowmill as rm
from rowmill.files import yaml_text
from rowmill.files.json_schema import flow_schema
from rowmill.model.step import STEPS
from rowmill.testing import Trial

ROWS = "  - rows: [{n: 1}, {n: 2}]\n"


def flow(steps, head=""):
    return write("flow.yaml", f"rowmill: 1\n{head}flow:\n{steps}")


def failure(path, params=None):
    with pytest.raises(rm.CheckError) as caught:
        rm.check(path, params)
    return str(caught.value)


def test_the_yaml_and_python_forms_of_a_flow_write_the_same_files():
    write("data/planes.csv", "tailnum,manufacturer\nN1,BOEING\n")
    write(
        "data/flights.csv",
        "year,month,day,tailnum,arr_delay\n2013,1,1,N1,11\n2013,1,2,N1,NA\n2013,1,3,N2,-4\n",
    )
    write(
        "delays.yaml",
        """\
rowmill: 1                      # format version
params: {data: path, out: {type: path, default: out}}
flow:                           # a step reads the one above it, unless it says `from`
  - name: planes
    read_csv: {path: "${data}/planes.csv", nulls: NA}
  - read_csv: {path: "${data}/flights.csv", nulls: NA}
  - filter: arr_delay is not null
  - name: known
    lookup: {table: planes, key: tailnum, take: [manufacturer], missing: reject}
  - write_csv: "${out}/flights.csv"
  - from: known.rejects
    write_csv: "${out}/unknown_planes.csv"
""",
    )
    write(
        "delays.py",
        '''\
from pathlib import Path
import rowmill as rm

@rm.flow
def delays(data: Path, out: Path = Path("out")) -> rm.Outputs:
    """Parameters become `-p name=value`, converted by their annotations."""
    planes = rm.ReadCsv(data / "planes.csv", nulls="NA")
    flights = (
        rm.ReadCsv(data / "flights.csv", nulls="NA")
        >> rm.Filter("arr_delay is not null")
        >> rm.Derive(date="make_date(year, month, day)")
        >> rm.Lookup(planes, key="tailnum", take=["manufacturer"], missing="reject")
    )
    return [
        flights >> rm.WriteCsv(out / "flights.csv"),
        flights.rejects >> rm.WriteCsv(out / "unknown_planes.csv"),
    ]
''',
    )
    rm.run("delays.yaml", {"data": "data"})
    rm.run("delays.py", {"data": "data", "out": "py"})
    assert Path("out/flights.csv").read_text() == (
        "year,month,day,tailnum,arr_delay,manufacturer\n2013,1,1,N1,11,BOEING\n"
    )
    assert Path("py/flights.csv").read_text() == (
        "year,month,day,tailnum,arr_delay,date,manufacturer\n2013,1,1,N1,11,2013-01-01,BOEING\n"
    )
    for folder in ("out", "py"):
        unknown = rm.to_arrow(rm.ReadCsv(f"{folder}/unknown_planes.csv")).to_pylist()
        assert [(r["tailnum"], r["file"], r["line"]) for r in unknown] == [
            ("N2", "data/flights.csv", 4)
        ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(same, same) for same in ["007", "0x1F", "1_000", "+1", "no", "on", "NA", "12:30", ".5"]],
        *[(same, same) for same in ["2024-02-30", "01.5", "1.", "12e345", "1e5000", "1e999"]],
        ("7", 7),
        ("1.50", Decimal("1.50")),
        ("1.5e0", 1.5),
        ("true", True),
        ("null", None),
        ("'7'", "7"),
        ("2024-02-29", date(2024, 2, 29)),
        ("2024-02-29 10:00:00", datetime(2024, 2, 29, 10)),
    ],
)
def test_reading_changes_no_value(text, value):
    found = yaml_text.read(write("a.yaml", f"rowmill: 1\nv: {text}\n")).content["v"]
    assert repr(found) == repr(value)


def test_anchors_share_options_and_own_keys_win():
    text = "rowmill: 1\na: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n"
    assert yaml_text.read(write("a.yaml", text)).content["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "flow.yaml:1: the file must start with `rowmill: 1`"),
        ("- a", "flow.yaml:1: the file must start with `rowmill: 1`"),
        ("rowmill: true", "flow.yaml:1: the file must start with `rowmill: 1`"),
        ("\nrowmill: 2", "flow.yaml:2: this release reads format 1, not 2; upgrade rowmill"),
        (
            b"rowmill: 1\nflow: \xe9",
            "flow.yaml:2: the file is not UTF-8; save it with that encoding",
        ),
        ("rowmill: 1\n", "flow.yaml:1: the option flow is missing"),
        ("rowmill: 1\nflow: []", "flow.yaml:2: flow: it should have at least 1 item"),
        ("rowmill: 1\nflows: []", "flow.yaml:2: no option 'flows'; did you mean 'flow'?"),
        ("rowmill: 1\nflow: {a: 1}", "flow.yaml:2: `flow` is a list: start each step with `- `"),
        ("rowmill: 1\nflow: 1\nflow: 2", "flow.yaml:3: 'flow' is given twice"),
        ("rowmill: 1\nflow:\n\t- a", "flow.yaml:3: YAML takes spaces, not tabs"),
        ("rowmill: 1\nflow: 'a\n\n", "flow.yaml:2: a quote or a bracket is never closed"),
        ("rowmill: 1\nflow: {<<: 1}", "flow.yaml:2: << takes a mapping, or a list of them"),
        ("rowmill: 1\nflow: &a [*a]", "flow.yaml:2: the YAML is nested more than 100 deep"),
        ("rowmill: 1\nflow: !a b", "flow.yaml:2: YAML takes !a for a tag; put quotes around"),
    ],
)
def test_a_malformed_file_is_refused_at_its_line(content, message):
    assert failure(write("flow.yaml", content)).startswith(message)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("  - filtre: n > 1", "flow.yaml:5: no step 'filtre'; did you mean 'filter'"),
        ("  - unique", "flow.yaml:5: write a step as `- kind: options`"),
        ("  - name: a", "flow.yaml:5: each `-` starts one step, but this has none"),
        ("  - sort: n\n    drop: n", "flow.yaml:5: each `-` starts one step, but this has sort"),
        ("  - limit: 1\n    skip: 1", "flow.yaml:6: skip is an option of limit, so indent it"),
        ("  - log: a\n    limit: 1", "flow.yaml:6: limit is an option of log, so indent it"),
        ("  - sort: n\n    form: a", "flow.yaml:6: no setting 'form'; did you mean 'from'?"),
        ("  - sort: n\n    when: $p", "flow.yaml:6: a step is switched by `enabled`"),
        ("  - copy: a", "flow.yaml:5: copy is a task, so put it in a `job`"),
        ("  - mail: a", "flow.yaml:5: mail is a task, so put it in a `job`, or use send_mail"),
        ("  - derive: m = n", "step 'derive' (flow.yaml:5): columns: it should be a mapping, not"),
        (
            "  - filter: P = 'x'",
            "step 'filter' (flow.yaml:5): no column 'P'; choose from n\n"
            "for the parameter, write $p",
        ),
        (
            '  - filter: n::text = "x"',
            "step 'filter' (flow.yaml:5): no column 'x'; choose from n\ntext goes in single quotes",
        ),
        ("  - table: 1", "flow.yaml:5: table is a step for Python only"),
        ("  - pass_through: 1", "step 'pass_through' (flow.yaml:5): it takes no options"),
        ("  - filter:", "step 'filter' (flow.yaml:5): the option condition is missing"),
        ("  - filter: m > 1", "step 'filter' (flow.yaml:5): no column 'm'; choose from n"),
        (
            "  - limit:\n      count: 1\n      skp: 1",
            "step 'limit' (flow.yaml:7): no option 'skp'; did you mean 'skip'?",
        ),
        (
            "  - limit:\n      count: ${p}\n      skp: 1",
            "step 'limit' (flow.yaml:7): no option 'skp'; did you mean 'skip'?",
        ),
        (
            "  - limit:\n      skip: 1\n      count: ${p}",
            "step 'limit' (flow.yaml:7): count: it should be an integer, not 'x'",
        ),
        (
            "  - limit:\n      skip: 1\n      count: ${q}",
            "step 'limit' (flow.yaml:7): no parameter 'q'; choose from p",
        ),
        (
            "  - cast:\n      m: text\n      n: intger",
            "step 'cast' (flow.yaml:7): columns.n: no type 'intger'; did you mean 'integer'?",
        ),
        (
            "  - read_csv: {path: a.csv, nulls: NULL}",
            "step 'read_csv' (flow.yaml:5): nulls: it should be text, not None; put quo",
        ),
        ("  - from: row\n    sort: n", "step 'sort' (flow.yaml:5): no step 'row'; did you mean"),
        (
            "  - from: rows.reject\n    sort: n",
            "step 'sort' (flow.yaml:5): step 'rows' has no output 'reject'; did you mean 'rejects'",
        ),
        ("  - from: sort\n    sort: n", "step 'sort' (flow.yaml:5): it reads its own output"),
        ("  - from: rows\n    generate: 1", "step 'generate' (flow.yaml:5): it is a source, so"),
        ("  - {name: a, sort: n}\n  - {name: a, sort: n}", "flow.yaml:6: two steps are named 'a'"),
        ("  - sort: n\n    max_rejects: few", "flow.yaml:6: max_rejects: it should be a count, or"),
        ("  - sort: n\noutputs:\n  a: srt", "flow.yaml:7: no step 'srt'; did you mean 'sort'?"),
        ("  - write_csv: {path: ${p}/a}", "flow.yaml:5: expected ',' or '}', but got '{'; put quo"),
        ('  - filter: "n" > 1', "flow.yaml:5: a value that starts with a quote, > or | must be"),
        ("  - sort: n\n   name: a", "flow.yaml:6: this line is not indented like those before it"),
    ],
)
def test_a_wrong_step_is_refused_with_its_line_and_the_nearest_name(steps, message):
    path = flow(ROWS + steps + "\n", "params: {p: {default: x}}\n")
    assert failure(path)[: len(message)] == message


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ("a: int", "params.a: it should be 'text', 'integer',"),
        ("a: {type: integer, default: x}", "the parameter a cannot be 'x': it should be a whole"),
        ("a: {typ: text}", "no option 'typ'; did you mean 'type'?"),
        ("a b: text", "a parameter's name has only letters, digits and _.-, unlike 'a b'"),
        ("a: {default: '${b}'}\n  b: text", "no earlier parameter 'b'; there are none"),
        ("key: {type: secret, default: hunter2}", "a secret has no default but null; it comes"),
    ],
)
def test_a_wrong_parameter_is_refused_at_its_line(params, message):
    assert failure(flow(ROWS, f"params:\n  {params}\n")).startswith(f"flow.yaml:3: {message}")


def test_the_first_step_must_be_a_source():
    assert failure(flow("  - sort: n\n")) == (
        "step 'sort' (flow.yaml:3): the first step must be a source, or say `from`"
    )


def test_an_empty_section_counts_as_absent():
    assert Trial(flow(ROWS, "params:\nfunctions:\n"))["rows"] == [{"n": 1}, {"n": 2}]


def test_a_step_may_read_one_below_it():
    path = flow("  - {from: rows, limit: 1}\n" + ROWS)
    assert Trial(path)["limit"] == [{"n": 1}]


def test_unquoted_constants_in_expressions_keep_their_types():
    path = flow("  - generate: 1\n  - derive: {a: 1.50, b: 1e3, c: true, d: null}\n")
    assert repr(Trial(path)["derive"]) == (
        "[{'n': 1, 'a': Decimal('1.50'), 'b': 1000.0, 'c': True, 'd': None}]"
    )


@pytest.mark.parametrize("kind", ["text", "integer", "boolean", "list"])
@pytest.mark.parametrize(
    "step",
    [
        "filter: ${p}",
        "filter: n > ${p}",
        "derive: {m: '${p}'}",
        "when: ${p}",
        "sort: ${p}",
        "sql: select ${p}",
        "validate: {bad: 'n > ${p}'}",
        "group_by: {columns: {m: 'sum(${p})'}}",
        "map: {outputs: {a: {condition: '${p}'}}}",
        "map: {outputs: {a: {columns: {m: '${p}'}}}}",
        "join: {other: rows, condition: '${p}'}",
        "lookup: {table: rows, key: {'n + ${p}': n}}",
        "build_json: {into: j, members: {m: 'n + ${p}'}}",
    ],
)
def test_a_parameter_cannot_be_pasted_into_sql(step, kind):
    path = flow(f"{ROWS}  - {step}\n", f"params: {{p: {kind}}}\n")
    assert "write $name in SQL, not ${name}" in failure(path, {"p": "1"})


def test_a_parameter_in_sql_is_a_value_whatever_it_holds():
    path = flow("  - generate: 1\n  - derive: {m: $p}\n", "params: {p: text}\n")
    assert Trial(path, {"p": "'; drop ${x}"})["derive"] == [{"n": 1, "m": "'; drop ${x}"}]


def test_placeholders_fill_options_of_any_type():
    head = "params:\n  most: integer\n  keep: list\n  name: {default: 'top${most}'}\n"
    steps = "  - generate: {count: 5, columns: {m: -n}}\n  - limit: ${most}\n"
    path = flow(steps + "  - select: ${keep}\n  - rename:\n      m: ${name}\n", head)
    assert Trial(path, {"most": "1", "keep": "m,n"})["rename"] == [{"top1": -1, "n": 1}]


def test_python_code_is_found_beside_the_flow():
    write(
        "flows/own.py",
        "def twice(n: int) -> int: return 2 * n\ndef more(row): return row | {'n': row['n'] + 1}\n",
    )
    steps = "  - generate: 1\n  - python_rows: own.py:more\n  - derive: {m: twice(n)}\n"
    path = write("flows/a.yaml", f"rowmill: 1\nfunctions: ['own.py:twice']\nflow:\n{steps}")
    assert Trial(path)["derive"] == [{"n": 2, "m": 4}]


PLUGIN = '''
import rowmill as rm

@rm.step
class ShoutAloud(rm.Transform):
    """Put a column in capitals."""

    column: str
    """Which one."""

    def query(self, rows):
        return rows.derive({self.column: f"upper({self.column})"})
'''


@pytest.fixture
def installed(monkeypatch):
    write("site/loud-1.0.dist-info/METADATA", "Name: loud\nVersion: 1.0\n")
    write("site/loud-1.0.dist-info/entry_points.txt", "[rowmill.steps]\nloud = loud_steps\n")
    write("site/loud_steps.py", PLUGIN)
    monkeypatch.syspath_prepend(Path("site").resolve())
    yield
    STEPS.pop("shout_aloud", None)
    sys.modules.pop("loud_steps", None)


def test_another_package_adds_a_step_through_an_entry_point(installed):
    path = flow("  - rows: [{word: hi}]\n  - shout_aloud: word\n")
    assert Trial(path)["shout_aloud"] == [{"word": "HI"}]
    option = flow_schema()["$defs"]["ShoutAloud"]["properties"]["column"]
    assert option == {"type": "string", "description": "Which one."}


def test_a_broken_package_is_named(installed):
    write("site/loud_steps.py", "import absent_module")
    assert failure(flow("  - shout_aloud: word\n")) == (
        "flow.yaml:3: cannot load the steps of loud_steps: "
        "ModuleNotFoundError: No module named 'absent_module'"
    )


@pytest.mark.parametrize("written", ["1e3", "0.0000001", "1.10", "2E5"])
def test_a_number_where_text_is_wanted_stays_as_written(written):
    Path("a.csv").write_text(f"v,w\n{written},{written}0\n")
    rm.run(
        flow(
            f"  - read_csv: {{path: a.csv, guess: false, nulls: {written}}}\n  - write_csv: b.csv\n"
        )
    )
    assert Path("b.csv").read_text() == f"v,w\n,{written}0\n"
