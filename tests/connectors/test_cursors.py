import json
import random
from collections import Counter
from datetime import date
from pathlib import Path

import pytest
from servers.databases import execute
from support import column, with_rejects, write

import rowmill as rm
from rowmill import tasks
from rowmill.api import Launch

BY_V = {"name": "c", "column": "v"}


@pytest.fixture(autouse=True)
def project(monkeypatch):
    monkeypatch.delenv("ROWMILL_STATE")
    write("rowmill.yaml", "rowmill: 1\nenvironments: {test: {}}\n")


STORED = Path(".rowmill/cursors/c.json")


def taken(stream, name="id", **options):
    """Run a flow, and give a column of the rows that it wrote."""
    return Launch(stream >> rm.WriteMemory("t"), **options).run().tables["t"][name].to_pylist()


def new(values, **more):
    return rm.Rows(v=values) >> rm.NewRows({**BY_V, **more})


def add(url, *pairs):
    execute(url, f"insert into t values {', '.join(f'({n}, {v})' for n, v in pairs)}")


@pytest.fixture
def events(database):
    execute(database, "create table t (id int, v int)")
    add(database, (1, 10), (2, 20))
    return database


@pytest.mark.parametrize("key", [[], ["id"]], ids=["whole row", "key"])
def test_every_row_is_read_once_whatever_the_ties_batches_and_failures(database, key):
    draw = random.Random(f"{database[:4]} {key}")
    execute(database, "create table t (id int, v int)")
    source = rm.ReadDatabase(database, table="t", cursor={**BY_V, "key": key})
    unread, value, serial = Counter(), 0, 0
    for _ in range(14):
        added = []
        for _ in range(draw.choice([0, 1, 2, 6])):
            value += draw.random() < 0.15
            serial += 1
            added.append((serial if key else draw.randrange(2), value))
        if added:
            add(database, *draw.sample(added, len(added)))
        unread.update(f"{n} {v}" for n, v in added)
        stream = source >> rm.Derive(row="id || ' ' || v")
        batch_rows = draw.choice([1, 3, 100])
        if unread and draw.random() < 0.25:
            with pytest.raises(rm.RunError, match="never"):
                taken(stream >> rm.Sort("id") >> rm.Validate(never="false"), batch_rows=batch_rows)
        else:
            assert Counter(taken(stream, "row", batch_rows=batch_rows)) == unread
            unread.clear()


@pytest.mark.parametrize("seed", range(4))
def test_new_rows_come_once_in_any_order_while_old_ones_are_purged(seed):
    draw, held, value = random.Random(seed), [], 0
    for turn in range(12):
        added = []
        for n in range(draw.randint(1, 4)):
            value += draw.random() < 0.2
            added.append({"id": f"{turn}.{n}", "v": value})
        held = [row for row in held if draw.random() < 0.8] + added
        draw.shuffle(held)
        found = taken(rm.Rows(held) >> rm.NewRows(BY_V), batch_rows=draw.choice([1, 2, 50]))
        assert found == [row["id"] for row in held if row in added]


MOMENTS = ("'2024-01-01 10:00:00.000001'", "'2024-01-01 10:00:00.000002'", "'2024-01-02 00:00:00'")
TEXTS = ("'Z'", "'a'", "'é'")
RISING = [
    ("bigint", ("9007199254740992", "9007199254740993", "9007199254740994")),
    ("decimal(9,2)", ("-0.10", "0.10", "0.11")),
    ("double precision", ("0.1", "0.30000000000000004", "1e300")),
    ("float4", ("0.1", "0.7", "0.9")),
    ("date", ("'0001-01-01'", "'2024-02-29'", "'9999-12-31'")),
    ("varchar(9)", TEXTS),
]
OWN_RISING = {
    "postgresql": [
        ("timestamptz", MOMENTS),
        ("numeric", ("1", "1.5", "1.625")),
        ('text collate "und-x-icu"', TEXTS),
        ("char(3)", TEXTS),
    ],
    "mariadb": [("datetime(6)", MOMENTS), ("timestamp(6) null", MOMENTS)],
    "duckdb": [
        ("timestamp_ns", tuple(f"'2024-01-01 00:00:00.000000{n}'" for n in (100, 900, 901))),
        ("text collate nocase", TEXTS),
        ("enum('é', 'a', 'Z')", TEXTS),
    ],
    "sqlite": [
        ("datetime", ("'2024-01-01T09:00:00'", "'2024-01-01 10:00:00'", "'2024-01-01T10:00:01'")),
        (
            "timestamptz",
            ("'2024-01-02 09:00+14:00'", "'2024-01-01 20:00Z'", "'2024-01-01 09:00-12:00'"),
        ),
        ("text collate nocase", TEXTS),
        ("", ("1", "2", "2.5")),
        ("numeric", ("1", "1.5", "1.625")),
    ],
}


def test_a_column_of_each_type_serves_whatever_its_collation(database):
    for n, (kind, (low, middle, high)) in enumerate([*RISING, *OWN_RISING[database.split(":")[0]]]):
        execute(database, "drop table if exists t", f"create table t (id int, v {kind})")
        source = rm.ReadDatabase(database, table="t", cursor={"name": f"c{n}", "column": "V"})
        add(database, (1, middle), (2, low))
        assert taken(source) == [1, 2], kind
        add(database, (3, high), (4, middle))
        assert taken(source) == [3, 4], kind
        assert taken(source) == [], kind


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_text_rises_alike_in_a_database_of_another_encoding(request, kind):
    url, higher = request.getfixturevalue(kind) + "_other", "'€'"
    if kind == "postgres":
        name = url.rpartition("/")[2]
        execute(url[:-6], f"create database {name} encoding 'WIN1252' template template0")
    encoding = ["pragma encoding = 'UTF-16le'"] if kind == "sqlite" else []
    execute(url, *encoding, "create table t (id int, v text)")
    source = rm.ReadDatabase(url, table="t", cursor=BY_V)
    add(url, (1, "'é'"))
    assert taken(source) == [1]
    add(url, (2, higher))
    assert taken(source) == [2]


def test_the_database_is_spared_the_old_rows_and_the_order_holds(events):
    query = "select id, v, id from t order by 1 desc"
    flow = rm.ReadDatabase(events, query, cursor=BY_V).named("t") >> rm.WriteMemory("t")
    rm.run(flow)
    add(events, (3, 30), (5, 21), (4, 40))
    summary = rm.run(flow)
    assert (summary.read["t"], summary.tables["t"]["id"].to_pylist()) == (4, [5, 4, 3])


@pytest.mark.parametrize(("key", "again"), [([], [2]), ("id", [])])
def test_without_a_key_a_row_that_changes_at_the_last_value_is_new(key, again):
    cursor = rm.NewRows({**BY_V, "key": key})
    taken(rm.Rows(id=[1, 2], v=[5, 5], note=["a", "b"]) >> cursor)
    assert taken(rm.Rows(id=[1, 2], v=[5, 5], note=["a", "c"]) >> cursor) == again


def test_rows_that_differ_only_in_where_their_text_stands_are_told_apart():
    alike = [("ab", ""), ("a", "b"), ("ab", None), (None, "ab"), ("-", "ab"), ("1:a", "b")]
    for a, b in alike:
        source = rm.Rows([{"v": 0, "a": "", "b": ""}, {"v": 1, "a": a, "b": b}])
        assert taken(source >> rm.NewRows({**BY_V, "start": 1}), "a") == [a]


def test_a_file_whose_guessed_types_widen_repeats_no_row():
    flow = rm.ReadCsv(write("in.csv", "id,v,n,day\n1,1,2,2024-01-01\n")) >> rm.NewRows(BY_V)
    assert taken(flow) == [1]
    for n, number in enumerate(["2.50", "1e-30"], 2):
        with Path("in.csv").open("a") as file:
            file.write(f"{n},1.0,{number},2024-01-01 10:00:00\n")
        assert taken(flow) == [n]


def test_a_column_that_is_added_repeats_no_row(events):
    source = rm.ReadDatabase(events, table="t", cursor=BY_V)
    taken(source)
    add(events, (3, 20))
    execute(events, "alter table t add column note int default 1")
    assert [taken(source), taken(source)] == [[3], []]


def test_start_is_the_lowest_value_of_the_first_run_only():
    days = [date(2024, 1, n) for n in (1, 2, 3)]
    assert taken(new(days[:1], start="2024-01-02"), "v") == []
    assert taken(new(days[:2], start="2024-01-02"), "v") == days[1:2]
    assert taken(new(days, start="2030-01-01"), "v") == days[2:]


def test_a_row_with_no_value_is_rejected_on_every_run(events):
    source = rm.ReadDatabase(events, table="t", cursor=BY_V)
    taken(source)
    add(events, (3, "null"), (4, 30))
    kept, (bad,) = with_rejects(source.stream)
    assert [row["id"] for row in kept] == [4]
    assert bad["reason"] == "column v is null, so the cursor cannot tell whether the row is new"
    with pytest.raises(rm.RunError, match="column v is null"):
        taken(source)


def test_a_run_that_cannot_commit_leaves_the_cursor():
    taken(new([1]), "v")
    before = STORED.read_bytes()
    write("blocked", "a file where a folder should be")
    with pytest.raises(rm.RowmillError):
        rm.run(new([1, 2]) >> rm.WriteCsv("blocked/out.csv"))
    assert STORED.read_bytes() == before
    assert taken(new([1, 2]), "v") == [2]


def test_a_load_that_the_database_refuses_at_its_commit_leaves_the_cursor(postgres):
    execute(postgres, "create table t (v int unique deferrable initially deferred)")
    with pytest.raises(rm.RunError, match="duplicate"):
        rm.run(new([1, 1]) >> rm.WriteDatabase(postgres, "t"))
    assert not STORED.exists()


def test_check_and_preview_heed_the_cursor_but_never_move_it(events, cli):
    step = f"read_database: {{connection: '{events}', table: t, cursor: {{name: c, column: v}}}}"
    write("f.yaml", f"rowmill: 1\nflow:\n- {step}\n- write_csv: out.csv")
    looks = ["check f.yaml", "check f.yaml --sql", "preview f.yaml", "preview f.yaml --all"]
    assert [cli(line).code for line in looks] == [0] * 4
    assert not STORED.parent.exists()
    assert cli("run f.yaml").code == 0
    before = STORED.read_bytes()
    add(events, (3, 30))
    assert [cli(line).code for line in looks] == [0] * 4
    assert cli("preview f.yaml --json").out == '{"id":3,"v":30}\n'
    assert STORED.read_bytes() == before


def test_in_a_job_the_cursor_moves_with_its_own_flow(events):
    def job(failing):
        load = rm.ReadDatabase(events, table="t", cursor=BY_V) >> rm.WriteCsv("o.csv", append=True)
        return tasks.Run(load) >> tasks.Fail("no mail").enabled(failing)

    rm.check(job(True))
    assert not STORED.exists()
    with pytest.raises(rm.RunError, match="no mail"):
        rm.run(job(True))
    add(events, (3, 20))
    rm.run(job(False))
    assert Path("o.csv").read_text() == "id,v\n1,10\n2,20\n3,20\n"


def test_rows_held_in_memory_stay_new_until_a_resumed_job_has_used_them(events, cli):
    step = f"read_database: {{connection: '{events}', table: t, cursor: {{name: c, column: v}}}}"
    write(
        "job.yaml",
        f"""
        rowmill: 1
        job:
          - {{name: fetch, flow: [{step}, write_memory: t]}}
          - copy: {{source: ready, target: copied}}
          - {{name: use, flow: [read_memory: t, write_csv: {{path: o.csv, append: true}}]}}
        """,
    )
    assert (cli("run job.yaml").code, STORED.exists()) == (1, False)
    write("ready", "")
    add(events, (3, 20))
    assert [cli("run job.yaml --resume").code for _ in range(2)] == [0, 0]
    assert Path("o.csv").read_text() == "id,v\n1,10\n2,20\n3,20\n"


def test_a_resumed_job_does_not_turn_back_a_cursor_that_has_moved_since(cli):
    cursor = "new_rows: {cursor: {name: c, column: n}}"
    write("other.yaml", f"rowmill: 1\nflow: [generate: 5, {cursor}, write_csv: other.csv]")
    write(
        "job.yaml",
        f"""
        rowmill: 1
        job:
          - {{name: fetch, flow: [generate: 2, {cursor}, write_memory: t]}}
          - copy: {{source: ready, target: copied}}
          - {{name: use, flow: [read_memory: t, write_csv: o.csv]}}
        """,
    )
    assert [cli(f"run {name}.yaml").code for name in ("job", "other")] == [1, 0]
    before = STORED.read_bytes()
    write("ready", "")
    assert cli("run job.yaml --resume").code == 0
    assert STORED.read_bytes() == before


def test_a_second_run_is_kept_from_a_cursor_that_is_in_use():
    def meanwhile(batch):
        if batch:
            with pytest.raises(rm.RunError, match="another run is using the cursor 'c'"):
                taken(new([1]), "v")
            assert column(new([1]), "v") == [1]
        return batch

    assert taken(new([1]) >> rm.PythonBatches(meanwhile), "v") == [1]
    assert taken(new([1, 2]), "v") == [2]


def test_each_environment_has_its_own_cursors():
    assert [taken(new([1]), "v", env=env) for env in (None, "test", "test")] == [[1], [1], []]


def test_the_file_of_version_1_is_written_and_read():
    flow = rm.Rows(id=["a", "a", None], v=[7, 7, 7]) >> rm.NewRows(BY_V)
    taken(flow)
    assert json.loads(STORED.read_text()) == {
        "version": 1,
        "source": {"column": "v", "key": ""},
        "last": "7",
        "type": "integer",
        "columns": ["id", "v"],
        "seen": {"55e114bfa7574470a3cf5622fbe6b432": 2, "dc6c8089293bcfdd91389e7aa26b47be": 1},
    }
    assert taken(flow) == []


def edit(**changes):
    stored = {**json.loads(STORED.read_text()), **changes}
    STORED.write_text(json.dumps({name: v for name, v in stored.items() if v is not None}))


def test_a_cursor_is_reset_or_turned_back_in_its_file():
    flow = new([1, 2, 3])
    taken(flow, "v")
    edit(last="2", seen={})
    assert taken(flow, "v") == [2, 3]
    STORED.unlink()
    assert taken(flow, "v") == [1, 2, 3]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2, "more": 1}, "is of version 2; it needs a newer rowmill"),
        ({"version": None}, "is damaged"),
        ({"version": "one"}, "is damaged"),
        ({"last": None}, "is damaged"),
        ({"last": "soon"}, "is damaged"),
        ({"last": "1.5"}, "is damaged"),
        ({"type": "integre"}, "is damaged"),
        ({"columns": []}, "is damaged"),
        ({"seen": [1]}, "is damaged"),
        ({"source": 1}, "is damaged"),
    ],
)
def test_a_file_that_is_not_understood_is_refused_and_left(changes, message):
    taken(new([1]), "v")
    edit(**changes)
    before = STORED.read_bytes()
    with pytest.raises(rm.CheckError, match=rf"c\.json {message}"):
        taken(new([1, 2]), "v")
    assert STORED.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b'{"version": 1, "la', b"\xff", b"[]"])
def test_a_file_that_is_cut_short_is_no_fresh_start(content):
    write(STORED, content)
    with pytest.raises(rm.CheckError, match="is damaged"):
        taken(new([1]), "v")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sql": "select * from t where id > $least and v > 0"}, "another query"),
        ({"sql": None, "table": "t"}, r"a query, not the table t"),
        ({"least": 1}, r"another value of \$least"),
        ({"connection": "sqlite:///copy.db"}, r"database sqlite:///test.db, not sqlite:///copy.db"),
        ({"cursor": {"name": "C", "column": "id"}}, "the column v, not id"),
        ({"cursor": {**BY_V, "key": "id"}}, r"the key \(none\), not id"),
        ({"columns": {"v": "text"}}, "a column of type integer, not text"),
    ],
)
def test_a_cursor_serves_only_the_source_that_it_was_kept_for(sqlite, changes, message):
    def source(least=0, **options):
        @rm.flow
        def reading(least: int = least):
            usual = {"connection": sqlite, "sql": "select * from t where id > $least"}
            return rm.ReadDatabase(**{**usual, "cursor": BY_V, **options}) >> rm.WriteMemory("t")

        return reading

    execute(sqlite, "create table t (id int, v int)", "insert into t values (2, 10)")
    write("copy.db", Path("test.db").read_bytes())
    rm.run(source())
    with pytest.raises(rm.CheckError, match=f"was kept for .*{message}"):
        rm.run(source(**changes))
    respelt = "SELECT *  -- all\nFROM t WHERE id > $LEAST;"
    assert len(rm.run(source(sql=respelt)).tables["t"]) == 0


def test_a_cursor_whose_source_is_struck_out_carries_on_and_adopts_the_new_one(sqlite):
    execute(sqlite, "create table t (id int, v int)", "insert into t values (1, 10)")
    first, second = (
        rm.ReadDatabase(sqlite, f"select {c} from t", cursor=BY_V) for c in ("*", "v, id")
    )
    taken(first)
    edit(source=None)
    assert taken(second) == []
    with pytest.raises(rm.CheckError, match="another query"):
        taken(first)


def test_a_secret_parameter_is_not_stored(sqlite, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")

    @rm.flow
    def reading(token: rm.Secret):
        query = "select 1 as v where $token = 'hunter2'"
        return rm.ReadDatabase(sqlite, query, cursor=BY_V) >> rm.WriteMemory("t")

    assert len(rm.run(reading).tables["t"]) == 1
    assert "hunter2" not in STORED.read_text()


@pytest.mark.parametrize(
    ("flow", "message"),
    [
        (lambda: new([1], column="w"), "no column 'w'"),
        (lambda: new([1], key="w"), "no column 'w'"),
        (lambda: new([1], name="../c"), "a short name of letters"),
        (lambda: rm.Rows(v=[1]) >> rm.NewRows("v"), "a name too, as in {name: orders, column: v}"),
        (lambda: new([True]), "a cursor needs a number, a date, a timestamp or text"),
        (lambda: new([1], start="soon"), "of type integer, but its start is 'soon'"),
        (lambda: new([1]) >> rm.NewRows({**BY_V, "name": "C"}), "also has a cursor named 'C'"),
    ],
)
def test_the_check_finds_a_wrong_cursor(flow, message):
    with pytest.raises(rm.CheckError, match=message):
        rm.check(flow() >> rm.WriteCsv("out.csv"))


@pytest.mark.parametrize("ending", ["limit 1", "fetch first 1 rows only"])
def test_a_query_with_a_limit_takes_no_cursor(postgres, ending):
    limited = f"select 1 as v order by v {ending}"
    with pytest.raises(rm.CheckError, match="take the limit out"):
        taken(rm.ReadDatabase(postgres, limited, cursor=BY_V))
    assert taken(rm.ReadDatabase(postgres, f"select ({limited}) as v", cursor=BY_V), "v") == [1]


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    ("earlier", "later", "kind"),
    [
        ("9", "10", "integer"),
        ("2026-10-25T02:30:00+02:00", "2026-10-25T02:10:00+01:00", "timestamptz"),
        ("2026-01-01T10:00:00Z", "2026-01-01T10:00:00.5Z", "timestamptz"),
    ],
)
def test_text_that_sorts_against_its_meaning_fails_the_run(earlier, later, kind, at_once):
    new = rm.NewRows({"name": "events", "column": "stamp"})
    if not at_once:
        rm.run(rm.Rows(stamp=[earlier]) >> new >> rm.WriteCsv("first.csv"))
    stamps = [earlier, later] if at_once else [later]
    with pytest.raises(rm.RunError, match=f"would miss rows; declare or cast it as {kind}"):
        rm.run(rm.Rows(stamp=stamps) >> new >> rm.WriteCsv("second.csv"))


@pytest.mark.parametrize(
    "stamps", [["009", "010"], ["1e5", "99"], ["2026-03-29T01:59:00+01:00", "2026-03-29T03:00:00Z"]]
)
def test_text_that_sorts_as_it_should_is_a_cursor(stamps):
    new = rm.Rows(stamp=stamps) >> rm.NewRows({"name": "events", "column": "stamp"})
    counts = [rm.run(new >> rm.WriteCsv("new.csv")).written["write_csv"] for _ in range(2)]
    assert counts == [2, 0]
