"""Every step, with random options, survives being saved and loaded."""

import math
import random
import runpy
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import write

import rowmill as rm
from rowmill.files.json_schema import flow_schema
from rowmill.model import code
from rowmill.model.configured import option_model
from rowmill.model.flow import as_flow
from rowmill.model.step import STEPS

AWKWARD = [
    *["${x}", "$${x}", "${env.HOME}", "$x", "${", "${}", "$", "a${b}c", "$$"],
    *["007", "1.50", "1e3", "0x1F", "1_000", "-0", "+1", ".5", ".inf", "12", "12:30"],
    *["null", "NULL", "~", "no", "on", "true", "False", "2024-01-31", "2024-01-31 10:00:00"],
    *["a\nb", "a\nb\n", "a\nb\n\n", "\na", " a\n b", "a \nb", "a\n b", "a\r\nb", "a\n\nb", "\n"],
    *["", " ", " a", "a ", "\t", "a\tb", "\x1b", "\x00", "\x85", "\u2028", "\ufeff", "\xa0"],
    *["a: b", "a #b", "#", "- a", "-", "?", "? a", "?a", ":", ":a", "a:", "a,b", "[a]", "{a}"],
    *["*a", "&a", "!a", "|", ">", "%", "@", "`", "'", '"', "it's", "\\", "<<", "=", "---", "..."],
    *["é", "日本", "🙂", "x" * 200, "word " * 40, "a.py:b", "plain"],
]
VALUES = [
    *[None, True, False, 0, -7, 2**70, 1.5, 100.0, 1e-300, 0.1 + 0.2, math.inf, b"\x00\xff"],
    *[Decimal("1.50"), Decimal("-5"), date(2024, 2, 29), time(23, 59, 1), [], {}],
    *[datetime(2024, 1, 1), datetime(2024, 1, 1, 2, 3, 4, 5, UTC)],
]


class Draw(random.Random):
    def text(self):
        return self.choice(AWKWARD) + (self.choice(AWKWARD) if self.random() < 0.2 else "")

    def texts(self):
        return [self.text() for _ in range(self.randint(1, 3))]

    def names(self):
        return self.choice([self.text, self.texts])()

    def mapping(self, item=None):
        return {key: (item or self.text)() for key in self.texts()}

    def flag(self):
        return self.random() < 0.5

    def count(self):
        return self.choice([1, 2, 1000])

    def value(self):
        nested = [lambda: [self.value(), self.value()], lambda: {self.text(): self.value()}]
        return self.choice([self.text, self.text, *[lambda: self.choice(VALUES)] * 3, *nested])()

    def declared(self):
        dated = rm.Column(
            type="date", format=self.text(), months=self.choice([None, list("abcdefghijkl")])
        )
        marked = rm.Column(
            type="decimal(9,2)",
            decimal=",",
            thousands=self.choice(" .'"),
            currency=self.choice([None, "$", " kr"]),
        )
        return self.choice(["text", "integer", "decimal(18,2)", "text[]", dated, marked])

    def columns(self):
        return self.mapping(self.declared)

    def path(self):
        return self.choice([str, Path])(f"dir/{self.text()}.x")

    def keys(self):
        return self.choice([self.names, self.mapping])()

    def stream(self):
        side = rm.Generate(self.count())
        return self.choice([side, side.rejects, (side >> rm.Filter("true")).otherwise])

    def function(self):
        return self.choice([math.sqrt, code.find("own.py:same")])

    def of(self, *choices):
        return lambda: self.choice(choices)


CONNECTORS = [runpy.run_path(each) for each in Path(__file__).parent.glob("cases_*.py")]


def cases(d):
    """For each step, how to draw each option."""
    found = plain_cases(d)
    for each in CONNECTORS:
        for kind, drawn in each["cases"](d).items():
            found[kind] = found.get(kind, {}) | drawn
    return found


def plain_cases(d):
    missing, match = d.of("keep", "drop", "reject"), d.of("unique", "first", "last", "all")
    encoding = {"encoding": d.of("utf-8", "latin-1", "1252", "utf-16")}
    file = {"path": d.path, "file_column": d.text}
    typed = {**file, "columns": d.columns, "guess": d.flag, "nulls": d.names}
    margins = {"skip": d.count, "footer": d.count, **encoding}
    out = {"path": d.path, "columns": d.columns, "rows_per_file": d.count}
    text_out = {**out, **encoding, "line_end": d.of("\n", "\r\n", "\r"), "append": d.flag}
    text_out["roll"] = d.of("input", ["100MB", "5m"])
    marks = {"delimiter": d.of(",", "\t", "|", ":", " ", "#", "1"), "quote": d.of('"', "'")}
    python = dict.fromkeys(["function", "setup", "teardown"], d.function)
    python |= {"adds": d.columns, "columns": d.columns, "variables": d.of([], ["a", "no"])}
    paths = d.of("$.a", "$['a b']", "$[*]", "$..a[?@.b == '${x}']")

    def ports(item):
        return lambda: {name: item() for name in d.sample(["no", "007", "null", "a b"], 2)}

    def widths():
        return d.mapping(d.count)

    def lookup():
        return {"table": d.stream(), "key": d.keys(), "match": match(), "missing": "reject"}

    def output():
        return d.choice([{}, {"columns": d.mapping(), "condition": d.text()}, {"takes": "rest"}])

    return {
        "abort": {
            **dict.fromkeys(["message", "condition", "detail"], d.text),
            "exit_code": d.of(0, 4),
        },
        "print": {"text": d.text, "end": d.text, "log": d.flag},
        "build_json": {"into": d.text, "members": d.keys},
        "cast": {"columns": d.columns},
        "compare": {"before": d.stream, "key": d.names, "columns": d.names, "into": d.text},
        "denormalize": {"columns": d.names, "delimiter": d.text, "by": d.names, "distinct": d.flag},
        "derive": {"columns": d.mapping},
        "drop": {"columns": d.names},
        "extract_json": {
            "column": d.text,
            "paths": lambda: d.mapping(paths),
            "loop": paths,
            "key_into": d.text,
            "columns": d.columns,
            "keep_empty": d.flag,
        },
        "extract_regex": {
            "column": d.text,
            "pattern": d.text,
            "columns": d.columns,
            "whole": d.flag,
            "missing": missing,
        },
        "filter": {"condition": d.text},
        "generate": {"count": d.count, "columns": d.mapping, "into": d.text},
        "group_by": {"by": d.names, "columns": d.mapping},
        "incoming": {},
        "join": {
            "other": d.stream,
            "key": d.keys,
            "how": d.of("left", "full", "cross"),
            "condition": d.text,
            "match_nulls": d.flag,
            "suffix": d.text,
        },
        "limit": {"count": d.count, "skip": d.count},
        "log": {"message": d.text, "columns": d.names, "limit": d.of(None, 0, 20, 5)},
        "lookup": {
            "table": d.stream,
            "key": d.keys,
            "take": d.keys,
            "match": match,
            "missing": missing,
            "match_nulls": d.flag,
        },
        "map": {"lookups": ports(lookup), "variables": d.mapping, "outputs": ports(output)},
        "map_values": {
            "column": d.text,
            "into": d.text,
            "missing": d.of("keep", "default", "reject"),
            "values": lambda: {d.choice([d.text(), None, 1, date.max]): d.value()},
            "default": d.value,
        },
        "normalize": {
            "column": d.text,
            "delimiter": d.text,
            **dict.fromkeys(["regex", "trim", "skip_empty"], d.flag),
        },
        "pass_through": {},
        "pivot": {
            "key": d.text,
            "value": d.text,
            "by": d.names,
            "aggregate": d.of("sum", "max"),
            "columns": lambda: [d.text(), 2024],
        },
        "python_batches": python,
        "python_rows": python,
        "read": {"file": d.path, "path": d.path},
        "read_csv": {
            **typed | margins | marks,
            **dict.fromkeys(["header", "pad", "skip_blank", "trim"], d.flag),
            "layouts": lambda: {d.choice(["1", "007", "no"]): ["a", "b"]},
            "layout_field": d.of(1, 2),
        },
        "read_excel": {
            **typed | {"sheet": d.of(1, 2, "2", "007", "no"), "range": d.of("A1:C9", "B2")},
            "header": d.of(True, False, 1, 3),
            "footer": d.count,
        },
        "read_fixed_width": {
            **typed,
            **margins,
            "widths": widths,
            "trim": d.flag,
            "header": d.flag,
        },
        "read_json": {**typed, **encoding, "loop": paths, "lines": d.flag},
        "read_lines": {**file, **margins, "column": d.text, "line_end": d.of("\n", "|")},
        "read_parquet": {**file, "columns": d.columns},
        "read_xml": {
            **typed,
            "encoding": d.of(None, "cp1252"),
            "loop": d.text,
            "paths": d.mapping,
            "namespaces": d.mapping,
        },
        "rename": {"columns": d.mapping},
        "replace": {
            "columns": d.names,
            "find": d.text,
            "replacement": d.text,
            **dict.fromkeys(["regex", "whole", "ignore_case"], d.flag),
        },
        "replace_from_list": {
            "table": d.stream,
            "columns": d.names,
            "find": d.text,
            "replacement": d.text,
            **dict.fromkeys(["whole", "regex"], d.flag),
        },
        "rows": {"data": lambda: [d.mapping(d.value), d.mapping(d.value)], "columns": d.columns},
        "rule_lookup": {
            "table": d.stream,
            "take": d.keys,
            "missing": missing,
            "time_limit": d.of(0.25, 3),
            **dict.fromkeys(["column", "pattern", "condition"], d.text),
            **dict.fromkeys(["whole", "ignore_case"], d.flag),
        },
        "select": {"columns": d.names},
        "sequence": {"into": d.text, "start": d.of(-1, 0), "step": d.count, "by": d.names},
        "sort": {"by": d.names},
        "split": {
            "column": d.text,
            "delimiter": d.text,
            "columns": d.of(["a", "no"], {"7": "date"}),
            "regex": d.flag,
            "trim": d.flag,
            "surplus": d.of("reject", "drop"),
        },
        "sql": {"sql": d.text, "tables": lambda: d.mapping(d.stream)},
        "subflow": {"flow": d.of("sub.yaml", "a/b.py:c"), "params": lambda: d.mapping(d.value)},
        "switch": {"cases": ports(d.text)},
        "union": {
            "others": lambda: [d.stream(), d.stream()],
            "order": d.of("append", "source"),
            "match": d.of("name", "position"),
        },
        "unique": {"key": d.names, "last": d.flag},
        "unpivot": {
            "columns": d.names,
            "by": d.names,
            "key": d.text,
            "value": d.text,
            "skip_nulls": d.flag,
        },
        "validate": {"rules": d.mapping},
        "when": {"condition": d.text},
        "window": {
            "columns": d.mapping,
            "by": d.names,
            "order": d.names,
            "frame": d.of("all", "running", 3),
        },
        "write": {"file": d.path, "path": d.path},
        "write_csv": {
            **text_out,
            **marks,
            "spreadsheet_safe": d.flag,
            "quote_all": d.flag,
            "header": d.flag,
            "nulls": d.text,
        },
        "write_excel": {
            "path": d.path,
            "sheet": d.of("007", "null", "${x}"),
            "existing": d.of("replace", "append"),
            "start": d.of("A1", "C7"),
            "formats": lambda: d.mapping(d.of("0.00", "yyyy")),
            "header": d.flag,
            "columns": d.columns,
        },
        "write_fixed_width": {**text_out, "widths": widths, "header": d.flag},
        "write_json": {**text_out, "lines": d.flag, "under": d.text},
        "write_lines": {**text_out, "column": d.text},
        "write_parquet": {**out, "compression": d.of("zstd", "none")},
        "write_xml": {
            **text_out | {"root": d.of("no", "null"), "row": d.of("on", "true")},
            "attributes": d.names,
        },
    }


OWN = {kind: cls for kind, cls in STEPS.items() if cls.__module__.startswith("rowmill.")}
KINDS = sorted(kind for kind, cls in OWN.items() if cls.in_yaml)


def drawn_step(kind, d):
    """A step with its required options and some others, drawn again until they go together."""
    fields = option_model(OWN[kind]).model_fields
    for _ in range(2000):
        wanted = [n for n in cases(d)[kind] if fields[n].is_required() or d.flag()]
        try:
            return OWN[kind].from_options({name: cases(d)[kind][name]() for name in wanted})
        except rm.CheckError as error:
            refusal = error
    raise refusal


def drawn_flow(kind, d):
    ends = []
    for number in range(8):
        step = drawn_step(kind, d)
        step = step.named(f"{d.choice(['', 'a.b', 'no '])}{number:03}") if d.flag() else step
        step = step.enabled(d.choice([True, True, False, "$x = 'no'"]))
        step = step.max_rejects(d.choice([0, 5, "1.5%"])) if d.flag() else step
        ends.append(step if hasattr(step, "stream") else d.stream() >> step)
    return as_flow(ends)


def comparable(value):
    """Types count, as True is not 1; but a path is saved as its text."""
    if isinstance(value, dict):
        return [(comparable(key), comparable(item)) for key, item in value.items()]
    if isinstance(value, list):
        return [comparable(item) for item in value]
    return str(value) if isinstance(value, str | Path) else (type(value), value, str(value))


def described(flow):
    graph = flow.build({})
    nodes = [
        (n.name, n.cls, n.source, n.enabled, n.max_rejects, comparable(n.step.options()))
        for n in graph.nodes
    ]
    return nodes, graph.outputs


@cache
def validator():
    return jsonschema.Draft202012Validator(flow_schema())


def as_an_editor_reads(path):
    """JSON has no dates, so an editor holds them as text."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = type("Constructor", (yaml.Constructor,), {})
    for tag in ("!time", "!decimal", "tag:yaml.org,2002:timestamp"):
        yaml.Constructor.add_constructor(tag, lambda _, node: node.value)
    return yaml.load(path)


def test_every_step_has_a_case_with_every_option():
    drawn = {kind: set(options) for kind, options in cases(Draw()).items()}
    assert drawn == {kind: set(option_model(OWN[kind]).model_fields) for kind in KINDS}


def test_table_is_the_one_step_that_yaml_cannot_hold():
    assert set(OWN) - set(KINDS) == {"table"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_step_loads_equal_saves_the_same_and_fits_the_schema(kind):
    write("own.py", "def same(row): return row")
    flow = drawn_flow(kind, Draw(kind))
    rm.save(flow, "flows/first.yaml")
    loaded = rm.load("flows/first.yaml")
    assert described(loaded) == described(flow)
    rm.save(loaded, "flows/second.yaml")
    assert Path("flows/second.yaml").read_bytes() == Path("flows/first.yaml").read_bytes()
    validator().validate(as_an_editor_reads(Path("flows/first.yaml")))


@pytest.mark.parametrize(
    "place",
    [
        lambda each: [{"v": each}],
        lambda each: [{"v": [each]}],
        lambda each: [{"v": each, "long": ["x"]}],
        lambda each: [{str(each): 1}],
        lambda each: [{str(each): [1]}],
    ],
    ids=["in braces", "in brackets", "on a line", "key in braces", "key on a line"],
)
def test_every_awkward_value_survives_in_every_place(place):
    data = [row for each in [*AWKWARD, *VALUES] for row in place(each)]
    rm.save(rm.Rows(data), "flow.yaml")
    loaded = rm.load("flow.yaml").build({}).nodes[0].step
    assert comparable(loaded.data) == comparable(data)
