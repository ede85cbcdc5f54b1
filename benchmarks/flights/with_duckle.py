"""The flight job in Duckle. Joins lose order, so rows are numbered and sorted back.

Duckle runs each node once more to count its rows, so the nodes are few: one Map does all the
lookups. With no source or sink, but one `pureSql` node, the job would be with_duckdb.py.
"""

import sys
import tempfile

import duckle

data, out = sys.argv[1:]
nodes, edges = [], []


def node(name, kind, component, inputs=(), **properties):
    settings = {"label": name, "componentId": component, "properties": properties}
    nodes.append({"id": name, "type": kind, "position": {"x": 0, "y": 0}, "data": settings})
    for place, source in enumerate(inputs):
        port = f"lookup_{place}" if place else "main"
        ends = {"source": source, "sourceHandle": "main", "target": name, "targetHandle": port}
        edges.append({"id": f"{source}_{name}", **ends})


def query(name, inputs, sql):
    node(name, "transform", "code.sql", inputs, sql=sql, rawSql=True)


def write(name, inputs, sql):
    query(f"{name}_rows", inputs, sql)
    node(f"{name}_out", "sink", "snk.csv", [f"{name}_rows"], path=f"{out}/{name}.csv")


for name in ("flights", "planes", "airlines", "airports"):
    node(name, "source", "src.csv", path=f"{data}/{name}.csv", hasHeader=True, nullValue="NA")
query(
    "flown",
    ["flights"],
    """SELECT row_number() OVER () AS place, make_date(year, month, day) AS date,
              carrier, flight, tailnum, dest, arr_delay
       FROM flights WHERE arr_delay IS NOT NULL""",
)
keys = [("tailnum", "tailnum", "inner"), ("carrier", "carrier", "inner"), ("dest", "faa", "left")]
columns = {name: f"main.{name}" for name in ("place", "date", "flight", "tailnum", "arr_delay")}
columns.update(
    manufacturer="lookup_1.manufacturer", airline="lookup_2.name", destination="lookup_3.name"
)
node(
    "known",
    "transform",
    "xf.map",
    ["flown", "planes", "airlines", "airports"],
    lookups=[
        {"port": f"lookup_{place}", "leftKey": left, "rightKey": right, "joinType": kind}
        for place, (left, right, kind) in enumerate(keys, 1)
    ],
    expressions=[{"key": name, "value": value} for name, value in columns.items()],
    materialize="view",
)
write(
    "flights",
    ["known"],
    """SELECT date, airline, flight, tailnum, manufacturer, destination, arr_delay
       FROM known ORDER BY place""",
)
write(
    "unknown_planes",
    ["flown", "planes"],
    "SELECT date, flight, tailnum FROM flown ANTI JOIN planes USING (tailnum) ORDER BY place",
)
write(
    "by_airline",
    ["known"],
    """SELECT airline, count(*) AS flights, round(avg(arr_delay), 2) AS mean_delay
       FROM known GROUP BY airline ORDER BY airline""",
)
with tempfile.TemporaryDirectory() as workspace:
    duckle.from_json({"nodes": nodes, "edges": edges}, workspace).run(quiet=True)
