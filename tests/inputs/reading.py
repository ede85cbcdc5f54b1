"""Read one file by a flow and by a feed, which must agree."""

from pathlib import Path

import pytest
from connectors.file_support import outcome
from feeding import once, watch
from support import rows, write

import rowmill as rm


def by_flow(content, columns, **options):
    return outcome(rm.ReadCsv(write("a.csv", content), columns=columns, **options))


def by_guess(content, columns, **options):
    return by_flow(content, {}, **options)


def by_feed(content, columns, **options):
    source = watch(columns=columns, **options)
    write("in/a.csv", content)
    once([source >> rm.WriteJson("kept.jsonl"), source.rejects >> rm.WriteJson("bad.jsonl")])
    types = {name: getattr(each, "type", each) for name, each in columns.items()}
    kept, bad = _written("kept", types), _written("bad", {})
    return [tuple(row.values()) for row in kept], [(row["line"], row["reason"]) for row in bad]


def _written(name, columns):
    found = list(Path().glob(f"{name}*.jsonl"))
    return rows(rm.ReadJson(f"{name}*.jsonl", columns=columns)) if found else []


in_every_way = pytest.mark.parametrize("read", [by_flow, by_guess, by_feed])
when_declared = pytest.mark.parametrize("read", [by_flow, by_feed])
