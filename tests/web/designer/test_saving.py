import random
from pathlib import Path

import pytest
from designing import Opened

import rowmill as rm
from rowmill.web.designer.values import received

FLOW = """
    # Large orders.
    rowmill: 1
    params: {least: {type: integer, default: 10}}
    flow:
      - name: prices   # from the list
        rows: [{item: nuts, price: 4.50, code: 007, big: 12345678901234567890, 2024: 2024-02-29}]

      - read_csv: orders.csv
      # Small ones are not worth it.
      - filter: count >= $least
      - lookup: {table: prices, key: item}
      - filter: price > 0
      - write_csv: 'out.csv'  # for accounts
"""
JOB = """
    rowmill: 1
    job:
      - log: start  # first
      - flow:
          - generate: 3
          - limit: 2  # enough
      - {name: alert, on_error: flow, log: failed}
      - {always: last, log: end}
"""
ROUTED = """
    rowmill: 1
    job:
      - {name: a, log: a, otherwise: c}
      - {name: b, log: b, then: []}
      - {name: c, log: c}
"""


@pytest.mark.parametrize("text", [FLOW, JOB, ROUTED])
def test_a_file_that_is_saved_unchanged_keeps_every_byte(routes, text):
    opened = Opened(routes, "a.yaml", text)
    before = Path("a.yaml").read_bytes()
    assert opened.save().status_code == 200
    assert Path("a.yaml").read_bytes() == before


def test_changing_one_option_is_a_diff_of_one_line(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.change("options", "write_csv", path="new.csv")
    assert opened.changes() == [
        "-  - write_csv: 'out.csv'  # for accounts",
        "+  - write_csv: 'new.csv'  # for accounts",
    ]


def test_so_is_changing_a_step_within_a_job(routes):
    opened = Opened(routes, "a.yaml", JOB)
    opened.change("options", "flow", "limit", count=1)
    assert opened.changes() == ["-      - limit: 2  # enough", "+      - limit: 1  # enough"]


def test_a_step_that_goes_into_a_chain_is_one_new_line(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.add("sort", "sort", {"by": "item"}, source="lookup")
    opened.change("settings", "filter_2", source="sort")
    assert opened.changes() == ["+  - sort: item"]


def test_a_step_keeps_its_name_when_one_of_its_kind_goes(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.remove("filter")
    opened.change("settings", "lookup", source="read_csv")
    opened.save()
    assert "filter_2" in [each["name"] for each in Opened(routes, "a.yaml").entries()]
    assert "not worth it" not in Path("a.yaml").read_text()


def test_a_step_with_no_input_does_not_come_to_read_the_one_above(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.change("settings", "write_csv", source=None)
    opened.save()
    with pytest.raises(rm.CheckError, match="it has no input"):
        rm.load("a.yaml")
    assert Opened(routes, "a.yaml").problems()["write_csv"].startswith("error: it has no input")


def test_a_new_branch_does_not_become_the_result_of_a_subflow(routes):
    opened = Opened(routes, "a.yaml", "rowmill: 1\nflow:\n  - incoming:\n  - limit: 1\n")
    opened.add("log", "log", source="incoming")
    opened.save()
    assert rm.to_arrow(rm.Rows(n=[1, 2]) >> rm.Subflow("a.yaml")).num_rows == 1


@pytest.mark.parametrize("is_new", [False, True])
def test_nor_does_what_reads_the_rejects_of_its_last_step(routes, is_new):
    steps = "\n  - incoming:\n  - cast: {n: integer}"
    opened = Opened(routes, "a.yaml", f"rowmill: 1\nflow:{' []' if is_new else steps}\n")
    if is_new:
        opened.add("incoming", "incoming")
        opened.add("cast", "cast", {"columns": {"n": "integer"}}, source="incoming")
    opened.add("write_csv", "write_csv", {"path": "bad.csv"}, source="cast.rejects")
    assert opened.check()["results"] == ["cast"]
    opened.save()
    rows = rm.Rows(n=["1", "x", "2"]) >> rm.Subflow("a.yaml")
    assert rm.to_arrow(rows).to_pydict() == {"n": [1, 2]}


def test_a_task_that_leads_to_the_first_becomes_the_start(routes):
    opened = Opened(routes, "a.yaml", ROUTED)
    opened.add("first", "pass", then="a")
    opened.save()
    assert list(rm.run("a.yaml").tasks)[:3] == ["first", "a", "b"]


def test_a_handler_whose_task_is_deleted_does_not_become_the_start(routes):
    text = """
        rowmill: 1
        job:
          - {name: a, log: a, then: []}
          - {name: b, log: b, then: [], otherwise: handler}
          - {name: handler, log: c}
          - {name: mail, log: d}
    """
    opened = Opened(routes, "a.yaml", text)
    opened.remove("b")
    opened.save()
    with pytest.raises(rm.CheckError, match=r"task 'handler'.* would never run"):
        rm.run("a.yaml")


def graph(opened):
    def links(entry):
        named = {
            k: [v] if isinstance(v, str) else v for k, v in received(entry["settings"]).items()
        }
        return {key: names for key, names in named.items() if names not in ([], [""])}

    return {each["name"]: (each["kind"], each["options"], links(each)) for each in opened.entries()}


@pytest.mark.parametrize(
    ("text", "kind", "keys"),
    [(FLOW, "filter", ["source"]), (JOB, "log", ["after", "on_error"]), (ROUTED, "log", ["then"])],
    ids=["flow", "job", "routed job"],
)
def test_whatever_is_drawn_is_what_opens_again(routes, text, kind, keys):
    draw = random.Random(8)
    for _ in range(25):
        opened = Opened(routes, "a.yaml", text)
        for number in range(2, 7):
            names = [each["name"] for each in opened.entries()]
            link = {draw.choice(keys): draw.choice([*names, None])}
            able = [e["name"] for e in opened.entries() if e["kind"] in (kind, "lookup", "flow")]
            able = [name for name in able if "always" not in str(opened.entry(name))]
            if (roll := draw.random()) < 0.4 and f"{kind}_{number}" not in names:
                opened.add(f"{kind}_{number}", kind, **link)
            elif roll < 0.6 and len(able) > 2:
                opened.remove(draw.choice(able))
            else:
                opened.change("settings", draw.choice(able), **link)
        assert opened.save().status_code == 200
        assert graph(Opened(routes, "a.yaml")) == graph(opened)


def test_a_file_that_has_changed_on_disk_is_not_replaced_unseen(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.change("options", "write_csv", path="mine.csv")
    theirs = Path("a.yaml").read_text() + "# Theirs.\n"
    Path("a.yaml").write_text(theirs)
    assert opened.save().status_code == 409
    assert Path("a.yaml").read_text() == theirs
    assert "-# Theirs." in opened.changes()


@pytest.mark.parametrize("path", ["a.py", "rowmill.yaml", "../a.yaml", ".git/a.yaml", "a.csv"])
def test_only_flows_and_jobs_within_the_project_can_be_saved(routes, path):
    draft = {"level": "flow", "settings": {"pairs": []}, "entries": []}
    assert routes.put("/api/file", json={"path": path, "draft": draft}).status_code in (400, 403)
    assert not Path(path).exists()


def test_a_value_that_is_no_yaml_is_refused_with_its_step(routes):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.entry("prices")["options"] = {"pairs": [["data", {"yaml": "[1, 2"}]]}
    assert "step 'prices': [1, 2 is no value" in opened.save().json()["detail"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rowmill: 1\nflow:\n  - a: [\n", "a.yaml:"),
        ("rowmill: 1\nflow:\n  - unique\n", "a.yaml:3: write a step as"),
        ("rowmill: 2\nflow: []\n", "upgrade rowmill"),
        ("rowmill: 1\nflow: 3\n", "is a list"),
        ("rowmill: 1\nflow:\n  - {name: a, log: }\n  - {name: a, log: }\n", "two steps are named"),
    ],
)
def test_a_file_that_cannot_be_drawn_comes_with_the_cause_and_its_text(routes, text, cause):
    answer = Opened(routes, "a.yaml", text).answer
    assert cause in answer["problem"]
    assert answer["text"] == text


@pytest.mark.parametrize(
    "wrong", [{"origin": 9}, {"origin": -1}, {"options": 3}, {"settings": {"pairs": [1]}}]
)
def test_a_draft_of_the_wrong_shape_is_refused(routes, wrong):
    opened = Opened(routes, "a.yaml", FLOW)
    opened.entry("filter").update(wrong)
    assert opened.save().status_code in (400, 422)


def test_a_name_that_is_no_text_is_refused(routes):
    kind = {"content-type": "application/json"}
    assert routes.post("/api/open", content=r'{"path": "\ud800"}', headers=kind).status_code == 403
