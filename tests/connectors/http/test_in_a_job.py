"""A call that times out in a job that is run from the command line."""

from pathlib import Path

import pytest
from servers.databases import execute
from support import write

from rowmill.cli import invoke

JOB = """
rowmill: 1
params: {{api: text, database: text}}
job:
  - name: prepare
    flow:
      - generate: 1
      - write_csv: {{path: prepared.csv, append: true}}
  - name: load
    timeout: {task}
    flow:
      - read_http: {{url: "${{api}}/orders", paging: page, timeout: {call}, retries: 0}}
      - name: priced
        call_http: {{url: "${{api}}/prices/{{id}}", into: price, timeout: {call}, retries: 0}}
      - write_csv: out/orders.csv
      - from: priced
        write_database: {{connection: "${{database}}", table: orders}}
  - name: finish
    flow:
      - generate: 1
      - write_csv: finished.csv
"""


def shop(request):
    if request.path != "/orders":
        return int(request.path.rpartition("/")[2]) * 10
    page = int(request.query["page"])
    return [{"id": page * 100 + n} for n in range(100 if page == 1 else 1)] if page < 3 else []


@pytest.mark.parametrize(
    ("stuck", "limits", "message"),
    [
        (
            "/orders?page=2",
            ("1h", "1s"),
            "page 2: GET API/orders: timed out with no whole response",
        ),
        ("/prices/200", ("1h", "1s"), "record 101: GET API/prices/200: timed out with no whole"),
        ("/orders?page=1", ("1s", "1h"), "task 'load'"),
    ],
    ids=["in a source", "in a step", "by the limit of its task"],
)
def test_a_time_out_leaves_nothing_half_done_and_a_resume_finishes(
    web, sqlite, capsys, stuck, limits, message
):
    api = web(lambda request: api.ending.wait() if request.target == stuck else shop(request))
    execute(
        sqlite, "create table orders (id integer, price text)", "insert into orders values (1, '')"
    )
    earlier = write("out/orders.csv", "earlier")
    write("job.yaml", JOB.format(task=limits[0], call=limits[1]))
    command = ["run", "job.yaml", api.url, sqlite]

    assert invoke(command) == 1
    printed = capsys.readouterr().err
    assert message.replace("API", api.url) in printed
    assert "timed out" in printed
    assert execute(sqlite, "select id from orders") == [(1,)]
    assert (list(Path("out").iterdir()), earlier.read_text()) == ([earlier], "earlier")
    assert not Path("finished.csv").exists()

    api.answer = shop
    write("job.yaml", JOB.format(task="1h", call="1h"))
    assert invoke([*command, "--resume"]) == 0
    loaded = [(n, str(n * 10)) for n in range(100, 201)]
    assert execute(sqlite, "select * from orders where id > 1 order by id") == loaded
    assert earlier.read_text().splitlines()[1:] == [f"{n},{price}" for n, price in loaded]
    assert Path("prepared.csv").read_text() == "n\n1\n"
    assert Path("finished.csv").exists()
