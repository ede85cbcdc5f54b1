import random
import runpy
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import write

import rowmill as rm
from rowmill import tasks
from rowmill.files.json_schema import job_schema
from rowmill.jobs.job import as_job
from rowmill.jobs.task import TASKS

JOB = '''
from pathlib import Path

import rowmill as rm
from rowmill import tasks

@rm.flow
def load(file: Path, least: int) -> rm.Outputs:
    return rm.ReadCsv(file) >> rm.Filter("n >= $least") >> rm.WriteMemory("all", append=True)

def note(rows, label): return {"noted": f"{label} {rows}"}

@rm.job(parallel=2)
def nightly(
    inbox: Path, shop: rm.Connection, least: int = 2, label: str = "a", out: str = "out.csv"
) -> rm.Tasks:
    """Load the inbox."""
    loading = tasks.Run(load).for_each_file(inbox / "*.csv").retries(2, 0.5)
    rows = rm.ReadMemory("all") >> rm.WriteCsv(out)
    writing = tasks.Run(rows, counts={"rows": "write_csv"})
    mail = tasks.Mail(shop, to="a@example.org", subject=rm.Template("${error}"), body="${x}")
    return [loading >> writing >> tasks.Call(note), loading.on_error >> mail]
'''
SAVED = """rowmill: 1
description: Load the inbox.
params:
  inbox: path
  shop: connection
  least: {type: integer, default: 2}
  label: {type: text, default: a}
parallel: 2
job:
  - name: load
    retries: 2
    retry_wait: 0.5
    for_each_file: ${inbox}/*.csv
    run: ../job.py:load
  - flow:
      - read_memory: all
      - write_csv: out.csv
    counts: {rows: write_csv}
  - call: ../job.py:note
  - on_error: load
    mail:
      connection: ${shop}
      to: a@example.org
      subject: ${error}
      body: $${x}
"""


@pytest.fixture(scope="module")
def validator():
    return jsonschema.Draft202012Validator(job_schema())


def content(path):
    return YAML(typ="safe").load(Path(path))


def test_a_python_job_is_saved_as_a_person_would_write_it_and_runs_the_same(validator):
    write("in/a.csv", "n\n1\n2\n3\n")
    rm.save(write("job.py", JOB), "jobs/job.yaml")
    assert content("jobs/job.yaml") == YAML(typ="safe").load(SAVED)
    validator.validate(content("jobs/job.yaml"))
    given = {"inbox": "in", "shop": "smtp://127.0.0.1:1", "least": 3, "label": "b"}
    assert [rm.run(each, given).variables["noted"] for each in ("job.py", "jobs/job.yaml")] == [
        "b 1"
    ] * 2


def test_a_job_saved_elsewhere_still_finds_its_files():
    write("a/own.py", "def twice(n): return {'m': 2 * n}")
    write("a/one.yaml", "rowmill: 1\nflow: [{generate: 1}, {set_variables: }]")
    listed = "[{set: {i: \"'one'\"}}, {run: '${i}.yaml', enabled: false}, {run: one.yaml}, %s]"
    call = "{call: {function: 'own.py:twice', params: {n: '${n}'}}}"
    rm.save(write("a/job.yaml", "rowmill: 1\njob: " + listed % call), "b/job.yaml")
    assert rm.run("b/job.yaml").variables["m"] == 2


def every_task():
    files = sorted(Path(__file__).parent.glob("tasks_*.py"))
    return [task for file in files for task in runpy.run_path(str(file))["examples"]()]


def described(job):
    def options(task):
        return {name: str(value) for name, value in task.options().items()}

    return {
        node.name: (options(node.task), node.after, node.on_error, dict(node.settings, name=None))
        for node in job.build({}).nodes
    }


@pytest.mark.parametrize("seed", range(10))
def test_every_task_with_any_triggers_loads_equal_and_fits_the_schema(seed, validator):
    draw, made, links = random.Random(seed), [], []
    for task in draw.sample(every := every_task(), len(every)):
        settings = [task, task.when("$a"), task.enabled(False), task.timeout("5m").retries(1)]
        settings += [
            task.let(a="$b || 'c'").export(),
            task.for_each_row("t").let().export({"a": 2}),
        ]
        task = draw.choice([*settings, task.for_each_file("${a}/*"), task.named(f"n {len(made)}")])
        task = task.needs("any") if len(made) > 1 else task
        for before in draw.sample(made[-2:], min(len(made), draw.randrange(3))):
            links.append(draw.choice([before, before, before.on_error]) >> task)
        made.append(task)
    assert {task.kind for task in made} == set(TASKS)
    job = as_job([*made, *links, tasks.Log("end").last()])
    rm.save(job, "first.yaml")
    assert described(rm.load("first.yaml")) == described(job)
    rm.save("first.yaml", "second.yaml")
    assert Path("second.yaml").read_text() == Path("first.yaml").read_text()
    validator.validate(content("first.yaml"))


def test_links_and_the_settings_of_a_job_are_saved_and_fit_the_schema(validator):
    @rm.job(inherit=True, expand=True)
    def linked():
        return [
            tasks.Log("a").then("log_2", "b").together(),
            tasks.Log("b").named("b").otherwise("b").then().recovers(),
            tasks.Log("c").then("b"),
            tasks.Log("end").last(),
        ]

    rm.save(linked, "job.yaml")
    assert content("job.yaml") == {
        "rowmill": 1,
        "inherit": True,
        "expand": True,
        "job": [
            {"then": ["log_2", "b"], "together": True, "log": "a"},
            {"name": "b", "recovers": True, "then": [], "otherwise": "b", "log": "b"},
            {"name": "log_2", "then": "b", "log": "c"},
            {"always": "last", "log": "end"},
        ],
    }
    validator.validate(content("job.yaml"))
    assert rm.run("job.yaml").tasks == rm.run(linked).tasks


@pytest.mark.parametrize(
    "entry",
    [
        {"lgo": "a"},
        {"log": "a", "fail": "b"},
        {"log": "a", "counts": {}},
        {"log": "a", "always": "never"},
        {"flow": [{"filtre": "a"}]},
        {"program": "ls -l"},
    ],
)
def test_the_schema_refuses_what_the_loader_does(validator, entry):
    assert not validator.is_valid({"rowmill": 1, "job": [entry]})


def test_what_yaml_cannot_name_is_refused_with_its_task():
    with pytest.raises(rm.CheckError, match=r"task 'call'.*only a function at the top"):
        rm.save(tasks.Call(lambda: None), "job.yaml")
