"""Random graphs of steps, each built twice: in rowmill, and by a plain row-by-row interpreter.

A row of the interpreter is a dict of the columns a, b (integers) and s (text), with the line it
came from and its place at each stream that it has passed.
"""

import math
from collections import Counter
from dataclasses import dataclass, field

import rowmill as rm

COLUMNS = ["a", "b", "s"]
TEXTS = ["x", "y", "", "x,y", "7", "12", "1.5", "-3", 'q"r', "two\nlines", "é", None]


class Bad(Exception):
    """The row is rejected."""


@dataclass
class Both:
    """One stream, in both worlds."""

    stream: object
    rows: list
    forks: tuple = ()
    """The streams that it comes from by a path on which rows keep their identity."""
    rejects: list = field(default_factory=list)


def values(row):
    return {name: row[name] for name in COLUMNS}


def quotient(a, b):
    if b == 0 and a is not None:
        raise Bad
    return None if None in (a, b) else math.trunc(a / b)


def integer(text):
    if text and not text.lstrip("-").isdigit():
        raise Bad
    return int(text) if text else None


def nulls_last(value, descending=False):
    return (value is None) != descending, value


def row_by_row(source, step, function):
    """`function` gives the new rows' values for a row, or raises Bad."""
    rows, rejects = [], []
    for row in source.rows:
        try:
            rows += [row | changes for changes in function(row)]
        except Bad:
            rejects.append(row)
    return Both(source.stream >> step, rows, source.forks, rejects)


def derive(rng, source, pool):
    def function(row):
        a = quotient(row["a"], row["b"])
        return [{"a": a, "b": quotient(7, a)}]

    if rng.random() < 0.3:
        return [row_by_row(source, rm.Derive(a="a // b", b="7 // a"), function)]
    step = rm.Derive(a="(a + b) % 5", s="upper(s)")
    total = lambda r: None if None in (r["a"], r["b"]) else int(math.fmod(r["a"] + r["b"], 5))  # noqa: E731
    return [row_by_row(source, step, lambda r: [{"a": total(r), "s": r["s"] and r["s"].upper()}])]


def cast(rng, source, pool):
    made = row_by_row(source, rm.Cast(s="integer"), lambda row: [{"s": integer(row["s"])}])
    back = lambda row: [{"s": None if row["s"] is None else str(row["s"])}]  # noqa: E731
    return [row_by_row(made, rm.Cast(s="text"), back), made]


def filter_(rng, source, pool):
    condition, holds = rng.choice(
        [
            ("a > b", lambda r: None not in (r["a"], r["b"]) and r["a"] > r["b"]),
            ("s is not null", lambda r: r["s"] is not None),
            ("6 // b > 1", lambda r: (quotient(6, r["b"]) or 0) > 1),
            ("b <> 0 and 6 // b > 1", lambda r: bool(r["b"]) and quotient(6, r["b"]) > 1),
        ]
    )
    kept = row_by_row(source, rm.Filter(condition), lambda row: [{}] * holds(row))
    others = row_by_row(source, rm.Filter(condition), lambda row: [{}] * (not holds(row)))
    return [kept, Both(kept.stream.otherwise, others.rows, source.forks)]


def switch(rng, source, pool):
    def case(row):
        return (
            "low" if row["a"] is not None and row["a"] < 1 else "x" if row["s"] == "x" else "main"
        )

    stream = source.stream >> rm.Switch(low="a < 1", x="s = 'x'")
    return [
        Both(stream[name], [row for row in source.rows if case(row) == name], source.forks)
        for name in ("main", "low", "x")
    ]


def validate(rng, source, pool):
    def function(row):
        if row["a"] is None or row["a"] == 3:
            raise Bad
        return [{}]

    return [row_by_row(source, rm.Validate(three="a <> 3"), function)]


def normalize(rng, source, pool):
    items = lambda row: [None] if row["s"] is None else row["s"].split(",")  # noqa: E731
    return [row_by_row(source, rm.Normalize("s"), lambda row: [{"s": s} for s in items(row)])]


def python_rows(rng, source, pool):
    def copies(row):
        if row["b"] == 2:
            raise Bad
        return [{"b": n} for n in range((row["a"] or 0) % 3)]

    return [row_by_row(source, rm.PythonRows(copies, adds={}), copies)]


def sequence(rng, source, pool):
    rows = [row | {"b": n} for n, row in enumerate(source.rows)]
    return [Both(source.stream >> rm.Sequence("b", start=0), rows, source.forks)]


def limit(rng, source, pool):
    count, skip = rng.randrange(40), rng.randrange(5)
    step = rm.Limit(count, skip=skip)
    return [Both(source.stream >> step, source.rows[skip : skip + count], source.forks)]


def sort(rng, source, pool):
    name, descending = rng.choice(COLUMNS), rng.random() < 0.5
    rows = sorted(source.rows, key=lambda r: nulls_last(r[name], descending), reverse=descending)
    return [Both(source.stream >> rm.Sort(name + " desc" * descending), rows, source.forks)]


def unique(rng, source, pool):
    key, seen, firsts, repeats = rng.sample(COLUMNS, 2), Counter(), [], []
    for row in source.rows:
        seen[identity := tuple(row[name] for name in key)] += 1
        (firsts if seen[identity] == 1 else repeats).append(row)
    stream = source.stream >> rm.Unique(key)
    return [Both(stream, firsts, source.forks), Both(stream.duplicates, repeats, source.forks)]


def group_by(rng, source, pool):
    numbers = lambda rows: [row["a"] for row in rows if row["a"] is not None]  # noqa: E731
    text, function = rng.choice(
        [
            ("sum(a)", lambda rows: sum(numbers(rows)) if numbers(rows) else None),
            ("count(a) + count(*)", lambda rows: len(numbers(rows)) + len(rows)),
            ("count(distinct a)", lambda rows: len(set(numbers(rows)))),
            ("last(a)", lambda rows: rows[-1]["a"]),
            ("list(a)[2]", lambda rows: rows[1]["a"] if rows[1:] else None),
        ]
    )
    groups = {}
    for row in source.rows:
        groups.setdefault(row["s"], []).append(row)
    rows = [{"a": function(g), "b": g[0]["b"], "s": s, "line": None} for s, g in groups.items()]
    return [Both(source.stream >> rm.GroupBy("s", a=text, b="first(b)"), rows)]


def window(rng, source, pool):
    counts, before, rows = Counter(), {}, []
    for row in source.rows:
        counts[row["s"]] += 1
        rows.append(row | {"a": counts[row["s"]], "b": before.get(row["s"])})
        before[row["s"]] = row["b"]
    step = rm.Window({"a": "count(*)", "b": "lag(b)"}, by="s", frame="running")
    return [Both(source.stream >> step, rows, source.forks)]


def union(rng, source, pool):
    other = rng.choice(pool)
    shared = tuple(fork for fork in source.forks if fork in other.forks)
    rows = source.rows + other.rows
    if shared and rng.random() < 0.7:
        rows = sorted(rows, key=lambda row: row[max(shared)])
        return [Both(source.stream >> rm.Union(other.stream, order="source"), rows, shared)]
    return [Both(source.stream >> rm.Union(other.stream), rows, shared)]


def _with_b_from_c(source):
    moved = source.stream >> rm.Derive(b="c") >> rm.Select(COLUMNS)
    return Both(moved, [row | {"b": row["c"]} for row in source.rows], source.forks)


def lookup(rng, source, pool):
    table, key = rng.choice(pool), rng.choice([["a"], ["s"], ["s", "a"]])
    match = rng.choice(["first", "last"] + ["all"] * (len(table.rows) * len(source.rows) < 4000))
    missing, nulls = rng.choice(["keep", "drop", "reject"]), rng.random() < 0.3

    def function(row):
        found = [t["b"] for t in table.rows if all(t[name] == row[name] for name in key)]
        found = found if nulls or None not in [row[name] for name in key] else []
        if not found and missing == "reject":
            raise Bad
        found = {"first": found[:1], "last": found[-1:], "all": found}[match]
        return [{"c": c} for c in found or [None] * (missing == "keep")]

    step = rm.Lookup(
        table.stream, key, take={"b": "c"}, match=match, missing=missing, match_nulls=nulls
    )
    made = row_by_row(source, step, function)
    return [_with_b_from_c(made), made]


def join(rng, source, pool):
    other, how = rng.choice(pool), rng.choice(["inner", "left", "full"])
    if len(other.rows) * len(source.rows) > 4000:
        return limit(rng, source, pool)
    rows = []
    for row in source.rows:
        found = [o["b"] for o in other.rows if o["a"] == row["a"] and row["a"] is not None]
        rows += [row | {"c": c} for c in found or [None] * (how != "inner")]
    keys = {row["a"] for row in source.rows} - {None}
    lone = [o for o in other.rows if o["a"] not in keys and how == "full"]
    rows += [{"a": o["a"], "b": None, "s": None, "c": o["b"], "line": None} for o in lone]
    right = other.stream >> rm.Rename(b="c") >> rm.Select("a", "c")
    stream = source.stream >> rm.Join(right, "a", how=how)
    return [_with_b_from_c(Both(stream, rows, () if how == "full" else source.forks))]


KINDS = [
    *(derive, cast, filter_, switch, validate, normalize, python_rows, sequence, limit, sort),
    *(unique, group_by, window, union, union, lookup, lookup, join),
]
HALFWAY = (cast, lookup)
"""Their second stream is only for its rejects: its columns are not a, b and s."""


def csv_source(rng, path):
    number = lambda: rng.choice([None, *range(-2, 5)])  # noqa: E731
    text, rows, rejects, line = "a,b,s,filler\n", [], [], 2
    for _ in range(rng.choice([0, 1, 30, 60])):
        row = {"a": number(), "b": number(), "s": rng.choice(TEXTS), "line": line}
        broken = rng.random() < 0.03
        cells = ["1.5" if broken else row["a"], row["b"], row["s"], "-"]
        quoted = ['"' + c.replace('"', '""') + '"' if isinstance(c, str) else c for c in cells]
        record = ",".join("" if cell is None else str(cell) for cell in quoted) + "\n"
        (rejects if broken else rows).append(row)
        text, line = text + record, line + record.count("\n")
    path.write_text(text, encoding="utf-8")
    read = rm.ReadCsv(path, columns={"a": "integer", "b": "integer", "s": "text"})
    return Both(read >> rm.Select(COLUMNS), rows), Both(read.stream, rows, rejects=rejects)


def random_graph(rng, folder):
    """The streams with the columns a, b and s; and the steps whose rejects can be compared."""
    pool, steps = [], []

    def add(both):
        name = f"fork {len(pool):03}"
        both.rows = [row | {name: place} for place, row in enumerate(both.rows)]
        both.forks = (*both.forks, name)
        pool.append(both)

    for number in range(rng.choice([1, 2])):
        selected, read = csv_source(rng, folder / f"input_{number}.csv")
        add(selected)
        steps.append(read)
    for _ in range(rng.randrange(2, 9)):
        kind = rng.choice(KINDS)
        made = kind(rng, rng.choice(pool[-3:]), pool)
        steps.append(made.pop() if kind in HALFWAY else made[0])
        for both in made:
            add(both)
    return pool, steps
